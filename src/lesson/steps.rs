//! What the lesson says. Every figure in it is read from the run on screen, and
//! `crates/engine/tests/lesson.rs` checks each claim over several seeds.

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::look::Look;
use milscope_core::prediction::Prediction;
use milscope_core::shading::Measure;
use milscope_core::training::Pooling;
use milscope_core::training::live::Trial;
use milscope_core::training::synthetic::{FEATURES, MICRONS_PER_PX, PATCH};
use milscope_core::what_if::selection;
use milscope_core::words;
use milscope_render::{Grid, Paint};

use super::numbers::{Features, Passage};
use crate::training::{Coach, Curves, Runs, Transport, auc, found, tumour_slider};
use crate::widgets::{check, segmented};
use crate::workspace::{Screen, Workspace};

/// The class that the lesson is about.
const TUMOUR: usize = 1;

#[derive(Clone, Copy)]
pub struct Step {
    pub title: &'static str,
    pub pooling: Pooling,
    pub marks: bool,
    /// The number of the held-out slide to show. The odd ones have tumour.
    pub slide: usize,
    /// Whether it trains a model and shows its map, or only the tissue.
    pub trains: bool,
    pub body: fn(Coach) -> AnyView,
}

impl Step {
    const fn new(title: &'static str, body: fn(Coach) -> AnyView) -> Self {
        Self { title, pooling: Pooling::Gated, marks: false, slide: 1, trains: true, body }
    }
}

pub const STEPS: [Step; 8] = [
    Step { pooling: Pooling::Mean, trains: false, ..Step::new("A slide is a bag of patches", bag) },
    Step {
        pooling: Pooling::Mean,
        trains: false,
        ..Step::new("Only the slide has a label", label)
    },
    Step { pooling: Pooling::Mean, ..Step::new("The mean drowns a rare tumour", mean) },
    Step::new("Attention learns where to look", attention),
    Step::new("What attention computes", arithmetic),
    Step { slide: 2, ..Step::new("Attention is not tumour probability", probability) },
    Step { marks: true, ..Step::new("A model takes any shortcut", shortcut) },
    Step::new("Your turn", your_turn),
];

fn bag(coach: Coach) -> AnyView {
    view! {
        <p>"This section is synthetic: a program drew it, so the truth about every nucleus is known."</p>
        <p>
            "A slide is too large for a model to take in at once. So this one is cut into "
            {of_slide(coach, |own| Some(words::patches(own.patches())))} ", each "
            {f64::from(PATCH) * MICRONS_PER_PX} " µm wide, and each patch is summed up in " {FEATURES.len()} " numbers, its " <em>"features"</em> "."
        </p>
        <p>"The model gets those numbers and nothing else: no picture, no positions, no order. Such a heap of patches is called a " <em>"bag"</em> "."</p>
        <Features coach />
    }
    .into_any()
}

fn label(coach: Coach) -> AnyView {
    let is_revealed = RwSignal::new(false);
    Effect::new(move || {
        let own = coach.prediction().filter(|_| is_revealed.get());
        let outline =
            own.map(|own| Arc::new(selection(own.patches(), tumour(&own))) as Arc<dyn Paint>);
        coach.tools.overlay.set(outline.or_else(|| Some(Arc::new(Grid))));
    });
    let of_cohort = move |read: fn(usize, usize) -> usize| {
        figure(move || {
            coach.with_run(|run| {
                Some(words::grouped(read(run.outline.slides[0], run.outline.patches) as u64))
            })
        })
    };
    view! {
        <p>"A report says that a slide has tumour. It does not say where, and outlining every focus would take a pathologist hours."</p>
        <p>
            "So the model will learn from " {of_cohort(|_, patches| patches)} " patches with only "
            {of_cohort(|slides, _| slides)} " labels, one for each training slide. This is " <em>"multiple instance learning"</em> ", or MIL."
        </p>
        <p>
            "On this slide, " {of_slide(coach, |own| Some(format!("{} of {}", tumour(own).count(), words::patches(own.patches()))))}
            " hold tumour. Dark crowds of small lymphocytes and rings of glands are harmless."
        </p>
        <p class="task">"Try to find the tumour, here and on other slides from the list above the picture."</p>
        {check("Reveal the tumour", move || is_revealed.get(), move |on| is_revealed.set(on))}
    }
    .into_any()
}

fn mean(coach: Coach) -> AnyView {
    view! {
        <p>"To give one answer, a model must " <em>"pool"</em> " its patches. The simplest way is their mean. Every patch counts the same, so the map is flat."</p>
        <p>
            "The tumour here makes up " {share_of_tumour(coach)} " of that mean, and slides differ anyway in stain, glands and lymphocytes. So faint a signal is learnt slowly, if at all: on test slides this model has an AUC of "
            {of_trial(coach, |trial| Some(auc(&trial.test)))} ", where 0.5 is a coin toss and 1 is perfect."
        </p>
        <p class="task">"Raise the tumour fraction until the mean works. Then put it back."</p>
        {tumour_slider(coach)}
        {learning(coach)}
    }
    .into_any()
}

fn attention(coach: Coach) -> AnyView {
    view! {
        <p>"The same slides and labels, with one change: the mean is weighted. A small network scores each patch, and learns together with the rest of the model."</p>
        <p>
            "No patch was ever labelled, and this slide is not among those it learns from. The tumour now gets " {share_of_tumour(coach)}
            " of the attention, and the test AUC is " {of_trial(coach, |trial| Some(auc(&trial.test)))} "."
        </p>
        <p class="task">"Reset, then step through the first epochs to watch the map sharpen."</p>
        {learning(coach)}
    }
    .into_any()
}

