//! Passes a bag through a model a chunk at a time, in memory that does not grow with its size.

use std::ops::Range;

use burn::tensor::{Device, Tensor, TensorData, Transaction};
use milscope_core::evidence::Terms;
use milscope_core::part::Part;
use milscope_core::pooling::{MASKED, RunningPool, masked};
use milscope_core::prediction::EngineKind;
use milscope_models::{AttentionMil, Blueprint, product};

use crate::threads::map_in_order;
use crate::{Engine, Failure};

/// Patches in a chunk on the CPU. A browser reads about 2 MB ahead; elsewhere a larger chunk has
/// more use of each copy of the weights.
pub(crate) const CPU_ROWS: usize = if cfg!(target_family = "wasm") { 512 } else { 1024 };
/// Likewise on a GPU. Far below WebGPU's limits on buffers and dispatches at any feature width.
pub(crate) const GPU_ROWS: usize = 1024;

/// Features sent to a GPU before waiting for its results. Waiting bounds the memory that uploads
/// hold, and doing so rarely matters because each wait costs Firefox about 100 ms.
const FEATURES_IN_FLIGHT: usize = 32 << 20;

/// Chunks that threads work through between two reports of progress.
const THREADS_BATCH: usize = 128;

/// A model on a device.
pub(crate) struct Runner {
    model: AttentionMil,
    /// For its head, which is too little work to wait for a GPU a second time.
    on_cpu: AttentionMil,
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
    /// The scores, `[patches and padding, branches]`; the vectors pooled from this chunk alone,
    /// `[branches, embedding]`; and any terms, `[patches and padding, columns]`.
    tables: Vec<Tensor<2>>,
}

impl Runner {
    pub fn new(blueprint: &Blueprint, engine: &Engine) -> Self {
        let linear_head = blueprint.linear_head().map(|(terms, weights)| {
            let embedding = weights.len() / terms.columns.len();
            (terms, upload(weights, embedding, &engine.device))
        });
        let on_cpu = AttentionMil::new(blueprint, &Device::flex());
        Self {
            model: match engine.kind {
                EngineKind::Cpu => on_cpu.clone(),
                EngineKind::WebGpu => AttentionMil::new(blueprint, &engine.device),
            },
            on_cpu,
            linear_head,
            device: engine.device.clone(),
            kind: engine.kind,
            features: blueprint.info().features,
            branches: blueprint.info().branches,
        }
    }

    /// The most rows in a chunk.
    pub fn chunk_rows(&self) -> usize {
        match self.kind {
            EngineKind::Cpu => CPU_ROWS,
            EngineKind::WebGpu => GPU_ROWS,
        }
    }

    /// Runs the model over `chunks` of rows, whose features `read` gives. Unless threads share the
    /// work, `prefetch` is awaited before each. Only the patches that are `kept` are pooled, if that
    /// is given. `progress` is told how many patches are finished.
    pub async fn run(
        &self,
        chunks: &[Range<usize>],
        prefetch: impl AsyncFn(Range<usize>),
        mut read: impl FnMut(Range<usize>) -> Result<Vec<f32>, Failure> + Send,
        mut kept: Option<&[bool]>,
        mut progress: impl FnMut(usize),
    ) -> Result<Part, Failure> {
        let mut read = |rows: &Range<usize>| -> Result<_, Failure> {
            let features = read(rows.clone())?;
            let patches = features.len() / self.features;
            Ok((features, kept.as_mut().and_then(|rest| rest.split_off(..patches))))
        };
        let submit = |(features, kept)| self.submit(features, kept);
        let has_threads = self.kind == EngineKind::Cpu && cfg!(feature = "threads");
        let batch_size = match self.kind {
            EngineKind::Cpu if has_threads => THREADS_BATCH,
            EngineKind::Cpu => 1,
            EngineKind::WebGpu => (FEATURES_IN_FLIGHT / GPU_ROWS / self.features).clamp(1, 32),
        };

        let mut all = Part::default();
        for chunks in chunks.chunks(batch_size) {
            let mut batch = Vec::new();
            if has_threads {
                batch = map_in_order(chunks.iter().map(&mut read), submit)?;
            } else {
                for rows in chunks {
                    prefetch(rows.clone()).await;
                    batch.push(submit(read(rows)?));
                }
            }
            let tables = batch.iter().flat_map(|chunk| chunk.tables.clone());
            let mut fetched = fetch(tables).await?.into_iter();
            for chunk in &batch {
                all.append(chunk.read(&mut fetched));
            }
            progress(all.patches());
        }
        Ok(all)
    }

    /// What the head, if there is one, makes of each branch's pooled vector.
    pub async fn logits(&self, pools: &[RunningPool]) -> Result<Option<Vec<f32>>, Failure> {
        let pooled = pools.iter().flat_map(RunningPool::pooled).collect();
        match self.on_cpu.logits(upload(pooled, self.branches, &Device::flex())) {
            Some(logits) => Ok(fetch([logits]).await?.pop()),
            None => Ok(None),
        }
    }

    /// The head as terms, if it is linear, given the `values` of each of its columns.
    pub fn terms(&self, values: Vec<Vec<f32>>) -> Option<Terms> {
        let mut terms = self.linear_head.as_ref()?.0.clone();
        terms.columns.iter_mut().zip(values).for_each(|(column, values)| column.values = values);
        Some(terms)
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
            EngineKind::WebGpu => GPU_ROWS,
        };
        features.resize(rows * self.features, 0.0);
        let mut mask = masked(&vec![0.0; patches], kept);
        mask.resize(rows, MASKED);

        let embeddings = self.model.embed(upload(features, rows, &self.device));
        let scores = self.model.scores(&embeddings);
        let terms = (self.linear_head.as_ref())
            .map(|(_, weights)| product(embeddings.clone(), weights.clone()));
        let pooled =
            AttentionMil::pool(embeddings, scores.clone() + upload(mask, rows, &self.device));
        Submitted { patches, kept, tables: [scores, pooled].into_iter().chain(terms).collect() }
    }
}

impl Submitted<'_> {
    /// Takes the values of its tables from those that were `fetched`.
    fn read(&self, fetched: &mut impl Iterator<Item = Vec<f32>>) -> Part {
        let mut tables = self.tables.iter().map(|table| table.dims()[1]).zip(fetched);
        let columns = |(width, table): (usize, Vec<f32>)| -> Vec<Vec<f32>> {
            (0..width)
                .map(|index| column(&table, index, width).take(self.patches).collect())
                .collect()
        };
        let scores = tables.next().map_or_default(columns);
        let (embedding, pooled) = tables.next().unwrap_or_default();
        let pool = |(scores, pooled): (&Vec<f32>, _)| {
            let mut pool = RunningPool::default();
            pool.add(&masked(scores, self.kept), pooled);
            pool
        };
        Part {
            pools: scores.iter().zip(pooled.chunks(embedding)).map(pool).collect(),
            terms: tables.next().map_or_default(columns),
            scores,
            moments: None,
        }
    }
}

/// Every list of numbers in a part.
pub(crate) fn numbers(part: &Part) -> impl Iterator<Item = Vec<f32>> {
    let pooled = part.pools.iter().map(|pool| pool.pooled().collect());
    part.scores.iter().chain(&part.terms).cloned().chain(pooled)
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
