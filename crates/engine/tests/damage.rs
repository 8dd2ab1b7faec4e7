//! A file with any bytes changed or cut off gives a result or an error, in bounded memory.

#![allow(clippy::unwrap_used, reason = "tests")]

use std::fs;
use std::path::Path;

use burn::tensor::Device;
use milscope_core::file::{FileRef, Role};
use milscope_core::settings::Choices;
use milscope_formats::train_opt;
use milscope_formats::{
    Bag, Bytes, Contents, Patches, read_annotations, read_layout, read_patch_labels, read_scores,
    read_slide_label, read_work, recognise,
};
use milscope_models::classifier::Classifier;
use milscope_models::generative::Network;
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// One of each container, and of each way in which it holds its numbers.
const SAMPLES: &[&str] = &[
    "slide/slide.npy",
    "slide/slide_patch_labels.npy",
    "slide/model.safetensors",
    "../model-files/format-1-chief.safetensors",
    "../patches/models/cnn.safetensors",
    "../patches/models/hybrid.safetensors",
    "../deepliif/models/published/latest_net_G1.pth",
    "../deepliif/models/published/latest_net_G51.pth",
    "torch/training.pth",
    "torch/legacy.pt",
    "torch/stepped.pt",
    "torch/export.pkl",
    "torch/torchscript.pt",
    "bag/numpy.pt",
    "bag/numpy-fortran-5.pt",
    "bag/stored.npz",
    "bag/deflated.npz",
    "bag/trident.h5",
    "bag/gzip.h5",
    "bag/lzf.h5",
    "bag/marugoto.h5",
    "bag/slide_coords.csv",
    "scores/a_blockmap.h5",
    "../inspection/slide.geojson",
    "../inspection/slide.xml",
    "../saved-work/format-1.milscope.json",
];

/// The samples are at most 40 kB.
const MEMORY: u64 = 4 << 20;

/// Reads all that can be read, and gives the most memory that this held at once.
fn exhaust(bytes: Vec<u8>) -> (bool, u64) {
    let mut is_sound = false;
    let used = allocation_counter::measure(|| is_sound = read_all(bytes).is_some());
    (is_sound, used.bytes_max)
}

fn read_all(bytes: Vec<u8>) -> Option<()> {
    let bytes = Bytes::new(bytes);
    let (file, contents) = (FileRef::new(0, "file"), Contents::open(&bytes).ok()?);
    let patches = match recognise(&file, &contents).ok()? {
        Role::Model => return milscope_models::import(&contents, &Choices::new()).ok().map(drop),
        Role::Classifier => return Classifier::load(&contents, &Device::flex()).ok().map(drop),
        Role::IhcModel if contents.holds_weights() => {
            return Network::load(&contents, &Device::flex()).ok().map(drop);
        }
        Role::IhcModel => return train_opt::read(&bytes).ok().map(drop),
        Role::SlideTable | Role::Picture | Role::Patches | Role::Encoder | Role::EncoderConfig => {
            return Some(());
        }
        Role::Annotations => return read_annotations(&bytes).ok().map(drop),
        Role::Work => return read_work(&bytes).ok().map(drop),
        Role::SlideLabel => return read_slide_label(&contents).ok().map(drop),
        Role::PatchLabels => {
            let patches = Patches::described_by(&contents, Role::PatchLabels).ok()?;
            return read_patch_labels(&contents, &patches).ok().map(drop);
        }
        Role::Bag => {
            let bag = Bag::open(&contents).ok()?;
            bag.chunks(1024).try_for_each(|chunk| chunk.map(drop)).ok()?;
            Patches::described_by(&contents, Role::Bag).ok()?
        }
        Role::Scores => read_scores(&file, &contents).ok()?.0,
        Role::Coords => Patches::described_by(&contents, Role::Coords).ok()?,
    };
    contents
        .holds(Role::Coords)
        .then(|| read_layout(&file, &contents, &patches))
        .transpose()
        .ok()
        .map(drop)
}

fn sample(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/mil").join(name))
        .unwrap()
}

#[test]
fn the_samples_are_sound_as_they_are() {
    for name in SAMPLES {
        assert!(exhaust(sample(name)).0, "{name}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(ProptestConfig::default().cases * 20))]

    #[test]
    fn changed_bytes_do_no_harm(
        name in select(SAMPLES),
        changes in prop::collection::vec(any::<(Index, u8)>(), 1..4),
    ) {
        let mut bytes = sample(name);
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        let (_, memory) = exhaust(bytes);
        prop_assert!(memory < MEMORY, "{memory} bytes");
    }

    #[test]
    fn a_cut_is_noticed(name in select(SAMPLES), length: Index) {
        let mut bytes = sample(name);
        bytes.truncate(length.index(bytes.len() - usize::from(bytes.ends_with(b">\n"))));
        let (is_sound, memory) = exhaust(bytes);
        prop_assert!(memory < MEMORY, "{memory} bytes");
        // Nothing in a table says how long it is.
        prop_assert!(!is_sound || name == "bag/slide_coords.csv");
    }
}
