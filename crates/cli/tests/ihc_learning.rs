//! Each kind of DeepLIIF's models, trained small on phantoms and judged on other phantoms.

#![allow(clippy::unwrap_used, reason = "tests")]

mod support;

use image::RgbImage;

use self::support::Desk;
use self::support::pictures::{differences, panels, read};

const HELD_OUT: usize = 12;
const SMALL: &str = "--net-g resnet_1blocks --net-d basic --net-ds basic --ndf 4 --no-dropout --lr-g 0.004 --lr-d 0.001 --device cpu";

/// A desk with a dataset of these panels in `data`, and other samples of them in `new/train`.
fn desk_with(panels: &str, more: &str) -> Desk {
    let desk = Desk::new();
    for (folder, count, seed, more) in [("data", 40, 1, more), ("new", HELD_OUT, 2, "")] {
        desk.succeed(&format!("ihc synth --output-dir {folder}-raw --count {count} --size 32 --resolution 10x --seed {seed}"));
        desk.succeed(&format!("ihc prepare --input-dir {folder}-raw --output-dir {folder} --panels {panels} --size 32 --validation-ratio 0 {more}"));
    }
    desk
}

/// Trains a model for so many epochs and as many again, and runs it on the first `inputs` panels of the other samples.
fn learn(desk: &Desk, name: &str, (inputs, epochs): (u32, usize), flags: &str) {
    desk.succeed(&format!("ihc train --dataroot data --name {name} {SMALL} --n-epochs {epochs} --n-epochs-decay {epochs} {flags}"));
    desk.write("inputs/.made", "");
    for (number, picture) in samples(desk, "new", &Vec::from_iter(0..inputs)).iter().enumerate() {
        picture.save(desk.path(&format!("inputs/{number}.png"))).unwrap();
    }
    desk.succeed(&format!("ihc test --model-dir checkpoints/{name} --input-dir inputs --output-dir {name} --tile-size 32 --seg-intermediate"));
}

/// Some panels of each strip of a dataset.
fn samples(desk: &Desk, folder: &str, numbers: &[u32]) -> Vec<RgbImage> {
    let mut paths = Vec::from_iter(
        desk.path(folder).join("train").read_dir().unwrap().map(|entry| entry.unwrap().path()),
    );
    paths.sort();
    paths.iter().map(|path| panels(path, numbers)).collect()
}

fn results(desk: &Desk, name: &str, output: &str) -> Vec<RgbImage> {
    (0..HELD_OUT).map(|number| read(&desk.path(&format!("{name}/{number}_{output}.png")))).collect()
}

/// The mean absolute difference in levels.
fn error(a: &[RgbImage], b: &[RgbImage]) -> f64 {
    let all = Vec::from_iter(a.iter().zip(b).flat_map(|(a, b)| differences(a, b)).map(f64::from));
    all.iter().sum::<f64>() / all.len() as f64
}

/// The Dice coefficient of positive cells' pixels, and that of negative ones', are both 0.7 or more.
#[track_caller]
fn assert_segments(desk: &Desk, name: &str, output: &str, panel: u32) {
    let classes = |masks: Vec<RgbImage>| {
        let pixels = masks.iter().flat_map(|mask| mask.as_chunks().0);
        Vec::from_iter(pixels.map(|&[red, green, blue]| {
            (u16::from(red) + u16::from(blue) > 120 && green <= 80).then_some(red >= blue)
        }))
    };
    let (own, truth) =
        (classes(results(desk, name, output)), classes(samples(desk, "new", &[panel])));
    let dice = [Some(true), Some(false)].map(|class| {
        let both = own.iter().zip(&truth).filter(|&pair| pair == (&class, &class)).count();
        2.0 * both as f64 / own.iter().chain(&truth).filter(|&&one| one == class).count() as f64
    });
    println!("{name} {output}: Dice {dice:.2?}");
    assert!(dice.iter().all(|&own| own >= 0.7), "{dice:?}");
}

/// Its error is at most half that of the mean of the true pictures.
#[track_caller]
fn assert_translates(desk: &Desk, name: &str, output: &str, panel: u32) {
    let truth = samples(desk, "new", &[panel]);
    let level =
        |index| truth.iter().map(|own| usize::from(own.as_raw()[index])).sum::<usize>() / HELD_OUT;
    let mean = RgbImage::from_raw(
        32,
        32,
        (0..32 * 32 * 3).map(|index: usize| level(index) as u8).collect(),
    )
    .unwrap();
    let share = error(&results(desk, name, output), &truth) / error(&vec![mean; HELD_OUT], &truth);
    println!("{name} {output}: {share:.2} of the mean picture's error");
    assert!(share <= 0.5, "{share}");
}

#[test]
fn deepliif_learns_and_its_student_follows_it() {
    let desk = desk_with("IHC,DAPI,Seg", "");
    learn(&desk, "teacher", (1, 5), "--modalities-no 1 --net-gs unet_32 --ngf 8");
    assert_translates(&desk, "teacher", "mod1", 1);
    assert_segments(&desk, "teacher", "Seg", 2);

    let student = "--modalities-no 1 --net-gs unet_32 --ngf 4 --seed 1";
    learn(&desk, "alone", (1, 5), student);
    learn(
        &desk,
        "taught",
        (1, 5),
        &format!("{student} --model DeepLIIFKD --model-dir-teacher checkpoints/teacher"),
    );
    assert_segments(&desk, "taught", "Seg", 2);
    let all = |name| {
        ["mod1", "Seg", "mod0_s", "mod1_s"].map(|output| results(&desk, name, output)).concat()
    };
    let [alone, taught] = ["alone", "taught"].map(|name| error(&all(name), &all("teacher")));
    println!("from the teacher: {taught:.1} levels if taught, and {alone:.1} alone");
    assert!(taught < alone, "{taught}, and {alone} alone");
}

#[test]
fn so_does_one_without_modalities() {
    let desk = desk_with("IHC,Seg", "");
    learn(&desk, "plain", (1, 4), "--modalities-no 0 --net-gs unet_32 --ngf 8");
    assert_segments(&desk, "plain", "Seg", 1);
}

#[test]
fn ext_learns_a_mask_for_each_stain() {
    let desk = desk_with("IHC,DAPI,Seg", "");
    learn(&desk, "ext", (1, 5), "--model DeepLIIFExt --modalities-no 1 --net-gs unet_32 --ngf 8");
    assert_translates(&desk, "ext", "mod1", 1);
    assert_segments(&desk, "ext", "Seg1", 2);
}

#[test]
fn sdg_learns_from_two_inputs() {
    let desk = desk_with("Hematoxylin,Marker,IHC", "");
    learn(&desk, "sdg", (2, 5), "--model SDG --input-no 2 --modalities-no 1 --ngf 8");
    assert_translates(&desk, "sdg", "mod1", 2);
}

#[test]
fn cyclegan_learns_without_pairs() {
    let desk = desk_with("IHC,DAPI", "--unpaired");
    // With the usual weight, so small a model mostly learns the negative picture, which leads back just as well.
    learn(&desk, "cycle", (1, 8), "--model CycleGAN --modalities-no 1 --ngf 8 --loss-weights-g 10");
    assert_translates(&desk, "cycle", "GA_1", 1);
}
