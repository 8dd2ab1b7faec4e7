//! DeepLIIF's options for how long training goes on, and how fast.

use std::f64::consts::PI;

use crate::numbers::{amount, count, within};

#[derive(clap::Args)]
#[command(next_help_heading = "Schedule")]
pub struct Schedule {
    /// Epochs at the full learning rate
    #[arg(long, default_value_t = 100, value_parser = within(0..=1_000_000_usize))]
    n_epochs: usize,
    /// And then, as it falls
    #[arg(long, default_value_t = 100, value_parser = within(0..=1_000_000_usize))]
    n_epochs_decay: usize,
    /// The generators' learning rate
    #[arg(long, default_value_t = 2e-4, value_parser = amount)]
    lr_g: f64,
    /// The discriminators'
    #[arg(long, default_value_t = 2e-4, value_parser = amount)]
    lr_d: f64,
    /// How they fall
    #[arg(long, value_enum, default_value = "linear")]
    lr_policy: Policy,
    /// The epochs between the steps of that policy
    #[arg(long, default_value_t = 50, value_parser = count())]
    lr_decay_iters: usize,
    /// There is one
    #[arg(long, default_value = "adam", value_parser = ["adam"], ignore_case = true)]
    optimizer: String,
    /// The samples in a step
    #[arg(long, default_value_t = 1, value_parser = count())]
    pub batch_size: usize,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Policy {
    /// Evenly, through the epochs of decay
    Linear,
    /// To a tenth at each step
    Step,
    /// Along half a cosine, through all the epochs
    Cosine,
}

impl Schedule {
    pub fn epochs(&self) -> usize {
        self.n_epochs + self.n_epochs_decay
    }

    /// Those of the two sides in the epoch with this number, from 1.
    pub fn rates(&self, epoch: usize) -> [f64; 2] {
        let factor = match self.lr_policy {
            Policy::Linear => {
                1.0 - epoch.saturating_sub(self.n_epochs) as f64 / (self.n_epochs_decay + 1) as f64
            }
            Policy::Step => 0.1_f64.powf(((epoch - 1) / self.lr_decay_iters) as f64),
            Policy::Cosine => {
                f64::midpoint(1.0, (PI * (epoch - 1) as f64 / self.epochs() as f64).cos())
            }
        };
        [self.lr_g * factor, self.lr_d * factor]
    }

    /// All but its length, which may change when training goes on.
    pub fn entries(&self) -> [(&'static str, String); 5] {
        [
            ("lr_g", self.lr_g.to_string()),
            ("lr_d", self.lr_d.to_string()),
            ("lr_policy", format!("{:?}", self.lr_policy).to_lowercase()),
            ("lr_decay_iters", self.lr_decay_iters.to_string()),
            ("batch_size", self.batch_size.to_string()),
        ]
    }
}

#[cfg(test)]
mod tests {
    use clap::{Args, FromArgMatches};

    use super::*;

    #[test]
    fn each_policy_starts_at_the_full_rate_and_never_reaches_zero() {
        let expected = [
            ("linear", [1.0, 1.0, 2.0 / 3.0, 1.0 / 3.0]),
            ("step", [1.0, 1.0, 1.0, 0.1]),
            ("cosine", [1.0, 0.853_553, 0.5, 0.146_447]),
        ];
        for (policy, factors) in expected {
            let line = format!(
                "x --n-epochs 2 --n-epochs-decay 2 --lr-g 1 --lr-decay-iters 3 --lr-policy {policy}"
            );
            let matches =
                Schedule::augment_args(clap::Command::new("x")).get_matches_from(line.split(' '));
            let schedule = Schedule::from_arg_matches(&matches).unwrap();
            assert!(
                (1..)
                    .zip(factors)
                    .all(|(epoch, factor)| (schedule.rates(epoch)[0] - factor).abs() < 1e-6),
                "{policy}"
            );
        }
    }
}
