//! `preshift.toml`: what cannot be discovered from the files.

mod patterns;
mod read;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use time::Date;

pub use patterns::Patterns;

use crate::finding::Severity;
use crate::site::cluster::{Method, Role};
use crate::site::release::Release;
use crate::source::{Span, Spanned, paths};

pub const FILE_NAME: &str = "preshift.toml";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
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
    /// Each with a node's name or address.
    pub roles: Vec<(String, Spanned<Role>)>,
}

#[derive(Debug, Default)]
pub struct Settings {
    /// For every site.
    pub stated: Stated,
    pub sites: Vec<SiteSettings>,
    pub fail_on: Option<Severity>,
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

#[derive(Debug, Default)]
pub struct RuleSettings {
    /// Empty for every rule.
    pub select: Vec<Selector>,
    pub ignore: Vec<Selector>,
    pub severity: Vec<(Selector, Severity)>,
}

/// A rule's id, or a family.
#[derive(Clone, Debug)]
pub struct Selector {
    pub text: String,
    /// None if it comes from the command line.
    pub span: Option<Span>,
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

impl Stated {
    /// Fills in from `other` what this leaves unsaid.
    pub fn or(mut self, other: &Self) -> Self {
        self.roles.extend(other.roles.iter().cloned());
        Self {
            release: self.release.or(other.release),
            phase: self.phase.or(other.phase),
            method: self.method.or(other.method),
            ..self
        }
    }
}

impl Selector {
    pub fn selects(&self, id: &str) -> bool {
        let family = self.text.trim_end_matches('*').trim_end_matches('/');
        id == self.text || id.split_once('/').is_some_and(|(own, _)| own == family)
    }
}

impl RuleSettings {
    pub fn is_selected(&self, id: &str) -> bool {
        let any = |selectors: &[Selector]| selectors.iter().any(|selector| selector.selects(id));
        (self.select.is_empty() || any(&self.select)) && !any(&self.ignore)
    }

    /// A rule's own entry beats its family's.
    pub fn severity_of(&self, id: &str) -> Option<Severity> {
        let entries = self.severity.iter().filter(|(selector, _)| selector.selects(id));
        entries.max_by_key(|(selector, _)| selector.text == id).map(|&(_, severity)| severity)
    }
}

/// The settings that govern a path: in its folder, or in one above it within the repository or
/// the working directory.
pub fn find(path: &Path) -> Option<PathBuf> {
    let path = paths::absolute(path);
    let folder = if path.is_dir() { &path } else { path.parent()? };
    let here = paths::absolute("");
    let repository = folder.ancestors().find(|above| above.join(".git").exists());
    let top = repository.unwrap_or(if folder.starts_with(&here) { &here } else { folder });
    folder
        .ancestors()
        .take_while(|above| above.starts_with(top))
        .map(|above| above.join(FILE_NAME))
        .find(|file| file.is_file())
}
