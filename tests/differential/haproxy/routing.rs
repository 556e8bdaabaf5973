//! Where connections end up.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::time::Duration;

use fastrand::Rng;
use serde_json::Value;

use crate::support::Scratch;
use crate::support::servers::{Server, free_port, program, say};

const FILES: u64 = 24;
pub const FRONTS: [&str; 2] = ["127.0.0.1", "127.0.0.2"];
pub const NAMES: [Option<&str>; 3] = [None, Some("api.one.test"), Some("web.apps.two.test")];
/// Enough for round robin to visit every member of the largest pool twice.
const CONNECTIONS: usize = 12;

/// A member that tells each client its own address.
pub fn mock(host: u8) -> SocketAddr {
    let listener = TcpListener::bind(format!("127.0.0.{host}:0")).unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            // Closing with the hello unread would reset the connection and lose the answer.
            std::thread::spawn(move || {
                writeln!(client, "{address}").and_then(|()| io::copy(&mut client, &mut io::sink()))
            });
        }
    });
    address
}

pub fn pick<'t>(random: &mut Rng, choices: &[&'t str]) -> &'t str {
    choices[random.usize(..choices.len())]
}

fn servers(random: &mut Rng, mocks: &[SocketAddr], front_port: Option<u16>) -> String {
    let mut text = String::new();
    for index in 0..random.usize(0..=3) {
        let mock = mocks[random.usize(..mocks.len())];
        let address = match front_port.filter(|_| random.bool()) {
            Some(port) => format!("{}:{:+}", mock.ip(), i32::from(mock.port()) - i32::from(port)),
            None => mock.to_string(),
        };
        let before = pick(random, &["", "", "", "", "default-server backup\n ", "default-server disabled\n ", "#"]);
        let keyword =
            if random.u8(..5) == 0 { format!("server-template t{index}x 2") } else { format!("server s{index}") };
        let options = pick(random, &["", "", "", "backup", "no-backup", "disabled", "enabled", "weight 0", "#backup"]);
        writeln!(text, " {before}{keyword} {address} {options}").unwrap();
    }
    text
}

fn condition(random: &mut Rng, port: u16) -> String {
    let by_port = format!("{{ dst_port {port} }}");
    let tests = [
        "{ req.ssl_sni api.one.test }",
        "{ req_ssl_sni -i API.one.test }",
        "{ req.ssl_sni API.one.test }",
        "{ req.ssl_sni -m end .apps.two.test }",
        "{ req.ssl_sni -m beg api. }",
        "{ req.ssl_sni -m dom two }",
        "{ req.ssl_sni -m reg ^web\\.[a-z]+ }",
        "{ req.ssl_sni -m found }",
        "{ req.ssl_sni *.apps.two.test }",
        "{ ssl_fc_sni api.one.test }",
        "{ hdr(host) api.one.test }",
        "{ dst 127.0.0.2 }",
        "named",
        &by_port,
    ];
    let term = |random: &mut Rng| [pick(random, &["", "", "", "!", "! "]), pick(random, &tests)].concat();
    let first = format!("{} {}", pick(random, &["if", "if", "if", "unless"]), term(random));
    if random.bool() { first } else { format!("{first}{}{}", pick(random, &[" ", " || ", " or "]), term(random)) }
}

fn generate(random: &mut Rng, mocks: &[SocketAddr], ports: [u16; 2]) -> String {
    let timeouts = " timeout connect 9s\n timeout client 9s\n timeout server 9s\n";
    let inherited = pick(random, &["", "", " default_backend b0\n"]);
    let mut text = format!(
        "global\n nbthread 1\n maxconn 99\ndefaults base\n{timeouts}{inherited}defaults web\n mode http\n{timeouts}"
    );
    text += pick(random, &["defaults last from base\n", &format!("defaults\n{timeouts}")]);
    // Each address and port is bound once, since the kernel splits the others by chance.
    let [one, two] = ports;
    let binds = [
        (format!("{}:{one}", pick(random, &["", "*", "0.0.0.0", "ipv4@", "127.0.0.1"])), Some(one)),
        (format!("127.0.0.2:{one},127.0.0.2:{two}"), None),
        (format!("127.0.0.1:{two}-{two}"), Some(two)),
    ];
    for (index, (bind, port)) in binds.into_iter().enumerate() {
        let kind = pick(random, &["frontend", "listen"]);
        writeln!(text, "{kind} f{index}{}\n bind {bind}", pick(random, &["", "", " from base"])).unwrap();
        text += pick(random, &["", "", "", "", "", "", " disabled\n", ".if 0\n disabled\n.endif\n"]);
        text += " acl named req.ssl_sni api.one.test\n acl named dst 127.0.0.2\n";
        text += pick(random, &[" tcp-request inspect-delay 9s\n", " tcp-request inspect-delay 9s\n", ""]);
        if random.u8(..4) > 0 {
            text += " tcp-request content accept if { req.ssl_hello_type 1 }\n";
        }
        for _ in 0..random.usize(0..=2) {
            writeln!(text, " use_backend b{} {}", random.u8(..3), condition(random, two)).unwrap();
        }
        for _ in 0..random.usize(0..=2) {
            writeln!(text, " default_backend b{}", random.u8(..3)).unwrap();
        }
        if kind == "listen" {
            text += &servers(random, mocks, port);
        }
    }
    for index in 0..3 {
        let from = pick(random, &["", "", "", "", " from base", " from web"]);
        write!(text, "backend b{index}{from}\n{}", servers(random, mocks, None)).unwrap();
    }
    text
}

