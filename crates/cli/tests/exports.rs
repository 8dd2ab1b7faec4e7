//! What `milscope predict --out` writes, and what pictures, annotations and saved work add to it.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::BufReader;

use serde_json::{Value, json};

use self::support::{Desk, assert_close, fixtures, numbers};

const PREDICT: &str = "predict --device cpu --model model.safetensors --out out";
const TISSUE: [u8; 4] = [214, 140, 190, 255];

fn desk() -> Desk {
    let desk = Desk::new();
    desk.copy("slide/model.safetensors", "model.safetensors");
    for name in ["slide.npy", "slide_coords.npy"] {
        desk.copy(&format!("slide/{name}"), &format!("in/{name}"));
    }
    for name in ["slide.png", "slide.geojson", "slide.xml"] {
        desk.copy(&format!("../inspection/{name}"), name);
    }
    desk
}

fn column(desk: &Desk, table: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(desk.path(table)).unwrap();
    reader
        .deserialize()
        .map(|row: csv::Result<HashMap<String, String>>| row.unwrap()[name].clone())
        .collect()
}

/// The number of pixels of each colour.
fn areas(desk: &Desk, figure: &str) -> HashMap<[u8; 4], usize> {
    let mut reader = png::Decoder::new(BufReader::new(File::open(desk.path(figure)).unwrap()))
        .read_info()
        .unwrap();
    assert_eq!(reader.info().pixel_dims.unwrap().xppu, 11_811, "300 dots an inch");
    let (mut bytes, mut areas) = (vec![0; reader.output_buffer_size().unwrap()], HashMap::new());
    reader.next_frame(&mut bytes).unwrap();
    for run in bytes.as_chunks().0.chunk_by(PartialEq::eq) {
        *areas.entry(run[0]).or_default() += run.len();
    }
    areas
}

fn features(desk: &Desk, kind: &str) -> Vec<Value> {
    let all = desk.json("out/slide_attention.geojson")["features"].as_array().unwrap().clone();
    all.into_iter().filter(|feature| feature["properties"]["objectType"] == kind).collect()
}

/// By the shoelace formula, in which holes count against their polygon.
fn area(geometry: &Value) -> f64 {
    let polygons: Vec<Vec<Vec<[f64; 2]>>> =
        serde_json::from_value(geometry["coordinates"].clone()).unwrap();
    let sides = polygons.iter().flatten().flat_map(|ring| ring.array_windows());
    sides.map(|[a, b]| (a[0] * b[1] - a[1] * b[0]) / 2.0).sum::<f64>().abs()
}

#[test]
fn patches_have_pytorchs_evidence_under_the_names_given() {
    let desk = desk();
    desk.succeed(&format!("{PREDICT} in --classes benign,tumour --export patches"));
    let expected: Value =
        serde_json::from_slice(&fs::read(fixtures().join("../inspection/expected.json")).unwrap())
            .unwrap();
    for (header, name) in [("evidence_tumour", "evidence"), ("alone_tumour", "alone")] {
        let values = column(&desk, "out/slide_attention.csv", header);
        assert_close(
            &Vec::from_iter(values.iter().map(|value| value.parse().unwrap())),
            &numbers(&expected[name]),
        );
    }
    desk.refuse(&format!("{PREDICT} in --classes a,A"), "a different name for each");
    desk.refuse(&format!("{PREDICT} in --class tumour"), "no class tumour");
}

#[test]
fn qupath_and_asap_annotations_label_the_same_patches() {
    let desk = desk();
    for file in ["slide.geojson", "slide.xml"] {
        desk.succeed(&format!("{PREDICT} in {file} --export patches"));
        let annotations = column(&desk, "out/slide_attention.csv", "annotation");
        let tumour = Vec::from_iter((0..42).filter(|&patch| annotations[patch] == "Tumor"));
        assert_eq!(tumour, [0, 1, 3, 4, 5, 6, 7, 8, 9], "{file}");
    }
}

#[test]
fn geojson_has_a_tile_for_each_patch_and_hot_regions_of_their_patches_area() {
    let desk = desk();
    let report = desk.succeed(&format!("{PREDICT} in --export geojson --json")).json();
    let tiles = features(&desk, "tile");
    let of_tiles = |pointer| {
        Vec::from_iter(tiles.iter().flat_map(|tile| numbers(tile.pointer(pointer).unwrap())))
    };
    assert_close(
        &of_tiles("/properties/measurements/Raw score"),
        &numbers(&report["slides"][0]["scores"]),
    );
    assert_close(&of_tiles("/geometry/coordinates/0/0"), &numbers(&report["slides"][0]["coords"]));
    assert_eq!(tiles[0]["geometry"]["coordinates"][0][2], json!([1256.0, 3256.0]));

    let regions = features(&desk, "annotation");
    let patches =
        |region: &Value| region["properties"]["measurements"]["Patches"].as_f64().unwrap();
    assert_close(&[regions.iter().map(patches).sum()], &[5.0]);
    for region in &regions {
        assert_close(&[area(&region["geometry"]) / 256.0 / 256.0], &[patches(region)]);
        assert_eq!(numbers(&region["properties"]["classification"]["color"]).len(), 3);
    }
}

