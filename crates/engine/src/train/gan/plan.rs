//! What is to be trained, and to which losses.

use milscope_core::ihc::design::{Design, Form, Norm};
use milscope_core::ihc::{Kind, Options, Wiring};

use super::Mode;

/// All but the data and the schedule.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The model.
    pub options: Options,
    /// Its generators.
    pub wiring: Wiring,
    /// How its stains are made and judged.
    pub stains: Part,
    /// And its masks.
    pub masks: Part,
    /// The channels after the first layer of a generator, and of a discriminator.
    pub widths: [usize; 2],
    /// In all its networks.
    pub norm: Norm,
    /// Whether its generators have dropout.
    pub drops_out: bool,
    /// In the generators' loss and in the discriminators': of each stain, and then of the mixed mask.
    pub weights: [Vec<f32>; 2],
    /// Adam's first beta.
    pub momentum: f64,
}

/// The networks of stains, or those of masks.
#[derive(Clone, Debug)]
pub struct Part {
    /// One for each generator, or else one for all.
    pub generators: Vec<Form>,
    /// That of each one's discriminator.
    pub critic: Form,
    /// What those are held to.
    pub mode: Mode,
}

impl Plan {
    /// The number of [`weights`](Self::weights) that a model has on each side.
    pub fn terms(options: &Options) -> usize {
        options.modalities + usize::from(matches!(options.kind, Kind::DeepLiif | Kind::Distilled))
    }

    /// The name and the design of each generator and of its discriminator. They are those of the wiring, and
    /// for a CycleGAN then those that lead back.
    pub fn cast(&self) -> Vec<[(String, Design); 2]> {
        let (Options { kind, inputs, modalities, .. }, norm) = (self.options.clone(), self.norm);
        let is_cycle = kind == Kind::CycleGan;
        let back = is_cycle.then(|| Wiring::of(&self.options, |_| false, true).generators);
        let all = self.wiring.generators.iter().chain(back.iter().flatten()).enumerate();
        all.map(|(index, generator)| {
            let part = if index < modalities || is_cycle { &self.stains } else { &self.masks };
            let own = if index < modalities { index } else { index - modalities };
            let (form, channels) =
                (part.generators[own % part.generators.len()], generator.channels(inputs));
            // A discriminator sees the real pictures that its generator's feeds stand for, and a result.
            let context = if is_cycle { 0 } else { channels };
            [
                (
                    generator.name.clone(),
                    Design { form, inputs: channels, width: self.widths[0], norm },
                ),
                (
                    generator.name.replacen('G', "D", 1),
                    Design { form: part.critic, inputs: context + 3, width: self.widths[1], norm },
                ),
            ]
        })
        .collect()
    }
}
