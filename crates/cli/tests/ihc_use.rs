//! `milscope ihc` as people use it, and get it wrong.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use std::fs;

use image::RgbImage;

use self::support::pictures::{copy_folder, read};
use self::support::{Desk, fixtures};

const TEST: &str = "ihc test --model-dir model --input-dir in --output-dir out --tile-size 32";
const TRAIN: &str = "ihc train --dataroot data --modalities-no 1 --net-g resnet_1blocks --net-gs unet_32 --net-d basic --net-ds basic --ngf 2 --ndf 1 --n-epochs-decay 0";

fn desk_with(model: &str) -> Desk {
    let desk = Desk::new();
    copy_folder(&fixtures().join("../deepliif/models").join(model), &desk, "model");
    desk.copy("../deepliif/picture.png", "in/a.png");
    desk
}

fn desk_with_data() -> Desk {
    let desk = Desk::new();
    desk.succeed("ihc synth --output-dir raw --count 5 --size 32 --resolution 10x");
    desk.succeed("ihc prepare --input-dir raw --output-dir data --panels ihc,marker,seg --size 32");
    desk
}

fn names(desk: &Desk, folder: &str) -> Vec<String> {
    let mut all = Vec::from_iter(
        desk.path(folder)
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap()),
    );
    all.sort();
    all
}

#[test]
fn only_the_generators_of_what_is_asked_for_are_needed() {
    let desk = desk_with("published");
    desk.refuse(TEST, "lacks the weights of G2, G3;");
    desk.succeed(&format!("{TEST} --seg-only --gpu-ids -1 --color-dapi --color-marker"));
    assert_eq!(
        names(&desk, "out"),
        ["a.json", "a_Seg.png", "a_SegOverlaid.png", "a_SegRefined.png", "a_mod4-Marker.png"]
    );

    let held = read(&desk.path("out/a_Seg.png"));
    desk.refuse(&format!("{TEST} --seg-only"), "exists already");
    desk.succeed(&format!("{TEST} --seg-only --force --memory 0"));
    assert_eq!(read(&desk.path("out/a_Seg.png")), held);
}

#[test]
fn bare_glass_gets_each_stains_background() {
    let desk = desk_with("published");
    RgbImage::from_fn(40, 40, |x, _| [230 + x as u8 % 2; 3].into())
        .save(desk.path("in/a.png"))
        .unwrap();
    assert!(desk.succeed(&format!("{TEST} --seg-only")).stdout.contains("0 of 0 cells"));
    assert_eq!(
        read(&desk.path("out/a_mod4-Marker.png")),
        RgbImage::from_pixel(40, 40, [10; 3].into())
    );
}

#[test]
fn a_broken_picture_fails_alone() {
    let desk = desk_with("ext");
    desk.write("in/0.png", "no picture");
    desk.refuse(TEST, "in/0.png");
    assert!(desk.json("out/a.json")["Seg2"]["num_total"].is_u64());
    desk.copy("../deepliif/picture.png", "in/A.jpg");
    desk.refuse(TEST, "would have the same names");
}

#[test]
fn a_model_that_does_not_fit_together_is_refused() {
    let desk = desk_with("ext");
    desk.refuse(&format!("{TEST} --BtoA"), "Only a CycleGAN");
    desk.refuse(&format!("{TEST} --region 40,0,20,20"), "beyond these 52 × 40 pixels");
    desk.refuse(&format!("{TEST} --marker-thresh 9"), "needs a marker");
    for (other, cause) in
        [("G_1", "takes 3 channels and would be given 9"), ("D_1", "it is a discriminator")]
    {
        fs::copy(
            desk.path(&format!("model/latest_net_{other}.pth")),
            desk.path("model/latest_net_GS_1.pth"),
        )
        .unwrap();
        desk.refuse(TEST, cause);
    }
    fs::remove_file(desk.path("model/train_opt.txt")).unwrap();
    desk.refuse(TEST, "needs its train_opt.txt");
}

#[test]
fn a_stains_name_cannot_leave_the_folder() {
    let desk = desk_with("teacher");
    let options = fs::read_to_string(desk.path("model/train_opt.txt")).unwrap();
    desk.write("model/train_opt.txt", format!("modalities_names: ['IHC', '/../../x']\n{options}"));
    desk.succeed(&format!("{TEST} --mod-only"));
    assert_eq!(names(&desk, "out"), ["a_mod1-_.._.._x.png"]);
}

