//! Whole-slide images and other pictures of tissue, read a tile at a time.
//!
//! A [`Slide`] is a pyramid of levels, each a grid of tiles that are decoded when they are needed.
//! A PNG or a JPEG is a pyramid of one tile. Labels and macro pictures, which can name a patient,
//! are never among the levels, and there is no other way to a file's pixels.

mod cache;
mod error;
mod glimpse;
mod plain;
mod prepare;
mod slide;
mod tiff;
mod tiles;

pub use image::RgbImage;

pub use self::error::{Error, Result};
pub use self::glimpse::Glimpse;
pub use self::prepare::Preparer;
pub use self::slide::Slide;
