//! What the settings can state.

use std::net::IpAddr;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use time::Date;

use super::{Patterns, RuleSettings, Selector};
use crate::finding::Severity;
use crate::formats::programs::Versions;
use crate::site::cluster::{Method, Role};
use crate::site::plan::Entrance;
use crate::site::release::Release;
use crate::source::{Span, Spanned};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// Before or during the install: bootstrap must be in the pools, and Ignition fresh
    Install,
    /// After it: bootstrap should be gone
    Running,
}

/// A part of an install, which a run covers or does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Area {
    /// The cluster's own declaration
    Cluster,
    /// Its machines
    Nodes,
    /// Its name server
    Dns,
    /// Its load balancer
    Lb,
    /// How each node gets its address
    Address,
    /// The certificates that it refers to
    Cert,
}

/// What the user has stated about a site.
#[derive(Clone, Debug, Default)]
pub struct Stated {
    pub release: Option<Release>,
    pub phase: Option<Phase>,
    pub method: Option<Method>,
    /// Each with a node's name or address.
    pub roles: Vec<(String, Spanned<Role>)>,
    /// Those that were requested for the API and for ingress.
    pub addresses: Vec<(Entrance, Spanned<IpAddr>)>,
}

#[derive(Debug, Default)]
pub struct Settings {
    /// For every site.
    pub stated: Stated,
    pub sites: Vec<SiteSettings>,
    pub programs: Versions,
    pub fail_on: Option<Severity>,
    /// Each of these must be covered in every site.
    pub require: Vec<Area>,
    pub exclude: Patterns,
    /// As for `-e`, with paths from the working directory.
    pub variables: Vec<String>,
    pub policies: Vec<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub rules: RuleSettings,
    pub waivers: Vec<Waiver>,
}

#[derive(Debug)]
pub struct SiteSettings {
    pub span: Span,
    pub name: Option<String>,
    /// If given, the site consists of these files, and they join no other.
    pub files: Option<Patterns>,
    pub stated: Stated,
}

#[derive(Debug)]
pub struct Waiver {
    pub span: Span,
    pub rule: Selector,
    pub reason: String,
    pub path: Option<Patterns>,
    pub site: Option<String>,
    pub message: Option<String>,
    /// The last day on which it holds.
    pub expires: Option<Spanned<Date>>,
}

impl Area {
    /// As a summary calls it.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Cluster => "the cluster's declaration",
            Self::Nodes => "nodes",
            Self::Dns => "DNS",
            Self::Lb => "load balancer",
            Self::Address => "addresses",
            Self::Cert => "certificates",
        }
    }
}

impl Stated {
    /// Fills in from `other` what this leaves unsaid.
    pub fn or(mut self, other: &Self) -> Self {
        self.roles.extend(other.roles.iter().cloned());
        Entrance::add_unstated(&mut self.addresses, &other.addresses);
        Self {
            release: self.release.or(other.release),
            phase: self.phase.or(other.phase),
            method: self.method.or(other.method),
            ..self
        }
    }
}
