//! What pathologists have drawn, as QuPath and ASAP save it. Both count in level-0 pixels.

mod asap;
mod qupath;

use milscope_core::annotation::{Annotations, Form, Mark};
use milscope_core::geometry::Vec2;

use crate::{Bytes, Error, Result, document, limits};

/// What an annotation without a class is listed as.
const UNCLASSIFIED: &str = "Unclassified";

/// Reads a file of annotations.
pub fn read_annotations(bytes: &Bytes) -> Result<Annotations> {
    let text = document::text(bytes)?;
    let text = text.trim_start();
    if text.starts_with('<') { asap::read(text) } else { qupath::read(text) }
}

/// Adds what is drawn as `class`, which may be blank, or else as an exclusion.
fn add(annotations: &mut Annotations, class: Option<&str>, forms: Vec<Form>) -> Result<()> {
    let class = class.map(|name| {
        annotations.class(Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or(UNCLASSIFIED))
    });
    annotations.marks.extend(forms.into_iter().map(|form| Mark::new(class, form)));
    match annotations.classes.len() {
        count if count > limits::ANNOTATION_CLASSES => Err(Error::TooLarge {
            what: "or more classes of annotation",
            count,
            limit: limits::ANNOTATION_CLASSES,
            remedy: "merge some of them",
        }),
        _ => Ok(()),
    }
}

/// A point, if both its numbers are there and of a size that a slide could have.
fn point(x: Option<f64>, y: Option<f64>) -> Result<Vec2> {
    let [x, y] = [x, y].map(|number| number.filter(|number| number.abs() < 1e9));
    let point = x.zip(y).map(|(x, y)| Vec2::new(x, y));
    point.ok_or("a vertex lacks a usable x or y").map_err(Error::damaged("file of annotations"))
}
