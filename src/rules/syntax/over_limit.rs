use super::defects::report;
use crate::finding::{Effect, Severity};
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "syntax/over-limit",
    severity: Severity::Error,
    summary: "A file is past one of preshift's limits.",
    explanation: "Size, nesting, includes, aliases, ranges and template work are bounded, far above what real sites use, \
         so that no input can stall a hook. `docs/limits.md` lists the bounds.",
    follows_from: &[],
    check: Check::Site(|install, findings| report(install, findings, Effect::OverLimit)),
};
