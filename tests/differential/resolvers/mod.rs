//! The models of Unbound and CoreDNS against the real servers, which listen and forward on loopback alone.

mod coredns;
mod unbound;

use std::net::{Ipv4Addr, UdpSocket};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use fastrand::Rng;

use crate::dnsmasq::client;
use crate::support::Scratch;
use crate::support::servers::say;

const NAMES: [&str; 9] = [
    "lab.test",
    "api.lab.test",
    "apps.lab.test",
    "web.apps.lab.test",
    "a.b.apps.lab.test",
    "myapps.lab.test",
    "m0.lab.test",
    "m0.lab.example",
    "other.example",
];
const ADDRESSES: [&str; 4] = ["10.0.0.2", "10.0.0.3", "10.0.1.4", "fd00::2"];
const ZONE: &str =
    "$TTL 60\n@ SOA ns h 1 1 1 1 1\n@ NS ns\nns A 10.0.0.9\napi A 10.0.0.8\n*.apps A 10.0.0.7\nmyapps CNAME api\n";

/// How many configurations of each kind are tried.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("PRESHIFT_SERVER_FILES").map_or(usual, |count| count.parse().unwrap())
}

fn pick<'t>(rng: &mut Rng, choices: &[&'t str]) -> &'t str {
    choices[rng.usize(..choices.len())]
}

fn type_of(address: &str) -> &'static str {
    if address.contains(':') { "AAAA" } else { "A" }
}

/// A forwarder that knows no name, and tells of each question before it replies.
fn start_upstream() -> (u16, Receiver<()>) {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let (port, (asked, questions)) = (socket.local_addr().unwrap().port(), mpsc::channel());
    std::thread::spawn(move || {
        let mut packet = [0; 4096];
        while let Ok((length, from)) = socket.recv_from(&mut packet) {
            (packet[2], packet[3]) = (packet[2] | 0x80, 0x83);
            let _ = asked.send(());
            let _ = socket.send_to(&packet[..length], from);
        }
    });
    (port, questions)
}

#[derive(Default)]
struct Tally {
    asked: usize,
    forwarded: usize,
    /// The server settled them, and preshift did not claim to know.
    abstained: usize,
    refused: usize,
    caught: usize,
    warned: usize,
    failures: Vec<String>,
}

impl Tally {
    fn compare_answers(&mut self, scratch: &Scratch, port: u16, upstream: &Receiver<()>, text: &str) {
        let mut wrong = String::new();
        for (record_type, names) in [("A", &NAMES[..]), ("AAAA", &NAMES), ("PTR", &ADDRESSES)] {
            let ours = scratch.run(&[&["resolve", "--format", "json", "--type", record_type], names].concat()).json();
            for (index, name) in names.iter().enumerate() {
                // CoreDNS 1.8 fails some questions by giving no reply, which is not worth a long wait.
                let patience = Duration::from_millis(if ours[index]["status"] == "none" { 30 } else { 10_000 });
                let mut reply =
                    client::ask_within(patience, port, name, record_type).map(|it| it.answers).unwrap_or_default();
                reply.dedup();
                let status = match (upstream.try_iter().count(), reply.len()) {
                    (_, 1..) => "answer",
                    (1.., 0) => "unknown",
                    (0, 0) => "none",
                };
                let mut answers: Vec<String> = serde_json::from_value(ours[index]["answers"].clone()).unwrap();
                answers.sort();
                answers.dedup();
                self.asked += 1;
                self.forwarded += usize::from(status == "unknown");
                if ours[index]["status"] == "unknown" {
                    self.abstained += usize::from(status != "unknown");
                } else if ours[index]["status"] != status || answers != reply {
                    wrong += &format!("{} but {status}: {reply:?}\n", ours[index]);
                }
            }
        }
        self.failures.extend((!wrong.is_empty()).then(|| format!("{wrong}{text}")));
    }

    fn compare_verdict(&mut self, scratch: &Scratch, is_refused: bool, text: &str) {
        let report = scratch.run(&["check", "--format", "json"]);
        let findings =
            if report.stdout.is_empty() { Vec::new() } else { report.json()["findings"].as_array().unwrap().clone() };
        let has = |rule: &str| findings.iter().any(|finding| finding["rule"] == rule);
        match (is_refused, has("syntax/refused")) {
            (false, true) => self.failures.push(format!("a false error:\n{}\n{text}", findings[0])),
            (false, false) => return,
            (true, true) => self.caught += 1,
            (true, false) if has("syntax/version-dependent") => self.warned += 1,
            (true, false) => println!("silent on:\n{text}"),
        }
        self.refused += usize::from(is_refused);
    }

    fn finish(self, program: &str) {
        let Self { asked, forwarded, abstained, refused, caught, warned, failures } = self;
        assert!(failures.is_empty(), "{} configurations differ:\n{}", failures.len(), failures.join("\n"));
        say(&format!(
            "{program}: {asked} questions, {forwarded} forwarded, {abstained} more unknown, none wrong; \
             of {refused} files refused, {caught} have an error and {warned} only a warning"
        ));
        assert!(asked > 100 && abstained * 20 < asked && caught * 3 > refused);
    }
}

/// A slip of the hand. It spares the lines that keep the server on loopback.
fn with_slip(rng: &mut Rng, text: &str) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let free: Vec<usize> =
        (0..lines.len()).filter(|&at| !lines[at].contains("127.0.0.1") && lines[at].len() > 1).collect();
    let line = &mut lines[free[rng.usize(..free.len())]];
    let at = rng.usize(..line.len());
    match rng.u8(..5) {
        0 => line.truncate(at),
        1 => line.insert_str(at, pick(rng, &[" ", "\"", ".", "x", "*", ";"])),
        2 => *line = line.replacen(pick(rng, &["\"", ":", " "]), "", 1),
        _ => _ = line.remove(at),
    }
    lines.join("\n") + "\n"
}
