//! What `milscope predict` prints and writes.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use self::support::{Run, assert_close, fixtures, numbers};

const SLIDE: &str = "slide/slide.npy slide/slide_coords.npy slide/slide_patch_labels.npy";

fn predict(model: &str, files: &str, out: Option<&Path>) -> Run {
    let out = out.into_iter().flat_map(|out| ["--out", out.to_str().unwrap()]);
    let command = ["predict", "--model", model].into_iter().chain(files.split(' '));
    Run::new(&fixtures(), command.chain(out))
}

fn listing(folder: &Path) -> BTreeSet<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    names.map(|name| name.into_string().unwrap()).collect()
}

#[test]
fn the_table_gives_the_reports_verdict() {
    let files = format!("{SLIDE} slide/slide_label.npy");
    let report = predict("slide/model.safetensors", &format!("{files} --json"), None).json();
    let positive = numbers(&report["slides"][0]["probabilities"])[1];
    let (class, agreement) = if positive >= 0.5 { ("1", "(agrees)") } else { ("0", "(differs)") };
    let probability = format!("{:.1}%", 100.0 * positive.max(1.0 - positive));

    let table = predict("slide/model.safetensors", &files, None).stdout;
    let row: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(row[..5], ["slide", "42", "Class", class, &probability]);
    assert_eq!(row.last(), Some(&agreement));
}

#[test]
fn slides_that_work_are_reported_beside_those_that_do_not() {
    let files = "bad/narrow.npy missing.npy slide/slide.npy npy/one_coords.npy --json";
    let run = predict("slide/model.safetensors", files, None);
    let report = run.json();
    assert!(!run.succeeded);
    assert_eq!(report["slides"][0]["name"], "slide");
    assert_eq!(report["errors"][0]["file"], "missing.npy");
    assert_eq!(report["errors"][1]["file"], "bad/narrow.npy");
    assert_eq!(report["unpaired"][0], "npy/one_coords.npy");
}

#[test]
fn the_model_may_be_among_the_files_but_another_may_not() {
    let model = "slide/model.safetensors";
    assert!(predict(model, "./slide/model.safetensors slide/slide.npy", None).succeeded);
    assert!(!predict(model, "family/clam-sb.safetensors slide/slide.npy", None).succeeded);
}

#[test]
fn the_csv_has_each_patchs_position_and_attention() {
    let out = tempfile::tempdir().unwrap();
    let run = predict("slide/model.safetensors", &format!("{SLIDE} --json"), Some(out.path()));
    let slide = &run.json()["slides"][0];

    let mut reader = csv::Reader::from_path(out.path().join("slide_attention.csv")).unwrap();
    let rows: Vec<HashMap<String, f64>> = reader.deserialize().map(Result::unwrap).collect();
    let columns = |names: &[&str]| -> Vec<f64> {
        rows.iter().flat_map(|row| names.iter().map(|&name| row[name])).collect()
    };
    let scores = numbers(&slide["scores"]);
    let total: f64 = scores.iter().map(|score| score.exp()).sum();
    let shares: Vec<_> = scores.iter().map(|score| score.exp() / total).collect();
    assert_close(&columns(&["x", "y"]), &numbers(&slide["coords"]));
    assert_close(&columns(&["score"]), &scores);
    assert_close(&columns(&["attention"]), &shares);
    assert_close(&[columns(&["label"]).iter().sum()], &[17.0]);
}

#[test]
fn the_figure_has_the_ground_truth_left_of_the_attention() {
    let out = tempfile::tempdir().unwrap();
    assert!(predict("slide/model.safetensors", SLIDE, Some(out.path())).succeeded);

    let file = BufReader::new(File::open(out.path().join("slide_attention.png")).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut bytes).unwrap().width as usize;
    let mut areas = [HashMap::new(), HashMap::new()];
    for (index, &pixel) in bytes.as_chunks::<4>().0.iter().enumerate() {
        *areas[index % width / (width / 2)].entry(pixel).or_insert(0.0) += 1.0;
    }

    let [truth, attention] = areas;
    let (tumour, normal) = (truth[&[220, 20, 60, 255]], truth[&[119, 136, 153, 255]]);
    let patch: f64 = (tumour + normal) / 42.0;
    assert!((tumour / patch - 17.0).abs() < 0.2, "{tumour} {normal}");
    let patches = attention.values().filter(|&&area| (area / patch - 1.0).abs() < 0.1);
    assert_eq!(patches.count(), 42);
}

#[test]
fn every_branch_and_every_namesake_gets_files_of_its_own() {
    let out = tempfile::tempdir().unwrap();
    let files = "npy/long.npy npy/fortran/long.npy npy/long_coords.npy --json";
    let report = predict("family/clam-mb.safetensors", files, Some(out.path())).json();
    let probabilities = numbers(&report["slides"][0]["probabilities"]);
    let top = (0..3).max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b])).unwrap();

    let others = (0..3).filter(|&class| class != top).map(|class| format!("_{class}.png"));
    let endings = others.chain([".png", ".csv"].map(String::from));
    let mut expected: BTreeSet<_> =
        endings.map(|ending| format!("long_attention{ending}")).collect();
    // The coordinates are in the first bag's folder, so the second has none and gets no picture.
    expected.insert("long-2_attention.csv".to_owned());
    assert_eq!(listing(out.path()), expected);
}
