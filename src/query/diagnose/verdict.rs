//! Ranking the causes of all symptoms into one list.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::causes::{JudgedCause, Proof, Status};
use super::symptoms::{Course, Evidence, Symptom};
use crate::finding::Severity;
use crate::policy::signatures::{SIGNATURES, Weight};
use crate::source::SortOn;

const MOST_EVIDENCE: usize = 5;
/// What each further symptom adds to a cause, as a share of what it would give alone.
const CORROBORATION: f64 = 0.2;
/// How much likelier a cause is where the files have a warning about it.
const WARNED: f64 = 4.0;

#[derive(Debug, Serialize)]
pub struct RankedCause {
    pub id: &'static str,
    pub text: &'static str,
    pub advice: &'static str,
    /// The command that would confirm it.
    pub confirm: String,
    /// The field, host or address concerned.
    pub detail: Option<String>,
    /// The files or the bundle prove it.
    pub proven: bool,
    /// Only lines that healthy installs log too suggest it.
    pub inconclusive: bool,
    /// What its most telling symptom means.
    pub meaning: &'static str,
    pub evidence: Vec<Evidence>,
    pub findings: Vec<Proof>,
}

struct Support<'s> {
    weight: f64,
    symptom: &'s Symptom,
    cause: &'s JudgedCause,
}

/// The causes that are not ruled out, the likeliest first.
pub(super) fn rank(symptoms: &[Symptom], domain: Option<&str>) -> Vec<RankedCause> {
    let mut supported = IndexMap::<&str, Vec<Support<'_>>>::new();
    for symptom in symptoms.iter().filter(|symptom| counts(symptom)) {
        let listed = symptom.signature.causes.iter().filter_map(|id| symptom.causes.iter().find(|it| it.id == id));
        for (place, cause) in (0..).zip(listed.filter(|cause| cause.status != Status::RuledOut)) {
            if symptom.signature.weight != Weight::Context || is_proven(cause) {
                let weight = weight(symptom) / (1.0 + 0.7 * f64::from(place));
                supported.entry(cause.id).or_default().push(Support { weight, symptom, cause });
            }
        }
    }
    let mut ranked: Vec<(f64, RankedCause)> = supported.into_values().map(|it| combined(it, domain)).collect();
    ranked.sort_with(|(a, first), (b, second)| second.proven.cmp(&first.proven).then(b.total_cmp(a)));
    ranked.into_iter().map(|(_, cause)| cause).collect()
}

/// A line that healthy installs log too is a lead only if it lasts, or if the install is known to have failed.
pub(super) fn counts(symptom: &Symptom) -> bool {
    match symptom.evidence.course {
        Course::State | Course::Lasting => true,
        Course::Stopped => !symptom.inconclusive || symptom.is_of_failure,
        Course::Passed => false,
    }
}

fn weight(symptom: &Symptom) -> f64 {
    let said = match symptom.signature.weight {
        Weight::Proof => 32.0,
        Weight::Strong => 8.0,
        Weight::Weak => 3.5,
        Weight::Inconclusive => 1.0,
        Weight::Context => 0.5,
    };
    let course = match symptom.evidence.course {
        Course::State => 3.0,
        Course::Lasting => 2.0,
        Course::Stopped | Course::Passed => 1.0,
    };
    said * course * if symptom.signature.fallback { 0.6 } else { 1.0 }
}

/// A warning confirms that a fault is in the files, but only an error proves that it breaks an install.
fn is_proven(cause: &JudgedCause) -> bool {
    let is_shown_by_state = cause.status == Status::Confirmed && cause.reason.is_some();
    is_shown_by_state || cause.findings.iter().any(|finding| finding.severity == Severity::Error)
}

fn combined(mut supports: Vec<Support<'_>>, domain: Option<&str>) -> (f64, RankedCause) {
    supports.sort_with(|a, b| b.weight.total_cmp(&a.weight));
    let Support { weight, symptom, cause } = supports[0];
    let further: f64 = supports[1..].iter().map(|support| support.weight).sum();
    let score = (weight + CORROBORATION * further) * if cause.findings.is_empty() { 1.0 } else { WARNED };
    let all = supports.iter().flat_map(|it| [&it.symptom.evidence].into_iter().chain(&it.symptom.further_evidence));
    let mut places = FxHashSet::default();
    let distinct = all.filter(|&evidence| places.insert((&evidence.path, evidence.line)));
    let confirm = &SIGNATURES.causes[cause.id].confirm;
    let domain = domain.or_else(|| symptom.detail.as_deref()?.strip_prefix("api-int."));
    // It goes into a command that the user may paste.
    let domain = domain.filter(|domain| domain.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-')));
    let ranked = RankedCause {
        id: cause.id,
        text: cause.text,
        advice: cause.advice,
        confirm: domain.map_or_else(|| confirm.clone(), |domain| confirm.replace("<domain>", domain)),
        detail: symptom.detail.clone(),
        proven: supports.iter().any(|support| is_proven(support.cause)),
        inconclusive: supports.iter().all(|support| support.symptom.inconclusive),
        meaning: symptom.meaning,
        evidence: distinct.take(MOST_EVIDENCE).cloned().collect(),
        findings: cause.findings.clone(),
    };
    (score, ranked)
}
