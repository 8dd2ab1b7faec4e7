//! Runs the `milscope` binary.

#![allow(clippy::unwrap_used, reason = "tests")]
#![allow(dead_code, reason = "each test program uses some of this")]

pub mod cohort;
pub mod pictures;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Trial;
use milscope_formats::{Bytes, Contents};
use serde_json::Value;
use tempfile::TempDir;

/// The project's own suite of synthetic files.
pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/mil")
}

/// The trials of the project's own folder of this name, and of the reference data's if that is there.
pub fn suites(folder: &str, trials: fn(&str, &Path) -> Vec<Trial>) -> Vec<Trial> {
    let mut all = trials("own", &fixtures().with_file_name(folder));
    all.extend(match std::env::var_os("MILSCOPE_REFERENCE_DATA") {
        Some(data) => trials("reference", &Path::new(&data).join(folder)),
        None => vec![Trial::test("reference", || Err("no data".into())).with_ignored_flag(true)],
    });
    all
}

/// A case's trial on the CPU, and on a GPU too if its name is among `on_gpu`.
pub fn on_devices(
    suite: &str,
    root: &Path,
    case: &Value,
    on_gpu: &[&str],
    check: fn(&Path, &Value, &str),
) -> Vec<Trial> {
    let name = text(&case["name"]);
    let trial = |device: &'static str| {
        let (root, case) = (root.to_owned(), case.clone());
        let trial = Trial::test(format!("{suite}/{name}/{device}"), move || {
            check(&root, &case, device);
            Ok(())
        });
        trial.with_ignored_flag(device != "cpu" && std::env::var_os("MILSCOPE_TEST_GPU").is_none())
    };
    ["cpu"].into_iter().chain(on_gpu.contains(&name).then_some("gpu")).map(trial).collect()
}

/// What other software gave for a suite of slides or of encoders.
pub fn expected(root: &Path) -> Value {
    serde_json::from_slice(&fs::read(root.join("expected.json")).unwrap()).unwrap()
}

/// The cases of a suite.
pub fn cases(root: &Path) -> Vec<Value> {
    serde_json::from_slice(&fs::read(root.join("cases.json")).unwrap()).unwrap()
}

/// A case's settings, as options.
pub fn options(case: &Value) -> Vec<String> {
    let settings = case["settings"].as_object().into_iter().flatten();
    settings.map(|(key, value)| format!("--{}={}", key.replace('_', "-"), text(value))).collect()
}

/// A JSON value that is text.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// An empty folder to work in.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn copy(&self, fixture: &str, name: &str) {
        self.write(name, fs::read(fixtures().join(fixture)).unwrap());
    }

    /// The numbers of one of a file's arrays.
    pub fn array(&self, name: &str, array: &str) -> Vec<f32> {
        read_array(&self.path(name), array)
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        command(self.0.path(), line.split_whitespace())
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    #[track_caller]
    pub fn succeed(&self, line: &str) -> Run {
        let run = self.run(line);
        assert!(run.succeeded, "{}", run.stderr);
        run
    }

    #[track_caller]
    pub fn refuse(&self, line: &str, cause: &str) {
        let run = self.run(line);
        assert!(!run.succeeded && run.stderr.contains(cause), "{}", run.stderr);
    }
}

fn command<'a>(folder: &Path, arguments: impl IntoIterator<Item = &'a str>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_milscope"));
    command.current_dir(folder).args(arguments);
    command
}

/// The numbers of one of a file's arrays. That of a `.npy` has the empty name.
pub fn read_array(file: &Path, array: &str) -> Vec<f32> {
    let contents = Contents::open(&Bytes::new(fs::read(file).unwrap())).unwrap();
    contents.arrays[array].to_f32().unwrap()
}

/// What a run printed, and whether it succeeded.
pub struct Run {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Runs `milscope` in `folder`.
    pub fn new<'a>(folder: &Path, arguments: impl IntoIterator<Item = &'a str>) -> Self {
        Self::of(&mut command(folder, arguments))
    }

    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|o| String::from_utf8(o).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Self { succeeded: output.status.success(), stdout, stderr }
    }

    /// What `milscope info` says under `name`.
    pub fn fact(&self, name: &str) -> &str {
        let mut facts = self.stdout.lines().filter_map(|line| line.trim().split_once("  "));
        facts.find(|(other, _)| *other == name).map_or("", |(_, value)| value.trim())
    }

    /// The report.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no report: {}", self.stderr))
    }
}

/// The numbers of a JSON value, however deeply they are nested.
pub fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(values) => values.iter().flat_map(numbers).collect(),
        value => value.as_f64().into_iter().collect(),
    }
}

/// Asserts that two lists agree within 1e-4.
#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64]) {
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!((actual - expected).abs() < 1e-4, "{actual} is not {expected}, at {index}");
    }
}
