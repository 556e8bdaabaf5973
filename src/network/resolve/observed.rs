//! Real answers, in the place of those that the files cannot give.

use rustc_hash::FxHashMap;

use super::answer::{Answer, NO_SERVER, Outcome, Question};
use crate::site::dns::Record;
use crate::site::observed::{Chooser, Lookup, NoAnswer, Topic};
use crate::site::{Gap, Name, Site};
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub(super) struct Observed<'a> {
    /// For each name, the reply of the first server that gave one.
    by_name: FxHashMap<&'a Name, &'a Lookup>,
    /// A line that made us ask; None if no server replied.
    place: Option<Span>,
}

impl<'a> Observed<'a> {
    pub fn of(site: &Site<'a>) -> Self {
        let mut observed = Self::default();
        for lookup in site.lookups().filter(|lookup| lookup.silence().is_none()) {
            // A wildcard that only the network has is reported with its server, and so only once.
            if !matches!(lookup.topic, Topic::Outsider(_)) {
                observed.by_name.entry(&lookup.name.value).or_insert(lookup);
            }
            observed.place.get_or_insert(lookup.name.span);
        }
        observed
    }

    pub fn is_empty(&self) -> bool {
        self.place.is_none()
    }

    /// What the files settle stands, since a difference from the network is a finding of its own.
    pub fn complete(&self, question: Question<'_>, declared: Answer<'a>) -> Answer<'a> {
        let Some(place) = self.place.filter(|_| !declared.is_found() && declared.absence().is_none()) else {
            return declared;
        };
        let lookup = self.by_name.get(question.name).copied();
        let records = lookup.and_then(|lookup| lookup.reply.as_ref().ok()).into_iter().flatten();
        let records: Vec<&'a Record> =
            records.filter(|record| record.data.record_type() == Some(question.record_type)).collect();
        let unknown = |reason: &str| Outcome::Hidden(Gap { span: place, reason: reason.to_owned() }).into();
        match lookup {
            _ if !records.is_empty() => Outcome::Found(records).into(),
            _ if !matches!(declared.outcome, Outcome::NoServer) => declared,
            Some(lookup) if is_proven_absent(lookup) => Outcome::Absent(lookup.name.span).into(),
            Some(_) => unknown("a name did not resolve on the network"),
            None => unknown(NO_SERVER),
        }
    }
}

/// Other failed lookups are reported with the server and its response code, and so only once.
fn is_proven_absent(lookup: &Lookup) -> bool {
    matches!(lookup.topic, Topic::Pointer(_) | Topic::Numbered | Topic::NumberedList)
        && lookup.server.chosen_by != Chooser::System
        && lookup.reply.as_ref().is_err_and(NoAnswer::is_denial)
}
