//! Patterns for paths, as in a `.gitignore` beside the settings file.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::source::paths;

#[derive(Debug, Default)]
pub struct Patterns(Option<(PathBuf, Gitignore)>);

impl Patterns {
    pub(super) fn new<'p>(folder: &Path, patterns: impl IntoIterator<Item = &'p str>) -> Result<Self, ignore::Error> {
        let mut builder = GitignoreBuilder::new("");
        for pattern in patterns {
            builder
                .add_line(None, pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(pattern))?;
        }
        let matcher = builder.build()?;
        Ok(Self((!matcher.is_empty()).then(|| (paths::absolute(folder), matcher))))
    }

    /// Whether a pattern fits the path, or a folder above it.
    pub fn fits(&self, path: &str, is_folder: bool) -> bool {
        self.0.as_ref().is_some_and(|(folder, matcher)| {
            let path = paths::absolute(path);
            path.strip_prefix(folder)
                .is_ok_and(|inside| matcher.matched_path_or_any_parents(inside, is_folder).is_ignore())
        })
    }
}
