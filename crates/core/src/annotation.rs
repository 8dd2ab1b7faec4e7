//! What a pathologist has drawn on a slide, and the patch labels that follow from it.

use serde::{Deserialize, Serialize};

use crate::geometry::{Rect, Transform, Vec2};
use crate::layout::Layout;
use crate::naming::fold;
use crate::shape::Polygon;
use crate::truth::Truth;

/// How much of a patch an outline covers is judged at this many points each way.
const PROBES_ACROSS: u8 = 5;

/// The annotations of one slide, in level-0 pixels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Annotations {
    /// The names of the classes, each as it is first spelled.
    pub classes: Vec<String>,
    /// In the file's order.
    pub marks: Vec<Mark>,
}

/// One thing that was drawn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// An index into the classes, or `None` for an area that is excluded from them all.
    pub class: Option<usize>,
    /// Where it is.
    pub form: Form,
    /// The rectangle around it.
    pub bounds: Rect,
}

/// Only an area labels patches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Form {
    /// All that is inside.
    Area(Polygon),
    /// Through these points.
    Line(Vec<Vec2>),
    /// One spot.
    Point(Vec2),
}

impl Mark {
    /// Something drawn as `class`, or else as an exclusion.
    pub fn new(class: Option<usize>, form: Form) -> Self {
        let bounds = Rect::around(form.paths().flatten().copied()).unwrap_or_default();
        Self { class, form, bounds }
    }
}

impl Form {
    /// Its vertices: a list for each ring of an area, and one for anything else.
    pub fn paths(&self) -> impl Iterator<Item = &[Vec2]> {
        let (rings, other) = match self {
            Self::Area(area) => (&area.rings[..], None),
            Self::Line(points) => (&[][..], Some(&points[..])),
            Self::Point(point) => (&[][..], Some(std::slice::from_ref(point))),
        };
        rings.iter().map(Vec::as_slice).chain(other)
    }
}

impl Annotations {
    /// The index of the class of this name, which is added if it is new.
    pub fn class(&mut self, name: &str) -> usize {
        let folded = fold(name);
        self.classes.iter().position(|class| fold(class) == folded).unwrap_or_else(|| {
            self.classes.push(name.to_owned());
            self.classes.len() - 1
        })
    }

    /// Gives each patch the class that covers more than half of it, as torchmil does. Where
    /// several do, the one with the fewest patches is taken to be the most specific.
    ///
    /// `None` if nothing is an area, or if the layout cannot be related to pixels.
    pub fn truth(&self, layout: &Layout) -> Option<Truth> {
        let slide_from_px = Transform::scaling(layout.px_per_unit()?.recip());
        self.marks.iter().find(|mark| matches!(mark.form, Form::Area(_)))?;

        let excluded = self.cover(None, layout, slide_from_px);
        let mut members = Vec::from_iter((0..self.classes.len()).map(|class| {
            let covered = self.cover(Some(class), layout, slide_from_px);
            let is_member = |&patch: &usize| {
                2 * (covered[patch] & !excluded[patch]).count_ones() > PROBES_ACROSS.pow(2).into()
            };
            (class, Vec::from_iter((0..covered.len()).filter(is_member)))
        }));
        members.sort_by_key(|(_, patches)| std::cmp::Reverse(patches.len()));

        let mut labels = vec![Some(0); excluded.len()];
        for (class, patches) in members {
            for patch in patches {
                labels[patch] = Some(class as u8 + 1);
            }
        }
        Some(Truth { labels, annotated: Some(self.classes.clone()) })
    }

    /// For each patch, a bit for each of its probes that an area of `class` covers.
    fn cover(&self, class: Option<usize>, layout: &Layout, slide_from_px: Transform) -> Vec<u32> {
        let across = |step| (f64::from(step) + 0.5) / f64::from(PROBES_ACROSS);
        let probes = (0..PROBES_ACROSS.pow(2))
            .map(|probe| Vec2::new(across(probe % PROBES_ACROSS), across(probe / PROBES_ACROSS)));
        let (probes, mut bits) = (Vec::from_iter(probes), vec![0; layout.corners().len()]);
        for mark in self.marks.iter().filter(|mark| mark.class == class) {
            if let Form::Area(mut area) = mark.form.clone() {
                area.rings.iter_mut().flatten().for_each(|at| *at = slide_from_px.point(*at));
                area.probe(layout, &probes, |patch, probe| bits[patch] |= 1 << probe);
            }
        }
        bits
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::{Calibration, Unit};

    fn strip(class: Option<usize>, left: f64, right: f64) -> Mark {
        let ring = [[left, 0.0], [right, 0.0], [right, 100.0], [left, 100.0]].map(Vec2::from);
        Mark::new(class, Form::Area(Polygon { rings: vec![ring.to_vec()] }))
    }

    fn labels(annotations: &Annotations, layout: &Layout) -> Option<Vec<u8>> {
        Some(annotations.truth(layout)?.labels.into_iter().flatten().collect())
    }

    fn row(side: f64, unit: Unit) -> Layout {
        Layout::new((0..6).map(|x| Vec2::new(f64::from(x) * side, 0.0)).collect(), unit, None)
    }

    #[test]
    fn a_patch_needs_more_than_half_and_the_narrower_class_wins() {
        let marks = vec![
            strip(Some(1), 135.0, 235.0),
            // Neither of these covers half of the last patch, but together they do.
            strip(Some(0), 0.0, 540.0),
            strip(Some(0), 560.0, 600.0),
            strip(None, 300.0, 400.0),
        ];
        let annotations = Annotations { classes: vec!["Tissue".into(), "Tumor".into()], marks };
        assert_eq!(labels(&annotations, &row(100.0, Unit::Pixel)).unwrap(), [1, 2, 1, 0, 1, 1]);
    }

    #[test]
    fn micrometres_are_labelled_only_once_the_size_of_a_pixel_is_known() {
        let marks = vec![strip(Some(0), 100.0, 300.0)];
        let annotations = Annotations { classes: vec!["Tumor".into()], marks };
        let layout = row(25.0, Unit::Micrometre);
        assert_eq!(labels(&annotations, &layout), None);
        let known = layout.calibrated(Calibration { swap_axes: false, microns_per_px: Some(0.25) });
        assert_eq!(labels(&annotations, &known).unwrap(), [0, 1, 1, 0, 0, 0]);
    }
}
