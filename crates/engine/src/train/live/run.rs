//! One model in training, a few steps at a time.

use std::cmp::Reverse;

use burn::tensor::Device;
use milscope_core::catalog::SlideFiles;
use milscope_core::cohort::{Part, Scheme, is_negative, partition};
use milscope_core::messages::Progress;
use milscope_core::prediction::Prediction;
use milscope_core::training::live::{Advance, Outline, Plan, Score, Trace, Trial};
use milscope_core::words;
use milscope_models::{AttentionMil, Blueprint};

use super::collection::Collection;
use super::refusal;
use super::store::Store;
use crate::stream::{fetch, upload};
use crate::train::{Cohort, Course, Draw, Labelled};
use crate::{Engine, Failure, Files, Predictor, read_features};

/// About so many features are learnt from between two commands, which takes a fraction of a second.
const STRIDE: usize = 2_000_000;

pub(super) struct Run {
    engine: Engine,
    course: Course,
    /// The training, validation and test slides.
    bags: [Vec<Labelled>; 3],
    /// Of each member of the cohort.
    pub parts: Vec<Part>,
    pub held_out: Vec<SlideFiles>,
    /// What is left of this epoch.
    draws: Vec<Draw>,
    /// The steps to take at a time.
    stride: usize,
    /// That of the last finished epoch, or of the best once the run is over.
    model: Blueprint,
}

impl Run {
    pub async fn new(
        plan: &Plan,
        collection: &Collection<impl Files>,
        engine: &Engine,
    ) -> Result<(Self, Outline), Failure> {
        let cohort = &collection.cohort;
        let recipe = plan.recipe(cohort.size());
        let scheme = Scheme { validation: recipe.validation, fold: None, seed: plan.seed };
        let parts = partition(&cohort.roster.members, scheme).map_err(refusal)?;
        let architecture = cohort.architecture(plan.pooling, plan.sizes()).map_err(refusal)?;
        let brief = cohort.brief(&parts, architecture, recipe, plan.seed).map_err(refusal)?;

        let bags =
            [Part::Train, Part::Validation, Part::Test].map(|part| cohort.bags(&parts, part));
        let in_training =
            cohort.roster.slides.iter().zip(&parts).filter(|(_, part)| **part == Part::Train);
        let patches = in_training.map(|(&slide, _)| cohort.surveys[slide].moments.patches()).sum();
        let is_synthetic = collection.design().is_some();
        let held_out = held_out(cohort, &parts, is_synthetic);
        let outline = Outline {
            classes: cohort.roster.classes.clone(),
            slides: bags.each_ref().map(Vec::len),
            patches,
            held_out: held_out
                .iter()
                .map(|one| (one.name.clone(), one.facts.label.clone()))
                .collect(),
            epochs: brief.recipe.epochs,
            engine: engine.kind(),
            remarks: if is_synthetic { Vec::new() } else { remarks(cohort, &parts) },
        };
        let stride = (STRIDE / cohort.features / patches.div_ceil(bags[0].len())).max(1);
        let course = Course::new(brief, engine).await?;
        let model = course.candidate().await?;
        let engine = engine.clone();
        Ok((
            Self { engine, course, bags, parts, held_out, draws: Vec::new(), stride, model },
            outline,
        ))
    }

    pub async fn advance(
        &mut self,
        collection: &Collection<impl Files + Sync>,
    ) -> Result<Advance, Failure> {
        let Self { engine, course, bags: [training, validation, _], draws, stride, .. } = self;
        let files = &collection.store;
        if draws.is_empty() {
            *draws = course.draw();
        }
        let next = Vec::from_iter(draws.drain(..draws.len().min(*stride)));
        let check = |loss: f32| match loss {
            _ if loss.is_finite() => Ok(()),
            _ => Err(refusal("Training has diverged; choose a lower learning rate.")),
        };
        course.learn(files, training, &next, check).await?;
        if !draws.is_empty() {
            let total = training.len();
            return Ok(Advance::Within(Progress { done: total - draws.len(), total }));
        }

        course.validate(engine, files, validation).await?;
        let (history, is_over) = (course.history().clone(), course.is_over());
        let Cohort { roster, encoder, .. } = &collection.cohort;
        let file = (history.best() == history.0.len())
            .then(|| course.model_file(roster.classes.clone(), encoder.clone()));
        let model = file.transpose().map_err(refusal)?.map(Into::into);
        self.model = if is_over { course.best() } else { course.candidate().await? };
        let trial = if is_over { Some(self.trial(collection).await?) } else { None };
        Ok(Advance::Epoch { history, model, trial })
    }

