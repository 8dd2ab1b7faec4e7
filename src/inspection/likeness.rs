//! Which patches are alike: to one of them, and all together in the plane of their embeddings.

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::embedding::Scatter;
use milscope_core::messages::{Finding, Probe};
use milscope_core::shading::{Field, Shading};

use super::{Lens, Subject};
use crate::reactive::{follow, shared};
use crate::workspace::Tab;

#[derive(Clone, Copy)]
pub struct Likeness {
    /// The patch that the others are compared with.
    pub anchor: RwSignal<Option<usize>>,
    /// The last anchor for which that is done, and how like it each patch is.
    pub similarity: RwSignal<Option<(usize, Arc<Shading>)>>,
    pub scatter: RwSignal<Option<Arc<Scatter>>>,
    /// Over the scatter.
    pub lens: Lens,
}

impl Likeness {
    /// Nothing is computed until its tab is opened.
    pub fn new(subject: Subject, tab: Memo<Tab>) -> Self {
        let (anchor, similarity) = (RwSignal::new(None), RwSignal::new(None));
        let scatter = RwSignal::new(None::<Arc<Scatter>>);
        follow(
            move || anchor.get(),
            async move |patch| {
                let compare = async |patch| {
                    let Finding::Similarity(cosines) =
                        subject.probe(Probe::Similarity(patch)).await?
                    else {
                        return None;
                    };
                    Some((patch, Arc::new(Shading::Field(Field::similarity(patch, cosines)))))
                };
                similarity.set(if let Some(patch) = patch { compare(patch).await } else { None });
            },
        );
        follow(
            move || tab.get(),
            async move |tab| {
                if tab == Tab::Similar
                    && scatter.read_untracked().is_none()
                    && let Some(Finding::Scatter(found)) = subject.probe(Probe::Scatter).await
                {
                    scatter.set(Some(Arc::new(found)));
                }
            },
        );
        let lens = Lens::new(shared(move || Some(Arc::clone(&scatter.get()?.layout))));
        Self { anchor, similarity, scatter, lens }
    }
}
