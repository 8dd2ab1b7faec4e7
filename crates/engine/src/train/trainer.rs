//! The training step: Adam or RMSProp on any module, with a moving average of the weights.

use burn::module::Module;
use burn::tensor::{Device, Gradients, Tensor, TensorData};
use fastrand::Rng;
use milscope_core::patches::Optimiser;
use milscope_kernels::{AdamStep, Factors, Parameter};

use super::{adam, parameters};
use crate::Failure;
use crate::stream::fetch;

/// How weights are changed at each step.
#[derive(Clone, Debug)]
pub struct Optimisation {
    /// The rule.
    pub optimiser: Optimiser,
    /// Its step size.
    pub learning_rate: f64,
    /// Adam's first beta, usually [`MOMENTUM`](Self::MOMENTUM).
    pub momentum: f64,
    /// Of L2 regularisation, which is added to the gradient: one for each parameter, in the order
    /// of the module's fields.
    pub weight_decays: Vec<f64>,
    /// The steps over which the weights are averaged; 1 or less for no average.
    pub averaging: f64,
}

impl Optimisation {
    /// PyTorch's default.
    pub const MOMENTUM: f64 = 0.9;
}

/// A model in training. Its [state](Self::state) holds all that decides the next steps.
pub struct Trainer<M> {
    /// Taken out during a step, so that its weights can be changed in place.
    model: Option<M>,
    /// It may be changed between steps, apart from its averaging.
    pub optimisation: Optimisation,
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
    /// Of its values, if one is taken.
    average: Option<Tensor<1>>,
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
        let record = |value: Tensor<1>| Record {
            moments: [value.zeros_like(), value.zeros_like()],
            average: (optimisation.averaging > 1.0).then_some(value),
        };
        let records = parameters::values(&model).into_iter().map(record).collect();
        Self { model: Some(model), optimisation, records, steps: 0, random }
    }

    /// Takes one step down the gradient of `loss`, and gives what the loss was.
    pub async fn step(&mut self, loss: impl FnOnce(&M) -> Tensor<1>) -> Result<f32, Failure> {
        let loss = loss(self.model());
        self.descend(&mut loss.backward());
        Ok(fetch([loss.without_autodiff()]).await?[0][0])
    }

    /// Takes one step down its share of some gradients, which it takes out.
    pub(super) fn descend(&mut self, gradients: &mut Gradients) {
        self.steps += 1;
        let Optimisation { optimiser, learning_rate, momentum, ref weight_decays, averaging } =
            self.optimisation;
        let factors = match optimiser {
            Optimiser::Adam => Factors::adam(learning_rate, momentum, self.steps),
            Optimiser::RmsProp => Factors::rms_prop(learning_rate),
        };
        // A plain mean at first, so that the random start is soon forgotten.
        let average_rate = averaging.clamp(1.0, self.steps as f64).recip();

        let mut records = std::mem::take(&mut self.records).into_iter().zip(weight_decays);
        let update = |value, gradient| {
            let Some((Record { moments: [first_moment, second_moment], average }, &decay)) =
                records.next()
            else {
                return value;
            };
            let mut parameter = Parameter { value, first_moment, second_moment, average };
            if let Some(gradient) = gradient {
                parameter =
                    adam::take(AdamStep { factors, decay, average_rate }, parameter, gradient);
            }
            let Parameter { value, first_moment, second_moment, average } = parameter;
            self.records.push(Record { moments: [first_moment, second_moment], average });
            value
        };
        self.model =
            self.model.take().map(|model| parameters::update(model, Some(gradients), update));
    }

    /// The gradient of `loss` for each parameter, without taking a step.
    pub async fn gradients(
        &self,
        loss: impl FnOnce(&M) -> Tensor<1>,
    ) -> Result<Vec<Vec<f32>>, Failure> {
        let mut found = Vec::new();
        parameters::update(
            self.model().clone(),
            Some(&mut loss(self.model()).backward()),
            |value, gradient| {
                found.push(gradient.unwrap_or_else(|| value.zeros_like()));
                value
            },
        );
        fetch(found).await
    }

    /// The weights to keep: each parameter's average, or its value if none is taken.
    pub async fn weights(&self) -> Result<Vec<Vec<f32>>, Failure> {
        fetch(self.tensors().map(|[.., average]| average)).await
    }

    /// Fetches everything from the device.
    pub async fn state(&self) -> Result<State, Failure> {
        Ok(State {
            steps: self.steps,
            random: self.random.get_seed(),
            vectors: fetch(self.tensors().flatten()).await?,
        })
    }

    /// Goes on from a state, unless that is of a model with other sizes.
    #[must_use]
    pub fn restore(&mut self, state: &State, device: &Device) -> Option<()> {
        let sizes = self.records.iter().flat_map(|record| [record.moments[0].dims()[0]; 4]);
        sizes.eq(state.vectors.iter().map(Vec::len)).then_some(())?;

        let upload =
            |vector: &Vec<f32>| Tensor::from_data(TensorData::from(vector.as_slice()), device);
        let (values, records): (Vec<_>, _) = (state.vectors.as_chunks().0.iter())
            .map(|vectors: &[_; 4]| vectors.each_ref().map(upload))
            .map(|[value, first, second, average]| {
                let average = (self.optimisation.averaging > 1.0).then_some(average);
                (value, Record { moments: [first, second], average })
            })
            .unzip();
        self.model = Some(parameters::replace(self.model().clone(), values));
        (self.records, self.steps, self.random) =
            (records, state.steps, Rng::with_seed(state.random));
        Some(())
    }

    /// Just each parameter's two moments, for a model whose weights are saved apart.
    pub(super) async fn moments(&self) -> Result<Vec<Vec<f32>>, Failure> {
        fetch(self.records.iter().flat_map(|record| record.moments.clone())).await
    }

    /// Goes on from those after so many steps, unless they are of a model with other sizes.
    pub(super) fn recall(
        &mut self,
        steps: usize,
        moments: Vec<Vec<f32>>,
        device: &Device,
    ) -> Option<()> {
        let own = Vec::from_iter(self.records.iter_mut().flat_map(|record| &mut record.moments));
        own.iter().map(|moment| moment.dims()[0]).eq(moments.iter().map(Vec::len)).then_some(())?;
        for (own, saved) in own.into_iter().zip(moments) {
            *own = Tensor::from_data(saved.as_slice(), device);
        }
        self.steps = steps;
        Some(())
    }

    /// Those of [`State::vectors`], for each parameter.
    fn tensors(&self) -> impl Iterator<Item = [Tensor<1>; 4]> {
        let both = parameters::values(self.model()).into_iter().zip(&self.records);
        both.map(|(value, Record { moments: [first, second], average })| {
            [&value, first, second, average.as_ref().unwrap_or(&value)].map(Tensor::clone)
        })
    }

    /// The number of steps so far.
    pub(super) fn steps(&self) -> usize {
        self.steps
    }

    pub(super) fn model(&self) -> &M {
        self.model.as_ref().expect("no step is under way")
    }
}
