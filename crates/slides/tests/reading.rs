//! Reducing, resizing and damage, on the synthetic slides.

#![allow(clippy::unwrap_used, reason = "tests")]

use std::fs;
use std::path::{Path, PathBuf};

use milscope_core::extraction::{Preparation, Tiling};
use milscope_core::geometry::{Rect, Vec2};
use milscope_core::resample::Filter;
use milscope_formats::Bytes;
use milscope_slides::{Glimpse, Preparer, Slide};
use proptest::prelude::*;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(name)
}

fn bytes(name: &str) -> Vec<u8> {
    fs::read(fixture("slides").join(name)).unwrap()
}

#[test]
fn a_patch_is_resized_to_the_bit_as_by_pillow() {
    let read = |name: &str| image::open(fixture("encoders").join(name)).unwrap().into_rgb8();
    let patch = read("patch.png");
    for filter in [Filter::Bilinear, Filter::Bicubic] {
        for size in [23, 56, 100] {
            let steps = Preparation {
                resize: size,
                filter,
                crop: size,
                margin: 0,
                mean: [0.0; 3],
                std: [1.0; 3],
            };
            let expected = read(&format!("resized/{}_{size}.png", filter.name()));
            assert!(
                Preparer::new(steps, 64).resize(&patch) == expected.as_chunks().0,
                "{filter:?} to {size}"
            );
        }
    }
}

#[test]
fn no_level_is_a_label() {
    for name in ["aperio.svs", "aperio-33005.svs", "philips.tif", "labelled.ome.tif"] {
        let slide = Slide::open(&Bytes::new(bytes(name))).unwrap();
        for (index, level) in slide.pyramid().levels.iter().enumerate() {
            let all = slide.region(index, [0, 0], [level.width, level.height]).unwrap();
            assert!(all.pixels().all(|pixel| pixel[1] < 240 || pixel[0] > 20), "{name}");
        }
    }
}

#[test]
fn a_tile_that_an_svs_lacks_is_made_of_the_finer_level_or_is_an_error() {
    let whole = bytes("aperio-33005.svs");
    let lacking_first_tile = |page| {
        let mut decoder = tiff::decoder::Decoder::new(std::io::Cursor::new(&whole)).unwrap();
        decoder.seek_to_image(page).unwrap();
        let lengths = decoder.get_tag_u32_vec(tiff::tags::Tag::TileByteCounts).unwrap();
        let lengths = Vec::from_iter(lengths.into_iter().flat_map(u32::to_le_bytes));
        let (mut file, start) =
            (whole.clone(), whole.windows(lengths.len()).position(|own| own == lengths).unwrap());
        file[start..start + 4].fill(0);
        Slide::open(&Bytes::new(file)).unwrap()
    };
    let coarse = |slide: Slide| slide.region(1, [0, 0], [64, 64]).unwrap();
    let (made, stored) =
        (coarse(lacking_first_tile(2)), coarse(Slide::open(&Bytes::new(whole.clone())).unwrap()));
    let error: usize =
        made.iter().zip(stored.iter()).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
    assert!((1..4 * made.len()).contains(&error), "{error}");

    let refusal = lacking_first_tile(0).region(0, [0, 0], [9, 9]).unwrap_err().to_string();
    assert!(refusal.contains("(0, 0) of level 0 is damaged (it is missing)"), "{refusal}");
}

#[test]
fn damaged_files_give_errors_in_bounded_memory() {
    let mut random = fastrand::Rng::with_seed(1);
    let names = [
        "aperio-33003.svs",
        "bigtiff.tif",
        "philips.tif",
        "planar.ome.tif",
        "subifd.ome.tif",
        "rgba.tif",
        "grey.tif",
        "jpeg-strips.tif",
    ];
    let mut refused = 0;
    for whole in names.map(bytes).iter().cycle().take(800) {
        let mut file = whole.clone();
        // The first directory is at the start.
        let reach = if random.bool() { 400 } else { file.len() };
        (0..3).for_each(|_| file[random.usize(..reach)] = random.u8(..));
        let memory = allocation_counter::measure(|| {
            let tiling =
                Tiling { slide_microns_per_px: Some(0.5), patch_size: 64, ..Tiling::default() };
            let read = Slide::open(&Bytes::new(file)).and_then(|slide| {
                let grid = slide.cut(tiling)?;
                (0..grid.corners.len().min(40))
                    .try_for_each(|patch| slide.patch(&grid, patch, 1.0).map(drop))
            });
            refused += usize::from(read.is_err());
        });
        assert!(memory.bytes_max < 400 << 20);
    }
    assert!((200..800).contains(&refused), "{refused}");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn a_glimpse_is_the_mean_of_the_pixels_that_it_claims(
        [x, y, side] in [-20.0..110.0, -20.0..80.0, 21.0..90.0],
        scale in 0.5..9.0,
        name in prop::sample::select(vec!["planar.ome.tif", "strips.tif", "png.png"]),
    ) {
        let slide = Slide::open(&Bytes::new(bytes(name)))?;
        let (size, area) = (slide.pyramid().size(), Rect::square(Vec2::new(x, y), side));
        let all = slide.region(0, [0, 0], [size.x as u32, size.y as u32])?;
        let glimpse = slide.glimpse(area, scale)?;
        let (Glimpse { image, slide_from_image }, covered) = (&glimpse, glimpse.area());
        prop_assert!(covered.contains(Vec2::new(x.max(0.0), y.max(0.0))));
        prop_assert!(covered.max.x >= area.max.x.min(size.x) && covered.max.y >= area.max.y.min(size.y));
        prop_assert!((scale / 2.0..=1.01 * scale.max(1.0)).contains(&slide_from_image.scale));

        for (column, row, pixel) in image.enumerate_pixels().step_by(37) {
            let Rect { min, max } = slide_from_image.rect(Rect::square(Vec2::new(column.into(), row.into()), 1.0));
            let under = (min.y as u32..max.y as u32).flat_map(|y| (min.x as u32..max.x as u32).map(move |x| (x, y)));
            let greens = Vec::from_iter(under.filter_map(|(x, y)| Some(f64::from(all.get_pixel_checked(x, y)?[1]))));
            prop_assert!((f64::from(pixel[1]) - greens.iter().sum::<f64>() / greens.len() as f64).abs() <= 0.501);
        }
    }
}
