use super::defects::report;
use crate::finding::{Effect, Severity};
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "syntax/misread",
    severity: Severity::Error,
    summary: "A program accepts a line and does something other than it seems to say.",
    explanation: "Nothing is logged, and the program's own check passes. The finding says how the line is really read, \
         and what to write instead.",
    follows_from: &[],
    check: Check::Site(|install, findings| report(install, findings, Effect::Misread)),
};
