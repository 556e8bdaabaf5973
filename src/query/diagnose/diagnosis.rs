//! What the logs show, and what the files at hand say of it.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::causes::{CheckedSites, Status};
use super::scan::Scan;
use super::site::BundleFiles;
use super::state::Bundle;
use super::symptoms::{self, Course, Evidence, Symptom};
use super::verdict::{self, RankedCause};
use crate::check::{Request, Session, Workspace};
use crate::formats::url::{self, Url};
use crate::policy::signatures::{Milestone, SIGNATURES, Weight};
use crate::source::files::archive::Problem;
use crate::source::files::{FileSystem, Kind};
use crate::source::{Error, SortOn};

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub schema_version: u32,
    pub lines_read: u64,
    pub files_read: u64,
    /// What was read only in part, or not at all.
    pub unread: Vec<Problem>,
    /// How far the install is known to have got.
    pub reached: Option<Milestone>,
    /// The sites whose files were consulted.
    pub sites: Vec<String>,
    /// Whether any of those files are the user's own, and not a bundle's.
    #[serde(skip)]
    pub has_own_files: bool,
    /// The log names another cluster than the files do.
    pub other_cluster: Option<String>,
    /// The likeliest cause first.
    pub verdict: Vec<RankedCause>,
    pub first_error: Option<Evidence>,
    /// Those that prove something come first; otherwise in the order in which they were read.
    pub symptoms: Vec<Symptom>,
}

impl Diagnosis {
    /// `request` names the site's files, and `logs` are the paths that were scanned.
    pub fn new(files: &dyn FileSystem, mut request: Request, logs: &[PathBuf], mut scan: Scan) -> Result<Self, Error> {
        let symptoms = symptoms::of(&scan);
        let bundles = || scan.bundles.values();
        let bundle = bundles().max_by_key(|it| (it.has_install_config(), it.facts.site_files.len(), it.facts.latest));
        // Each agent-gather is of one host. Other bundles would repeat each other's machines.
        let is_of_host = |bundle: &&Bundle| bundle.facts.own_address.is_some();
        let of_site: Vec<&Bundle> = match bundle.filter(is_of_host) {
            Some(_) => bundles().filter(is_of_host).collect(),
            None => bundle.into_iter().collect(),
        };
        let domain = bundles().find_map(|bundle| bundle.facts.domain.clone());
        let domain = domain.or_else(|| symptoms.iter().find_map(|symptom| cluster_named_in(&symptom.evidence.quote)));
        request.now = request.now.or_else(|| bundle.and_then(|it| it.facts.began.or(it.facts.latest)));
        // A folder of logs may hold the site's files too. A bundle that was unpacked in it does not.
        let logs = logs.iter().filter(|log| !files.is(log, Kind::Folder)).cloned();
        let roots = scan.bundles.iter().filter(|(_, bundle)| bundle.is_gathered()).map(|(root, _)| root.into());
        request.except = logs.chain(roots).collect();

        let session = Session::new(files);
        let own = session.load_any(&request)?;
        let domains = domains(&own);
        let is_named = |own: &String| domain.as_ref().is_none_or(|named| named == own);
        let is_declared = domains.iter().any(|(own, is_declared)| *is_declared && is_named(own));
        let mut diagnosis = Self {
            schema_version: 1,
            lines_read: scan.lines,
            files_read: scan.logs + scan.states,
            unread: Vec::new(),
            reached: scan.furthest(),
            sites: Vec::new(),
            has_own_files: !own.loaded.documents.is_empty(),
            other_cluster: domain
                .clone()
                .filter(|_| !domains.is_empty() && !domains.iter().any(|(own, _)| is_named(own))),
            verdict: Vec::new(),
            first_error: symptoms::first_error(&scan),
            symptoms,
        };
        let site = request.paths.first().map_or(Path::new("."), PathBuf::as_path);
        let bundled = BundleFiles::of(&of_site, files, site, is_declared);
        if bundled.is_empty() {
            diagnosis.judge(&own, &bundled, domain.as_deref());
        } else {
            if !diagnosis.has_own_files {
                (request.paths, request.except) = Default::default();
            }
            request.paths.push(bundled.folder.clone());
            diagnosis.judge(&Session::new(&bundled.over(files)).load_any(&request)?, &bundled, domain.as_deref());
        }
        diagnosis.unread = std::mem::take(&mut scan.problems);
        Ok(diagnosis)
    }

    fn judge(&mut self, workspace: &Workspace<'_>, bundled: &BundleFiles<'_>, domain: Option<&str>) {
        let grouping = workspace.grouping();
        let installs = workspace.installs(&grouping);
        let domain_of = |site: usize| installs[site].domain.as_ref().map(|own| &*own.value);
        let mut sites: Vec<usize> =
            (0..installs.len()).filter(|&it| domain.is_some() && domain_of(it) == domain).collect();
        if sites.is_empty() {
            sites.extend(0..installs.len());
        }
        let checked = CheckedSites::new(workspace, &installs, &sites, bundled);
        let states = self.symptoms.iter().filter(|symptom| symptom.evidence.course == Course::State);
        let disproofs: Vec<_> = states.map(|symptom| symptom.signature).collect();
        for symptom in &mut self.symptoms {
            let causes = symptom.signature.causes.iter().filter_map(|id| SIGNATURES.causes.get_key_value(id));
            symptom.causes = causes.map(|(id, cause)| checked.weigh(id, cause)).collect();
            for (place, cause) in symptom.causes.iter_mut().enumerate() {
                let disproof = disproofs.iter().find(|signature| signature.rules_out.iter().any(|id| id == cause.id));
                if place == 0 && symptom.signature.weight == Weight::Proof {
                    (cause.status, cause.reason) = (Status::Confirmed, Some("the bundle shows it".to_owned()));
                } else if let Some(disproof) = disproof {
                    (cause.status, cause.reason) = (Status::RuledOut, Some(disproof.meaning.clone()));
                    cause.findings.clear();
                }
            }
            symptom.causes.sort_on(|cause| cause.status);
        }
        self.symptoms.sort_on(|symptom| symptom.inconclusive);
        let domain = domain.or_else(|| if let [only] = sites[..] { domain_of(only) } else { None });
        self.verdict = verdict::rank(&self.symptoms, domain);
        self.sites = sites.iter().map(|&site| installs[site].name.clone()).collect();
    }

    /// The symptoms that still matter at the end of the logs.
    pub fn open_symptoms(&self) -> impl Iterator<Item = &Symptom> {
        self.symptoms.iter().filter(|symptom| verdict::counts(symptom) && symptom.signature.weight != Weight::Context)
    }
}

/// The domain of each site, and whether a file declares its cluster.
fn domains(workspace: &Workspace<'_>) -> Vec<(String, bool)> {
    let grouping = workspace.grouping();
    let installs = workspace.installs(&grouping);
    installs.iter().filter_map(|it| Some((it.domain.as_ref()?.value.to_string(), it.cluster.is_some()))).collect()
}

/// The domain in a URL of a cluster's API or machine config server.
pub(super) fn cluster_named_in(quote: &str) -> Option<String> {
    let words = quote.split(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\\' | ',' | '='));
    words.map(Url::standard).filter(|url| url.scheme.is_some()).find_map(|url| {
        // Punctuation may follow the port.
        let (host, port) = url::split_port(url.authority.trim_end_matches(|c: char| !c.is_ascii_digit()));
        let (first, domain) = host.split_once('.')?;
        (matches!(first, "api" | "api-int") && matches!(port?, 6443 | 22623)).then(|| domain.to_ascii_lowercase())
    })
}
