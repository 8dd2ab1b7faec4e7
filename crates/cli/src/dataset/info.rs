//! `milscope dataset info`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Write, stdout};
use std::process::ExitCode;

use milscope_core::cohort::{Part, Roster, check_patients};
use milscope_core::words;
use milscope_engine::{Survey, common_ground};
use serde::Serialize;

use super::Source;
use crate::terminal::{self, printable};

/// The command line of `milscope dataset info`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    source: Source,
}

#[derive(Default, Serialize)]
struct Report {
    bags: usize,
    features: Option<usize>,
    encoder: Option<String>,
    classes: Vec<String>,
    with_coords: usize,
    with_patch_labels: usize,
    /// By name, and `all` for all labelled slides.
    splits: BTreeMap<&'static str, Split>,
    unlabelled: Vec<String>,
    unpaired: Vec<String>,
    problems: Vec<String>,
}

#[derive(Serialize)]
struct Split {
    bags: usize,
    patients: usize,
    /// Bags of each class.
    classes: Vec<usize>,
    patches: Spread,
}

#[derive(Serialize)]
struct Spread {
    min: usize,
    median: usize,
    mean: f64,
    max: usize,
}

/// Fails if there is anything that would stop training.
pub fn run(Arguments { json, source }: &Arguments) -> anyhow::Result<ExitCode> {
    let mut dataset = source.list(None)?;
    let surveys = dataset.survey();
    let mut report = Report {
        bags: surveys.len(),
        with_coords: surveys.iter().filter(|survey| survey.has_coords).count(),
        with_patch_labels: surveys.iter().filter(|survey| survey.has_patch_labels).count(),
        unpaired: dataset.unpaired.iter().map(|entry| entry.file.path.clone()).collect(),
        problems: dataset.problems.iter().map(ToString::to_string).collect(),
        ..Report::default()
    };
    match common_ground(dataset.slides.iter().zip(&surveys)) {
        Ok((features, encoder)) => (report.features, report.encoder) = (Some(features), encoder),
        Err(problem) => report.problems.push(problem.to_string()),
    }
    match dataset.roster(source.classes.clone()) {
        Ok(roster) => report.enrol(roster, &surveys),
        Err(cause) => report.problems.push(cause.to_string()),
    }

    if *json {
        terminal::print_json(&report)?;
    } else {
        report.write(stdout().lock())?;
    }
    Ok(ExitCode::from(u8::from(!report.problems.is_empty())))
}

impl Report {
    fn enrol(&mut self, roster: Roster, surveys: &[Survey]) {
        for (name, part) in [
            ("train", Some(Part::Train)),
            ("val", Some(Part::Validation)),
            ("test", Some(Part::Test)),
            ("all", None),
        ] {
            let members = (0..roster.members.len())
                .filter(|&member| part.is_none() || roster.members[member].part == part);
            let mut sizes: Vec<_> = members
                .clone()
                .map(|member| surveys[roster.slides[member]].moments.patches())
                .collect();
            sizes.sort_unstable();
            let (Some(&min), Some(&max), bags) = (sizes.first(), sizes.last(), sizes.len()) else {
                continue;
            };
            let patches = Spread {
                min,
                median: sizes[bags / 2],
                mean: sizes.iter().sum::<usize>() as f64 / bags as f64,
                max,
            };
            let patients =
                BTreeSet::from_iter(members.clone().map(|member| &roster.members[member].patient))
                    .len();
            self.splits
                .insert(name, Split { bags, patients, classes: roster.tally(members), patches });
        }
        self.problems.extend(check_patients(&roster.members).err().map(|leak| leak.to_string()));
        (self.classes, self.unlabelled) = (roster.classes, roster.left_out);
    }

    fn write(&self, mut out: impl Write) -> std::io::Result<()> {
        let encoder = self.encoder.as_ref().map_or_default(|name| format!(" from {name}"));
        let features =
            self.features.map_or_default(|count| format!(" of {count} features{encoder}"));
        writeln!(out, "{}{}", words::counted(self.bags, "bag", "bags"), printable(&features))?;
        writeln!(
            out,
            "{} with coordinates, {} with patch labels\n",
            self.with_coords, self.with_patch_labels
        )?;

        let classes = self.classes.iter().map(|class| format!("Label {class}"));
        let header = ["Split", "Bags", "Patients"].map(String::from).into_iter().chain(classes);
        let header = header.chain(["Patches: min", "median", "mean", "max"].map(String::from));
        let rows = ["train", "val", "test", "all"].into_iter().filter_map(|name| {
            let Split { bags, patients, classes, patches: Spread { min, median, mean, max } } =
                self.splits.get(name)?;
            let counts =
                [&[*bags, *patients], &classes[..], &[*min, *median, mean.round() as usize, *max]]
                    .concat();
            Some(
                [name.to_owned()]
                    .into_iter()
                    .chain(counts.into_iter().map(|count| words::grouped(count as u64)))
                    .collect(),
            )
        });
        writeln!(out, "{}\n", terminal::table(header, rows, |column| column > 0))?;

        if !self.unpaired.is_empty() {
            writeln!(out, "Files of no slide: {}", printable(&words::first_few(&self.unpaired)))?;
        }
        writeln!(out, "{}", words::counted(self.problems.len(), "problem", "problems"))?;
        self.problems.iter().try_for_each(|problem| writeln!(out, "  {}", printable(problem)))
    }
}
