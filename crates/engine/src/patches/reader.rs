//! The pixels of patches, wherever they lie.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use milscope_core::file::{FileRef, Problem};
use milscope_core::geometry::Vec2;
use milscope_core::naming::{is_picture, is_tiff};
use milscope_core::patches::{Patch, Place, SIDES};
use milscope_formats::{Bytes, Contents, Error, Stack, unzip};
use milscope_slides::{RgbImage, Slide};

use crate::{Files, open_picture};

/// The most bytes of a picture in an archive: several times the largest patch, uncompressed.
const MEMBER_BYTES: usize = 8_000_000;

/// The pictures of a drop that are looked at to tell what they all are.
const SAMPLES: usize = 16;

/// Whether the pictures among some files are patches, rather than slides or their thumbnails. Unless
/// patches `are_expected`, most must be squares of one size.
pub fn are_patches(files: &impl Files, batch: &[FileRef], are_expected: bool) -> bool {
    let pictures = Vec::from_iter(batch.iter().filter(|file| is_picture(file)));
    let sampled = pictures.iter().step_by(pictures.len().div_ceil(SAMPLES).max(1));
    let sampled = Vec::from_iter(
        sampled.filter_map(|file| Some((is_tiff(file), open_picture(files, file).ok()?))),
    );
    let sizes = Vec::from_iter(
        sampled.iter().filter(|(_, own)| !is_large(own)).map(|(_, own)| own.pyramid().size()),
    );
    let like = |size: &Vec2| {
        sizes.iter().filter(|&other| are_expected || *other == Vec2::splat(size.x)).count()
    };
    let has_slide = sampled.iter().any(|(is_tiff, own)| *is_tiff && is_large(own));
    pictures.is_empty() || (!has_slide && sizes.iter().any(|size| 2 * like(size) > sampled.len()))
}

/// Keeps the files that hold many patches open.
#[derive(Default)]
pub struct PatchReader(Mutex<HashMap<usize, Arc<Holder>>>);

enum Holder {
    Archive(BTreeMap<String, Bytes>),
    Stack(Stack),
}

impl PatchReader {
    /// Each patch, which must be square and have this `side`, if one is given.
    pub fn read(
        &self,
        files: &impl Files,
        patches: &[Patch],
        side: Option<usize>,
    ) -> Vec<Result<RgbImage, Problem>> {
        let follows = |a: &Patch, b: &Patch| {
            matches!((&a.place, &b.place), (Place::Row(a), Place::Row(b)) if a + 1 == *b)
                && a.file.id == b.file.id
        };
        let mut all = Vec::new();
        for run in patches.chunk_by(follows) {
            match self.read_run(files, &run[0], run.len()) {
                Ok(images) => all.extend(run.iter().zip(images).map(|(patch, image)| {
                    match [image.width(), image.height()].map(|length| length as usize) {
                        size if size == [side.unwrap_or(size[0]); 2] => Ok(image),
                        size => Err(misfit(patch, size, side)),
                    }
                })),
                Err(problem) => all.extend(run.iter().map(|_| Err(problem.clone()))),
            }
        }
        all
    }

    /// Whether a file that was listed as a patch is too large to be one.
    pub fn is_slide(files: &impl Files, patch: &Patch) -> bool {
        patch.place == Place::Whole
            && open_picture(files, &patch.file).is_ok_and(|slide| is_large(&slide))
    }

    /// A picture, or so many rows from the `first` on.
    fn read_run(
        &self,
        files: &impl Files,
        first: &Patch,
        count: usize,
    ) -> Result<Vec<RgbImage>, Problem> {
        let gone = || first.problem("This patch is no longer in its file; open that again.");
        let slide = match (&first.place, self.holder(files, first)?.as_deref()) {
            (Place::Whole, _) => open_picture(files, &first.file)?,
            (Place::Member(path), Some(Holder::Archive(members))) => {
                // Whole, or a compressed member would keep its decoder for as long as the archive is open.
                let whole =
                    members.get(path).ok_or_else(gone)?.whole(MEMBER_BYTES, "unpack the archive");
                let bytes = Bytes::new(whole.map_err(|cause| first.problem(cause))?);
                Slide::open(&bytes).map_err(|cause| first.problem(cause))?
            }
            (&Place::Row(row), Some(Holder::Stack(stack))) if row + count <= stack.count() => {
                let (side, pixels) = (stack.side() as u32, stack.read(row..row + count));
                let pixels = pixels.map_err(|cause| first.file.problem(cause))?;
                let each = pixels
                    .chunks(3 * stack.side().pow(2))
                    .map(|own| RgbImage::from_raw(side, side, own.to_vec()));
                return each.collect::<Option<_>>().ok_or_else(gone);
            }
            _ => return Err(gone()),
        };
        if is_large(&slide) {
            return Err(first.problem(format_args!(
                "This picture is more than {} pixels a side, so it is a slide and not a patch; keep the two apart.",
                SIDES.end()
            )));
        }
        let size = <[f64; 2]>::from(slide.pyramid().size()).map(|length| length as u32);
        Ok(vec![slide.region(0, [0, 0], size).map_err(|cause| first.problem(cause))?])
    }

    fn holder(
        &self,
        files: &impl Files,
        Patch { file, place, .. }: &Patch,
    ) -> Result<Option<Arc<Holder>>, Problem> {
        if *place == Place::Whole {
            return Ok(None);
        }
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(holder) = open.get(&file.id) {
            return Ok(Some(Arc::clone(holder)));
        }
        let holder = Arc::new(open_holder(files, file, place)?);
        Ok(Some(Arc::clone(open.entry(file.id).or_insert(holder))))
    }
}

fn open_holder(files: &impl Files, file: &FileRef, place: &Place) -> Result<Holder, Problem> {
    files.read(file, |bytes| match place {
        Place::Row(_) => {
            Stack::open(&Contents::open(bytes)?)?.map(Holder::Stack).ok_or(Error::UnknownFormat)
        }
        _ => unzip(bytes).map(Holder::Archive),
    })
}

fn is_large(slide: &Slide) -> bool {
    let size = slide.pyramid().size();
    size.x.max(size.y) > *SIDES.end() as f64
}

fn misfit(patch: &Patch, [width, height]: [usize; 2], side: Option<usize>) -> Problem {
    let needed = side.map_or("a square".to_owned(), |side| format!("{side} × {side}"));
    patch.problem(format_args!(
        "This patch is {width} × {height} pixels, where {needed} is needed. Resizing it would change the size of its cells, so cut it again."
    ))
}
