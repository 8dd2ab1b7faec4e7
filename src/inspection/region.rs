//! The patches that the user has drawn over, and what the model makes of the slide without them.

use std::collections::VecDeque;
use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::geometry::Vec2;
use milscope_core::layout::Layout;
use milscope_core::shape::Polygon;
use milscope_core::what_if::{Outputs, Selection, rest, selection};

use super::{Subject, Tools};
use crate::reactive::follow;

/// The most changes that can be undone.
const UNDOABLE: usize = 100;

#[derive(Clone, Copy)]
pub struct Region {
    pub patches: RwSignal<Arc<Selection>>,
    pub count: Memo<usize>,
    /// The outputs without the region and from it alone, once they are known.
    pub outputs: RwSignal<Option<[Outputs; 2]>>,
    /// Whether those are still for the region as it was.
    pub is_behind: RwSignal<bool>,
    undone: RwSignal<VecDeque<Arc<Selection>>>,
    done: RwSignal<VecDeque<Arc<Selection>>>,
}

/// One press of the brush or the lasso.
pub struct Stroke {
    before: Arc<Selection>,
    /// In the unit of `layout`.
    pub path: Vec<Vec2>,
    layout: Arc<Layout>,
    /// `None` for the lasso.
    radius: Option<f64>,
    adds: bool,
}

impl Region {
    pub fn new(subject: Subject, Tools { drawn, .. }: Tools) -> Self {
        let slide = subject.shown().files.id();
        let left = drawn.read_value().get(&slide).cloned();
        let patches = RwSignal::new(
            left.unwrap_or_else(|| Arc::new(selection(subject.computed().patches(), []))),
        );
        Effect::watch(
            move || patches.get(),
            move |now, _, _| drop(drawn.write_value().insert(slide, Arc::clone(now))),
            false,
        );
        let count = Memo::new(move |_| patches.read().count_ones(..));
        let (outputs, is_behind, undone, done) = Default::default();
        let region = Self { patches, count, outputs, is_behind, undone, done };
        follow(
            move || (patches.get(), subject.computed()),
            async move |(chosen, _)| {
                is_behind.set(true);
                let bags = [rest(&chosen), Selection::clone(&chosen)].into_iter();
                let found = if chosen.is_clear() { None } else { subject.outputs(bags).await };
                outputs.set(found.and_then(|found| found.try_into().ok()));
                is_behind.set(!Arc::ptr_eq(&chosen, &patches.get_untracked()));
            },
        );
        region
    }

    /// Makes it these patches.
    pub fn choose(self, patches: impl IntoIterator<Item = usize>) {
        let count = self.patches.read_untracked().len();
        self.change(|all| *all = selection(count, patches));
    }

    /// Changes it in one step that can be undone.
    pub fn change(self, change: impl FnOnce(&mut Selection)) {
        let before = self.patches.get_untracked();
        change(Arc::make_mut(&mut self.patches.write()));
        self.record(before);
    }

    /// Starts drawing: with a brush if there is a `radius`, and otherwise with the lasso.
    pub fn begin(
        self,
        layout: Arc<Layout>,
        point: Vec2,
        radius: Option<f64>,
        adds: bool,
    ) -> Stroke {
        let mut stroke =
            Stroke { before: self.patches.get_untracked(), path: Vec::new(), layout, radius, adds };
        self.extend(&mut stroke, point);
        stroke
    }

    pub fn extend(self, stroke: &mut Stroke, point: Vec2) {
        let from = stroke.path.last().copied().unwrap_or(point);
        stroke.path.push(point);
        let (start, covered) = match stroke.radius {
            Some(radius) => {
                let mut covered = Polygon::stroke(from, point, radius).patches(&stroke.layout);
                // The brush may be finer than a patch.
                covered.extend(stroke.layout.patch_at(point));
                (self.patches.get_untracked(), covered)
            }
            None => (
                Arc::clone(&stroke.before),
                Polygon { rings: vec![stroke.path.clone()] }.patches(&stroke.layout),
            ),
        };
        let mut now = Selection::clone(&start);
        for patch in covered {
            now.set(patch, stroke.adds);
        }
        if now != **self.patches.read_untracked() {
            self.patches.set(Arc::new(now));
        }
    }

    pub fn finish(self, stroke: Stroke) {
        self.record(stroke.before);
    }

    pub fn abandon(self, stroke: Stroke) {
        self.patches.set(stroke.before);
    }

    pub fn can_undo(self) -> bool {
        !self.done.read().is_empty()
    }

    pub fn can_redo(self) -> bool {
        !self.undone.read().is_empty()
    }

    pub fn undo(self) {
        self.travel(self.done, self.undone);
    }

    pub fn redo(self) {
        self.travel(self.undone, self.done);
    }

    fn travel(
        self,
        from: RwSignal<VecDeque<Arc<Selection>>>,
        to: RwSignal<VecDeque<Arc<Selection>>>,
    ) {
        let Some(other) = from.write().pop_front() else { return };
        to.write().push_front(self.patches.get_untracked());
        self.patches.set(other);
    }

    fn record(self, before: Arc<Selection>) {
        if *before != **self.patches.read_untracked() {
            self.undone.write().clear();
            let mut done = self.done.write();
            done.push_front(before);
            done.truncate(UNDOABLE);
        }
    }
}
