//! Patterns for paths, as in a `.gitignore` beside the settings file.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use relative_path::RelativePathBuf;

use crate::source::paths::WorkingFolder;

#[derive(Clone, Debug, Default)]
pub struct Patterns {
    here: WorkingFolder,
    folder: RelativePathBuf,
    matcher: Option<Gitignore>,
}

impl Patterns {
    pub(super) fn new<'p>(
        here: &WorkingFolder,
        folder: &Path,
        patterns: impl IntoIterator<Item = &'p str>,
    ) -> Result<Self, ignore::Error> {
        let mut builder = GitignoreBuilder::new("");
        for pattern in patterns {
            builder
                .add_line(None, pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(pattern))?;
        }
        Ok(Self { here: here.clone(), folder: here.rooted(folder), matcher: Some(builder.build()?) })
    }

    /// Whether a pattern fits the path, or a folder above it.
    pub fn fits(&self, path: impl AsRef<Path>, is_folder: bool) -> bool {
        self.matcher.as_ref().is_some_and(|matcher| {
            let path = self.here.rooted(path);
            path.strip_prefix(&self.folder)
                .is_ok_and(|inside| matcher.matched_path_or_any_parents(inside.as_str(), is_folder).is_ignore())
        })
    }
}
