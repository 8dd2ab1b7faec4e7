//! Passes a bag through a model a chunk at a time, in memory that does not grow with its size.

use burn::tensor::{Device, Tensor, TensorData, Transaction};
use milscope_core::evidence::Terms;
use milscope_core::pooling::{MASKED, RunningPool, masked};
use milscope_core::prediction::EngineKind;
use milscope_models::{AttentionMil, Blueprint};

use crate::{Engine, Failure};

/// Patches in a chunk. Far below WebGPU's limits on buffers and dispatches at any feature width.
pub(crate) const CHUNK_ROWS: usize = 1024;

/// Features sent to a GPU before waiting for its results. Waiting bounds the memory that uploads
/// hold, and doing so rarely matters because each wait costs Firefox about 100 ms.
const FEATURES_IN_FLIGHT: usize = 16 << 20;

/// What a model computes for a whole bag.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outputs {
    /// `[branches][patches]`, before softmax.
    pub scores: Vec<Vec<f32>>,
    /// `[branches × embedding]`.
    pub pooled: Vec<f32>,
    /// `None` if the model has no head.
    pub logits: Option<Vec<f32>>,
    /// `None` unless the head is linear.
    pub terms: Option<Terms>,
}

impl Outputs {
    /// Every list of numbers in it.
    pub fn parts(&self) -> impl Iterator<Item = &Vec<f32>> {
        let terms = self.terms.iter().flat_map(|terms| &terms.columns).map(|column| &column.values);
        self.scores.iter().chain([&self.pooled]).chain(&self.logits).chain(terms)
    }
}

/// A model on a device.
pub(crate) struct Runner {
    model: AttentionMil,
    /// See [`Blueprint::linear_head`].
    linear_head: Option<(Terms, Tensor<2>)>,
    device: Device,
    pub kind: EngineKind,
    features: usize,
    pub branches: usize,
}

/// A chunk whose results may still be on their way.
struct Submitted<'a> {
    patches: usize,
    kept: Option<&'a [bool]>,
    /// `[patches and padding, branches]`.
    scores: Tensor<2>,
    /// `[branches, embedding]`, from this chunk alone.
    pooled: Tensor<2>,
    /// `[patches and padding, columns]`.
    terms: Option<Tensor<2>>,
}

/// The results of the chunks fetched so far.
struct Gathered {
    scores: Vec<Vec<f32>>,
    pools: Vec<RunningPool>,
    terms: Option<Terms>,
}

impl Runner {
    pub fn new(blueprint: &Blueprint, engine: &Engine) -> Self {
        let linear_head = blueprint.linear_head().map(|(terms, weights)| {
            let embedding = weights.len() / terms.columns.len();
            (terms, upload(weights, embedding, &engine.device))
        });
        Self {
            model: AttentionMil::new(blueprint, &engine.device),
            linear_head,
            device: engine.device.clone(),
            kind: engine.kind,
            features: blueprint.info().features,
            branches: blueprint.info().branches,
        }
    }

    /// Runs the model over `chunks` of at most [`CHUNK_ROWS`] rows; there must be at least one.
    /// Only the patches that are `kept` are pooled, if that is given. `progress` is told how many
    /// patches are finished.
    pub async fn run(
        &self,
        chunks: impl Iterator<Item = Result<Vec<f32>, Failure>>,
        mut kept: Option<&[bool]>,
        mut progress: impl FnMut(usize),
    ) -> Result<Outputs, Failure> {
        let batch_size = match self.kind {
            EngineKind::Cpu => 1,
            EngineKind::WebGpu => (FEATURES_IN_FLIGHT / CHUNK_ROWS / self.features).clamp(1, 32),
        };
        let mut gathered = Gathered {
            scores: vec![Vec::new(); self.branches],
            pools: vec![RunningPool::default(); self.branches],
            terms: self.linear_head.as_ref().map(|(terms, _)| terms.clone()),
        };
        let mut chunks = chunks.peekable();
        while chunks.peek().is_some() {
            let batch = chunks.by_ref().take(batch_size).map(|chunk| {
                let chunk = chunk?;
                let kept =
                    kept.as_mut().and_then(|rest| rest.split_off(..chunk.len() / self.features));
                Ok(self.submit(chunk, kept))
            });
            gathered.add(batch.collect::<Result<_, Failure>>()?).await?;
            progress(gathered.scores[0].len());
        }

        let Gathered { scores, pools, terms } = gathered;
        let pooled: Vec<_> = pools.iter().flat_map(RunningPool::pooled).collect();
        Ok(Outputs { logits: self.logits(pooled.clone()).await?, scores, pooled, terms })
    }

