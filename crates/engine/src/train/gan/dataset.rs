//! Strips of paired panels, or folders of pictures that are not paired, as batches.

use burn::tensor::{Device, Tensor};
use fastrand::Rng;
use milscope_core::colour::Rgb;
use milscope_core::file::{FileRef, Problem};
use milscope_core::ihc::{Area, Raster};

use crate::ihc::tensors::from_pixels;
use crate::ihc::{read_area, resized};
use crate::{Files, open_picture};

/// The inputs, the stains and the masks, each as `[samples, side, side, 3]`.
pub struct Batch(pub(super) Vec<Tensor<4>>);

/// What is done to each panel, in order.
#[derive(Clone, Copy, Debug)]
pub struct Framing {
    /// The side that it is resized to.
    pub load_size: Option<u32>,
    /// That of the square that is cut from it at random.
    pub crop_size: Option<u32>,
    /// Whether it is mirrored half the time.
    pub flips: bool,
}

/// Some pictures to learn from. None is read before it is needed.
pub struct Dataset {
    /// A sample takes one file from each. An epoch goes through the first in full.
    domains: Vec<Vec<FileRef>>,
    /// Side by side in each file.
    panels: u32,
    /// Of each panel, once it is resized.
    side: u32,
    framing: Framing,
}

impl Dataset {
    /// One list of strips, or a list of single pictures for each domain. No list is empty. The size of
    /// every file is checked.
    pub fn new(
        files: &impl Files,
        domains: Vec<Vec<FileRef>>,
        framing: Framing,
    ) -> Result<Self, Problem> {
        let size = |file| {
            open_picture(files, file)
                .map(|slide| slide.pyramid().levels[0])
                .map(|level| [level.width, level.height])
        };
        let (first, is_paired) = (&domains[0][0], domains.len() == 1);
        let [length, side] = size(first)?;
        let panels = if is_paired { (length / side).max(1) } else { 1 };
        for file in domains.iter().flatten() {
            let [width, height] = size(file)?;
            let own = framing.load_size.unwrap_or(height);
            let cause = match framing.crop_size {
                _ if u64::from(width) != u64::from(panels) * u64::from(height) => match panels {
                    1 => "is not a square, nor a row of squares".to_owned(),
                    _ => format!("is not a row of {panels} squares, as {} is", first.name()),
                },
                Some(crop) if own < crop => format!("is smaller than the crop of {crop} pixels"),
                None if own != framing.load_size.unwrap_or(side) => {
                    format!("has another size than {}", first.name())
                }
                _ => continue,
            };
            return Err(file.problem(format_args!(
                "This picture of {width} × {height} pixels {cause}; leave it out, or make it alike."
            )));
        }
        Ok(Self { domains, panels, side: framing.load_size.unwrap_or(side), framing })
    }

    /// The samples in an epoch.
    pub fn samples(&self) -> usize {
        self.domains[0].len()
    }

    /// The pictures in a sample.
    pub fn pictures(&self) -> usize {
        self.panels as usize * self.domains.len()
    }

    /// Their side before they are cropped, and after.
    pub fn sides(&self) -> [u32; 2] {
        [self.side, self.framing.crop_size.unwrap_or(self.side)]
    }

    /// Each picture's colour where the first shows nothing: the mean of its flattest fiftieth, in a few samples.
    pub fn backgrounds(&self, files: &impl Files) -> Result<Vec<Rgb>, Problem> {
        const RUN: usize = 16;

        let few = (0..self.samples()).step_by(self.samples().div_ceil(8));
        let samples = few
            .map(|sample| self.sample(files, sample, &mut Rng::with_seed(0)))
            .collect::<Result<Vec<_>, _>>()?;
        let mut runs = Vec::from_iter(samples.iter().flat_map(|own| {
            (0..own[0].len() / RUN).map(move |run| (own, run * RUN..(run + 1) * RUN))
        }));
        runs.sort_by_cached_key(|(own, run)| {
            own[0][run.clone()]
                .array_windows()
                .map(|[a, b]| u32::from(a[1].abs_diff(b[1])))
                .sum::<u32>()
        });
        runs.truncate(runs.len().div_ceil(50));
        let mean = |picture: usize, channel: usize| {
            let pixels = runs.iter().flat_map(|(own, run)| &own[picture][run.clone()]);
            (pixels.map(|pixel| usize::from(pixel[channel])).sum::<usize>()
                / (RUN * runs.len()).max(1)) as u8
        };
        Ok((0..self.pictures())
            .map(|picture| Rgb(mean(picture, 0), mean(picture, 1), mean(picture, 2)))
            .collect())
    }

    /// The samples with these numbers.
    pub fn batch(
        &self,
        files: &impl Files,
        samples: &[usize],
        random: &mut Rng,
        device: &Device,
    ) -> Result<Batch, Problem> {
        let samples = samples
            .iter()
            .map(|&sample| self.sample(files, sample, random))
            .collect::<Result<Vec<_>, _>>()?;
        let picture = |picture: usize| {
            Tensor::cat(samples.iter().map(|own| from_pixels(&own[picture], device)).collect(), 0)
        };
        Ok(Batch((0..self.pictures()).map(picture).collect()))
    }

    fn sample(
        &self,
        files: &impl Files,
        sample: usize,
        random: &mut Rng,
    ) -> Result<Vec<Vec<[u8; 3]>>, Problem> {
        let mut pictures = Vec::new();
        for (domain, all) in self.domains.iter().enumerate() {
            let file = &all[if domain == 0 { sample } else { random.usize(..all.len()) }];
            let slide = open_picture(files, file)?;
            let (height, crop) = (slide.pyramid().levels[0].height, self.sides()[1]);
            let side = self.framing.load_size.unwrap_or(height);
            let kept =
                Area { corner: [(); 2].map(|()| random.u32(..=side - crop)), size: [crop; 2] };
            let is_flipped = self.framing.flips && random.bool();
            for panel in 0..self.panels {
                let whole = read_area(
                    &slide,
                    file,
                    Area { corner: [panel * height, 0], size: [height; 2] },
                )?;
                let loaded = Raster {
                    area: Area::of_size([side; 2]),
                    bytes: resized(whole.pixels(), side).into_flattened(),
                };
                let pixels = pictures.push_mut(loaded.cropped(kept).pixels().to_vec());
                pixels.chunks_mut(crop as usize).filter(|_| is_flipped).for_each(<[_]>::reverse);
            }
        }
        Ok(pictures)
    }
}
