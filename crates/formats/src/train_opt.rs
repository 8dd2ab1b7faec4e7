//! DeepLIIF's `train_opt.txt`: a `key: value` on each line, between two banners.
//!
//! The values are Python's literals. DeepLIIF evaluates them; here they are only read.

use std::collections::HashMap;
use std::fmt::Write;
use std::str::FromStr;

use milscope_core::colour::Rgb;
use milscope_core::ihc::{Kind, Options};

use crate::{Bytes, Error, Result, document};

const BANNER: &str = "- Options -";

/// Whether a text starts as such a file does.
pub(crate) fn starts(text: &str) -> bool {
    text.lines().take(8).any(|line| line.contains(BANNER))
}

/// Reads the options of a model. What an older release leaves out is as DeepLIIF then takes it.
pub fn read(bytes: &Bytes) -> Result<Options> {
    let text = document::text(bytes)?;
    let lines = Lines::of(&text)?;
    let kind = lines.get("model", Kind::named)?.ok_or_else(|| fault("it names no model"))?;
    let targets = lines.get("targets_no", |text| number::<usize>(text)?.checked_sub(1))?;
    let modalities = lines
        .get("modalities_no", number)?
        .or(targets)
        .ok_or_else(|| fault("it has no modalities_no"))?;
    let names = lines.get("modalities_names", names)?;
    let is_usual = modalities == 4 && matches!(kind, Kind::DeepLiif | Kind::Distilled);
    let is_published = is_usual && names.is_none();
    let inputs = lines.get("input_no", number)?.unwrap_or(1);
    let seg_weights = match lines.get("seg_weights", list)? {
        _ if is_published => vec![0.5, 0.0, 0.0, 0.0, 0.5],
        Some(weights) => weights,
        None => Options::usual_weights(modalities.min(Options::MOST_PICTURES)),
    };
    let usual = || [Rgb(201, 211, 208), Rgb(10, 10, 10), Rgb(0, 0, 0), Rgb(10, 10, 10)].to_vec();
    lines.get("padding", |text| ["zero", "reflect"].contains(&text).then_some(()))?;
    let options = Options {
        kind,
        inputs,
        modalities,
        names: if is_published && inputs == 1 {
            Options::USUAL_NAMES.map(str::to_owned).to_vec()
        } else {
            names.unwrap_or_default()
        },
        segments: kind.may_segment()
            && lines.get("seg_gen", |text| text.to_lowercase().parse().ok())?.unwrap_or(true),
        seg_weights,
        backgrounds: lines
            .get("background_colors", colours)?
            .or_else(|| is_usual.then(usual))
            .unwrap_or_default(),
        size: lines
            .get("scale_size", number)?
            .unwrap_or(Options::USUAL_SIZE << u32::from(kind == Kind::Ext)),
    };
    options.fault().map_or(Ok(options), |cause| Err(fault(cause)))
}

/// The file of a model, with `more` keys and their literals.
pub fn write(options: &Options, more: impl IntoIterator<Item = (&'static str, String)>) -> String {
    let names = options
        .names
        .iter()
        .map(|name| format!("'{}'", name.replace(['\'', '"', '\\', '\n', '\r'], "_")));
    let colours =
        options.backgrounds.iter().map(|Rgb(red, green, blue)| format!("({red}, {green}, {blue})"));
    let mut lines = vec![
        ("model", options.kind.name().to_owned()),
        ("input_no", options.inputs.to_string()),
        ("modalities_no", options.modalities.to_string()),
        ("modalities_names", literal_list(names)),
        ("seg_gen", literal(options.segments)),
        ("seg_no", options.masks().to_string()),
        ("seg_weights", literal_list(&options.seg_weights)),
        ("background_colors", literal_list(colours)),
        ("scale_size", options.size.to_string()),
        // DeepLIIF does not start without these.
        ("input_nc", "3".to_owned()),
        ("output_nc", "3".to_owned()),
        ("gpu_ids", "[]".to_owned()),
        ("init_type", "normal".to_owned()),
        ("init_gain", "0.02".to_owned()),
        ("preprocess", "None".to_owned()),
        ("remote_transfer_cmd", "None".to_owned()),
        ("epoch", "latest".to_owned()),
        ("load_iter", "0".to_owned()),
        ("verbose", literal(false)),
    ];
    lines.extend(more);
    lines.sort();
    let mut text = format!("----------------{BANNER}--------------\n");
    for (key, value) in lines {
        _ = writeln!(text, "{key:>25}: {value}");
    }
    text + "----------------- End -------------------\n"
}

/// Python's literal for a truth value.
pub fn literal(is_true: bool) -> String {
    if is_true { "True" } else { "False" }.to_owned()
}

/// Python's literal for a list of literals.
pub fn literal_list(items: impl IntoIterator<Item = impl ToString>) -> String {
    format!("[{}]", Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", "))
}

