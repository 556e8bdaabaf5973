//! Whether the files confirm a cause, rule it out, or cannot tell.

use serde::Serialize;

use super::site::BundleFiles;
use crate::check::locate::Locator;
use crate::check::{NotCheckedRule, ReportedFinding, Workspace, merge, run_rules};
use crate::finding::{Severity, Subject};
use crate::infer::Install;
use crate::policy::signatures::{About, Cause, Evidence};
use crate::source::{SortOn, spelling};

#[derive(Clone, Debug, Serialize)]
pub struct JudgedCause {
    pub id: &'static str,
    pub text: &'static str,
    pub advice: &'static str,
    pub rules: &'static [String],
    pub status: Status,
    /// Why it has that status, unless its findings say.
    pub reason: Option<String>,
    pub findings: Vec<Proof>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Confirmed,
    Unknown,
    RuledOut,
}

/// A finding that confirms a cause.
#[derive(Clone, Debug, Serialize)]
pub struct Proof {
    pub rule: String,
    pub severity: Severity,
    pub site: String,
    pub message: String,
    pub path: String,
    #[serde(skip)]
    pub short_path: String,
    pub line: usize,
    pub column: usize,
}

/// What the rules make of the sites that a log is about.
pub(super) struct CheckedSites<'j, 'a> {
    installs: Vec<&'j Install<'a>>,
    /// Each with the kind of its file. None is folded or excused: a waived fault still breaks an install.
    findings: Vec<(ReportedFinding, &'static str)>,
    not_checked: Vec<NotCheckedRule>,
    bundled: &'j BundleFiles<'j>,
}

impl<'j, 'a> CheckedSites<'j, 'a> {
    pub fn new(
        workspace: &Workspace<'_>,
        installs: &'j [Install<'a>],
        sites: &[usize],
        bundled: &'j BundleFiles<'j>,
    ) -> Self {
        let (raised, mut not_checked) = run_rules(installs);
        not_checked.retain(|skipped| sites.binary_search(&skipped.site_index).is_ok());
        let mut locator = Locator::new(workspace, installs);
        let raised = merge::like_findings(raised).filter(|raised| sites.binary_search(&raised.site).is_ok());
        let findings = raised.filter(|raised| raised.finding.severity > Severity::Note).map(|raised| {
            let mut files = workspace.loaded.documents.iter().flat_map(|document| &document.files);
            let kind =
                files.find(|(file, _)| *file == raised.finding.labels[0].span.file).map_or("", |(_, kind)| *kind);
            (locator.locate(raised), kind)
        });
        let findings = findings.filter(|(finding, _)| !bundled.is_moot(finding)).collect();
        Self { installs: sites.iter().map(|&site| &installs[site]).collect(), findings, not_checked, bundled }
    }

    pub fn weigh(&self, id: &'static str, cause: &'static Cause) -> JudgedCause {
        let of_rules = self.findings.iter().filter(|(finding, kind)| {
            cause.rules.contains(&finding.rule)
                && (cause.kinds.is_empty() || cause.kinds.iter().any(|wanted| wanted == kind))
        });
        let (mut confirming, others): (Vec<_>, Vec<_>) =
            of_rules.map(|(finding, _)| finding).partition(|finding| is_about(finding, &cause.about));
        confirming.sort_on(|finding| std::cmp::Reverse(finding.severity));
        let (status, reason) = if confirming.is_empty() {
            let (status, reason) = self.without_findings(cause, others.first().copied());
            (status, Some(reason))
        } else {
            (Status::Confirmed, None)
        };
        let findings = confirming.into_iter().map(|finding| proof(finding, self.bundled)).collect();
        JudgedCause { id, text: &cause.text, advice: &cause.advice, rules: &cause.rules, status, reason, findings }
    }

