//! Maps and legends as pixels, for the page's canvas and for exported figures alike.

mod cells;
pub mod chart;
mod grid;
mod layer;
mod legend;
mod order;
mod outlines;
mod pixmap;
mod raster;
mod region;
mod scale_bar;
mod sight;
mod sweep;
mod thumbnail;

use milscope_core::geometry::Transform;
use milscope_core::layout::Layout;

pub use self::cells::{CellStyle, FILLED, OUTLINED, call_colour, paint_cells};
pub use self::grid::Grid;
pub use self::layer::Layer;
pub use self::legend::{Key, Legend};
pub use self::order::{Figure, Order, Table};
pub use self::pixmap::{Pixmap, Rgba};
pub use self::raster::paint_picture;
pub use self::scale_bar::ScaleBar;
pub use self::sight::{HEAT, paint_sight};
pub use self::thumbnail::Thumbnail;

/// Something that can be drawn over a slide.
///
/// The time taken depends on the part in view, and an image painted a band at a time is the same
/// as one painted whole, so the page can spread the work over frames.
pub trait Paint: Send + Sync {
    /// Paints on a transparent `image`. `pen` is the image's pixels to one of the reader's.
    fn paint(&self, image: &mut Pixmap, layout: &Layout, image_from_slide: Transform, pen: f64);
}
