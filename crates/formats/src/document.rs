//! Files that hold no arrays: pictures, annotations, configurations and saved work.

use milscope_core::file::Role;
use milscope_core::work::{self, Work};

use crate::text::decode;
use crate::{Bytes, Error, Result, limits, train_opt};

/// The format and the role of such a file, going by its beginning.
pub(crate) fn identify(bytes: &Bytes) -> Result<Option<(&'static str, Role)>> {
    let head = bytes.head(4 << 10)?;
    let pictures: [(_, &[&[u8]]); 3] = [
        ("PNG", &[b"\x89PNG"]),
        ("JPEG", &[b"\xff\xd8\xff"]),
        ("TIFF", &[b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"]),
    ];
    if let Some((format, _)) =
        pictures.iter().find(|(_, all)| all.iter().any(|own| head.starts_with(own)))
    {
        return Ok(Some((format, Role::Picture)));
    }
    let text = decode(&head)?;
    let opens_with =
        |starts: &[&str]| starts.iter().any(|start| text.trim_start().starts_with(start));
    let has_key = |key: &str| opens_with(&["{", "["]) && text.contains(&format!("\"{key}\""));
    Ok(Some(if head.starts_with(b"ZISRAWFILE") {
        return Err(Error::ForeignSlide("Zeiss CZI"));
    } else if head.get(128..132) == Some(b"DICM") {
        return Err(Error::ForeignSlide("DICOM"));
    } else if train_opt::starts(&text) {
        ("DeepLIIF options", Role::IhcModel)
    } else if has_key(work::MARK) {
        ("JSON", Role::Work)
    } else if ["pretrained_cfg", "architecture", "architectures", "image_mean"]
        .into_iter()
        .any(has_key)
    {
        ("JSON", Role::EncoderConfig)
    } else if ["FeatureCollection", "Feature", "geometry"].into_iter().any(has_key)
        || text.trim() == "[]"
    {
        ("GeoJSON", Role::Annotations)
    } else if opens_with(&["<"]) && text.contains("<ASAP_Annotations") {
        ("ASAP XML", Role::Annotations)
    } else if opens_with(&["{", "<?xml", "<Annotations"]) {
        return Err(Error::UnknownDocument);
    } else {
        return Ok(None);
    }))
}

/// All the text of such a file.
pub(crate) fn text(bytes: &Bytes) -> Result<String> {
    let all = bytes.whole(limits::DOCUMENT_BYTES, "save it without cells and other detections")?;
    decode(&all)
}

/// Reads an encoder's configuration.
pub fn read_config(bytes: &Bytes) -> Result<serde_json::Value> {
    serde_json::from_str(&text(bytes)?).map_err(Error::damaged("JSON file"))
}

/// Reads work that the page has saved.
pub fn read_work(bytes: &Bytes) -> Result<Work> {
    Ok(Work::from_json(&text(bytes)?)?)
}
