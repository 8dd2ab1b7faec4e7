//! Where in the page the user is. A link stores these names, so they must not change.

use serde::{Deserialize, Serialize};

/// What is in front.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    pub view: Screen,
    pub tab: Tab,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Screen {
    #[default]
    Slide,
    Cohort,
}

/// The question that is being asked of a slide.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tab {
    #[default]
    Why,
    WhatIf,
    Similar,
    Compare,
    Notes,
}
