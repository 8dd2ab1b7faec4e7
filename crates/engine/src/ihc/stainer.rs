//! From one tile of a slide to its part of each of a job's pictures.

use std::collections::BTreeMap;

use burn::tensor::{Device, Tensor, TensorData};
use milscope_core::extraction::Preparation;
use milscope_core::file::{FileRef, Problem};
use milscope_core::ihc::design::Design;
use milscope_core::ihc::{Area, Job, Model, Raster, Tile, deconvolution};
use milscope_core::prediction::EngineKind;
use milscope_core::resample::Filter;
use milscope_formats::{Array, Contents, safetensors};
use milscope_kernels::first_not_finite;
use milscope_models::generative::Network;
use milscope_slides::{Preparer, RgbImage, Slide};

use super::folder::load_network;
use super::tensors::{fed, from_pixels, mixed, stacked, to_pixels};
use crate::batches::noise;
use crate::stream::fetch;
use crate::threads::map_in_order;
use crate::{Engine, Failure, Files, check};

/// An engine, and as many generators as there is room for. The others are read anew for each tile.
pub struct Stainer {
    engine: Engine,
    /// In weights.
    room: usize,
    kept: Vec<(FileRef, Network)>,
    /// What has given the CPU's result on a GPU, with the side of its tile.
    checked: Vec<(Design, usize)>,
}

impl Stainer {
    /// One that keeps up to so many `bytes` of weights.
    pub fn new(engine: &Engine, bytes: u64) -> Self {
        Self {
            engine: engine.clone(),
            room: (bytes / 4) as usize,
            kept: Vec::new(),
            checked: Vec::new(),
        }
    }

    /// Where it runs.
    pub fn engine(&self) -> EngineKind {
        self.engine.kind
    }

    /// Gets ready for a job, and lets go of what only others need. A GPU must first give the CPU's result for a
    /// tile of noise, with each design of generator.
    pub async fn prepare(&mut self, files: &(impl Files + Sync), job: &Job) -> Result<(), Failure> {
        job.model.iter().try_for_each(|model| model.check(&job.outputs))?;
        let mut room = self.room;
        let fitting =
            Vec::from_iter(job.generators().filter(|(_, weights)| {
                room.checked_sub(*weights).map(|left| room = left).is_some()
            }));
        self.kept.retain(|(kept, _)| fitting.iter().any(|(file, _)| file == kept));
        for (file, _) in job.generators().filter(|_| self.engine.kind != EngineKind::Cpu) {
            let (design, side) =
                (super::describe_network(files, file)?.0, job.model_size() as usize);
            if !self.checked.contains(&(design, side)) {
                let tile = TensorData::new(
                    noise(side * side * design.inputs),
                    [1, side, side, design.inputs],
                );
                let run = async |device: &Device| {
                    apply(&load_network(files, file, device)?, tile.clone(), device).await
                };
                check::agree_within(
                    1e-3,
                    [&run(&Device::flex()).await?],
                    [&run(&self.engine.device).await?],
                )?;
                self.checked.push((design, side));
            }
        }
        let new =
            fitting.into_iter().filter(|(file, _)| self.kept.iter().all(|(kept, _)| kept != file));
        let load = |(file, _): &(FileRef, _)| {
            Ok((file.clone(), load_network(files, file, &self.engine.device)?))
        };
        let loaded: Vec<_> =
            map_in_order(new.map(Ok), load).and_then(Result::<_, Problem>::from_iter)?;
        self.kept.extend(loaded);
        Ok(())
    }

    /// Whether it has all of a job's generators at hand.
    pub fn holds_all_of(&self, job: &Job) -> bool {
        self.kept.len() == job.generators().count()
    }

    /// A tile's part of each picture of the job that it is prepared for.
    pub async fn stain(
        &self,
        (files, slide): (&impl Files, &Slide),
        job: &Job,
        tile: Tile,
    ) -> Result<Vec<Raster>, Failure> {
        let panels = panels(slide, job, tile)?;
        if panels.iter().all(Raster::is_blank) {
            return Ok(job
                .outputs
                .iter()
                .map(|output| Raster::filled(tile.kept, output.blank))
                .collect());
        }
        let area = panels[0].area;
        let pictures = if let Some(model) = &job.model {
            let made = self.generate(files, (model, job), panels).await?;
            let outputs = job
                .outputs
                .iter()
                .map(|output| mixed(output, |generator| made[&generator].clone()));
            fetch(outputs).await?.iter().map(|values| to_pixels(values)).collect()
        } else {
            let all = deconvolution::pictures(&resized(panels[0].pixels(), job.model_size()));
            let named = deconvolution::outputs().into_iter().zip(all);
            Vec::from_iter(
                named
                    .filter(|(output, _)| job.outputs.contains(output))
                    .map(|(_, picture)| picture),
            )
        };
        let kept = |picture: &Vec<_>| {
            Raster { area, bytes: resized(picture, job.tile_size).into_flattened() }
                .cropped(tile.kept)
        };
        Ok(pictures.iter().map(kept).collect())
    }

