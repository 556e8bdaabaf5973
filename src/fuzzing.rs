//! The entry for `fuzz/`. Only a fuzzing build has it.

use time::OffsetDateTime;

use crate::check::{self, Options, Workspace};
use crate::source::Sources;

pub fn check_one_file(path: &str, content: &[u8]) {
    let sources = Sources::default();
    let files = vec![sources.add(path.to_owned(), content.to_vec())];
    if let Ok(workspace) = Workspace::load(&sources, files, Options::at(OffsetDateTime::UNIX_EPOCH)) {
        check::check(&workspace);
    }
}
