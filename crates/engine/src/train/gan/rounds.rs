//! What each kind of model makes of a batch, who judges that, and what else it is held to.

use std::collections::BTreeMap;

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use fastrand::Rng;
use milscope_core::file::{FileRef, Problem};
use milscope_core::ihc::{Kind, Model, Purpose, Wiring};
use milscope_models::generative::{Network, Perception};

use super::losses::{absolute, divergence, smooth_absolute};
use super::{Batch, Mode, Plan};
use crate::files::Opened;
use crate::ihc::load_network;
use crate::ihc::tensors::{fed, mixed, stacked};
use crate::{Engine, Files};

/// The weight of a paired picture's difference, in its pixels and in its features.
const FAITHFULNESS: f32 = 100.0;
/// That of each divergence from a teacher.
const DISTILLATION: f32 = 10.0;
/// That of what is lost on the way there and back.
const CYCLE: f32 = 10.0;

/// One batch through the generators.
#[derive(Default)]
pub(super) struct Round {
    pub bouts: Vec<Bout>,
    /// The generators' losses that need no discriminator.
    pub terms: Vec<Term>,
}

/// A picture that was made, against a real one.
pub(super) struct Bout {
    pub name: String,
    pub made: Tensor<4>,
    pub real: Tensor<4>,
    /// The index of each discriminator, what it is shown beside the picture, and the weight of its logits.
    pub judges: Vec<(usize, Option<Tensor<4>>, f32)>,
    /// For the generators, and for the discriminators.
    pub modes: [Mode; 2],
    /// Likewise.
    pub weights: [f32; 2],
}

/// A loss under DeepLIIF's name for it, and its weight in the total.
pub(super) type Term = (String, Tensor<1>, f32);

/// Networks that a model learns from, and that do not learn themselves.
#[derive(Default)]
pub struct Guides {
    perception: Option<Perception>,
    teacher: Option<(Wiring, Vec<Network>)>,
}

impl Guides {
    /// Reads a VGG and a teacher, as far as they are given. That is to take pictures with this `side`.
    pub fn load(
        files: &impl Files,
        vgg: Option<&FileRef>,
        (teacher, side): (Option<&Model>, u32),
        engine: &Engine,
    ) -> Result<Self, Problem> {
        let device: &Device = &engine.device.clone().autodiff();
        let perception =
            vgg.map(|file| Opened::new(files, file)?.import(|own| Perception::load(own, device)));
        let teacher = teacher.map(|model| {
            model.check(&model.wiring.outputs)?;
            let networks = model.files.iter().flatten().map(|(file, _)| {
                let network = load_network(files, file, device)?.no_grad();
                let misfit = network.design.form.misfit(side as usize);
                misfit.map_or(Ok(network), |cause| {
                    Err(file.problem(format_args!(
                        "The teacher's {cause}; train on pictures that it takes."
                    )))
                })
            });
            Ok((model.wiring.clone(), networks.collect::<Result<_, Problem>>()?))
        });
        Ok(Self { perception: perception.transpose()?, teacher: teacher.transpose()? })
    }
}

impl Round {
    /// Dropout draws from `random`, if it is given.
    pub fn play(
        plan: &Plan,
        (generators, guides): (&[&Network], &Guides),
        batch: &Batch,
        random: Option<&mut Rng>,
    ) -> Self {
        let mut round = Self::default();
        if plan.options.kind == Kind::CycleGan {
            round.cycle(plan, generators, batch, random);
        } else {
            round.paired(plan, (generators, guides), batch, random);
        }
        let is_cycle = plan.options.kind == Kind::CycleGan;
        if let Some(perception) = &guides.perception {
            for Bout { name, made, real, weights, .. } in
                round.bouts.iter().filter(|bout| !bout.name.starts_with('S'))
            {
                let distance = perception.distance(made.clone(), real.clone())
                    * if is_cycle { 1.0 } else { FAITHFULNESS };
                round.terms.push((format!("G_VGG_{name}"), distance, weights[0]));
            }
        }
        round
    }

