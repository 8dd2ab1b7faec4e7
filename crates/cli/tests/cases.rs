//! `milscope predict --json` against PyTorch's results, a test for each case of each suite.
//!
//! The reference suite runs when `MILSCOPE_REFERENCE_DATA` names its folder, and the GPU tests
//! when `MILSCOPE_TEST_GPU` is set; a software adapter will do.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::fs::File;
use std::path::Path;

use libtest_mimic::{Arguments, Trial};
use serde_json::Value;

use self::support::{Run, assert_close, cases, numbers, on_devices, options, suites, text};

/// The cases that also run on a GPU, where each must first compile its shaders.
const ON_GPU: [&str; 8] = [
    "setting/gate",
    "family/trident-11-plain-heads",
    "npy/long",
    "family/clam-mb",
    "real/luad-safetensors",
    "real/lscc-safetensors",
    "seed/gated-safetensors",
    "seed/ungated-safetensors",
];

fn main() {
    libtest_mimic::run(&Arguments::from_args(), suites("mil", trials)).exit();
}

fn trials(suite: &str, root: &Path) -> Vec<Trial> {
    cases(root).iter().flat_map(|case| on_devices(suite, root, case, &ON_GPU, check)).collect()
}

fn check(root: &Path, case: &Value, device: &str) {
    let command = ["predict", "--json", "--device", device, "--model", text(&case["model"])];
    let files = case["files"].as_array().unwrap().iter().map(text);
    let options = options(case);
    let run =
        Run::new(root, command.into_iter().chain(files).chain(options.iter().map(String::as_str)));
    let report = run.json();

    let Some(expected) = case.get("expect") else {
        let causes: Value =
            serde_json::from_str(include_str!("../../../tests/reference-causes.json")).unwrap();
        let cause = text(case.get("mentions").unwrap_or(&causes[text(&case["name"])]));
        assert!(!run.succeeded);
        assert_eq!(report["slides"], Value::Array(Vec::new()));
        assert!(text(&report["errors"][0]["message"]).contains(cause), "{report}");
        assert!(run.stderr.contains(cause));
        return;
    };

    assert!(run.succeeded, "{}", run.stderr);
    assert_eq!(report["engine"], if device == "gpu" { "webgpu" } else { "cpu" });
    let [slide] = &report["slides"].as_array().unwrap()[..] else { panic!("not one slide") };
    assert_eq!(slide["patches"], expected["patches"]);
    assert_eq!(slide["label"], expected["label"]);
    assert_close(&numbers(&slide["values"]), &numbers(&expected["values"]));
    assert_close(&numbers(&slide["probabilities"]), &numbers(&expected["probabilities"]));
    assert_close(&numbers(&slide["patch_size"]), &numbers(&expected["patch_size"]));
    assert_close(&numbers(&slide["coords"][0]), &numbers(&expected["coords_first"]));

    let scores =
        npyz::NpyFile::new(File::open(root.join(text(&expected["scores"]))).unwrap()).unwrap();
    let scores: Vec<_> = scores.into_vec::<f32>().unwrap().into_iter().map(f64::from).collect();
    assert_close(&numbers(&slide["scores"]), &scores);
}
