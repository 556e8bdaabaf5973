//! Whether a lab has a file, and a file that cannot be read.

use std::io::ErrorKind;

use super::{Lab, NOW};
use crate::check::{self, Options, Report, Workspace};
use crate::source::{Sources, Unread};

impl Lab {
    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// Checks the lab's files, and one more that its user may not read.
    pub fn check_with_unreadable(&self, path: &str) -> Report {
        let sources = Sources::default();
        let mut files: Vec<_> =
            self.files.iter().map(|(path, bytes)| sources.add(path.clone(), bytes.clone())).collect();
        let denied = Unread::Failed(ErrorKind::PermissionDenied.into());
        files.push(sources.add_from_disk(path.to_owned(), Vec::new(), Some(denied), false));
        let options = Options { stated: self.stated.clone(), ..Options::at(NOW) };
        check::check(&Workspace::load(&sources, files, options).unwrap())
    }
}
