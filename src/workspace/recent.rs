//! The latest results, kept so that going back to a slide is instant.

use std::collections::VecDeque;

use milscope_core::catalog::{SlideFiles, SlideId};
use milscope_core::model::ModelRef;

use super::Shown;

/// The most results to keep, so that a cohort of any size runs in the same memory.
const RESULTS: usize = 24;
/// The most patch scores to keep, at about 60 bytes each. The latest result is always kept.
const SCORES: usize = 600_000;

/// Results, oldest first.
#[derive(Default)]
pub struct Recent(VecDeque<Shown>);

impl Recent {
    pub fn get(&self, slide: &SlideFiles, model: Option<&ModelRef>) -> Option<Shown> {
        self.0.iter().find(|shown| shown.files == *slide && shown.model.as_ref() == model).cloned()
    }

    pub fn keep(&mut self, shown: Shown) {
        self.0.push_back(shown);
        let scores = |shown: &Shown| shown.prediction.patches() * shown.prediction.branches.len();
        while self.0.len() > RESULTS
            || (self.0.len() > 1 && self.0.iter().map(scores).sum::<usize>() > SCORES)
        {
            self.0.pop_front();
        }
    }

    pub fn forget(&mut self, slide: SlideId) {
        self.0.retain(|shown| shown.files.id() != slide);
    }
}
