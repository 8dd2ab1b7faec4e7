//! `milscope ihc` against PyTorch and SciPy, and against DeepLIIF itself in the reference data.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::fs;
use std::path::Path;

use burn::tensor::{Device, Tensor, TensorData};
use libtest_mimic::{Arguments, Trial};
use milscope_formats::{Bytes, Contents};
use milscope_models::generative::Network;
use serde_json::{Value, json};

use self::support::pictures::{copy_folder, differences, panels, read};
use self::support::{
    Desk, Run, assert_close, expected, numbers, on_devices, options, read_array, suites, text,
};

const ON_GPU: [&str; 3] = ["published", "sdg", "student"];

fn main() {
    libtest_mimic::run(&Arguments::from_args(), suites("deepliif", trials)).exit();
}

fn trials(suite: &str, root: &Path) -> Vec<Trial> {
    let mut trials = Vec::new();
    let mut add =
        |kind: &str, cases: &[Value], on_gpu: &[&str], check| {
            trials.extend(cases.iter().flat_map(|case| {
                on_devices(&format!("{suite}/{kind}"), root, case, on_gpu, check)
            }));
        };
    let (all, scoring) = (
        expected(root),
        serde_json::from_slice::<Value>(&fs::read(root.join("scoring.json")).unwrap()).unwrap(),
    );
    add("score", scoring["cases"].as_array().unwrap(), &[], scores);
    add("test", all["tiles"].as_array().unwrap(), &ON_GPU, stains);
    if suite == "own" {
        add("train", all["trainings"].as_array().unwrap(), &ON_GPU, trains);
    } else {
        let named = |key: &str| [with(&all[key], &json!({ "name": key }))];
        add("test", &named("stitched"), &[], stitches);
        add("train", &named("discriminator"), &[], discriminates);
        add("train", &named("training"), &[], trains_on_a_real_strip);
        add("score", &[json!({ "name": "deconvolution" })], &[], deconvolves);
    }
    trials
}

fn with(case: &Value, more: &Value) -> Value {
    Value::from_iter([case, more].into_iter().flat_map(|own| own.as_object().unwrap().clone()))
}

/// Runs `milscope ihc` in the suite's folder. `DESK` stands for the desk's.
fn ihc(root: &Path, desk: &Desk, line: &str) -> Run {
    let words = Vec::from_iter(
        line.split_whitespace().map(|word| word.replace("DESK", desk.path("").to_str().unwrap())),
    );
    let run = Run::new(root, ["ihc"].into_iter().chain(words.iter().map(String::as_str)));
    assert!(run.succeeded, "{}", run.stderr);
    run
}

/// Python writes `0` where Rust writes `0.0`.
#[track_caller]
fn assert_same_scoring(actual: &Value, expected: &Value) {
    fn plain(value: &Value) -> Value {
        value.as_object().map_or(json!(value.as_f64()), |all| {
            all.iter().map(|(key, own)| (key.clone(), plain(own))).collect()
        })
    }
    assert_eq!(plain(actual), plain(expected));
}

fn scores(root: &Path, case: &Value, _: &str) {
    let desk = Desk::new();
    let [image, seg, marker] =
        ["image", "seg", "marker"].map(|key| match case[format!("{key}_panel")].as_u64() {
            Some(panel) => {
                panels(&root.join(text(&case["strip"])), &[panel as u32])
                    .save(desk.path(&format!("{key}.png")))
                    .unwrap();
                format!("DESK/{key}.png")
            }
            None => text(&case[key]).to_owned(),
        });
    let spelt = case["options"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, own)| (key.clone(), own.to_string().replace('"', "")));
    let (gates, resolution) = (
        options(&json!({ "settings": Value::from_iter(spelt) })).join(" "),
        text(&case["resolution"]),
    );
    let line = format!(
        "score --image {image} --seg {seg} --marker {marker} --resolution {resolution} {gates} --json --geojson --output-dir DESK"
    );
    assert_same_scoring(&ihc(root, &desk, &line).json(), &case["scoring"]);

    let stem = Path::new(&image).file_stem().unwrap().display();
    let features =
        desk.json(&format!("{stem}_SegCells.geojson"))["features"].as_array().unwrap().clone();
    let positives =
        features.iter().filter(|own| own["properties"]["classification"]["name"] == "Positive");
    assert_eq!(
        [features.len(), positives.count()].map(Value::from),
        ["num_total", "num_pos"].map(|key| case["scoring"][key].clone())
    );
    for feature in &features {
        let rings = feature["geometry"]["coordinates"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|own| own.as_array().unwrap());
        let doubled = |ring| {
            numbers(ring).array_windows().step_by(2).map(|[x, y, u, v]| x * v - u * y).sum::<f64>()
        };
        assert_close(
            &[rings.map(doubled).sum::<f64>().abs() / 2.0],
            &numbers(&feature["properties"]["measurements"]["Area px^2"]),
        );
    }
    if let Some(path) = case["refined_png"].as_str() {
        let [own, theirs] =
            [desk.path(&format!("{stem}_SegRefined.png")), root.join(path)].map(|path| read(&path));
        assert!(
            differences(&own, &theirs).filter(|&difference| difference > 0).count()
                < own.len() / 50
        );
    }
    if let Some(path) = case["cells_json"].as_str() {
        let theirs: Value = serde_json::from_slice(&fs::read(root.join(path)).unwrap()).unwrap();
        let counted = theirs["cells"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|cell| cell["size"].as_u64() > case["scoring"]["size_thresh"].as_u64());
        let own = features.iter().flat_map(|own| {
            ["Area px^2", "Marker max"].map(|key| own["properties"]["measurements"][key].as_f64())
        });
        assert!(own.eq(counted.flat_map(|cell| ["size", "marker"].map(|key| cell[key].as_f64()))));
    }
}

