//! One exchange with the network, and its reply.

use std::net::SocketAddr;
use std::time::Duration;

use rustc_hash::FxHashMap;
use tokio::task::{JoinError, spawn_blocking};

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
    /// The most that it holds at one time.
    pub fn sockets(&self) -> usize {
        if matches!(self, Self::Question { .. }) { dns::SOCKETS } else { 1 }
    }

    pub async fn send(self, timeout: Duration) -> Result<Reply, JoinError> {
        Ok(match self {
            Self::Question { server, name, record_type } => {
                Reply::Question(dns::ask(server, &name, record_type, timeout).await)
            }
            Self::Connection { peer, host, talk } => {
                Reply::Connection(spawn_blocking(move || connect::visit(peer, &host, &talk, timeout)).await?)
            }
            Self::Time(server) => Reply::Time(spawn_blocking(move || sntp::ask(server, timeout)).await?),
        })
    }
}
