//! ASAP's XML, in which CAMELYON16's annotations come.

use milscope_core::annotation::{Annotations, Form};
use milscope_core::geometry::Vec2;
use milscope_core::shape::Polygon;
use roxmltree::{Document, Node};

use super::{UNCLASSIFIED, add, point};
use crate::{Error, Result};

pub(super) fn read(text: &str) -> Result<Annotations> {
    let document = Document::parse(text).map_err(Error::damaged("XML file"))?;
    let mut annotations = Annotations::default();
    for node in document.descendants().filter(|node| node.has_tag_name("Annotation")) {
        let points = vertices(node)?;
        let forms = match node.attribute("Type").unwrap_or_default() {
            // A spline passes through its vertices.
            "Polygon" | "Rectangle" | "Spline" => vec![Form::Area(Polygon { rings: vec![points] })],
            "Dot" | "PointSet" => points.into_iter().map(Form::Point).collect(),
            "Measurement" => vec![Form::Line(points)],
            other => {
                return Err(Error::damaged("XML file")(format!(
                    "{other:?} is no type of annotation"
                )));
            }
        };
        add(&mut annotations, class(node.attribute("PartOfGroup").unwrap_or_default()), forms)?;
    }
    Ok(annotations)
}

/// CAMELYON16 numbers its groups in some files and names them in others.
fn class(group: &str) -> Option<&str> {
    match group {
        "_0" | "_1" => Some("Tumor"),
        "_2" | "Exclusion" => None,
        "None" => Some(UNCLASSIFIED),
        name => Some(name),
    }
}

fn vertices(annotation: Node) -> Result<Vec<Vec2>> {
    let nodes = annotation
        .children()
        .flat_map(|list| list.children())
        .filter(|node| node.has_tag_name("Coordinate"));
    let vertices = nodes.map(|node| {
        // The decimal mark may be that of the computer that saved it.
        let number = |name| node.attribute(name)?.replace(',', ".").parse::<f64>().ok();
        Ok((number("Order").unwrap_or_default(), point(number("X"), number("Y"))?))
    });
    let mut vertices = vertices.collect::<Result<Vec<_>>>()?;
    vertices.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(vertices.into_iter().map(|(_, vertex)| vertex).collect())
}
