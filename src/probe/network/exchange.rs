//! One exchange with the network, and its reply.

use std::net::SocketAddr;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::connect::{self, Talk};
use super::{dns, sntp};
use crate::site::dns::RecordType;
use crate::site::observed::{Failure, Reading};
use crate::site::{Host, Name};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Probe {
    Question { server: SocketAddr, name: Name, record_type: RecordType },
    Connection { peer: SocketAddr, host: Host, talk: Talk },
    Time(SocketAddr),
}

#[derive(Debug)]
pub(super) enum Reply {
    Question(dns::Reply),
    Connection(connect::Reply),
    Time(Result<Reading, Failure>),
}

#[derive(Debug, Default)]
pub struct Replies(pub(super) FxHashMap<Probe, Reply>);

impl Probe {
    /// It holds one socket at a time.
    pub fn send(&self, timeout: Duration) -> Reply {
        match self {
            Self::Question { server, name, record_type } => {
                Reply::Question(dns::ask(*server, name, *record_type, timeout))
            }
            Self::Connection { peer, host, talk } => Reply::Connection(connect::visit(*peer, host, talk, timeout)),
            Self::Time(server) => Reply::Time(sntp::ask(*server, timeout)),
        }
    }
}
