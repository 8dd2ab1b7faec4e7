//! Training through wgpu. It runs when `MILSCOPE_TEST_GPU` is set; a software adapter will do.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use libtest_mimic::{Arguments, Trial};

use self::support::cohort::SMALL;
use self::support::{Desk, assert_close, numbers};

fn main() {
    let trial = Trial::test("a_gpu_trains_the_model_that_the_cpu_does", || {
        let desk = Desk::new();
        desk.torchmil_cohort("d", 16);
        let [cpu, gpu] = ["cpu", "gpu"].map(|device| {
            let options = SMALL.replace("cpu", device);
            desk.succeed(&format!("train --root d {options} --epochs 2 --force"));
            let results = desk.succeed("evaluate --root d --json --device cpu").json();
            Vec::from_iter(
                results["slides"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .flat_map(|slide| numbers(&slide["probabilities"])),
            )
        });
        assert_close(&gpu, &cpu);
        Ok(())
    });
    let trial = trial.with_ignored_flag(std::env::var_os("MILSCOPE_TEST_GPU").is_none());
    libtest_mimic::run(&Arguments::from_args(), vec![trial]).exit();
}
