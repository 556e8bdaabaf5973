//! The repairs that can be proved, and the making of them.

mod layout;
mod proof;
mod rewrite;
mod serials;
mod survey;
#[cfg(test)]
mod tests;

use std::io::{self, ErrorKind};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

pub use rewrite::Rewrite;

use super::{ReportedFinding, Request, Session, check};
use crate::source::files::{FileSystem, Saved};
use crate::source::{Error, FileId};
use proof::Candidate;
use survey::Survey;

/// One repair can make way for another, and a file that another program changes is read again.
const MOST_PASSES: usize = 5;

/// What became of the repairs of one file.
pub enum Event<'e> {
    Written(&'e Rewrite<'e>),
    Declined { path: &'e str, reason: &'e str },
}

/// Makes the proved repairs and checks again, until there is none left to make.
pub fn apply(files: &dyn FileSystem, request: &Request, mut tell: impl FnMut(Event<'_>)) -> Result<(), Error> {
    let mut declined = IndexMap::<String, String>::new();
    for _ in 0..MOST_PASSES {
        declined.clear();
        let (session, mut is_settled) = (Session::new(files), true);
        // Repairs are proved together, so none may count on a file that will stay as it is.
        let may_write = |path: &str| {
            let refusal = files.require_writable(path.as_ref()).err();
            refusal.map(|error| declined.insert(path.to_owned(), reason(&error))).is_none()
        };
        for rewrite in proved(&session, request, &|_| true, may_write)? {
            let (Some(bytes), path) = (rewrite.bytes(), &rewrite.file.path) else { continue };
            is_settled = false;
            match files.update(path.as_ref(), &|now| rewrite.was_read_from(now), &bytes) {
                Ok(Saved::Written) => tell(Event::Written(&rewrite)),
                Ok(Saved::Outdated) => {
                    declined.insert(path.clone(), "it has changed since it was read".to_owned());
                    break;
                }
                Err(error) => return Err(Error::cannot("write", path, reason(&error))),
            }
        }
        if is_settled {
            break;
        }
    }
    declined.iter().for_each(|(path, reason)| tell(Event::Declined { path, reason }));
    Ok(())
}

pub(super) fn reason(error: &io::Error) -> String {
    match error.get_ref() {
        Some(own) if error.kind() == ErrorKind::Other => own.to_string(),
        _ => error.kind().to_string(),
    }
}

/// In the order of the paths. Those of a template's output cannot be tried, and are only advice.
pub fn rewrites<'s>(session: &'s Session<'_>, request: &Request) -> Result<Vec<Rewrite<'s>>, Error> {
    rewrites_of(session, request, &|_| true)
}

/// As [`rewrites`], for some findings alone: their repairs must hold without the others.
pub fn rewrites_of<'s>(
    session: &'s Session<'_>,
    request: &Request,
    is_wanted: &dyn Fn(&ReportedFinding) -> bool,
) -> Result<Vec<Rewrite<'s>>, Error> {
    proved(session, request, is_wanted, |_| true)
}

fn proved<'s>(
    session: &'s Session<'_>,
    request: &Request,
    is_wanted: &dyn Fn(&ReportedFinding) -> bool,
    mut may_write: impl FnMut(&str) -> bool,
) -> Result<Vec<Rewrite<'s>>, Error> {
    let (workspace, sources) = (session.load_any(request)?, &session.sources);
    let report = check(&workspace);
    let mut candidates: Vec<Candidate<'_>> = report.findings.iter().filter_map(Candidate::of).collect();
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let grouping = workspace.grouping();
    let installs = workspace.installs(&grouping);
    let survey = Survey::of(&workspace, &installs);
    let doubts = survey.doubts(&installs);
    candidates.retain(|candidate| !doubts.concern(candidate.rule, candidate.site, candidate.finding));
    layout::keep_plain(sources, &mut candidates);
    serials::raise(&workspace, &installs, &mut candidates);
    for edit in candidates.iter_mut().flat_map(|candidate| &mut candidate.edits) {
        edit.span.file = workspace.original(edit.span.file);
    }
    proof::drop_rivals(&mut candidates);
    candidates.retain(|candidate| is_wanted(candidate.reported));

    let is_rendered = |file: FileId| sources.file(file).origin.is_some();
    let (mut advice, mut candidates): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|candidate| candidate.files().any(is_rendered));
    advice.iter_mut().for_each(|candidate| candidate.edits.retain(|edit| is_rendered(edit.span.file)));
    let mut writable = FxHashMap::default();
    candidates.retain(|candidate| {
        candidate.files().all(|file| *writable.entry(file).or_insert_with(|| may_write(&sources.file(file).path)))
    });
    let proved = proof::sift(session.files, request, &workspace, &survey, &candidates);
    Ok(rewrite::of_each_file(sources, proved.into_iter().chain(&advice).map(|candidate| &candidate.edits[..])))
}
