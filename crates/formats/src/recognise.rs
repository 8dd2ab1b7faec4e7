//! Decides what a file holds. Its contents decide; its name only breaks ties.

use milscope_core::file::{FileRef, Role};
use milscope_core::naming::suggests;
use milscope_core::words;

use crate::{Array, Bag, Contents, Error, Result, Stack, limits};

/// The role of a file with these contents.
pub fn recognise(file: &FileRef, contents: &Contents) -> Result<Role> {
    let role = if let Some(role) = contents.document {
        role
    } else if contents.slides.is_some() {
        Role::SlideTable
    } else if contents.text(Contents::CLASSIFIER).is_some() {
        Role::Classifier
    } else if Stack::pixels(contents).or(Stack::labels(contents)).is_some() {
        Role::Patches
    } else if contents.encoder_prefix().is_some() {
        Role::Encoder
    } else if contents.holds_generator() {
        Role::IhcModel
    } else if contents.holds_weights() {
        Role::Model
    } else if let Some(array) = contents.anonymous() {
        role_of_array(file, array)?
    } else {
        let mut roles = Role::PER_SLIDE.into_iter();
        roles
            .find(|&role| contents.holds(role))
            .ok_or_else(|| Error::NoKnownParts(words::first_few(contents.arrays.keys())))?
    };
    if role == Role::Bag {
        Bag::open(contents)?;
    }
    Ok(role)
}

fn role_of_array(file: &FileRef, array: &Array) -> Result<Role> {
    let named = |role| suggests(file, role);
    let named_labels = named(Role::PatchLabels) || named(Role::SlideLabel);
    Ok(match array.dimensions()? {
        [1, 1] if named(Role::PatchLabels) => Role::PatchLabels,
        [1, 1] => Role::SlideLabel,
        [_, 1..=2]
            if named(Role::Bag) && !named(Role::Coords) && !named_labels && array.is_float() =>
        {
            Role::Bag
        }
        [_, 2] => Role::Coords,
        [_, 3..=4] if named(Role::Coords) => return Err(Error::NotRows(array.shape().to_vec())),
        [_, 1] if named_labels || holds_classes(array)? => Role::PatchLabels,
        _ => Role::Bag,
    })
}

/// Whether a vector is one of labels rather than one of features.
fn holds_classes(vector: &Array) -> Result<bool> {
    Ok((1..=limits::PATCHES).contains(&vector.count())
        && vector.to_f64()?.iter().all(|value| value.fract() == 0.0))
}