fn arithmetic(coach: Coach) -> AnyView {
    Effect::new(move || {
        if coach.trial().is_some() && coach.selected.read().is_none() {
            coach.selected.set(coach.prediction().map(|own| own.branches[0].ranking[0]));
        }
    });
    view! {
        <p class="task">"Click any patch to follow it through the trained model. Compare tumour with stroma."</p>
        <Passage coach />
    }
    .into_any()
}

fn probability(coach: Coach) -> AnyView {
    let look = coach.workspace.look;
    let suspects = |own: &Prediction| {
        let (alone, brightest) =
            (own.patch_figures()?, &own.branches[0].ranking[..own.patches() / 10]);
        let count = brightest.iter().filter(|&&patch| alone[TUMOUR][patch] >= 0.5).count();
        Some(format!("{count} of the {}", brightest.len()))
    };
    let layers = [
        (Measure::Share, "Attention", "Where the model looked"),
        (Measure::Prediction, "Tumour probability", "What it would say of each patch alone"),
    ];
    view! {
        <p>
            "This slide is labelled " {of_slide(coach, |own| own.label().cloned())} ", and the model gives it a tumour probability of "
            {of_slide(coach, |own| Some(words::probability(own.probabilities()?[TUMOUR])))} ". Yet its map has bright spots."
        </p>
        <p>
            "Attention always adds up to 100%, so it has to go somewhere. The top patch gets "
            {of_slide(coach, move |own| Some(format!("{:.0} times", own.branches[0].top_share()? * own.patches() as f32)))}
            " an even share. Asked about each patch alone, the model calls " {of_slide(coach, suspects)} " brightest ones tumour."
        </p>
        <p>"Bright means " <em>"looked here"</em> ", not " <em>"found something"</em> "."</p>
        <p class="task">"Switch between the two maps."</p>
        {segmented("Map", layers, move || look.read().layer, move |layer| look.update(|look| *look = Look { class: Some(TUMOUR), ..look.showing(layer) }))}
    }
    .into_any()
}

fn shortcut(coach: Coach) -> AnyView {
    let inked = move || Some(coach.scene.read().as_ref()?.drawing.as_ref()?.inked.clone());
    let is_removed = move || coach.view.get().is_some_and(|view| view.region.count.get() > 0);
    let remove = move |on: bool| {
        if let Some(view) = coach.view.get_untracked() {
            view.region.choose(inked().filter(|_| on).into_iter().flatten());
        }
    };
    view! {
        <p>"Now someone has dabbed green ink on every slide with tumour, as pathologists do, and the model is trained anew."</p>
        <p>
            "It looks fine: it finds " {of_trial(coach, |trial| Some(found(&trial.test)))} " tumour slides in the test. But here the mark gets "
            {of_slide(coach, move |own| Some(share_of(own, inked()?.into_iter())))} " of the attention, and the tumour " {share_of_tumour(coach)} "."
        </p>
        <p class="task">"Ask what the model would say without those patches."</p>
        {check("Take the mark out of the bag", is_removed, remove)}
        <p>
            "On the same test slides, drawn without their marks, it finds " {of_trial(coach, |trial| trial.unmarked.as_ref().map(found))}
            ". A test set with the same flaw as the training set cannot show that. A map and a what-if can."
        </p>
        <Transport coach />
    }
    .into_any()
}

fn your_turn(coach: Coach) -> AnyView {
    let page = expect_context::<Workspace>();
    let train = move |_| page.go_to(Screen::Train);
    view! {
        <p>"The training screen has all the controls, real breast tissue, and room for your own slides. Some things to find out:"</p>
        <ul class="exercises">
            <li>"How few slides does attention need?"</li>
            <li>"How many wrong labels can it bear?"</li>
            <li>"Does max pooling do as well, with every seed?"</li>
            <li>"What does a learning rate of 0.3 do?"</li>
            <li>"With much tumour, does the pen mark still fool it?"</li>
        </ul>
        <div class="actions"><button class="button primary" on:click=train>"Open the training screen"</button></div>
        <Runs coach />
    }
    .into_any()
}

fn learning(coach: Coach) -> impl IntoView {
    view! { <Transport coach /> <Curves coach without_loss=true /> <Runs coach /> }
}

/// A computed figure within a sentence, or dots while there is none.
fn figure(read: impl Fn() -> Option<String> + Send + 'static) -> AnyView {
    view! { <strong class="computed">{move || read().unwrap_or_else(|| "…".to_owned())}</strong> }
        .into_any()
}

fn of_slide(
    coach: Coach,
    read: impl Fn(&Prediction) -> Option<String> + Send + 'static,
) -> AnyView {
    figure(move || read(&*coach.prediction().filter(|_| coach.is_scene_current())?))
}

fn of_trial(coach: Coach, read: fn(&Trial) -> Option<String>) -> AnyView {
    figure(move || read(&coach.trial()?))
}

fn share_of_tumour(coach: Coach) -> AnyView {
    of_slide(coach, |own| Some(share_of(own, tumour(own))))
}

fn share_of(own: &Prediction, patches: impl Iterator<Item = usize>) -> String {
    words::share(patches.filter_map(|patch| own.branches[0].share(patch)).sum())
}

/// The patches that hold tumour.
fn tumour(own: &Prediction) -> impl Iterator<Item = usize> {
    let labels = own.truth.iter().flat_map(|truth| &truth.labels);
    labels.enumerate().filter_map(|(patch, label)| (*label == Some(1)).then_some(patch))
}
