//! Each rule's example, from its family's `examples.toml`. The tests describe the format, and run every entry.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::source::{built_in, embedded};

const FILES: &[&str] = &[
    embedded!("src/rules/address/examples.toml"),
    embedded!("src/rules/boot/examples.toml"),
    embedded!("src/rules/cert/examples.toml"),
    embedded!("src/rules/config/examples.toml"),
    embedded!("src/rules/dns/examples.toml"),
    embedded!("src/rules/host/examples.toml"),
    embedded!("src/rules/inventory/examples.toml"),
    embedded!("src/rules/lb/examples.toml"),
    embedded!("src/rules/network/examples.toml"),
    embedded!("src/rules/policy/examples.toml"),
    embedded!("src/rules/proxy/examples.toml"),
    embedded!("src/rules/secret/examples.toml"),
    embedded!("src/rules/syntax/examples.toml"),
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
    FILES.iter().flat_map(|text| built_in::<BTreeMap<_, _>>(text)).collect()
}

#[cfg(test)]
mod tests;
