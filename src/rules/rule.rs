//! What a rule is.

use crate::finding::{Finding, Severity};
use crate::infer::Install;

#[derive(Debug)]
pub struct Rule<'r> {
    /// `family/what-is-wrong`. Released ids never change.
    pub id: &'r str,
    /// The worst that it reports.
    pub severity: Severity,
    /// One sentence that says what it finds.
    pub summary: &'r str,
    /// Markdown: what the user would otherwise meet, how the severity is decided, and the fix.
    pub explanation: &'r str,
    /// A finding is dropped as a consequence if one of these rules labels any of the same lines.
    /// Those of `syntax` that are errors need no mention here.
    pub follows_from: &'static [&'static str],
    pub check: Check,
}

#[derive(Debug)]
pub enum Check {
    Site(fn(&Install<'_>, &mut Vec<Finding>) -> Checked),
    /// Compares sites; each finding comes with the index of the site that it is about.
    BetweenSites(fn(&[Install<'_>], &mut Vec<(usize, Finding)>)),
    /// `check/` raises it, from what only the whole run shows.
    ByPipeline,
}

/// `Ok` also where the rule does not apply. Findings made before an `Err` are kept.
pub type Checked = Result<(), NotChecked>;

/// Why a rule that applies could not decide, as a clause: "no certificates were found".
#[derive(Debug)]
pub struct NotChecked(pub String);

impl<T: Into<String>> From<T> for NotChecked {
    fn from(reason: T) -> Self {
        Self(reason.into())
    }
}
