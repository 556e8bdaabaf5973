//! `preshift.toml`: what cannot be discovered from the files.

mod model;
mod patterns;
mod read;
mod selectors;

use std::path::{Path, PathBuf};

pub use model::{Area, Phase, Settings, SiteSettings, Stated, Waiver};
pub use patterns::Patterns;
pub use selectors::{RuleSettings, Selector};

use crate::source::files::{FileSystem, Kind};

pub const FILE_NAME: &str = "preshift.toml";

/// The settings that govern a path: in its folder, or in one above it within the repository or the working folder.
pub fn find(files: &dyn FileSystem, path: &Path) -> Option<PathBuf> {
    let here = files.working_folder();
    let folders: Vec<String> = here.ancestors(path).skip(usize::from(!files.is(path, Kind::Folder))).collect();
    let top = files.repository(path).unwrap_or_default();
    let within = folders.iter().position(|folder| *folder == top).unwrap_or(0);
    folders
        .iter()
        .take(within + 1)
        .map(|folder| Path::new(folder).join(FILE_NAME))
        .find(|file| files.is(file, Kind::File))
}
