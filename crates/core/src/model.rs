//! What is known about a model without running it.

use serde::{Deserialize, Serialize};

/// A model, as described to the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    /// The tool or paper whose layout the weights follow.
    pub family: String,
    /// Whether the attention has a sigmoid gate.
    pub gated: bool,
    /// The number of features that each patch must have.
    pub features: usize,
    /// The number of attention maps that it gives for a slide.
    pub branches: usize,
    /// Whether branch `c` is the attention used for class `c`.
    pub branch_per_class: bool,
    /// The names of its classes; none if it has no head.
    pub classes: Vec<String>,
    /// The number of weights in use.
    pub parameters: usize,
}

impl ModelInfo {
    /// One line that says what kind of model it is.
    pub fn summary(&self) -> String {
        let gated = if self.gated { ", gated" } else { "" };
        let output = match self.classes.len() {
            0 => "attention only".to_owned(),
            classes => format!("{classes} classes"),
        };
        format!("{}{gated} · {} features · {output}", self.family, self.features)
    }

    /// What to call a class on its own: a bare number gets "Class" before it.
    pub fn class_title(&self, class: usize) -> String {
        match &self.classes[class] {
            name if name.parse::<u32>().is_ok() => format!("Class {name}"),
            name => name.clone(),
        }
    }

    /// What to call an attention branch.
    pub fn branch_title(&self, branch: usize) -> String {
        if self.branch_per_class {
            self.class_title(branch)
        } else {
            format!("Head {}", branch + 1)
        }
    }
}
