//! The user's note on a slide, and the regions kept for it.

use leptos::prelude::*;
use milscope_core::words;
use milscope_core::work::Region;

use crate::inspection::View;
use crate::workspace::Tab;

/// Keeps the region that is drawn, under a name that can be changed.
pub fn keep_region(view: View) {
    let patches = Vec::from_iter(view.region.patches.read_untracked().ones());
    view.subject.edit(|sheet| {
        let mut names = (1..).map(|number| format!("My region {number}"));
        let name = names.find(|name| sheet.regions.iter().all(|region| region.name != *name));
        sheet.regions.push(Region { name: name.unwrap_or_default(), patches });
    });
    view.open_tab(Tab::Notes);
}

#[component]
pub fn Notes(view: View) -> impl IntoView {
    let (subject, workspace) = (view.subject, view.workspace);
    let count = Memo::new(move |_| subject.sheet.read().regions.len());
    let write = move |event| subject.edit(|sheet| sheet.note = event_target_value(&event));
    view! {
        <section>
            <h3><label for="note">"Note on this slide"</label></h3>
            <textarea id="note" rows="4" prop:value=move || subject.sheet.read().note.clone() on:input=write></textarea>
        </section>
        <section>
            <h3>"Your regions"</h3>
            <ul class="rows">
                <For each=move || 0..count.get() key=|&index| index let:index>{kept(view, index)}</For>
            </ul>
            <p class="hint" hidden={move || count.get() > 0 || view.region.count.get() > 0}>"Draw one with the brush or the lasso, then keep it here."</p>
            <div class="actions">
                <button class="button" hidden=move || view.region.count.get() == 0 on:click=move |_| keep_region(view)>"Keep the region drawn"</button>
            </div>
        </section>
        <section>
            <div class="actions">
                <button class="button" class:primary=move || !workspace.is_saved.get() on:click=move |_| workspace.save()>"Save work"</button>
            </div>
            <p class="hint">
                "One small file holds the notes and regions of all slides, class names and view settings. Drop it "
                "here with the slides to go on. The page itself remembers nothing."
            </p>
        </section>
    }
}

fn kept(view: View, index: usize) -> impl IntoView {
    let sheet = view.subject.sheet;
    let region = Memo::new(move |_| sheet.read().regions.get(index).cloned());
    let name = move || region.read().as_ref().map_or_default(|region| region.name.clone());
    let rename = move |event| {
        view.subject.edit(|sheet| sheet.regions[index].name = event_target_value(&event));
    };
    let show = move || {
        let patches = region.get_untracked().map_or_default(|region| region.patches);
        view.region.choose(patches.iter().copied());
        patches
    };
    // It stays drawn, so that a slip can be mended by keeping it again.
    let remove = move |_| {
        show();
        view.subject.edit(|sheet| drop(sheet.regions.remove(index)));
    };
    let fly = move |_| {
        view.fly_to(&show());
        view.selected.set(None);
    };
    view! {
        <li>
            <input type="text" aria-label=format!("Name of region {}", index + 1) prop:value=name on:input=rename />
            <button class="link" title="Show it on the map" on:click=fly>
                {move || region.read().as_ref().map(|region| words::patches(region.patches.len()))}
            </button>
            <button class="close" aria-label=move || format!("Remove {}", name()) on:click=remove>"×"</button>
        </li>
    }
}