#[test]
fn micrometres_go_to_qupath_only_with_a_resolution() {
    let desk = desk();
    desk.copy("bag/stamp-tile_size_um.h5", "slide.h5");
    desk.refuse(&format!("{PREDICT} slide.h5 --export geojson"), "micrometres per pixel");
    assert!(!desk.path("out/slide_attention.geojson").exists());

    let report =
        desk.succeed(&format!("{PREDICT} slide.h5 --export geojson --mpp 0.25 --json")).json();
    let in_pixels =
        Vec::from_iter(numbers(&report["slides"][0]["coords"][7]).iter().map(|at| 4.0 * at));
    assert_close(
        &numbers(&features(&desk, "tile")[7]["geometry"]["coordinates"][0][0]),
        &in_pixels,
    );
}

#[test]
fn names_that_look_like_formulas_stay_text() {
    let desk = desk();
    desk.copy("slide/slide.npy", "=1+1.npy");
    desk.write("labels.csv", "slide_id,label\n=1+1,@SUM(A1)\n");
    desk.succeed(&format!("{PREDICT} =1+1.npy labels.csv --classes=-a,+b --export slides,report"));
    let cell = |name| column(&desk, "out/predictions.csv", name).remove(0);
    assert_eq!([cell("slide_id"), cell("truth")], ["'=1+1", "'@SUM(A1)"]);
    assert!(["'-a", "'+b"].contains(&&*cell("predicted")));
    let slide = &desk.json("out/report.json")["slides"][0];
    assert_close(&[cell("p_+b").parse().unwrap()], &numbers(&slide["probabilities"])[1..]);
}

#[test]
fn a_picture_is_aligned_under_the_patches_and_microns_give_a_scale_bar() {
    let desk = desk();
    let draw = |options: &str| {
        desk.succeed(&format!("{PREDICT} in slide.png --export figure --layer evidence {options}"));
        areas(&desk, "out/slide_evidence.png")
    };
    let (bare, covered) = (draw("--opacity 0"), draw("--opacity 1 --mpp 0.5"));
    // The patches span 2,668 px in 2,000 of the figure's.
    let patches = 42.0 * (256.0 * 2000.0 / 2668.0_f64).powi(2);
    assert!((bare[&TISSUE] as f64 / patches - 1.0).abs() < 0.05, "{}", bare[&TISSUE]);
    assert!(covered[&TISSUE] < bare[&TISSUE] / 50, "only the gaps between patches are left");
    assert!(!draw("--opacity 0 --picture-scale 24").contains_key(&TISSUE), "it is out of view");

    // 200 µm are 400 px of the slide and 300 of the figure, in a bar 12 thick.
    assert_eq!([bare.get(&[0, 0, 0, 255]), covered.get(&[0, 0, 0, 255])], [None, Some(&3600)]);
}

#[test]
fn a_bad_extra_fails_the_run_only_if_it_was_named_and_never_fails_its_slide() {
    let desk = desk();
    desk.write("in/slide.jpg", b"\xff\xd8\xff and no more");
    desk.write("in/slide.geojson", r#"{"type": "FeatureCollection", "features": [{"#);
    desk.write("in/config.json", "{}");
    desk.copy("../inspection/slide.png", "in/masks/slide.png");
    desk.copy("../inspection/slide.png", "in/logo.png");
    let warnings = desk.succeed(&format!("{PREDICT} in")).stderr;
    assert_eq!(warnings.lines().filter(|line| line.starts_with("warning: in/slide.")).count(), 2);
    assert_eq!(warnings.lines().count(), 2, "{warnings}");

    let run = desk.run(&format!(
        "{PREDICT} in/slide.npy in/slide_coords.npy in/slide.geojson --json --export patches"
    ));
    assert!(!run.succeeded);
    assert_eq!(
        [&run.json()["slides"][0]["name"], &run.json()["errors"][0]["file"]],
        ["slide", "in/slide.geojson"]
    );
}

#[test]
fn a_layer_that_a_model_lacks_is_refused_with_the_reason() {
    let desk = desk();
    desk.copy("family/trident.safetensors", "model.safetensors");
    desk.refuse(&format!("{PREDICT} in --layer evidence"), "not one linear layer");
}

#[test]
fn work_saved_in_format_1_opens_whole() {
    let desk = desk();
    desk.copy("../saved-work/format-1.milscope.json", "work.json");
    let report = desk.succeed(&format!("{PREDICT} in work.json --export all --json")).json();
    assert_eq!(report["slides"][0]["classes"], json!(["Benign", "Tumeur"]));
    assert_close(&numbers(&report["slides"][0]["coords"][0]), &[3000.0, 1000.0]);
    assert_eq!(column(&desk, "out/predictions.csv", "note"), ["Nécrose, \"central\"\nsecond line"]);
    assert_eq!(column(&desk, "out/predictions.csv", "threshold"), ["p_Tumeur >= 0.25"]);
    let region = features(&desk, "annotation").pop().unwrap();
    assert_eq!(region["properties"]["name"], "Margin");
    assert_close(&[area(&region["geometry"]) / 256.0 / 256.0], &[8.0]);
    assert!(areas(&desk, "out/slide_evidence.png").contains_key(&[0, 0, 0, 255]), "a scale bar");

    // The names are for those weights, not for whatever has that file's name.
    desk.copy("family/clam-sb.safetensors", "model.safetensors");
    let report =
        desk.succeed("predict --device cpu --model model.safetensors in work.json --json").json();
    assert_eq!(report["slides"][0]["classes"], json!(["0", "1"]));

    desk.write("work.json", r#"{"milscope_work": 2}"#);
    desk.refuse(&format!("{PREDICT} in work.json"), "a later Milscope");
}
