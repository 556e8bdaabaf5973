use super::defects::report;
use crate::finding::{Effect, Severity};
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "syntax/ignored",
    severity: Severity::Note,
    summary: "A program ignores a line of its file.",
    explanation: "That is harmless, unless the install needs the setting on that line. In that case another rule \
        reports what is missing, and points at the line.",
    follows_from: &[],
    check: Check::Site(|install, findings| report(install, findings, Effect::Ignored)),
};
