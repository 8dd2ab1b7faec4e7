//! Synthetic tissue with exact ground truth.
//!
//! ```text
//! Section (what is there) + Stain -> pixels -> features -> a cohort's files
//! ```
//!
//! A [`Section`] knows every nucleus and nothing of colour. [`paint`] draws any part of it at any
//! zoom. A patch's features are measured from those pixels alone, and its label comes from the
//! section. A seed gives the same result on every platform.

mod cohort;
mod features;
mod ground;
mod ihc;
mod noise;
mod nuclei;
mod paint;
mod pen;
mod section;
mod slide;
mod stain;
mod structures;

pub use self::cohort::{File, Member, members, table};
pub use self::ihc::IhcSlide;
pub use self::nuclei::{Cell, Nucleus};
pub use self::paint::paint;
pub use self::pen::Mark;
pub use self::section::Section;
pub use self::slide::{Bag, Slide};
pub use self::stain::Stain;
pub use self::structures::{Ellipse, Hollow, Lining};
