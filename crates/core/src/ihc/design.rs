//! What sets one of DeepLIIF's networks apart from another.

use std::fmt;

/// A network without its weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Design {
    /// Its architecture.
    pub form: Form,
    /// The channels that it takes.
    pub inputs: usize,
    /// The channels after its first layer.
    pub width: usize,
    /// What follows its convolutions.
    pub norm: Norm,
}

/// An architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A generator, usually of stains.
    ResNet(Residual),
    /// A generator, usually of masks.
    UNet {
        /// How often it halves a picture.
        levels: usize,
    },
    /// The discriminator.
    PatchGan {
        /// How often it halves a picture.
        halvings: usize,
    },
}

/// The options of a ResNet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Residual {
    /// Of two convolutions each.
    pub blocks: usize,
    /// Whether it pads with the picture's reflection, rather than with zeros.
    pub reflects: bool,
    /// Whether its blocks have a place for dropout.
    pub has_dropout: bool,
    /// Whether it goes up by doubling pixels, rather than by transposed convolutions.
    pub doubles: bool,
}

/// A normalisation. In inference the batch is one tile, so the first two differ only in their weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Norm {
    /// By the batch's statistics, with a gain and a bias.
    Batch,
    /// By each picture's, with neither.
    Instance,
    /// None.
    None,
}

impl Design {
    /// Whether the two are the same, apart from a place for dropout.
    pub fn computes_like(self, other: Self) -> bool {
        let [own, other] = [self, other].map(|design| match design.form {
            Form::ResNet(options) => {
                Self { form: Form::ResNet(Residual { has_dropout: false, ..options }), ..design }
            }
            _ => design,
        });
        own == other
    }
}

impl Form {
    /// Why it cannot take square pictures with this side, if it cannot.
    pub fn misfit(self, side: usize) -> Option<String> {
        let (step, least) = match self {
            Self::ResNet(_) => (4, 8),
            Self::UNet { levels } => (1 << levels, 1),
            Self::PatchGan { halvings } => (1, 3 << halvings),
        };
        if side.is_multiple_of(step) {
            (side < least)
                .then(|| format!("{self} needs at least {least} pixels a side, not {side}"))
        } else {
            Some(format!("{self} needs a multiple of {step} pixels a side, not {side}"))
        }
    }
}

/// DeepLIIF's name for it.
impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::ResNet(Residual { blocks, .. }) => write!(f, "resnet_{blocks}blocks"),
            Self::UNet { levels } => write!(f, "unet_{}", 1 << levels),
            Self::PatchGan { halvings: 3 } => f.write_str("basic"),
            Self::PatchGan { .. } => f.write_str("n_layers"),
        }
    }
}

impl fmt::Display for Design {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.form {
            Form::PatchGan { .. } => f.write_str("PatchGAN")?,
            form => form.fmt(f)?,
        }
        write!(f, " of width {}", self.width)
    }
}
