//! `milscope patch`, as people use it.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use image::{Rgb, RgbImage};
use serde_json::{Value, json};

use self::support::{Desk, assert_close, expected, fixtures, numbers, text};

const QUICK: &str = "--root data --device cpu --batch-size 16";
const SMALL: &str = "--width 0.1 --epochs 2";

/// With the fixtures' models, layouts and frozen weights.
fn desk() -> Desk {
    let (desk, root) = (Desk::new(), fixtures().with_file_name("patches"));
    for entry in
        walkdir::WalkDir::new(&root).into_iter().flatten().filter(|own| own.path().is_file())
    {
        desk.write(
            entry.path().strip_prefix(&root).unwrap().to_str().unwrap(),
            fs::read(entry.path()).unwrap(),
        );
    }
    desk
}

/// Synthetic patches of noise, of which the positive ones have a dark middle.
fn draw(desk: &Desk, folder: &str, count: usize, side: u32) {
    let mut random = fastrand::Rng::with_seed(folder.len() as u64);
    for index in 0..count {
        let is_dark = |at: u32| index % 2 == 1 && at.abs_diff(side / 2) < 6;
        let mut colour = |x, y| {
            Rgb([210, 150, 200].map(|own: u8| {
                (own - random.u8(..60)) / if is_dark(x) && is_dark(y) { 3 } else { 1 }
            }))
        };
        let path = desk.path(&format!("{folder}/{}/{index}.png", ["benign", "cancer"][index % 2]));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        RgbImage::from_fn(side, side, &mut colour).save(path).unwrap();
    }
}

fn with_splits() -> Desk {
    let desk = desk();
    for (split, count) in [("train", 64), ("Validation", 16), ("test", 20)] {
        draw(&desk, &format!("data/{split}"), count, 32);
    }
    desk
}

#[test]
fn every_layout_gives_the_same_patches_and_labels() {
    let desk = desk();
    desk.write("kaggle/sample_submission.csv", "id,label\np5,0\n");
    let wanted = numbers(&expected(&desk.path(""))["cases"][0]["probabilities"]);
    for (root, labels) in [
        ("folders.zip", ["normal", "tumour"]),
        ("kaggle", ["0", "1"]),
        ("pcam", ["0", "1"]),
        ("gzip.h5", ["0", "1"]),
    ] {
        let report = desk
            .succeed(&format!("patch predict {root} -m models/compact.safetensors --json"))
            .json();
        let patches = report["patches"].as_array().unwrap();
        assert_close(
            &Vec::from_iter(patches.iter().flat_map(|own| numbers(&own["probabilities"]))),
            &wanted,
        );
        assert!(
            patches
                .iter()
                .map(|own| text(&own["label"]))
                .eq(labels.into_iter().flat_map(|own| [own; 3])),
            "{root}"
        );
    }
}

#[test]
fn evaluate_counts_the_calls_that_pytorch_makes() {
    let desk = desk();
    let calls = numbers(&expected(&desk.path(""))["cases"][3]["probabilities"]);
    let positive = Vec::from_iter(calls.chunks(2).map(|own| own[1]));
    let [false_alarms, found] =
        [&positive[..3], &positive[3..]].map(|own| own.iter().filter(|&&own| own >= 0.5).count());
    let ranked = positive[3..]
        .iter()
        .flat_map(|high| positive[..3].iter().filter(move |&low| low < high))
        .count();

    let run = desk.succeed("patch evaluate --root kaggle -m models/vgg16.safetensors --json");
    let results = run.json();
    assert!(run.stderr.contains("all of it is scored"));
    assert_eq!(
        results["confusion_matrix"],
        json!([[3 - false_alarms, false_alarms], [3 - found, found]])
    );
    let actual = ["accuracy", "auc", "recall"].map(|key| results[key].as_f64().unwrap());
    assert_close(
        &actual,
        &[(3 - false_alarms + found) as f64 / 6.0, ranked as f64 / 9.0, found as f64 / 3.0],
    );
    assert_eq!(
        results["precision"].as_f64(),
        (found + false_alarms > 0).then(|| found as f64 / (found + false_alarms) as f64)
    );
}

