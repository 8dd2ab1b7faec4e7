//! Pictures that a run has written.

use std::path::Path;

use image::RgbImage;

pub fn read(path: &Path) -> RgbImage {
    image::open(path).unwrap_or_else(|cause| panic!("{}: {cause}", path.display())).into_rgb8()
}

/// Panels of a strip, side by side.
pub fn panels(strip: &Path, numbers: &[u32]) -> RgbImage {
    let strip = read(strip);
    let side = strip.height();
    RgbImage::from_fn(side * numbers.len() as u32, side, |x, y| {
        strip[(numbers[(x / side) as usize] * side + x % side, y)]
    })
}

/// How far apart each pair of bytes is.
#[track_caller]
pub fn differences<'a>(a: &'a RgbImage, b: &'a RgbImage) -> impl Iterator<Item = u8> + 'a {
    assert_eq!(a.dimensions(), b.dimensions());
    a.iter().zip(b.iter()).map(|(a, b)| a.abs_diff(*b))
}

/// Copies the files of a folder, as ones that can be written.
pub fn copy_folder(from: &Path, desk: &super::Desk, to: &str) {
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        desk.write(
            &format!("{to}/{}", entry.file_name().display()),
            std::fs::read(entry.path()).unwrap(),
        );
    }
}
