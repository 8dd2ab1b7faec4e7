//! Recognises a checkpoint's family from its names, and takes all sizes from its weights.
//!
//! Names are matched against each of the [`families`] to give a [`plan`]; one plan is
//! [selected](select), and then [loaded](load).

mod adjustment;
mod error;
mod families;
mod family;
mod load;
mod model_file;
mod pattern;
mod pickled;
mod plan;
mod select;
mod settings;
mod weights;

use milscope_core::profile::Profile;
use milscope_core::recipe::Provenance;
use milscope_core::settings::Choices;
use milscope_formats::Contents;

pub use self::error::ImportError;
use self::model_file::Card;
pub(crate) use self::model_file::read_card;
use self::plan::Plan;
pub(crate) use self::settings::Settings;
pub(crate) use self::weights::{Weights, expect};
use crate::Blueprint;

type Result<T> = std::result::Result<T, ImportError>;

/// Reads the model in a checkpoint or a model file.
pub fn import(checkpoint: &Contents, choices: &Choices) -> Result<Blueprint> {
    Ok(read(checkpoint, &Card::read(checkpoint)?, choices)?.1)
}

/// What a model file can say of its model. Where one is not given, any that the source has is kept.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// The name of each class, in order.
    pub classes: Option<Vec<String>>,
    /// The name of the encoder whose features the model was trained on.
    pub encoder: Option<String>,
    /// How it was trained.
    pub provenance: Option<Provenance>,
    /// What its training features were like.
    pub profile: Option<Profile>,
}

/// Encodes the model in a checkpoint as a model file, in which `choices` are the defaults.
pub fn convert(checkpoint: &Contents, choices: &Choices, notes: Notes) -> Result<Vec<u8>> {
    let mut card = Card::read(checkpoint)?;
    let names_classes = notes.classes.is_some();
    card.classes = notes.classes.or(card.classes);
    card.encoder = notes.encoder.or(card.encoder);
    card.training = notes.provenance.or(card.training);
    card.profile = notes.profile.or(card.profile);
    let (plan, blueprint) = read(checkpoint, &card, choices)?;
    if names_classes && blueprint.info().classes.is_empty() {
        return Err(ImportError::NoClasses);
    }
    model_file::encode(checkpoint, &plan, &blueprint, card)
}

fn read<'a>(
    checkpoint: &'a Contents,
    card: &Card,
    choices: &Choices,
) -> Result<(Plan<'a>, Blueprint)> {
    let mut settings = Settings::new(choices, card.settings.clone());
    let plan = select::select(checkpoint, card.families()?, &mut settings)?;
    let blueprint = load::load(checkpoint, &plan, card, settings)?;
    Ok((plan, blueprint))
}
