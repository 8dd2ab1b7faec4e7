//! The generators and the discriminators of one model, which take their steps in turn.

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use fastrand::Rng;
use milscope_core::file::{FileRef, Problem};
use milscope_core::ihc::Kind;
use milscope_core::ihc::design::Design;
use milscope_core::patches::Optimiser;
use milscope_core::prediction::EngineKind;
use milscope_formats::{Array, Contents, safetensors, write};
use milscope_models::generative::Network;

use super::pool::Pool;
use super::rounds::{Round, Term};
use super::{Batch, Guides, Plan};
use crate::ihc::load_network;
use crate::stream::fetch;
use crate::train::{Optimisation, Trainer, parameters};
use crate::{Engine, Failure, Files, check};

/// The key of the metadata under which an optimiser's file has its number of steps.
const STEPS: &str = "steps";

/// Each loss by its name.
pub type Losses = Vec<(String, f32)>;

/// A network's weights as PyTorch saves them, and the state of its optimiser as safetensors.
pub type Saved<T> = (T, Option<T>);

/// A model in training.
pub struct Contest {
    plan: Plan,
    device: Device,
    /// The generators, and their discriminators in the same order.
    sides: [Vec<(String, Trainer<Network>)>; 2],
    guides: Guides,
    /// One for each discriminator of a CycleGAN.
    pools: Vec<Pool>,
}

impl Contest {
    /// Each network starts from the files that `saved` gives for its name, or else at random.
    pub fn new(
        plan: Plan,
        guides: Guides,
        (files, saved): (&impl Files, impl Fn(&str) -> Option<Saved<FileRef>>),
        mut random: Rng,
        engine: &Engine,
    ) -> Result<Self, Problem> {
        let device = engine.device.clone().autodiff();
        let mut start = |(name, design): (String, Design)| {
            let (weights, optimiser) = saved(&name).unzip();
            let network = match &weights {
                Some(file) => load_network(files, file, &device)
                    .and_then(|network| same_as(design, network, file))?,
                None => Network::fresh(design, random.fork(), &device)
                    .map_err(|cause| FileRef::new(0, &name).problem(cause))?,
            };
            let weight_decays = vec![0.0; parameters::values(&network).len()];
            let optimisation = Optimisation {
                optimiser: Optimiser::Adam,
                learning_rate: 0.0,
                momentum: plan.momentum,
                weight_decays,
                averaging: 0.0,
            };
            let mut trainer = Trainer::new(network, optimisation, Rng::with_seed(0));
            if let Some(file) = optimiser.flatten() {
                let state = files.read(&file, Contents::open)?;
                recall(&mut trainer, &state, &engine.device).ok_or_else(|| {
                    file.problem(
                        "This optimiser's state is damaged or another network's; remove the file.",
                    )
                })?;
            }
            Ok((name, trainer))
        };
        let each = plan
            .cast()
            .into_iter()
            .map(|[generator, critic]| Ok((start(generator)?, start(critic)?)));
        let (generators, critics): (Vec<_>, Vec<_>) = each.collect::<Result<_, Problem>>()?;
        let pools = critics
            .iter()
            .filter(|_| plan.options.kind == Kind::CycleGan)
            .map(|_| Pool::default())
            .collect();
        Ok(Self { plan, device, sides: [generators, critics], guides, pools })
    }

    /// What `start` puts on an engine. A GPU must first give the CPU's losses and gradients for one `batch`.
    pub async fn checked(
        engine: &Engine,
        start: impl Fn(&Engine) -> Result<Self, Problem>,
        batch: impl Fn(&Device) -> Result<Batch, Problem>,
    ) -> Result<Self, Failure> {
        let rehearse = async |engine: &Engine| {
            let mut contest = start(engine)?;
            let losses = contest.step(&batch(&contest.device)?, &mut Rng::with_seed(0)).await?;
            let mut numbers = Vec::from_iter(losses.into_iter().map(|(_, loss)| vec![loss]));
            for (_, trainer) in contest.sides.iter().flatten() {
                let moments = trainer.moments().await?;
                numbers.push(vec![
                    moments
                        .iter()
                        .step_by(2)
                        .flatten()
                        .map(|own| f64::from(own * own))
                        .sum::<f64>()
                        .sqrt() as f32,
                ]);
            }
            Ok::<_, Failure>(numbers)
        };
        if engine.kind != EngineKind::Cpu {
            check::agree_within(0.02, &rehearse(&Engine::cpu()).await?, &rehearse(engine).await?)?;
        }
        Ok(start(engine)?)
    }

    /// Where its batches belong.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Sets the generators' learning rate and the discriminators'.
    pub fn set_rates(&mut self, rates: [f64; 2]) {
        for (side, rate) in self.sides.iter_mut().zip(rates) {
            for (_, trainer) in side {
                trainer.optimisation.learning_rate = rate;
            }
        }
    }

    /// Takes a step on each side. The discriminators go first, except in a CycleGAN.
    pub async fn step(&mut self, batch: &Batch, random: &mut Rng) -> Result<Losses, Failure> {
        let round = self.play(batch, self.plan.drops_out.then_some(&mut *random));
        let terms = if self.plan.options.kind == Kind::CycleGan {
            [self.train_generators(&round), self.train_critics(&round, random)]
        } else {
            [self.train_critics(&round, random), self.train_generators(&round)]
        };
        values(terms.concat()).await
    }

