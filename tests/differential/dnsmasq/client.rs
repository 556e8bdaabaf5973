//! A blocking DNS client for servers on loopback.

use std::net::{Ipv4Addr, UdpSocket};
use std::time::Duration;

use hickory_resolver::proto::op::{Message, Query, ResponseCode};
use hickory_resolver::proto::rr::{Name, RecordType};

#[derive(Debug)]
pub struct Reply {
    pub code: ResponseCode,
    /// The data of the type asked for, sorted, and written as `preshift resolve` writes it.
    pub answers: Vec<String>,
}

/// `record_type` is `A`, `AAAA`, `SRV`, or `PTR` with an address for the name. None if no reply comes.
pub fn ask(port: u16, name: &str, record_type: &str) -> Option<Reply> {
    ask_within(Duration::from_secs(10), port, name, record_type)
}

pub fn ask_within(patience: Duration, port: u16, name: &str, record_type: &str) -> Option<Reply> {
    let record_type: RecordType = record_type.parse().unwrap();
    let name = match name.parse::<std::net::IpAddr>() {
        Ok(address) => Name::from(address),
        Err(_) => Name::from_labels(name.split('.').map(str::as_bytes)).unwrap(),
    };
    let mut question = Message::query();
    question.add_query(Query::query(name, record_type));
    question.metadata.recursion_desired = true;

    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    socket.connect((Ipv4Addr::LOCALHOST, port)).unwrap();
    socket.set_read_timeout(Some(patience)).unwrap();
    socket.send(&question.to_vec().unwrap()).ok()?;
    let mut buffer = [0; 4096];
    let length = socket.recv(&mut buffer).ok()?;

    let reply = Message::from_vec(&buffer[..length]).unwrap();
    let of_type = reply.answers.iter().filter(|record| record.record_type() == record_type);
    let mut answers: Vec<_> =
        of_type.map(|record| record.data.to_string().trim_end_matches('.').to_lowercase()).collect();
    answers.sort();
    Some(Reply { code: reply.metadata.response_code, answers })
}
