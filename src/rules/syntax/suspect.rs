use super::defects::report;
use crate::finding::{Effect, Severity};
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "syntax/suspect",
    severity: Severity::Warning,
    summary: "A line is accepted, and probably does not do what was meant.",
    explanation: "The program runs with it. Whether that hurts depends on something that the files do not show; the \
         finding says how the line is read.",
    follows_from: &[],
    check: Check::Site(|install, findings| report(install, findings, Effect::Suspect)),
};
