use super::defects::report;
use crate::finding::{Effect, Severity};
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "syntax/unread",
    severity: Severity::Warning,
    summary: "A file that is plainly part of an install was not understood.",
    explanation: "Nothing in it was checked, so a pass says nothing about it. The file was named on the command line, \
        has a usual name, or declares a cluster, its DNS or its balancer, but it is encrypted or in a form that \
        preshift does not read. Check a decrypted copy or the files that are generated from it, or list it under \
        `exclude` in preshift.toml.",
    follows_from: &[],
    check: Check::Site(|install, findings| report(install, findings, Effect::Unread)),
};
