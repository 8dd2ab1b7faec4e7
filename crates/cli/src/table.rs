//! Results for a person at a terminal.

use std::io::{self, Write};
use std::time::Duration;

use comfy_table::{CellAlignment, Table, presets};
use milscope_core::prediction::{EngineKind, Prediction};
use milscope_core::words;

const HEADER: [&str; 6] =
    ["Slide", "Patches", "Prediction", "Probability", "90% of attention in", "Label"];

/// A row for each slide.
#[derive(Default)]
pub struct Summary {
    rows: Vec<[String; HEADER.len()]>,
    model: String,
    engine: EngineKind,
}

impl Summary {
    /// Adds a slide.
    pub fn push(&mut self, prediction: &Prediction) {
        let top = prediction.top_class();
        let attention = &prediction.branches[prediction.main_branch()];
        let label = prediction.label.as_ref().map(|label| match prediction.is_correct() {
            Some(true) => format!("{label} (agrees)"),
            Some(false) => format!("{label} (differs)"),
            None => label.clone(),
        });
        let cells = [
            Some(prediction.name.clone()),
            Some(words::grouped(prediction.patches() as u64)),
            top.map(|(class, _)| prediction.model.class_title(class)),
            top.map(|(_, probability)| words::probability(probability)),
            Some(words::patches(attention.patches_holding(0.9))),
            label,
        ];
        self.rows.push(cells.map(|cell| printable(&cell.unwrap_or_default())));
        self.model = prediction.model.summary();
        self.engine = prediction.engine;
    }

    /// Writes the table without its empty columns, then a line on the run.
    pub fn write(&self, mut out: impl Write, elapsed: Duration) -> io::Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let is_used = |&column: &usize| self.rows.iter().any(|row| !row[column].is_empty());
        let used: Vec<_> = (0..HEADER.len()).filter(is_used).collect();
        let mut table = Table::new();
        table.load_preset(presets::NOTHING);
        table.set_header(used.iter().map(|&column| HEADER[column]));
        table.add_rows((self.rows.iter()).map(|row| used.iter().map(|&column| &row[column])));
        for (column, index) in table.column_iter_mut().zip(used) {
            column.set_padding((0, 3));
            if matches!(index, 1 | 3 | 4) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        let (model, engine, time) = (&self.model, self.engine, words::duration(elapsed));
        writeln!(out, "{}\n\n{model} · {engine} · {time}", table.trim_fmt())
    }
}

/// Text from a file or its name, without the control characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