#[test]
fn info_says_what_a_models_files_are() {
    let desk = desk_with("published");
    assert_eq!(desk.succeed("info model/latest_net_G51.pth").fact("Network"), "unet_32 of width 1");
    assert_eq!(desk.succeed("info model/train_opt.txt").fact("Modalities"), "4");
}

#[test]
fn deconvolution_counts_a_phantom_about_as_its_mask_does() {
    let desk = Desk::new();
    desk.succeed("ihc synth --output-dir . --count 1 --size 256 --resolution 20x");
    let [own, truth] = ["", "--seg synthetic000_Seg.png"].map(|seg| {
        desk.succeed(&format!(
            "ihc score --image synthetic000_IHC.png {seg} --resolution 20x --json"
        ))
        .json()
    });
    desk.refuse(
        "ihc score --image synthetic000_Seg.png --seg synthetic000_IHC.png --resolution 20x",
        "is not a mask",
    );
    let mut warm = read(&desk.path("synthetic000_IHC.png"));
    warm.as_chunks_mut().0.iter_mut().for_each(|[_, _, blue]| *blue -= *blue / 5);
    warm.save(desk.path("warm.png")).unwrap();
    assert_eq!(
        desk.succeed("ihc score --image warm.png --resolution 20x --json").json()["num_pos"],
        own["num_pos"]
    );
    assert!(own["method"].is_string() && truth["method"].is_null());
    for key in ["num_total", "num_pos"] {
        assert!(
            (own[key].as_f64().unwrap() / truth[key].as_f64().unwrap() - 1.0).abs() < 0.35,
            "{own}, not {truth}"
        );
    }
}

#[test]
fn training_that_is_resumed_ends_as_it_would_have() {
    let desk = desk_with_data();
    assert_eq!([names(&desk, "data/train").len(), names(&desk, "data/val").len()], [4, 1]);
    desk.succeed(&format!("{TRAIN} --name whole --n-epochs 2 --with-val --save-epoch-freq 1"));
    desk.succeed(&format!("{TRAIN} --name parts --n-epochs 1"));
    desk.refuse(&format!("{TRAIN} --name parts --n-epochs 2"), "holds a model already");
    desk.refuse(
        &format!("{TRAIN} --name parts --n-epochs 2 --continue-train --norm none"),
        "repeat the options",
    );
    desk.refuse(
        &format!("{TRAIN} --name parts --n-epochs 2 --continue-train --seg-weights 1,0"),
        "not those of the model",
    );
    desk.refuse(
        &format!("{TRAIN} --name parts --n-epochs 2 --continue-train --gan-mode lsgan"),
        "trained with gan_mode vanilla",
    );
    // A save that was cut short.
    desk.write("checkpoints/parts/.saving/latest_net_GS1.pth", "half");
    let weights =
        |path: &str| fs::read(desk.path(&format!("checkpoints/{path}_net_GS1.pth"))).unwrap();
    assert_eq!(weights("whole/1"), weights("parts/latest"));
    desk.succeed(&format!("{TRAIN} --name parts --n-epochs 2 --continue-train"));
    assert_eq!(weights("whole/latest"), weights("parts/latest"));
    assert_ne!(weights("whole/latest"), weights("whole/1"));
    assert!(desk.json("checkpoints/whole/losses.json")[1]["val_G_L1_S"].is_f64());
}

#[test]
fn data_that_does_not_fit_is_refused_before_training() {
    let desk = desk_with_data();
    desk.refuse("ihc train --dataroot data", "Each sample has 3 pictures");
    desk.refuse(&format!("{TRAIN} --model SDG"), "takes 1 input, 1 stain, 0 masks");
    desk.refuse("ihc train --dataroot data --modalities-no 1", "at least 48 pixels a side, not 32");
    desk.refuse(&format!("{TRAIN} --crop-size 24"), "unet_32 needs a multiple of 32");
    desk.refuse(&format!("{TRAIN} --model DeepLIIFKD"), "go together");
    desk.copy("../deepliif/picture.png", "data/train/z.png");
    desk.refuse(TRAIN, "z.png: This picture of 52 × 40 pixels is not a row of 3 squares");
    fs::remove_file(desk.path("raw/synthetic002_Lap2.png")).unwrap();
    desk.refuse("ihc prepare --input-dir raw --output-dir more", "has no Lap2 beside it");
    desk.refuse("ihc prepare --input-dir raw --output-dir data --panels IHC,Seg", "exists already");
    assert!(!desk.path("checkpoints").exists() && !desk.path("more").exists());
}
