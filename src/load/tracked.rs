//! Which inputs git tracks.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::formats::git_index;
use crate::source::files::{FileSystem, Kind};

/// The tracked files of the repositories that hold `given`, as reports name them.
pub(super) fn files(files: &dyn FileSystem, given: &[PathBuf]) -> FxHashSet<String> {
    let repositories: FxHashSet<String> = given.iter().filter_map(|path| files.repository(path)).collect();
    repositories.iter().filter_map(|root| of_repository(files, Path::new(root))).flatten().collect()
}

fn of_repository(files: &dyn FileSystem, root: &Path) -> Option<Vec<String>> {
    // Reading a pipe that stands in a file's place would never end.
    let read = |path: PathBuf| {
        let mut bytes = Vec::new();
        files.is(&path, Kind::File).then(|| files.open(&path).ok()?.1.read_to_end(&mut bytes).ok())??;
        Some(bytes)
    };
    let read_text = |path| String::from_utf8(read(path)?).ok();
    let folder = match read_text(root.join(".git")) {
        Some(link) => root.join(link.strip_prefix("gitdir:")?.trim()),
        None => root.join(".git"),
    };
    let is_sha256 = read_text(folder.join("config"))
        .is_some_and(|config| config.to_ascii_lowercase().contains("objectformat = sha256"));
    let tracked = git_index::paths(&read(folder.join("index"))?, if is_sha256 { 32 } else { 20 });
    let from_here = |path: &String| files.working_folder().relative(root.join(path));
    Some(if root.as_os_str().is_empty() { tracked } else { tracked.iter().map(from_here).collect() })
}
