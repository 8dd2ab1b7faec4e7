//! What the user says of a model and its slides that their files do not: in options, or in work
//! that the page has saved.

use std::sync::Arc;

use anyhow::ensure;
use milscope_core::cohort::are_class_names;
use milscope_core::layout::Calibration;
use milscope_core::model::ModelInfo;
use milscope_core::prediction::{Amendments, Prediction};
use milscope_core::work::Work;

use crate::numbers::positive;

/// Options that overrule saved work.
#[derive(clap::Args)]
#[command(next_help_heading = "What the files do not say")]
pub struct Overrides {
    /// The names of the model's classes, in order
    #[arg(long, value_delimiter = ',', value_name = "NAMES", requires = "model")]
    classes: Option<Vec<String>>,

    /// Micrometres in a level-0 pixel, for a scale bar or to turn micrometres into pixels
    #[arg(long, value_name = "NUMBER", value_parser = positive)]
    mpp: Option<f64>,

    /// Read coordinates as (row, column)
    #[arg(long)]
    swap_axes: bool,
}

impl Overrides {
    /// Fails unless the names, if any are given, suit the model.
    pub fn check(&self, model: &ModelInfo) -> anyhow::Result<()> {
        let count = model.classes.len();
        ensure!(
            self.classes
                .as_ref()
                .is_none_or(|names| names.len() == count && are_class_names(names)),
            "The model has {count} classes; give --classes a different name for each."
        );
        Ok(())
    }

    /// A prediction as these options and the saved work amend it.
    pub fn apply(&self, work: &Work, prediction: Prediction) -> Arc<Prediction> {
        let saved = work.amendments(&prediction);
        let calibration = Calibration { swap_axes: self.swap_axes, microns_per_px: self.mpp };
        let classes = self.classes.clone().or(saved.classes);
        Amendments { classes, calibration: calibration.or(saved.calibration) }
            .apply(Arc::new(prediction))
    }
}
