//! One question to one name server, with no hosts file, search list or cache in between.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::net::{IpAddr, SocketAddr};
use std::time::{Duration, Instant};

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, Question, RCODE, TYPE, header_buffer};

use super::error::ProbeError;
use super::socket::{self, Timed};
use crate::site::Name;
use crate::site::dns::{RecordData, RecordType};
use crate::site::observed::{DNS_PORT, Failure, NoAnswer};
use crate::source::SortOn;
use crate::source::files::{Disk, FileSystem};

/// Aliases that a server gives without their targets, and that are asked for in turn.
const MOST_ALIASES: usize = 8;

pub(super) type Reply = Result<Vec<RecordData>, NoAnswer>;

pub(super) fn system_servers() -> Result<Vec<SocketAddr>, ProbeError> {
    let (disk, mut text) = (Disk::here(), Vec::new());
    let read = disk.open("/etc/resolv.conf".as_ref()).and_then(|(_, mut file)| file.read_to_end(&mut text));
    read.map_err(ProbeError::NoNameServers)?;
    let (config, _) = resolv_conf::Config::parse_with_errors(&text);
    if config.nameservers.is_empty() {
        return Err(ProbeError::NoNameServers(io::Error::other("/etc/resolv.conf lists none")));
    }
    Ok(config.nameservers.iter().map(|server| SocketAddr::new(server.into(), DNS_PORT)).collect())
}

pub(super) fn ask(server: SocketAddr, name: &Name, record_type: RecordType, timeout: Duration) -> Reply {
    let deadline = Instant::now() + timeout;
    let mut name = name.clone();
    for _ in 0..=MOST_ALIASES {
        let given = answers(&exchange(server, &query(&name, record_type)?, deadline)?)?;
        let (mut data, others): (Vec<_>, Vec<_>) =
            given.into_iter().partition(|data| data.record_type() == Some(record_type));
        if !data.is_empty() {
            // Servers rotate their answers, and a report must not.
            data.sort_on(RecordData::to_string);
            return Ok(data);
        }
        let Some(RecordData::Alias(target)) = others.into_iter().next_back() else { break };
        name = target;
    }
    Err(NoAnswer::NoData)
}

/// It has no EDNS, which some servers answer with FORMERR.
fn query(name: &Name, record_type: RecordType) -> Result<Vec<u8>, NoAnswer> {
    // A name that DNS cannot hold resolves for nobody.
    if name.len() > 253 || name.split('.').any(|label| !(1..=63).contains(&label.len())) {
        return Err(NoAnswer::NoSuchName);
    }
    let record_type = match record_type {
        RecordType::A => TYPE::A,
        RecordType::Aaaa => TYPE::AAAA,
        RecordType::Ptr => TYPE::PTR,
        RecordType::Srv => TYPE::SRV,
        RecordType::Cname => TYPE::CNAME,
    };
    let mut packet = Packet::new_query(RandomState::new().hash_one(name) as u16);
    packet.set_flags(PacketFlag::RECURSION_DESIRED);
    let name = simple_dns::Name::new_unchecked(name);
    packet.questions.push(Question::new(name, record_type.into(), CLASS::IN.into(), false));
    packet.build_bytes_vec().map_err(|_| NoAnswer::NoSuchName)
}

/// A truncated answer is asked for again over TCP.
fn exchange(server: SocketAddr, query: &[u8], deadline: Instant) -> Result<Vec<u8>, NoAnswer> {
    let reply =
        socket::over_udp(server, deadline, || query.to_vec()).map_err(|error| NoAnswer::Silent(error.into()))?;
    let has = |flag| header_buffer::has_flags(&reply, flag).unwrap_or(false);
    if !has(PacketFlag::RESPONSE) || !reply.starts_with(&query[..2]) {
        Err(not_dns())
    } else if has(PacketFlag::TRUNCATION) {
        over_tcp(server, query, deadline).map_err(|_| NoAnswer::Code("a truncated answer, and none over TCP".into()))
    } else {
        Ok(reply)
    }
}

