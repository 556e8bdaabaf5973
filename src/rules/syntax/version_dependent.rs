use super::defects::report;
use crate::finding::{Effect, Severity};
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "syntax/version-dependent",
    severity: Severity::Warning,
    summary: "Some versions of a program refuse this file.",
    explanation: "The files do not say which version runs. HAProxy 1.8, for one, accepts a last line without a newline, \
         and 2.6 does not start. Write the form that every version reads.",
    follows_from: &[],
    check: Check::Site(|install, findings| report(install, findings, Effect::VersionDependent)),
};
