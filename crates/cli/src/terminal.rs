//! What all commands print: messages, tables and progress.

use std::fmt::Display;
use std::io::{self, BufWriter, Write, stdout};

use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use milscope_core::file::{Entry, FileRef, Problem};
use milscope_core::prediction::Prediction;
use milscope_core::settings::Setting;
use serde::Serialize;

/// Text from a file or its name, without the control characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// Prints a problem on standard error, with the option that would put it right.
pub fn report(problem: &Problem) {
    eprintln!("error: {}", printable(&problem.to_string()));
    if let Some(setting) = &problem.setting {
        eprintln!("  hint: {}", printable(&usage(setting)));
    }
}

/// Warns of a file for which there was no slide.
pub fn report_unpaired(Entry { file, role }: &Entry) {
    eprintln!("warning: {}: {}; it went unused.", printable(&file.path), role.why_unpaired());
}

/// How to change a setting: `--activation relu | gelu`.
pub fn usage(Setting { key, value, options }: &Setting) -> String {
    let others: Vec<_> = options
        .iter()
        .map(String::as_str)
        .filter(|&option| Some(option) != value.as_deref())
        .collect();
    format!(
        "{} {}",
        key.flag(),
        if options.is_empty() { "NUMBER".to_owned() } else { others.join(" | ") }
    )
}

/// Warns of a result that should not be trusted.
pub fn report_doubt(Prediction { name, doubt, .. }: &Prediction) {
    if let Some(doubt) = doubt {
        eprintln!("warning: {}: {doubt}", printable(name));
    }
}

/// Tells of something that was decided for the user.
pub fn note(text: impl Display) {
    eprintln!("note: {}", printable(&text.to_string()));
}

/// Prints one line of JSON.
pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::new(stdout().lock());
    serde_json::to_writer(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// Columns without rules. Those that are `numeric` are aligned to the right.
pub fn table(
    header: impl IntoIterator<Item = String>,
    rows: impl Iterator<Item = Vec<String>>,
    numeric: impl Fn(usize) -> bool,
) -> String {
    let clean = |cells: Vec<String>| Vec::from_iter(cells.iter().map(|cell| printable(cell)));
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(clean(Vec::from_iter(header)))
        .add_rows(rows.map(clean));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 3));
        if numeric(index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

/// A bar with the time left, shown only if standard error is a terminal, and only until dropped.
pub fn progress_bar(title: &str, length: usize, unit: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template(
        "{msg} {wide_bar} {human_pos}/{human_len} {prefix}, {eta} left",
    )
    .expect("the template is valid");
    ProgressBar::new(length as u64)
        .with_style(style)
        .with_message(printable(title))
        .with_prefix(unit)
        .with_finish(ProgressFinish::AndClear)
}

/// Gives back a fault in a picture or in annotations, unless the file merely lay in a folder: then
/// it is only warned of.
pub fn unless_mere_warning(file: &FileRef, problem: Problem) -> Option<Problem> {
    if file.came_with_folder {
        eprintln!("warning: {}", printable(&problem.to_string()));
    }
    (!file.came_with_folder).then_some(problem)
}
