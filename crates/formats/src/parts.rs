//! Which of a file's arrays is which.

use milscope_core::file::Role;

use crate::{Array, Contents, Error, Result};

/// The names that each role's array goes by, in order of preference.
fn names(role: Role) -> &'static [&'static str] {
    match role {
        Role::Bag => &["features", "feats", "feature", "feat", "embeddings", "embedding"],
        Role::Scores => &["attention_scores", "scores"],
        Role::Coords => &["coords", "coordinates", "coord", "locations", "positions"],
        Role::PatchLabels => &["patch_labels", "instance_labels"],
        Role::SlideLabel => &["label", "slide_label"],
        _ => &[],
    }
}

/// Whether the last part of an array's path is `name`.
fn is_called(path: &str, name: &str) -> bool {
    path.rsplit('/').next().is_some_and(|last| last.eq_ignore_ascii_case(name))
}

/// Whether an array's name says nothing of its role.
fn is_unclaimed(path: &str) -> bool {
    !Role::PER_SLIDE.into_iter().flat_map(names).any(|name| is_called(path, name))
}

impl Contents {
    /// The attribute under which a patch classifier's file describes it.
    pub const CLASSIFIER: &str = "milscope-classifier";

    /// The only array, if there is just one and its name does not say what it is.
    pub(crate) fn anonymous(&self) -> Option<&Array> {
        let (path, array) = self.arrays.first_key_value().filter(|_| self.arrays.len() == 1)?;
        is_unclaimed(path).then_some(array)
    }

    /// The array that holds `role` among others, with its path.
    ///
    /// That is the one named for it. Failing that, features are the only table of floats that is
    /// wide enough, and coordinates the only two-column table that was saved without a name.
    pub(crate) fn part(&self, role: Role) -> Result<Option<(&str, &Array)>> {
        let arrays = || self.arrays.iter().map(|(path, array)| (path.as_str(), array));
        let called = |name| Vec::from_iter(arrays().filter(|(path, _)| is_called(path, name)));
        let named = names(role).iter().copied().map(called).find(|found| !found.is_empty());
        let shaped = arrays().filter(|&(path, array)| match (role, array.dimensions()) {
            (Role::Bag, Ok([_, (3..)])) => array.is_float() && is_unclaimed(path),
            (Role::Coords, Ok([_, 2])) => path.trim_start_matches("arr_").parse::<u8>().is_ok(),
            _ => false,
        });
        match named.unwrap_or_else(|| shaped.collect())[..] {
            [] => Ok(None),
            [part] => Ok(Some(part)),
            [(first, _), (second, _), ..] => {
                Err(Error::SeveralParts { role, names: [first, second].map(str::to_owned) })
            }
        }
    }

    /// The array of a file that is known to hold `role`, with its path.
    pub(crate) fn main_part(&self, role: Role) -> Result<(&str, &Array)> {
        let sole = || Some(("", self.anonymous()?));
        self.part(role)?.or_else(sole).ok_or(Error::Missing(role))
    }

    /// Whether the file holds `role` beside its main part.
    pub fn holds(&self, role: Role) -> bool {
        self.anonymous().is_none() && !matches!(self.part(role), Ok(None))
    }

    /// If the arrays are an image network's and no other's, what all their names start with.
    pub fn encoder_prefix(&self) -> Option<&str> {
        let stems = [
            "layer1.0.conv1.weight",
            "patch_embed.proj.weight",
            "Conv2d_1a_3x3.conv.weight",
            "embeddings.patch_embeddings.projection.weight",
        ];
        let prefix = self.arrays.iter().find_map(|(name, array)| {
            // Any network may call its first layer that, but VGG's takes three colours.
            let of_vgg = name
                .strip_suffix("features.0.weight")
                .filter(|_| matches!(array.shape(), [_, 3, 3, 3]));
            stems.iter().find_map(|stem| name.strip_suffix(stem)).or(of_vgg)
        })?;
        let mut weights = self.arrays.keys().filter(|name| name.ends_with("weight"));
        weights.all(|name| name.starts_with(prefix)).then_some(prefix)
    }

    /// Whether the arrays are those of one of DeepLIIF's networks, which start with a convolution.
    pub(crate) fn holds_generator(&self) -> bool {
        let firsts = ["model.0.weight", "model.1.weight", "model.model.0.weight"];
        firsts
            .iter()
            .filter_map(|&name| self.arrays.get(name))
            .any(|array| array.shape().len() == 4)
    }

    /// Whether the arrays are named as a network's layers are.
    pub fn holds_weights(&self) -> bool {
        self.arrays.keys().any(|path| path.rsplit(['.', '/']).next() == Some("weight"))
    }
}
