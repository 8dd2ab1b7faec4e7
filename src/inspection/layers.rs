//! Which panes there are, and what each shows.

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::look::Look;
use milscope_core::model::ModelRef;
use milscope_core::prediction::Prediction;
use milscope_core::shading::{Field, Measure, Shading};
use milscope_render::Layer;

use super::{Comparison, Likeness, Subject};
use crate::reactive::{paced, shared};
use crate::workspace::Tab;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum PaneKind {
    /// The chosen layer.
    Main,
    Truth,
    /// The chosen layer, with each patch at its place in the embedding.
    Scatter,
    /// The chosen layer of one of the models that are compared.
    Model(ModelRef),
    Mean,
    Spread,
    /// What a patch classifier makes of the slide, in cells of its own.
    Classified,
}

#[derive(Clone, Copy)]
pub struct Layers {
    subject: Subject,
    comparison: Comparison,
    pub panes: Memo<Vec<PaneKind>>,
    /// What of the look decides the values, apart from their colours.
    choice: Memo<Look>,
    /// The similarity to a patch, while that is shown in the place of the chosen layer.
    pub similarity: Memo<Option<Arc<Shading>>>,
    /// The ends of its colours, which are in another unit than the look's.
    similarity_range: RwSignal<[Option<f32>; 2]>,
    pub main: Memo<Option<Arc<Shading>>>,
    ensemble: Memo<Option<Arc<[Arc<Shading>; 2]>>>,
}

impl Layers {
    pub fn new(
        subject: Subject,
        likeness: Likeness,
        comparison: Comparison,
        tab: Memo<Tab>,
    ) -> Self {
        let choice = Memo::new(move |_| {
            let Look { layer, class, branch, .. } = subject.look.get();
            Look { layer, class, branch, ..Look::default() }
        });
        let similarity = shared(move || {
            Some(likeness.similarity.get().filter(|_| tab.get() == Tab::Similar)?.1)
        });
        let chosen =
            paced(move || (subject.prediction(), choice.get()), |(own, look)| shade(&own, look));
        let main = shared(move || similarity.get().or_else(|| chosen.get()));
        let folds = move || comparison.folds().zip(Some(pinned(subject, choice.get())));
        let ensemble = paced(folds, |folds| folds.and_then(|(folds, look)| ensemble(&folds, look)));
        let panes = Memo::new(move |_| {
            let (own, look) = (subject.prediction(), subject.look.get());
            let mut panes = Vec::from_iter(own.layout.as_ref().map(|_| PaneKind::Main));
            match tab.get() {
                Tab::Similar => {
                    panes.extend(likeness.scatter.read().as_ref().map(|_| PaneKind::Scatter));
                }
                Tab::Compare if own.layout.is_some() => {
                    let (opinions, shown) = (comparison.opinions.read(), comparison.shown.read());
                    let asked = opinions
                        .iter()
                        .filter(|one| one.result.is_ok() && shown.contains(&one.model));
                    let mut compared =
                        Vec::from_iter(asked.map(|one| PaneKind::Model(one.model.clone())));
                    compared.extend(
                        ensemble.read().iter().flat_map(|_| [PaneKind::Mean, PaneKind::Spread]),
                    );
                    panes = if compared.is_empty() { panes } else { compared };
                }
                _ if own.layout.is_some()
                    && own.truth.is_some()
                    && look.truth
                    && look.layer != Measure::Truth =>
                {
                    panes.insert(0, PaneKind::Truth);
                }
                _ => {}
            }
            let is_wanted = subject.workspace.is_map_wanted.get() && subject.has_slide();
            panes.extend((is_wanted && own.layout.is_some()).then_some(PaneKind::Classified));
            panes
        });
        Self {
            subject,
            comparison,
            panes,
            choice,
            similarity,
            similarity_range: RwSignal::default(),
            main,
            ensemble,
        }
    }

    /// The values of one pane.
    pub fn shading(self, pane: &PaneKind) -> Option<Arc<Shading>> {
        match pane {
            PaneKind::Main | PaneKind::Scatter => self.main.get(),
            PaneKind::Truth => {
                shade(&self.subject.prediction(), Look::default().showing(Measure::Truth))
            }
            PaneKind::Model(model) => {
                let other = self.comparison.result(model)?;
                shade(&other, pinned(self.subject, self.choice.get()).fitted_to(&other))
            }
            PaneKind::Classified => None,
            PaneKind::Mean => Some(Arc::clone(&self.ensemble.get()?[0])),
            PaneKind::Spread => Some(Arc::clone(&self.ensemble.get()?[1])),
        }
    }

    /// What of the look decides a pane's colours.
    pub fn tone(self, pane: &PaneKind) -> Look {
        let Look { layer, colours, low, high, .. } = self.subject.look.get();
        let [low, high] = match pane {
            PaneKind::Main | PaneKind::Scatter if self.similarity.read().is_some() => {
                self.similarity_range.get()
            }
            PaneKind::Truth | PaneKind::Spread => [None; 2],
            PaneKind::Model(model)
                if self
                    .comparison
                    .result(model)
                    .is_none_or(|other| layer.obstacle(&other).is_some()) =>
            {
                [None; 2]
            }
            _ => [low, high],
        };
        Look { colours, low, high, ..Look::default() }
    }

    /// Gives a pane's values their colours.
    pub fn colour(pane: &PaneKind, shading: &Shading, tone: Look) -> Layer {
        let layer = Layer::new(shading, tone);
        if let PaneKind::Model(model) = pane {
            layer.credited_to(model.file.short_path())
        } else {
            layer
        }
    }

    /// Sets the ends of the main pane's colours.
    pub fn set_range(self, [low, high]: [Option<f32>; 2]) {
        if self.similarity.read_untracked().is_some() {
            self.similarity_range.set([low, high]);
        } else {
            self.subject.workspace.look.set(Look {
                low,
                high,
                ..self.subject.look.get_untracked()
            });
        }
    }
}

fn shade(prediction: &Prediction, look: Look) -> Option<Arc<Shading>> {
    Shading::of(prediction, look).map(Arc::new)
}

/// The look with its class settled by the model in use, since others may predict another.
fn pinned(subject: Subject, look: Look) -> Look {
    let own = subject.prediction();
    let class = if look.layer.is_attention() { look.branch_of(&own) } else { look.class_of(&own) };
    let has_classes =
        !look.layer.is_attention() || own.model().is_some_and(|model| model.branch_per_class);
    Look { class: has_classes.then_some(class), ..look }
}

fn ensemble(folds: &[Arc<Prediction>], look: Look) -> Option<Arc<[Arc<Shading>; 2]>> {
    let shadings: Vec<_> = folds.iter().map(|fold| shade(fold, look)).collect::<Option<_>>()?;
    let fields: Vec<_> = shadings.iter().map(|shading| shading.field()).collect::<Option<_>>()?;
    Some(Arc::new(Field::mean_and_spread(&fields)?.map(|field| Arc::new(Shading::Field(field)))))
}
