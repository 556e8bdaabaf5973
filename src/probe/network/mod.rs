//! Questions the real network: a plan for each site, one run for all of them, and what was seen.

mod connect;
mod dns;
mod needs;
mod plan;
mod run;
mod sntp;

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Duration;

pub use connect::Talk;
pub use plan::{Plan, Target};
pub use run::run;

use crate::site::observed::Failure;

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        failure_of(&error)
    }
}

fn failure_of(error: &io::Error) -> Failure {
    match error.kind() {
        ErrorKind::ConnectionRefused => Failure::Refused,
        ErrorKind::TimedOut | ErrorKind::WouldBlock => Failure::TimedOut,
        ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable | ErrorKind::AddrNotAvailable => {
            Failure::Unreachable
        }
        ErrorKind::ConnectionReset
        | ErrorKind::ConnectionAborted
        | ErrorKind::BrokenPipe
        | ErrorKind::UnexpectedEof => Failure::Closed,
        _ => match error.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()) {
            Some(rustls::Error::InvalidMessage(_)) => Failure::NotTls,
            _ => Failure::Other(error.to_string()),
        },
    }
}

/// Only a connected UDP socket hears that a port is closed.
fn udp_socket(peer: SocketAddr, timeout: Duration) -> io::Result<UdpSocket> {
    let any: SocketAddr =
        if peer.is_ipv4() { (Ipv4Addr::UNSPECIFIED, 0).into() } else { (Ipv6Addr::UNSPECIFIED, 0).into() };
    let socket = UdpSocket::bind(any)?;
    socket.connect(peer)?;
    socket.set_read_timeout(Some(timeout))?;
    Ok(socket)
}
