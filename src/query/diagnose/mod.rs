//! From a log's known lines to their causes, and what the files at hand say of each.

mod causes;
mod quote;
mod scan;
#[cfg(test)]
mod tests;

use serde::Serialize;

pub use causes::{JudgedCause, Status};
pub use scan::Scan;

use crate::check::Workspace;
use crate::formats::url::{self, Url};
use crate::policy::signatures::SIGNATURES;
use causes::CheckedSites;
use scan::Sighting;

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub schema_version: u32,
    pub lines_read: u64,
    /// The sites whose files were consulted.
    pub sites: Vec<String>,
    /// The log names another cluster than the files do.
    pub other_cluster: Option<String>,
    /// Those that prove something come first; otherwise in the log's order.
    pub symptoms: Vec<Symptom>,
}

#[derive(Debug, Serialize)]
pub struct Symptom {
    pub id: &'static str,
    pub meaning: &'static str,
    pub inconclusive: bool,
    pub line: u64,
    pub last_line: u64,
    pub count: u64,
    pub quote: String,
    /// By status, then the likeliest first.
    pub causes: Vec<JudgedCause>,
}

impl Diagnosis {
    pub fn new(scan: Scan, workspace: &Workspace<'_>) -> Self {
        let grouping = workspace.grouping();
        let installs = workspace.installs(&grouping);
        let named = scan.sightings.iter().find_map(|sighting| cluster_named_in(&sighting.quote));
        let is_named = |site: &usize| {
            installs[*site].domain.as_ref().is_some_and(|domain| Some(&*domain.value) == named.as_deref())
        };
        let mut sites: Vec<usize> = (0..installs.len()).filter(is_named).collect();
        let has_domains = installs.iter().any(|install| install.domain.is_some());
        let other_cluster = named.filter(|_| sites.is_empty() && has_domains);
        if sites.is_empty() {
            sites.extend(0..installs.len());
        }
        let checked = CheckedSites::new(workspace, &installs, &sites);
        let symptom = |Sighting { signature, first_line, last_line, count, quote }| {
            let causes = signature.causes.iter().filter_map(|id| SIGNATURES.causes.get_key_value(id));
            let mut causes: Vec<JudgedCause> = causes.map(|(id, cause)| checked.weigh(id, cause)).collect();
            causes.sort_by_key(|cause| cause.status);
            let (id, meaning, inconclusive) = (&signature.id, &signature.meaning, signature.inconclusive);
            Symptom { id, meaning, inconclusive, line: first_line, last_line, count, quote, causes }
        };
        let mut symptoms: Vec<Symptom> = scan.sightings.into_iter().map(symptom).collect();
        symptoms.sort_by_key(|symptom| symptom.inconclusive);
        let sites = sites.iter().map(|&site| installs[site].name.clone()).collect();
        Self { schema_version: 1, lines_read: scan.lines, sites, other_cluster, symptoms }
    }
}

/// The domain in a URL of a cluster's API or machine config server.
fn cluster_named_in(quote: &str) -> Option<String> {
    let words = quote.split(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\\' | ',' | '='));
    words.map(Url::standard).filter(|url| url.scheme.is_some()).find_map(|url| {
        // Punctuation may follow the port.
        let (host, port) = url::split_port(url.authority.trim_end_matches(|c: char| !c.is_ascii_digit()));
        let (first, domain) = host.split_once('.')?;
        (matches!(first, "api" | "api-int") && matches!(port?, 6443 | 22623)).then(|| domain.to_ascii_lowercase())
    })
}
