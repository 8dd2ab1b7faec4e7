//! The options that say what model to train, and how.

use clap::ValueEnum;
use milscope_core::recipe::Recipe;
use milscope_core::training::{Pooling, SIZES};

use crate::numbers::{amount, count, share};

/// The value of `--model-name`, which is also the name of the model's folder.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ModelName {
    /// Attention with tanh
    Attention,
    /// Attention with tanh and a sigmoid gate
    #[value(name = "gated_attention", alias = "gated-attention")]
    GatedAttention,
    /// A baseline in which every patch counts the same
    #[value(name = "mean_pooling", alias = "mean-pooling")]
    MeanPooling,
    /// A baseline for two classes, in which the most positive patch decides
    #[value(name = "max_pooling", alias = "max-pooling")]
    MaxPooling,
}

impl ModelName {
    pub fn pooling(self) -> Pooling {
        match self {
            Self::Attention => Pooling::Attention,
            Self::GatedAttention => Pooling::Gated,
            Self::MeanPooling => Pooling::Mean,
            Self::MaxPooling => Pooling::Max,
        }
    }

    pub fn folder(self) -> &'static str {
        self.pooling().model_name()
    }
}

/// The model's sizes.
#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelOptions {
    /// The kind of pooling
    #[arg(long, value_enum, default_value = "attention")]
    pub model_name: ModelName,

    /// The number of features of each patch; the bags must have it [default: theirs]
    #[arg(long, value_name = "N")]
    pub in_features: Option<usize>,

    /// The size of a patch's embedding
    #[arg(long, value_name = "N", default_value_t = SIZES[0], value_parser = count())]
    pub patch_emb_size: usize,

    /// The size of the attention's hidden layer
    #[arg(long, value_name = "N", default_value_t = SIZES[1], value_parser = count())]
    pub attn_hid_size: usize,

    /// The name of the features' encoder [default: what the bags or their folder say]
    #[arg(long, value_name = "NAME")]
    pub encoder: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum RecipeName {
    /// Standardised features, patch dropout, averaged weights and the best epoch on validation
    Default,
    /// That of ABMIL-CAMELYON16: 10 epochs on all training slides, keeping the last
    Reference,
}

/// A recipe, and changes to it.
#[derive(clap::Args)]
#[command(next_help_heading = "Recipe (docs/training.md has each recipe's values)")]
pub struct RecipeOptions {
    /// The recipe to start from
    #[arg(long, value_enum, default_value = "default")]
    recipe: RecipeName,

    /// The most epochs to train for
    #[arg(long, visible_alias = "epochs", value_name = "N", value_parser = count())]
    epoch_num: Option<usize>,

    /// Adam's learning rate
    #[arg(long, value_name = "RATE", value_parser = amount)]
    lr: Option<f64>,

    /// The strength of L2 regularisation
    #[arg(long, value_name = "RATE", value_parser = amount)]
    weight_decay: Option<f64>,

    /// Further L2 regularisation of the attention layers alone
    #[arg(long, value_name = "RATE", value_parser = amount)]
    attention_decay: Option<f64>,

    /// The share of the embedding that is zeroed at each step
    #[arg(long, value_name = "SHARE", value_parser = share)]
    dropout: Option<f64>,

    /// The share of patches that is left out at each step
    #[arg(long, value_name = "SHARE", value_parser = share)]
    patch_dropout: Option<f64>,

    /// Whether to give each feature mean 0 and deviation 1
    #[arg(long, value_name = "BOOL")]
    standardise: Option<bool>,

    /// How strongly attention favours unusual patches at the start, if features are standardised
    #[arg(long, value_name = "STRENGTH", value_parser = amount)]
    novelty: Option<f64>,

    /// The epochs over which weights are averaged; 0 for none
    #[arg(long, value_name = "EPOCHS", value_parser = amount)]
    averaging: Option<f64>,

    /// Whether each class counts equally in the loss
    #[arg(long, value_name = "BOOL")]
    balance_classes: Option<bool>,

    /// The share of training slides on which the epoch is chosen; 0 keeps the last
    #[arg(long, value_name = "SHARE", value_parser = share)]
    validation: Option<f64>,

    /// Stop after this many epochs without a better one; 0 for never
    #[arg(long, value_name = "EPOCHS")]
    patience: Option<usize>,
}

impl RecipeOptions {
    /// The recipe for a cohort with so many slides and patches outside its test split.
    pub fn recipe(&self, (slides, patches): (usize, usize)) -> Recipe {
        let base = match self.recipe {
            RecipeName::Default => Recipe::standard(slides, patches),
            RecipeName::Reference => Recipe::REFERENCE,
        };
        Recipe {
            epochs: self.epoch_num.unwrap_or(base.epochs),
            learning_rate: self.lr.unwrap_or(base.learning_rate),
            weight_decay: self.weight_decay.unwrap_or(base.weight_decay),
            attention_decay: self.attention_decay.unwrap_or(base.attention_decay),
            dropout: self.dropout.unwrap_or(base.dropout),
            novelty: self.novelty.unwrap_or(base.novelty),
            patch_dropout: self.patch_dropout.unwrap_or(base.patch_dropout),
            standardise: self.standardise.unwrap_or(base.standardise),
            averaging: self.averaging.unwrap_or(base.averaging),
            balance_classes: self.balance_classes.unwrap_or(base.balance_classes),
            validation: self.validation.unwrap_or(base.validation),
            patience: self.patience.unwrap_or(base.patience),
            ..base
        }
    }
}
