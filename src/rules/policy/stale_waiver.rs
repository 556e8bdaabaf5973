use crate::finding::Severity;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "policy/stale-waiver",
    severity: Severity::Warning,
    summary: "A waiver or an inline `preshift: ignore` comment matches no finding.",
    explanation: "The fault was mended, the line moved away from its comment, or the rule's id is misspelt. Left \
        in place, it would hide the next real fault. Remove it. Entries of a baseline that no longer occur are a \
        note; write the baseline again to drop them.",
    follows_from: &[],
    check: Check::ByPipeline,
};
