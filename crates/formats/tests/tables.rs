//! Tables give the same rows however they were saved, or say what is wrong.

#![allow(clippy::unwrap_used, reason = "tests")]

use milscope_formats::{Bytes, Contents, Result};
use proptest::prelude::*;
use proptest::sample::select;

fn open(text: impl Into<Vec<u8>>) -> Result<Contents> {
    Contents::open(&Bytes::new(text.into()))
}

/// `[name, label, split]` of each slide.
fn slides(contents: Contents) -> Vec<[String; 3]> {
    let rows = contents.slides.unwrap().into_iter();
    rows.map(|(name, facts)| [Some(name), facts.label, facts.split].map(Option::unwrap_or_default))
        .collect()
}

/// One way of saving a table.
#[derive(Debug)]
struct Style {
    separator: &'static str,
    newline: &'static str,
    /// A byte-order mark, a title, a blank row, capitals, quotes, an index column, UTF-16.
    habits: [bool; 7],
}

impl Style {
    fn any() -> impl Strategy<Value = Self> {
        let parts =
            (select(&[",", ";", "\t"][..]), select(&["\n", "\r\n", "\r"][..]), any::<[bool; 7]>());
        parts.prop_map(|(separator, newline, habits)| Self { separator, newline, habits })
    }

    fn save<const WIDTH: usize>(&self, header: [&str; WIDTH], rows: &[[String; WIDTH]]) -> Vec<u8> {
        let [marked, titled, gappy, loud, quoted, indexed, wide] = self.habits;
        let line = |index: &str, cells: &[String]| {
            let cells =
                indexed.then_some(index).into_iter().chain(cells.iter().map(String::as_str));
            let quote = |cell: &str| {
                if quoted || cell.contains(self.separator) {
                    format!("\"{cell}\"")
                } else {
                    cell.to_owned()
                }
            };
            Vec::from_iter(cells.map(quote)).join(self.separator)
        };
        let mut lines = Vec::from_iter(titled.then(|| "Cohort of 2026, second export".to_owned()));
        lines.push(line(
            "",
            &header.map(|name| if loud { name.to_uppercase() } else { name.to_owned() }),
        ));
        for (index, row) in rows.iter().enumerate() {
            lines.push(line(&index.to_string(), row));
            lines.extend(gappy.then(|| self.separator.repeat(index % WIDTH)));
        }
        let text =
            format!("{}{}", if marked || wide { "\u{feff}" } else { "" }, lines.join(self.newline));
        if wide {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else {
            text.into_bytes()
        }
    }
}

proptest! {
    #[test]
    fn labels_and_splits_survive_any_style(
        style in Style::any(),
        rows in prop::collection::vec(["s[a-zé0-9 .,;]{0,9}1", "(tumour|normal, small|0|1)", "(train|test)"], 1..20),
    ) {
        prop_assert_eq!(slides(open(style.save(["slide_id", "label", "split"], &rows))?), rows);
    }

    #[test]
    fn coordinates_survive_any_style(
        style in Style::any(),
        corners in prop::collection::vec([-9_000..900_000, -9_000..900_000], 1..20),
    ) {
        let halves: Vec<_> = corners.iter().map(|corner| corner.map(|n| f64::from(n) / 2.0)).collect();
        let mark = if style.separator == ";" { "," } else { "." };
        let rows: Vec<_> = halves.iter().map(|corner| corner.map(|n| n.to_string().replace('.', mark))).collect();
        prop_assert_eq!(open(style.save(["x", "y"], &rows))?.arrays["coords"].to_f64()?, halves.concat());
    }
}

#[test]
fn clams_splits_have_a_column_each() {
    for table in [",train,test\n0,7,14.0\n", ",train,test\n7,True,False\n14,False,True\n"] {
        assert_eq!(slides(open(table).unwrap()), [["7", "", "train"], ["14", "", "test"]]);
    }
    let table = open(",train,val,test\n0,a,c,d\n1,b,,\n").unwrap();
    assert_eq!(
        slides(table),
        [["a", "", "train"], ["c", "", "val"], ["d", "", "test"], ["b", "", "train"]]
    );
}

#[test]
fn what_is_ambiguous_is_refused_by_name() {
    for (text, cause) in [
        (&b"x;y\n1.024;2.048\n"[..], "\"1.024\" on line 2"),
        (b"x,y\n1,024,512\n", "Line 2 has more cells"),
        (b"x,y\n1,2\n\nTotal,3\n", "\"Total\""),
        (b"slide_id,label,Label\na,0,1\n", "more than one column called label"),
        (b"slide_id,label\n\xe9t\xe9,0\n", "not in UTF-8"),
        (b"loss,epoch\n0.3,1\n", "nor a table with known columns"),
    ] {
        let message = open(text).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
