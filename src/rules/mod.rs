//! The rules: a folder for each family, and a file for each rule with its documentation and tests.

mod address;
mod boot;
mod cert;
mod config;
mod dns;
mod grouped;
mod host;
mod inventory;
mod lb;
mod live;
mod network;
pub mod policy;
mod proxy;
mod secret;
mod syntax;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::source::spelling;

const FAMILIES: &[&[Rule]] = &[
    syntax::RULES,
    config::install::RULES,
    config::agent::RULES,
    network::RULES,
    dns::RULES,
    lb::RULES,
    address::RULES,
    address::between::RULES,
    proxy::RULES,
    cert::RULES,
    boot::RULES,
    inventory::fleet::RULES,
    host::hardware::RULES,
    host::links::RULES,
    host::system::RULES,
    inventory::openshift_ansible::RULES,
    live::RULES,
    secret::RULES,
    policy::RULES,
];

pub fn all() -> impl Iterator<Item = &'static Rule> {
    FAMILIES.iter().copied().flatten()
}

pub fn find(id: &str) -> Option<&'static Rule> {
    all().find(|rule| rule.id == id)
}

/// Says that no rule has this id, and which one may have been meant.
pub fn unknown<'i>(id: &str, known: impl Iterator<Item = &'i str>) -> String {
    match spelling::nearest(id, known) {
        Some(meant) => format!("there is no rule `{id}`; did you mean `{meant}`?"),
        None => format!("there is no rule `{id}`; `preshift rules` lists them."),
    }
}

#[derive(Debug)]
pub struct Rule {
    /// `family/what-is-wrong`. Released ids never change.
    pub id: &'static str,
    /// The worst that it reports.
    pub severity: Severity,
    /// One sentence that says what it finds.
    pub summary: &'static str,
    /// Markdown: what the user would otherwise meet, how the severity is decided, and the fix.
    pub explanation: &'static str,
    /// A finding is dropped as a consequence if one of these rules labels any of the same lines.
    /// Those of `syntax` that are errors need no mention here.
    pub follows_from: &'static [&'static str],
    pub check: Check,
}

#[derive(Debug)]
pub enum Check {
    Site(fn(&Install<'_>, &mut Vec<Finding>) -> Checked),
    /// Compares sites; each finding comes with the index of the site that it is about.
    BetweenSites(fn(&[Install<'_>], &mut Vec<(usize, Finding)>)),
    /// `check/` raises it, from what only the whole run shows.
    ByPipeline,
}

/// `Ok` also where the rule does not apply. Findings made before an `Err` are kept.
pub type Checked = Result<(), NotChecked>;

/// Why a rule that applies could not decide, as a clause: "no certificates were found".
#[derive(Debug)]
pub struct NotChecked(pub String);

impl<T: Into<String>> From<T> for NotChecked {
    fn from(reason: T) -> Self {
        Self(reason.into())
    }
}

/// Reasons that many rules share, worded once so that the summary can group them.
pub mod reasons {
    pub use crate::network::resolve::NO_SERVER as NO_DNS;

    pub const NO_BALANCER: &str = "no load balancer files were found";
    pub const NO_CERTIFICATES: &str = "no certificates were found";
    pub const NO_CLUSTER: &str = "no install-config was found";
    pub const NO_DHCP: &str = "no DHCP files or static addresses were found";
    pub const NO_DOMAIN: &str = "the cluster's domain is not known";
    pub const NO_NODES: &str = "no nodes were found";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_is_named_and_documented_alike() {
        const FAMILIES: [&str; 13] = [
            "syntax",
            "config",
            "network",
            "dns",
            "lb",
            "address",
            "proxy",
            "cert",
            "boot",
            "inventory",
            "host",
            "secret",
            "policy",
        ];
        for rule in all() {
            let (family, fault) = rule.id.split_once('/').unwrap();
            assert!(FAMILIES.contains(&family), "{}", rule.id);
            assert!(
                fault.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-'),
                "{}",
                rule.id
            );
            assert_eq!(all().filter(|other| other.id == rule.id).count(), 1, "{}", rule.id);
            assert!(rule.summary.ends_with('.') && rule.explanation.len() > 60, "{} lacks documentation", rule.id);
            assert!(rule.follows_from.iter().all(|cause| find(cause).is_some()), "{} follows from no rule", rule.id);
        }
    }
}
