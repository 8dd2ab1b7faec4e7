//! The patches that are most like a chosen one.

use leptos::prelude::*;

use crate::inspection::View;
use crate::panels::tile::tiles;

const LISTED: usize = 10;

#[component]
pub fn Similar(view: View) -> impl IntoView {
    let found = move || {
        let (anchor, similarity) = view.likeness.similarity.get()?;
        let cosines = &similarity.field()?.values;
        let mut nearest = Vec::from_iter((0..cosines.len()).filter(|&patch| patch != anchor));
        let nearer = |a: &usize, b: &usize| cosines[*b].total_cmp(&cosines[*a]);
        if nearest.len() > LISTED {
            nearest.select_nth_unstable_by(LISTED, nearer);
            nearest.truncate(LISTED);
        }
        nearest.sort_by(nearer);
        let tiles = tiles(
            view,
            "Similar patches",
            nearest.iter().map(|&patch| (patch, format!("{:.2}", cosines[patch]))),
        );
        Some(view! { <h3>"Most like patch " {anchor}</h3> {tiles} })
    };
    view! {
        <section>
            <p hidden=move || view.likeness.similarity.read().is_some()>
                "Click a patch, on the map or among the embeddings, to find those most like it."
            </p>
            {found}
            <p class="hint" hidden=view.subject.computed().layout.is_none()>
                "The two panes are linked. Draw around a cluster with the lasso to see where it lies on the slide."
            </p>
        </section>
    }
}
