//! A run, as far as it has got.

use std::sync::Arc;

use milscope_core::training::History;
use milscope_core::training::live::{Outline, Plan, Source, Trial};
use milscope_core::training::synthetic::Design;
use milscope_core::words;

/// The colours that tell runs apart, which the style sheet has.
const COLOURS: [&str; 6] = ["run-1", "run-2", "run-3", "run-4", "run-5", "run-6"];

#[derive(Clone)]
pub struct Run {
    /// From 1. A run of the same plan as an earlier one has its number.
    pub number: usize,
    pub plan: Arc<Plan>,
    pub outline: Arc<Outline>,
    pub history: History,
    /// The model file of the best epoch so far.
    pub model: Option<Arc<[u8]>>,
    /// Once it is over.
    pub trial: Option<Trial>,
    /// Whether the user asked for it, and has not downloaded its model as that stands.
    pub is_unsaved: bool,
}

impl Run {
    pub fn epochs(&self) -> usize {
        self.history.0.len()
    }

    /// Whether it is under way on real slides, where an epoch can take minutes.
    pub fn is_worth_finishing(&self) -> bool {
        self.epochs() > 0
            && self.trial.is_none()
            && !matches!(self.plan.source, Source::Synthetic(_))
    }

    pub fn colour(&self) -> &'static str {
        COLOURS[(self.number - 1) % COLOURS.len()]
    }

    /// Its slides, and whatever else about it is not as usual.
    pub fn conditions(&self) -> String {
        let Plan { source, learning_rate, seed, .. } = &*self.plan;
        let slides = words::counted(self.outline.slides[0], "slide", "slides");
        let mut parts = match *source {
            Source::Synthetic(Design { tumour, noise, marks, .. }) => {
                let mut parts = vec![format!("{} tumour", percent(tumour)), slides];
                parts.extend((noise > 0.0).then(|| format!("{} wrong labels", percent(noise))));
                parts.extend(marks.then(|| "pen marks".to_owned()));
                parts
            }
            Source::Archive(_) => vec!["IDC".to_owned()],
            Source::Slides(_) => vec![format!("{slides} of yours")],
        };
        parts.extend(learning_rate.map(|rate| format!("rate {rate}")));
        parts.extend((*seed != Design::USUAL.seed).then(|| format!("seed {seed}")));
        parts.join(" · ")
    }

    pub fn file_name(&self) -> String {
        let data = match self.plan.source {
            Source::Synthetic(_) => "synthetic_",
            Source::Archive(_) => "idc_",
            Source::Slides(_) => "",
        };
        format!("{data}{}_run{}.safetensors", self.plan.pooling.model_name(), self.number)
    }
}

pub fn percent(share: f64) -> String {
    format!("{}%", words::length(100.0 * share))
}
