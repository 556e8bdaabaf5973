//! The signatures that were seen, and whether each still matters at the end.

use indexmap::IndexMap;
use serde::Serialize;

use super::causes::JudgedCause;
use super::layout::Place;
use super::quote;
use super::scan::{Scan, Sighting};
use crate::policy::signatures::{Milestone, Signature, Weight};
use crate::source::SortOn;

const MOST_EVIDENCE: usize = 3;

/// What became of a line, from the most telling to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Course {
    /// It is the final state of something.
    State,
    /// It goes on to the end of its log.
    Lasting,
    Stopped,
    /// The install got past it.
    Passed,
}

#[derive(Clone, Debug, Serialize)]
pub struct Evidence {
    /// Through each archive that it lies in.
    pub path: String,
    /// Within its bundle.
    #[serde(skip)]
    pub short_path: String,
    pub line: u64,
    pub last_line: u64,
    pub count: u64,
    pub course: Course,
    pub quote: String,
}

#[derive(Debug, Serialize)]
pub struct Symptom {
    pub id: &'static str,
    pub meaning: &'static str,
    pub source: &'static str,
    pub inconclusive: bool,
    /// The most telling.
    #[serde(flatten)]
    pub evidence: Evidence,
    #[serde(skip)]
    pub further_evidence: Vec<Evidence>,
    pub detail: Option<String>,
    /// By status, then the likeliest first.
    pub causes: Vec<JudgedCause>,
    #[serde(skip)]
    pub(super) signature: &'static Signature,
    /// It lies in the bundle of a bootstrap that did not end.
    #[serde(skip)]
    pub(super) is_of_failure: bool,
}

/// In the order in which they were read, and without their causes.
pub(super) fn of(scan: &Scan) -> Vec<Symptom> {
    let mut seen = IndexMap::<&str, Vec<(Course, &Place, &Sighting)>>::new();
    for (place, sighting) in &scan.sightings {
        seen.entry(&sighting.signature.id).or_default().push((course(scan, place, sighting), place, sighting));
    }
    let symptom = |mut seen: Vec<(Course, &Place, &Sighting)>| {
        // The whole journal repeats the logs of its units.
        seen.sort_on(|(course, place, _)| (*course, place.path().ends_with("journal.log.gz")));
        let (best, place, &Sighting { signature, ref text, .. }) = seen[0];
        let further = seen[1..].iter().filter(|(course, ..)| *course == best || *course <= Course::Lasting);
        Symptom {
            id: &signature.id,
            meaning: &signature.meaning,
            source: &signature.source,
            inconclusive: matches!(signature.weight, Weight::Inconclusive | Weight::Context),
            evidence: evidence(&seen[0]),
            further_evidence: further.take(MOST_EVIDENCE - 1).map(evidence).collect(),
            detail: quote::detail(signature, text),
            causes: Vec::new(),
            signature,
            is_of_failure: scan.bundles.get(place.scope()).is_some_and(|bundle| bundle.has_failed),
        }
    };
    seen.into_values().map(symptom).collect()
}

/// The first line that is marked as fatal, or else as an error, unless the install got past it.
pub(super) fn first_error(scan: &Scan) -> Option<Evidence> {
    let open = scan.grave.values().filter(|(place, grave)| {
        !is_passed(scan, place, grave.line, Milestone::Installed, true)
            && !Scan::scopes(place.path()).any(|scope| is_early(scan, scope))
    });
    let (place, grave) = open.min_by_key(|(_, grave)| grave.rank)?;
    let (path, short_path, line) = (place.path().to_owned(), place.short_path().to_owned(), grave.line);
    let quote = quote::shown(None, &grave.text);
    Some(Evidence { path, short_path, line, last_line: line, count: 1, course: Course::Stopped, quote })
}

fn evidence(&(course, place, sighting): &(Course, &Place, &Sighting)) -> Evidence {
    Evidence {
        path: place.path().to_owned(),
        short_path: place.short_path().to_owned(),
        line: sighting.first_line,
        last_line: sighting.last_line,
        count: sighting.count,
        course,
        // A sentence about a state names its subject first.
        quote: quote::shown(
            Some(sighting.pattern).filter(|_| !sighting.is_state || sighting.text.len() > 250),
            &sighting.text,
        ),
    }
}

fn is_early(scan: &Scan, scope: &str) -> bool {
    scan.bundles.get(scope).is_some_and(|bundle| bundle.is_early)
}

fn course(scan: &Scan, place: &Place, sighting: &Sighting) -> Course {
    // The assisted installer's archive knows how the install went on after the bundle within it was gathered.
    let outer = Scan::scopes(place.scope()).filter(|scope| *scope != place.scope());
    let is_outdated =
        outer.filter_map(|it| scan.bundles.get(it)).any(|it| it.facts.reached == Some(Milestone::Installed));
    if is_outdated || Scan::scopes(place.path()).any(|scope| is_early(scan, scope)) {
        Course::Passed
    } else if sighting.is_state {
        Course::State
    } else if is_passed(scan, place, sighting.last_line, sighting.signature.until, sighting.goes_on) {
        Course::Passed
    } else if sighting.goes_on {
        Course::Lasting
    } else {
        Course::Stopped
    }
}

/// Whether the install got past a line: by a later line of the same log, or by anything else in its bundle.
fn is_passed(scan: &Scan, place: &Place, line: u64, until: Milestone, goes_on: bool) -> bool {
    let own = scan.reached.get(place.scope()).into_iter().flatten().filter(|(_, (log, _))| log.path() == place.path());
    // Whatever a log says before its bootstrap ends did not keep that from ending.
    let ending: Vec<u64> =
        own.filter(|(reached, _)| **reached >= until.min(Milestone::Bootstrapped)).map(|(_, it)| it.1).collect();
    if let Some(&last) = ending.iter().max() {
        return last > line;
    }
    Scan::scopes(place.path()).filter_map(|scope| Some(&scan.bundles.get(scope)?.facts)).any(|facts| {
        let service = place.short_path().strip_prefix("bootstrap/journals/").and_then(|name| name.strip_suffix(".log"));
        facts.reached >= Some(until)
            || (until == Milestone::Validated && facts.knows_validations)
            || facts.finished_services.iter().any(|finished| Some(finished.as_str()) == service)
            || (!goes_on && facts.api_answered && matches!(until, Milestone::LocalApi | Milestone::Api))
            // A running cluster logs faults all the time, and recovers from them.
            || (!goes_on && facts.reached >= Some(Milestone::Api))
    })
}
