use crate::finding::Severity;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "policy/expired-waiver",
    severity: Severity::Warning,
    summary: "A waiver is past its `expires` date.",
    explanation: "It no longer excuses anything, so its findings are reported again. Mend the fault and remove the \
        waiver, or decide again and set a new date.",
    follows_from: &[],
    check: Check::ByPipeline,
};