    fn paired(
        &mut self,
        plan: &Plan,
        (generators, guides): (&[&Network], &Guides),
        batch: &Batch,
        random: Option<&mut Rng>,
    ) {
        let (Plan { options, wiring, stains, masks, .. }, (inputs, targets)) =
            (plan, batch.0.split_at(plan.options.inputs));
        let inputs = stacked(inputs.iter().cloned());
        // Only a teacher has a say on the parts of a mask.
        let count = if guides.teacher.is_some() { wiring.outputs.len() } else { targets.len() };
        let results = outputs((wiring, generators.iter().copied()), count, &inputs, random);
        for (index, ((output, made), real)) in
            wiring.outputs.iter().zip(&results).zip(targets).enumerate()
        {
            let (number, stain) = (index + 1, index % options.modalities.max(1));
            let (name, modes, term) = match (output.purpose, options.kind) {
                // DeepLIIF holds these generators to the stains' mode, and only their discriminators to the masks'.
                (Purpose::Mask, Kind::Ext) => {
                    (format!("S{}", stain + 1), [stains.mode, masks.mode], stain)
                }
                (Purpose::Mask, _) => ("S".to_owned(), [masks.mode; 2], index),
                _ => (number.to_string(), [stains.mode; 2], index),
            };
            let judge = |&(generator, weight): &(usize, f32)| {
                (
                    generator,
                    Some(fed(&wiring.generators[generator], &inputs, |stain| {
                        targets[stain].clone()
                    })),
                    weight,
                )
            };
            let (judges, weights) = (
                output.terms.iter().map(judge).collect(),
                plan.weights.each_ref().map(|all| all[term]),
            );
            self.terms.push((
                format!("G_L1_{name}"),
                smooth_absolute(made.clone(), real.clone()) * FAITHFULNESS,
                weights[0],
            ));
            self.bouts.push(Bout {
                name,
                made: made.clone(),
                real: real.clone(),
                judges,
                modes,
                weights,
            });
        }
        if let Some((wiring, teacher)) = &guides.teacher {
            let each = results.into_iter().zip(outputs((wiring, teacher), count, &inputs, None));
            let sum =
                Tensor::cat(each.map(|(own, teachers)| divergence(own, teachers)).collect(), 0)
                    .sum();
            self.terms.push(("G_KLDiv".to_owned(), sum, DISTILLATION));
        }
    }

    fn cycle(
        &mut self,
        plan: &Plan,
        generators: &[&Network],
        Batch(pictures): &Batch,
        mut random: Option<&mut Rng>,
    ) {
        let count = plan.options.modalities;
        for stain in 0..count {
            let weights = plan.weights.each_ref().map(|all| all[stain]);
            let ways = [
                ('A', [stain, count + stain], [0, 1 + stain]),
                ('B', [count + stain, stain], [1 + stain, 0]),
            ];
            for (letter, [there, back], ends) in ways {
                let ([start, real], name) =
                    (ends.map(|end| pictures[end].clone()), format!("{letter}{}", stain + 1));
                let made = generators[there].forward(start.clone(), random.as_deref_mut());
                let returned = generators[back].forward(made.clone(), random.as_deref_mut());
                self.terms.push((
                    format!("G_cycle_{name}"),
                    absolute(returned, start) * CYCLE,
                    1.0 / count as f32,
                ));
                self.bouts.push(Bout {
                    name,
                    made,
                    real,
                    judges: vec![(there, None, 1.0)],
                    modes: [plan.stains.mode; 2],
                    weights,
                });
            }
        }
    }
}

impl Bout {
    /// The weighted sum of its judges' logits for a picture.
    pub fn logits(&self, critics: &[Network], picture: &Tensor<4>) -> Tensor<4> {
        let each = self.judges.iter().map(|(critic, context, weight)| {
            critics[*critic].forward(stacked(context.iter().chain([picture]).cloned()), None)
                * *weight
        });
        each.reduce(|sum, logits| sum + logits).expect("it has a judge")
    }
}

/// The first so many of a model's outputs.
fn outputs<'a>(
    (wiring, networks): (&Wiring, impl IntoIterator<Item = &'a Network>),
    count: usize,
    inputs: &Tensor<4>,
    mut random: Option<&mut Rng>,
) -> Vec<Tensor<4>> {
    let (wanted, mut made) = (&wiring.outputs[..count], BTreeMap::<_, Tensor<4>>::new());
    let needed = wiring.needed_for(wanted);
    for (index, network) in
        networks.into_iter().enumerate().filter(|(index, _)| needed.contains(index))
    {
        let input = fed(&wiring.generators[index], inputs, |other| made[&other].clone());
        made.insert(index, network.forward(input, random.as_deref_mut()));
    }
    wanted.iter().map(|output| mixed(output, |generator| made[&generator].clone())).collect()
}
