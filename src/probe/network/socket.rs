//! What the probes share: sockets that keep to a deadline, and what a socket's errors mean.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, UdpSocket};
use std::time::{Duration, Instant};

use crate::site::observed::Failure;

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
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
}

/// How often a datagram is sent, since one may be lost.
const TRIES: u32 = 3;

/// The first reply to any of the tries.
pub fn over_udp(peer: SocketAddr, deadline: Instant, mut request: impl FnMut() -> Vec<u8>) -> io::Result<Vec<u8>> {
    let any: SocketAddr =
        if peer.is_ipv4() { (Ipv4Addr::UNSPECIFIED, 0).into() } else { (Ipv6Addr::UNSPECIFIED, 0).into() };
    let socket = UdpSocket::bind(any)?;
    // Only a connected socket hears that a port is closed.
    socket.connect(peer)?;
    let mut reply = [0; 4096];
    for tries_left in (1..=TRIES).rev() {
        socket.set_read_timeout(Some((time_until(deadline)? / tries_left).max(Duration::from_millis(1))))?;
        socket.send(&request())?;
        match socket.recv(&mut reply) {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
            received => return Ok(reply[..received?].to_vec()),
        }
    }
    Err(ErrorKind::TimedOut.into())
}

/// A connection that a slow server cannot keep open past its deadline.
pub struct Timed {
    stream: TcpStream,
    deadline: Instant,
}

impl Timed {
    pub fn connect(peer: SocketAddr, deadline: Instant) -> io::Result<Self> {
        Ok(Self { stream: TcpStream::connect_timeout(&peer, time_until(deadline)?)?, deadline })
    }
}

fn time_until(deadline: Instant) -> io::Result<Duration> {
    let left = deadline.saturating_duration_since(Instant::now());
    if left.is_zero() { Err(ErrorKind::TimedOut.into()) } else { Ok(left) }
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.set_read_timeout(Some(time_until(self.deadline)?))?;
        self.stream.read(buffer).map_err(|error| match error.kind() {
            // rustls would take this for a socket that does not block, and try again.
            ErrorKind::WouldBlock => ErrorKind::TimedOut.into(),
            _ => error,
        })
    }
}

impl Write for Timed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.set_write_timeout(Some(time_until(self.deadline)?))?;
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// A server on loopback, which gives no reply where `answer` gives none.
    pub fn serve(mut answer: impl FnMut(&[u8]) -> Option<Vec<u8>> + Send + 'static) -> SocketAddr {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        let address = socket.local_addr().unwrap();
        std::thread::spawn(move || {
            let mut request = [0; 512];
            while let Ok((length, client)) = socket.recv_from(&mut request) {
                answer(&request[..length]).map(|reply| socket.send_to(&reply, client));
            }
        });
        address
    }

    #[test]
    fn a_lost_datagram_is_sent_again() {
        let server = serve(|request| (request != [1]).then(|| request.to_vec()));
        let mut tries = 0;
        let reply = over_udp(server, Instant::now() + Duration::from_secs(3), || {
            tries += 1;
            vec![tries]
        });
        assert_eq!(reply.unwrap(), [2]);
    }
}
