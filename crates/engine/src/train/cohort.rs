//! Slides that are fit to train on.

use milscope_core::catalog::SlideFiles;
use milscope_core::cohort::{Part, Roster};
use milscope_core::file::Problem;
use milscope_core::profile::Profile;
use milscope_core::recipe::Recipe;
use milscope_core::training::Pooling;
use milscope_core::words;
use milscope_formats::limits;
use milscope_models::Architecture;

use super::Brief;
use crate::{Survey, common_ground};

/// A bag, and its class.
pub type Labelled = (SlideFiles, usize);

/// A dataset whose labelled slides have features from one encoder, and two classes or more.
pub struct Cohort {
    /// All of them, labelled or not.
    pub slides: Vec<SlideFiles>,
    /// One for each slide.
    pub surveys: Vec<Survey>,
    /// Those that take part.
    pub roster: Roster,
    /// Of each patch.
    pub features: usize,
    /// The encoder that any of the bags names.
    pub encoder: Option<String>,
}

/// Why a model cannot be trained on some slides.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum CohortError {
    #[error(transparent)]
    Bag(#[from] Problem),

    #[error("Every slide has the label {0}; training needs at least two classes.")]
    OneClass(String),

    #[error(
        "The class {class:?} has {}, too few to learn; check its spelling.",
        words::counted(*count, "slide", "slides")
    )]
    RareClass { class: String, count: usize },

    #[error("No slide of the class {0:?} is left to train on; check the splits.")]
    UntrainedClass(String),

    #[error(
        "Max pooling tells two classes apart, and there are {0}; choose another kind of model."
    )]
    MaxOfMany(usize),

    #[error(
        "This model would have more than the limit of {} weights; choose smaller sizes.",
        words::grouped(limits::WEIGHTS as u64)
    )]
    TooLarge,
}

impl Cohort {
    /// Checks the slides of a `roster`.
    pub fn new(
        slides: Vec<SlideFiles>,
        surveys: Vec<Survey>,
        roster: Roster,
    ) -> Result<Self, CohortError> {
        let (features, encoder) =
            common_ground(roster.slides.iter().map(|&slide| (&slides[slide], &surveys[slide])))?;
        if let [only] = &roster.classes[..] {
            return Err(CohortError::OneClass(only.clone()));
        }
        let mut counts = roster.classes.iter().zip(roster.tally(0..roster.members.len()));
        if let Some((class, count)) = counts.find(|&(_, count)| count < 2) {
            return Err(CohortError::RareClass { class: class.clone(), count });
        }
        Ok(Self { slides, surveys, roster, features, encoder })
    }

    /// The numbers of slides and of patches outside the dataset's test split.
    pub fn size(&self) -> (usize, usize) {
        let members = self.roster.members.iter().zip(&self.roster.slides);
        let sizes = members
            .filter(|(member, _)| member.part != Some(Part::Test))
            .map(|(_, &slide)| self.surveys[slide].moments.patches());
        (sizes.clone().count(), sizes.sum())
    }

    /// Whether each slide has to count as a patient of its own.
    pub fn lacks_patients(&self) -> bool {
        self.slides
            .iter()
            .all(|slide| slide.facts.case.is_none() && !slide.name.starts_with("TCGA-"))
    }

    /// A model for these features and classes.
    pub fn architecture(
        &self,
        pooling: Pooling,
        [embedding, hidden]: [usize; 2],
    ) -> Result<Architecture, CohortError> {
        let (features, classes) = (self.features, self.roster.classes.len());
        match (Architecture { features, embedding, hidden, pooling, classes }) {
            _ if pooling == Pooling::Max && classes > 2 => Err(CohortError::MaxOfMany(classes)),
            model if model.parameters() > limits::WEIGHTS => Err(CohortError::TooLarge),
            model => Ok(model),
        }
    }

    /// What to train, given each member's part.
    pub fn brief(
        &self,
        parts: &[Part],
        architecture: Architecture,
        recipe: Recipe,
        seed: u64,
    ) -> Result<Brief, CohortError> {
        let training = (0..parts.len()).filter(|&member| parts[member] == Part::Train);
        let slides = self.roster.tally(training.clone());
        if let Some(class) = slides.iter().position(|&count| count == 0) {
            return Err(CohortError::UntrainedClass(self.roster.classes[class].clone()));
        }
        let moments = training.map(|member| &self.surveys[self.roster.slides[member]].moments);
        let profile = Profile::of(&Vec::from_iter(moments));
        Ok(Brief { architecture, recipe, seed, profile, slides, cohort: String::new() })
    }

    /// The bags of one part, without their companions.
    pub fn bags(&self, parts: &[Part], part: Part) -> Vec<Labelled> {
        let members = self.roster.slides.iter().zip(&self.roster.members).zip(parts);
        let bare =
            |slide: usize| SlideFiles { companions: Vec::new(), ..self.slides[slide].clone() };
        members
            .filter(|&(_, &own)| own == part)
            .map(|((&slide, member), _)| (bare(slide), member.class))
            .collect()
    }
}
