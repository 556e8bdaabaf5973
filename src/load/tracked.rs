//! Which inputs git tracks.

use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::formats::git_index;
use crate::source::paths;

/// The tracked files of the repositories that hold `given`, as reports name them.
pub(super) fn files(given: &[PathBuf]) -> FxHashSet<String> {
    let repository = |path: &PathBuf| {
        paths::absolute(path).ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
    };
    let repositories: FxHashSet<PathBuf> = given.iter().filter_map(repository).collect();
    repositories.iter().filter_map(|root| of_repository(root)).flatten().collect()
}

fn of_repository(root: &Path) -> Option<Vec<String>> {
    // Reading a pipe that stands in a file's place would never end.
    let read = |path: PathBuf| path.is_file().then(|| fs::read(path).ok())?;
    let read_text = |path| String::from_utf8(read(path)?).ok();
    let folder = match read_text(root.join(".git")) {
        Some(link) => root.join(link.strip_prefix("gitdir:")?.trim()),
        None => root.join(".git"),
    };
    let is_sha256 = read_text(folder.join("config"))
        .is_some_and(|config| config.to_ascii_lowercase().contains("objectformat = sha256"));
    let tracked = git_index::paths(&read(folder.join("index"))?, if is_sha256 { 32 } else { 20 });
    let is_here = paths::relative(root).is_empty();
    Some(if is_here { tracked } else { tracked.iter().map(|path| paths::relative(root.join(path))).collect() })
}
