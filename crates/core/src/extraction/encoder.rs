//! A patch encoder, as everything outside the model crate sees it.

use serde::{Deserialize, Serialize};

use super::Tiling;
use crate::file::{Entry, FileRef, Role};
use crate::resample::Filter;
use crate::settings::{Choices, Key, Setting};

/// An encoder's files, and what the user has said of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EncoderRef {
    /// Its checkpoint.
    pub weights: FileRef,
    /// `config.json` and `preprocessor_config.json`, as far as they came with it.
    pub configs: Vec<FileRef>,
    /// What bags are to call it, if that is known.
    pub name: Option<String>,
    /// Its settings.
    pub choices: Choices,
}

impl EncoderRef {
    /// The encoders among some files, each with the configurations of its own folder. Of a
    /// repository's two copies of the weights, the safetensors file is taken.
    pub fn among(entries: &[Entry]) -> Vec<Self> {
        let of = |role| entries.iter().filter(move |own| own.role == role).map(|own| &own.file);
        let beside = |role, file: &FileRef| {
            Vec::from_iter(of(role).filter(|other| other.folder() == file.folder()).cloned())
        };
        let is_twin = |file: &FileRef| {
            file.name() == "pytorch_model.bin"
                && beside(Role::Encoder, file).iter().any(|own| own.name() == "model.safetensors")
        };
        let encoder = |weights: &FileRef| Self {
            configs: beside(Role::EncoderConfig, weights),
            name: name_of(weights).map(str::to_owned),
            weights: weights.clone(),
            choices: Choices::new(),
        };
        of(Role::Encoder).filter(|file| !is_twin(file)).map(encoder).collect()
    }

    /// All of them.
    pub fn files(&self) -> impl Iterator<Item = &FileRef> {
        std::iter::once(&self.weights).chain(&self.configs)
    }
}

/// The file's name or, if every repository has a file of that name, the name of the folder that
/// was chosen.
fn name_of(weights: &FileRef) -> Option<&str> {
    let stem = weights.name().rsplit_once('.').map_or(weights.name(), |(stem, _)| stem);
    if !["model", "pytorch_model", "weights", "checkpoint"].contains(&stem) {
        return Some(stem);
    }
    let mut folders = weights.folder().rsplit('/');
    // Hugging Face's cache has `models--OWNER--NAME/snapshots/COMMIT`.
    let cached = folders.clone().find_map(|folder| folder.strip_prefix("models--"));
    let own = folders.next().filter(|name| weights.came_with_folder && !name.starts_with('.'));
    cached.and_then(|repository| repository.rsplit("--").next()).or(own)
}

/// What an encoder is, with its settings as they stand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EncoderInfo {
    /// Such as `ResNet-50` or `ViT of 12 blocks`.
    pub kind: String,
    /// The number of its weights.
    pub parameters: usize,
    /// For each patch.
    pub features: usize,
    /// What is done to a patch first.
    pub preparation: Preparation,
    /// The patches that it was trained on, if its file says.
    pub tiling: Option<Tiling>,
    /// Those that apply to it.
    pub settings: Vec<Setting>,
}

impl EncoderInfo {
    /// The patches that go through an encoder together.
    pub const BATCH: usize = 8;

    /// The value of one of its settings, if it has that.
    pub fn setting(&self, key: Key) -> Option<&str> {
        self.settings.iter().find(|setting| setting.key == key)?.value.as_deref()
    }

    /// What bags call it. A ViT's mean token is as wide as its class token, so only a name keeps a
    /// model of one from being run on the other.
    pub fn name(&self, source: &EncoderRef) -> Option<String> {
        let ending = if self.setting(Key::Embedding) == Some("mean") { "-mean" } else { "" };
        Some(format!("{}{ending}", source.name.as_ref()?))
    }
}

/// From a square of the slide to an encoder's input, in order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preparation {
    /// The side that it is resized to, and rounded back to 8 bits.
    pub resize: usize,
    /// With which.
    pub filter: Filter,
    /// The side of the middle part that is kept.
    pub crop: usize,
    /// The pixels that are cut off at the left and at the top.
    pub margin: usize,
    /// What is taken from red, green and blue, once they run from 0 to 1.
    pub mean: [f32; 3],
    /// What they are then divided by.
    pub std: [f32; 3],
}

impl Preparation {
    /// ImageNet's mean and deviation.
    pub const IMAGENET: [[f32; 3]; 2] = [[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]];

    /// Keeps `crop` pixels from the middle of `size`.
    pub fn centred(size: usize, crop: usize, [mean, std]: [[f32; 3]; 2]) -> Self {
        Self { resize: size, filter: Filter::Bilinear, crop, margin: (size - crop) / 2, mean, std }
    }

    /// A pixel as the network takes it, given its colours from 0 to 255.
    #[inline]
    pub fn standardise(&self, pixel: [f32; 3]) -> [f32; 3] {
        std::array::from_fn(|at| (pixel[at] / 255.0 - self.mean[at]) / self.std[at])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_folder_is_one_encoder_named_for_it() {
        let entries = [
            ("uni/model.safetensors", Role::Encoder),
            ("uni/pytorch_model.bin", Role::Encoder),
            ("uni/config.json", Role::EncoderConfig),
            ("hub/models--facebook--dinov2-small/snapshots/ed25/model.safetensors", Role::Encoder),
            ("resnet50.tv_in1k.pth", Role::Encoder),
            ("model.safetensors", Role::Encoder),
        ];
        let entries = entries.map(|(path, role)| Entry {
            file: FileRef { came_with_folder: path.contains('/'), ..FileRef::new(0, path) },
            role,
        });
        let found = EncoderRef::among(&entries);
        let found =
            Vec::from_iter(found.iter().map(|own| (own.name.as_deref(), own.configs.len())));
        let names = [Some("uni"), Some("dinov2-small"), Some("resnet50.tv_in1k"), None];
        assert_eq!(found, Vec::from_iter(names.into_iter().zip([1, 0, 0, 0])));
    }
}
