//! DeepLIIF's options for what is trained and where, and the [`Plan`] that they make.

use anyhow::{Context, bail, ensure};
use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use milscope_core::colour::Rgb;
use milscope_core::ihc::design::{Form, Norm, Residual};
use milscope_core::ihc::{Kind, Options, Wiring};
use milscope_engine::train::gan::{Mode, Part, Plan};
use milscope_formats::train_opt::{literal, literal_list};

use crate::device::Choice;
use crate::numbers::{share, within};

/// Where networks run.
#[derive(clap::Args)]
pub struct Hardware {
    /// Where to run; `auto` takes a GPU for long work
    #[arg(
        long,
        value_enum,
        default_value = "auto",
        hide_possible_values = true,
        value_name = "auto|cpu|gpu"
    )]
    device: Choice,
    /// As in DeepLIIF, -1 is the CPU. Any other leaves it to --device
    #[arg(long, value_name = "ID", allow_negative_numbers = true, value_delimiter = ',')]
    gpu_ids: Vec<i32>,
}

impl Hardware {
    pub fn choice(&self) -> Choice {
        if self.gpu_ids.contains(&-1) { Choice::Cpu } else { self.device }
    }
}

/// What the model makes. When training goes on, these are as its folder has them.
#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct Outline {
    /// DeepLIIF, DeepLIIFExt, DeepLIIFKD, CycleGAN or SDG [default: DeepLIIF]
    #[arg(long, value_parser = |text: &str| Kind::named(text).ok_or("it is none of DeepLIIF's five"))]
    model: Option<Kind>,
    /// The inputs, with which a strip starts [default: 1]
    #[arg(long, value_name = "COUNT", value_parser = within(1..=Options::MOST_PICTURES))]
    input_no: Option<usize>,
    /// The stains to make [default: 4]
    #[arg(long, value_name = "COUNT", value_parser = within(0..=Options::MOST_PICTURES))]
    modalities_no: Option<usize>,
    /// Of the inputs and the stains. The one called Marker can gate cells
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    modalities_names: Option<Vec<String>>,
    /// Whether to make masks [default: true]
    #[arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new())]
    seg_gen: Option<bool>,
    /// Of the mask from the input, and of that from each stain
    #[arg(long, value_name = "WEIGHTS", value_delimiter = ',')]
    seg_weights: Option<Vec<f32>>,
}

impl Outline {
    /// The kind and the number of stains, which say where the pictures are.
    pub fn layout(&self, stored: Option<&Options>) -> (Kind, usize) {
        let (kind, modalities) =
            stored.map_or((Kind::DeepLiif, 4), |own| (own.kind, own.modalities));
        (self.model.unwrap_or(kind), self.modalities_no.unwrap_or(modalities))
    }

    /// For samples whose pictures have these `backgrounds` and this `size`.
    pub fn options(
        &self,
        stored: Option<&Options>,
        backgrounds: &[Rgb],
        size: u32,
    ) -> anyhow::Result<Options> {
        let (kind, modalities) = self.layout(stored);
        ensure!(
            kind.may_segment() || self.seg_gen != Some(true),
            "{} makes no masks; leave out --seg-gen.",
            kind.name()
        );
        let mut options = stored.cloned().unwrap_or_else(|| Options {
            kind,
            inputs: 1,
            modalities,
            names: Vec::new(),
            segments: kind.may_segment(),
            seg_weights: Options::usual_weights(modalities),
            backgrounds: Vec::new(),
            size,
        });
        (options.kind, options.modalities, options.segments) =
            (kind, modalities, self.seg_gen.unwrap_or(options.segments));
        options.seg_weights = self.seg_weights.clone().unwrap_or(options.seg_weights);
        options.names = self.modalities_names.as_ref().map_or(options.names, |names| {
            names.iter().map(|name| name.trim().to_owned()).collect()
        });
        options.inputs = self.input_no.unwrap_or(options.inputs);
        ensure!(
            backgrounds.len() == options.inputs + modalities + options.masks(),
            "Each sample has {} pictures, and this model takes {}; check --input-no, --modalities-no and --seg-gen.",
            backgrounds.len(),
            options.pictures_in_words()
        );
        if stored.is_none() && kind != Kind::CycleGan {
            options.backgrounds = backgrounds[options.inputs..][..modalities].to_vec();
        }
        if let Some(cause) = options.fault() {
            bail!("These options cannot be used, as {cause}.");
        }
        ensure!(
            stored.is_none_or(|stored| *stored == options),
            "These options or pictures are not those of the model in the folder; see its {}.",
            Options::FILE
        );
        Ok(options)
    }
}