    /// What each generator makes of a tile, and each output, as safetensors. They are `[3, side, side]`, from -1 to 1.
    pub async fn raw(
        &self,
        (files, slide): (&impl Files, &Slide),
        job: &Job,
        tile: Tile,
    ) -> Result<Vec<u8>, Failure> {
        let model =
            job.model.as_ref().ok_or_else(|| job.slide.problem("Only a model has raw outputs."))?;
        let made = self.generate(files, (model, job), panels(slide, job, tile)?).await?;
        let generators =
            made.iter().map(|(&index, own)| (&model.wiring.generators[index].name, own.clone()));
        let outputs = job
            .outputs
            .iter()
            .map(|output| (&output.name, mixed(output, |generator| made[&generator].clone())));
        let (names, tensors): (Vec<_>, Vec<_>) = generators
            .chain(outputs)
            .map(|(name, own)| (name.clone(), own.permute([0, 3, 1, 2])))
            .unzip();
        let side = job.model_size() as usize;
        let all: Contents = names
            .into_iter()
            .zip(fetch(tensors).await?.iter().map(|own| Array::from_f32(own, vec![3, side, side])))
            .collect();
        let arrays = all.arrays.iter().map(|(name, array)| (name.as_str(), array));
        Ok(safetensors::encode(arrays, ("corner", format!("{:?}", tile.seen.corner)))
            .map_err(|cause| job.slide.problem(cause))?)
    }

    /// What each of the generators that are needed makes, on the CPU.
    async fn generate(
        &self,
        files: &impl Files,
        (model, job): (&Model, &Job),
        panels: Vec<Raster>,
    ) -> Result<BTreeMap<usize, Tensor<4>>, Failure> {
        let (cpu, device, side) = (Device::flex(), &self.engine.device, job.model_size());
        let inputs =
            stacked(panels.iter().map(|panel| from_pixels(&resized(panel.pixels(), side), &cpu)));
        let mut made = BTreeMap::<_, Tensor<4>>::new();
        for (index, (file, _)) in
            model.wiring.needed_for(&job.outputs).into_iter().zip(job.generators())
        {
            let kept =
                self.kept.iter().find(|(own, _)| own == file).map(|(_, network)| network.clone());
            let network = kept.map_or_else(|| load_network(files, file, device), Ok)?;
            let input = fed(&model.wiring.generators[index], &inputs, |other| made[&other].clone());
            let values = apply(&network, input.into_data(), device).await?;
            if first_not_finite(&values).is_some() {
                return Err(self.engine.overflow(file));
            }
            made.insert(
                index,
                Tensor::from_data(
                    TensorData::new(values, [1, side as usize, side as usize, 3]),
                    &cpu,
                ),
            );
        }
        Ok(made)
    }
}

async fn apply(network: &Network, input: TensorData, device: &Device) -> Result<Vec<f32>, Failure> {
    Ok(fetch([network.forward(Tensor::from_data(input, device), None)]).await?.concat())
}

/// What a tile sees in each of the slide's panels, as squares.
fn panels(slide: &Slide, job: &Job, Tile { seen, .. }: Tile) -> Result<Vec<Raster>, Problem> {
    let inputs = job.model.as_ref().map_or(1, |model| model.options.inputs as u32);
    let ([x, y], width) = (seen.corner, slide.pyramid().levels[0].width / inputs);
    let panel = |panel| {
        Ok(read_area(slide, &job.slide, Area { corner: [x + panel * width, y], ..seen })?
            .mirrored(job.tile_size))
    };
    (0..inputs).map(panel).collect()
}

/// Some of the pixels of the slide in a `file`.
pub fn read_area(slide: &Slide, file: &FileRef, area: Area) -> Result<Raster, Problem> {
    let pixels = slide.region(0, area.corner, area.size).map_err(|cause| file.problem(cause))?;
    Ok(Raster { area, bytes: pixels.into_raw() })
}

/// A square at another size, as Pillow makes it by default.
///
/// # Panics
///
/// If it is not a square.
pub fn resized(square: &[[u8; 3]], side: u32) -> Vec<[u8; 3]> {
    let (own, side) = (square.len().isqrt(), side as usize);
    let preparation = Preparation {
        filter: Filter::Bicubic,
        ..Preparation::centred(side, side, Preparation::IMAGENET)
    };
    let image = RgbImage::from_raw(own as u32, own as u32, square.as_flattened().to_vec());
    Preparer::new(preparation, own).resize(&image.expect("it is a square"))
}
