//! A model's folder, as DeepLIIF writes it.

use serde::{Deserialize, Serialize};

use super::{Options, Output, Purpose, Wiring};
use crate::file::{FileRef, Problem};
use crate::words;

/// What to take from a folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    /// Whether to take `.pth` files even where there are TorchScript ones.
    pub is_eager: bool,
    /// The epoch of those, if not `latest`.
    pub epoch: Option<String>,
    /// Whether a CycleGAN is to go from its stains to its input.
    pub is_reversed: bool,
}

/// A model whose weights are still in their files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// The file of its options.
    pub source: FileRef,
    /// Those.
    pub options: Options,
    /// Its graph.
    pub wiring: Wiring,
    /// For each generator that is there, its file and the number of its weights.
    pub files: Vec<Option<(FileRef, usize)>>,
}

impl Choice {
    /// The name of a network's `.pth` file.
    pub fn state_file(&self, network: &str) -> String {
        format!("{}_net_{network}.pth", self.epoch.as_deref().unwrap_or("latest"))
    }

    /// The file of each of a model's generators, by its name, among those of its `folder`. They are all
    /// of one format, so that no two are from different times.
    pub fn among<'a>(&'a self, folder: &'a [FileRef]) -> impl Fn(&str) -> Option<&'a FileRef> {
        let is_script = |file: &FileRef| {
            file.name().starts_with('G') && crate::naming::extension(&file.path) == "pt"
        };
        let takes_scripts = !self.is_eager && self.epoch.is_none() && folder.iter().any(is_script);
        move |network| {
            let name =
                if takes_scripts { format!("{network}.pt") } else { self.state_file(network) };
            folder.iter().rfind(|file| file.name().eq_ignore_ascii_case(&name))
        }
    }
}

impl Model {
    /// That of its folder, or else of its kind.
    pub fn name(&self) -> &str {
        let folder = self.source.folder().rsplit('/').next();
        folder.filter(|name| !name.trim_matches('.').is_empty()).unwrap_or(self.options.kind.name())
    }

    /// Fails unless it has the generators for some outputs.
    pub fn check<'a>(&self, outputs: impl IntoIterator<Item = &'a Output>) -> Result<(), Problem> {
        let missing = self
            .wiring
            .needed_for(outputs)
            .into_iter()
            .filter(|&index| self.files[index].is_none());
        let names = Vec::from_iter(missing.map(|index| &self.wiring.generators[index].name));
        names.first().map_or(Ok(()), |first| {
            Err(self.source.problem(format_args!(
                "This model lacks the weights of {}; add files such as {first}.pt or latest_net_{first}.pth, as the others are named.",
                words::first_few(&names)
            )))
        })
    }

    /// What a count takes: the masks, and any marker. Without masks it is the first stain.
    pub fn essentials(&self) -> Vec<Output> {
        let outputs = self.wiring.outputs.iter();
        let is_wanted = |own: &&Output| {
            own.purpose == Purpose::Mask
                || own.purpose == Purpose::Marker && self.check([*own]).is_ok()
        };
        if self.options.segments {
            outputs.filter(is_wanted).cloned().collect()
        } else {
            outputs.take(1).cloned().collect()
        }
    }
}
