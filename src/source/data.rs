//! The data that is built into the binary, as `build.rs` rewrites it.

use std::ops::Deref;
use std::sync::OnceLock;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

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

/// A part of the built-in data that is parsed when it is first used. One that is absent has its type's default.
#[derive(Debug, Default)]
pub struct Deferred<T> {
    json: Option<&'static str>,
    parsed: OnceLock<T>,
}

impl<T: Deserialize<'static>> Deserialize<'static> for Deferred<T> {
    fn deserialize<D: Deserializer<'static>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        // So a test that loads the whole has tried every part.
        debug_assert!(serde_json::from_str::<T>(json).is_ok(), "built-in data is invalid: {json}");
        Ok(Self { json: Some(json), parsed: OnceLock::new() })
    }
}

impl<T: Default + Deserialize<'static>> Deref for Deferred<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.parsed.get_or_init(|| self.json.map(built_in).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deferred_part_is_parsed_only_when_used() {
        let [used, unused]: [Deferred<Vec<u8>>; 2] = built_in("[[1, 2], [3]]");
        assert_eq!(*used, [1, 2]);
        assert!(unused.parsed.get().is_none());
        assert!(Deferred::<Vec<u8>>::default().is_empty());
    }

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic(expected = "built-in data is invalid")]
    fn a_debug_build_notices_a_bad_part_that_is_never_used() {
        built_in::<[Deferred<Vec<u8>>; 1]>(r#"[["one"]]"#);
    }
}
