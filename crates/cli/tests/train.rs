//! `milscope train`.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use self::support::cohort::{SMALL, WIDTH, bag, npy};
use self::support::{Desk, numbers, text};

fn cohort() -> Desk {
    let desk = Desk::new();
    desk.torchmil_cohort("d", 48);
    desk
}

fn train(desk: &Desk, options: &str) -> Vec<u8> {
    desk.succeed(&format!("train --root d {SMALL} --weights-dir w --force {options}"));
    fs::read(desk.path("w/attention/model.safetensors")).unwrap()
}

#[test]
fn the_references_command_lines_train_and_evaluate() {
    let desk = Desk::new();
    desk.torchmil_cohort("datasets/camelyon16/dataset", 48);
    desk.torchmil_cohort("datasets/panda/dataset", 8);
    desk.write(
        "datasets/camelyon16/dataset/patches_512/features/features_resnet50/s0.npy",
        npy(vec![0.5_f32; 9], 3),
    );

    let common = format!(
        "--root ./datasets --dataset_name camelyon16 --model_name gated_attention --weights_dir=./weights --in_features {WIDTH} {SMALL}"
    );
    desk.succeed(&format!(
        "train {common} --epoch_num 10 --weight_decay 0.0001 --seed 1 --recipe reference"
    ));
    let record = desk.json("weights/gated_attention/run.json");
    assert_eq!(
        (&record["best_epoch"], &record["epochs"][9]["validation"]),
        (&json!(10), &Value::Null)
    );

    let lines = desk.succeed(&format!("evaluate {common}")).stdout;
    assert_eq!(lines.lines().filter(|line| line.starts_with("Bag GT: ")).count(), 12);
    assert!(
        lines.starts_with("Bag GT: 0 Bag Pre: 0 Loss: 0.") && lines.contains("Test Error: 0.0000"),
        "{lines}"
    );
}

#[test]
fn a_binary_model_has_just_the_references_tensors() {
    let model = train(&cohort(), "--epochs 1");
    let length = u64::from_le_bytes(*model.first_chunk().unwrap()) as usize;
    let table: HashMap<String, Value> = serde_json::from_slice(&model[8..][..length]).unwrap();
    let layers = [
        ("feature_extractor.0", [8, WIDTH]),
        ("attention.0", [4, 8]),
        ("attention.2", [1, 4]),
        ("classifier.0", [1, 8]),
    ];
    for (layer, shape) in layers {
        assert_eq!(table[&format!("{layer}.weight")]["shape"], json!(shape));
        assert_eq!(table[&format!("{layer}.bias")]["shape"], json!([shape[0]]));
    }
    assert_eq!(table.len(), 2 * layers.len() + 1);
    let card: Value = serde_json::from_str(text(&table["__metadata__"]["milscope"])).unwrap();
    assert_eq!(
        json!([card["encoder"], card["classes"], card["training"]["recipe"]["epochs"]]),
        json!(["UNI", ["0", "1"], 1])
    );
}

#[test]
fn the_seed_decides_the_model_and_the_test_split_has_no_say() {
    let desk = cohort();
    let first = train(&desk, "--epochs 3");
    assert!(train(&desk, "--epochs 3 --seed 2") != first);
    desk.write("d/patches_512/features/features_UNI/s0.npy", npy(bag(1, 99), WIDTH));
    desk.write("d/patches_512/labels/s1.npy", npy(vec![0_u8], 1));
    assert!(train(&desk, "--epochs 3") == first);
}

#[test]
fn training_stops_early_and_the_model_is_that_of_the_best_epoch() {
    let desk = cohort();
    // With some labels wrong, later epochs only overfit.
    for slide in (0..48).step_by(11) {
        desk.write(
            &format!("d/patches_512/labels/s{slide}.npy"),
            npy(vec![u8::from(slide % 2 == 0)], 1),
        );
    }
    train(&desk, "--epochs 200 --patience 3 --validation 0.3 --attention-decay 0");
    let record = desk.json("w/attention/run.json");
    let best = record["best_epoch"].as_u64().unwrap() as usize;
    assert_eq!(record["epochs"].as_array().unwrap().len(), best + 3);
    let results =
        desk.succeed("evaluate --root d --weights-dir w --split val --json --device cpu").json();
    assert_eq!(results["auc"], record["epochs"][best - 1]["validation"]["auc"]);
}

