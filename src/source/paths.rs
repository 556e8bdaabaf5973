//! Paths as reports give them: from the working folder, with `/` between folders.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use relative_path::{RelativePath, RelativePathBuf};

/// The folder from which a run takes relative paths.
#[derive(Clone, Debug, Default)]
pub struct WorkingFolder(pub PathBuf);

impl WorkingFolder {
    /// From the root, without `.` and `..`; links are not followed.
    pub fn rooted(&self, path: impl AsRef<Path>) -> RelativePathBuf {
        RelativePath::new(&self.0.join(path).to_string_lossy().replace(MAIN_SEPARATOR, "/")).normalize()
    }

    /// Empty for the working folder itself.
    pub fn relative(&self, path: impl AsRef<Path>) -> String {
        self.rooted("").relative(self.rooted(path)).into_string()
    }

    /// A path, and then each folder above it up to the root.
    pub fn ancestors(&self, path: impl AsRef<Path>) -> impl Iterator<Item = String> {
        let rooted = std::iter::successors(Some(self.rooted(path)), |path| path.parent().map(RelativePath::to_owned));
        rooted.map(|path| self.rooted("").relative(path).into_string())
    }
}

/// A path within a folder, without `.` and needless `..`.
pub fn join(folder: &str, path: &str) -> String {
    RelativePath::new(folder).join_normalized(path).into_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_relative_and_plain() {
        let here = WorkingFolder("/srv/a".into());
        for (path, relative) in [("./a/../b/c", "b/c"), (".", ""), ("/srv/a/b", "b"), ("/srv/b/c", "../b/c")] {
            assert_eq!(here.relative(path), relative);
        }
        assert_eq!(here.ancestors("b").collect::<Vec<_>>(), ["b", "", "..", "../.."]);
        assert_eq!([join("a/b", "../c"), join("", "/etc/c"), join("..", "../c")], ["a/c", "etc/c", "../../c"]);
    }
}
