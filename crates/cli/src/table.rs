//! Results for a person at a terminal.

use std::io::{self, Write};
use std::time::Duration;

use milscope_core::prediction::Prediction;
use milscope_core::settings::Key;
use milscope_core::words;

use crate::terminal::{self, printable};

const HEADER: [&str; 7] =
    ["Slide", "Patches", "Prediction", "Probability", "90% of attention in", "Label", "Split"];

/// A row for each slide.
#[derive(Default)]
pub struct Summary {
    rows: Vec<[String; HEADER.len()]>,
    /// The model and the engine, once a slide has needed them.
    run: Option<String>,
}

impl Summary {
    /// Adds a slide.
    pub fn push(&mut self, prediction: &Prediction) {
        let (verdict, probability) = match prediction.verdict() {
            Some((title, value)) if prediction.top_class().is_none() => {
                (Some(format!("{title} {value}")), None)
            }
            verdict => verdict.unzip(),
        };
        let attention = &prediction.branches[prediction.main_branch()];
        let label = prediction.facts.label.as_ref().map(|label| match prediction.is_correct() {
            Some(true) => format!("{label} (agrees)"),
            Some(false) => format!("{label} (differs)"),
            None => label.clone(),
        });
        let cells = [
            Some(prediction.name.clone()),
            Some(words::grouped(prediction.patches() as u64)),
            verdict,
            probability,
            attention.patches_holding(0.9).map(words::patches),
            label,
            prediction.facts.split.clone(),
        ];
        self.rows.push(cells.map(Option::unwrap_or_default));
        if let Some(model) = prediction.model() {
            // The summary says what the output is.
            let shown = model
                .settings
                .iter()
                .filter(|setting| !matches!(setting.key, Key::Output | Key::OtherEncoders));
            let settings = shown.filter_map(|setting| {
                Some(format!("{} {}", setting.key.title().to_lowercase(), setting.value.as_ref()?))
            });
            let parts = [model.summary()]
                .into_iter()
                .chain(settings)
                .chain([prediction.engine.to_string()]);
            self.run = Some(printable(&Vec::from_iter(parts).join(" · ")));
        }
    }

    /// Writes the table without its empty columns, then a line on the run.
    pub fn write(&self, mut out: impl Write, elapsed: Duration) -> io::Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let is_used = |&column: &usize| self.rows.iter().any(|row| !row[column].is_empty());
        let used: Vec<_> = (0..HEADER.len()).filter(is_used).collect();
        let header = used.iter().map(|&column| HEADER[column].to_owned());
        let rows =
            self.rows.iter().map(|row| used.iter().map(|&column| row[column].clone()).collect());
        let table = terminal::table(header, rows, |column| matches!(used[column], 1 | 3 | 4));
        let run = self.run.as_deref().unwrap_or("Scores as given");
        writeln!(out, "{table}\n\n{run} · {}", words::duration(elapsed))
    }
}
