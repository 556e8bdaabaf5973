//! Paths as reports give them: from the working directory, with `/` between folders.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

static WORKING_DIRECTORY: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());

/// Without `.` and `..`; links are not followed.
pub fn absolute(path: impl AsRef<Path>) -> PathBuf {
    let mut absolute = PathBuf::new();
    for component in WORKING_DIRECTORY.join(path).components() {
        match component {
            Component::ParentDir => drop(absolute.pop()),
            Component::CurDir => {}
            other => absolute.push(other),
        }
    }
    absolute
}

/// Empty for the working directory itself.
pub fn relative(path: impl AsRef<Path>) -> String {
    relative_to(&WORKING_DIRECTORY, path)
}

/// `folder` is absolute.
pub fn relative_to(folder: &Path, path: impl AsRef<Path>) -> String {
    let path = absolute(path);
    let shared = folder.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_relative_and_plain() {
        assert_eq!(relative("./a/../b/c"), "b/c");
        assert_eq!(relative(absolute(".")), "");
        assert_eq!(relative_to(Path::new("/srv/a"), "/srv/b/c"), "../b/c");
    }
}
