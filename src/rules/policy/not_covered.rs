use crate::finding::Severity;
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "policy/not-covered",
    severity: Severity::Error,
    summary: "An area that `--require` names was not checked, or only in part.",
    explanation: "A gate should not pass because a file was moved, or stopped being understood. Add the area's files, \
        supply what they lack, or take the area out of `require`.",
    follows_from: &[],
    check: Check::ByPipeline,
};