#[track_caller]
fn assert_same_picture(actual: &Path, expected: &Path) {
    assert!(differences(&read(actual), &read(expected)).max() <= Some(1), "{}", expected.display());
}

fn stains(root: &Path, case: &Value, device: &str) {
    let (desk, [model, image]) = (Desk::new(), ["model", "image"].map(|key| text(&case[key])));
    let (stem, outputs) =
        (Path::new(image).file_stem().unwrap().display(), case["outputs"].as_array().unwrap());
    let parts =
        outputs.iter().any(|own| own["upstream_name"].is_null()).then_some("--seg-intermediate");
    let flags =
        Vec::from_iter(case["flags"].as_array().unwrap().iter().map(text).chain(parts)).join(" ");
    let tile = &case["tile_size"];
    ihc(
        root,
        &desk,
        &format!(
            "test --model-dir {model} --input-dir {image} --output-dir DESK --tile-size {tile} {flags} --raw --device {device}"
        ),
    );

    let [x, y, width, height] =
        ["x", "y", "width", "height"].map(|key| case["raw_crop"][key].as_u64().unwrap() as usize);
    for output in outputs {
        let name = output["upstream_name"].as_str().unwrap_or_else(|| text(&output["net"]));
        let raw = desk.array(&format!("{stem}_0_0.safetensors"), name);
        let side = (raw.len() / 3).isqrt();
        let crop = raw
            .chunks(side * side)
            .flat_map(|plane| plane.chunks(side).skip(y).take(height))
            .flat_map(|row| &row[x..][..width]);
        let theirs = read_array(&root.join(text(&output["npy"])), "");
        assert_close(
            &Vec::from_iter(crop.map(|&own| f64::from(own))),
            &Vec::from_iter(theirs.into_iter().map(f64::from)),
        );
        if let Some(png) = output["png"].as_str() {
            assert_same_picture(&desk.path(&format!("{stem}_{name}.png")), &root.join(png));
        }
    }
    if case["scoring"].is_object() {
        assert_same_scoring(&desk.json(&format!("{stem}.json")), &case["scoring"]);
    }
}

fn stitches(root: &Path, case: &Value, _: &str) {
    let (desk, [model, image]) = (Desk::new(), ["model", "image"].map(|key| text(&case[key])));
    let (region, tile) = (
        ["x", "y", "width", "height"].map(|key| case["crop"][key].to_string()).join(","),
        &case["tile_size"],
    );
    ihc(
        root,
        &desk,
        &format!(
            "test --model-dir {model} --input-dir {image} --output-dir DESK --tile-size {tile} --region {region} --seg-only"
        ),
    );
    assert_same_picture(&desk.path("ROI_7_Seg.png"), &root.join(text(&case["png"])));
    let mut scoring = desk.json("ROI_7.json");
    let area = scoring.as_object_mut().unwrap().remove("area").unwrap();
    assert_eq!(area["corner"], json!([case["crop"]["x"], case["crop"]["y"]]));
    assert_same_scoring(&scoring, &case["scoring"]);
}

