//! The options that tell a model what its weights do not record.

use milscope_core::settings::{Choices, Key};

/// A model's settings. `milscope info MODEL` lists those that apply.
#[derive(clap::Args)]
#[command(next_help_heading = "Model settings (`milscope info MODEL` lists those that apply)")]
pub struct Settings {
    /// Which model to use, where a checkpoint holds several
    #[arg(long, value_name = "KEY")]
    weights: Option<String>,

    /// What the outputs mean: classes (the default), risk, hazards or value
    #[arg(long, value_name = "KIND")]
    output: Option<String>,

    /// torchmil: the activation in the attention, tanh (the default), relu or gelu
    #[arg(long, value_name = "NAME")]
    activation: Option<String>,

    /// CHIEF: the anatomical site of the slides, such as lung
    #[arg(long, value_name = "NAME")]
    site: Option<String>,

    /// Slideflow: what scores are divided by (default 1)
    #[arg(long, value_name = "NUMBER")]
    temperature: Option<String>,

    /// Slideflow: the quantile of scores up to which patches get no attention (default 0)
    #[arg(long, value_name = "NUMBER")]
    attention_gate: Option<String>,

    /// What to do with features from another encoder than the model's: refuse (the default) or accept
    #[arg(long, value_name = "WHAT")]
    other_encoders: Option<String>,
}

impl Settings {
    /// Those that were given.
    pub fn choices(&self) -> Choices {
        let all = [
            (Key::Weights, &self.weights),
            (Key::Output, &self.output),
            (Key::Activation, &self.activation),
            (Key::Site, &self.site),
            (Key::Temperature, &self.temperature),
            (Key::AttentionGate, &self.attention_gate),
            (Key::OtherEncoders, &self.other_encoders),
        ];
        all.into_iter().filter_map(|(key, value)| Some((key, value.clone()?))).collect()
    }
}