    pub async fn look(
        &self,
        Collection { store, cohort, .. }: &Collection<impl Files>,
        slide: &SlideFiles,
    ) -> Result<Prediction, Failure> {
        let model = self.model.clone().with_classes(cohort.roster.classes.clone());
        Predictor::new(&model, &self.engine).await?.predict(store, slide, drop).await
    }

    pub async fn trace(
        &self,
        Collection { store, cohort, .. }: &Collection<impl Files>,
        slide: &SlideFiles,
        patch: usize,
    ) -> Result<Trace, Failure> {
        let (device, width) = (Device::flex(), cohort.features);
        let (model, all) =
            (AttentionMil::new(&self.model, &device), read_features(store, &slide.bag, width)?);
        let features = all[patch * width..][..width].to_vec();
        let patches = all.len() / width;
        let embeddings = model.embed(upload(all, patches, &device));
        let own = embeddings.clone().narrow(0, patch, 1);
        let (tanh, gate) = model.hidden(&own);
        let pooled = AttentionMil::pool(embeddings.clone(), model.scores(&embeddings));
        let mut fetched = fetch([own, pooled, tanh].into_iter().chain(gate)).await?.into_iter();
        let [embedding, pooled, tanh, gate] = [(); 4].map(|()| fetched.next().unwrap_or_default());
        Ok(Trace { features, embedding, tanh, gate, pooled })
    }

    async fn trial(&self, collection: &Collection<impl Files>) -> Result<Trial, Failure> {
        let predictor = Predictor::new(&self.model, &self.engine).await?;
        let score = async |store: &Store<_>, slides: &[Labelled]| {
            let outcomes = predictor.outcomes(store, slides).await;
            outcomes.map(|outcomes| Score::of(&outcomes, collection.cohort.roster.classes.len()))
        };
        let unmarked = match &collection.unmarked()? {
            Some((store, slides)) => Some(score(store, slides).await?),
            None => None,
        };
        Ok(Trial { test: score(&collection.store, &self.bags[2]).await?, unmarked })
    }
}

/// The slides that play no part in the model, or else those on which only its epoch is chosen.
/// Large ones with a finding come first, unless their own order is to be kept.
fn held_out(cohort: &Cohort, parts: &[Part], keeps_order: bool) -> Vec<SlideFiles> {
    let mut uses = vec![Part::Test; cohort.slides.len()];
    cohort.roster.slides.iter().zip(parts).for_each(|(&slide, &part)| uses[slide] = part);
    let wanted = if uses.contains(&Part::Test) { Part::Test } else { Part::Validation };
    let surveyed = cohort.slides.iter().zip(&cohort.surveys).zip(uses);
    let mut slides = Vec::from_iter(surveyed.filter_map(|(slide, part)| {
        (part == wanted && slide.1.moments.features() == cohort.features).then_some(slide)
    }));
    if !keeps_order {
        slides.sort_by_key(|(slide, survey)| {
            let label = slide.facts.label.as_deref();
            let is_plain = label.is_none_or(|label| label == "0" || is_negative(label));
            (is_plain, Reverse(survey.moments.patches()))
        });
    }
    slides.into_iter().map(|(slide, _)| slide.clone()).collect()
}

fn remarks(cohort: &Cohort, parts: &[Part]) -> Vec<String> {
    let left_out = words::first_few(&cohort.roster.left_out);
    let remarks = [
        (cohort.roster.members[0].part.is_none(), "No splits are given, so the seed draws them."),
        (
            cohort.lacks_patients(),
            "No table has a case_id column, so each slide counts as a patient of its own.",
        ),
        (
            !parts.contains(&Part::Validation),
            "There are too few slides for a validation split, so the last epoch is kept.",
        ),
        (
            !left_out.is_empty(),
            &format!("Only watched, for want of a label or a split: {left_out}."),
        ),
    ];
    remarks.into_iter().filter(|&(applies, _)| applies).map(|(_, text)| text.to_owned()).collect()
}
