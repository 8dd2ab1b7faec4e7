//! The ways in which files come in: a drop anywhere on the page, a picker, a link or a script.

mod controls;
mod dropped;
mod fetched;

use js_sys::{Array, Reflect, Uint8Array};
use milscope_core::file::Problem;
use milscope_core::settings::Choices;
use web_sys::File;

pub use self::controls::{DropZone, Pickers};
pub use self::fetched::fetch;
use crate::workspace::Screen;

/// A file, and its name with whatever folders came with it.
pub struct NamedFile {
    pub path: String,
    pub file: File,
    /// Whether it was not chosen for itself.
    pub came_with_folder: bool,
}

impl From<File> for NamedFile {
    fn from(file: File) -> Self {
        let in_folder = Reflect::get(&file, &"webkitRelativePath".into())
            .ok()
            .and_then(|path| path.as_string());
        let path = in_folder.filter(|path| !path.is_empty()).unwrap_or_else(|| file.name());
        Self { came_with_folder: path.contains('/'), path, file }
    }
}

/// A file of the page's own making. Its name may hold a path.
pub fn made(name: &str, bytes: &[u8]) -> Option<File> {
    File::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)), name).ok()
}

/// What the user hands over at one time.
#[derive(Default)]
pub struct Intake {
    pub files: Vec<NamedFile>,
    /// About the parts of folders that the browser would not give.
    pub problems: Vec<Problem>,
    /// Settings for the models among the files, or else for the one in use.
    pub choices: Choices,
    /// Where to show the results, unless their number is to decide.
    pub screen: Option<Screen>,
}

impl FromIterator<File> for Intake {
    fn from_iter<I: IntoIterator<Item = File>>(files: I) -> Self {
        Self { files: files.into_iter().map(NamedFile::from).collect(), ..Self::default() }
    }
}
