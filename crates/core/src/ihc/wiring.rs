//! Which generators a model has, what each is fed, and which pictures come of them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Kind, Options};
use crate::colour::Rgb;

/// A model as a graph, for inference and for training.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wiring {
    /// Those of stains come first, so each comes after all that it is fed.
    pub generators: Vec<Generator>,
    /// The stains, then the masks, then the parts of any mask.
    pub outputs: Vec<Output>,
}

/// One network.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Generator {
    /// That in its file's name, such as `G1`.
    pub name: String,
    /// Their channels are stacked.
    pub feeds: Vec<Feed>,
}

/// What a generator is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Feed {
    /// All the model's inputs.
    Inputs,
    /// What the generator with this index has made.
    Made(usize),
}

/// A picture that can be asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// What DeepLIIF ends its file's name with, such as `mod1-Hema`.
    pub name: String,
    /// What it is.
    pub purpose: Purpose,
    /// It is the sum of these generators' results, each times a weight.
    pub terms: Vec<(usize, f32)>,
    /// Its colour on bare glass.
    pub blank: Rgb,
}

/// What an [`Output`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// Only to be looked at.
    Stain,
    /// The stain whose brightness can make a cell positive.
    Marker,
    /// Red for positive cells, blue for negative ones and green between them.
    Mask,
    /// One of the masks that are mixed to give that.
    Part,
}

const BLACK: Rgb = Rgb(0, 0, 0);

impl Output {
    /// For people: `Hema` rather than `mod1-Hema`.
    pub fn title(&self) -> String {
        let own = self.name.split_once('-').map_or(&*self.name, |(_, title)| title);
        match self.purpose {
            Purpose::Mask => own.replace("Seg", "Mask ").trim_end().to_owned(),
            Purpose::Part => format!("Mask from {}", own.trim_end_matches("_s")),
            Purpose::Stain | Purpose::Marker => own.to_owned(),
        }
    }
}

impl Generator {
    /// The channels that it takes, in a model of so many `inputs`.
    pub fn channels(&self, inputs: usize) -> usize {
        self.feeds.iter().map(|&feed| if feed == Feed::Inputs { 3 * inputs } else { 3 }).sum()
    }
}

impl Wiring {
    /// Releases of DeepLIIF name generators in several ways, so `has` tells which names there are. A
    /// CycleGAN that `is_reversed` goes from its stains to its input.
    pub fn of(options: &Options, has: impl Fn(&str) -> bool, is_reversed: bool) -> Self {
        let (mut wiring, count) = (Self::default(), options.modalities);
        for number in 1..=count {
            let generator = match options.kind {
                Kind::CycleGan => format!("G{}_{number}", if is_reversed { 'B' } else { 'A' }),
                Kind::Ext => format!("G_{number}"),
                Kind::Sdg if !has(&format!("G{number}")) => format!("G_{number}"),
                _ => format!("G{number}"),
            };
            let name = match options.kind {
                Kind::CycleGan => generator.clone(),
                Kind::Ext | Kind::Sdg => format!("mod{number}"),
                Kind::DeepLiif | Kind::Distilled => stain_name(options, number),
            };
            let purpose = if name.to_lowercase().ends_with("marker") {
                Purpose::Marker
            } else {
                Purpose::Stain
            };
            let blank = options.backgrounds.get(number - 1).copied().unwrap_or(BLACK);
            let terms = vec![(wiring.add(generator, vec![Feed::Inputs]), 1.0)];
            wiring.outputs.push(Output { name, purpose, terms, blank });
        }
        match (options.segments, options.kind) {
            (false, _) => {}
            (true, Kind::Ext) => wiring.mask_each(count),
            (true, _) => wiring.mix_masks(options, has),
        }
        wiring
    }

    fn mask_each(&mut self, stains: usize) {
        for number in 1..=stains {
            let feeds = vec![Feed::Inputs, Feed::Made(0), Feed::Made(number - 1)];
            let terms = vec![(self.add(format!("GS_{number}"), feeds), 1.0)];
            self.outputs.push(Output {
                name: format!("Seg{number}"),
                purpose: Purpose::Mask,
                terms,
                blank: BLACK,
            });
        }
    }

    /// With four stains, the generators are `GS0` to `GS4`, `GS1` to `GS5`, or `G51` to `G55`.
    fn mix_masks(&mut self, options: &Options, has: impl Fn(&str) -> bool) {
        let count = options.modalities + 1;
        let (prefix, first) =
            if (1..=count).any(|number| has(&format!("G{count}{number}"))) && !has("GS0") {
                (format!("G{count}"), 1)
            } else {
                ("GS".to_owned(), usize::from(has(&format!("GS{count}"))))
            };
        let feeds = [Feed::Inputs].into_iter().chain((0..options.modalities).map(Feed::Made));
        let parts = Vec::from_iter(
            (first..)
                .zip(feeds)
                .map(|(number, feed)| self.add(format!("{prefix}{number}"), vec![feed])),
        );
        let terms = parts.iter().copied().zip(options.seg_weights.iter().copied());
        let terms = terms.filter(|&(_, weight)| weight > 0.0).collect();
        self.outputs.push(Output {
            name: "Seg".to_owned(),
            purpose: Purpose::Mask,
            terms,
            blank: BLACK,
        });
        self.outputs.extend(parts.into_iter().enumerate().map(|(number, part)| Output {
            name: format!("{}_s", stain_name(options, number)),
            purpose: Purpose::Part,
            terms: vec![(part, 1.0)],
            blank: BLACK,
        }));
    }

    fn add(&mut self, name: String, feeds: Vec<Feed>) -> usize {
        self.generators.push(Generator { name, feeds });
        self.generators.len() - 1
    }

    /// The generators that must run for some outputs.
    pub fn needed_for<'a>(&self, outputs: impl IntoIterator<Item = &'a Output>) -> BTreeSet<usize> {
        let last =
            outputs.into_iter().flat_map(|output| &output.terms).map(|&(generator, _)| generator);
        last.flat_map(|generator| {
            let before = self.generators[generator].feeds.iter();
            before
                .filter_map(|&feed| if let Feed::Made(other) = feed { Some(other) } else { None })
                .chain([generator])
        })
        .collect()
    }
}

/// That of the stain with this number, or for 0 of the input. It is safe in a file's name.
fn stain_name(options: &Options, number: usize) -> String {
    let plain = format!("mod{number}");
    let own = options.names.get(if number == 0 { 0 } else { options.inputs + number - 1 });
    own.filter(|&own| *own != plain).map_or(plain.clone(), |own| {
        format!(
            "{plain}-{}",
            own.replace(|c: char| !c.is_alphanumeric() && !" +-.".contains(c), "_")
        )
    })
}
