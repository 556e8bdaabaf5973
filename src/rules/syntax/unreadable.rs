use super::defects::report;
use crate::finding::{Effect, Severity};
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "syntax/unreadable",
    severity: Severity::Error,
    summary: "A file that is named like an input cannot be read.",
    explanation: "Nothing in it was checked, so the run cannot count as a pass. Make it readable, or list it under \
         `exclude` in preshift.toml.",
    follows_from: &[],
    check: Check::Site(|install, findings| report(install, findings, Effect::Unreadable)),
};