#[test]
fn each_architecture_learns_and_is_scored_on_the_test_split() {
    let desk = with_splits();
    let frozen = "--encoder vgg19-weights.safetensors --normalisation imagenet";
    for (name, options) in [
        ("compact", "--width 0.2 --lr 0.01".to_owned()),
        ("cnn", "--width 0.1 --lr 0.003".to_owned()),
        ("transformer", "--width 0.03 --lr 0.01 --crop 16".to_owned()),
        ("hybrid", format!("--width 0.03 --lr 0.01 --crop 16 {frozen}")),
        ("vgg19", format!("--lr 0.01 --dropout 0 {frozen}")),
    ] {
        desk.succeed(&format!("patch train {QUICK} --model-name {name} --epochs 8 {options}"));
        let results = desk
            .succeed(&format!(
                "patch evaluate --root data -m weights/{name}/model.safetensors --json"
            ))
            .json();
        assert_eq!(
            (&results["patches"], &results["classes"]),
            (&json!(20), &json!(["benign", "cancer"]))
        );
        assert!(results["auc"].as_f64().unwrap() > 0.9, "{name}: {results}");
    }
    desk.refuse(
        &format!("patch train {QUICK} --model-name vgg16 {frozen}"),
        "are VGG19, not VGG16",
    );
    desk.refuse(
        &format!("patch train {QUICK} --model-name frozen {frozen} --crop 16"),
        "at least 32 pixels",
    );
    desk.refuse(
        &format!("patch train {QUICK} --model-name frozen {frozen} --stain-jitter 0.1"),
        "computed once",
    );
    desk.refuse(&format!("patch train {QUICK}"), "exists already");
}

#[test]
fn a_run_that_is_killed_resumes_to_the_same_model() {
    let (desk, line) =
        (with_splits(), format!("patch train {QUICK} --width 0.1 --epochs 12 --dropout 0.2"));
    desk.succeed(&format!("{line} --weights-dir whole"));
    let mut child = desk.command(&line).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    lines.find(|line| line.as_ref().unwrap().starts_with("Epoch  1/")).unwrap().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();

    desk.refuse(&format!("{line} --seed 2"), "unfinished run with other data or options");
    assert!(desk.succeed(&line).stderr.contains("Resuming after epoch"));
    let [resumed, whole] = ["weights", "whole"]
        .map(|own| fs::read(desk.path(&format!("{own}/compact/model.safetensors"))).unwrap());
    assert!(resumed == whole);
}

#[test]
fn compare_recommends_from_the_validation_split_alone() {
    let desk = with_splits();
    let line = format!(
        "patch compare {QUICK} --models cnn,compact --lr 0.01,0.000001 --weight-decay 0,0.1 {SMALL} --json"
    );
    let first = desk.succeed(&line).json();
    let runs = first["runs"].as_array().unwrap();
    let best =
        runs.iter().map(|run| run["validation"]["auc"].as_f64().unwrap()).fold(0.0, f64::max);
    assert_eq!((runs.len(), first["recommended"]["validation"]["auc"].as_f64()), (8, Some(best)));
    assert_eq!(first["recommended"]["recipe"]["learning_rate"], 0.01);

    let path = text(&first["recommended"]["path"]);
    let own =
        desk.succeed(&format!("patch evaluate --root data --split val -m {path} --json")).json();
    assert_close(&numbers(&own["loss"]), &numbers(&first["recommended"]["validation"]["loss"]));

    let again = desk.succeed(&line);
    assert!(again.json() == first && !again.stderr.contains("Epoch"));
    desk.refuse(&format!("{line} --seed 2"), "from other data or options");
}

#[test]
fn a_drawn_test_split_is_found_again_and_never_guessed() {
    let desk = desk();
    draw(&desk, "data", 100, 24);
    assert!(
        desk.succeed(&format!("patch train {QUICK} {SMALL}"))
            .stderr
            .contains("70 training, 10 validation, 20 test")
    );
    fs::rename(desk.path("data"), desk.path("moved")).unwrap();
    let line = "patch evaluate --root moved/ -m weights/compact/model.safetensors --json";
    assert_eq!(desk.succeed(line).json()["patches"], 20);
    fs::remove_file(desk.path("moved/benign/0.png")).unwrap();
    desk.refuse(line, "may have seen some of these patches");
    assert_eq!(desk.succeed(&format!("{line} --split all")).json()["patches"], 99);
}

