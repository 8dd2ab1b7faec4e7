//! What each patch says about one of the things that a model predicts: a class, a risk or a value.

use super::Prediction;
use crate::evidence::Contrast;
use crate::metrics::most_probable;
use crate::model::Reading;
use crate::words;

impl Prediction {
    /// The number of things predicted.
    pub fn targets(&self) -> usize {
        self.read().map_or(0, |(_, figures)| figures.len())
    }

    /// The one that the verdict is about: the predicted class, or else the first.
    pub fn main_target(&self) -> usize {
        self.top_class().map_or(0, |(class, _)| class)
    }

    /// What to call one of them.
    pub fn target_title(&self, target: usize) -> String {
        match self.model().and_then(|model| Some((model, model.reading?))) {
            Some((model, Reading::Classes)) => model.class_title(target),
            Some((_, Reading::Values)) if self.targets() > 1 => format!("Value {target}"),
            Some((_, Reading::Values)) => "Value".to_owned(),
            _ => "Risk".to_owned(),
        }
    }

    /// The probability or the value that `outputs` give one of them.
    pub fn figure(&self, outputs: &[f32], target: usize) -> Option<f32> {
        self.model()?.reading?.apply(outputs).get(target).copied()
    }

    /// The class that `outputs` would predict, if the model classifies.
    pub fn class_for(&self, outputs: &[f32]) -> Option<usize> {
        self.top_class()
            .and(most_probable(&Reading::Classes.apply(outputs)))
            .map(|(class, _)| class)
    }

    /// Writes such a figure.
    pub fn spell(&self, figure: f32) -> String {
        if self.top_class().is_some() { words::probability(figure) } else { words::value(figure) }
    }

    /// The most probable class other than this one.
    pub fn rival(&self, class: usize) -> Option<usize> {
        // Logits still differ where probabilities have rounded to zero.
        let outputs = self.outputs.as_ref().filter(|_| self.top_class().is_some())?;
        let logit = |other| self.output_of(other).map_or(0.0, |output| outputs[output]);
        let others =
            (0..self.targets()).map(|other| if other == class { f32::MIN } else { logit(other) });
        Some(most_probable(&Vec::from_iter(others))?.0)
    }

    /// What each patch adds to a class's log-odds against its [rival](Self::rival), or to a value.
    pub fn evidence(&self, target: usize) -> Option<Vec<f32>> {
        Some(self.terms.as_ref()?.evidence(&self.branches, self.contrast(target)?))
    }

    /// What must be added to the sum of the [evidence](Self::evidence) to give the whole.
    pub fn evidence_bias(&self, target: usize) -> Option<f32> {
        Some(self.terms.as_ref()?.bias_of(self.contrast(target)?))
    }

    /// `[targets][patches]`: the probability or value that each patch would get as a bag by itself.
    pub fn patch_figures(&self) -> Option<Vec<Vec<f32>>> {
        let terms = self.terms.as_ref()?;
        let alone = |target| Some(terms.alone(self.contrast(target)?.output));
        let mut figures: Vec<_> = (0..self.targets()).map(alone).collect::<Option<_>>()?;
        if self.top_class().is_some() {
            for patch in 0..self.patches() {
                let top = figures.iter().fold(f32::MIN, |top, class| top.max(class[patch]));
                let mut sum = 0.0;
                for class in &mut figures {
                    class[patch] = (class[patch] - top).exp();
                    sum += class[patch];
                }
                for class in &mut figures {
                    class[patch] /= sum;
                }
            }
        }
        Some(figures)
    }

    fn contrast(&self, target: usize) -> Option<Contrast> {
        (self.model()?.reading? != Reading::Hazards).then(|| Contrast {
            output: self.output_of(target),
            rival: self.rival(target).and_then(|rival| self.output_of(rival)),
        })
    }

    /// The output behind a target. Class 0 of a single logit has none, and a risk is the last.
    fn output_of(&self, target: usize) -> Option<usize> {
        (target + self.outputs.as_ref()?.len()).checked_sub(self.targets())
    }
}
