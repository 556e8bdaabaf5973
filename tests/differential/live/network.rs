//! A network of the test's own, with no route out, and the servers on it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::Scratch;
use crate::support::servers::{self, Server};

const INSIDE: &str = "PRESHIFT_TEST_NAMESPACE";

/// Runs the calling test again in new network and mount namespaces, where all of 10.10.0.0/24 is local.
pub fn isolated(test: impl FnOnce()) {
    let mut programs = ["ip", "unshare", "dnsmasq", "haproxy"].into_iter().map_while(servers::program);
    let (Some(ip), Some(unshare), 2) = (programs.next(), programs.next(), programs.count()) else { return };
    let namespace = std::fs::read_link("/proc/self/ns/net").unwrap_or_default();
    if let Some(outer) = std::env::var_os(INSIDE) {
        assert_ne!(namespace.as_os_str(), outer, "the test is not in a namespace of its own");
        for command in ["link set lo up", "address add 10.10.0.1/24 dev lo"] {
            assert!(Command::new(&ip).args(command.split(' ')).status().unwrap().success());
        }
        return test();
    }
    if !Command::new(&unshare).args(["-rnm", "true"]).output().unwrap().status.success() {
        return servers::skip("no network namespace can be made");
    }
    let mut again = Command::new(unshare);
    again.arg("-rnm").arg(std::env::current_exe().unwrap()).args(["--exact", thread::current().name().unwrap()]);
    let output = again.env(INSIDE, namespace).output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
}

/// The real dnsmasq, on the names in a folder's `dnsmasq.conf` and `cluster.hosts`.
pub fn dnsmasq(folder: &Scratch) -> Server {
    let config = folder.read("dnsmasq.conf").replace("/etc/", &format!("{}/", folder.path().display()));
    let kept = config.lines().filter(|line| !line.starts_with("dhcp-") && !line.starts_with("server="));
    let config = folder.write("deployed.conf", kept.collect::<Vec<_>>().join("\n"));
    let mut command = Command::new(servers::program("dnsmasq").unwrap());
    command.args(["-d", "--bind-interfaces", "--no-resolv", "--no-hosts", "--pid-file=", "-C"]).arg(config);
    let mut server = Server::start(&mut command, &folder.path().join("dnsmasq.log"));
    assert!(server.becomes(|server| server.log().contains("cluster.hosts")), "{}", server.log());
    server
}

/// The real HAProxy, on a folder's `haproxy.cfg`. It has no health checks, so its state is settled at once.
pub fn haproxy(folder: &Scratch) -> Server {
    let config = folder.read("haproxy.cfg").replace(" check\n", "\n").replace("default-server check", "#");
    // The members share its network, so a wildcard would take their ports too.
    let config = config.replace("bind :", "bind 10.10.0.2:");
    let config = config.replace("defaults\n", "defaults\n    retries 0\n") + "\nlisten ready\n    bind 127.0.0.1:1\n";
    let mut command = Command::new(servers::program("haproxy").unwrap());
    command.args(["-db", "-n", "200", "-f"]).arg(folder.write("deployed.cfg", config));
    let mut server = Server::start(&mut command, &folder.path().join("haproxy.log"));
    assert!(server.becomes(|_| TcpStream::connect("127.0.0.1:1").is_ok()), "{}", server.log());
    server
}

/// The head of every request that a mock has had.
pub type Heard = Arc<Mutex<Vec<String>>>;

pub type Identity = rcgen::CertifiedKey<rcgen::KeyPair>;

pub fn identity(names: &[&str]) -> Identity {
    rcgen::generate_simple_self_signed(names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>()).unwrap()
}

/// A web server, with TLS if it has an identity, that answers each request with a status.
#[allow(deprecated, reason = "a mock needs no post-quantum key exchange")]
pub fn web(address: &str, identity: Option<&Identity>, status: fn(&str) -> u16) -> Heard {
    let config = identity.map(|identity| {
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        let builder = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        Arc::new(builder.with_single_cert(vec![identity.cert.der().clone()], key.into()).unwrap())
    });
    let (listener, heard) = (TcpListener::bind(address).unwrap(), Heard::default());
    let log = heard.clone();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (config, log) = (config.clone(), log.clone());
            thread::spawn(move || match config {
                Some(config) => answer(StreamOwned::new(ServerConnection::new(config).unwrap(), stream), &log, status),
                None => answer(stream, &log, status),
            });
        }
    });
    heard
}

fn answer(mut stream: impl Read + Write, heard: &Heard, status: fn(&str) -> u16) {
    let lines = BufReader::new(&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head = lines.collect::<Vec<_>>().join("\n");
    let reply = format!("HTTP/1.1 {} Mock\r\nContent-Length: 0\r\n\r\n", status(&head));
    heard.lock().unwrap().push(head);
    let _ = stream.write_all(reply.as_bytes()).and_then(|()| stream.flush());
}

/// Answers each datagram with what `change` makes of it.
pub fn udp(address: &str, change: impl Fn(&mut [u8]) + Send + 'static) {
    let socket = UdpSocket::bind(address).unwrap();
    thread::spawn(move || {
        let mut buffer = [0; 1500];
        while let Ok((length, peer)) = socket.recv_from(&mut buffer) {
            change(&mut buffer[..length]);
            let _ = socket.send_to(&buffer[..length], peer);
        }
    });
}

/// A time server that is some seconds ahead of its client.
pub fn time_server(address: &str, ahead: u64) {
    udp(address, move |packet| {
        let sent = u64::from_be_bytes(packet[40..].try_into().unwrap());
        let own = sent.wrapping_add(ahead << 32);
        (packet[0], packet[1]) = (0x24, 2);
        packet[24..].copy_from_slice(&[sent, own, own].map(u64::to_be_bytes).concat());
    });
}
