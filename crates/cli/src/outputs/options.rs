//! The options that say what `--out` writes, and how its maps look.

use anyhow::Context;
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use milscope_core::cohort::class_of;
use milscope_core::colour::ColourMap;
use milscope_core::look::Look;
use milscope_core::prediction::Prediction;
use milscope_core::shading::Measure;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::numbers::positive;

/// What `--out` writes, and how its maps look.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "What --out writes")]
pub struct Options {
    /// Which files [default: figure,patches]
    #[arg(long, value_enum, value_delimiter = ',', value_name = "KINDS", requires = "out")]
    export: Vec<Kind>,

    /// What the figures show [default: percentile]
    #[arg(long, value_parser = one_of(&Measure::ALL), requires = "out")]
    layer: Option<Measure>,

    /// A shorter choice of layer: linear is the share of attention, or else the score
    #[arg(long, value_enum, conflicts_with = "layer", requires = "out")]
    scale: Option<ScaleName>,

    /// The class that evidence is about [default: the second of two, else the predicted one]
    #[arg(long, value_name = "NAME", requires = "out")]
    class: Option<String>,

    /// The colours of values that have no sign [default: magma]
    #[arg(long, value_parser = one_of(&ColourMap::ALL), requires = "out")]
    colours: Option<ColourMap>,

    /// Of the map, from 0 to 1 [default: 0.6 over a picture, else 1]
    #[arg(long, value_parser = share, requires = "out")]
    opacity: Option<f32>,

    /// Units of the coordinates in a pixel of the tissue picture [default: inferred]
    #[arg(long, value_name = "NUMBER", value_parser = positive, requires = "out")]
    pub(super) picture_scale: Option<f64>,
}

/// A value of `--export`.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    /// A PNG for each slide, with legend and scale bar
    Figure,
    /// A CSV of patches for each slide
    Patches,
    /// GeoJSON for each slide, with tiles and hot regions for QuPath
    Geojson,
    /// One CSV with a row for each slide
    Slides,
    /// The JSON report
    Report,
    /// All of these
    All,
}

/// The value of `--scale`.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ScaleName {
    /// By rank within the slide; every slide has hot patches
    Percentile,
    /// In proportion to the share of attention
    Linear,
}

impl From<ScaleName> for Options {
    fn from(scale: ScaleName) -> Self {
        Self { scale: Some(scale), ..Self::default() }
    }
}

impl Options {
    /// Whether files of this kind are to be written.
    pub fn wants(&self, kind: Kind) -> bool {
        match self.export[..] {
            [] => matches!(kind, Kind::Figure | Kind::Patches),
            _ => self.export.contains(&kind) || self.export.contains(&Kind::All),
        }
    }

    /// The look that was `saved`, with whatever these options change.
    pub(super) fn look(&self, saved: Look, prediction: &Prediction) -> anyhow::Result<Look> {
        let scale = self.scale.map(|scale| match scale {
            ScaleName::Percentile => Measure::Percentile,
            ScaleName::Linear if Measure::Share.obstacle(prediction).is_none() => Measure::Share,
            ScaleName::Linear => Measure::Score,
        });
        let class = self.class.as_ref().zip(prediction.model()).map(|(name, model)| {
            class_of(name, &model.classes).with_context(|| {
                format!(
                    "The model has no class {name}; its classes are {}.",
                    model.classes.join(", ")
                )
            })
        });
        Ok(Look {
            class: class.transpose()?.or(saved.class),
            colours: self.colours.unwrap_or(saved.colours),
            opacity: self.opacity.or(saved.opacity),
            ..self.layer.or(scale).map_or(saved, |layer| saved.showing(layer))
        })
    }
}

/// The name by which a choice goes in links and saved work.
fn name_of(choice: &impl Serialize) -> String {
    serde_json::to_value(choice).and_then(serde_json::from_value).unwrap_or_default()
}

fn one_of<T>(choices: &[T]) -> impl TypedValueParser<Value = T> + use<T>
where
    T: Clone + Send + Sync + Serialize + DeserializeOwned + 'static,
{
    PossibleValuesParser::new(choices.iter().map(name_of))
        .try_map(|name| serde_json::from_value(name.into()))
}

/// Parses a number above zero.
fn share(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|number| (0.0..=1.0).contains(number))
        .ok_or("give a number from 0 to 1")
}
