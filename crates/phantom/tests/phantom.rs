//! The phantom's promises: tiles, zoom, ground truth, and no shortcut by colour.

#![allow(clippy::unwrap_used, reason = "tests")]

use image::{GenericImageView, RgbImage};
use milscope_core::geometry::{Rect, Vec2};
use milscope_core::layout::{Layout, Unit};
use milscope_core::metrics::{auc, mean};
use milscope_core::picture::{Alignment, Basis, TissueMask};
use milscope_core::pyramid::{Level, Pyramid};
use milscope_core::training::synthetic::{Design, FEATURES, MICRONS_PER_PX, PATCH};
use milscope_phantom::{Cell, Member, Nucleus, Section, Slide, members, paint};
use proptest::prelude::*;

fn tile(slide: &Slide, microns_per_px: f64, corner: [u32; 2], size: [u32; 2]) -> RgbImage {
    paint(&slide.section, (slide.stain, slide.mark), microns_per_px, corner, size)
}

fn mean_colour(image: &RgbImage) -> [f64; 3] {
    [0, 1, 2].map(|band| mean(image.pixels().map(|pixel| f64::from(pixel[band]))).unwrap())
}

fn nuclei(section: &Section) -> impl Iterator<Item = &Nucleus> {
    section.nuclei(Rect::of_size(Section::SIZE))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn a_tile_is_the_same_pixels_as_that_part_of_a_larger_one(
        seed: u64,
        microns_per_px in 0.2..9.0,
        [x, y] in [0.2..0.7, 0.2..0.7],
        [left, top] in [0_u32..60, 0_u32..60],
    ) {
        let slide = Slide::new(seed, 0.2, true);
        let [x, y] = [x * Section::SIZE.x, y * Section::SIZE.y].map(|at| (at / microns_per_px) as u32);
        let large = tile(&slide, microns_per_px, [x, y], [100, 90]);
        let small = tile(&slide, microns_per_px, [x + left, y + top], [40, 30]);
        prop_assert!(small == large.view(left, top, 40, 30).to_image());
    }

    #[test]
    fn tumour_covers_its_share_and_holds_all_tumour_nuclei_and_no_others(seed: u64, share in 0.01..0.5) {
        let section = Section::new(seed, share);
        let points = (0..220 * 280).map(|i| Vec2::new(f64::from(i % 280), f64::from(i / 280)) * 4.8);
        let tissue = Vec::from_iter(points.filter(|&point| section.is_tissue(point)));
        let covered = tissue.iter().filter(|&&point| section.is_tumour(point)).count();
        prop_assert!((covered as f64 / tissue.len() as f64 / share - 1.0).abs() < 0.06);
        for Nucleus { cell, shape, .. } in nuclei(&section) {
            prop_assert!(section.is_tissue(shape.centre) && shape.radii[0] <= Nucleus::REACH);
            prop_assert_eq!(section.is_tumour(shape.centre), *cell == Cell::Tumour);
        }
    }

    #[test]
    fn a_patch_is_labelled_as_its_nuclei_are(seed: u64, has_tumour: bool) {
        let slide = Slide::new(seed, if has_tumour { *Design::TUMOUR.start() } else { 0.0 }, false);
        let bag = slide.bag();
        prop_assert_eq!(bag.is_tumour.contains(&true), has_tumour);
        for (corner, is_tumour) in bag.corners.into_iter().zip(bag.is_tumour) {
            let corner = Vec2::from(corner.map(f64::from)) * MICRONS_PER_PX;
            let within = slide.section.nuclei(Rect::square(corner, f64::from(PATCH) * MICRONS_PER_PX));
            let count = within.filter(|nucleus| nucleus.cell == Cell::Tumour).count();
            prop_assert!(if is_tumour { count >= 4 } else { count <= 11 }, "{count}");
        }
    }

    #[test]
    fn a_mark_changes_only_the_patches_that_it_is_said_to_and_spares_the_tumour(seed: u64) {
        let [marked, clean] = [true, false].map(|is_marked| Slide::new(seed, 0.01, is_marked));
        let (inked, [marked, clean]) = (marked.inked(), [marked.bag(), clean.bag()]);
        prop_assert_eq!((&marked.corners, &marked.is_tumour), (&clean.corners, &clean.is_tumour));
        let rows = marked.features.chunks(FEATURES.len()).zip(clean.features.chunks(FEATURES.len()));
        let changes = Vec::from_iter(rows.map(|(marked, clean)| (marked[0] - clean[0]).abs()));
        prop_assert!(changes.iter().filter(|&&change| change > 0.2).count() >= 4);
        prop_assert!((0..changes.len()).all(|patch| changes[patch] < 0.005 || inked.contains(&patch)));
        prop_assert!(inked.iter().all(|&patch| !marked.is_tumour[patch]));
    }
}

