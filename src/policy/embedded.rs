//! Reading the policies that are embedded in the binary.

use serde::de::DeserializeOwned;

/// A test loads each, so none is invalid.
pub(super) fn built_in<T: DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("a built-in policy is valid")
}
