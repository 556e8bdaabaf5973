//! `preshift.toml`: what cannot be discovered from the files.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::site::cluster::{Method, Role};
use crate::site::release::Release;
use crate::source::Span;

pub const FILE_NAME: &str = "preshift.toml";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// Before or during the install: bootstrap must be in the pools, and Ignition fresh
    Install,
    /// After it: bootstrap should be gone
    Running,
}

/// What the user has stated about a site.
#[derive(Clone, Debug, Default)]
pub struct Stated {
    pub release: Option<Release>,
    pub phase: Option<Phase>,
    pub method: Option<Method>,
    /// By a node's name or address.
    pub roles: BTreeMap<String, (Role, Span)>,
}
