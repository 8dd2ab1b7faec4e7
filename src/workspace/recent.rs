//! The latest results, kept so that going back to a slide is instant.

use std::collections::VecDeque;
use std::sync::Arc;

use milscope_core::catalog::{SlideFiles, SlideId};
use milscope_core::file::Role;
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
        let is_it =
            |shown: &&Shown| shown.files.computes_like(slide) && shown.model.as_ref() == model;
        let mut shown = Shown { files: slide.clone(), ..self.0.iter().find(is_it)?.clone() };
        if shown.prediction.picture.as_ref() != slide.companion(Role::Picture) {
            Arc::make_mut(&mut shown.prediction).picture = slide.companion(Role::Picture).cloned();
        }
        Some(shown)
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