/// The networks and their losses.
#[derive(clap::Args)]
#[command(next_help_heading = "Networks")]
pub struct Networks {
    /// The generators of stains, one for all or one for each: `resnet_Nblocks`, or `unet_32` to `unet_512`
    #[arg(long, value_name = "NETS", value_delimiter = ',', default_value = "resnet_9blocks")]
    net_g: Vec<String>,
    /// Those of masks
    #[arg(long, value_name = "NETS", value_delimiter = ',', default_value = "unet_512")]
    net_gs: Vec<String>,
    /// The discriminators of stains, which halve a picture four times or three
    #[arg(long, default_value = "n_layers", value_parser = one_of(CRITICS))]
    net_d: Form,
    /// Those of masks
    #[arg(long, default_value = "n_layers", value_parser = one_of(CRITICS))]
    net_ds: Form,
    /// The channels after a generator's first layer
    #[arg(long, default_value_t = 64, value_parser = within(1..=128_usize))]
    ngf: usize,
    /// And after a discriminator's
    #[arg(long, default_value_t = 64, value_parser = within(1..=128_usize))]
    ndf: usize,
    /// What follows each convolution
    #[arg(long, default_value = "batch", value_parser = one_of(NORMS))]
    norm: Norm,
    /// What a ResNet sees beyond a picture's edges
    #[arg(long, default_value = "zero", value_parser = ["zero", "reflect"])]
    padding: String,
    /// How it goes up again
    #[arg(long, default_value = "convtranspose", value_parser = ["convtranspose", "resize_conv"])]
    upsample: String,
    /// Train the generators without dropout
    #[arg(long)]
    no_dropout: bool,
    /// The adversarial loss of stains
    #[arg(long, default_value = "vanilla", value_parser = one_of(MODES))]
    gan_mode: Mode,
    /// And of masks
    #[arg(long, default_value = "lsgan", value_parser = one_of(MODES))]
    gan_mode_s: Mode,
    /// In the generators' loss, of each stain and then of a mixed mask [default: equal]
    #[arg(long, value_name = "WEIGHTS", value_delimiter = ',', value_parser = within(0.0..=1e3_f32))]
    loss_weights_g: Option<Vec<f32>>,
    /// And in the discriminators'
    #[arg(long, value_name = "WEIGHTS", value_delimiter = ',', value_parser = within(0.0..=1e3_f32))]
    loss_weights_d: Option<Vec<f32>>,
    /// Adam's momentum
    #[arg(long, default_value_t = 0.5, value_parser = share)]
    beta1: f64,
}

const CRITICS: [(&str, Form); 2] =
    [("n_layers", Form::PatchGan { halvings: 4 }), ("basic", Form::PatchGan { halvings: 3 })];
const NORMS: [(&str, Norm); 3] =
    [("batch", Norm::Batch), ("instance", Norm::Instance), ("none", Norm::None)];
const MODES: [(&str, Mode); 2] = [("vanilla", Mode::Vanilla), ("lsgan", Mode::LeastSquares)];

fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    all: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.map(|(name, _)| name)).try_map(move |given| {
        all.into_iter().find(|&(name, _)| name == given).map(|(_, own)| own).ok_or("it is unknown")
    })
}

