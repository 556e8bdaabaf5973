//! `policies/unread.toml`: the signs that a file is part of an install.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::source::{built_in, embedded};

pub static UNREAD: LazyLock<Unread> = LazyLock::new(|| built_in(embedded!("policies/unread.toml")));

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Unread {
    pub partial_kinds: Vec<String>,
    pub plain_endings: Vec<String>,
    pub own_endings: Vec<String>,
    pub own_marks: Vec<String>,
    pub secret_names: Vec<String>,
    pub usual_names: Vec<String>,
    pub likely_names: Vec<String>,
    #[serde(rename = "sign")]
    pub signs: Vec<Sign>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Sign {
    /// A clause that begins with "it".
    pub reason: String,
    pub words: Vec<Vec<String>>,
    pub addresses: bool,
    pub plain: bool,
    /// With one of these words it is not plain after all.
    pub listed_if: Vec<String>,
    /// No dialect reads this, whatever else it took from the file.
    pub even_if_read: bool,
}
