//! GeoJSON with QuPath's properties: a collection, a bare list of features, or one feature.

use geojson::{Feature, GeoJson, GeometryValue, Position};
use milscope_core::annotation::{Annotations, Form};
use milscope_core::geometry::Vec2;
use milscope_core::shape::Polygon;
use serde_json::Value;

use super::{add, point};
use crate::{Error, Result};

pub(super) fn read(text: &str) -> Result<Annotations> {
    let features: serde_json::Result<Vec<Feature>> = if text.starts_with('[') {
        serde_json::from_str(text)
    } else {
        serde_json::from_str(text).map(|document| match document {
            GeoJson::FeatureCollection(collection) => collection.features,
            GeoJson::Feature(feature) => vec![feature],
            GeoJson::Geometry(geometry) => vec![geometry.into()],
        })
    };

    let mut annotations = Annotations::default();
    for feature in features.map_err(Error::damaged("GeoJSON file"))? {
        // Cells and tiles are a program's work. Early versions gave the kind as `object_type`.
        let kind = feature.property("objectType").or_else(|| feature.property("object_type"));
        if let (Some(geometry), true) =
            (&feature.geometry, kind.is_none_or(|kind| kind == "annotation"))
        {
            add(&mut annotations, Some(&class(&feature)), forms(&geometry.value)?)?;
        }
    }
    Ok(annotations)
}

/// A classification is a name, or an object with a name or with the names of its parts.
fn class(feature: &Feature) -> String {
    let classification = feature.property("classification").unwrap_or(&Value::Null);
    let parts = || {
        let parts = classification["names"].as_array()?.iter().filter_map(Value::as_str);
        Some(Vec::from_iter(parts).join(": "))
    };
    let name = classification.as_str().or_else(|| classification["name"].as_str());
    name.map(str::to_owned).or_else(parts).unwrap_or_default()
}

fn forms(geometry: &GeometryValue) -> Result<Vec<Form>> {
    let dot = |position| Ok(Form::Point(vertex(position)?));
    let line = |positions: &Vec<_>| Ok(Form::Line(vertices(positions)?));
    let area = |rings: &Vec<Vec<_>>| {
        let rings = rings.iter().map(|ring| vertices(ring)).collect::<Result<_>>()?;
        Ok(Form::Area(Polygon { rings }))
    };
    match geometry {
        GeometryValue::Point { coordinates } => Ok(vec![dot(coordinates)?]),
        GeometryValue::MultiPoint { coordinates } => coordinates.iter().map(dot).collect(),
        GeometryValue::LineString { coordinates } => Ok(vec![line(coordinates)?]),
        GeometryValue::MultiLineString { coordinates } => coordinates.iter().map(line).collect(),
        GeometryValue::Polygon { coordinates } => Ok(vec![area(coordinates)?]),
        GeometryValue::MultiPolygon { coordinates } => coordinates.iter().map(area).collect(),
        GeometryValue::GeometryCollection { geometries } => {
            let parts = geometries.iter().map(|part| forms(&part.value));
            Ok(parts.collect::<Result<Vec<_>>>()?.concat())
        }
    }
}

fn vertices(positions: &[Position]) -> Result<Vec<Vec2>> {
    positions.iter().map(vertex).collect()
}

fn vertex(position: &Position) -> Result<Vec2> {
    let numbers = position.as_slice();
    point(numbers.first().copied(), numbers.get(1).copied())
}
