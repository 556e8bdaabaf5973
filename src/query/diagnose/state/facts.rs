//! What the readers of state files find.

use std::collections::BTreeMap;
use std::net::IpAddr;

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::formats::yaml::Node;
use crate::policy::signatures::Milestone;
use crate::query::diagnose::layout::Place;
use crate::source::{File, Span};

const MOST_STATEMENTS: usize = 2000;
const MOST_SITE_FILES: usize = 200;
const SITE_FILE_BYTES: usize = 1 << 20;

/// A sentence that `policies/signatures/state.toml` knows, followed by any message of the state file.
#[derive(Clone, Debug)]
pub struct Statement {
    pub place: Place,
    /// Zero where it is about a member that is empty.
    pub line: u64,
    pub text: String,
}

/// A file of the site that the bundle holds.
#[derive(Debug)]
pub struct SiteFile {
    pub place: Place,
    pub text: String,
    /// For each line of the text, the line of the member that it comes from.
    pub lines: Vec<usize>,
}

#[derive(Debug, Default)]
pub struct Facts {
    pub(super) statements: Vec<Statement>,
    pub reached: Option<Milestone>,
    /// The services of the bootstrap machine that have ended well.
    pub finished_services: Vec<String>,
    /// When the first of them began, by that machine's clock.
    pub began: Option<OffsetDateTime>,
    pub(super) bootstrapped: Option<OffsetDateTime>,
    /// The latest time that anything in the bundle bears.
    pub latest: Option<OffsetDateTime>,
    /// Where bootkube begins to wait for the masters.
    pub(super) waits_for_masters: Option<Statement>,
    pub(super) api_listens: Option<Statement>,
    pub api_answered: bool,
    pub(super) no_nodes: Option<Statement>,
    /// The last state of the hosts' validations is known, so lines about them say nothing more.
    pub knows_validations: bool,
    /// The first to expire, with its dates.
    pub(super) certificate: Option<(Place, OffsetDateTime, OffsetDateTime)>,
    pub site_files: BTreeMap<String, SiteFile>,
    pub domain: Option<String>,
    /// Of the host from which an agent-gather was taken.
    pub own_address: Option<IpAddr>,
    /// That host has the service's database, so it is the rendezvous host and a master.
    pub(super) is_rendezvous: bool,
    /// It has no default route for IPv4, which is a fault unless it has IPv6.
    pub(super) no_route: Option<Statement>,
    pub(super) has_ipv6: bool,
}

/// A state file that is being read.
pub(super) struct Reading<'r> {
    pub place: &'r Place,
    pub file: &'r File,
    pub facts: &'r mut Facts,
}

impl Reading<'_> {
    pub fn statement(&self, span: Span, text: String) -> Statement {
        Statement { place: self.place.clone(), line: self.file.position(span.start()).line as u64, text }
    }

    pub fn say(&mut self, span: Span, text: String) {
        if self.facts.statements.len() < MOST_STATEMENTS {
            self.facts.statements.push(self.statement(span, text));
        }
    }

    /// Keeps lines for the rules, as a file of that name. Each comes with its place in this file.
    pub fn keep(&mut self, name: &str, lines: impl IntoIterator<Item = (Span, String)>) {
        let file = self.file;
        self.keep_numbered(name, lines.into_iter().map(|(span, line)| (file.position(span.start()).line, line)));
    }

    /// The same for a text that stands in this file, after so many lines.
    pub fn keep_text(&mut self, name: &str, lines_before: usize, text: &str) {
        self.keep_numbered(name, (lines_before + 1..).zip(text.lines().map(str::to_owned)));
    }

    fn keep_numbered(&mut self, name: &str, lines: impl Iterator<Item = (usize, String)>) {
        let mut file = SiteFile { place: self.place.clone(), text: String::new(), lines: Vec::new() };
        for (number, line) in lines {
            file.text += &(line + "\n");
            file.lines.push(number);
            if file.text.len() > SITE_FILE_BYTES {
                return;
            }
        }
        if self.facts.site_files.len() < MOST_SITE_FILES && !name.split('/').any(|part| part == "..") {
            self.facts.site_files.insert(name.to_owned(), file);
        }
    }

    pub fn name_cluster(&mut self, name_and_base: [&str; 2]) {
        self.facts.domain = (!name_and_base.contains(&"")).then(|| name_and_base.join(".").to_ascii_lowercase());
    }

    pub fn reach(&mut self, milestone: Milestone) {
        self.facts.reached = self.facts.reached.max(Some(milestone));
    }

    /// Reads a time, which the bundle is then known to be no older than.
    pub fn time(&mut self, node: &Node, path: &str) -> Option<OffsetDateTime> {
        let time = OffsetDateTime::parse(text(node, path), &Rfc3339).ok();
        self.facts.latest = self.facts.latest.max(time);
        time
    }
}

/// Empty if it is missing.
pub(super) fn text<'n>(node: &'n Node, path: &str) -> &'n str {
    node.at(path).filter(|found| !found.is_null()).and_then(Node::raw).unwrap_or_default()
}

/// Where a value is, or else the node that lacks it.
pub(super) fn span_at(node: &Node, path: &str) -> Span {
    node.at(path).unwrap_or(node).span
}
