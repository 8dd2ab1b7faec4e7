//! `milscope convert`, `milscope info`, and the files that earlier releases wrote.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::fs;

use serde_json::{Value, json};

use self::support::cohort::npy;
use self::support::{Desk, Run, assert_close, cases, fixtures, numbers, options, text};

/// The first slide's part of the report, for the sample slide.
fn predict(desk: &Desk, model: &str) -> Value {
    desk.copy("slide/slide.npy", "slide.npy");
    desk.run(&format!("predict slide.npy --json --device cpu --model {model}")).json()["slides"][0]
        .take()
}

#[test]
fn every_model_converts_to_one_that_gives_its_results_with_no_options() {
    let is_of_model =
        |case: &Value| case["expect"].is_object() && case["model"] != "slide/model.safetensors";
    for case in cases(&fixtures()).into_iter().filter(is_of_model) {
        let (desk, options) = (Desk::new(), options(&case).join(" "));
        desk.copy(text(&case["model"]), "source");
        let run = desk.run(&format!("convert source --out converted {options}"));
        assert!(run.succeeded, "{}: {}", case["name"], run.stderr);

        let original = predict(&desk, &format!("source {options}"));
        assert!(original.is_object());
        assert_eq!(predict(&desk, "converted"), original, "{}", case["name"]);
    }
}

#[test]
fn files_of_format_1_open_whole() {
    let desk = Desk::new();
    let recorded: Value =
        serde_json::from_slice(&fs::read(fixtures().join("../model-files/expected.json")).unwrap())
            .unwrap();
    for (name, expected) in recorded.as_object().unwrap() {
        desk.copy(&format!("../model-files/{name}"), name);
        let slide = predict(&desk, name);
        assert_close(&numbers(&slide["probabilities"]), &numbers(&expected["probabilities"]));
        assert_eq!(slide["classes"], expected["classes"]);
        assert_eq!(desk.run(&format!("info {name}")).fact("Encoder"), text(&expected["encoder"]));
    }

    let trained = "format-1-trained.safetensors";
    assert!(
        desk.run(&format!("info {trained}")).fact("Recipe").contains(r#""learning_rate":0.01,"#)
    );

    desk.write("odd.npy", npy(vec![40.0_f32; 120], 12));
    assert!(
        desk.succeed(&format!("predict --device cpu --model {trained} odd.npy"))
            .stderr
            .contains("look nothing like")
    );
}

#[test]
fn classifiers_of_format_1_open_whole() {
    let root = fixtures().with_file_name("model-files");
    let recorded: Value =
        serde_json::from_slice(&fs::read(root.join("classifiers.json")).unwrap()).unwrap();
    for (name, expected) in recorded.as_object().unwrap() {
        let line = format!("patch predict ../patches/folders --model {name} --device cpu --json");
        let report = Run::new(&root, line.split(' ')).json();
        let patches = report["patches"].as_array().unwrap().iter();
        let own = Vec::from_iter(patches.map(|patch| numbers(&patch["probabilities"])[1]));
        assert_close(&own, &numbers(expected));

        let info = Run::new(&root, ["info", name]);
        assert_eq!(info.fact("Trained"), "on 4 patches; epoch 6 of 6, seed 1");
        assert!(info.fact("Tissue").contains("synthetic patches"));
    }
}

#[test]
fn a_file_of_a_later_format_is_refused() {
    let desk = Desk::new();
    let mut bytes = fs::read(fixtures().join("../model-files/format-1-chief.safetensors")).unwrap();
    let version = bytes.windows(10).position(|window| window == br#"format\":1"#).unwrap() + 9;
    bytes[version] = b'2';
    desk.write("later", bytes);
    assert!(desk.run("info later").stderr.contains("later release"));
}

#[test]
fn conversion_replaces_nothing_unasked_and_writes_nothing_in_error() {
    let desk = Desk::new();
    desk.copy("torch/bare.pt", "m.pt");
    desk.write("out", "precious");
    for (options, cause) in [
        ("", "exists already"),
        ("--force --classes a,b,c", "2 classes but 3"),
        ("--force --classes a,A", "2 classes but 1"),
    ] {
        let run = desk.run(&format!("convert m.pt --out out {options}"));
        assert!(!run.succeeded && run.stderr.contains(cause), "{}", run.stderr);
        assert_eq!(fs::read(desk.path("out")).unwrap(), b"precious");
    }
    assert!(desk.run("convert m.pt --out out --force --classes normal,tumour").succeeded);
    assert_eq!(predict(&desk, "out")["classes"], json!(["normal", "tumour"]));
    assert_eq!(fs::read_dir(desk.path("")).unwrap().count(), 3);
}

#[test]
fn features_of_another_encoder_are_refused_until_the_user_insists() {
    let desk = Desk::new();
    desk.copy("torch/bare.pt", "m.pt");
    desk.copy("bag/trident.h5", "uni.h5");
    for (encoder, options, works) in
        [("UNI", "", true), ("UNI2-h", "", false), ("UNI2-h", "--other-encoders accept", true)]
    {
        desk.run(&format!("convert m.pt --out m --force --encoder {encoder}"));
        let run = desk.run(&format!("predict --device cpu --model m uni.h5 {options}"));
        assert_eq!(run.succeeded, works, "{encoder} {options}");
        assert_eq!(run.stderr.contains("from uni_v1 but the model was trained on UNI2-h"), !works);
        assert_eq!(run.stderr.contains("--other-encoders accept"), !works);
    }
}

#[test]
fn info_says_what_a_file_is() {
    let desk = Desk::new();
    for (file, name, value) in [
        ("torch/legacy.pt", "Format", "PyTorch (legacy)"),
        ("family/clam-mb.safetensors", "Kind", "CLAM, gated · 12 features · 3 classes"),
        (
            "torch/whole-torchmil-relu.pt",
            "Activation",
            "relu (change with --activation tanh | gelu)",
        ),
        ("bag/stamp-tile_size.h5", "Patch size", "60 µm, as stated"),
        ("bag/marugoto.h5", "Patches", "42"),
        ("bag/trident.h5", "Encoder", "uni_v1"),
        ("clam/patches/a.h5", "Holds", "coordinates"),
    ] {
        desk.copy(file, "file");
        assert_eq!(desk.run("info file").fact(name), value, "{file}");
    }

    desk.copy("bad/backbone.pt", "file");
    let run = desk.run("info file");
    assert!(!run.succeeded && run.stdout.contains("backbone.weight f32 [12, 4]"), "{}", run.stdout);
}
