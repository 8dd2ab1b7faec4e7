//! Annotations as QuPath's versions and ASAP write them.

#![allow(clippy::unwrap_used, reason = "tests")]

use milscope_core::annotation::{Annotations, Form};
use milscope_core::file::Role;
use milscope_core::geometry::Vec2;
use milscope_formats::{Bytes, Contents, Result, read_annotations};

const TRIANGLE: &str = r#"{"type": "Polygon", "coordinates": [[[0, 0], [10.5, 0], [0, 8], [0, 0]]], "plane": {"z": 0}}"#;

fn read(text: &str) -> Result<Annotations> {
    let bytes = Bytes::new(text.as_bytes().to_vec());
    assert_eq!(Contents::open(&bytes)?.document, Some(Role::Annotations));
    read_annotations(&bytes)
}

fn feature(geometry: &str, properties: &str) -> String {
    format!(r#"{{"type": "Feature", "geometry": {geometry}, "properties": {{{properties}}}}}"#)
}

fn asap(annotations: &[(&str, &str, &str)]) -> String {
    let each = annotations.iter().map(|(kind, group, vertices)| {
        format!(r#"<Annotation Type="{kind}" PartOfGroup="{group}"><Coordinates>{vertices}</Coordinates></Annotation>"#)
    });
    format!(
        r#"<?xml version="1.0"?><ASAP_Annotations><Annotations>{}</Annotations></ASAP_Annotations>"#,
        Vec::from_iter(each).concat()
    )
}

#[test]
fn every_wrapping_and_every_way_of_naming_a_class_give_the_same() {
    let one = feature(TRIANGLE, r#""classification": {"name": "Tumor", "colorRGB": -3670016}"#);
    let expected = read(&one).unwrap();
    assert_eq!((&expected.classes[..], expected.marks.len()), (&["Tumor".to_owned()][..], 1));
    let cell = feature(TRIANGLE, r#""objectType": "cell", "classification": "Stroma""#);
    for text in [
        format!("[{one}]"),
        format!("\u{feff}\r\n{{\"type\": \"FeatureCollection\", \"features\": [{cell}, {one}]}}"),
        feature(TRIANGLE, r#""object_type": "annotation", "classification": "Tumor""#),
        feature(TRIANGLE, r#""classification": {"names": ["Tumor"], "color": [200, 0, 0]}"#),
    ] {
        assert_eq!(read(&text).unwrap(), expected, "{text}");
    }
}

#[test]
fn points_and_lines_are_kept_but_are_not_areas() {
    let geometries = [
        r#"{"type": "MultiPoint", "coordinates": [[1, 2], [3, 4]]}"#,
        r#"{"type": "LineString", "coordinates": [[1, 2], [3, 4]]}"#,
    ];
    let annotations =
        read(&format!("[{}]", geometries.map(|geometry| feature(geometry, "")).join(","))).unwrap();
    let [a, b] = [Vec2::new(1.0, 2.0), Vec2::new(3.0, 4.0)];
    let forms = Vec::from_iter(annotations.marks.into_iter().map(|mark| mark.form));
    assert_eq!(forms, [Form::Point(a), Form::Point(b), Form::Line(vec![a, b])]);
    assert_eq!(annotations.classes, ["Unclassified"]);
}

#[test]
fn camelyons_groups_are_tumour_and_exclusions_and_vertices_go_by_their_order() {
    let vertices = r#"<Coordinate Order="1" X="10,5" Y="0"/><Coordinate Order="0" X="0" Y="0"/><Coordinate Order="2" X="0" Y="8"/>"#;
    let groups = ["_0", "_1", "tumor", "_2", "Exclusion", "normal"]
        .map(|group| ("Polygon", group, vertices));
    let Annotations { classes, marks } = read(&asap(&groups)).unwrap();
    assert_eq!(classes, ["Tumor", "normal"]);
    assert_eq!(
        Vec::from_iter(marks.iter().map(|mark| mark.class)),
        [Some(0), Some(0), Some(0), None, None, Some(1)]
    );
    let Form::Area(area) = &marks[0].form else { panic!() };
    assert_eq!(area.rings, [[[0.0, 0.0], [10.5, 0.0], [0.0, 8.0]].map(Vec2::from)]);
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let many = Vec::from_iter(
        (0..65).map(|class| feature(TRIANGLE, &format!(r#""classification": "{class}""#))),
    );
    for (text, cause) in [
        (feature(TRIANGLE, "")[..60].to_owned(), "cut short"),
        (asap(&[("Polygon", "a", r#"<Coordinate Order="0" X="NaN" Y="1"/>"#)]), "usable x or y"),
        (asap(&[("Blob", "a", "")]), "no type of annotation"),
        (
            r#"<Annotations MicronsPerPixel="0.5"><Annotation/></Annotations>"#.to_owned(),
            "from QuPath as GeoJSON",
        ),
        (format!("[{}]", many.join(",")), "above the limit of 64"),
    ] {
        let message = read(&text).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
