//! The latest results, kept so that going back to a slide is instant.

use std::collections::VecDeque;

use milscope_core::catalog::{SlideFiles, SlideId};
use milscope_core::model::ModelRef;

use super::Shown;

/// The most patch scores to keep, at about 35 bytes each. The latest result is always kept.
const BUDGET: usize = 1_000_000;

/// Results with the files that they came from, oldest first.
#[derive(Default)]
pub struct Recent(VecDeque<(SlideFiles, Shown)>);

impl Recent {
    pub fn get(&self, slide: &SlideFiles, model: Option<&ModelRef>) -> Option<Shown> {
        let mut kept = self.0.iter();
        let (_, shown) =
            kept.find(|(files, shown)| files == slide && shown.model.as_ref() == model)?;
        Some(shown.clone())
    }

    pub fn keep(&mut self, slide: SlideFiles, shown: Shown) {
        self.0.push_back((slide, shown));
        let scores =
            |(_, shown): &(_, Shown)| shown.prediction.patches() * shown.prediction.branches.len();
        while self.0.len() > 1 && self.0.iter().map(scores).sum::<usize>() > BUDGET {
            self.0.pop_front();
        }
    }

    pub fn forget(&mut self, slide: SlideId) {
        self.0.retain(|(files, _)| files.id() != slide);
    }
}