#[test]
fn a_slide_has_the_same_colour_at_any_zoom() {
    let slide = Slide::new(3, 0.1, false);
    let fine = mean_colour(&slide.picture(1.0));
    for microns_per_px in [2.0, 4.0, 8.0, 16.0] {
        let coarse = mean_colour(&slide.picture(microns_per_px));
        let is_close = fine.iter().zip(coarse).all(|(fine, coarse)| (fine - coarse).abs() < 4.0);
        assert!(is_close, "{coarse:?} at {microns_per_px}, and {fine:?} at 1");
    }
}

#[test]
fn every_nucleus_is_drawn_where_it_is_said_to_be_and_those_of_tumour_are_larger_and_darker() {
    let slide = Slide::new(5, 0.1, false);
    let picture = slide.picture(0.5);
    let red = |Nucleus { shape, .. }: &Nucleus| {
        f64::from(picture[((2.0 * shape.centre.x) as u32, (2.0 * shape.centre.y) as u32)][0])
    };
    // Stroma, which has hardly any haematoxylin, lets nearly all red through.
    assert!(
        nuclei(&slide.section).all(|nucleus| red(nucleus) < 190.0)
            && mean_colour(&picture)[0] > 200.0
    );

    let of = |cell, figure: &dyn Fn(&Nucleus) -> f64| {
        mean(nuclei(&slide.section).filter(|nucleus| nucleus.cell == cell).map(figure)).unwrap()
    };
    let area = |nucleus: &Nucleus| nucleus.shape.radii.iter().product();
    assert!(of(Cell::Tumour, &area) > 2.0 * of(Cell::Epithelial, &area));
    assert!(of(Cell::Tumour, &red) < 0.85 * of(Cell::Epithelial, &red));
}

#[test]
fn the_scale_of_a_picture_is_found_exactly_from_its_tissue() {
    for member in members(Design::USUAL).iter().rev().take(12) {
        let (slide, size) = (member.slide(), Section::SIZE / Member::THUMBNAIL);
        let small = slide.picture(3.0);
        let mask =
            TissueMask::new(small.as_chunks().0, small.width() as usize, 3.0 / Member::THUMBNAIL);
        let size = [size.x as u32, size.y as u32];
        let picture = Pyramid {
            format: String::new(),
            levels: vec![Level::of(size, size)],
            pixel_size: None,
        };
        let corners = slide.bag().corners.into_iter().map(|corner| corner.map(f64::from).into());
        let found =
            Alignment::find(&picture, &mask, &Layout::new(corners.collect(), Unit::Pixel, None));
        assert_eq!(
            (found.basis, found.slide_from_picture.scale),
            (Basis::Tissue, Member::THUMBNAIL / MICRONS_PER_PX),
            "{}",
            member.name
        );
    }
}

#[test]
fn mean_colour_does_not_give_the_label_away() {
    let cohort = members(Design { slides: 230, ..Design::USUAL });
    let colours = Vec::from_iter(cohort.iter().map(|one| mean_colour(&one.slide().picture(8.0))));
    for band in 0..3 {
        let scored =
            colours.iter().zip(&cohort).map(|(colour, one)| (colour[band] as f32, one.label));
        let auc = auc(scored).unwrap();
        assert!((auc - 0.5).abs() < 0.12, "{auc} in band {band}");
    }
}

#[test]
fn settings_change_only_what_they_name() {
    let [usual, noisy, larger] = [(60, 0.0), (60, 0.2), (80, 0.0)]
        .map(|(slides, noise)| members(Design { slides, noise, ..Design::USUAL }));
    let is_wrong = |one: &&Member| one.label != (one.tumour > 0.0);
    let wrong = Vec::from_iter(noisy.iter().filter(is_wrong).map(|one| (one.split, one.label)));
    assert_eq!(wrong, [[("train", false), ("train", true)]; 6].concat());
    assert!(usual.iter().all(|one| !is_wrong(&one) && larger.contains(one)));
}
