//! One question to one name server, with no hosts file, search list or cache in between.

use std::net::SocketAddr;
use std::time::Duration;

use hickory_resolver::Resolver;
use hickory_resolver::config::{NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::net::{DnsError, NetError};
use hickory_resolver::proto::op::{Message, Query, ResponseCode};
use hickory_resolver::proto::rr::{self, RData};

use super::error::ProbeError;
use super::socket::{failure_of, udp_socket};
use crate::site::Name;
use crate::site::dns::{RecordData, RecordType};
use crate::site::observed::{DNS_PORT, Failure, NoAnswer};

/// How long a host gets to say that its port is closed.
const REFUSAL_WAIT: Duration = Duration::from_millis(200);

/// The resolver sends a question up to three times, each from a socket of its own, and listens on them all.
pub(super) const SOCKETS: usize = 3;

pub(super) type Reply = Result<Vec<RecordData>, NoAnswer>;

pub(super) fn system_servers() -> Result<Vec<SocketAddr>, ProbeError> {
    let (config, _) =
        hickory_resolver::system_conf::read_system_conf().map_err(|error| ProbeError::NoNameServers(error.into()))?;
    Ok(config.name_servers().iter().map(|server| SocketAddr::new(server.ip, DNS_PORT)).collect())
}

/// A truncated answer is asked for again over TCP.
pub(super) async fn ask(server: SocketAddr, name: &Name, record_type: RecordType, timeout: Duration) -> Reply {
    // A name that DNS cannot hold resolves for nobody.
    let name = rr::Name::from_labels(name.split('.').map(str::as_bytes)).map_err(|_| NoAnswer::NoSuchName)?;
    let record_type = match record_type {
        RecordType::A => rr::RecordType::A,
        RecordType::Aaaa => rr::RecordType::AAAA,
        RecordType::Ptr => rr::RecordType::PTR,
        RecordType::Srv => rr::RecordType::SRV,
        RecordType::Cname => rr::RecordType::CNAME,
    };
    let resolver = resolver(server, timeout).map_err(no_answer)?;
    let reply = tokio::time::timeout(timeout, resolver.lookup(name.clone(), record_type)).await;
    match reply.unwrap_or(Err(NetError::Timeout)).map_err(no_answer) {
        Ok(lookup) => {
            let records = lookup.answers().iter().filter(|record| record.record_type() == record_type);
            let mut data: Vec<RecordData> = records.filter_map(|record| data_of(&record.data)).collect();
            // Servers rotate their answers, and a report must not.
            data.sort_by_cached_key(RecordData::to_string);
            if data.is_empty() { Err(NoAnswer::NoData) } else { Ok(data) }
        }
        Err(NoAnswer::Silent(Failure::TimedOut)) => {
            let query = Query::query(name, record_type);
            let why = tokio::task::spawn_blocking(move || why_silent(server, query)).await;
            Err(NoAnswer::Silent(why.ok().flatten().unwrap_or(Failure::TimedOut)))
        }
        Err(other) => Err(other),
    }
}

fn resolver(server: SocketAddr, timeout: Duration) -> Result<Resolver<TokioRuntimeProvider>, NetError> {
    let mut config = NameServerConfig::udp_and_tcp(server.ip());
    config.connections.iter_mut().for_each(|connection| connection.port = server.port());
    let config = ResolverConfig::from_name_servers(vec![config]);
    let mut builder = Resolver::builder_with_config(config, TokioRuntimeProvider::default());
    let options = builder.options_mut();
    options.use_hosts_file = ResolveHosts::Never;
    (options.timeout, options.attempts, options.cache_size, options.try_tcp_on_error) = (timeout, 0, 0, false);
    builder.build()
}

/// The resolver's sockets are not connected, so to it a closed port looks like a lost packet.
fn why_silent(server: SocketAddr, query: Query) -> Option<Failure> {
    let mut message = Message::query();
    message.add_query(query);
    let bytes = message.to_vec().ok()?;
    let exchange = udp_socket(server, REFUSAL_WAIT).and_then(|socket| {
        socket.send(&bytes)?;
        socket.recv(&mut [0; 512])
    });
    exchange.err().map(Failure::from)
}

fn no_answer(error: NetError) -> NoAnswer {
    let code = |code: &str| NoAnswer::Code(code.to_owned());
    match error {
        _ if error.is_nx_domain() => NoAnswer::NoSuchName,
        _ if error.is_no_records_found() => NoAnswer::NoData,
        NetError::Dns(DnsError::ResponseCode(ResponseCode::ServFail)) => code("SERVFAIL"),
        NetError::Dns(DnsError::ResponseCode(ResponseCode::Refused)) => code("REFUSED"),
        NetError::Dns(DnsError::ResponseCode(other)) => code(&format!("{other:?}").to_uppercase()),
        NetError::Truncated => code("a truncated answer, and none over TCP"),
        NetError::Timeout => NoAnswer::Silent(Failure::TimedOut),
        NetError::Io(error) => NoAnswer::Silent(failure_of(&error)),
        other => NoAnswer::Silent(Failure::Other(other.to_string())),
    }
}

fn data_of(data: &RData) -> Option<RecordData> {
    Some(match data {
        RData::A(address) => RecordData::Address(address.0.into()),
        RData::AAAA(address) => RecordData::Address(address.0.into()),
        RData::PTR(target) => RecordData::Pointer(Name::new(&target.0.to_ascii())),
        RData::SRV(service) => RecordData::Service {
            priority: service.priority,
            weight: service.weight,
            port: service.port,
            target: Name::new(&service.target.to_ascii()),
        },
        _ => return None,
    })
}
