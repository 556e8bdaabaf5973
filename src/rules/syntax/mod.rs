//! Gives a severity to each kind of defect that readers record. The readers test their own.

use crate::finding::{Effect, Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

macro_rules! rule {
    ($id:literal, $effect:ident, $severity:ident, $summary:literal, $explanation:literal) => {
        Rule {
            id: $id,
            severity: Severity::$severity,
            summary: $summary,
            explanation: $explanation,
            follows_from: &[],
            check: Check::Site(|install, findings| report(install, findings, Effect::$effect, Severity::$severity)),
        }
    };
}

pub const RULES: &[Rule] = &[
    rule!(
        "syntax/refused",
        Refused,
        Error,
        "A program refuses its file.",
        "The program does not start, or BIND starts and answers SERVFAIL for the whole zone. The program's own \
         check does not always show it. What the file fails to say is treated as unknown, so mend this first and \
         check again."
    ),
    rule!(
        "syntax/misread",
        Misread,
        Error,
        "A program accepts a line and does something else than it seems to say.",
        "Nothing is logged, and the program's own check passes. The finding says how the line is really read, \
         and what to write instead."
    ),
    rule!(
        "syntax/version-dependent",
        VersionDependent,
        Warning,
        "Some versions of a program refuse this file.",
        "The files do not say which version runs. HAProxy 1.8, for one, accepts a last line without a newline, \
         and 2.6 does not start. Write the form that every version reads."
    ),
    rule!(
        "syntax/suspect",
        Suspect,
        Warning,
        "A line is accepted, and probably does not do what was meant.",
        "The program runs with it. Whether that hurts depends on something that the files do not show; the \
         finding says how the line is read."
    ),
    rule!(
        "syntax/ignored",
        Ignored,
        Note,
        "A program passes over a line.",
        "That is harmless unless the install needs what the line tries to say, and then the rule that misses it \
         points at the line."
    ),
    rule!(
        "syntax/over-limit",
        OverLimit,
        Error,
        "A file is past one of preshift's limits.",
        "Size, nesting, includes, aliases, ranges and template work are bounded, far above what real sites use, \
         so that no input can stall a hook. `docs/limits.md` lists the bounds."
    ),
    rule!(
        "syntax/unreadable",
        Unreadable,
        Error,
        "A file that is named like an input cannot be read.",
        "Nothing in it was checked, so the run cannot count as a pass. Make it readable, or list it under \
         `exclude` in preshift.toml."
    ),
];

fn report(install: &Install<'_>, findings: &mut Vec<Finding>, effect: Effect, severity: Severity) -> Checked {
    let defects = install.site.defects.iter().filter(|defect| defect.effect == effect);
    findings.extend(defects.map(|defect| defect.to_finding(severity)));
    Ok(())
}
