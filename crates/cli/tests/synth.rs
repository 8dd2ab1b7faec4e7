//! `milscope dataset synth`, and training on what it writes.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::fs;

use self::support::Desk;

#[test]
fn a_synthetic_cohort_trains_with_every_pooling_and_its_pictures_line_up() {
    let desk = Desk::new();
    desk.succeed("dataset synth --out cohort --slides 12 --tumour 0.3");
    let features = desk.path("cohort/patches_96/features/features_synthetic");
    assert_eq!(fs::read_dir(features).unwrap().count(), 12 + 30 + 40);

    for name in ["mean_pooling", "max_pooling", "gated_attention"] {
        let model = format!("--root cohort --device cpu --model-name {name}");
        desk.succeed(&format!(
            "train {model} --patch-emb-size 16 --attn-hid-size 8 --lr 0.01 --epochs 6"
        ));
        let figures = desk.succeed(&format!("evaluate {model} --json")).json();
        assert!(figures["auc"].as_f64().unwrap() > 0.95, "{name}: {}", figures["auc"]);
    }

    let slide = "cohort/pictures/synthetic_test_001.jpg \
        cohort/patches_96/features/features_synthetic/synthetic_test_001.npy \
        cohort/patches_96/coords/synthetic_test_001.npy";
    let run = desk.succeed(&format!(
        "predict --model weights/max_pooling/model.safetensors {slide} --out maps --json"
    ));
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    assert_eq!(run.json()["slides"][0]["classes"][1], "Tumour");
}

#[test]
fn nothing_is_written_over_and_settings_out_of_range_are_refused() {
    let desk = Desk::new();
    desk.write("cohort/notes.txt", "mine");
    desk.refuse("dataset synth --out cohort", "is not empty");
    desk.refuse("dataset synth --out new --tumour 5", "from 0.01 to 0.5");
    desk.refuse("dataset synth --out new --slides 100000", "from 4 to 400");
    assert!(!desk.path("new").exists() && !desk.path("cohort/splits.csv").exists());
}
