//! The Snakemake workflow on its local executor. It runs when `MILSCOPE_SNAKEMAKE` names that program.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::ffi::OsStr;
use std::fmt::Write;
use std::process::Command;

use image::RgbImage;
use libtest_mimic::{Arguments, Trial};
use serde_json::json;

use self::support::{Desk, Run, fixtures};

fn main() {
    let program = std::env::var_os("MILSCOPE_SNAKEMAKE");
    let is_skipped = program.is_none();
    let trial =
        Trial::test("slides_become_an_evaluated_model_and_nothing_is_done_twice", move || {
            check(&program.unwrap());
            Ok(())
        });
    libtest_mimic::run(&Arguments::from_args(), vec![trial.with_ignored_flag(is_skipped)]).exit();
}

fn check(snakemake: &OsStr) {
    let (desk, mut labels) = (Desk::new(), "slide_id,label,split\n".to_owned());
    let mut random = fastrand::Rng::with_seed(1);
    desk.write("slides/notes.txt", "");
    for index in 0..16 {
        let (name, has_tumour) = (format!("it's $case {index}"), index % 2 == 1);
        let colour = |x, _| {
            if has_tumour && x < 64 { [70, 20, 120] } else { [230, 150, 190] }
                .map(|own| own + random.u8(..20))
                .into()
        };
        RgbImage::from_fn(128, 128, colour).save(desk.path(&format!("slides/{name}.png"))).unwrap();
        writeln!(
            labels,
            "{name},{},{}",
            u8::from(has_tumour),
            if index < 12 { "train" } else { "test" }
        )
        .unwrap();
    }
    desk.write("labels.csv", labels);
    let config = json!({
        "milscope": env!("CARGO_BIN_EXE_milscope"),
        "encoder": fixtures().with_file_name("encoders/resnet-basic"),
        "extract_options": "--slide-mpp 0.5 --patch-size 64 --device cpu",
        "folds": 2,
        "train_options": "--epochs 10 --lr 0.003 --seed 1 --device cpu",
    });
    desk.write("config.json", config.to_string());

    let run = || {
        let mut command = Command::new(snakemake);
        command.current_dir(desk.path("")).args([
            "--cores",
            "2",
            "--configfile",
            "config.json",
            "--show-failed-logs",
        ]);
        let run =
            Run::of(command.arg("--snakefile").arg(fixtures().join("../../../workflow/Snakefile")));
        assert!(run.succeeded, "{}", run.stderr);
        run.stderr
    };
    assert!(run().contains("19 of 19 steps"));
    assert_eq!(desk.json("results/evaluation/metrics.json")["auc"], 1.0);
    assert!(run().contains("Nothing to be done"));
}
