//! The pictures that are to be made of one area, and those pictures as their tiles come in.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Area, Kind, Model, Options, Output, Purpose, Raster, Resolution, Tile};
use crate::file::{FileRef, Problem};

/// All that decides some pictures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// A picture or a slide.
    pub slide: FileRef,
    /// The part of it, or of its first panel for a model of several inputs.
    pub area: Area,
    /// In the slide's pixels.
    pub tile_size: u32,
    /// Without one, colours are [deconvolved](super::deconvolution).
    pub model: Option<Arc<Model>>,
    /// Which of its pictures.
    pub outputs: Vec<Output>,
}

impl Job {
    /// The first of the panels into which a `model` parts a `slide` of this size.
    pub fn panel(
        slide: &FileRef,
        [width, height]: [u32; 2],
        model: Option<&Model>,
    ) -> Result<Area, Problem> {
        let inputs = model.map_or(1, |model| model.options.inputs) as u32;
        width.is_multiple_of(inputs).then_some(Area::of_size([width / inputs, height])).ok_or_else(|| {
            slide.problem(format_args!("The model takes {inputs} pictures side by side, and this one's width does not part into as many."))
        })
    }

    /// Row after row.
    pub fn tiles(&self) -> Vec<Tile> {
        Tile::covering(self.area, self.tile_size)
    }

    /// The side that each is resized to.
    pub fn model_size(&self) -> u32 {
        self.model.as_ref().map_or(Options::USUAL_SIZE, |model| model.options.size)
    }

    /// Whether it has a model of a kind.
    pub fn is_of(&self, kind: Kind) -> bool {
        self.model.as_ref().is_some_and(|model| model.options.kind == kind)
    }

    /// What DeepLIIF takes that size of tile to mean.
    pub fn resolution(&self) -> Resolution {
        match self.tile_size.div_ceil(if self.is_of(Kind::Ext) { 384 } else { 192 }) {
            ..=1 => Resolution::X10,
            2 => Resolution::X20,
            _ => Resolution::X40,
        }
    }

    /// The file and the number of weights of each generator that must run.
    pub fn generators(&self) -> impl Iterator<Item = &(FileRef, usize)> {
        self.model.iter().flat_map(|model| {
            model
                .wiring
                .needed_for(&self.outputs)
                .into_iter()
                .filter_map(|index| model.files[index].as_ref())
        })
    }
}

/// A job's pictures so far.
pub struct Run {
    /// What they are.
    pub job: Arc<Job>,
    /// One for each of its outputs.
    pub pictures: Vec<Arc<Raster>>,
    is_done: Vec<bool>,
}

impl Run {
    /// With no tile done.
    pub fn new(job: Job) -> Self {
        let pictures = job
            .outputs
            .iter()
            .map(|output| Arc::new(Raster::filled(job.area, output.blank)))
            .collect();
        Self { pictures, is_done: vec![false; job.tiles().len()], job: Arc::new(job) }
    }

    /// The numbers of the tiles that are still to do.
    pub fn missing(&self) -> Vec<usize> {
        (0..self.is_done.len()).filter(|&tile| !self.is_done[tile]).collect()
    }

    /// The tiles that are done, and all of them.
    pub fn progress(&self) -> (usize, usize) {
        (self.is_done.iter().filter(|&&is_done| is_done).count(), self.is_done.len())
    }

    /// Takes in a tile's part of each picture.
    pub fn add(&mut self, tile: usize, parts: &[Raster]) {
        for (picture, part) in self.pictures.iter_mut().zip(parts) {
            Arc::make_mut(picture).copy(part, part.area);
        }
        self.is_done[tile] = true;
    }

    /// Each picture, with what it is.
    pub fn outputs(&self) -> impl Iterator<Item = (&Output, &Arc<Raster>)> {
        self.job.outputs.iter().zip(&self.pictures)
    }

    /// Those that have a purpose.
    pub fn of(&self, purpose: Purpose) -> impl Iterator<Item = (&Output, &Arc<Raster>)> {
        self.outputs().filter(move |(output, _)| output.purpose == purpose)
    }

    /// The marker's.
    pub fn marker(&self) -> Option<&Arc<Raster>> {
        self.of(Purpose::Marker).next().map(|(_, picture)| picture)
    }
}