#[test]
fn a_killed_run_resumes_to_the_same_model() {
    let (desk, options) = (cohort(), "--epochs 25 --patience 0");
    let unbroken = train(&desk, options);
    let command = format!("train --root d {SMALL} --weights-dir killed {options}");
    let mut child = desk.command(&command).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    lines.find(|line| line.as_ref().unwrap().starts_with("Epoch  2/")).unwrap().unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(!desk.path("killed/attention/model.safetensors").exists());

    desk.refuse(&format!("{command} --seed 2"), "unfinished run with other data or options");
    desk.write("d/swap.csv", "slide_id,label\ns2,1\ns3,0\n");
    desk.refuse(&command, "unfinished run with other data or options");
    fs::remove_file(desk.path("d/swap.csv")).unwrap();
    assert!(desk.succeed(&command).stderr.contains("Resuming after epoch"));
    assert!(fs::read(desk.path("killed/attention/model.safetensors")).unwrap() == unbroken);
    desk.refuse(&command, "exists already");
}

#[test]
fn folds_can_be_run_one_at_a_time_and_hold_out_every_slide_once() {
    let desk = Desk::new();
    desk.flat_cohort("d", 45, &["normal", "LUAD", "LSCC"]);
    let command = format!("train --root d {SMALL} --weights-dir w --epochs 12 --folds 3");
    desk.succeed(&format!("{command} --fold 1"));
    desk.refuse("evaluate --root d --weights-dir w", "fold-0/model.safetensors is not there");
    desk.refuse(&format!("{command} --fold 3"), "from 0 to 2");
    assert!(desk.succeed(&command).stderr.contains("fold-1/model.safetensors is finished already"));

    let results = desk.succeed("evaluate --root d --weights-dir w --json --device cpu").json();
    assert_eq!(
        json!([results["split"], results["classes"]]),
        json!(["held-out", ["normal", "LSCC", "LUAD"]])
    );
    assert_eq!(
        (results["slides"].as_array().unwrap().len(), results["models"].as_array().unwrap().len()),
        (45, 3)
    );
    assert!(numbers(&results["auc"])[0] > 0.9, "{}", results["auc"]);

    fs::remove_dir_all(desk.path("w/attention/fold-2")).unwrap();
    desk.refuse(&format!("{command} --seed 2"), "is from other data or options");
}

#[test]
fn what_would_spoil_a_model_is_refused_by_name() {
    let splits = fs::read_to_string(cohort().path("d/splits.csv")).unwrap();
    let bag_path = "d/patches_512/features/features_UNI/s3.npy";
    for (file, contents, cause) in [
        (
            "d/splits.csv",
            splits.replace("s1,test", "s1,train").into_bytes(),
            "both the training and the test split (p0)",
        ),
        (
            "d/splits.csv",
            splits.replace("s1,test", "s1,tset").into_bytes(),
            "unknown split \"tset\"",
        ),
        ("d/splits_1.csv", b",train,test\n0,s0,s2\n".into(), "More than one split"),
        ("d/labels.csv", b"slide_id,label\ns2,O\n".into(), "The class \"O\" has 1 slide"),
        (bag_path, npy(vec![f32::NAN; 12 * WIDTH], WIDTH), "s3.npy: The features contain NaN"),
        (bag_path, npy(vec![0.5_f32; 48], 4), "s3.npy: This bag has 4 features"),
    ] {
        let desk = cohort();
        desk.write(file, contents);
        desk.refuse(&format!("train --root d {SMALL} --weights-dir w"), cause);
        assert!(!desk.path("w").exists());
    }
}

#[test]
fn the_user_can_skip_bad_bags_and_choose_among_splits() {
    let desk = cohort();
    desk.write("d/patches_512/features/features_UNI/s3.npy", "");
    desk.write("d/patches_512/features/features_UNI/s9.npy", "");
    desk.refuse("train --root d", "s3.npy and 1 other file: This file is empty");
    desk.write("d/other.csv", ",train,val,test\n0,s0,s4,s6\n1,s1,s5,s7\n2,s2,,\n3,s3,,\n");
    train(&desk, "--epochs 1 --skip-unusable --splits d/other.csv");
    let record = desk.json("w/attention/run.json");
    let parts: Vec<_> =
        record["slides"].as_array().unwrap().iter().map(|slide| text(&slide["part"])).collect();
    assert_eq!(parts, ["train", "train", "train", "validation", "validation", "test", "test"]);
}

#[test]
fn a_bag_unlike_the_training_features_is_doubted() {
    let desk = cohort();
    train(&desk, "--epochs 1");
    desk.write("fresh.npy", npy(bag(1, 99), WIDTH));
    desk.write("scaled.npy", npy(bag(1, 99).iter().map(|value| value / 20.0).collect(), WIDTH));
    let run = desk.succeed(
        "predict --model w/attention/model.safetensors fresh.npy scaled.npy --json --device cpu",
    );
    assert_eq!(
        [0, 1].map(|slide| run.json()["slides"][slide]["warning"].is_string()),
        [false, true]
    );
    assert!(run.stderr.starts_with("warning: scaled: These features look nothing like"));
}
