//! Answers from authoritative zones.

use std::net::IpAddr;

use super::{Answer, Outcome, Question, Refusal};
use crate::site::Name;
use crate::site::dns::NameServer;
use crate::site::dns::zones::Views;

pub(super) fn answer<'a>(server: &'a NameServer, _views: &'a Views, _question: Question<'_>) -> Answer<'a> {
    Outcome::Forwarded(server.span).into()
}

pub(super) fn refusal(
    _views: &Views,
    _server_address: Option<IpAddr>,
    _client: IpAddr,
    _name: &Name,
) -> Option<Refusal> {
    None
}
