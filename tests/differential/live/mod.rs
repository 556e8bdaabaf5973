//! `--live` against real servers, whose deployed configuration may differ from the files.

mod hosts;
mod names;
mod network;
mod ports;

use std::net::{TcpListener, UdpSocket};
use std::process::Command;

use crate::support::servers::Server;
use crate::support::{Run, Scratch};
use network::isolated;

const API: &str = "api.lab.example.test";
const API_INT: &str = "api-int.lab.example.test";

fn files() -> Scratch {
    Scratch::example("upi-dnsmasq")
}

fn install_config_alone() -> Scratch {
    let folder = Scratch::new();
    folder.write("install-config.yaml", files().read("install-config.yaml"));
    folder
}

/// Starts the example's servers, after each `(file, old, new)` is replaced.
fn deploy(changes: &[(&str, &str, &str)]) -> (Server, Server, Scratch) {
    let folder = files();
    changes.iter().for_each(|(file, old, new)| folder.replace(file, old, new));
    (network::dnsmasq(&folder), network::haproxy(&folder), folder)
}

/// Each finding as `severity rule: message`.
#[derive(Debug)]
struct Findings(Vec<String>);

fn check(folder: &Scratch, more: &[&str]) -> Findings {
    let usual = ["check", "--live", "--notes", "--format=json", "--openshift-version=4.18"];
    let report = folder.run(&[&usual, more].concat()).json();
    let findings = report["findings"].as_array().unwrap().iter().map(|finding| {
        let [severity, rule, message] = ["severity", "rule", "message"].map(|key| finding[key].as_str().unwrap());
        format!("{severity} {rule}: {message}")
    });
    Findings(findings.collect())
}

impl Findings {
    /// Asserts that each error and warning holds one of these texts, and each text is in one of them.
    #[track_caller]
    fn are(&self, texts: &[&str]) -> &Self {
        let loud = self.0.iter().filter(|finding| !finding.starts_with("note"));
        assert_eq!(loud.count(), texts.len(), "{self:#?}");
        texts.iter().fold(self, |findings, text| findings.say(text))
    }

    #[track_caller]
    fn say(&self, text: &str) -> &Self {
        assert!(self.0.iter().any(|finding| finding.contains(text)), "nothing says {text:?}: {self:#?}");
        self
    }
}

#[test]
fn the_faithful_deployment_is_clean_before_the_install() {
    isolated(|| {
        let _servers = deploy(&[]);
        check(&files(), &[]).are(&[]).say("port 6443 on 10.10.0.2 (connected").say("no member is up");
        check(&install_config_alone(), &["--dns-server=10.10.0.2"]).are(&[]);
    });
}

#[test]
fn nothing_is_sent_without_live_or_in_a_dry_run() {
    isolated(|| {
        let (dns, api) = (UdpSocket::bind("10.10.0.2:53").unwrap(), TcpListener::bind("10.10.0.2:6443").unwrap());
        let (folder, counters) = (files(), || std::fs::read_to_string("/proc/thread-self/net/snmp").unwrap());
        let before = counters();
        assert_eq!(folder.run(&["check"]).status, 0);
        assert_eq!(folder.run(&["trace", "api.lab.example.test:6443"]).status, 0);
        let listed = folder.run(&["check", "--live", "--dry-run"]).stdout;
        for probe in ["ask name server 10.10.0.2 for A api-int.", "PTR 9.0.10.10.", "10.10.0.9:22623", "HEAD /config/"]
        {
            assert!(listed.contains(probe), "{probe} is not in {listed}");
        }
        assert_eq!(counters(), before, "the namespace saw a packet");
        dns.set_nonblocking(true).and(api.set_nonblocking(true)).unwrap();
        assert!(dns.recv(&mut [0; 512]).is_err() && api.accept().is_err());
        folder.run(&["check", "--live", "--timeout=200ms"]);
        assert!(dns.recv(&mut [0; 512]).is_ok() && api.accept().is_ok() && counters() != before);
    });
}

#[test]
fn a_trace_follows_the_network_too() {
    isolated(|| {
        let _servers = deploy(&[("haproxy.cfg", "    server master", "#"); 3]);
        let trace = || files().run(&["trace", "--live", "api.lab.example.test:6443"]);
        assert_eq!(trace().status, 1);
        network::web("10.10.0.9:6443", Some(&network::identity(&[API])), |_| 200);
        let run = trace();
        assert_eq!(run.status, 0, "{run:#?}");
        for text in ["from name server 10.10.0.2", "10.10.0.2:6443, connected, cert", "live: connection refused"] {
            assert!(run.stdout.contains(text), "{text} is not in {}", run.stdout);
        }
    });
}

#[test]
fn a_trace_fails_on_a_wrong_certificate_or_a_503() {
    isolated(|| {
        let _servers = deploy(&[("haproxy.cfg", "server worker1 10.10.0.21:443", "#")]);
        let own = network::identity(&["shop.apps.lab.example.test", "down.apps.lab.example.test"]);
        network::web("10.10.0.20:443", Some(&own), |head| if head.contains("Host: down.") { 503 } else { 403 });
        for (route, status, text) in [
            ("shop", 0, "GET / gives 403"),
            ("down", 1, "GET / gives 503"),
            ("other", 1, "not other.apps.lab.example.test"),
        ] {
            let run = files().run(&["trace", "--live", &format!("{route}.apps.lab.example.test:443")]);
            assert!(run.status == status && run.stdout.contains(text), "{run:#?}");
        }
    });
}

#[test]
fn a_low_limit_on_open_files_changes_no_finding() {
    isolated(|| {
        let (_servers, folder) = (deploy(&[]), files());
        // Questions to a silent server hold their sockets longest.
        let _silent = UdpSocket::bind("10.10.0.3:53").unwrap();
        let limited = |limit: u32| {
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("ulimit -n {limit} && exec \"$@\""), "sh", env!("CARGO_BIN_EXE_preshift")]);
            shell.args([
                "check",
                "--live",
                "--notes",
                "--timeout=1",
                "--dns-server=10.10.0.3",
                "--dns-server=10.10.0.2",
            ]);
            Run::of(shell.current_dir(folder.path()))
        };
        let (roomy, tight) = (limited(512), limited(40));
        assert!(roomy.stdout.contains("10.10.0.3 does not answer: timed out"), "{roomy:#?}");
        assert_eq!((tight.status, tight.stdout), (roomy.status, roomy.stdout));
        let starved = limited(4);
        assert!(starved.status == 2 && starved.stderr.contains("cannot start the probes"), "{starved:#?}");
    });
}
