//! Where in the page the user is. A link stores these names, so they must not change.

use serde::{Deserialize, Serialize};

/// What is in front.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    pub view: Screen,
    pub tab: Tab,
    /// Whether type is large and controls are few, for a projector.
    pub present: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Screen {
    #[default]
    Slide,
    Cohort,
    Patches,
    Ihc,
    Train,
    Learn,
}

impl Screen {
    /// Whether it has files of its own, and so no use for the list of slides.
    pub fn stands_alone(self) -> bool {
        matches!(self, Self::Patches | Self::Ihc)
    }

    /// Whether it is about training, and not about what is open.
    pub fn trains(self) -> bool {
        matches!(self, Self::Train | Self::Learn)
    }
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
