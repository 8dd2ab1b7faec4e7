//! `--encoder`: a path, or a name on Hugging Face.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use milscope_core::extraction::EncoderRef;
use milscope_core::file::Role;
use milscope_core::settings::{Choices, Key};
use milscope_core::words;
use milscope_engine::recognise;

use crate::disk::Disk;
use crate::hub::Hub;

/// What a repository calls its weights, in the order of preference.
const WEIGHTS: [&str; 2] = ["model.safetensors", "pytorch_model.bin"];
const CONFIGS: [&str; 2] = ["config.json", "preprocessor_config.json"];

#[derive(clap::Args)]
#[command(next_help_heading = "Encoder")]
pub struct Options {
    /// A name on Hugging Face, such as `timm/resnet50.tv_in1k`; a folder like those there; a file of weights; or `pcam`, which is built in
    #[arg(long, short, value_name = "NAME|PATH")]
    encoder: PathBuf,

    /// What the bags are to call it [default: its name, or that of its file or folder]
    #[arg(long, value_name = "NAME")]
    encoder_name: Option<String>,

    /// ResNet: layer4 (the default) or layer3, as in CLAM. ViT: class (the default), mean or class-mean. `docs/slides.md` has the others'
    #[arg(long, value_name = "OUTPUT")]
    embedding: Option<String>,

    /// whole: resize all of a patch (the default). published: resize and crop as its library does. none: keep its size
    #[arg(long, value_name = "WAY")]
    fit: Option<String>,

    /// imagenet or half, for weights that come without their JSON files
    #[arg(long, value_name = "NAME")]
    normalisation: Option<String>,

    /// A ViT's attention heads, if its configuration does not give them
    #[arg(long, value_name = "NUMBER")]
    heads: Option<String>,
}

impl Options {
    /// The encoder, with these settings.
    pub fn find(&self, disk: &mut Disk) -> anyhow::Result<EncoderRef> {
        let mut encoder = find(disk, &self.encoder)?;
        let given = [
            (Key::Embedding, &self.embedding),
            (Key::Fit, &self.fit),
            (Key::Normalisation, &self.normalisation),
            (Key::Heads, &self.heads),
        ];
        encoder
            .choices
            .extend(given.into_iter().filter_map(|(key, value)| Some((key, value.clone()?))));
        encoder.name = self.encoder_name.clone().or(encoder.name);
        Ok(encoder)
    }
}

/// The files of the encoder at a path or of a name, which are fetched if need be.
pub fn find(disk: &mut Disk, path: &Path) -> anyhow::Result<EncoderRef> {
    let shown = path.display().to_string();
    if Disk::is_built_in(path) {
        let weights = disk.add_classifier(path);
        return Ok(EncoderRef {
            weights,
            configs: Vec::new(),
            name: Some(shown),
            choices: Choices::new(),
        });
    }
    let is_plain = |part: &str| part.starts_with(char::is_alphanumeric) && !part.contains("..");
    let is_name = !path.exists()
        && shown.split('/').count() == 2
        && shown.split('/').all(is_plain)
        && !path.parent().is_some_and(Path::is_dir);
    let paths = if is_name {
        fetch(&shown).with_context(|| format!("cannot fetch {shown} from Hugging Face; check the name and the connection, and set HF_TOKEN if the model is gated"))?
    } else if WEIGHTS.iter().any(|name| path.ends_with(name)) {
        let configs = CONFIGS.map(|name| path.with_file_name(name)).into_iter();
        configs.filter(|config| config.exists()).chain([path.to_owned()]).collect()
    } else {
        vec![path.to_owned()]
    };

    let (mut files, unlisted) = disk.add_all(paths);
    // Weights that have a repository's files beside them are named for the folder.
    let is_repository = files.len() > 1;
    files
        .iter_mut()
        .filter(|file| WEIGHTS.contains(&file.name()))
        .for_each(|file| file.came_with_folder |= is_repository);
    // A configuration that cannot be read must not be passed over as a stray file.
    files
        .iter_mut()
        .filter(|file| CONFIGS.contains(&file.name()))
        .for_each(|file| file.came_with_folder = false);
    let mut recognised = recognise(disk, files);
    for entry in recognised.entries.iter_mut().filter(|entry| entry.role == Role::Classifier) {
        entry.role = Role::Encoder;
    }
    unlisted.into_iter().chain(recognised.problems).next().map_or(Ok(()), Err)?;
    let encoder = match &EncoderRef::among(&recognised.entries)[..] {
        [encoder] => encoder.clone(),
        [] => bail!(
            "{shown} is not a patch encoder that Milscope knows; use a ResNet, a VGG, Inception v3 or a ViT from timm, or DINOv2 from transformers."
        ),
        several => bail!(
            "{shown} holds several encoders; name one of {}.",
            words::first_few(several.iter().map(|own| &own.weights.path))
        ),
    };

    Ok(EncoderRef { name: is_name.then_some(shown).or(encoder.name), ..encoder })
}

/// A repository's files. Once they are in the cache, the network is not touched.
fn fetch(name: &str) -> anyhow::Result<Vec<PathBuf>> {
    let hub = Hub::new()?;
    let get = |file| hub.model_file(name, file);
    let config = get(CONFIGS[0])?;
    // timm has its preprocessing in the first file.
    let is_timm = std::fs::read_to_string(&config)?.contains("\"pretrained_cfg\"");
    let preprocessing = (!is_timm).then(|| get(CONFIGS[1])).transpose()?;
    let weights = if let Some(cached) = WEIGHTS.iter().find_map(|file| hub.cached(name, file)) {
        cached
    } else {
        get(WEIGHTS[0]).or_else(|cause| get(WEIGHTS[1]).map_err(|_| cause))?
    };
    Ok([config, weights].into_iter().chain(preprocessing).collect())
}
