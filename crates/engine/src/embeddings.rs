//! Answers what a prediction alone cannot: which patches are alike, how they lie in the embedding,
//! and what a head that is not linear makes of part of a bag.

use milscope_core::embedding::{Plane, cosine};
use milscope_core::file::FileRef;
use milscope_core::messages::{Finding, Probe, Progress};
use milscope_core::pooling::RunningPool;
use milscope_core::what_if::{Outputs, Selection};

use crate::stream::{CPU_ROWS, Runner, column};
use crate::{Failure, Files, OpenBag, Predictor};

/// Embeddings of up to this many values are kept from one question to the next. Larger bags are
/// streamed again for each.
const KEPT_VALUES: usize = 16 << 20;
/// The principal components are those of at most this many patches, spread evenly over the bag.
const SAMPLED_PATCHES: usize = 2000;

/// A bag as a model sees it.
pub struct Embeddings {
    bag: OpenBag,
    /// All the chunks, or none.
    kept: Vec<Chunk>,
}

/// Consecutive patches, embedded.
struct Chunk {
    /// The index of the first.
    start: usize,
    width: usize,
    /// `[patches, width]`.
    embeddings: Vec<f32>,
    /// `[patches, branches]`; none without a model.
    scores: Vec<f32>,
}

impl Embeddings {
    /// Opens a bag, reading none of its features yet.
    pub fn open(files: &impl Files, file: &FileRef) -> Result<Self, Failure> {
        Ok(Self { bag: OpenBag::new(files, file)?, kept: Vec::new() })
    }

    /// Answers a question. `model` must be on the CPU, and the same each time. Without one, the
    /// features are the embeddings.
    pub async fn probe(
        &mut self,
        model: Option<&Predictor>,
        probe: Probe,
        progress: impl FnMut(Progress),
    ) -> Result<Finding, Failure> {
        model.map(|model| model.check_fit(&self.bag)).transpose()?;
        let (runner, patches) = (model.map(|model| &model.runner), self.bag.patches());
        Ok(match probe {
            Probe::Similarity(patch) => {
                let (own, mut cosines) = (self.sample(runner, &[patch]).await?, Vec::new());
                let compare = |chunk: &Chunk| {
                    cosines.extend(chunk.rows().map(|row| cosine(row, &own.embeddings)));
                };
                self.pass(runner, progress, compare).await?;
                Finding::Similarity(cosines)
            }
            Probe::Scatter => {
                let spread =
                    Vec::from_iter((0..patches).step_by(patches.div_ceil(SAMPLED_PATCHES)));
                let sample = self.sample(runner, &spread).await?;
                let (plane, mut points) = (Plane::of(sample.embeddings, sample.width), Vec::new());
                let project =
                    |chunk: &Chunk| points.extend(chunk.rows().map(|row| plane.project(row)));
                self.pass(runner, progress, project).await?;
                Finding::Scatter(plane.scatter(&points))
            }
            Probe::Outputs(parts) => {
                let runner =
                    runner.ok_or_else(|| self.bag.file.problem("What if needs a model."))?;
                Finding::Outputs(self.outputs(runner, &parts, progress).await?)
            }
        })
    }

    async fn outputs(
        &mut self,
        runner: &Runner,
        parts: &[Selection],
        progress: impl FnMut(Progress),
    ) -> Result<Vec<Outputs>, Failure> {
        let mut pools = vec![vec![RunningPool::default(); runner.branches]; parts.len()];
        let pool = |chunk: &Chunk| {
            for (part, pools) in parts.iter().zip(&mut pools) {
                for (branch, pool) in pools.iter_mut().enumerate() {
                    let patches = column(&chunk.scores, branch, runner.branches).zip(chunk.rows());
                    for (_, (score, row)) in
                        (chunk.start..).zip(patches).filter(|(patch, _)| part[*patch])
                    {
                        pool.add(&[score], row);
                    }
                }
            }
        };
        self.pass(Some(runner), progress, pool).await?;

        let mut outputs = Vec::new();
        for (part, pools) in parts.iter().zip(pools) {
            outputs.push(if part.is_clear() { None } else { runner.logits(&pools).await? });
        }
        Ok(outputs)
    }

    /// Shows `visit` every chunk in turn.
    async fn pass(
        &mut self,
        runner: Option<&Runner>,
        mut progress: impl FnMut(Progress),
        mut visit: impl FnMut(&Chunk),
    ) -> Result<(), Failure> {
        if !self.kept.is_empty() {
            self.kept.iter().for_each(visit);
            return Ok(());
        }
        let (mut done, total, mut kept) = (0, self.bag.patches(), Vec::new());
        for rows in self.bag.pieces(self.bag.rows(), CPU_ROWS) {
            let features = self.bag.read_on(rows).await?;
            let chunk = Chunk { start: done, ..self.embed(runner, features).await? };
            visit(&chunk);
            done += chunk.rows().len();
            progress(Progress { done, total });
            kept.extend((total <= KEPT_VALUES / chunk.width).then_some(chunk));
        }
        self.kept = kept;
        Ok(())
    }

    /// The embeddings of some patches, which are in order.
    async fn sample(
        &self,
        runner: Option<&Runner>,
        mut wanted: &[usize],
    ) -> Result<Chunk, Failure> {
        let (width, mut start, mut picked) = (self.bag.width(), 0, Vec::new());
        for rows in self.bag.pieces(self.bag.rows(), CPU_ROWS) {
            let end = start + self.bag.bag.patches().among(rows.clone());
            let here;
            (here, wanted) = wanted.split_at(wanted.partition_point(|&patch| patch < end));
            if !here.is_empty() {
                let features = self.bag.read_on(rows).await?;
                picked.extend(
                    here.iter().flat_map(|patch| &features[(patch - start) * width..][..width]),
                );
            }
            start = end;
        }
        if !wanted.is_empty() {
            return Err(self
                .bag
                .file
                .problem("This bag has changed since it was opened; open it again.")
                .into());
        }
        self.embed(runner, picked).await
    }

    async fn embed(&self, runner: Option<&Runner>, features: Vec<f32>) -> Result<Chunk, Failure> {
        let patches = features.len() / self.bag.width();
        let [embeddings, scores] = match runner {
            Some(runner) => runner.embed(features).await?,
            None => [features, Vec::new()],
        };
        Ok(Chunk { start: 0, width: embeddings.len() / patches, embeddings, scores })
    }
}

impl Chunk {
    fn rows(&self) -> std::slice::Chunks<'_, f32> {
        self.embeddings.chunks(self.width)
    }
}
