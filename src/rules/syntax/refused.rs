use super::defects::report;
use crate::finding::{Effect, Severity};
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "syntax/refused",
    severity: Severity::Error,
    summary: "A program refuses its file.",
    explanation: "The program does not start, or BIND starts and answers SERVFAIL for the whole zone. The program's \
        own check does not always show it. preshift reports nothing as missing from such a file, so mend this first \
        and check again.",
    follows_from: &[],
    check: Check::Site(|install, findings| report(install, findings, Effect::Refused)),
};
