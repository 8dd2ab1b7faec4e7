//! What timm's and transformers' JSON files say that the weights do not. Anything in them that could
//! change the network, and is not followed here, refuses the encoder.

use milscope_core::extraction::Preparation;
use milscope_core::resample::Filter;
use milscope_core::settings::Key;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::ImportError;
use crate::blocks::Result;
use crate::import::Settings;

/// The width and the heads of timm's ViTs. The last are DINOv2's giant and UNI2-h.
const VITS: [(&str, usize, usize); 7] = [
    ("tiny", 192, 3),
    ("small", 384, 6),
    ("base", 768, 12),
    ("large", 1024, 16),
    ("huge", 1280, 16),
    ("giant", 1408, 16),
    ("giant", 1536, 24),
];

/// timm's arguments that are followed, that the weights give away, or that matter only in training.
const ARGUMENTS: &str = "channels class_token depth drop_path_rate drop_rate dynamic_img_size embed_dim \
    global_pool img_size in_chans init_values layers mlp_ratio no_embed_class num_classes num_heads \
    patch_size qkv_bias reg_tokens";

/// The keys of all the files together.
pub(super) struct Config(Value);

impl Config {
    pub fn read(files: &[Value]) -> Result<Self> {
        let entries = files.iter().filter_map(Value::as_object).flatten();
        let config = Self(entries.map(|(key, value)| (key.clone(), value.clone())).collect());
        let mut arguments = config.0["model_args"].as_object().into_iter().flatten();
        if let Some((name, _)) = arguments.find(|(name, _)| !is_among(name, ARGUMENTS)) {
            return Err(ImportError::Config(format!("the argument {name}")));
        }
        config.allow("/model_type", "dinov2 dinov2_with_registers")?;
        config.allow("/hidden_act", "gelu")?;
        config.allow("/pretrained_cfg/crop_mode", "center squash")?;
        for step in ["/do_resize", "/do_center_crop", "/do_rescale", "/do_normalize"] {
            config.allow(step, "true")?;
        }
        match config.get::<f64>("/rescale_factor")? {
            Some(factor) if (factor * 255.0 - 1.0).abs() > 1e-6 => {
                Err(config.refuse("/rescale_factor"))
            }
            _ => Ok(config),
        }
    }

    /// Fails unless it is of one of timm's `architectures`, or does not say.
    pub fn check_convolutional(&self, architectures: &str) -> Result<()> {
        self.allow("/model_type", "")?;
        self.allow("/architecture", architectures)?;
        self.allow("/global_pool", "avg")
    }

    /// The heads of a ViT of this `width`, if they are stated or follow from its name.
    pub fn heads_of_vit(&self, is_timm: bool, width: usize) -> Result<Option<usize>> {
        self.allow(if is_timm { "/model_type" } else { "/architecture" }, "")?;
        self.allow("/global_pool", "token ")?;
        let Some(name) = self.get::<String>("/architecture")? else {
            return self.get("/num_attention_heads");
        };
        let is_plain = |word: &str| {
            is_among(word.trim_end_matches(|c: char| c.is_ascii_digit()), "patch reg dinov ")
        };
        match &Vec::from_iter(name.split('_'))[..] {
            ["vit", size, rest @ ..] if rest.iter().all(|word| is_plain(word)) => {
                let usual =
                    VITS.into_iter().find(|&(own, usual, _)| own == *size && usual == width);
                Ok(self.get("/model_args/num_heads")?.or(usual.map(|(.., heads)| heads)))
            }
            _ => Err(self.refuse("/architecture")),
        }
    }

    /// Whether the table of positions has a row for the class token, if that is stated.
    pub fn places_class(&self) -> Option<bool> {
        self.0["model_args"]["no_embed_class"].as_bool().map(|lacks| !lacks)
    }

    pub fn epsilon(&self) -> f64 {
        self.0["layer_norm_eps"].as_f64().unwrap_or(1e-6)
    }