    /// What the head, if there is one, makes of `[branches × embedding]`.
    pub async fn logits(&self, pooled: Vec<f32>) -> Result<Option<Vec<f32>>, Failure> {
        match self.model.logits(upload(pooled, self.branches, &self.device)) {
            Some(logits) => Ok(fetch([logits]).await?.pop()),
            None => Ok(None),
        }
    }

    /// `[patches, embedding]` and `[patches, branches]` for some rows of features. They are not
    /// padded to the shape that a GPU was checked with, so this is for the CPU.
    pub async fn embed(&self, features: Vec<f32>) -> Result<[Vec<f32>; 2], Failure> {
        let patches = features.len() / self.features;
        let embeddings = self.model.embed(upload(features, patches, &self.device));
        let scores = self.model.scores(&embeddings);
        let mut fetched = fetch([embeddings, scores]).await?.into_iter();
        Ok([(); 2].map(|()| fetched.next().unwrap_or_default()))
    }

    fn submit<'a>(&self, mut features: Vec<f32>, kept: Option<&'a [bool]>) -> Submitted<'a> {
        let patches = features.len() / self.features;
        // On a GPU every chunk has one shape, so the shaders that passed the check are the only
        // ones that ever run.
        let rows = match self.kind {
            EngineKind::Cpu => patches,
            EngineKind::WebGpu => CHUNK_ROWS,
        };
        features.resize(rows * self.features, 0.0);
        let mut mask = masked(&vec![0.0; patches], kept);
        mask.resize(rows, MASKED);

        let embeddings = self.model.embed(upload(features, rows, &self.device));
        let scores = self.model.scores(&embeddings);
        let terms = (self.linear_head.as_ref())
            .map(|(_, weights)| embeddings.clone().matmul(weights.clone()));
        let pooled =
            AttentionMil::pool(embeddings, scores.clone() + upload(mask, rows, &self.device));
        Submitted { patches, kept, scores, pooled, terms }
    }
}

impl Gathered {
    async fn add(&mut self, batch: Vec<Submitted<'_>>) -> Result<(), Failure> {
        let sizes: Vec<_> = batch.iter().map(|chunk| (chunk.patches, chunk.kept)).collect();
        let tensors =
            |chunk: Submitted| [chunk.scores, chunk.pooled].into_iter().chain(chunk.terms);
        let fetched = fetch(batch.into_iter().flat_map(tensors)).await?;

        let (branches, each) = (self.scores.len(), fetched.len() / sizes.len());
        for ((patches, kept), tables) in sizes.into_iter().zip(fetched.chunks(each)) {
            let (scores, pooled) = (&tables[0], &tables[1]);
            for (branch, pooled) in pooled.chunks(pooled.len() / branches).enumerate() {
                let all = &mut self.scores[branch];
                all.extend(column(scores, branch, branches).take(patches));
                self.pools[branch].add(&masked(&all[all.len() - patches..], kept), pooled);
            }
            if let Some(Terms { columns, .. }) = &mut self.terms {
                let width = columns.len();
                for (index, all) in columns.iter_mut().enumerate() {
                    all.values.extend(column(&tables[2], index, width).take(patches));
                }
            }
        }
        Ok(())
    }
}

/// One column of a table whose rows are `width` long.
pub(crate) fn column(table: &[f32], index: usize, width: usize) -> impl Iterator<Item = f32> {
    table[index..].iter().step_by(width).copied()
}

/// Puts a table on a device.
pub(crate) fn upload(values: Vec<f32>, rows: usize, device: &Device) -> Tensor<2> {
    let shape = [rows, values.len() / rows];
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// Reads tensors back from their device, all in one wait.
pub(crate) async fn fetch<const D: usize>(
    tensors: impl IntoIterator<Item = Tensor<D>>,
) -> Result<Vec<Vec<f32>>, Failure> {
    let transaction = (tensors.into_iter()).fold(Transaction::default(), Transaction::register);
    let fetched = transaction.execute_async().await.map_err(Failure::device)?;
    #[cfg(feature = "gpu")]
    crate::gpu::take_fault()?;
    let values = fetched.into_iter().map(TensorData::try_into_vec);
    values.collect::<Result<_, _>>().map_err(Failure::device)
}
