//! The positions of a slide's patches, by the conventions of the tool that wrote them.

use milscope_core::file::{FileRef, Role};
use milscope_core::geometry::Vec2;
use milscope_core::layout::{Layout, Unit, commonest_step};
use milscope_core::naming;

use crate::{Contents, Error, Patches, Result};

/// Reads the coordinates in `file`, as `(x, y)` of each patch's top-left corner.
pub fn read_layout(file: &FileRef, contents: &Contents, patches: &Patches) -> Result<Layout> {
    let role = Role::Coords;
    let (path, array) = contents.main_part(role)?;
    if array.dimensions()?[1] != 2 {
        return Err(Error::NotRows(array.shape().to_vec()));
    }
    let values = patches.read(array, role, 2)?;
    Error::unless_finite(&values, role, 2)?;
    let mut corners: Vec<_> = values.as_chunks().0.iter().copied().map(Vec2::from).collect();

    let unit = unit(contents)?;
    let patch_size =
        stated_size(contents, path, unit).filter(|&size| size > 0.0 && (size as f32).is_finite());
    if naming::is_slideflow_index(file) {
        let half = Vec2::splat(commonest_step(&corners).unwrap_or_default() / 2.0);
        for centre in &mut corners {
            *centre = *centre - half;
        }
    }
    let microns =
        contents.number(&format!("{path}/level0_mpp")).filter(|side| (1e-3..1e3).contains(side));
    Ok(Layout::new(corners, unit, patch_size)
        .within(slide_size(contents, path))
        .scanned_at(microns))
}

fn unit(contents: &Contents) -> Result<Unit> {
    let is_stamp_1 = contents.text("extractor").is_some_and(|name| name.starts_with("STAMP"));
    match contents.text("unit") {
        None if is_stamp_1 => Ok(Unit::Grid),
        None | Some("px") => Ok(Unit::Pixel),
        Some("um") => Ok(Unit::Micrometre),
        Some(other) => Err(Error::Unit(other.to_owned())),
    }
}

/// The side of a patch in the unit of the coordinates at `path`, if the file says.
fn stated_size(contents: &Contents, path: &str, unit: Unit) -> Option<f64> {
    let of_coords = |name| contents.number(&format!("{path}/{name}"));
    match unit {
        // STAMP renamed the attribute in version 2.1.
        Unit::Micrometre => {
            contents.number("tile_size_um").or_else(|| contents.number("tile_size"))
        }
        // TRIDENT states it. CLAM states the size at the level that it cut, and truncates the scale.
        Unit::Pixel => of_coords("patch_size_level0")
            .or_else(|| Some(of_coords("patch_size")? * of_coords("downsample")?.trunc())),
        Unit::Grid => None,
    }
}

/// The size of the whole slide, as TRIDENT states it for the coordinates at `path`.
fn slide_size(contents: &Contents, path: &str) -> Option<Vec2> {
    let side = |name| contents.number(&format!("{path}/level0_{name}")).filter(|&side| side >= 1.0);
    Some(Vec2::new(side("width")?, side("height")?))
}