    /// For a network that takes pictures of this `usual` size, unless another is stated.
    pub fn preparation(
        &self,
        usual: usize,
        patch_size: usize,
        settings: &mut Settings,
    ) -> Result<Preparation> {
        let published = self.published()?;
        let mut standards = vec![("imagenet", Preparation::IMAGENET), ("half", [[0.5; 3]; 2])];
        standards.extend(published.map(|own| ("published", [own.mean, own.std])));
        let [mean, std] =
            pick(settings, Key::Normalisation, &standards, published.map(|_| "published"))?;

        let (size, filter) =
            published.map_or((usual, Filter::Bilinear), |own| (own.crop, own.filter));
        let uncut = |size| Preparation { resize: size, filter, crop: size, margin: 0, mean, std };
        let mut fits = vec![("whole", uncut(size)), ("none", uncut(patch_size))];
        fits.extend(published.map(|own| ("published", Preparation { mean, std, ..own })));
        pick(settings, Key::Fit, &fits, Some("whole"))
    }

    /// The library's own transform for evaluation.
    fn published(&self) -> Result<Option<Preparation>> {
        let (own, place) =
            if let Some([_, crop, _]) = self.get::<[usize; 3]>("/pretrained_cfg/input_size")? {
                self.allow("/pretrained_cfg/interpolation", "bilinear bicubic")?;
                let is_linear = self.0["pretrained_cfg"]["interpolation"] == "bilinear";
                let resize =
                    (crop as f64 / self.get("/pretrained_cfg/crop_pct")?.unwrap_or(0.875)) as usize;
                let margin = (resize.saturating_sub(crop) as f64 / 2.0).round_ties_even() as usize;
                let (mean, std) =
                    (self.need("/pretrained_cfg/mean")?, self.need("/pretrained_cfg/std")?);
                (
                    Preparation { resize, filter: filter(is_linear), crop, margin, mean, std },
                    "/pretrained_cfg",
                )
            } else if let Some(mean) = self.get("/image_mean")? {
                self.allow("/resample", "2 3")?;
                let (resize, crop): (usize, _) =
                    (self.need("/size/shortest_edge")?, self.need("/crop_size/height")?);
                let (filter, std) = (filter(self.0["resample"] == 2), self.need("/image_std")?);
                (
                    Preparation {
                        resize,
                        filter,
                        crop,
                        margin: resize.saturating_sub(crop) / 2,
                        mean,
                        std,
                    },
                    "/size",
                )
            } else {
                return Ok(None);
            };
        let is_sound = (32..=own.resize).contains(&own.crop)
            && own.resize <= 2048
            && own.std.iter().all(|&std| std > 0.0);
        if is_sound { Ok(Some(own)) } else { Err(self.refuse(place)) }
    }

    fn get<T: DeserializeOwned>(&self, place: &str) -> Result<Option<T>> {
        let value = self.0.pointer(place).unwrap_or(&Value::Null);
        serde::Deserialize::deserialize(value).map_err(|_| self.refuse(place))
    }

    fn need<T: DeserializeOwned>(&self, place: &str) -> Result<T> {
        self.get(place)?.ok_or_else(|| self.refuse(place))
    }

    /// Fails if there is a value that is not among some `words`.
    fn allow(&self, place: &str, words: &str) -> Result<()> {
        match self.0.pointer(place).filter(|value| !value.is_null()) {
            Some(value) if !is_among(value.to_string().trim_matches('"'), words) => {
                Err(self.refuse(place))
            }
            _ => Ok(()),
        }
    }

    fn refuse(&self, place: &str) -> ImportError {
        ImportError::Config(format!(
            "{} for {}",
            self.0.pointer(place).unwrap_or(&Value::Null),
            &place[1..]
        ))
    }
}

fn filter(is_linear: bool) -> Filter {
    if is_linear { Filter::Bilinear } else { Filter::Bicubic }
}

/// A space at the end of `words` admits the empty word.
fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|own| own == word)
}

fn pick<T: Copy>(
    settings: &mut Settings,
    key: Key,
    options: &[(&str, T)],
    default: Option<&str>,
) -> Result<T> {
    let names = Vec::from_iter(options.iter().map(|&(name, _)| name));
    Ok(options[settings.choice(key, &names, default)?].1)
}
