//! Maps and legends as pixels, for the page's canvas and for exported figures alike.

pub mod chart;
#[cfg(feature = "figure")]
pub mod figure;
mod layer;
mod legend;
mod paint;
mod pixmap;
#[cfg(feature = "figure")]
mod text;

pub use self::layer::Layer;
pub use self::legend::{Key, Legend};
pub use self::paint::paint;
pub use self::pixmap::Pixmap;
