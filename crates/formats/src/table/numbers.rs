//! Numbers in cells, with a decimal point or a decimal comma.

use super::{Row, Table};
use crate::{Error, Result};

/// The numbers in some columns, row after row.
///
/// `1,234` could be a thousand or about one. It is read as a decimal only where another cell
/// shows that its mark is the decimal one, or where the mark is a point between commas.
pub(super) fn read(table: &Table, columns: &[usize]) -> Result<Vec<f64>> {
    let mut numbers = Vec::new();
    let mut marks = ['.', ','].map(|sign| Mark { sign, is_decimal: false, doubt: None });
    marks[0].is_decimal = table.header.separator != b';';
    for row in table.rows() {
        table.check_width(&row)?;
        let Row(line, cells) = row;
        for cell in columns.iter().map(|&column| cells.get(column).unwrap_or_default()) {
            let not_a_number = |_| Error::NotANumber { line, cell: excerpt(cell) };
            numbers.push(cell.replace(',', ".").replace('−', "-").parse().map_err(not_a_number)?);
            for mark in &mut marks {
                mark.observe(line, cell);
            }
        }
    }
    match marks.into_iter().find_map(|mark| mark.doubt.filter(|_| !mark.is_decimal)) {
        Some(doubt) => Err(doubt),
        None => Ok(numbers),
    }
}

struct Mark {
    sign: char,
    is_decimal: bool,
    /// About the first cell in which the mark might be grouping thousands.
    doubt: Option<Error>,
}

impl Mark {
    fn observe(&mut self, line: u64, cell: &str) {
        let Some((before, after)) = cell.trim_start_matches(['-', '−', '+']).split_once(self.sign)
        else {
            return;
        };
        let could_group =
            matches!(before.as_bytes(), [b'1'..=b'9', ..]) && before.len() <= 3 && after.len() == 3;
        if could_group {
            self.doubt.get_or_insert_with(|| Error::AmbiguousNumber { line, cell: excerpt(cell) });
        } else {
            self.is_decimal = true;
        }
    }
}

fn excerpt(cell: &str) -> String {
    cell.chars().take(40).collect()
}
