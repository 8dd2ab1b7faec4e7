//! GeoJSON for QuPath: each patch as a tile with its measurements, and regions as annotations.

use std::collections::BTreeMap;
use std::io::Write;

use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::solver::Solver;
use i_overlay::float::overlay::OverlayOptions;
use i_overlay::float::simplify::SimplifyShape;
use milscope_core::colour::{self, Rgb};
use milscope_core::geometry::{Rect, Transform};
use milscope_core::hot_spots::hot_spots;
use milscope_core::layout::{Layout, Unit};
use milscope_core::look::Look;
use milscope_core::prediction::Prediction;
use milscope_core::work::Region;
use serde::{Serialize, Serializer};

use crate::{Error, measurements};

/// The most hot regions to write. QuPath is slow with thousands of annotations.
const HOT_REGIONS: usize = 50;

type Ring = Vec<[f64; 2]>;

#[derive(Serialize)]
#[serde(tag = "type")]
pub(crate) struct Feature<'a> {
    pub geometry: Geometry,
    pub properties: Properties<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "coordinates")]
pub(crate) enum Geometry {
    Polygon([Ring; 1]),
    MultiPolygon(Vec<Vec<Ring>>),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Properties<'a> {
    pub object_type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub classification: Option<Classification>,
    pub measurements: BTreeMap<&'a str, f32>,
}

/// QuPath fails on a name without a colour.
#[derive(Serialize)]
pub(crate) struct Classification {
    pub name: &'static str,
    pub color: Rgb,
}

/// Checks that a slide's patches can be given in pixels, and gives the pixels in its unit.
pub fn px_per_unit(prediction: &Prediction) -> Result<(&Layout, f64), Error> {
    let layout = prediction.layout.as_deref().ok_or(Error::NoCoordinates)?;
    match (layout.px_per_unit().filter(|_| layout.patch_size().is_some()), layout.unit()) {
        (Some(scale), _) => Ok((layout, scale)),
        (None, Unit::Micrometre) if layout.patch_size().is_some() => Err(Error::NoResolution),
        (None, _) => Err(Error::NoScale),
    }
}

/// Writes a collection of the hot regions, the user's `regions` and the patches.
pub fn write(
    prediction: &Prediction,
    look: Look,
    regions: &[Region],
    out: impl Write,
) -> Result<(), Error> {
    let (layout, scale) = px_per_unit(prediction)?;
    let attention = &prediction.branches[look.branch_of(prediction)];
    let square = |patch| corners(Transform::scaling(scale).rect(layout.square(patch)));

    let annotation = |name, class, color, patches: &[usize]| {
        let share = patches.iter().map(|&patch| attention.share(patch)).sum::<Option<f32>>();
        let measurements = [("Patches", Some(patches.len() as f32)), ("Attention", share)];
        Feature {
            geometry: union(&Vec::from_iter(patches.iter().copied().map(square))),
            properties: Properties {
                object_type: "annotation",
                name: Some(name),
                classification: Some(Classification { name: class, color }),
                measurements: measurements
                    .into_iter()
                    .filter_map(|(name, value)| Some((name, value?)))
                    .collect(),
            },
        }
    };
    let hot = (1..=HOT_REGIONS).zip(hot_spots(attention, layout)).map(|(rank, spot)| {
        annotation(format!("Hot region {rank}"), "High attention", colour::LABELS[2], &spot.patches)
    });
    let own = regions.iter().map(|Region { name, patches }| {
        annotation(name.clone(), "Region", colour::SELECTED, patches)
    });

    let mut columns = measurements::attention(prediction);
    columns.extend(measurements::evidence(prediction, look));
    let tiles = (0..prediction.patches()).map(|patch| {
        let values =
            columns.iter().filter_map(|column| Some((&*column.title, *column.values.get(patch)?)));
        Feature {
            geometry: Geometry::Polygon([closed(square(patch))]),
            properties: Properties {
                object_type: "tile",
                name: None,
                classification: None,
                measurements: values.collect(),
            },
        }
    });

    write_collection(out, hot.chain(own).chain(tiles))
}

/// Writes features as they are made, since a large slide has hundreds of thousands.
pub(crate) fn write_collection<'a>(
    mut out: impl Write,
    features: impl Iterator<Item = Feature<'a>>,
) -> Result<(), Error> {
    out.write_all(br#"{"type":"FeatureCollection","features":"#)?;
    serde_json::Serializer::new(&mut out).collect_seq(features)?;
    Ok(out.write_all(b"}\n")?)
}

/// To a tenth of a pixel, so that neighbours from rounded coordinates still meet.
pub(crate) fn corners(Rect { min, max }: Rect) -> Ring {
    let corners = [[min.x, min.y], [max.x, min.y], [max.x, max.y], [min.x, max.y]];
    corners.map(|corner| corner.map(|at| (at * 10.0).round() / 10.0)).to_vec()
}

/// Squares as one shape that is valid by the OGC's rules, which QuPath's geometry library has.
pub(crate) fn union(squares: &[Ring]) -> Geometry {
    let shapes =
        squares.simplify_shape_custom(FillRule::NonZero, OverlayOptions::ogc(), Solver::default());
    Geometry::MultiPolygon(
        shapes.into_iter().map(|rings| rings.into_iter().map(closed).collect()).collect(),
    )
}

fn closed(mut ring: Ring) -> Ring {
    ring.extend(ring.first().copied());
    ring
}
