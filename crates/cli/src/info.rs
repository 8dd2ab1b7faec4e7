//! `milscope info`.

use std::collections::BTreeMap;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use milscope_core::annotation::Annotations;
use milscope_core::catalog::{Catalog, Facts};
use milscope_core::file::{FileRef, Problem, Role};
use milscope_core::pyramid::{Level, Pyramid};
use milscope_core::recipe::Provenance;
use milscope_core::words;
use milscope_engine::extract::RECORD;
use milscope_engine::{Files, open_picture, recognise};
use milscope_formats::{
    Bag, Contents, Patches, read_annotations, read_layout, read_scores, read_slide_label,
};
use milscope_models::Blueprint;
use serde_json::json;

use crate::disk::{Disk, load_model};
use crate::settings::Settings;
use crate::terminal::{self, printable};

/// The most arrays of one file to list.
const LISTED: usize = 24;

/// The command line of `milscope info`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Slides, models, bags, tables or dataset folders
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Print each slide's levels and resolution as a line of JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    settings: Settings,
}

/// Says all that can be said of each path, and fails if any cannot be used.
pub fn run(Arguments { paths, json, settings }: &Arguments) -> anyhow::Result<ExitCode> {
    let mut are_sound = true;
    for (index, path) in paths.iter().enumerate() {
        if *json {
            let described = describe_slide(path).inspect_err(terminal::report);
            are_sound &= described.as_ref().ok().map(terminal::print_json).transpose()?.is_some();
            continue;
        }
        let mut sheet = Sheet::default();
        let problems = if path.is_dir() {
            sheet.folder(path)
        } else {
            Vec::from_iter(sheet.file(path, settings).err())
        };
        let mut out = stdout().lock();
        writeln!(
            out,
            "{}{}",
            if index > 0 { "\n" } else { "" },
            printable(&path.to_string_lossy())
        )?;
        for (name, value) in &sheet.0 {
            writeln!(out, "  {name:<16}{}", printable(value))?;
        }
        problems.iter().for_each(terminal::report);
        are_sound &= problems.is_empty();
    }
    Ok(ExitCode::from(u8::from(!are_sound)))
}

fn describe_slide(path: &Path) -> Result<serde_json::Value, Problem> {
    let mut disk = Disk::default();
    let file = disk.add(path);
    let Pyramid { format, levels, pixel_size } = open_picture(&disk, &file)?.pyramid().clone();
    let (mpp_x, mpp_y) = pixel_size.map(|size| (size.x, size.y)).unzip();
    Ok(
        json!({ "file": file.path, "format": format, "levels": levels, "mpp_x": mpp_x, "mpp_y": mpp_y }),
    )
}