fn over_tcp(server: SocketAddr, query: &[u8], deadline: Instant) -> io::Result<Vec<u8>> {
    let mut stream = Timed::connect(server, deadline)?;
    stream.write_all(&[&(query.len() as u16).to_be_bytes(), query].concat())?;
    let mut length = [0; 2];
    stream.read_exact(&mut length)?;
    let mut reply = vec![0; u16::from_be_bytes(length).into()];
    stream.read_exact(&mut reply)?;
    Ok(reply)
}

fn answers(reply: &[u8]) -> Reply {
    let code = match header_buffer::rcode(reply).map_err(|_| not_dns())? {
        RCODE::NoError => {
            let packet = Packet::parse(reply).map_err(|_| not_dns())?;
            return Ok(packet.answers.iter().filter_map(|record| data_of(&record.rdata)).collect());
        }
        RCODE::NameError => return Err(NoAnswer::NoSuchName),
        RCODE::FormatError => "FORMERR".to_owned(),
        RCODE::ServerFailure => "SERVFAIL".to_owned(),
        RCODE::NotImplemented => "NOTIMP".to_owned(),
        other => format!("{other:?}").to_uppercase(),
    };
    Err(NoAnswer::Code(code))
}

fn not_dns() -> NoAnswer {
    NoAnswer::Silent(Failure::Other("answered with something other than DNS".to_owned()))
}

fn data_of(data: &RData<'_>) -> Option<RecordData> {
    // A server may put any bytes in a name.
    let name = |name: &simple_dns::Name<'_>| {
        Name::new(&name.as_bytes().map(|label| label.escape_ascii().to_string()).collect::<Vec<_>>().join("."))
    };
    Some(match data {
        RData::A(own) => RecordData::Address(IpAddr::V4(own.address.into())),
        RData::AAAA(own) => RecordData::Address(IpAddr::V6(own.address.into())),
        RData::CNAME(target) => RecordData::Alias(name(&target.0)),
        RData::PTR(target) => RecordData::Pointer(name(&target.0)),
        RData::SRV(own) => RecordData::Service {
            priority: own.priority,
            weight: own.weight,
            port: own.port,
            target: name(&own.target),
        },
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use simple_dns::ResourceRecord;
    use simple_dns::rdata::CNAME;

    use super::*;
    use crate::probe::network::socket::tests::serve;

    /// It knows no EDNS, and gives an alias without its target.
    fn old_server(query: &[u8]) -> Option<Vec<u8>> {
        let query = Packet::parse(query).unwrap();
        let (name, has_edns) = (query.questions[0].qname.clone(), query.opt().is_some());
        let mut reply = query.into_reply();
        let alias = |target| RData::CNAME(CNAME(simple_dns::Name::new_unchecked(target)));
        let data = match name.to_string().as_str() {
            "api-int.lab.invalid" => alias("api.lab.invalid"),
            "loop.lab.invalid" => alias("loop.lab.invalid"),
            _ => RData::A(Ipv4Addr::new(10, 0, 0, 5).into()),
        };
        reply.answers.push(ResourceRecord::new(name, CLASS::IN, 60, data));
        *reply.rcode_mut() = if has_edns { RCODE::FormatError } else { RCODE::NoError };
        reply.build_bytes_vec().ok()
    }

    fn address_of(server: SocketAddr, name: &str) -> Reply {
        ask(server, &Name::new(name), RecordType::A, Duration::from_secs(20))
    }

    #[test]
    fn a_server_without_edns_is_really_asked_even_for_a_reserved_name() {
        let server = serve(old_server);
        for name in ["api.lab.invalid", "api-int.lab.invalid"] {
            assert_eq!(address_of(server, name), Ok(vec![RecordData::Address([10, 0, 0, 5].into())]));
        }
        assert_eq!(address_of(server, "loop.lab.invalid"), Err(NoAnswer::NoData));
    }

    #[test]
    fn an_echo_or_a_short_reply_is_no_answer() {
        assert_eq!(address_of(serve(|query| Some(query.to_vec())), "api.lab.test"), Err(not_dns()));
        assert_eq!(address_of(serve(|_| Some(vec![1])), "api.lab.test"), Err(not_dns()));
    }
}
