//! The data that is built into the binary, as `build.rs` rewrites it.

use std::sync::OnceLock;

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

/// Built-in data that is parsed when it is first used.
#[derive(Debug)]
pub struct Deferred<T> {
    json: &'static str,
    parsed: OnceLock<Box<T>>,
}

impl<T: Deserialize<'static>> Deferred<T> {
    pub fn new(json: &'static str) -> Self {
        // So a test that loads the whole has tried every part.
        #[cfg(test)]
        built_in::<T>(json);
        Self { json, parsed: OnceLock::new() }
    }

    pub fn get(&self) -> &T {
        self.parsed.get_or_init(|| built_in(self.json))
    }
}
