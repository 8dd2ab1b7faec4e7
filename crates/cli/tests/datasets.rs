//! Whole folders, and scores that need no model.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use serde_json::{Value, json};

use self::support::{Desk, assert_close, numbers};

const BAG: &str = "slide/slide.npy";
const COORDS: &str = "slide/slide_coords.npy";

/// The name, label, split and patch size of each slide of the folder `d`, and the report.
fn predict(desk: &Desk) -> (Value, Value) {
    desk.copy("torch/bare.pt", "model.pt");
    let run = desk.run("predict --json --device cpu --model model.pt d");
    assert!(run.succeeded, "{}", run.stderr);
    let report = run.json();
    let slides = report["slides"].as_array().unwrap().iter();
    (slides.map(|s| json!([s["name"], s["label"], s["split"], s["patch_size"]])).collect(), report)
}

#[test]
fn torchmils_layout_pairs_by_folder_and_lists_what_is_left() {
    let desk = Desk::new();
    for name in ["E\u{301}te\u{301} 1.2", "b"] {
        desk.copy(BAG, &format!("d/patches_512/features/features_UNI/{name}.npy"));
    }
    desk.copy(COORDS, "d/patches_512/coords/\u{c9}t\u{e9} 1.2.npy");
    desk.copy(COORDS, "d/patches_512/coords/gone.npy");
    desk.copy("slide/slide_label.npy", "d/patches_512/labels/b.npy");
    desk.write("d/splits.csv", "bag_name,split\nb,TEST\n\u{c9}t\u{e9} 1.2,train\nabsent,train\n");
    for other in ["README.md", "log.txt", ".git/a.npy", "patches_512/labels/._b.npy"] {
        desk.write(&format!("d/{other}"), "not data");
    }

    let (slides, report) = predict(&desk);
    assert_eq!(
        slides,
        json!([["E\u{301}te\u{301} 1.2", null, "train", 256.0], ["b", "1", "test", null]])
    );
    assert_eq!(report["unpaired"], json!(["d/patches_512/coords/gone.npy"]));
    assert_eq!(desk.run("info d").fact("Splits"), "test (1), train (1)");
}

#[test]
fn clams_layout_gives_each_slide_once() {
    let desk = Desk::new();
    for file in ["h5_files/a.h5", "pt_files/a.pt", "patches/a.h5"] {
        desk.copy(&format!("clam/{file}"), &format!("d/{file}"));
    }
    desk.copy("torch/f16.pt", "d/results/s_0_checkpoint.pt");
    desk.write("d/process_list_autogen.csv", "slide_id,process,status\na.svs,0,processed\n");
    desk.write("d/tumor_vs_normal.csv", "case_id,slide_id,label\np,a,tumor_tissue\n");
    assert_eq!(predict(&desk).0, json!([["a", "tumor_tissue", null, 300.0]]));
}

#[test]
fn tridents_layout_pairs_patches_with_pickled_features() {
    let desk = Desk::new();
    desk.copy("bag/numpy.pt", "d/20x_256px_0px_overlap/features_uni_v1/a.1.pt");
    desk.copy("clam/patches/a.h5", "d/20x_256px_0px_overlap/patches/a.1_patches.h5");
    desk.write("d/20x_256px_0px_overlap/_logs_coords.txt", "a.1.svs: Coords generated\n");
    assert_eq!(predict(&desk).0, json!([["a.1", null, null, 300.0]]));
}

#[test]
fn a_folder_with_nothing_to_open_or_an_unreadable_table_of_labels_says_so() {
    let desk = Desk::new();
    desk.write("d/notes.txt", "nothing here");
    assert!(desk.run("predict d").stderr.contains("d: This folder holds no slides"));
    desk.write("d/labels.csv", "specimen,grade\na,1\n");
    assert!(desk.run("predict d").stderr.contains("`slide_id,label` for labels"));
}

#[test]
fn scores_need_no_model_but_features_do() {
    let desk = Desk::new();
    desk.copy("scores/a_blockmap.h5", "a_blockmap.h5");
    desk.write("b.csv", "x,y,score\n0,0,0.25\n64,0,0.75\n");
    let report = desk.run("predict a_blockmap.h5 b.csv --json --out maps").json();
    let [a, b] = [0, 1].map(|index| &report["slides"][index]);
    assert_close(
        &numbers(&a["scores"]),
        &Vec::from_iter((0..42).map(|n| f64::from(n) * 5.0 / 41.0 - 3.0)),
    );
    assert_eq!(
        json!([b["name"], b["scores"], b["patch_size"], b["probabilities"]]),
        json!(["b", [[0.25, 0.75]], 64.0, null])
    );
    assert!(desk.path("maps/a_attention.png").exists());

    desk.copy(BAG, "c.npy");
    let run = desk.run("predict c.npy");
    assert!(!run.succeeded && run.stderr.contains("give it with --model"));
}
