//! What the pointer does on a map. It holds from slide to slide.

use std::collections::HashMap;
use std::sync::Arc;

use leptos::prelude::*;
use milscope_core::catalog::SlideId;
use milscope_core::what_if::Selection;
use milscope_render::Paint;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tool {
    #[default]
    Move,
    Brush,
    Lasso,
}

#[derive(Clone, Copy)]
pub struct Tools {
    pub tool: RwSignal<Tool>,
    /// In CSS pixels, so that zooming in gives a finer brush, as in QuPath.
    pub brush_radius: RwSignal<f32>,
    /// Whether drawing takes patches out of the region. Holding Alt does the opposite.
    pub erases: RwSignal<bool>,
    /// Whether the map is lifted, to see the tissue.
    pub is_map_hidden: RwSignal<bool>,
    /// What is drawn in the place of the annotations.
    pub overlay: RwSignal<Option<Arc<dyn Paint>>>,
    /// What was left drawn on each slide, which is there again on coming back to it.
    pub drawn: StoredValue<HashMap<SlideId, Arc<Selection>>>,
}

impl Tools {
    pub fn new() -> Self {
        let (tool, erases, is_map_hidden, overlay, drawn) = Default::default();
        Self { tool, brush_radius: RwSignal::new(22.0), erases, is_map_hidden, overlay, drawn }
    }
}
