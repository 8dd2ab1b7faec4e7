//! The attention map, with the ground truth beside it in a linked pane.

mod gestures;
mod keys;
mod legend;
mod pane;
mod ranked;
mod surface;
mod toolbar;
mod view;

use leptos::prelude::*;
use milscope_render::Layer;

use self::pane::Pane;
use self::ranked::Ranked;
use self::toolbar::Toolbar;
pub use self::view::View;

/// The middle of the page: a map where there are coordinates, and a ranking where there are none.
#[component]
pub fn Viewer(view: View) -> impl IntoView {
    keys::listen(view);
    let prediction = view.prediction();
    let attention = Memo::new(move |_| {
        Layer::attention(&view.prediction(), view.branch.get(), view.scale.get())
    });
    let truth = (prediction.patch_labels.as_deref())
        .map(|labels| Signal::stored(Layer::ground_truth(labels)));

    let content = if prediction.layout.is_some() {
        let truth = move || {
            let layer = truth.filter(|_| view.show_truth.get())?;
            Some(view! { <Pane view layer /> })
        };
        view! { <div class="panes">{truth} <Pane view layer=attention /></div> }.into_any()
    } else {
        view! { <Ranked view /> }.into_any()
    };
    view! {
        <section class="stage viewer" aria-label="Attention">
            <Toolbar view />
            {content}
        </section>
    }
}