fn client_hello(name: Option<&str>) -> Vec<u8> {
    let sized = |bytes: &[u8]| [&u16::try_from(bytes.len()).unwrap().to_be_bytes(), bytes].concat();
    let server_name =
        name.map(|name| [vec![0, 0], sized(&sized(&[vec![0], sized(name.as_bytes())].concat()))].concat());
    // Version, random, no session, one cipher, no compression, extensions.
    let body = [&[3, 3][..], &[7; 32], &[0, 0, 2, 0x13, 1, 1, 0], &sized(&server_name.unwrap_or_default())].concat();
    [vec![22, 3, 1], sized(&[vec![1, 0], sized(&body)].concat())].concat()
}

/// The member that answers, if any does.
pub fn connect(address: &str, port: u16, name: Option<&str>) -> Option<String> {
    let mut stream = TcpStream::connect((address, port)).ok()?;
    stream.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
    stream.write_all(&client_hello(name)).ok()?;
    let line = BufReader::new(stream).lines().next()?.ok()?;
    line.starts_with("127.").then_some(line)
}

pub fn members<'v>(hops: &'v Value, status: &str) -> Vec<&'v str> {
    let of = |hop: &'v Value| match hop["kind"] == "member" && hop["status"] == status {
        true => vec![hop["subject"].as_str().unwrap()],
        false => members(&hop["next"], status),
    };
    hops.as_array().unwrap().iter().flat_map(of).collect()
}

#[test]
fn connections_end_where_the_trace_does() {
    let Some(haproxy) = program("haproxy") else { return };
    let mocks = [11, 12, 13, 14].map(mock);
    let (mut asked, mut served, mut unknown, mut disagreements) = (0, 0, 0, Vec::new());
    for seed in 0..FILES {
        let scratch = Scratch::new();
        let ready = scratch.path().join("ready.sock");
        let first = free_port();
        let ports = [first, std::iter::repeat_with(free_port).find(|&port| port != first).unwrap()];
        let text = generate(&mut Rng::with_seed(seed), &mocks, ports);
        // Listeners are opened in order, so the last one shows that all are.
        let file = scratch.write("lb/haproxy.cfg", format!("{text}frontend ready\n bind {}\n", ready.display()));
        let mut server =
            Server::start(Command::new(&haproxy).args(["-db", "-f"]).arg(file), &scratch.path().join("log"));
        assert!(server.becomes(|_| ready.exists()), "seed {seed}:\n{text}\n{}", server.log());

        for (address, port) in FRONTS.into_iter().flat_map(|address| ports.map(|port| (address, port))) {
            for name in NAMES {
                let destination = format!("{}:{port}", name.unwrap_or(address));
                let trace =
                    scratch.run(&["trace", &destination, "--address", address, "-C", "lb", "--format", "json"]).json();
                let mut expected = members(&trace["hops"], "passes");
                if expected.is_empty() {
                    expected.extend(members(&trace["hops"], "standby").first());
                }
                let reached: BTreeSet<String> = (0..CONNECTIONS).filter_map(|_| connect(address, port, name)).collect();
                asked += 1;
                served += usize::from(!reached.is_empty());
                if trace["status"] == "unknown" {
                    unknown += 1;
                } else if reached != expected.iter().map(|&member| member.to_owned()).collect() {
                    disagreements.push(format!(
                        "seed {seed}: {destination} at {address} reached {reached:?}, not {expected:?}\n{text}"
                    ));
                }
            }
        }
    }
    say(&format!(
        "haproxy: {asked} routes in {FILES} files, {served} served, {unknown} unknown ({}%), {} disagreements",
        100 * unknown / asked,
        disagreements.len()
    ));
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
