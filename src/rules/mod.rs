//! The rules: a folder for each family, and a file for each rule with its documentation and tests.

/// Lets each rule of a family take rows, through that family's `rows::check`.
macro_rules! with_rows {
    ($($rule:path,)*) => {
        &[$(Rule { check: Check::Site(|install, findings| rows::check(&$rule, install, findings)), ..$rule },)*]
    };
}

mod address;
mod boot;
mod cert;
mod config;
mod dns;
pub mod example;
mod grouped;
mod host;
mod inventory;
mod lb;
mod live;
mod network;
mod peers;
pub mod policy;
mod proxy;
pub mod reasons;
mod rule;
mod secret;
pub mod syntax;
pub mod topics;

pub use rule::{Check, Checked, NotChecked, Rule};

use crate::source::spelling;

const FAMILIES: &[&[Rule]] = &[
    syntax::RULES,
    config::RULES,
    network::RULES,
    dns::RULES,
    lb::RULES,
    address::RULES,
    proxy::RULES,
    cert::RULES,
    boot::RULES,
    host::RULES,
    inventory::RULES,
    secret::RULES,
    policy::RULES,
];

pub fn all() -> impl Iterator<Item = &'static Rule<'static>> {
    FAMILIES.iter().copied().flatten()
}

pub fn find(id: &str) -> Option<&'static Rule<'static>> {
    all().find(|rule| rule.id == id)
}

/// All that selects a finding of this rule and code, the narrowest first.
pub fn names<'n>(rule: &'n str, code: Option<&'n str>) -> Vec<&'n str> {
    let prefix = |id: &'n str| id.split_once('/').map(|(prefix, _)| prefix);
    let mut names: Vec<&str> = [code, Some(rule), code.and_then(prefix)].into_iter().flatten().collect();
    topics::of(rule).for_each(|topic| names.push(topic));
    names.extend(prefix(rule));
    names
}

/// Says that no rule has this id, and which one may have been meant.
pub fn unknown<'i>(id: &str, known: impl Iterator<Item = &'i str>) -> String {
    match spelling::nearest(id, known) {
        Some(meant) => format!("there is no rule `{id}`; did you mean `{meant}`?"),
        None => format!("there is no rule `{id}`; `preshift rules` lists them."),
    }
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

    #[test]
    fn a_rules_path_is_its_id() {
        for rule in super::all() {
            let path = format!("{}/src/rules/{}.rs", env!("CARGO_MANIFEST_DIR"), rule.id.replace('-', "_"));
            assert!(
                std::fs::read_to_string(&path).is_ok_and(|text| text.contains(&format!("id: {:?}", rule.id))),
                "{path}"
            );
        }
    }
}