/// Facts about a path, each under a name.
#[derive(Default)]
struct Sheet(Vec<(&'static str, String)>);

impl Sheet {
    fn say(&mut self, name: &'static str, values: impl IntoIterator<Item = String>) {
        let names = std::iter::once(name).chain(std::iter::repeat(""));
        self.0.extend(names.zip(values));
    }

    fn file(&mut self, path: &Path, settings: &Settings) -> Result<(), Problem> {
        let mut disk = Disk::default();
        let file = disk.add(path);
        let contents = disk.contents(&file).map_err(|cause| file.problem(cause))?;
        if contents.document == Some(Role::Picture) {
            return open_picture(&disk, &file).map(|slide| self.slide(slide.pyramid()));
        }
        self.say("Format", [contents.format.to_owned()]);
        let role =
            milscope_formats::recognise(&file, &contents).map_err(|cause| file.problem(cause));
        self.say("Holds", role.as_ref().map(Role::to_string));
        let outcome = role.and_then(|role| match role {
            Role::Model => {
                match load_model(path, settings.choices()) {
                    Ok(blueprint) => self.model(&blueprint),
                    Err(Problem { message, setting: Some(setting), .. }) => {
                        self.say("Needs", [message, terminal::usage(&setting)]);
                    }
                    Err(problem) => return Err(problem),
                }
                Ok(())
            }
            Role::Classifier => crate::patch::describe(path).map(|facts| self.0.extend(facts)),
            Role::IhcModel => crate::ihc::describe(&disk, &file, contents.holds_weights())
                .map(|facts| self.0.extend(facts)),
            Role::Annotations => {
                disk.read(&file, read_annotations).map(|Annotations { classes, marks }| {
                    self.say("Annotations", [words::grouped(marks.len() as u64)]);
                    self.say("Classes", [classes.join(", ")]);
                })
            }
            role => self.data(&file, &contents, role).map_err(|cause| file.problem(cause)),
        });
        if outcome.is_err() || !contents.holds_weights() {
            self.arrays(&contents);
        }
        outcome
    }

    fn slide(&mut self, Pyramid { format, levels, pixel_size }: &Pyramid) {
        self.say("Format", [format.clone()]);
        self.say("Holds", [Role::Picture.to_string()]);
        let size = pixel_size.map(|size| format!("{:.4} × {:.4} µm", size.x, size.y));
        self.say("Pixel size", [size.unwrap_or_else(|| "not stated".to_owned())]);
        let levels =
            levels.iter().enumerate().map(|(index, Level { width, height, downsample })| {
                format!(
                    "{index}: {width} × {height}, downsampled by {}",
                    words::length(*downsample)
                )
            });
        self.say("Levels", levels);
    }

    fn model(&mut self, blueprint: &Blueprint) {
        let model = blueprint.info();
        self.say("Kind", [model.summary()]);
        self.say("Parameters", [words::grouped(model.parameters as u64)]);
        self.say("Attention", [words::counted(model.branches, "branch", "branches")]);
        self.say("Classes", Some(model.classes.join(", ")).filter(|names| !names.is_empty()));
        self.say("Encoder", model.encoder.clone());
        if let Some(Provenance { recipe, seed, epoch, slides }) = blueprint.provenance() {
            let slides = words::counted(
                slides.iter().fold(0, |all, &count| count.saturating_add(all)),
                "slide",
                "slides",
            );
            self.say("Trained", [format!("on {slides} with seed {seed}, keeping epoch {epoch}")]);
            self.say("Recipe", serde_json::to_string(recipe));
        }
        for setting in &model.settings {
            let (value, usage) =
                (setting.value.as_deref().unwrap_or_default(), terminal::usage(setting));
            self.say(setting.key.title(), [format!("{value} (change with {usage})")]);
        }
    }

    fn data(
        &mut self,
        file: &FileRef,
        contents: &Contents,
        role: Role,
    ) -> milscope_formats::Result<()> {
        match role {
            Role::Bag => {
                let bag = Bag::open(contents)?;
                self.say("Features", [format!("{} for each patch", bag.width())]);
                self.say("Encoder", bag.encoder().map(str::to_owned));
                self.say("Made with", contents.text(RECORD).map(str::to_owned));
                self.patches(file, contents, bag.patches(), role)?;
            }
            Role::Scores => self.patches(file, contents, &read_scores(file, contents)?.0, role)?,
            Role::Coords => {
                self.patches(file, contents, &Patches::described_by(contents, role)?, role)?;
            }
            Role::SlideLabel => self.say("Label", [read_slide_label(contents)?]),
            Role::SlideTable => {
                let rows = contents.slides.as_deref().unwrap_or_default();
                self.slides(&Vec::from_iter(rows.iter().map(|(_, facts)| facts)));
            }
            _ => {}
        }
        Ok(())
    }

    fn patches(
        &mut self,
        file: &FileRef,
        contents: &Contents,
        patches: &Patches,
        role: Role,
    ) -> milscope_formats::Result<()> {
        self.say("Patches", [words::grouped(patches.count() as u64)]);
        if role == Role::Coords || contents.holds(Role::Coords) {
            let layout = read_layout(file, contents, patches)?;
            let (extent, unit) = (layout.bounds().size(), layout.unit().symbol());
            let source = if layout.is_size_stated() { "as stated" } else { "the commonest step" };
            self.say(
                "Patch size",
                layout.patch_size().map(|size| format!("{} {unit}, {source}", words::length(size))),
            );
            self.say(
                "Extent",
                [format!("{} × {} {unit}", words::length(extent.x), words::length(extent.y))],
            );
        }
        Ok(())
    }

    fn arrays(&mut self, contents: &Contents) {
        let lines = contents.arrays.iter().take(LISTED).map(|(name, array)| {
            format!("{name} {} {:?}", array.type_name(), array.shape()).trim_start().to_owned()
        });
        let more = contents.arrays.len().checked_sub(LISTED).filter(|&more| more > 0);
        self.say("Arrays", lines.chain(more.map(|more| format!("and {more} more"))));
    }

    fn folder(&mut self, path: &Path) -> Vec<Problem> {
        let mut disk = Disk::default();
        let (files, mut problems) = disk.add_all([path]);
        let recognised = recognise(&disk, files);
        let skipped = recognised.skipped;
        let mut catalog = Catalog::default();
        let added = catalog.add(recognised);

        self.slides(&Vec::from_iter(added.slides.iter().map(|slide| &slide.facts)));
        let paired =
            [Role::Coords, Role::PatchLabels, Role::SlideLabel, Role::Picture, Role::Annotations]
                .into_iter()
                .filter_map(|role| {
                    let count =
                        added.slides.iter().filter(|slide| slide.companion(role).is_some()).count();
                    (count > 0)
                        .then(|| format!("{} with a file of {role}", words::grouped(count as u64)))
                });
        self.say("", paired);
        self.say("Models", added.models.into_iter().map(|file| file.path));
        self.say("Unpaired", catalog.unpaired().map(|entry| entry.file.path.clone()));
        self.say("Other files", (skipped > 0).then(|| words::grouped(skipped as u64)));
        problems.extend(added.problems);
        problems
    }

    fn slides(&mut self, slides: &[&Facts]) {
        self.say("Labels", tally(slides.iter().filter_map(|facts| facts.label.as_ref())));
        self.say("Splits", tally(slides.iter().filter_map(|facts| facts.split.as_ref())));
        self.say("Slides", [words::grouped(slides.len() as u64)]);
    }
}

/// `normal (3), tumour (2)`, unless there are no values.
fn tally<'a>(values: impl Iterator<Item = &'a String>) -> Option<String> {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0_u64) += 1);
    let counted =
        counts.iter().map(|(value, &count)| format!("{value} ({})", words::grouped(count)));
    (!counts.is_empty()).then(|| words::first_few(counted))
}
