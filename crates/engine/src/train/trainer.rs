//! The training step: Adam on any module, with a moving average of the weights.

use burn::module::Module;
use burn::optim::decay::WeightDecayConfig;
use burn::optim::{Adam, AdamConfig, AdamState, AdaptiveMomentumState, Optimizer};
use burn::tensor::{Device, Tensor, TensorData};
use fastrand::Rng;

use super::parameters;
use crate::Failure;
use crate::stream::fetch;

/// How weights are changed at each step.
#[derive(Clone, Debug)]
pub struct Optimisation {
    /// Adam's step size.
    pub learning_rate: f64,
    /// Of L2 regularisation, which is added to the gradient: one for each parameter, in the order
    /// of the module's fields.
    pub weight_decays: Vec<f64>,
    /// The steps over which the weights are averaged; 1 or less for no average.
    pub averaging: f64,
}

/// A model in training. Its [state](Self::state) holds all that decides the next steps.
pub struct Trainer<M> {
    model: M,
    /// One for each parameter.
    adams: Vec<Adam>,
    optimisation: Optimisation,
    /// One for each parameter.
    records: Vec<Record>,
    steps: usize,
    /// The only source of randomness for a training run. burn's own cannot be saved.
    pub random: Rng,
}

/// What is remembered of one parameter.
struct Record {
    /// Of the gradient and of its square.
    moments: [Tensor<1>; 2],
    average: Tensor<1>,
}

/// A trainer off its device.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// Taken so far.
    pub steps: usize,
    /// The state of its random numbers.
    pub random: u64,
    /// For each parameter: its value, its two moments and its average.
    pub vectors: Vec<Vec<f32>>,
}

impl<M: Module> Trainer<M> {
    /// Starts on a model whose device has autodiff.
    pub fn new(model: M, optimisation: Optimisation, random: Rng) -> Self {
        // PyTorch's epsilon; burn's is 1e-5.
        let adam = |&decay: &f64| {
            AdamConfig::new()
                .with_epsilon(1e-8)
                .with_weight_decay(Some(WeightDecayConfig::new(decay as f32)))
                .build()
        };
        let adams = optimisation.weight_decays.iter().map(adam).collect();
        let record = |value: Tensor<1>| Record {
            moments: [value.zeros_like(), value.zeros_like()],
            average: value,
        };
        let records = parameters::values(&model).into_iter().map(record).collect();
        Self { model, adams, optimisation, records, steps: 0, random }
    }

    /// Takes one step down the gradient of `loss`, and gives what the loss was.
    pub async fn step(&mut self, loss: impl FnOnce(&M) -> Tensor<1>) -> Result<f32, Failure> {
        let loss = loss(&self.model);
        let (gradients, time) = (loss.backward(), self.steps);
        self.steps += 1;
        // A plain mean at first, so that the random start is soon forgotten.
        let rate = self.optimisation.averaging.clamp(1.0, self.steps as f64).recip();

        let mut records = std::mem::take(&mut self.records).into_iter();
        self.model = parameters::update(self.model.clone(), Some(gradients), |value, gradient| {
            let Some(Record { moments: [first, second], average }) = records.next() else {
                return value;
            };
            let adam = &self.adams[self.records.len()];
            let state = AdamState::new(AdaptiveMomentumState::new(time, first, second));
            let (value, state) = match gradient {
                Some(gradient) => {
                    adam.step(self.optimisation.learning_rate, value, gradient, Some(state))
                }
                None => (value, Some(state)),
            };
            let average = if rate < 1.0 {
                average * (1.0 - rate) + value.clone() * rate
            } else {
                value.clone()
            };
            self.records.extend(state.map(|AdamState { momentum }| Record {
                moments: [momentum.moment_1, momentum.moment_2],
                average,
            }));
            value
        });
        Ok(fetch([loss.without_autodiff()]).await?[0][0])
    }

    /// The gradient of `loss` for each parameter that it depends on, without taking a step.
    pub async fn gradients(
        &self,
        loss: impl FnOnce(&M) -> Tensor<1>,
    ) -> Result<Vec<Vec<f32>>, Failure> {
        let mut found = Vec::new();
        parameters::update(
            self.model.clone(),
            Some(loss(&self.model).backward()),
            |value, gradient| {
                found.extend(gradient);
                value
            },
        );
        fetch(found).await
    }

    /// The weights to keep: each parameter's average, or its value if none is taken.
    pub async fn weights(&self) -> Result<Vec<Vec<f32>>, Failure> {
        fetch(self.records.iter().map(|record| record.average.clone())).await
    }

    /// Fetches everything from the device.
    pub async fn state(&self) -> Result<State, Failure> {
        let both = parameters::values(&self.model).into_iter().zip(&self.records);
        let tensors = both.flat_map(|(value, Record { moments: [first, second], average })| {
            [&value, first, second, average].map(Tensor::clone)
        });
        Ok(State {
            steps: self.steps,
            random: self.random.get_seed(),
            vectors: fetch(tensors).await?,
        })
    }

    /// Goes on from a state, unless that is of a model with other sizes.
    #[must_use]
    pub fn restore(&mut self, state: &State, device: &Device) -> Option<()> {
        let sizes = self.records.iter().flat_map(|record| [record.average.dims()[0]; 4]);
        sizes.eq(state.vectors.iter().map(Vec::len)).then_some(())?;

        let upload =
            |vector: &Vec<f32>| Tensor::from_data(TensorData::from(vector.as_slice()), device);
        let (values, records): (Vec<_>, _) = (state.vectors.as_chunks().0.iter())
            .map(|vectors: &[_; 4]| vectors.each_ref().map(upload))
            .map(|[value, first, second, average]| {
                (value, Record { moments: [first, second], average })
            })
            .unzip();
        let mut values = values.into_iter();
        self.model =
            parameters::update(self.model.clone(), None, |old, _| values.next().unwrap_or(old));
        (self.records, self.steps, self.random) =
            (records, state.steps, Rng::with_seed(state.random));
        Some(())
    }
}
