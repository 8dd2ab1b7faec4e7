//! Passes pictures through a network, a batch at a time.

use std::ops::Range;

use burn::tensor::{Tensor, TensorData};
use milscope_core::file::Problem;
use milscope_core::prediction::EngineKind;

use crate::stream::fetch;
use crate::threads::map_in_order;
use crate::{Engine, Failure, check};

/// A network that gives a row of numbers for each picture.
pub(crate) trait ImageNetwork: Sync + Sized {
    fn engine(&self) -> &Engine;

    /// The pictures, rows, columns and channels of a batch. Every batch on a GPU is padded to this,
    /// so that the shaders that passed the check are the only ones that run.
    fn batch(&self) -> [usize; 4];

    fn forward(&self, pictures: Tensor<4>) -> Tensor<2>;

    /// What `load` puts on an engine. A GPU must first give the CPU's result for a picture of noise.
    async fn checked(
        engine: &Engine,
        load: impl Fn(&Engine) -> Result<Self, Problem>,
    ) -> Result<Self, Failure> {
        if engine.kind == EngineKind::Cpu {
            return Ok(load(engine)?);
        }
        // One after the other, so that the weights are never in memory twice.
        let expected = load(&Engine::cpu())?.of_noise(1).await?;
        let network = load(engine)?;
        let copies = network.batch()[0];
        check::agree_within(1e-3, [&expected.repeat(copies)], [&network.of_noise(copies).await?])?;
        Ok(network)
    }

    /// The rows for some pictures, one after the other. `read` is asked for each batch's values.
    async fn run(
        &self,
        pictures: Range<usize>,
        read: impl Fn(Range<usize>) -> Result<Vec<f32>, Problem> + Sync,
    ) -> Result<Vec<f32>, Failure> {
        let size = self.batch()[0];
        let batches =
            pictures.clone().step_by(size).map(|first| Ok(first..pictures.end.min(first + size)));
        let submit = |batch| read(batch).map(|values| self.submit(values));
        let submitted: Vec<_> = map_in_order(batches, submit).and_then(Result::from_iter)?;
        let width = submitted.first().map_or(0, |rows| rows.dims()[1]);
        let mut rows = fetch(submitted).await?.concat();
        rows.truncate(pictures.len() * width);
        Ok(rows)
    }

    fn submit(&self, mut values: Vec<f32>) -> Tensor<2> {
        let [size, rows, columns, channels] = self.batch();
        if self.engine().kind == EngineKind::WebGpu {
            values.resize(size * rows * columns * channels, 0.0);
        }
        let shape = [values.len() / (rows * columns * channels), rows, columns, channels];
        self.forward(Tensor::from_data(TensorData::new(values, shape), &self.engine().device))
    }

    /// The rows for so many copies of one picture of noise.
    async fn of_noise(&self, copies: usize) -> Result<Vec<f32>, Failure> {
        let picture = noise(self.batch()[1..].iter().product());
        Ok(fetch([self.submit(picture.repeat(copies))]).await?.concat())
    }
}

impl Engine {
    /// Blames `weights` for a result that is not a number. Only the CPU's word on that is final.
    pub(crate) fn overflow(&self, weights: &milscope_core::file::FileRef) -> Failure {
        match self.kind {
            EngineKind::WebGpu => Failure::device("it gave a result that is not a number"),
            EngineKind::Cpu => weights
                .problem("This network gives values that are not numbers; download it again.")
                .into(),
        }
    }
}

/// Values that are spread about as standardised pixels are.
pub(crate) fn noise(count: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(|_| 4.0 * random.f32() - 2.0).collect()
}