    /// The losses that need no discriminator, without dropout and without a step.
    pub async fn assess(&self, batch: &Batch) -> Result<Losses, Failure> {
        let generators = self.frozen(0);
        values(
            Round::play(&self.plan, (&Vec::from_iter(&generators), &self.guides), batch, None)
                .terms,
        )
        .await
    }

    fn play(&self, batch: &Batch, random: Option<&mut Rng>) -> Round {
        let generators = Vec::from_iter(self.sides[0].iter().map(|(_, trainer)| trainer.model()));
        Round::play(&self.plan, (&generators, &self.guides), batch, random)
    }

    fn train_generators(&mut self, round: &Round) -> Vec<Term> {
        let critics = self.frozen(1);
        let fooling = round.bouts.iter().map(|bout| {
            (
                format!("G_GAN_{}", bout.name),
                bout.modes[0].loss(bout.logits(&critics, &bout.made), true),
                bout.weights[0],
            )
        });
        let terms = fooling.chain(round.terms.iter().cloned()).collect();
        self.descend(0, terms)
    }

    fn train_critics(&mut self, round: &Round, random: &mut Rng) -> Vec<Term> {
        let critics =
            Vec::from_iter(self.sides[1].iter().map(|(_, trainer)| trainer.model().clone()));
        let mut terms = Vec::new();
        for (index, bout) in round.bouts.iter().enumerate() {
            let made = self
                .pools
                .get_mut(index)
                .into_iter()
                .fold(bout.made.clone().detach(), |made, pool| pool.exchange(made, random));
            for (kind, picture, is_real) in [("real", &bout.real, true), ("fake", &made, false)] {
                let loss = bout.modes[1].loss(bout.logits(&critics, picture), is_real);
                terms.push((format!("D_{kind}_{}", bout.name), loss, bout.weights[1] / 2.0));
            }
        }
        drop(critics);
        self.descend(1, terms)
    }

    /// Takes one side down the weighted sum of some terms, which is added to them.
    fn descend(&mut self, side: usize, mut terms: Vec<Term>) -> Vec<Term> {
        let total =
            Tensor::cat(terms.iter().map(|(_, loss, weight)| loss.clone() * *weight).collect(), 0)
                .sum();
        let mut gradients = total.backward();
        self.sides[side].iter_mut().for_each(|(_, trainer)| trainer.descend(&mut gradients));
        terms.push((["G_total", "D_total"][side].to_owned(), total, 1.0));
        terms
    }

    fn frozen(&self, side: usize) -> Vec<Network> {
        self.sides[side].iter().map(|(_, trainer)| trainer.model().clone().no_grad()).collect()
    }

    /// Hands each network's name and files to `keep`, one network at a time.
    pub async fn save<E: From<Failure>>(
        &self,
        mut keep: impl FnMut(&str, Saved<Vec<u8>>) -> Result<(), E>,
    ) -> Result<(), E> {
        for (name, trainer) in self.sides.iter().flatten() {
            let (labels, tensors): (Vec<_>, Vec<_>) = trainer
                .model()
                .valid()
                .state()
                .into_iter()
                .map(|(name, shape, values)| ((name, shape), values))
                .unzip();
            let state = Vec::from_iter(
                labels
                    .into_iter()
                    .zip(fetch(tensors).await?)
                    .map(|((name, shape), values)| (name, shape, values)),
            );
            let numbered = trainer.moments().await?.into_iter().enumerate();
            let moments: Contents = numbered
                .map(|(index, own)| (format!("{index:06}"), Array::from_f32(&own, vec![own.len()])))
                .collect();
            let arrays = moments.arrays.iter().map(|(name, array)| (name.as_str(), array));
            let optimiser = safetensors::encode(arrays, (STEPS, trainer.steps().to_string()))
                .map_err(Failure::device)?;
            keep(name, (write::torch_state(&state).map_err(Failure::device)?, Some(optimiser)))?;
        }
        Ok(())
    }
}

/// A saved network, if it has the shape that the plan gives it. A ResNet's place for dropout may go unused.
fn same_as(wanted: Design, network: Network, file: &FileRef) -> Result<Network, Problem> {
    let found = network.design;
    if found.computes_like(wanted) {
        return Ok(network);
    }
    Err(file.problem(format_args!(
        "This {found} is not the {wanted} that the options ask for, or has another normalisation, padding or upsampling; repeat the options of its training."
    )))
}

fn recall(trainer: &mut Trainer<Network>, state: &Contents, device: &Device) -> Option<()> {
    let moments = state.arrays.values().map(|array| array.to_f32().ok()).collect::<Option<_>>()?;
    trainer.recall(state.text(STEPS)?.parse().ok()?, moments, device)
}

async fn values(terms: Vec<Term>) -> Result<Losses, Failure> {
    let (names, losses): (Vec<_>, Vec<_>) =
        terms.into_iter().map(|(name, loss, _)| (name, loss.without_autodiff())).unzip();
    Ok(names.into_iter().zip(fetch(losses).await?.concat()).collect())
}
