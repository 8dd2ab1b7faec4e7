//! Plain data and maths shared by the page, its workers and the CLI.
//!
//! Nothing here reads a file or touches a device, so all of it is tested natively.

pub mod annotation;
pub mod attention;
pub mod camera;
pub mod catalog;
pub mod cohort;
pub mod colour;
pub mod embedding;
pub mod encoder;
pub mod evidence;
pub mod extraction;
pub mod file;
pub mod geometry;
pub mod hot_spots;
pub mod ihc;
pub mod layout;
pub mod look;
pub mod messages;
pub mod metrics;
pub mod model;
pub mod mosaic;
pub mod naming;
pub mod part;
pub mod patches;
pub mod picture;
pub mod pooling;
pub mod prediction;
pub mod profile;
pub mod pyramid;
pub mod recipe;
pub mod report;
pub mod resample;
pub mod settings;
pub mod shading;
pub mod shape;
pub mod training;
pub mod truth;
pub mod what_if;
pub mod words;
pub mod work;
