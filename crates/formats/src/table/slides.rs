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
    (header.has(Column::Slide) && has_facts) || split_columns(header).len() > 1
}

/// Each slide's name, and what the table says of it.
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
        if slide.is_some() {
            let facts = Facts {
                label: cell(label).map(tidy_label),
                split: cell(split).map(str::to_lowercase),
                case: cell(case).map(str::to_owned),
            };
            slides.extend(cell(slide).map(|name| (name.to_owned(), facts)));
        } else {
            slides.extend(split_columns.iter().filter_map(|&(position, split)| {
                let facts = Facts { split: Some(split.to_owned()), ..Facts::default() };
                Some((cell(Some(position))?.to_owned(), facts))
            }));
        }
    }
    Ok(slides)
}

fn split_columns(header: &Header) -> Vec<(usize, &'static str)> {
    let position = |split| Some((header.names.iter().position(|name| name == split)?, split));
    SPLITS.into_iter().filter_map(position).collect()
}

/// A class number loses the decimals that a column with gaps is saved with: `1.0` is `1`.
fn tidy_label(label: &str) -> String {
    match label.split_once(['.', ',']) {
        Some((whole, zeros)) if whole.parse::<u32>().is_ok() && matches!(zeros, "0" | "00") => {
            whole
        }
        _ => label,
    }
    .to_owned()
}
