//! Answers from authoritative zones.

use std::net::IpAddr;

use super::answer::{Answer, Outcome, Question, Refusal};
use crate::site::dns::reach::Access;
use crate::site::dns::zones::{SavedAnswers, View, Views, Zone};
use crate::site::dns::{NameServer, Record, RecordData, RecordType};
use crate::site::{Gap, Name};
use crate::source::Span;

/// A server follows no more aliases than this for one question.
pub(super) const LONGEST_CHAIN: usize = 16;

enum Step<'a> {
    Done(Outcome<'a>),
    Follow(&'a Record, &'a Name),
}

pub(super) fn answer<'a>(server: &'a NameServer, views: &'a Views, question: Question<'_>) -> Answer<'a> {
    let hidden = |reason: &str| Outcome::Hidden(Gap { span: server.span, reason: reason.to_owned() }).into();
    let candidates = views.views_for(question.client.or(views.usual_client));
    let mut answers = candidates.map(|view| answer_in(server, views, view, question));
    let Some(first) = answers.next() else { return hidden("no view of the name server serves this client") };
    if answers.all(|other| agree(&first.outcome, &other.outcome)) {
        first
    } else {
        hidden("the answer depends on the view, and the files do not show which one serves this client")
    }
}

fn agree(a: &Outcome<'_>, b: &Outcome<'_>) -> bool {
    match (a, b) {
        (Outcome::Found(a), Outcome::Found(b)) => a.iter().map(|r| &r.data).eq(b.iter().map(|r| &r.data)),
        _ => std::mem::discriminant(a) == std::mem::discriminant(b),
    }
}

fn answer_in<'a>(server: &NameServer, views: &'a Views, view: &View, question: Question<'_>) -> Answer<'a> {
    let mut aliases: Vec<&Record> = Vec::new();
    let mut name = question.name;
    let mut first_zone = None;
    let outcome = loop {
        let step = saved_step(&views.saved, name, question.record_type).unwrap_or_else(|| {
            let Some(served) = view.zone_for(name) else { return Step::Done(outside(server, view, name)) };
            let has_left_zone = *first_zone.get_or_insert(served.zone) != served.zone;
            match view.no_recursion {
                Some(setting) if has_left_zone => Step::Done(Outcome::Absent(setting)),
                _ => zone_step(&views.zones[served.zone], name, question.record_type),
            }
        });
        match step {
            Step::Done(outcome) => break outcome,
            Step::Follow(alias, _) if aliases.len() == LONGEST_CHAIN => break Outcome::Absent(alias.data_span),
            Step::Follow(alias, target) => {
                aliases.push(alias);
                name = target;
            }
        }
    };
    Answer { aliases, outcome }
}

fn outside<'a>(server: &NameServer, view: &View, name: &Name) -> Outcome<'a> {
    match (name.ancestry().find_map(|domain| view.forwarded.get(domain)), &view.gap) {
        (Some(&span), _) => Outcome::Forwarded(span),
        (None, Some(gap)) => Outcome::Hidden(gap.clone()),
        (None, None) => Outcome::Forwarded(server.forwarders.first().map_or(server.span, |first| first.span)),
    }
}

fn zone_step<'a>(zone: &'a Zone, name: &Name, record_type: RecordType) -> Step<'a> {
    if let Some(delegation) = zone.delegation_of(name) {
        return Step::Done(Outcome::Forwarded(delegation));
    }
    let found = zone.answering(name).and_then(|node| step_among(zone.records_of(node), record_type));
    found.unwrap_or_else(|| {
        Step::Done(match &zone.gap {
            Some(gap) => Outcome::Hidden(gap.clone()),
            None if zone.is_open && zone.answering(name).is_none() => Outcome::Forwarded(zone.span),
            None => Outcome::Absent(zone.span),
        })
    })
}

fn saved_step<'a>(saved: &'a SavedAnswers, name: &Name, record_type: RecordType) -> Option<Step<'a>> {
    let records = saved.by_name.get(name).into_iter().flatten().map(|&index| &saved.records[index]);
    step_among(records, record_type).or_else(|| {
        let denial = saved.denials.get(name)?.iter().find(|denial| denial.value.is_none_or(|of| of == record_type))?;
        Some(Step::Done(Outcome::Absent(denial.span)))
    })
}

