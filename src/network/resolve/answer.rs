//! A question to a name server, and what it may come to.

use std::net::IpAddr;

use crate::site::dns::{Record, RecordType};
use crate::site::{Gap, Name};
use crate::source::{Span, Spanned};

#[derive(Clone, Copy, Debug)]
pub struct Question<'q> {
    pub name: &'q Name,
    pub record_type: RecordType,
    /// Who asks, which decides the view.
    pub client: Option<IpAddr>,
}

#[derive(Clone, Debug)]
pub struct Answer<'a> {
    /// The CNAMEs that were followed, in order.
    pub aliases: Vec<&'a Record>,
    pub outcome: Outcome<'a>,
}

#[derive(Clone, Debug)]
pub enum Outcome<'a> {
    /// Never empty; every record is of the type that was asked for, and its data is known.
    Found(Vec<&'a Record>),
    /// The server itself says that there is none, because of the zone or setting at this place.
    Absent(Span),
    /// The server passes the question on; the place is that of the setting, or of the server.
    Forwarded(Span),
    /// The answer may lie in something that we could not see.
    Hidden(Gap),
    /// No name server is among the files.
    NoServer,
}

/// A setting that keeps a server from answering a client.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub span: Span,
    /// A clause that names the setting: "`allow-query` admits only 10.2.0.0/24".
    pub reason: String,
    /// A sentence on what to write instead.
    pub remedy: String,
    /// The server does not refuse the question, but passes it on instead of using its own records.
    pub is_forwarded: bool,
    /// False if a part of the configuration that is not here may undo it.
    pub is_sure: bool,
}

impl<'a> From<Outcome<'a>> for Answer<'a> {
    fn from(outcome: Outcome<'a>) -> Self {
        Self { aliases: Vec::new(), outcome }
    }
}

impl<'a> Answer<'a> {
    pub fn records(&self) -> &[&'a Record] {
        if let Outcome::Found(records) = &self.outcome { records } else { &[] }
    }

    pub fn is_found(&self) -> bool {
        matches!(self.outcome, Outcome::Found(_))
    }

    /// The place that proves that there is no such record.
    pub fn absence(&self) -> Option<Span> {
        if let Outcome::Absent(span) = self.outcome { Some(span) } else { None }
    }

    /// Each address, with the place where it is written.
    pub fn addresses(&self) -> impl Iterator<Item = Spanned<IpAddr>> + '_ {
        self.records().iter().filter_map(|record| Some(record.data_span.holding(record.address()?)))
    }

    /// Why the answer is unknown, as a clause.
    pub fn doubt(&self) -> Option<String> {
        match &self.outcome {
            Outcome::Found(_) | Outcome::Absent(_) => None,
            Outcome::Forwarded(_) => Some("the name is left to another name server".to_owned()),
            Outcome::Hidden(gap) => Some(gap.reason.clone()),
            Outcome::NoServer => Some(NO_SERVER.to_owned()),
        }
    }

    /// Of two servers' answers, the one that says more. A gap in either keeps an absence unproven.
    pub(super) fn or(self, other: Self) -> Self {
        let weight = |answer: &Self| match answer.outcome {
            Outcome::Found(_) => 4,
            Outcome::Hidden(_) => 3,
            Outcome::Absent(_) => 2,
            Outcome::Forwarded(_) => 1,
            Outcome::NoServer => 0,
        };
        if weight(&other) > weight(&self) { other } else { self }
    }
}

pub const NO_SERVER: &str = "no DNS files were found";
