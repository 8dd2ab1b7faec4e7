//! What a file's name says: which slide it belongs to, and what part of it.

use crate::file::{FileRef, Role};

const SEPARATORS: [char; 4] = ['_', '-', '.', ' '];

/// The words that mark a role in a file's or folder's name, longest first.
fn markers(role: Role) -> &'static [&'static str] {
    match role {
        Role::Picture => &["thumbnail", "overview", "picture", "tissue", "image", "thumb", "orig"],
        Role::Annotations => &["annotations", "annotation"],
        Role::Scores => &["attention_scores", "blockmap", "attention", "scores"],
        Role::Bag => &["features", "feature", "feats", "embeddings"],
        Role::Coords => {
            &["coordinates", "coords", "coord", "positions", "locations", "patches", "index", "xy"]
        }
        Role::PatchLabels => &["patch_labels", "patch_label", "instance_labels"],
        Role::SlideLabel => &["slide_labels", "slide_label", "bag_label", "labels", "label"],
        _ => &[],
    }
}

/// A name in the form in which names are compared. File systems differ in how they store accents,
/// and people in how they use capitals.
pub fn fold(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    // A browser has the tables already, and they are large to download.
    let composed = cfg_select! {
        target_family = "wasm" => String::from(js_sys::JsString::from(name).normalize("NFC")),
        _ => String::from_iter(unicode_normalization::UnicodeNormalization::nfc(name)),
    };
    composed.chars().flat_map(char::to_lowercase).collect()
}

/// Whether `text` spells `marker`, with any capitals and any separator between its words.
fn spells(text: &str, marker: &str) -> bool {
    text.replace(SEPARATORS, "_").eq_ignore_ascii_case(marker)
}

/// A file's name without its extension, which for an OME-TIFF includes `.ome`.
pub fn stem(file: &FileRef) -> &str {
    let name = file.name();
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    match stem.rsplit_once('.') {
        Some((rest, ome)) if ome.eq_ignore_ascii_case("ome") && is_picture(file) => rest,
        _ => stem,
    }
}

fn parent(file: &FileRef) -> &str {
    file.folder().rsplit('/').next().unwrap_or_default()
}

/// What is left of `stem` without a marker of `role` at one end, if it has one.
fn unmarked(stem: &str, role: Role) -> Option<&str> {
    markers(role).iter().find_map(|marker| {
        if spells(stem, marker) {
            return Some("");
        }
        let suffixed = || {
            let (rest, end) = stem.split_at_checked(stem.len().checked_sub(marker.len())?)?;
            rest.strip_suffix(SEPARATORS).filter(|_| spells(end, marker))
        };
        let prefixed = || {
            let (start, rest) = stem.split_at_checked(marker.len())?;
            rest.strip_prefix(SEPARATORS).filter(|_| spells(start, marker))
        };
        suffixed().or_else(prefixed)
    })
}

/// Whether the file's name, or the name of its folder, marks it as holding `role`.
pub fn suggests(file: &FileRef, role: Role) -> bool {
    unmarked(stem(file), role).is_some() || unmarked(parent(file), role).is_some()
}

/// What follows the last dot of a path, in lower case.
pub fn extension(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or_default();
    name.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase()
}

/// The extensions of checkpoints. Bags, too, may end in `.pt` or `.safetensors`.
pub const MODEL_EXTENSIONS: [&str; 6] = ["safetensors", "pt", "pth", "ckpt", "bin", "pkl"];

/// The extensions of arrays, tables and annotations.
const DATA_EXTENSIONS: [&str; 11] =
    ["npy", "npz", "h5", "hdf5", "hdf", "csv", "tsv", "txt", "geojson", "json", "xml"];

/// The extensions of small pictures.
const PLAIN_EXTENSIONS: [&str; 3] = ["png", "jpg", "jpeg"];

/// The extensions of TIFF files, as most slides are.
const TIFF_EXTENSIONS: [&str; 5] = ["svs", "tif", "tiff", "btf", "tf8"];

/// The extensions of slides that Milscope does not read, and their formats.
const FOREIGN_SLIDES: [(&str, &str); 10] = [
    ("ndpi", "Hamamatsu NDPI"),
    ("vms", "Hamamatsu VMS"),
    ("vmu", "Hamamatsu VMU"),
    ("mrxs", "3DHISTECH MIRAX"),
    ("scn", "Leica SCN"),
    ("bif", "Ventana BIF"),
    ("czi", "Zeiss CZI"),
    ("vsi", "Olympus VSI"),
    ("isyntax", "Philips iSyntax"),
    ("dcm", "DICOM"),
];

/// Where CLAM and TRIDENT record what they took for tissue, under the slides' own names.
const SEGMENTATION_FOLDERS: [&str; 5] =
    ["masks", "stitches", "contours", "contours_geojson", "visualization"];

/// Where datasets keep their ground truth as TIFF files, likewise.
const MASK_FOLDERS: [&str; 6] = ["mask", "masks", "gt", "ground_truth", "labels", "annotations"];

/// Whether a file or folder is one that people do not see, such as `.git`, or the `._` twins and
/// `__MACOSX` that macOS leaves on other disks and in archives.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name == "__MACOSX"
}

/// Whether a file in a folder is worth a look.
pub fn may_hold_data(file: &FileRef) -> bool {
    let extension = extension(&file.path);
    let is_known = MODEL_EXTENSIONS.iter().chain(&DATA_EXTENSIONS).any(|&known| known == extension);
    let is_segmentation = SEGMENTATION_FOLDERS.contains(&parent(file))
        && (is_picture(file) || extension == "geojson");
    let is_mask = is_tiff(file) && MASK_FOLDERS.contains(&&*fold(parent(file)));
    (is_known || is_picture(file)) && !is_segmentation && !is_mask && !is_hidden(file.name())
}

