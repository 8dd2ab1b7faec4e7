//! The truth about a slide and about its patches.

use milscope_core::file::Role;
use milscope_core::truth::PatchLabel;

use crate::{Contents, Error, Patches, Result, limits};

/// Reads the label of each patch. As in torchmil, -1 means unknown.
pub fn read_patch_labels(contents: &Contents, patches: &Patches) -> Result<Vec<PatchLabel>> {
    let (_, array) = contents.main_part(Role::PatchLabels)?;
    let highest = f64::from(limits::PATCH_LABEL);
    let values = patches.read(array, Role::PatchLabels, 1)?.into_iter().enumerate();
    values
        .map(|(row, value)| match value {
            -1.0 => Ok(None),
            0.0.. if value <= highest && value.fract() == 0.0 => Ok(Some(value as u8)),
            _ => Err(Error::PatchLabel { row, value }),
        })
        .collect()
}

/// Reads a slide's label from an array of one number.
pub fn read_slide_label(contents: &Contents) -> Result<String> {
    let (_, array) = contents.main_part(Role::SlideLabel)?;
    if array.count() != 1 {
        return Err(Error::Missing(Role::SlideLabel));
    }
    Ok(array.to_f32()?[0].to_string())
}
