//! `window.milscope`, for scripts and for pages that embed this one.

use std::cell::OnceCell;

use milscope_core::report::Report;
use milscope_core::settings::Choices;
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::File;

use crate::clock::settle;
use crate::intake::Intake;
use crate::workspace::{Screen, Workspace};

thread_local! {
    static WORKSPACE: OnceCell<Workspace> = const { OnceCell::new() };
}

/// Makes `workspace` the one that scripts talk to.
pub fn expose(workspace: Workspace) {
    WORKSPACE.with(|exposed| exposed.set(workspace).ok());
}

/// Opens files as a drop would, and gives the report for their slides once the map is painted.
/// `settings` maps the names of a model's settings to their values, as text.
#[wasm_bindgen]
pub async fn open(files: Vec<JsValue>, settings: JsValue) -> Result<JsValue, JsError> {
    let workspace = WORKSPACE.with(|exposed| exposed.get().copied());
    let workspace = workspace.ok_or_else(|| JsError::new("the page has not started"))?;
    let files: Result<Vec<File>, _> = files.into_iter().map(JsCast::dyn_into).collect();
    let files = files.map_err(|_| JsError::new("milscope.open takes a list of File objects"))?;

    let choices: Choices = serde_wasm_bindgen::from_value(settings)?;

    let mut report = Report::default();
    let intake = Intake { choices, screen: Some(Screen::Slide), ..files.into_iter().collect() };
    let outcome = workspace.open(intake, |prediction| report.push(prediction)).await;
    report.errors = outcome.problems;
    report.errors.extend(outcome.postponed);
    report.unpaired = outcome.unpaired;

    settle().await;
    let report = report.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?;
    for (key, part) in [("classified", outcome.classified), ("ihc", outcome.scored)] {
        drop(part.map(|part| js_sys::Reflect::set(&report, &key.into(), &part)));
    }
    Ok(report)
}
