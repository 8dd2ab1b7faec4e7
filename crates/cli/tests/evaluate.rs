//! `milscope evaluate` and `milscope dataset info`.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::fs;

use serde_json::json;

use self::support::cohort::{SMALL, WIDTH, bag, npy};
use self::support::{Desk, assert_close, numbers, text};

#[test]
fn the_results_are_those_of_predict_and_find_the_planted_patches() {
    let desk = Desk::new();
    desk.torchmil_cohort("d", 64);
    desk.succeed(&format!("train --root d {SMALL} --epochs 8"));
    let results = desk.succeed("evaluate --root d --json --out o --device cpu").json();
    assert_eq!(
        json!([results["split"], results["patients"], results["auc"]]),
        json!(["test", 8, 1.0])
    );
    assert_eq!(results["confusion_matrix"], json!([[8, 0], [0, 8]]));
    assert_eq!(results["attention"], json!({"auc": 1.0, "slides": 8}));
    assert_eq!(desk.json("o/metrics.json"), results);

    let slide = &results["slides"][1];
    let bag = format!("d/patches_512/features/features_UNI/{}.npy", text(&slide["name"]));
    let report = desk
        .succeed(&format!(
            "predict --model weights/attention/model.safetensors {bag} --json --device cpu"
        ))
        .json();
    assert_eq!(slide["probabilities"], report["slides"][0]["probabilities"]);

    assert_eq!(fs::read_to_string(desk.path("o/slides.csv")).unwrap().lines().count(), 17);
    for file in ["roc.svg", "calibration.svg", "heatmaps/s1_attention.png"] {
        assert!(desk.path("o").join(file).exists(), "{file}");
    }
}

#[test]
fn folds_are_averaged_on_a_test_split() {
    let desk = Desk::new();
    desk.torchmil_cohort("d", 32);
    desk.succeed(&format!("train --root d {SMALL} --epochs 1 --folds 2"));
    let first = |options| {
        numbers(
            &desk.succeed(&format!("evaluate --root d --json --device cpu {options}")).json()["slides"]
                [0]["probabilities"],
        )[1]
    };
    let [both, one, other] = ["", "--fold 0", "--fold 1"].map(first);
    assert!((one - other).abs() > 1e-3);
    assert_close(&[both], &[one.midpoint(other)]);
}

#[test]
fn without_splits_only_unseen_slides_count() {
    let desk = Desk::new();
    desk.flat_cohort("d", 30, &["normal", "=cancer"]);
    desk.flat_cohort("external", 10, &["Normal", "1"]);
    desk.succeed(&format!("train --root d {SMALL} --epochs 1"));
    let count = |options| {
        let results = desk.succeed(&format!("evaluate --json --device cpu {options}")).json();
        results["slides"].as_array().unwrap().len()
    };
    assert_eq!(
        ["--root d --out o", "--root d --split all", "--root external"].map(count),
        [6, 30, 10]
    );
    assert!(fs::read_to_string(desk.path("o/slides.csv")).unwrap().contains(",'=cancer,"));

    desk.write(
        "d/splits.csv",
        (0..30).fold("slide_id,split\n".to_owned(), |table, slide| {
            table + &format!("d{slide},test\n")
        }),
    );
    desk.refuse("evaluate --root d", "was trained on patients who are among these slides");
}

#[test]
fn labels_that_the_model_does_not_name_are_not_guessed() {
    let desk = Desk::new();
    desk.copy("torch/bare.pt", "m.pt");
    desk.copy("slide/slide.npy", "d/a.npy");
    desk.write("d/labels.csv", "slide_id,label\na,LUAD\n");
    desk.refuse("evaluate --root d --model m.pt", "name the classes with --classes");
    let results = desk
        .succeed("evaluate --root d --model m.pt --classes LUAD,LSCC --json --device cpu")
        .json();
    assert_eq!(json!([results["slides"][0]["label"], results["auc"]]), json!(["LUAD", null]));
}

#[test]
fn dataset_info_counts_bags_and_names_problems() {
    let desk = Desk::new();
    desk.torchmil_cohort("d", 16);
    desk.write("d/patches_512/features/features_UNI/extra.npy", npy(bag(0, 0), WIDTH));
    let report = desk.succeed("dataset info --root d --json").json();
    let patches = json!({"min": 12, "median": 12, "mean": 12.0, "max": 12});
    assert_eq!(
        report["splits"]["test"],
        json!({"bags": 4, "patients": 2, "classes": [2, 2], "patches": patches})
    );
    assert_eq!(
        json!([report["bags"], report["features"], report["unlabelled"]]),
        json!([17, WIDTH, ["extra"]])
    );

    desk.write("d/patches_512/coords/s5.npy", npy(vec![0_i32; 6], 2));
    let run = desk.run("dataset info --root d");
    assert!(
        !run.succeeded && run.stdout.contains("s5.npy: There are 12 feature rows but 3"),
        "{}",
        run.stdout
    );
}

#[test]
fn named_classes_cannot_be_swapped() {
    let desk = Desk::new();
    desk.flat_cohort("d", 12, &["normal", "tumour"]);
    desk.succeed(&format!("train --root d {SMALL} --epochs 1"));
    desk.refuse("evaluate --root d --classes tumour,normal", "classes are normal, tumour");
}

#[test]
fn splits_may_be_the_names_of_tables_or_of_folders() {
    let sizes = |desk: &Desk| {
        let report = desk.succeed("dataset info --root test --json").json();
        json!([report["splits"]["train"]["bags"], report["splits"]["test"]["bags"]])
    };
    let desk = Desk::new();
    for (slide, folder) in ["train", "train", "Test"].into_iter().enumerate() {
        desk.write(&format!("test/{folder}/{slide}.npy"), npy(bag(0, 0), WIDTH));
    }
    desk.write("test/all.csv", "slide_id,label\n0,a\n1,b\n2,a\n");
    assert_eq!(sizes(&desk), json!([2, 1]));
    desk.write("test/train_labels.csv", "slide_id,label\n0,a\n");
    desk.write("test/test.csv", "slide_id,label\n1,b\n2,a\n");
    assert_eq!(sizes(&desk), json!([1, 2]));
}

#[test]
fn a_patients_label_goes_to_all_their_slides() {
    let desk = Desk::new();
    for slide in ["1", "2", "3", "TCGA-AA-0001-01Z", "TCGA-AA-0001-02Z"] {
        desk.write(&format!("d/{slide}.npy"), npy(bag(0, 0), WIDTH));
    }
    desk.write(
        "d/slide.csv",
        "FILENAME,PATIENT\n1.ome.tiff,2\n2.svs,2\n3.svs,1\nTCGA-AA-0001-01Z,TCGA-AA-0001\n",
    );
    desk.write("d/clini.csv", "PATIENT,label\n1,a\n2,b\nTCGA-AA-0001,b\n");
    let all = &desk.succeed("dataset info --root d --json").json()["splits"]["all"];
    assert_eq!(json!([all["patients"], all["classes"]]), json!([3, [1, 4]]));
}
