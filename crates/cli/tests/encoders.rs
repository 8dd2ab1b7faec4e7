//! `milscope extract` against timm, transformers and CLAM, a test for each case of each suite.
//!
//! The reference suite fetches published weights from Hugging Face. The GPU tests run when
//! `MILSCOPE_TEST_GPU` is set; a software adapter will do.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::path::Path;

use libtest_mimic::{Arguments, Trial};
use serde_json::Value;

use self::support::{Desk, Run, expected, on_devices, read_array, suites, text};

/// The cases that also run on a GPU, where each must first compile its shaders.
const ON_GPU: [&str; 7] = [
    "resnet-basic_whole_layer4",
    "resnet-bottleneck_published_layer3",
    "dinov2-registers_none_class-mean",
    "resnet18_224",
    "tiny_uni_224",
    "tiny_uni_256",
    "tiny_uni2_224_cls_mean",
];

fn main() {
    libtest_mimic::run(&Arguments::from_args(), suites("encoders", trials)).exit();
}

fn trials(suite: &str, root: &Path) -> Vec<Trial> {
    let expected = expected(root);
    let cases = expected["cases"].as_array().unwrap().iter();
    cases.flat_map(|case| on_devices(suite, root, case, &ON_GPU, check)).collect()
}

/// The fit and the embedding. The reference suite gives the steps, and says the rest in words.
fn settings(case: &Value) -> [&str; 2] {
    let (steps, output) = (&case["preprocess"], text(&case["output"]));
    if steps.is_null() {
        return [text(&case["fit"]), output];
    }
    let fit = match [&steps["resize"], &steps["center_crop"]].map(Value::is_null) {
        [true, _] => "none",
        [false, true] => "whole",
        [false, false] => "published",
    };
    let words = [
        ("layer3", "layer3"),
        ("layer4", "layer4"),
        ("the mean", "class-mean"),
        ("last max-pool", "pool5-map"),
        ("Mixed_6e", "mixed_6e"),
        ("Mixed_7a", "mixed_7a"),
        ("Mixed_7b", "mixed_7b"),
        ("Mixed_7c", "mixed_7c"),
        ("pooled output", "mixed_7c"),
    ];
    [
        fit,
        words.into_iter().find(|(words, _)| output.contains(words)).map_or("class", |(_, own)| own),
    ]
}

fn check(root: &Path, case: &Value, device: &str) {
    let (desk, image, [fit, embedding]) =
        (Desk::new(), root.join(text(&case["image"])), settings(case));
    let side = image::image_dimensions(&image).unwrap().0;
    let mut command = desk.command(&format!(
        "extract --out . --slide-mpp 0.5 --patch-size {side} --fit {fit} --embedding {embedding} --device {device}"
    ));
    let model = Some(root.join(text(&case["model"]))).filter(|folder| folder.exists());
    let run = Run::of(
        command.arg(&image).arg("--encoder").arg(model.unwrap_or(text(&case["model"]).into())),
    );
    assert!(run.succeeded, "{}", run.stderr);
    assert!(run.stdout.contains(if device == "cpu" { "CPU" } else { "WebGPU" }), "{}", run.stdout);

    let bag = format!("h5_files/{}.h5", image.file_stem().unwrap().display());
    let (actual, expected) =
        (desk.array(&bag, "features"), read_array(&root.join(text(&case["npy"])), ""));
    assert_eq!(actual.len(), expected.len());
    let norm = |values: &mut dyn Iterator<Item = f32>| {
        values.map(|value| value * value).sum::<f32>().sqrt()
    };
    let error = norm(&mut actual.iter().zip(&expected).map(|(a, b)| a - b))
        / norm(&mut expected.iter().copied());
    println!("{} is off by {error:.1e} on the {device}", case["name"]);
    assert!(error < 1e-4, "{error}");
}
