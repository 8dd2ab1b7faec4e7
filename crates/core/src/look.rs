//! How results are to be shown. It holds from slide to slide, and says nothing of any file, so it
//! can stand in a link.

use serde::{Deserialize, Serialize};

use crate::colour::ColourMap;
use crate::metrics::Decision;
use crate::prediction::Prediction;
use crate::shading::Measure;

/// The settings of the view. Links and saved work store these names, so they must not change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Look {
    /// What the map shows.
    pub layer: Measure,
    /// The class that it is about, if one was chosen.
    pub class: Option<usize>,
    /// The attention branch, where branches are not classes.
    pub branch: usize,
    /// For values that have no sign.
    pub colours: ColourMap,
    /// The value at the low end of the colours, if one was chosen.
    pub low: Option<f32>,
    /// Likewise at the high end.
    pub high: Option<f32>,
    /// Of the map, if one was chosen.
    pub opacity: Option<f32>,
    /// Whether the ground truth is beside the map.
    pub truth: bool,
    /// Whether annotations are drawn.
    pub annotations: bool,
    /// The class that a cohort's curves and threshold are about, where there are more than two.
    pub positive: usize,
    /// The probability from which a cohort's slides are called positive, if one was chosen.
    pub threshold: Option<f32>,
}

impl Default for Look {
    fn default() -> Self {
        Self {
            layer: Measure::default(),
            class: None,
            branch: 0,
            colours: ColourMap::default(),
            low: None,
            high: None,
            opacity: None,
            truth: true,
            annotations: true,
            positive: 1,
            threshold: None,
        }
    }
}

impl Look {
    /// Shows another layer, in whose unit a chosen range would mean nothing.
    #[must_use]
    pub fn showing(self, layer: Measure) -> Self {
        Self { layer, low: None, high: None, ..self }
    }

    /// The look for one slide: itself, or the first layer if that slide lacks the chosen one.
    #[must_use]
    pub fn fitted_to(self, prediction: &Prediction) -> Self {
        if self.layer.obstacle(prediction).is_some() {
            self.showing(Measure::default())
        } else {
            self
        }
    }

    /// The attention branch to show: the predicted class's, where each class has one.
    pub fn branch_of(self, prediction: &Prediction) -> usize {
        let has_own = prediction.model().is_some_and(|model| model.branch_per_class);
        let chosen = if has_own { self.class } else { Some(self.branch) };
        chosen
            .filter(|&branch| branch < prediction.branches.len())
            .unwrap_or_else(|| prediction.main_branch())
    }

    /// The look that shows another branch.
    #[must_use]
    pub fn on_branch(self, prediction: &Prediction, branch: usize) -> Self {
        let has_own = prediction.model().is_some_and(|model| model.branch_per_class);
        if has_own { Self { class: Some(branch), ..self } } else { Self { branch, ..self } }
    }

    /// The class that a cohort's curves and threshold are about.
    pub fn positive_class(self, classes: usize) -> usize {
        if classes > 2 && self.positive < classes { self.positive } else { 1 }
    }

    /// How a cohort's slides are called.
    pub fn decision(self, classes: usize) -> Decision {
        self.threshold.filter(|threshold| (0.0..=1.0).contains(threshold)).map_or(
            Decision::MostProbable,
            |probability| Decision::Threshold { class: self.positive_class(classes), probability },
        )
    }

    /// The class that evidence is about. Of two it is the second unless one was chosen, so that a
    /// colour means the same on every slide; of more, the predicted one.
    pub fn class_of(self, prediction: &Prediction) -> usize {
        let targets = prediction.targets();
        let usual = if targets == 2 && prediction.top_class().is_some() {
            1
        } else {
            prediction.main_target()
        };
        self.class.filter(|&class| class < targets).unwrap_or(usual)
    }

    /// The opacity of the map: whole, unless there is a picture to see through it.
    pub fn opacity_over(self, has_picture: bool) -> f32 {
        let chosen = self.opacity.filter(|opacity| (0.0..=1.0).contains(opacity));
        chosen.unwrap_or(if has_picture { 0.6 } else { 1.0 })
    }
}
