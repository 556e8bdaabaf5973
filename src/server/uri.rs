//! `file:` URIs. They are kept as text, because editors leave characters unescaped that a strict parser refuses.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::source::paths::WorkingFolder;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// None for what is no file of this machine, such as a buffer that has no name yet.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    let rest = uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?.1;
    let path = rest.strip_prefix("//localhost").or_else(|| rest.strip_prefix("//")).unwrap_or(rest);
    path.starts_with('/').then(|| absolute(&WorkingFolder::default(), &percent_decode_str(path).decode_utf8_lossy()))
}

pub fn of(path: &Path) -> String {
    format!("file://{}", utf8_percent_encode(&path.to_string_lossy(), ESCAPED))
}

/// Without `.` and `..`, so that one file has one path.
pub fn absolute(here: &WorkingFolder, path: &str) -> PathBuf {
    Path::new("/").join(here.rooted(path).as_str())
}
