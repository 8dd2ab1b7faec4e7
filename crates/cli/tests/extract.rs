//! `milscope extract` on folders of synthetic slides, and what follows from its bags.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::fs;

use milscope_formats::{Array, Bytes, Contents, safetensors};

use self::support::{Desk, assert_close};

const EXTRACT: &str = "extract slides --encoder net --out bags --patch-size 64 --device cpu";

/// An Aperio slide `a`, and a ResNet in `net`.
fn desk() -> Desk {
    let desk = Desk::new();
    desk.copy("../slides/aperio.svs", "slides/a.svs");
    encoder(&desk, "resnet-basic", "net");
    desk
}

fn encoder(desk: &Desk, fixture: &str, folder: &str) {
    for file in ["config.json", "model.safetensors"] {
        desk.copy(&format!("../encoders/{fixture}/{file}"), &format!("{folder}/{file}"));
    }
}

fn edit(desk: &Desk, name: &str, old: &str, new: &str) {
    let text = fs::read_to_string(desk.path(name)).unwrap();
    assert!(text.contains(old));
    desk.write(name, text.replace(old, new));
}

#[test]
fn each_row_is_the_patch_at_its_coordinates_on_any_level() {
    let desk = desk();
    for (mpp, level, step) in [(0.5, 0, 1.0), (2.0, 1, 4.0)] {
        desk.succeed(&format!("{EXTRACT} --mpp {mpp} --force"));
        let [features, coords] =
            ["features", "coords"].map(|own| desk.array("bags/h5_files/a.h5", own));
        assert_eq!(features.len() / 24, coords.len() / 2);
        let row = coords.len() / 4;
        let [x, y] = [0, 1].map(|axis| coords[2 * row + axis] / step);
        desk.succeed(&format!(
            "crop slides/a.svs --level {level} --x {x} --y {y} --width 64 --height 64 --out p.png"
        ));
        desk.succeed("extract p.png --encoder net --out one --patch-size 64 --slide-mpp 0.5 --device cpu --force");
        let wide = |values: &[f32]| Vec::from_iter(values.iter().copied().map(f64::from));
        assert_close(
            &wide(&features[24 * row..][..24]),
            &wide(&desk.array("one/h5_files/p.h5", "features")),
        );
    }
}

#[test]
fn bad_slides_are_named_get_no_bag_and_stop_no_other() {
    let desk = desk();
    let whole = fs::read(desk.path("slides/a.svs")).unwrap();
    let mut damaged = whole.clone();
    damaged[60_000..75_000].fill(0);
    desk.write("slides/0-damaged.svs", damaged);
    desk.write("slides/1-short.svs", &whole[..whole.len() / 2]);
    desk.write("slides/2-empty.tif", "");
    desk.copy("../slides/png.png", "slides/3-unscaled.png");
    desk.copy("../slides/refused/a.ndpi", "slides/4.ndpi");
    desk.copy("../slides/aperio-33005.svs", "slides/more/A.svs");
    desk.copy("../slides/jpeg.jpg", "slides/a.jpg");

    let run = desk.run(EXTRACT);
    assert!(!run.succeeded);
    let causes = [
        ("0-damaged", "of level 0 is damaged"),
        ("1-short", "cut short"),
        ("2-empty", "is empty"),
        ("3-unscaled", "--slide-mpp"),
        ("4.ndpi", "Hamamatsu"),
        ("more/A", "rename"),
    ];
    for (slide, cause) in causes {
        let is_named = |line: &str| line.contains(slide) && line.contains(cause);
        assert!(run.stderr.lines().any(is_named), "{slide}: {}", run.stderr);
    }
    assert!(run.stderr.contains("6 slides have no bag"), "{}", run.stderr);
    let bags =
        fs::read_dir(desk.path("bags/h5_files")).unwrap().map(|bag| bag.unwrap().file_name());
    assert_eq!(Vec::from_iter(bags), ["a.h5"]);
}

#[test]
fn a_finished_slide_is_skipped_only_if_its_bag_would_be_the_same() {
    let desk = desk();
    desk.succeed(EXTRACT);
    let bag = || fs::read(desk.path("bags/h5_files/a.h5")).unwrap();
    let first = bag();
    assert!(desk.succeed(EXTRACT).stdout.contains("done already"));
    desk.refuse(&format!("{EXTRACT} --mpp 1"), "mpp 0.5, not 1.0");
    desk.refuse(&format!("{EXTRACT} --fit published"), "--force");
    encoder(&desk, "vit-head", "net");
    desk.refuse(EXTRACT, "--force");
    assert!(bag() == first);
    desk.succeed(&format!("{EXTRACT} --force"));
    assert!(bag() != first);
}

#[test]
fn copies_for_other_tools_follow_their_bag_and_count_as_one_slide() {
    let desk = desk();
    desk.succeed(&format!("{EXTRACT} --also clam,torchmil"));
    desk.succeed(&format!("{EXTRACT} --mpp 1 --force"));
    let features = desk.array("bags/h5_files/a.h5", "features");
    assert_eq!(desk.array("bags/pt_files/a.pt", ""), features);
    assert_eq!(desk.array("bags/torchmil/features/a.npy", ""), features);
    assert_eq!(
        desk.array("bags/torchmil/coords/a.npy", ""),
        desk.array("bags/h5_files/a.h5", "coords")
    );
    assert_eq!(desk.succeed("info bags").fact("Slides"), "1");

    fs::remove_dir_all(desk.path("bags/h5_files")).unwrap();
    desk.refuse(EXTRACT, "other features");
}