pub(super) fn denial_below(saved: &SavedAnswers, domain: &Name) -> Option<Span> {
    // An answer beside the denial may be from after the wildcard was added.
    if saved.records.iter().any(|record| record.name.is_within(domain)) {
        return None;
    }
    let below = saved.denials.iter().filter(|(name, _)| name.parent() == Some(domain));
    below.flat_map(|(_, denials)| denials).filter(|denial| denial.value.is_none()).map(|denial| denial.span).min()
}

/// What the records of one name say; None if they hold no answer.
fn step_among<'a>(records: impl Iterator<Item = &'a Record>, record_type: RecordType) -> Option<Step<'a>> {
    /// Repeats are dropped only from sets this small, to keep the work linear.
    const COMPARED: usize = 64;
    let mut found: Vec<&Record> = Vec::new();
    for record in records {
        match &record.data {
            RecordData::Unknown(of) if *of == record_type || *of == RecordType::Cname => {
                let reason = format!("the {of} record of {} holds a placeholder", record.name);
                return Some(Step::Done(Outcome::Hidden(Gap { span: record.data_span, reason })));
            }
            RecordData::Alias(target) if record_type != RecordType::Cname => return Some(Step::Follow(record, target)),
            data if data.record_type() != Some(record_type) => {}
            data if found.iter().take(COMPARED).any(|earlier| earlier.data == *data) => {}
            _ => found.push(record),
        }
    }
    (!found.is_empty()).then_some(Step::Done(Outcome::Found(found)))
}

/// What keeps a client from the view or zone that holds a name.
pub(super) fn refusal(views: &Views, client: IpAddr, name: &Name) -> Option<Refusal> {
    let mut refusals = views.views_for(Some(client)).map(|view| refusal_in(views, view, client, name));
    match refusals.next() {
        Some(first) => first.filter(|_| refusals.all(|other| other.is_some())),
        None => Some(denied(views.views.first()?.clients.as_ref()?, client)),
    }
}

fn refusal_in(views: &Views, view: &View, client: IpAddr, name: &Name) -> Option<Refusal> {
    let access = match view.zone_for(name) {
        Some(served) => &served.queries,
        None if view.gap.is_some() => return None,
        None => {
            let holder = views.views.iter().find(|other| other.zone_for(name).is_some());
            if let (Some(setting), Some(holder)) = (view.no_recursion, holder) {
                return Some(in_other_view(holder, setting, client, name));
            }
            if let Some(refusal) = holder.and_then(|holder| shadowing(view, holder, client, name)) {
                return Some(refusal);
            }
            &view.recursion
        }
    };
    access.as_ref().filter(|access| access.admits_client(Some(client)) == Some(false)).map(|list| denied(list, client))
}

fn in_other_view(holder: &View, fallback: Span, client: IpAddr, name: &Name) -> Refusal {
    Refusal {
        span: holder.clients.as_ref().map_or(fallback, |clients| clients.span),
        reason: format!("`match-clients` gives {client} another view than the one that holds {name}"),
        remedy: "Only the first view that matches is asked: declare the zone there too, or reorder the views.".into(),
        is_forwarded: false,
        is_sure: true,
    }
}

/// A view for everybody that stands before the one that is meant for the client.
fn shadowing(view: &View, holder: &View, client: IpAddr, name: &Name) -> Option<Refusal> {
    let admits =
        |view: &View, client| view.clients.as_ref().is_none_or(|list| list.admits_client(client) == Some(true));
    let place = view.clients.as_ref().or(holder.clients.as_ref())?.span;
    let has_own_way = name.ancestry().any(|domain| view.forwarded.contains_key(domain));
    (admits(view, None) && admits(holder, Some(client)) && !has_own_way).then(|| Refusal {
        span: place,
        is_forwarded: true,
        ..in_other_view(holder, place, client, name)
    })
}

fn denied(access: &Access, client: IpAddr) -> Refusal {
    let Access { setting, span, .. } = access;
    Refusal {
        span: *span,
        reason: format!("{access} does not admit {client}"),
        remedy: format!("Add the network of {client} to `{setting}`; the first entry that matches decides."),
        is_forwarded: false,
        is_sure: true,
    }
}