fn discriminates(root: &Path, case: &Value, _: &str) {
    let (device, strip) = (Device::flex(), root.join(text(&case["strip"])));
    let checkpoint =
        Contents::open(&Bytes::new(fs::read(root.join(text(&case["weights"]))).unwrap())).unwrap();
    let each = numbers(&case["panels"]).into_iter().map(|panel| {
        let values = Vec::from_iter(
            panels(&strip, &[panel as u32]).iter().map(|&level| f32::from(level) / 127.5 - 1.0),
        );
        Tensor::from_data(TensorData::new(values, [1, 512, 512, 3]), &device)
    });
    let logits =
        Network::load(&checkpoint, &device).unwrap().forward(Tensor::cat(each.collect(), 3), None);
    let theirs = read_array(&root.join(text(&case["npy"])), "");
    assert_close(
        &Vec::from_iter(logits.into_data().iter::<f64>()),
        &Vec::from_iter(theirs.into_iter().map(f64::from)),
    );
}

#[track_caller]
fn assert_within(share: f64, actual: impl Fn(&str) -> f64, expected: &Value) {
    for (name, expected) in expected.as_object().unwrap() {
        let (actual, expected) = (actual(name), expected.as_f64().unwrap());
        assert!((actual / expected - 1.0).abs() < share, "{name} is {actual}, not {expected}");
    }
}

/// Each step is a run of its own, so the second shows that the optimisers' states are kept too.
fn trains(root: &Path, case: &Value, device: &str) {
    let (desk, flags) = (Desk::new(), text(&case["flags"]));
    let train = |name: &str, epochs: usize, more: &str| {
        if epochs == 1 {
            copy_folder(&root.join(text(&case["model"])), &desk, name);
        }
        let line = format!(
            "train --checkpoints-dir DESK --name {name} --continue-train --no-dropout --no-flip --n-epochs {epochs} --n-epochs-decay 0"
        );
        ihc(root, &desk, &format!("{line} {flags} {more} --device {device}"));
        let losses = desk.json(&format!("{name}/losses.json"))[epochs - 1].clone();
        move |name: &str| losses[name].as_f64().unwrap()
    };
    assert_within(1e-3, train("run", 1, ""), &case["step_1"]);
    // After one step with a momentum of a half, Adam's first moments are half the gradients.
    let norm = |name: &str| {
        let state = Contents::open(&Bytes::new(
            fs::read(desk.path(&format!("run/latest_{name}.adam"))).unwrap(),
        ))
        .unwrap();
        let halves = state.arrays.values().step_by(2).flat_map(|own| own.to_f64().unwrap());
        2.0 * halves.map(|half| half * half).sum::<f64>().sqrt()
    };
    assert_within(0.02, norm, &case["step_1_gradient_norms"]);
    assert_within(1e-3, train("run", 2, ""), &case["step_2"]);
    if case["without_update"].is_object() {
        assert_within(1e-3, train("still", 1, "--lr-g 0 --lr-d 0"), &case["without_update"]);
    }
}

fn trains_on_a_real_strip(root: &Path, case: &Value, device: &str) {
    let (data, chosen) = (
        Desk::new(),
        ["input", "targets", "mask"].iter().flat_map(|key| numbers(&case["panels"][key])),
    );
    fs::create_dir(data.path("train")).unwrap();
    panels(&root.join(text(&case["strip"])), &Vec::from_iter(chosen.map(|panel| panel as u32)))
        .save(data.path("train/strip.png"))
        .unwrap();
    let flags = format!("--dataroot {} --ngf 2 --ndf 2", data.path("").display());
    trains(root, &with(case, &json!({ "flags": flags })), device);
}

/// The manual's table has its counts, and those of the annotations.
fn deconvolves(root: &Path, _: &Value, _: &str) {
    for name in ["22_2", "34_3", "6_2", "799_2"] {
        let [own, truth] = [String::new(), format!("--seg tiles/{name}_truth.png")].map(|seg| {
            ihc(
                root,
                &Desk::new(),
                &format!("score --image tiles/{name}.png {seg} --resolution 40x --json"),
            )
            .json()
        });
        let cells = [truth, own].map(|one| {
            format!("{} of {}, {}%", one["num_pos"], one["num_total"], one["percent_pos"])
        });
        let row = format!("| {name} | {} |", cells.join(" | "));
        assert!(include_str!("../../../docs/ihc.md").contains(&row), "{row}");
    }
}
