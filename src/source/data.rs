//! The data that is built into the binary, as `build.rs` rewrites it.

use serde::Deserialize;

/// The JSON of the file at this path from the project's root.
macro_rules! embedded {
    ($($path:expr),+) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $($path),+))
    };
}

pub(crate) use embedded;

/// A test loads each, so none is invalid.
pub fn built_in<T: Deserialize<'static>>(json: &'static str) -> T {
    serde_json::from_str(json).expect("built-in data is valid")
}
