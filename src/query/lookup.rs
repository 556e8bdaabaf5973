//! Answers for `preshift resolve`.

use std::net::IpAddr;

use serde::Serialize;

use crate::check::Workspace;
use crate::network::resolve::{Outcome, Resolver};
use crate::site::dns::{Provenance, RecordType};
use crate::site::{Name, Site};
use crate::source::{Error, Sources, Span};

#[derive(Debug, Serialize)]
pub struct Lookup {
    pub name: String,
    #[serde(rename = "type")]
    pub record_type: String,
    pub status: Status,
    pub answers: Vec<String>,
    /// The place that decides it, or why it is unknown.
    #[serde(skip)]
    pub evidence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Answer,
    None,
    Unknown,
}

impl Lookup {
    /// Asks the site whose domain holds each name, or else the site that knows most about it.
    pub fn all(
        workspace: &Workspace<'_>,
        asked: &[String],
        record_type: RecordType,
        client: Option<IpAddr>,
    ) -> Result<Vec<Self>, Error> {
        let grouping = workspace.grouping();
        let resolvers = grouping.groups.iter().map(|group| {
            let site: Site<'_> = group.site();
            (
                group.domain.as_ref(),
                client.map_or_else(|| Resolver::of(&site), |_| Resolver::new(site.name_servers.clone(), client)),
            )
        });
        let resolvers: Vec<_> = resolvers.filter(|(_, resolver)| resolver.has_servers()).collect();
        let look_up = |asked: &String| {
            let (name, shown) = if record_type == RecordType::Ptr {
                (
                    Name::reverse(
                        asked.parse().map_err(|_| format!("`{asked}` is not an address, which a PTR lookup needs"))?,
                    ),
                    asked.clone(),
                )
            } else {
                (Name::new(asked), Name::new(asked).to_string())
            };
            let candidates = resolvers.iter().map(|(domain, resolver)| {
                let is_foreign = !domain.is_some_and(|domain| name.is_within(&domain.value));
                (is_foreign, Self::of(workspace.sources, resolver, &name, record_type))
            });
            let best =
                candidates.min_by_key(|(is_foreign, lookup)| (*is_foreign, lookup.status)).map(|(_, lookup)| lookup);
            let lookup = best
                .unwrap_or_else(|| Self::of(workspace.sources, &Resolver::new(Vec::new(), None), &name, record_type));
            Ok(Self { name: shown, ..lookup })
        };
        asked.iter().map(look_up).collect()
    }

    fn of(sources: &Sources, resolver: &Resolver<'_>, name: &Name, record_type: RecordType) -> Self {
        let answer = resolver.lookup(name, record_type);
        let place = |span: Span| sources.place(span);
        let lasting: Vec<_> =
            answer.records().iter().filter(|record| record.provenance != Provenance::Leased).collect();
        let (status, evidence) = match (&answer.outcome, lasting.first()) {
            (_, Some(record)) => (Status::Answer, place(record.span)),
            (Outcome::Found(leased), None) => {
                (Status::Unknown, format!("{} once the lease at {} is taken", leased[0].data, place(leased[0].span)))
            }
            (Outcome::Absent(span), None) => (Status::None, place(*span)),
            (_, None) => (Status::Unknown, answer.doubt().unwrap_or_default()),
        };
        let answers = lasting.iter().map(|record| record.data.to_string()).collect();
        Self { name: name.to_string(), record_type: record_type.to_string(), status, answers, evidence }
    }
}