fn name_in<T: PartialEq, const N: usize>(all: [(&str, T); N], value: &T) -> String {
    all.into_iter().find(|(_, own)| own == value).map_or_default(|(name, _)| name.to_owned())
}

impl Networks {
    /// For pictures with this `side`.
    pub fn plan(&self, options: Options, wiring: Wiring, side: u32) -> anyhow::Result<Plan> {
        let part = |flag, names: &[String], count: usize, critic, mode| {
            ensure!([1, count].contains(&names.len()), "{flag} takes one network, or {count}.");
            Ok(Part {
                generators: names
                    .iter()
                    .map(|name| self.generator(name.trim()))
                    .collect::<anyhow::Result<_>>()?,
                critic,
                mode,
            })
        };
        let terms = Plan::terms(&options);
        let weights = [&self.loss_weights_g, &self.loss_weights_d]
            .map(|given| given.clone().unwrap_or_else(|| Options::equal_weights(terms)));
        ensure!(
            weights.iter().all(|own| own.len() == terms),
            "This model's losses take {terms} weights."
        );
        let plan = Plan {
            stains: part("--net-g", &self.net_g, options.modalities, self.net_d, self.gan_mode)?,
            masks: part(
                "--net-gs",
                &self.net_gs,
                wiring.generators.len() - options.modalities,
                self.net_ds,
                self.gan_mode_s,
            )?,
            widths: [self.ngf, self.ndf],
            norm: self.norm,
            drops_out: !self.no_dropout,
            momentum: self.beta1,
            weights,
            options,
            wiring,
        };
        for [(_, generator), (_, critic)] in plan.cast() {
            let misfits = [
                generator.form.misfit(side as usize),
                generator.form.misfit(plan.options.size as usize),
                critic.form.misfit(side as usize),
            ];
            if let Some(cause) = misfits.into_iter().flatten().next() {
                bail!("The network {cause}; choose another, or another size of picture.");
            }
        }
        Ok(plan)
    }

    fn generator(&self, name: &str) -> anyhow::Result<Form> {
        let (reflects, doubles) = (self.padding == "reflect", self.upsample == "resize_conv");
        let resnets = (1..=32).map(|blocks| {
            Form::ResNet(Residual { blocks, reflects, has_dropout: !self.no_dropout, doubles })
        });
        let mut all = resnets.chain((5..=9).map(|levels| Form::UNet { levels }));
        all.find(|form| form.to_string() == name).with_context(|| format!("There is no generator {name}; choose resnet_9blocks, say, or one of unet_32 to unet_512."))
    }

    /// What DeepLIIF needs to know of a plan to build its networks.
    pub fn entries(&self, plan: &Plan) -> Vec<(&'static str, String)> {
        let mut stains = Vec::from_iter(
            plan.cast().into_iter().map(|[(_, design), _]| format!("'{}'", design.form)),
        );
        stains.truncate(plan.wiring.generators.len());
        let masks = stains.split_off(plan.options.modalities);
        vec![
            ("net_g", literal_list(&stains)),
            ("netG", literal_list(stains)),
            ("net_gs", literal_list(masks)),
            ("net_d", self.net_d.to_string()),
            ("netD", self.net_d.to_string()),
            ("net_ds", self.net_ds.to_string()),
            ("ngf", self.ngf.to_string()),
            ("ndf", self.ndf.to_string()),
            ("norm", name_in(NORMS, &self.norm)),
            ("padding", self.padding.clone()),
            ("upsample", self.upsample.clone()),
            ("no_dropout", literal(self.no_dropout)),
            ("gan_mode", name_in(MODES, &self.gan_mode)),
            ("gan_mode_s", name_in(MODES, &self.gan_mode_s)),
            ("loss_G_weights", literal_list(&plan.weights[0])),
            ("loss_D_weights", literal_list(&plan.weights[1])),
            ("beta1", self.beta1.to_string()),
        ]
    }
}
