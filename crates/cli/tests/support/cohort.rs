//! Synthetic cohorts that a small model learns in a second.

use std::fmt::Write;

use fastrand::Rng;
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};

use super::Desk;

pub const WIDTH: usize = 6;
const PATCHES: usize = 12;

/// Options for a model that fits these cohorts quickly.
pub const SMALL: &str = "--patch_emb_size 8 --attn_hid_size 4 --lr 0.02 --device cpu";

/// A `.npy` file with rows of this width.
pub fn npy<T: AutoSerialize>(values: Vec<T>, width: usize) -> Vec<u8> {
    let (mut bytes, shape) = (Vec::new(), [(values.len() / width) as u64, width as u64]);
    let mut writer =
        WriteOptions::new().default_dtype().shape(&shape).writer(&mut bytes).begin_nd().unwrap();
    writer.extend(values).unwrap();
    writer.finish().unwrap();
    bytes
}

/// A bag whose first two patches show its class, unless that is 0. Its features are far from
/// having mean 0 and deviation 1.
pub fn bag(class: usize, seed: u64) -> Vec<f32> {
    let mut random = Rng::with_seed(seed);
    let signal = |index: usize| f32::from(class > 0 && index < 2 * WIDTH && index % WIDTH == class);
    (0..PATCHES * WIDTH).map(|index| 2.0 + 4.0 * (random.f32() + 2.0 * signal(index))).collect()
}

impl Desk {
    /// Writes torchmil's layout with two classes. Patient `p` has the slides `s{2p}` and
    /// `s{2p + 1}`, and every fourth is in the test split.
    pub fn torchmil_cohort(&self, folder: &str, slides: usize) {
        let mut splits = "bag_name,split,case_id\n".to_owned();
        for slide in 0..slides {
            let write = |part: &str, bytes| {
                self.write(&format!("{folder}/patches_512/{part}/s{slide}.npy"), bytes);
            };
            let (class, patient) = (slide % 2, slide / 2);
            write("features/features_UNI", npy(bag(class, slide as u64), WIDTH));
            write("labels", npy(vec![class as f32], 1));
            write(
                "coords",
                npy(
                    (0..PATCHES as u32)
                        .flat_map(|patch| [patch % 4 * 512, patch / 4 * 512])
                        .collect(),
                    2,
                ),
            );
            write(
                "patch_labels",
                npy((0..PATCHES).map(|patch| u8::from(class == 1 && patch < 2)).collect(), 1),
            );
            writeln!(
                splits,
                "s{slide},{},p{patient}",
                if patient % 4 == 0 { "test" } else { "train" }
            )
            .unwrap();
        }
        self.write(&format!("{folder}/splits.csv"), splits);
    }

    /// Writes a flat folder with a table of labels and no splits.
    pub fn flat_cohort(&self, folder: &str, slides: usize, classes: &[&str]) {
        let mut labels = "slide_id;Label\n".to_owned();
        for slide in 0..slides {
            let class = slide % classes.len();
            self.write(
                &format!("{folder}/{folder}{slide}.npy"),
                npy(bag(class, slide as u64), WIDTH),
            );
            writeln!(labels, "{folder}{slide};{}", classes[class]).unwrap();
        }
        self.write(&format!("{folder}/labels.csv"), labels);
    }
}
