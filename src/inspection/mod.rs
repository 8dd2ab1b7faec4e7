//! How one result is being looked at: the state that the panes, the toolbar and the panels share.

mod comparison;
mod layers;
mod lens;
mod likeness;
mod picture;
mod region;
mod subject;
mod tissue;
mod tools;

use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::annotation::Annotations;
use milscope_core::attention::Attention;
use milscope_core::prediction::Prediction;
use milscope_core::shading::Measure;

pub use self::comparison::{Comparison, Opinion};
pub use self::layers::{Layers, PaneKind};
pub use self::lens::Lens;
pub use self::likeness::Likeness;
pub use self::picture::Picture;
pub use self::region::{Region, Stroke};
pub use self::subject::Subject;
pub use self::tissue::{Drawing, Tissue};
pub use self::tools::{Tool, Tools};
use crate::reactive::shared;
use crate::workspace::{Shown, Tab, Workspace};

/// One result on screen. It lives until another takes its place.
#[derive(Clone, Copy)]
pub struct View {
    pub workspace: Workspace,
    pub tools: Tools,
    pub subject: Subject,
    pub lens: Lens,
    pub tissue: Tissue,
    pub region: Region,
    pub likeness: Likeness,
    pub comparison: Comparison,
    pub layers: Layers,
    /// The question that is being asked, of those that can be asked of this result.
    pub tab: Memo<Tab>,
    pub hovered: RwSignal<Option<usize>>,
    pub selected: RwSignal<Option<usize>>,
}

impl View {
    pub fn new(workspace: Workspace, tools: Tools, shown: RwSignal<Shown>) -> Self {
        let subject = Subject::new(workspace, shown);
        let tab = Memo::new(move |_| {
            Some(workspace.place.read().tab).filter(|&tab| subject.offers(tab)).unwrap_or_default()
        });
        let likeness = Likeness::new(subject, tab);
        let comparison = Comparison::new(subject, tab);
        let lens = Lens::new(shared(move || subject.prediction().layout.clone()));
        Self {
            lens,
            tissue: Tissue::new(subject, lens),
            region: Region::new(subject, tools),
            layers: Layers::new(subject, likeness, comparison, tab),
            hovered: RwSignal::default(),
            selected: RwSignal::default(),
            workspace,
            tools,
            subject,
            likeness,
            comparison,
            tab,
        }
    }

    pub fn prediction(self) -> Arc<Prediction> {
        self.subject.prediction()
    }

    /// Reads the attention of the branch on show.
    pub fn with_attention<T>(self, read: impl FnOnce(&Attention) -> T) -> T {
        read(&self.prediction().branches[self.subject.branch.get()])
    }

    /// The lens that keys and buttons steer: the slide's, if it has coordinates.
    pub fn main_lens(self) -> Lens {
        if self.lens.layout.read_untracked().is_some() { self.lens } else { self.likeness.lens }
    }

    pub fn show_layer(self, layer: Measure) {
        self.likeness.anchor.set(None);
        self.workspace.look.update(|look| *look = look.showing(layer));
    }

    /// Puts the selected patch into the region, or takes it out.
    pub fn toggle_selected(self) {
        if let Some(patch) = self.selected.get_untracked() {
            self.region.change(|patches| patches.toggle(patch));
        }
    }

    pub fn open_tab(self, tab: Tab) {
        self.workspace.place.write().tab = tab;
    }

    /// Takes up a tool. One that draws brings up what a region is for, unless that would take
    /// away the pane that it is to be used on.
    pub fn take_up(self, tool: Tool) {
        self.tools.tool.set(tool);
        if tool != Tool::Move && self.tab.get_untracked() == Tab::Why {
            self.open_tab(Tab::WhatIf);
        }
    }

    /// Answers a click on a patch, or beside them all.
    pub fn pick(self, patch: Option<usize>) {
        self.selected.set(patch);
        if self.tab.get_untracked() == Tab::Similar {
            self.likeness.anchor.set(patch);
        }
    }

    /// Looks for patches like the selected one.
    pub fn find_similar(self) {
        if self.subject.offers(Tab::Similar) {
            self.likeness.anchor.set(self.selected.get_untracked());
            self.open_tab(Tab::Similar);
        }
    }

    /// Glides in on some patches, and selects the first.
    pub fn fly_to(self, patches: &[usize]) {
        self.selected.set(patches.first().copied());
        let layout = self.lens.layout.get_untracked();
        if let Some(area) = layout.and_then(|layout| layout.bounds_of(patches.iter().copied())) {
            self.lens.fly_to(area);
        }
    }

    /// Selects and reveals the patch `steps` further down the ranking, starting from its top.
    pub fn step(self, steps: isize) {
        let next = self.with_attention(|attention| {
            let position =
                self.selected.get_untracked().and_then(|patch| attention.position(patch));
            let next = position.map_or(0, |position| position.saturating_add_signed(steps));
            attention.ranking.get(next).copied()
        });
        if let Some(patch) = next {
            self.selected.set(Some(patch));
            self.lens.reveal(patch);
        }
    }

    /// The annotations, if they are to be drawn and can be.
    pub fn annotations(self) -> Option<Arc<Annotations>> {
        self.prediction().placed_annotations().filter(|_| self.workspace.look.read().annotations)
    }

    /// The opacity of the map.
    pub fn opacity(self) -> f32 {
        self.workspace.look.read().opacity_over(self.tissue.placement.read().is_some())
    }
}
