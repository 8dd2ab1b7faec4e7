//! `milscope patch` against PyTorch on each engine, and on the real patches of the reference data.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::path::Path;

use libtest_mimic::{Arguments, Trial};
use serde_json::Value;

use self::support::{Desk, Run, assert_close, expected, fixtures, numbers, on_devices, text};

fn main() {
    let root = fixtures().with_file_name("patches");
    let mut trials = Vec::new();
    for case in expected(&root)["cases"].as_array().unwrap() {
        trials.extend(on_devices(
            "predict",
            &root,
            case,
            &["compact", "cnn", "hybrid", "inception"],
            predicts,
        ));
        if case["losses"].is_object() {
            trials.extend(on_devices("train", &root, case, &["compact", "transformer"], trains));
        }
    }
    let data =
        std::env::var_os("MILSCOPE_REFERENCE_DATA").map(|data| Path::new(&data).join("pcam"));
    for (name, check) in
        [("accuracy", beats_the_paper as fn(&Path)), ("formats", reads_both_formats)]
    {
        let (is_skipped, data) = (data.is_none(), data.clone());
        let trial = Trial::test(format!("reference/{name}"), move || {
            data.map(|data| check(&data)).ok_or("no data".into())
        });
        trials.push(trial.with_ignored_flag(is_skipped));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn json(folder: &Path, line: &str) -> Value {
    let run = Run::new(folder, line.split(' '));
    assert!(run.succeeded, "{}", run.stderr);
    run.json()
}

fn probabilities(report: &Value) -> Vec<f64> {
    report["patches"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|patch| numbers(&patch["probabilities"]))
        .collect()
}

fn predicts(root: &Path, case: &Value, device: &str) {
    let [name, patches] = ["name", "patches"].map(|key| text(&case[key]));
    let report = json(
        root,
        &format!(
            "patch predict {patches} --model models/{name}.safetensors --device {device} --json"
        ),
    );
    assert_eq!(report["engine"], if device == "cpu" { "cpu" } else { "webgpu" });
    assert_close(&probabilities(&report), &numbers(&case["probabilities"]));
}

/// The loss falls, and on a GPU just as on the CPU.
fn trains(root: &Path, case: &Value, device: &str) {
    let losses = |device| {
        let (desk, name) = (Desk::new(), text(&case["name"]));
        let line = format!(
            "patch train --model-name {name} --width 0.03 --crop 24 --epochs 4 --dropout 0.1 --turns false --stain-jitter 0 --lr 0.003 --device {device} --root"
        );
        let run = Run::of(desk.command(&line).arg(root.join("folders")));
        assert!(run.succeeded, "{}", run.stderr);
        let record = desk.json(&format!("weights/{name}/run.json"));
        Vec::from_iter(
            record["epochs"]
                .as_array()
                .unwrap()
                .iter()
                .map(|epoch| epoch["loss"].as_f64().unwrap()),
        )
    };
    let (own, on_cpu) = (losses(device), losses("cpu"));
    assert!(own[3] < own[0], "{own:?}");
    assert!(own.iter().zip(&on_cpu).all(|(a, b)| (a - b).abs() < 5e-3), "{own:?}, not {on_cpu:?}");
}

fn beats_the_paper(data: &Path) {
    let results = json(data, "patch evaluate --root pcam-10k.zip --json");
    assert_eq!((text(&results["split"]), results["patches"].as_u64()), ("test", Some(1000)));
    assert!(results["accuracy"].as_f64().unwrap() > 0.835, "{results}");
}

/// The two hold the same 16 patches, in different orders.
fn reads_both_formats(data: &Path) {
    let [official, kaggle] = ["formats/camelyonpatch_level_2_split_valid_x.h5 formats/camelyonpatch_level_2_split_valid_y.h5", "formats/kaggle"]
        .map(|paths| {
            let report = json(data, &format!("patch predict {paths} --json"));
            let signed = |patch: &Value| patch["probabilities"][1].as_f64().unwrap() + 2.0 * text(&patch["label"]).parse::<f64>().unwrap();
            let mut all = Vec::from_iter(report["patches"].as_array().unwrap().iter().map(signed));
            all.sort_by(f64::total_cmp);
            all
        });
    assert_eq!(official.len(), 16);
    assert_close(&official, &kaggle);
}
