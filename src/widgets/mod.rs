//! Controls and plots that know nothing of slides.

mod canvas;
mod choices;
mod deferred;
mod fields;
mod menu;
mod plot;

pub use self::canvas::{context, put, resize};
pub use self::choices::{picker, segmented};
pub use self::deferred::{NOT_FETCHED, deferred, on_demand};
pub use self::fields::{bar, check, number, slider};
pub use self::menu::Menu;
pub use self::plot::{Axis, Line, Plot};
