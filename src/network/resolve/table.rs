//! Answers from single names and domain-wide rules.

use std::net::IpAddr;

use super::{Answer, Outcome, Question, Refusal};
use crate::site::dns::NameServer;
use crate::site::dns::table::Table;

pub(super) fn answer<'a>(server: &'a NameServer, _table: &'a Table, _question: Question<'_>) -> Answer<'a> {
    Outcome::Forwarded(server.span).into()
}

pub(super) fn refusal(_table: &Table, _server_address: Option<IpAddr>) -> Option<Refusal> {
    None
}