#[test]
fn a_bag_is_drawn_over_its_slide_and_refused_by_a_model_of_another_encoder() {
    let desk = desk();
    desk.copy("../encoders/mil.safetensors", "mil.safetensors");
    desk.succeed(EXTRACT);
    assert_eq!(desk.succeed("info bags/h5_files/a.h5").fact("Patch size"), "64 px, as stated");
    let figure = |files: &str| {
        desk.succeed(&format!("predict --model mil.safetensors {files} --out maps"));
        image::open(desk.path("maps/a_attention.png")).unwrap().into_rgb8()
    };
    let (bare, over_tissue) = (figure("bags"), figure("bags slides"));
    assert_eq!(bare.dimensions(), over_tissue.dimensions());
    assert!(bare != over_tissue);
    assert!(
        !over_tissue.pixels().any(|pixel| pixel[1] > 240 && pixel[0] < 20 && pixel[2] < 20),
        "the label"
    );

    desk.succeed("convert mil.safetensors --encoder UNI --out uni.safetensors");
    desk.refuse("predict --model uni.safetensors bags", "are from net");
}

#[test]
fn what_the_weights_do_not_say_is_asked_for() {
    let desk = desk();
    desk.copy("../encoders/vit-head/model.safetensors", "bare.safetensors");
    let bare = "extract slides --encoder bare.safetensors --out bare --patch-size 40 --fit none --device cpu";
    desk.refuse(bare, "--heads 1 | 2 | 3");
    desk.refuse(&format!("{bare} --heads 2"), "--normalisation imagenet | half");
    desk.succeed(&format!("{bare} --heads 2 --normalisation half"));

    encoder(&desk, "vit-head", "net");
    desk.succeed(&bare.replace("bare.safetensors", "net").replace("bare", "full"));
    let [bare, full] =
        ["bare", "full"].map(|own| desk.array(&format!("{own}/h5_files/a.h5"), "features"));
    assert_eq!(bare, full);
}

#[test]
fn an_encoder_that_is_not_understood_in_full_is_refused() {
    let desk = desk();
    for (old, new, cause) in [
        ("\"resnet18\"", "\"resnetblur18\"", "resnetblur18"),
        ("\"in_chans\"", "\"output_stride\"", "output_stride"),
        ("\"bilinear\"", "\"lanczos\"", "lanczos"),
    ] {
        edit(&desk, "net/config.json", old, new);
        desk.refuse(EXTRACT, cause);
        edit(&desk, "net/config.json", new, old);
    }

    let config = fs::read(desk.path("net/config.json")).unwrap();
    desk.write("net/config.json", "");
    desk.refuse(EXTRACT, "config.json: This file is empty");
    desk.write("net/config.json", config);

    let weights = Bytes::new(fs::read(desk.path("net/model.safetensors")).unwrap());
    let mut arrays = Contents::open(&weights).unwrap().arrays;
    arrays.insert("layer2.0.se.fc1.weight".to_owned(), Array::from_f32(&[1.0; 4], vec![2, 2]));
    let arrays = arrays.iter().map(|(name, array)| (name.as_str(), array));
    desk.write("net/model.safetensors", safetensors::encode(arrays, ("", String::new())).unwrap());
    desk.refuse(EXTRACT, "layer2.0.se.fc1.weight");

    desk.copy("../encoders/mil.safetensors", "net/model.safetensors");
    desk.refuse(EXTRACT, "not a patch encoder");
}

#[test]
fn a_bag_has_its_slides_whole_name_and_another_file_of_that_name_is_noticed() {
    let desk = desk();
    desk.copy("../slides/aperio.svs", "slides/image_a_tissue.svs");
    desk.copy("../slides/grey.tif", "gt/a.tif");
    desk.succeed(EXTRACT);
    assert!(desk.path("bags/h5_files/image_a_tissue.h5").exists());
    assert!(desk.succeed("info .").stdout.contains("2 with a file of tissue picture"));

    desk.write("slides/a.svs", [fs::read(desk.path("slides/a.svs")).unwrap(), vec![0]].concat());
    desk.refuse(EXTRACT, "slide_bytes");
    desk.copy("../slides/refused/a.czi", "zeiss/a.czi");
    desk.refuse("info zeiss", "Zeiss CZI");
}

#[test]
fn crop_says_what_is_out_of_bounds() {
    let desk = desk();
    desk.refuse("crop slides/a.svs --level 2 --out a.png", "last level is 1");
    desk.refuse("crop slides/a.svs --level 1 --x 900 --out a.png", "that level's pixels");
    desk.refuse("crop slides/a.svs --width 99999 --height 99999 --out a.png", "limit");
    desk.refuse("crop net/model.safetensors --out a.png", "not a slide");
}
