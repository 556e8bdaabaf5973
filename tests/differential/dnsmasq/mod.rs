//! The model of dnsmasq against dnsmasq.

pub mod client;
mod generate;

use std::net::{Ipv4Addr, UdpSocket};
use std::process::Command;

use generate::{ADDRESSES, DOUBTFUL, Generator, NAMES, SERVICES};
use hickory_resolver::proto::op::ResponseCode;

use crate::support::servers::{Server, free_port, program, say};
use crate::support::{Run, Scratch};

/// The last is the first to put an alias at the apex of a zone.
fn seeds() -> impl Iterator<Item = u64> {
    (0..60).chain([191])
}

/// A forwarder whose every reply is NOTIMP, so that a forwarded question can be told.
fn start_upstream() -> u16 {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = socket.local_addr().unwrap().port();
    std::thread::spawn(move || {
        let mut packet = [0; 4096];
        while let Ok((length, from)) = socket.recv_from(&mut packet) {
            (packet[2], packet[3]) = (packet[2] | 0x80, 0x84);
            let _ = socket.send_to(&packet[..length], from);
        }
    });
    port
}

/// Writes the files, and returns them as one text for a failure's message.
fn lay_out(scratch: &Scratch, seed: u64, upstream: u16) -> String {
    let mut generator =
        Generator { rng: fastrand::Rng::with_seed(seed), upstream, aliases: (0..NAMES.len() - 1).collect() };
    generator.rng.shuffle(&mut generator.aliases);
    let folder = scratch.path().display();
    let forwarder = if seed.is_multiple_of(4) { String::new() } else { format!("server=127.0.0.1#{upstream}\n") };
    let zone = if seed % 5 == 1 { "auth-server=ns.test\nauth-zone=lab.test\n" } else { "" };
    let wildcard = if seed % 2 == 1 { "cname=*.apps.lab.test,m0.lab.test\n" } else { "" };
    let filter = ["", ",*.conf", ",.bak"][generator.rng.usize(..3)];
    let head = format!(
        "no-resolv\nno-hosts\n{forwarder}{zone}{wildcard}addn-hosts={folder}/one.hosts\naddn-hosts={folder}/two.hosts\n\
         conf-dir={folder}/parts{filter}\nconf-file={folder}/more.conf\nconf-file={folder}/more.conf\n"
    );
    let files = [
        ("dnsmasq.conf", head + &generator.settings(10)),
        ("more.conf", generator.settings(3)),
        ("parts/a.conf", generator.settings(3)),
        ("parts/b.bak", generator.settings(2)),
        ("parts/c.conf~", generator.settings(2)),
        ("one.hosts", generator.hosts()),
        ("two.hosts", generator.hosts()),
    ];
    files.iter().fold(String::new(), |all, (path, text)| {
        scratch.write(path, text);
        format!("{all}[{path}]\n{text}")
    })
}

#[test]
fn answers_are_those_of_dnsmasq() {
    let Some(dnsmasq) = program("dnsmasq") else { return };
    let upstream = start_upstream();
    let (mut asked, mut unknown, mut disagreements) = (0, 0, Vec::new());
    for seed in seeds() {
        let (scratch, logs, port) = (Scratch::new(), Scratch::new(), free_port());
        let files = lay_out(&scratch, seed, upstream);
        let mut command = Command::new(&dnsmasq);
        command.arg("-dC").arg(scratch.path().join("dnsmasq.conf")).arg(format!("--port={port}"));
        command.args(["--listen-address=127.0.0.1", "--bind-interfaces", "--pid-file=", "--log-facility=-"]);
        let mut server = Server::start(&mut command, &logs.path().join("log"));
        assert!(server.becomes(|server| server.log().contains("one.hosts -")), "{}\n{files}", server.log());

        let mut wrong = String::new();
        for (record_type, names) in [("A", &NAMES[..]), ("AAAA", &NAMES), ("PTR", &ADDRESSES), ("SRV", &SERVICES)] {
            let lookups =
                scratch.run(&[&["resolve", "--format", "json", "--type", record_type], names].concat()).json();
            for (index, name) in names.iter().enumerate() {
                let reply = client::ask(port, name, record_type).unwrap();
                let status = match reply.code {
                    ResponseCode::NotImp => "unknown",
                    _ if reply.answers.is_empty() => "none",
                    _ => "answer",
                };
                let mut answers: Vec<String> = serde_json::from_value(lookups[index]["answers"].clone()).unwrap();
                answers.sort();
                if lookups[index]["status"] != status || answers != reply.answers {
                    wrong += &format!("{} but {reply:?}\n", lookups[index]);
                }
                asked += 1;
                unknown += usize::from(status == "unknown");
            }
        }
        disagreements.extend((!wrong.is_empty()).then(|| format!("seed {seed}:\n{wrong}{files}")));
    }
    assert!(disagreements.is_empty(), "{} configurations differ:\n{}", disagreements.len(), disagreements.join("\n"));
    assert!(asked >= 1000);
    say(&format!("dnsmasq: {asked} questions agree; {}% are unknown, all of them forwarded", unknown * 100 / asked));
}

#[test]
fn refusals_are_those_of_dnsmasq() {
    let Some(dnsmasq) = program("dnsmasq") else { return };
    let differs = |line: &&str| {
        let scratch = Scratch::new();
        let path = scratch.write("dnsmasq.conf", format!("{line}\nbogus-priv\nlocal=/test/\ndomain-needed\n"));
        let is_refused = Run::of(Command::new(&dnsmasq).args(["--test", "-C"]).arg(path)).status != 0;
        let report = scratch.run(&["check", "--format", "json"]).json();
        report["findings"].as_array().unwrap().iter().any(|finding| finding["rule"] == "syntax/refused") != is_refused
    };
    assert_eq!(DOUBTFUL.into_iter().filter(differs).collect::<Vec<_>>(), [""; 0]);
    say(&format!("dnsmasq: {} verdicts on files agree", DOUBTFUL.len()));
}
