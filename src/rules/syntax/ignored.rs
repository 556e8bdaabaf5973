use super::defects::report;
use crate::finding::{Effect, Severity};
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "syntax/ignored",
    severity: Severity::Note,
    summary: "A program passes over a line.",
    explanation: "That is harmless unless the install needs what the line tries to say, and then the rule that misses it \
         points at the line.",
    follows_from: &[],
    check: Check::Site(|install, findings| report(install, findings, Effect::Ignored)),
};
