//! `milscope info` and `milscope crop` against OpenSlide and tifffile, a test for each slide.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::fs;
use std::path::Path;

use libtest_mimic::{Arguments, Trial};
use serde_json::Value;

use self::support::{Desk, expected, suites, text};

fn main() {
    libtest_mimic::run(&Arguments::from_args(), suites("slides", trials)).exit();
}

fn trials(suite: &str, root: &Path) -> Vec<Trial> {
    let expected = expected(root);
    let cases = |list: &str| expected[list].as_array().cloned().unwrap_or_default();
    let trial = |case: Value| {
        let root = root.to_owned();
        Trial::test(format!("{suite}/{}", text(&case["file"])), move || {
            let (desk, name) = (Desk::new(), text(&case["file"]));
            let bytes = fs::read(root.join(name)).unwrap();
            desk.write(name, &bytes);
            if let Some(word) = case["mentions"].as_str() {
                desk.write("renamed.tif", &bytes);
                desk.refuse(&format!("info {name} --json"), word);
                desk.refuse("crop renamed.tif --out a.png", word);
            } else {
                check_facts(&desk.succeed(&format!("info {name} --json")).json(), &case);
                check_regions(&desk, &root, &case);
            }
            Ok(())
        })
    };
    cases("slides").into_iter().chain(cases("refused")).map(trial).collect()
}

fn check_facts(info: &Value, case: &Value) {
    let sizes = |of: &Value| {
        let levels = of["levels"].as_array().unwrap().iter();
        Vec::from_iter(levels.map(|level| [level["width"].clone(), level["height"].clone()]))
    };
    assert_eq!(sizes(info), sizes(case));
    for axis in ["mpp_x", "mpp_y"] {
        let [actual, expected] = [info, case].map(|of| of[axis].as_f64().unwrap_or(-1.0));
        assert!((actual - expected).abs() < 1e-5, "{axis}: {actual}, not {expected}");
    }
}

fn check_regions(desk: &Desk, root: &Path, case: &Value) {
    for region in case["regions"].as_array().unwrap() {
        let options =
            ["level", "x", "y", "width", "height"].map(|key| format!("--{key} {}", region[key]));
        desk.succeed(&format!("crop {} {} --out a.png", text(&case["file"]), options.join(" ")));
        let [actual, expected] = [desk.path("a.png"), root.join(text(&region["png"]))]
            .map(|path| image::open(path).unwrap().into_rgb8());
        assert_eq!(actual.dimensions(), expected.dimensions());
        let errors = actual.iter().zip(expected.iter()).map(|(a, b)| f64::from(a.abs_diff(*b)));
        let error = errors.sum::<f64>() / actual.len() as f64;
        println!("{} is off by {error:.3}", region["png"]);
        assert!(
            if case["lossy"] == true { error < 2.0 } else { error == 0.0 },
            "{region}: {error}"
        );
    }
}
