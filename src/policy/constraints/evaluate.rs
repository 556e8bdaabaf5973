//! Runs rows on a document.

use rustc_hash::{FxHashMap, FxHashSet};

use super::document::{Document, is_absolute};
use super::row::{Condition, Constraint, Merge, Paths, Precondition};
use super::wording::{Failure, Wording};
use crate::finding::{Finding, Severity};
use crate::policy::feature_gates::TECH_PREVIEW;
use crate::policy::installer::INSTALLER;
use crate::policy::releases::Holds;
use crate::site::install_config::Field;
use crate::site::release::ReleaseRange;

/// A row that a document breaks.
pub struct Breach<'a> {
    #[cfg(test)]
    pub row: &'a Constraint,
    /// It has the severity of the releases in which the row holds.
    pub finding: Finding,
    /// The releases that make the check.
    pub releases: ReleaseRange,
    /// Never `Never`.
    pub holds: Holds,
    /// The paths that the row requires, and the document lacks.
    pub missing: Vec<&'a str>,
}

pub fn breaches<'a>(document: &Document<'a>, rows: &[&'a Constraint]) -> Vec<Breach<'a>> {
    let (mut breaches, mut reported) = (Vec::new(), FxHashSet::default());
    for &row in rows {
        let mut holds = holds(document, &row.when);
        if let Condition::OnlyOn(allowed) = &row.check {
            holds = holds.min(allowed.lacks(document.platform().map(|block| block.name), &document.releases));
        }
        // A file that uses a former preview without a feature set is most likely for a later release.
        let mut is_likely_later = false;
        if let (Condition::FeatureGate(name), true) = (&row.check, holds.ever()) {
            let Some(off) = document.gate_off(name, row.when.releases) else { continue };
            holds = holds.min(document.releases.within(off));
            is_likely_later = !holds.always() && off.last < document.releases.range.last;
            if is_likely_later && name == TECH_PREVIEW {
                continue;
            }
        }
        if !holds.ever() {
            continue;
        }
        let mut failures: Vec<_> = places(document, row).flat_map(|place| failures(document, row, place)).collect();
        failures.retain(|failure| reported.insert(failure.field.span()) || !row.otherwise);
        let together = if row.merge == Some(Merge::All) { usize::MAX } else { 1 };
        for failures in failures.chunks(together) {
            let wording = Wording::new(document, row, failures);
            let severity = if is_likely_later { Severity::Warning } else { severity(document, row, failures[0].place) };
            let finding = wording.finding(severity);
            breaches.push(Breach {
                #[cfg(test)]
                row,
                finding,
                releases: row.when.releases,
                holds,
                missing: wording.missing,
            });
        }
    }
    breaches
}

/// Leaves out the fields whose paths are relative, since those depend on the place.
fn holds<'a>(document: &Document<'a>, when: &'a Precondition) -> Holds {
    let platform = || document.platform().map_or("", |block| block.name);
    let is_enabled = |name| document.install_config.and_then(|config| INSTALLER.capabilities.is_enabled(config, name));
    let by_release = document.releases.within(when.releases);
    let fits = by_release.ever()
        && (when.methods.is_empty() || when.methods.contains(&document.method))
        && (when.platforms.is_empty() || when.platforms.iter().any(|name| name == platform()))
        && when.agent.is_none_or(|agent| agent == document.is_agent)
        && when.capability.as_deref().is_none_or(|name| is_enabled(name) == Some(true))
        && fields_fit(document, when, document.root, is_absolute);
    if fits { by_release } else { Holds::Never }
}

fn fields_fit<'a>(document: &Document<'a>, when: &'a Precondition, from: Field<'a>, picks: fn(&str) -> bool) -> bool {
    when.fields.iter().filter(|(path, _)| picks(path)).all(|(path, condition)| {
        document.find(from, path).into_iter().any(|field| document.meets(condition, from, field) == Some(true))
    })
}

fn severity<'a>(document: &Document<'a>, row: &'a Constraint, place: Field<'a>) -> Severity {
    let is_proven = |when| holds(document, when).always() && fields_fit(document, when, place, |_| true);
    row.severity.unwrap_or_else(|| Severity::error_if(row.error_when.as_ref().is_none_or(is_proven)))
}

/// What `each` finds, where the rest of `when` holds.
fn places<'a>(document: &Document<'a>, row: &'a Constraint) -> impl Iterator<Item = Field<'a>> {
    let start = document.host_variables.unwrap_or(document.root);
    let found = match &row.each {
        Some(paths) => paths.list().iter().flat_map(|path| document.find(start, path)).collect(),
        None => vec![document.root],
    };
    let fits = |place| fields_fit(document, &row.when, place, |path| !is_absolute(path));
    found.into_iter().filter(move |&place| place.is_written() && fits(place))
}

fn failures<'a>(document: &Document<'a>, row: &'a Constraint, place: Field<'a>) -> Vec<Failure<'a>> {
    let (mut failures, mut seen) = (Vec::new(), FxHashMap::default());
    let paths = row.field.as_ref().map(Paths::list).into_iter().flatten().map(String::as_str);
    for path in paths.chain(row.field.is_none().then_some(".")) {
        let mut fields = document.find(place, path);
        if let Some(default) = &row.default
            && place.is_whole()
            && fields.iter().all(|field| field.is_missing())
        {
            fields = document.find(place, default);
        }
        for field in fields {
            let meets = |condition| document.meets(condition, place, field);
            let wants_absent = row.even_if_absent || matches!(row.check, Condition::Set);
            let is_checked = document.is_set(field).is_some_and(|is_set| is_set || wants_absent)
                && row.except.as_ref().is_none_or(|except| meets(except) == Some(false));
            let mut twin = None;
            let fails = match &row.check {
                _ if !is_checked => false,
                Condition::OnlyOn(_) | Condition::FeatureGate(_) => !field.is_unknown(),
                Condition::Unique => {
                    twin = document.text(field).and_then(|text| seen.insert(text, field.span()));
                    twin.is_some()
                }
                condition => meets(condition) == Some(false),
            };
            failures.extend(fails.then_some(Failure { place, path, field, twin }));
        }
    }
    failures
}
