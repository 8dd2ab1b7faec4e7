//! Tables of text, as people and spreadsheets save them: coordinates, scores, labels and splits.

mod columns;
mod numbers;
mod slides;

use self::columns::Column;
use crate::text::decode;
use crate::{Array, Attribute, Bytes, Contents, Error, Result, limits};

/// In the order in which they are tried.
const SEPARATORS: [u8; 5] = *b",;\t| ";

/// The header may be this far down, below a title and the like.
const PREAMBLE_ROWS: usize = 30;

/// Whether `head` could start a table.
pub(crate) fn could_start(head: &[u8]) -> Result<bool> {
    Ok(!decode(head)?.chars().any(|c| c.is_control() && !c.is_whitespace()))
}

pub(crate) fn open(bytes: &Bytes) -> Result<Contents> {
    let head = decode(&bytes.head(64 << 10)?)?;
    let headed = SEPARATORS.iter().find_map(|&separator| Header::named(&head, separator));
    let bare = || SEPARATORS.iter().find_map(|&separator| Header::implied(&head, separator));
    let header = headed.or_else(bare).ok_or(Error::UnknownTable)?;

    let all = bytes.whole(limits::TABLE_BYTES, "leave out the other columns")?;
    let text = decode(&all)?;
    let table = Table { text: &text, header };
    if table.header.has(Column::X) && table.header.has(Column::Y) {
        patches(&table)
    } else if text.contains(char::REPLACEMENT_CHARACTER) && str::from_utf8(&all).is_err() {
        Err(Error::Encoding)
    } else {
        Ok(Contents { slides: Some(slides::read(&table)?), ..Contents::new("CSV") })
    }
}

/// A row's line number and cells.
struct Row(u64, csv::StringRecord);

/// The rows that are not blank, with their cells trimmed.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let reader = (csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true))
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    // Reading text from memory, with rows of any length, cannot fail.
    let records = reader.into_records().map_while(std::result::Result::ok);
    records.filter(|cells| cells.iter().any(|cell| !cell.is_empty())).map(move |mut cells| {
        let line = cells.position().map_or(0, csv::Position::line);
        if separator == b' ' {
            cells = cells.iter().filter(|cell| !cell.is_empty()).collect();
        }
        Row(line, cells)
    })
}

/// How a table is laid out.
struct Header {
    separator: u8,
    /// The rows before the first of data.
    skipped: usize,
    names: Vec<String>,
}

impl Header {
    /// The first row that names the columns of a known kind of table.
    fn named(text: &str, separator: u8) -> Option<Self> {
        let rows = rows(text, separator).take(PREAMBLE_ROWS).enumerate();
        let mut headers = rows.map(|(index, Row(_, cells))| Self {
            separator,
            skipped: index + 1,
            names: cells.iter().map(columns::normalise).collect(),
        });
        // Words between spaces are more likely a sentence, unless numbers follow.
        headers.find(|header| {
            (header.has(Column::X) && header.has(Column::Y))
                || (separator != b' ' && slides::fits(header))
        })
    }

    /// Two columns of numbers and no header can only be x and y.
    fn implied(text: &str, separator: u8) -> Option<Self> {
        let Row(_, first) = rows(text, separator).next()?;
        let is_number = |cell: &str| cell.replace(',', ".").parse::<f64>().is_ok();
        let names = ["x", "y"].map(String::from).to_vec();
        (first.len() == 2 && first.iter().all(is_number)).then_some(Self {
            separator,
            skipped: 0,
            names,
        })
    }

    fn has(&self, column: Column) -> bool {
        !column.find(&self.names).is_empty()
    }
}

struct Table<'a> {
    text: &'a str,
    header: Header,
}

impl Table<'_> {
    fn rows(&self) -> impl Iterator<Item = Row> {
        rows(self.text, self.header.separator).skip(self.header.skipped)
    }

    /// Where a column is, if it is there.
    fn position(&self, column: Column) -> Result<Option<usize>> {
        match column.find(&self.header.names)[..] {
            [] => Ok(None),
            [position] => Ok(Some(position)),
            [position, ..] => Err(Error::RepeatedColumn(self.header.names[position].clone())),
        }
    }

    /// Fails on a row with cells beyond the header's, whose columns must have slipped.
    fn check_width(&self, Row(line, cells): &Row) -> Result<()> {
        let is_tidy = cells.iter().skip(self.header.names.len()).all(str::is_empty);
        if is_tidy { Ok(()) } else { Err(Error::ExtraCells { line: *line }) }
    }
}

/// A table with a row for each patch.
fn patches(table: &Table) -> Result<Contents> {
    let mut contents = Contents::new("CSV");
    let corner = [table.position(Column::X)?, table.position(Column::Y)?];
    let corner: Vec<_> = corner.into_iter().flatten().collect();
    contents.arrays.insert("coords".into(), Array::from_rows(&numbers::read(table, &corner)?, 2));
    if let Some(score) = table.position(Column::Score)? {
        contents
            .arrays
            .insert("scores".into(), Array::from_rows(&numbers::read(table, &[score])?, 1));
    }
    if table.header.names[corner[0]].ends_with("_um") {
        contents.attributes.insert("unit".into(), Attribute::Text("um".into()));
    }
    Ok(contents)
}
