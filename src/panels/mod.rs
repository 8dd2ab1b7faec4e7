//! Everything around the viewer.

mod findings;

mod library;
mod missing;
mod models;
mod notices;
mod patch;
mod request;
mod setting;
mod status;
mod tabs;
mod tile;
mod verdict;

pub use self::findings::Findings;
pub use self::library::Library;
pub use self::missing::Missing;
pub use self::notices::Notices;
pub use self::setting::setting_field;
pub use self::status::{StatusBar, Working};
pub use self::tile::patch_thumbnail;
pub use self::verdict::class_bars;