/// The values by their keys in lower case. Some keys that are not read differ only in case.
struct Lines<'a>(HashMap<String, Vec<&'a str>>);

impl<'a> Lines<'a> {
    fn of(text: &'a str) -> Result<Self> {
        let mut values = HashMap::<_, Vec<_>>::new();
        for (key, value) in text.lines().filter_map(|line| line.split_once(':')) {
            let value = value.split("[default:").next().unwrap_or_default().trim();
            values.entry(key.trim().to_lowercase()).or_default().push(value);
        }
        // The keys are sorted, so a part of the file would pass for an older release's.
        text.contains("- End -")
            .then_some(Self(values))
            .ok_or_else(|| fault("its last line is missing"))
    }

    /// What `parse` makes of a key's value, unless there is none.
    fn get<T>(&self, key: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        match self.0.get(key).map_or_default(Vec::as_slice) {
            [first, others @ ..] if others.iter().any(|other| other != first) => {
                Err(fault(format!("it has two values of {key}")))
            }
            [] | ["" | "None", ..] => Ok(None),
            [value, ..] => {
                parse(value).map(Some).ok_or_else(|| fault(format!("{key} cannot be {value:.60}")))
            }
        }
    }
}

fn fault(cause: impl Into<String>) -> Error {
    Error::Options(cause.into())
}

fn number<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

/// The numbers of a list or of a tuple, however they are nested.
fn list<T: FromStr>(text: &str) -> Option<Vec<T>> {
    text.split(['[', ']', '(', ')', ',', ' ']).filter(|item| !item.is_empty()).map(number).collect()
}

fn colours(text: &str) -> Option<Vec<Rgb>> {
    let levels = list(&text.replace("np.uint8", ""))?;
    let (colours, []) = levels.as_chunks() else { return None };
    Some(colours.iter().map(|&[red, green, blue]| Rgb(red, green, blue)).collect())
}

fn names(text: &str) -> Option<Vec<String>> {
    let (mut rest, mut names) =
        (text.strip_prefix(['[', '('])?.strip_suffix([']', ')'])?.trim(), Vec::new());
    while let Some(quote) = rest.chars().next() {
        let (name, after) = rest.strip_prefix(['\'', '"'])?.split_once(quote)?;
        names.push(name.to_owned());
        rest = after.trim_start_matches([',', ' ']);
    }
    Some(names)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse(lines: &str) -> Result<Options> {
        read(&Bytes::new(format!("-{BANNER}-\n{lines}\n--- End ---").into_bytes()))
    }

    #[test]
    fn an_old_file_is_the_published_models() {
        let options = parse("   model: DeepLIIF \t[default: x]\r\n targets_no: 5").unwrap();
        assert_eq!(options.seg_weights, [0.5, 0.0, 0.0, 0.0, 0.5]);
        assert_eq!((&*options.names[4], options.size, options.segments), ("Marker", 512, true));
    }

    #[test]
    fn what_is_no_plain_value_is_refused_by_its_key() {
        for line in [
            "seg_weights: __import__('os').system('x')",
            "padding: replicate",
            "modalities_names: [str(1)]",
            "model: SDG",
        ] {
            let cause = parse(&format!("model: DeepLIIF\nmodalities_no: 1\n{line}"))
                .unwrap_err()
                .to_string();
            assert!(cause.contains(line.split(':').next().unwrap()), "{cause}");
        }
    }

    proptest! {
        #[test]
        fn what_is_written_is_read(names in prop::collection::vec("[a-zé ,:()-]{1,8}", 2..7), level: u8, size in Options::SIZES) {
            let modalities = names.len() - 1;
            let (seg_weights, backgrounds) = (Options::equal_weights(names.len()), vec![Rgb(level, 0, 7); modalities]);
            let options = Options { kind: Kind::Distilled, inputs: 1, modalities, names, segments: true, seg_weights, backgrounds, size };
            prop_assert_eq!(read(&Bytes::new(write(&options, []).into_bytes())).unwrap(), options);
        }
    }
}
