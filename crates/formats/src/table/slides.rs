//! Tables with a row for each slide.

use milscope_core::catalog::Facts;

use super::columns::Column;
use super::{Header, Row, Table};
use crate::Result;

/// CLAM lists the slides of each split in a column of its own.
const SPLITS: [&str; 3] = ["train", "val", "test"];

/// What spreadsheets, R and pandas write for a missing value.
const MISSING: [&str; 6] = ["", "na", "n/a", "#n/a", "nan", "null"];

/// Whether a header is that of such a table.
pub(super) fn fits(header: &Header) -> bool {
    let has_facts = header.has(Column::Label) || header.has(Column::Split);
    let (has_slide, has_case) = (header.has(Column::Slide), header.has(Column::Case));
    ((has_slide || has_case) && has_facts)
        || (has_slide && has_case)
        || split_columns(header).len() > 1
}

/// Each slide's name, and what the table says of it. A row for a whole patient has no name.
pub(super) fn read(table: &Table) -> Result<Vec<(String, Facts)>> {
    let (slide, label) = (table.position(Column::Slide)?, table.position(Column::Label)?);
    let (split, case) = (table.position(Column::Split)?, table.position(Column::Case)?);
    let split_columns = split_columns(&table.header);

    let mut slides = Vec::new();
    for row in table.rows() {
        table.check_width(&row)?;
        let Row(_, cells) = row;
        let cell = |position: Option<usize>| {
            cells.get(position?).filter(|cell| !MISSING.contains(&&*cell.to_lowercase()))
        };
        if slide.or(case).is_some() {
            let facts = Facts {
                label: cell(label).map(tidy_number),
                split: cell(split).map(str::to_lowercase),
                case: cell(case).map(tidy_number),
            };
            let name = if slide.is_some() { cell(slide) } else { cell(case).map(|_| "") };
            slides.extend(name.map(|name| (name.to_owned(), facts)));
        } else {
            slides.extend(split_columns.iter().filter_map(|&(position, split)| {
                let facts = Facts { split: Some(split.to_owned()), ..Facts::default() };
                // CLAM writes each table of splits again, with a row of booleans for each slide.
                let name = match cell(Some(position))? {
                    "True" | "TRUE" => cell(Some(0))?,
                    "False" | "FALSE" => return None,
                    name => name,
                };
                Some((tidy_number(name), facts))
            }));
        }
    }
    Ok(slides)
}

fn split_columns(header: &Header) -> Vec<(usize, &'static str)> {
    let position = |split| Some((header.names.iter().position(|name| name == split)?, split));
    SPLITS.into_iter().filter_map(position).collect()
}

/// A whole number loses the decimals that a column with gaps is saved with: `1.0` is `1`.
fn tidy_number(cell: &str) -> String {
    match cell.split_once(['.', ',']) {
        Some((whole, zeros)) if whole.parse::<u32>().is_ok() && matches!(zeros, "0" | "00") => {
            whole
        }
        _ => cell,
    }
    .to_owned()
}
