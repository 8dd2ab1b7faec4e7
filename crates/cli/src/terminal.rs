//! Text from files, and what is wrong with them, made fit for a terminal.

use milscope_core::file::{Entry, Problem};
use milscope_core::settings::Setting;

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
