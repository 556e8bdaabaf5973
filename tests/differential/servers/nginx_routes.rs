//! Where nginx's stream module sends a connection.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;

use crate::haproxy::routing::{FRONTS, NAMES, connect, members, mock, pick};
use crate::support::Scratch;
use crate::support::servers::{Server, free_port, program, say, skip};

const FILES: u64 = 12;
const MODULE: &str = "/usr/lib/nginx/modules/ngx_stream_module.so";
/// Enough for round robin to visit every member of the largest pool twice.
const CONNECTIONS: usize = 12;

fn generate(random: &mut Rng, mocks: &[SocketAddr], ports: [u16; 2]) -> String {
    let mut text = String::new();
    for index in 0..3 {
        writeln!(text, "upstream u{index} {{\n server {};", mocks[index]).unwrap();
        for _ in 0..random.usize(0..=2) {
            let (before, mock) = (pick(random, &["", "", "", "# "]), mocks[random.usize(3..mocks.len())]);
            let parameter = pick(random, &["", "", " weight=2", " backup", " down", " max_fails=2"]);
            writeln!(text, " {before}server {mock}{parameter};").unwrap();
        }
        text += "}\n";
    }
    let mut keys =
        ["api.one.test", "*.apps.two.test", "*.two.test", ".one.test", "web.*", "~^api\\.", "~*^WEB", "default"];
    random.shuffle(&mut keys);
    writeln!(text, "map $ssl_preread_server_name $name {{ {}", pick(random, &["hostnames;", "hostnames;", ""]))
        .unwrap();
    for key in &keys[..random.usize(1..=5)] {
        writeln!(text, " {key} u{};", random.u8(..3)).unwrap();
    }
    let [one, two] = ports;
    writeln!(text, "}}\nmap $server_port $port {{ {one} u0; default u1; }}").unwrap();
    text += "map $server_addr $address { 127.0.0.2 u2; default u0; }\n";
    text += pick(random, &["", "ssl_preread on;\n"]);
    let listens = [
        format!("listen 127.0.0.1:{one};"),
        format!("listen 127.0.0.2:{one}; listen 127.0.0.2:{two};"),
        format!("listen 127.0.0.1:{two}{};", pick(random, &["", "", " udp"])),
    ];
    for listen in listens {
        let direct = mocks[3].to_string();
        let target = pick(random, &["u0", "u1", "$name", "$name", "$name", "$port", "$address", &direct]);
        let preread = pick(random, &["", "ssl_preread on;", "ssl_preread on;", "ssl_preread off;"]);
        writeln!(text, "server {{ {listen} {preread} proxy_pass {target}; }}").unwrap();
    }
    text
}

#[test]
fn connections_end_where_the_trace_does() {
    let Some(nginx) = program("nginx") else { return };
    if !Path::new(MODULE).is_file() {
        return skip("nginx's stream module is not installed");
    }
    let mocks = [11, 12, 13, 14, 15].map(mock);
    let (mut asked, mut served, mut unknown, mut disagreements) = (0, 0, 0, Vec::new());
    for seed in 0..FILES {
        let (scratch, first) = (Scratch::new(), free_port());
        let ports = [first, std::iter::repeat_with(free_port).find(|&port| port != first).unwrap()];
        let text = generate(&mut Rng::with_seed(seed), &mocks, ports);
        let main = format!("load_module {MODULE};\ndaemon off;\nmaster_process off;\npid nginx.pid;\nevents {{}}\n");
        let file = scratch.write("lb/nginx.conf", format!("{main}stream {{\n{text}}}\n"));
        let mut command = Command::new(&nginx);
        command.args(["-e", "stderr", "-p"]).arg(scratch.path()).arg("-c").arg(file);
        let mut server = Server::start(&mut command, &scratch.path().join("log"));
        // The file is written once every port is open.
        let is_up = server.becomes(|_| scratch.path().join("nginx.pid").exists());
        assert!(is_up, "seed {seed}:\n{text}\n{}", server.log());

        for (address, port) in FRONTS.into_iter().flat_map(|address| ports.map(|port| (address, port))) {
            for name in NAMES {
                let destination = format!("{}:{port}", name.unwrap_or(address));
                let trace =
                    scratch.run(&["trace", &destination, "--address", address, "-C", "lb", "--format", "json"]).json();
                let expected: BTreeSet<_> = members(&trace["hops"], "passes").into_iter().map(str::to_owned).collect();
                let reached: BTreeSet<String> = (0..CONNECTIONS).filter_map(|_| connect(address, port, name)).collect();
                asked += 1;
                served += usize::from(!reached.is_empty());
                if trace["status"] == "unknown" {
                    unknown += 1;
                } else if reached != expected {
                    disagreements.push(format!(
                        "seed {seed}: {destination} at {address} reached {reached:?}, not {expected:?}\n{text}"
                    ));
                }
            }
        }
    }
    let wrong = disagreements.len();
    say(&format!("nginx: {asked} routes in {FILES} files, {served} served, {unknown} unknown, {wrong} disagreements"));
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
