//! From the settings to the run that they ask for.

use std::path::Path;

use leptos::prelude::*;
use milscope_core::catalog::SlideFiles;
use milscope_core::cohort::split_by_folders;
use milscope_core::file::FileRef;
use milscope_core::training::live::{Plan, Source};
use milscope_core::words;

use crate::workspace::{Data, Setup, Workspace};

const IDC: &str = "cohorts/idc.zip";

/// The plan, or what must be done before there can be one.
pub fn plan(setup: Setup, workspace: Workspace) -> Result<Plan, String> {
    let source = match setup.data {
        Data::Synthetic => Source::Synthetic(setup.design()),
        Data::Idc => Source::Archive(FileRef::new(0, IDC)),
        Data::Own => Source::Slides(own_slides(workspace)?),
    };
    // The usual rate is one plan, whether or not it is spelled out.
    let learning_rate =
        setup.learning_rate().filter(|rate| rate.total_cmp(&source.learning_rate()).is_ne());
    Ok(Plan { source, pooling: setup.pooling, learning_rate, seed: setup.seed })
}

fn own_slides(workspace: Workspace) -> Result<Vec<SlideFiles>, String> {
    let catalog = workspace.catalog.read();
    let mut slides = Vec::from_iter(catalog.slides().filter(|slide| slide.needs_model()).cloned());
    let Some(first) = slides.first().filter(|_| !workspace.in_example.get()) else {
        return Err(
            "Drop a dataset's folder anywhere on this page: a bag of features for each slide, \
            and a table with the columns slide_id and label. Nothing leaves this device."
                .to_owned(),
        );
    };
    if let disputed = catalog.disputed()
        && !disputed.is_empty()
    {
        return Err(format!(
            "More than one split or patient is given for {}; open one table with the splits to use.",
            words::first_few(disputed)
        ));
    }
    let top = |slide: &SlideFiles| slide.bag.folder().split('/').next().map(str::to_owned);
    let dropped = top(first).filter(|_| slides.iter().all(|slide| top(slide) == top(first)));
    split_by_folders(&mut slides, Path::new(&dropped.unwrap_or_default()));
    Ok(slides)
}
