//! What the page and a worker that trains say to each other. The page asks for a little at a time,
//! so pausing is only not asking.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::synthetic::Design;
use super::{History, Pooling, SIZES};
use crate::catalog::SlideFiles;
use crate::file::FileRef;
use crate::messages::{Message, Progress};
use crate::metrics::{Metric, Outcome};
use crate::picture::Alignment;
use crate::prediction::{EngineKind, Prediction};
use crate::recipe::Recipe;

/// The slides to train on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Source {
    /// Those that the worker draws.
    Synthetic(Design),
    /// Those of a dataset's folder, packed as a zip.
    Archive(FileRef),
    /// Those that the user has opened.
    Slides(Vec<SlideFiles>),
}

/// All that decides a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// What to learn from.
    pub source: Source,
    /// The kind of model.
    pub pooling: Pooling,
    /// Adam's step size, if it is not [the usual one](Source::learning_rate).
    pub learning_rate: Option<f64>,
    /// Of the splits, the first weights and the order of the slides.
    pub seed: u64,
}

impl Source {
    /// The step size that suits it.
    pub fn learning_rate(&self) -> f64 {
        if let Self::Synthetic(_) = self { 0.001 } else { Recipe::REFERENCE.learning_rate }
    }
}

impl Plan {
    /// As the CLI has them, but smaller for the few features of synthetic slides.
    pub fn sizes(&self) -> [usize; 2] {
        if let Source::Synthetic(_) = self.source { [32, 16] } else { SIZES }
    }

    /// The default one, for so many slides and patches. A synthetic run never stops early, so that
    /// its curves can be compared with others'.
    pub fn recipe(&self, (slides, patches): (usize, usize)) -> Recipe {
        let usual = Recipe::standard(slides, patches);
        Recipe {
            learning_rate: self.learning_rate.unwrap_or(self.source.learning_rate()),
            patience: if let Source::Synthetic(_) = self.source { 0 } else { usual.patience },
            ..usual
        }
    }
}

/// Work for a worker that trains. Each is answered by the [`News`] in the same place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Command {
    /// Begin a run, in the place of any other.
    Start(Plan),
    /// Take some steps, at most to the end of the epoch.
    Advance,
    /// Run the model as it stands on one of the [held-out](Outline::held_out) slides.
    Look(usize),
    /// Draw one of them, if they are synthetic.
    Draw(usize),
    /// Follow a patch of one of them through the model.
    Trace {
        /// Which slide.
        slide: usize,
        /// Which of its patches.
        patch: usize,
    },
    /// Give the files that the page needs to use the model, the model itself aside.
    HandOver,
}

impl Message for Command {
    fn files(&self) -> Vec<&FileRef> {
        match self {
            Self::Start(Plan { source: Source::Archive(file), .. }) => vec![file],
            Self::Start(Plan { source: Source::Slides(slides), .. }) => {
                slides.iter().flat_map(SlideFiles::files).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The answer to a [`Command`].
#[derive(Debug, Serialize, Deserialize)]
pub enum News {
    /// The run is ready for its first step.
    Started(Outline),
    /// The steps are taken.
    Advanced(Advance),
    /// The slide's result.
    Looked(SlideFiles, Box<Prediction>),
    /// Its tissue.
    Drawn(Option<Drawing>),
    /// The patch's way.
    Traced(Trace),
    /// Each file's path and contents.
    HandedOver(Vec<(String, ByteBuf)>),
}

/// What a run has to work with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// The names of the classes.
    pub classes: Vec<String>,
    /// The numbers of training, validation and test slides.
    pub slides: [usize; 3],
    /// The number of patches in the training slides.
    pub patches: usize,
    /// The slides that the model does not learn from, each with its label. The first is the best to
    /// watch it on.
    pub held_out: Vec<(String, Option<String>)>,
    /// The most epochs that it will take.
    pub epochs: usize,
    /// Where it computes.
    pub engine: EngineKind,
    /// What was assumed of the dataset, in sentences.
    pub remarks: Vec<String>,
}

/// How far some steps have brought a run.
#[derive(Debug, Serialize, Deserialize)]
pub enum Advance {
    /// Through so many of the epoch's slides.
    Within(Progress),
    /// To the end of an epoch.
    Epoch {
        /// All the epochs so far.
        history: History,
        /// The model file, if this epoch is the best yet.
        model: Option<ByteBuf>,
        /// How the best did on the test slides, if the run is over.
        trial: Option<Trial>,
    },
}

/// How a finished model does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// On the test slides.
    pub test: Score,
    /// On the same slides without their pen marks, if they have any.
    pub unmarked: Option<Score>,
}

/// How a model does on some slides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// Unless the slides are all of one class.
    pub auc: Option<f64>,
    /// For each class, the slides that it got right and all the slides.
    pub classes: Vec<[usize; 2]>,
}

impl Score {
    /// Of outcomes among so many classes.
    pub fn of(outcomes: &[Outcome], classes: usize) -> Self {
        let mut counts = vec![[0; 2]; classes];
        for outcome in outcomes {
            let [right, all] = &mut counts[outcome.truth];
            (*right, *all) = (*right + usize::from(outcome.predicted() == outcome.truth), *all + 1);
        }
        let auc = outcomes.first().and_then(|_| Metric::Auc.of(&Vec::from_iter(outcomes)));
        Self { auc, classes: counts }
    }
}

/// A synthetic slide's tissue.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Drawing {
    /// The picture.
    pub jpeg: ByteBuf,
    /// Where it belongs.
    pub alignment: Alignment,
    /// The patches that a pen mark touches.
    pub inked: Vec<usize>,
}

/// One patch's numbers at each stage of a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// `x`.
    pub features: Vec<f32>,
    /// `h`.
    pub embedding: Vec<f32>,
    /// `tanh(V h)`.
    pub tanh: Vec<f32>,
    /// `σ(U h)`; none unless the attention is gated.
    pub gate: Vec<f32>,
    /// `z`, which is of the whole slide.
    pub pooled: Vec<f32>,
}