    fn without_findings(&self, cause: &Cause, unrelated: Option<&ReportedFinding>) -> (Status, String) {
        // Without a declaration the method is only assumed.
        let may_apply = |install: &&&Install<'_>| install.cluster.is_none() || install.holds(&cause.when).ever();
        let installs: Vec<_> = self.installs.iter().filter(may_apply).collect();
        match (self.installs.first(), installs.is_empty()) {
            (None, _) => return (Status::Unknown, "there are no files at hand".to_owned()),
            (Some(first), true) => {
                return (Status::RuledOut, format!("the install is {}, release {}", first.method, first.releases));
            }
            (Some(_), false) => {}
        }
        let mut lacking =
            installs.iter().flat_map(|install| cause.evidence.iter().filter_map(move |it| lack(install, *it)));
        let skipped = self.not_checked.iter().find(|skipped| cause.rules.contains(&skipped.rule));
        let is_unread =
            |finding: &&ReportedFinding| finding.rule.starts_with("syntax/") && finding.severity == Severity::Error;
        let unread = self.findings.iter().map(|(finding, _)| finding).find(is_unread);
        let doubt = if cause.rules.is_empty() || cause.evidence.is_empty() {
            "the files do not show it".to_owned()
        } else if let Some(what) = lacking.next() {
            format!("no {what} were found")
        } else if let Some(skipped) = skipped {
            skipped.reason.clone()
        } else if let Some(finding) = unrelated {
            format!("{} has another finding: {}", finding.rule, finding.message)
        } else if let Some(finding) = unread {
            format!("{} is not read as it was meant", finding.primary().path)
        } else {
            return (Status::RuledOut, format!("{} found nothing", spelling::and_list(&cause.rules)));
        };
        (Status::Unknown, doubt)
    }
}

fn is_about(finding: &ReportedFinding, wanted: &[About]) -> bool {
    let fits = |wanted: &About, subject: &Subject| match (wanted, subject) {
        (About::Port(wanted), Subject::Port(port)) => wanted == port,
        (About::Name(labels), Subject::Name(name)) => {
            name.strip_prefix(labels).is_some_and(|rest| rest.starts_with('.'))
        }
        (About::Certificate(wanted), Subject::Certificate(purpose)) => wanted == purpose,
        _ => false,
    };
    wanted.is_empty() || wanted.iter().any(|wanted| finding.subjects.iter().any(|subject| fits(wanted, subject)))
}

/// What to call the evidence, if the site lacks it.
fn lack(install: &Install<'_>, evidence: Evidence) -> Option<&'static str> {
    let site = &install.site;
    let (is_missing, what) = match evidence {
        Evidence::Cluster => (site.clusters.is_empty(), "files that declare the cluster"),
        Evidence::Dns => (!install.dns.has_servers(), "DNS files"),
        Evidence::Balancer => (site.balancers.is_empty(), "load balancer files"),
        Evidence::Addressing => {
            (install.nodes.iter().all(|node| node.assigned.is_empty()), "DHCP reservations or static addresses")
        }
        Evidence::Boot => (site.boot_entries.is_empty(), "boot menus or install commands"),
        Evidence::Ignition => (site.ignition_configs.is_empty(), "Ignition files"),
        Evidence::InstallerState => (site.installer_states.is_empty(), "state files of the installer"),
        Evidence::Certificates => (site.bundles.is_empty(), "certificates"),
        Evidence::Proxy => (site.proxies.is_empty(), "proxy settings"),
        Evidence::Hardware => (site.machines.iter().all(|it| it.hardware.is_none()), "descriptions of the machines"),
        Evidence::Inventory => (site.inventories.is_empty(), "inventories"),
    };
    is_missing.then_some(what)
}

fn proof(finding: &ReportedFinding, bundled: &BundleFiles<'_>) -> Proof {
    let place = finding.primary();
    let (path, short_path, line) = match bundled.original(&place.path) {
        Some(file) => {
            let line = file.lines.get(place.line.saturating_sub(1)).copied().unwrap_or(1);
            (file.place.path(), file.place.short_path(), line)
        }
        None => (place.path.as_str(), place.path.as_str(), place.line),
    };
    Proof {
        rule: finding.rule.clone(),
        severity: finding.severity,
        site: finding.site.clone(),
        message: finding.message.clone(),
        path: path.to_owned(),
        short_path: short_path.to_owned(),
        line,
        column: place.column,
    }
}