/// Whether a file is named as a picture.
pub fn is_picture(file: &FileRef) -> bool {
    is_plain_picture(file) || is_tiff(file)
}

/// Whether a file is named as a picture that a browser can draw by itself.
pub fn is_plain_picture(file: &FileRef) -> bool {
    PLAIN_EXTENSIONS.contains(&&*extension(&file.path))
}

/// Whether a file is named as a picture that may be a whole slide.
pub fn is_tiff(file: &FileRef) -> bool {
    TIFF_EXTENSIONS.contains(&&*extension(&file.path))
}

/// The format that a file is named for, if that is one of slides that Milscope does not read. Their
/// contents would mislead: an `.mrxs` file is a JPEG, and a `.vsi` file a TIFF of the label.
pub fn foreign_format(path: &str) -> Option<&'static str> {
    let extension = extension(path);
    FOREIGN_SLIDES.into_iter().find_map(|(own, format)| (own == extension).then_some(format))
}

/// Whether a file's name contains one of `words`, which are in lower case.
pub fn mentions(file: &FileRef, words: &[&str]) -> bool {
    let name = file.name().to_lowercase();
    words.iter().any(|word| name.contains(word))
}

/// Whether a file is named like a model or a table of slides, and so unlike those beside it.
pub fn may_be_one_of_a_kind(file: &FileRef) -> bool {
    let is_table =
        matches!(&*extension(&file.path), "csv" | "tsv" | "txt") && !suggests(file, Role::Coords);
    is_table || mentions(file, &["model", "checkpoint", "weights", "best", "epoch", "mil", "clam"])
}

/// Whether a file is named as Slideflow names its tiles' centres: `slide.index.npz`.
pub fn is_slideflow_index(file: &FileRef) -> bool {
    extension(stem(file)) == "index"
}

/// A slide's name as a table gives it, without folders or the extension of an image or a bag.
pub fn listed_name(cell: &str) -> &str {
    let name = cell.rsplit(['/', '\\']).next().unwrap_or_default();
    let foreign = FOREIGN_SLIDES.map(|(extension, _)| extension);
    let known = [&MODEL_EXTENSIONS[..], &DATA_EXTENSIONS, &TIFF_EXTENSIONS, &foreign];
    match name.rsplit_once('.') {
        Some((stem, ending))
            if known.iter().copied().flatten().any(|known| known.eq_ignore_ascii_case(ending)) =>
        {
            stem.strip_suffix(".ome").unwrap_or(stem)
        }
        _ => name,
    }
}

/// Whether the file is named for its role alone, like `coords.npy`.
pub fn is_anonymous(file: &FileRef, role: Role) -> bool {
    unmarked(stem(file), role) == Some("")
}

/// The name of the slide that a file belongs to: `a.1` for `a.1_coords.npy` and `a.1/coords.npy`.
pub fn slide_name(file: &FileRef, role: Role) -> &str {
    // A bare "labels" may mean either kind.
    let as_labels = || unmarked(stem(file), Role::SlideLabel).filter(|_| role == Role::PatchLabels);
    // CLAM adds the level of the pyramid: `a_orig_2.jpg`.
    let as_level = || {
        let (name, level) = stem(file).rsplit_once("_orig_").filter(|_| role == Role::Picture)?;
        level.parse::<u8>().is_ok().then_some(name)
    };
    match unmarked(stem(file), role).or_else(as_labels).or_else(as_level) {
        None => stem(file),
        Some("") => parent(file),
        Some(name) => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(path: &str) -> FileRef {
        FileRef::new(0, path)
    }

    #[test]
    fn markers_are_dropped_from_slide_names() {
        for (path, role, expected) in [
            ("TCGA-01.9B7F.npy", Role::Bag, "TCGA-01.9B7F"),
            ("x/TCGA-01.9B7F_coords.npy", Role::Coords, "TCGA-01.9B7F"),
            ("Été 2 - a-Patch-Labels.NPY", Role::PatchLabels, "Été 2 - a"),
            ("7_labels.npy", Role::PatchLabels, "7"),
            ("7.b.index.npz", Role::Coords, "7.b"),
            ("patches/7_patches.h5", Role::Coords, "7"),
            ("7_blockmap.h5", Role::Scores, "7"),
            ("coords_7.npy", Role::Coords, "7"),
            ("cohort/case 7/features.npy", Role::Bag, "case 7"),
            ("proxy.npy", Role::Coords, "proxy"),
            ("off_label.npy", Role::Bag, "off_label"),
            ("é.npy", Role::Coords, "é"),
            ("a-1_orig_2.jpg", Role::Picture, "a-1"),
            ("a.1.OME.tif", Role::Picture, "a.1"),
            ("a_annotations.xml", Role::Annotations, "a"),
        ] {
            assert_eq!(slide_name(&file(path), role), expected, "{path}");
        }
    }

    #[test]
    fn folders_suggest_roles_too() {
        assert!(suggests(&file("features/features_UNI/a.npy"), Role::Bag));
        assert!(suggests(&file("patch_labels/a.npy"), Role::PatchLabels));
        assert!(!suggests(&file("patch_labels/a.npy"), Role::Coords));
    }

    #[test]
    fn accents_fold_however_they_are_stored() {
        assert_eq!(fold("E\u{301}te\u{301}"), fold("\u{e9}t\u{e9}"));
    }
}
