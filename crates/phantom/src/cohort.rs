//! A synthetic cohort, as files in torchmil's layout.

use fastrand::Rng;
use image::codecs::jpeg::JpegEncoder;
use milscope_core::training::synthetic::{CLASSES, Design, ENCODER, FEATURES, PATCH};
use milscope_formats::write::npy;

use crate::{Bag, Slide};

/// A path below the cohort's folder, and what is there.
pub type File = (String, Vec<u8>);

/// One slide of a cohort, which has not been drawn yet.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// Such as `synthetic_test_001`.
    pub name: String,
    /// `train`, `val` or `test`.
    pub split: &'static str,
    /// Whether it is labelled as tumour, rightly or not.
    pub label: bool,
    /// The share of its tissue that is tumour.
    pub tumour: f64,
    /// Whether it has a pen mark.
    pub is_marked: bool,
    seed: u64,
}

/// The slides of a cohort, of which every other one has tumour. A slide's tissue depends on its
/// name and the seed, so it is the same in a larger cohort.
pub fn members(design: Design) -> Vec<Member> {
    let mut random = Rng::with_seed(design.seed);
    let splits = [("train", design.slides), ("val", Design::VALIDATION), ("test", Design::TEST)];
    let mut members = Vec::new();
    for (split, count) in splits {
        let mut random = random.fork();
        members.extend((1..=count).map(|number| {
            let has_tumour = number % 2 == 1;
            Member {
                name: format!("synthetic_{split}_{number:03}"),
                split,
                label: has_tumour,
                tumour: if has_tumour { design.tumour } else { 0.0 },
                is_marked: has_tumour && design.marks,
                seed: random.u64(..),
            }
        }));
    }
    // The slides are in no order but that of their classes, which the first few share equally.
    let wrong = (design.noise * design.slides as f64).round() as usize;
    members.iter_mut().take(wrong).for_each(|member| member.label = !member.label);
    members
}

/// The table of their splits and labels.
pub fn table(members: &[Member]) -> File {
    let row = |Member { name, split, label, .. }: &Member| {
        format!("{name},{split},{}\n", CLASSES[usize::from(*label)])
    };
    let text = String::from_iter(
        ["bag_name,split,label\n".to_owned()].into_iter().chain(members.iter().map(row)),
    );
    ("splits.csv".to_owned(), text.into_bytes())
}

impl Member {
    /// The µm to a pixel of a [picture](Self::picture) that goes with its files.
    pub const THUMBNAIL: f64 = 1.0;

    /// Makes its tissue.
    pub fn slide(&self) -> Slide {
        Slide::new(self.seed, self.tumour, self.is_marked)
    }

    /// Its features, coordinates, patch labels and label.
    pub fn files(&self) -> [File; 4] {
        let Bag { corners, features, is_tumour } = self.slide().bag();
        let (patches, coords) =
            (corners.len(), corners.into_flattened().into_iter().map(i64::from));
        [
            (&*format!("features/features_{ENCODER}"), npy(features, &[patches, FEATURES.len()])),
            ("coords", npy(coords, &[patches, 2])),
            ("patch_labels", npy(is_tumour.into_iter().map(i64::from), &[patches])),
            ("labels", npy([i64::from(self.label)], &[1])),
        ]
        .map(|(folder, bytes)| (format!("patches_{PATCH}/{folder}/{}.npy", self.name), bytes))
    }

    /// Its tissue as a JPEG, at so many µm to a pixel.
    ///
    /// # Panics
    ///
    /// If that is more than 65,535 pixels across.
    pub fn picture(&self, microns_per_px: f64) -> File {
        let mut bytes = Vec::new();
        JpegEncoder::new_with_quality(&mut bytes, 88)
            .encode_image(&self.slide().picture(microns_per_px))
            .expect("JPEG can hold it");
        (format!("pictures/{}.jpg", self.name), bytes)
    }
}
