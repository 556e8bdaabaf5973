//! Standard input and pipes, which can be read only once, as files in memory.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::overlay::Overlay;
use super::system::{FileSystem, Kind};
use crate::source::{Error, limits};

/// The path that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

/// Reads each stream among `paths`, and gives it its name there. Standard input takes `name`.
pub fn capture<'f>(files: &'f dyn FileSystem, paths: &mut [PathBuf], name: &Path) -> Result<Overlay<'f>, Error> {
    let mut overlay = Overlay::on(files);
    for path in paths {
        let stream: io::Result<Box<dyn Read>> = if path == Path::new(STANDARD_INPUT) {
            name.clone_into(path);
            Ok(Box::new(io::stdin()))
        } else if files.is(path, Kind::Pipe) {
            files.open(path).map(|(_, pipe)| pipe)
        } else {
            continue;
        };
        if files.is(path, Kind::Folder) {
            return Err(format!("{} is a folder, so standard input cannot stand for it", path.display()).into());
        } else if overlay.holds(path) {
            continue;
        }
        // One byte more, so that the loader sees that it is too large.
        let mut bytes = Vec::new();
        let read = stream.and_then(|stream| stream.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|error| Error::cannot("read", &path, error.kind()))?;
        if bytes.is_empty() {
            return Err(Error::cannot("read", &path, "it is empty; the command that writes it may have failed"));
        }
        overlay = overlay.with(&path.to_string_lossy(), bytes);
    }
    Ok(overlay)
}