#[test]
fn patches_that_cannot_be_used_are_named_and_the_rest_are_not_lost() {
    let desk = desk();
    desk.write("folders/normal/cut.png", &fs::read(desk.path("large/0.png")).unwrap()[..900]);
    fs::copy(desk.path("large/0.png"), desk.path("folders/tumour/wide.png")).unwrap();
    let run = desk.run("patch predict folders -m models/cnn.safetensors --json");
    assert!(
        !run.succeeded
            && run.stderr.contains("wide.png: This patch is 112 × 112 pixels, where 48 × 48")
    );
    assert_eq!(["patches", "errors"].map(|key| run.json()[key].as_array().unwrap().len()), [6, 2]);

    desk.refuse("patch train --root folders", "2 files cannot be used");
    desk.succeed(&format!("patch train --root folders --skip-unusable --device cpu {SMALL}"));
    desk.refuse("patch train --root large --force", "no labelled patches");
    desk.refuse("patch evaluate --root nowhere", "no folder or file nowhere");
    desk.refuse(
        "patch evaluate --root kaggle -m vgg19-weights.safetensors",
        "not a patch classifier",
    );
    desk.refuse("predict --model models/cnn.safetensors gzip.h5", "for `milscope patch`");
    desk.write("x.h5.gz", b"\x1f\x8b\x08\0\0\0\0\0");
    desk.refuse("patch predict x.h5.gz -m models/cnn.safetensors", "gunzip");
}

#[test]
fn a_classifier_that_is_not_as_its_card_says_is_refused() {
    let desk = desk();
    let whole = fs::read(desk.path("models/cnn.safetensors")).unwrap();
    for (old, new, cause) in [
        (&b"blocks.3.conv.bias"[..], &b"blocks.4.conv.bias"[..], "lacks blocks.3.conv.bias"),
        (br#"format\": 1"#, br#"format\": 2"#, "later release"),
        (br#"hidden\": 9"#, br#"hidden\": 8"#, "does not fit"),
        (br#"crop\": 48"#, br#"crop\": 49"#, "wider than its patches"),
    ] {
        let (mut changed, at) =
            (whole.clone(), whole.windows(old.len()).position(|own| own == old).unwrap());
        changed[at..][..new.len()].copy_from_slice(new);
        desk.write("changed.safetensors", changed);
        desk.refuse("patch predict folders -m changed.safetensors", cause);
    }
}

/// A picture of 528 x 96 pixels is a slide. Its last six patches are the fixtures'.
fn slide(desk: &Desk) {
    let mut slide = RgbImage::from_pixel(528, 96, Rgb([255; 3]));
    for (index, label) in (0..6).zip(["normal"; 3].into_iter().chain(["tumour"; 3])) {
        let patch =
            image::open(desk.path(&format!("folders/{label}/{index}.png"))).unwrap().into_rgb8();
        image::imageops::replace(&mut slide, &patch, 48 * (5 + index), 0);
    }
    slide.save(desk.path("slide.png")).unwrap();
}

#[test]
fn a_maps_square_is_the_middle_of_a_patch() {
    let desk = desk();
    slide(&desk);
    let (wanted, line) =
        (expected(&desk.path("")), "patch predict slide.png -m models/compact.safetensors --json");
    desk.refuse(line, "--slide-mpp");
    for (options, side, margin) in [("--out maps", 16, 16), ("--coarse", 48, 0)] {
        let report = desk.succeed(&format!("{line} --slide-mpp 1 {options}")).json();
        let map = &report["slides"][0];
        let at = |index: u32| {
            map["coords"]
                .as_array()
                .unwrap()
                .iter()
                .position(|own| *own == json!([48 * (5 + index) + margin, margin]))
        };
        let actual =
            Value::from_iter((0..6).map(|index| map["probabilities"][at(index).unwrap()].clone()));
        assert_eq!(map["patch_size"], side);
        assert_close(&numbers(&actual), &numbers(&wanted["cases"][0]["probabilities"]));
    }
    desk.refuse(&format!("{line} --slide-mpp 1 --out maps"), "exists already");
    assert_eq!(
        desk.succeed("predict maps/slide_scores.csv --json").json()["slides"][0]["patch_size"],
        16.0
    );
}

#[test]
fn the_built_in_model_makes_bags_at_its_own_scale() {
    let desk = desk();
    slide(&desk);
    desk.succeed("extract slide.png --encoder pcam --slide-mpp 0.972 --min-tissue 0.3 --out bags --device cpu");
    // Tissue covers half of these two squares, and at most a quarter of their neighbours.
    assert_eq!(desk.array("bags/h5_files/slide.h5", "coords"), [288.0, 0.0, 384.0, 0.0]);
    assert_eq!(desk.array("bags/h5_files/slide.h5", "features").len(), 2 * 160);
    let run = desk.succeed("info bags/h5_files/slide.h5");
    assert!(run.stdout.contains("pcam"), "{}", run.stdout);
}
