//! Each rule's example, from its family's `examples.toml`. The tests describe the format, and run every entry.

use std::collections::BTreeMap;

use serde::Deserialize;

const FILES: &[&str] = &[
    include_str!("../address/examples.toml"),
    include_str!("../boot/examples.toml"),
    include_str!("../cert/examples.toml"),
    include_str!("../config/examples.toml"),
    include_str!("../dns/examples.toml"),
    include_str!("../host/examples.toml"),
    include_str!("../inventory/examples.toml"),
    include_str!("../lb/examples.toml"),
    include_str!("../network/examples.toml"),
    include_str!("../policy/examples.toml"),
    include_str!("../proxy/examples.toml"),
    include_str!("../secret/examples.toml"),
    include_str!("../syntax/examples.toml"),
];

/// Each map is by the path of a file, or by `command` or `network`.
#[derive(Debug, Deserialize)]
pub struct Example {
    /// What the reader needs to see the mistake, and the mend leaves as it is.
    #[serde(default)]
    pub given: BTreeMap<String, Input>,
    pub broken: BTreeMap<String, Input>,
    pub mended: BTreeMap<String, Input>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Input {
    Lines(String),
    /// A sentence, in the place of what a reader could not take in.
    Described {
        shown: String,
    },
}

/// By rule id.
pub fn all() -> BTreeMap<String, Example> {
    FILES.iter().flat_map(|text| toml::from_str::<BTreeMap<_, _>>(text).expect("embedded examples are valid")).collect()
}

#[cfg(test)]
mod tests;
