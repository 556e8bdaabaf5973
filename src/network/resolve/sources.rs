//! Asks a server's sources in turn.

use std::borrow::Cow;

use super::answer::{Answer, Outcome, Question};
use super::{table, zones};
use crate::site::Name;
use crate::site::dns::{Data, NameServer, Record, RecordType, Source};

pub(super) fn answer<'a>(server: &'a NameServer, question: Question<'_>) -> Answer<'a> {
    let mut answer = first_to_settle(server, question);
    // An alias that leads out of one source may lead into another.
    while let (Some(alias), Outcome::Forwarded(_), [_, _, ..]) =
        (answer.aliases.last().copied(), &answer.outcome, &server.sources[..])
    {
        let Some(name) = alias.target().filter(|_| answer.aliases.len() < zones::LONGEST_CHAIN) else {
            answer.outcome = Outcome::Absent(alias.data_span);
            break;
        };
        let further = first_to_settle(server, Question { name, ..question });
        answer.outcome = further.outcome;
        if further.aliases.is_empty() {
            break;
        }
        answer.aliases.extend(further.aliases);
    }
    answer
}

/// False only if no question for this type finds anything.
pub(super) fn may_serve(server: &NameServer, record_type: RecordType) -> bool {
    server.sources.iter().any(|source| match &source.data {
        Data::Table(table) => table.serves(record_type),
        Data::Zones(_) | Data::Fixed(_) => true,
        Data::Rename(_) | Data::Forward(_) | Data::Deny(_) | Data::Unknown(_) => false,
    })
}

fn first_to_settle<'a>(server: &'a NameServer, asked: Question<'_>) -> Answer<'a> {
    let mut name = Cow::Borrowed(asked.name);
    let (group, mut passed_on) = (server.group_of(asked.name), server.span);
    for Source { scope, data } in &server.sources {
        if scope.group.is_some_and(|own| Some(own) != group) || !scope.admits(&name, asked.record_type) {
            continue;
        }
        let question = Question { name: &name, ..asked };
        let answer = match data {
            Data::Table(table) => table::answer(server, table, question),
            Data::Zones(views) => zones::answer(server, views, question),
            Data::Fixed(records) => fixed(server, records, question),
            Data::Rename(new) => {
                if let (Cow::Borrowed(old), Some(pattern)) = (&name, &scope.pattern) {
                    name = Cow::Owned(Name::new(&pattern.replace(&format!("{old}."), new)));
                }
                continue;
            }
            Data::Forward(span) => return Outcome::Forwarded(*span).into(),
            Data::Deny(span) => Outcome::Absent(*span).into(),
            Data::Unknown(gap) => Outcome::Hidden(gap.clone()).into(),
        };
        match answer.outcome {
            Outcome::Forwarded(span) if answer.aliases.is_empty() && !is_delegated(data, &name) => passed_on = span,
            _ => return answer,
        }
    }
    Outcome::Forwarded(passed_on).into()
}

/// A referral to another server ends the search.
fn is_delegated(data: &Data, name: &Name) -> bool {
    let Data::Zones(views) = data else { return false };
    let mut served = views.views.iter().filter_map(|view| view.zone_for(name));
    served.any(|served| views.zones[served.zone].delegation_of(name).is_some())
}

fn fixed<'a>(server: &NameServer, records: &'a [Record], question: Question<'_>) -> Answer<'a> {
    let named = records.iter().find(|record| record.name == *question.name).or(records.first());
    let Some(named) = named else { return Outcome::Absent(server.span).into() };
    let of_type = |wanted| {
        records.iter().filter(move |record| record.name == named.name && record.data.record_type() == Some(wanted))
    };
    let found: Vec<&Record> = of_type(question.record_type).collect();
    match of_type(RecordType::Cname).next() {
        _ if !found.is_empty() => table::found(found).into(),
        Some(alias) if alias.target().is_none() => table::found(vec![alias]).into(),
        Some(alias) => Answer { aliases: vec![alias], outcome: Outcome::Forwarded(alias.data_span) },
        None => Outcome::Absent(named.span).into(),
    }
}
