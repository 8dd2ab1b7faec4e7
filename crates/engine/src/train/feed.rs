//! The loop that feeds a course with bags from files.

use milscope_core::metrics::Outcome;
use milscope_core::training::{Epoch, Validation};

use super::{Course, Draw, Labelled};
use crate::threads::side_by_side;
use crate::{Engine, Failure, Files, Predictor, read_features};

impl Course {
    /// Takes a step on each of some `draws` from the `training` slides, and tells `stepped` its loss.
    /// Where there are threads, another reads and prepares the next bag meanwhile, and then helps.
    pub async fn learn<E: From<Failure>>(
        &mut self,
        files: &(impl Files + Sync),
        training: &[Labelled],
        draws: &[Draw],
        mut stepped: impl FnMut(f32) -> Result<(), E>,
    ) -> Result<(), E> {
        let (preparer, width) = (self.preparer(), self.brief().architecture.features);
        let mut examples = draws.iter().map(|&Draw { slide, seed }| {
            let (slide, class) = &training[slide];
            let features = read_features(files, &slide.bag, width);
            features.map(|features| preparer.prepare(features, *class, seed))
        });
        let mut next = examples.next();
        while let Some(example) = next.transpose().map_err(Failure::Input)? {
            let loss;
            (loss, next) =
                side_by_side(async || self.step(example).await, || examples.next()).await;
            stepped(loss?)?;
        }
        Ok(())
    }

    /// Ends an epoch, trying the model as it would be saved on any `validation` slides.
    pub async fn validate(
        &mut self,
        engine: &Engine,
        files: &impl Files,
        validation: &[Labelled],
    ) -> Result<Epoch, Failure> {
        let mut outcomes = Vec::new();
        if self.brief().recipe.validation > 0.0 && !validation.is_empty() {
            let predictor = Predictor::new(&self.candidate().await?, engine).await?;
            outcomes = predictor.outcomes(files, validation).await?;
        }
        self.finish_epoch(Validation::of(&outcomes)).await
    }
}

impl Predictor {
    /// What it says of some labelled slides, just as `milscope predict` would.
    pub(super) async fn outcomes(
        &self,
        files: &impl Files,
        slides: &[Labelled],
    ) -> Result<Vec<Outcome>, Failure> {
        let mut outcomes = Vec::new();
        for &(ref slide, truth) in slides {
            let probabilities = self.predict(files, slide, drop).await?.probabilities();
            outcomes.extend(probabilities.map(|probabilities| Outcome { truth, probabilities }));
        }
        Ok(outcomes)
    }
}
