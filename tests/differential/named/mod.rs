//! The model of BIND against named itself, on loopback and with no upstream.

mod generate;

use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use hickory_resolver::proto::op::ResponseCode;
use serde_json::Value;

use crate::dnsmasq::client;
use crate::support::Scratch;
use crate::support::servers::{Server, free_port, program, say};

const SITES: u64 = 10;
const QUESTIONS_OF_EACH_TYPE: usize = 50;

fn options(site: &Scratch, port: u16) -> String {
    format!(
        "options {{ directory \"{}\"; pid-file none; session-keyfile none; recursion no; notify no;\n\
         dnssec-validation no; listen-on port {port} {{ 127.0.0.1; }}; listen-on-v6 {{ none; }}; }};\ncontrols {{ }};\n",
        site.path().display()
    )
}

fn declaration(zone: &str, file: &str, extra: &str) -> String {
    format!("zone \"{zone}\" {{ type primary; file \"{file}\"; {extra}}};\n")
}

/// The log lies outside the site, where preshift does not see it.
fn start(named: &Path, site: &Scratch, logs: &Scratch) -> Server {
    let mut command = Command::new(named);
    command.args(["-g", "-n", "1", "-c"]).arg(site.path().join("named.conf"));
    let mut server = Server::start(&mut command, &logs.path().join("log"));
    let is_running = server.becomes(|server| server.log().lines().any(|line| line.ends_with(" running")));
    assert!(is_running, "{}", server.log());
    server
}

/// The files in which preshift finds something that named refuses.
fn refused_files(site: &Scratch) -> Vec<String> {
    let report = site.run(&["check", "--format", "json"]).json();
    let refusals = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "syntax/refused");
    refusals.map(|finding| finding["labels"][0]["path"].as_str().unwrap().to_owned()).collect()
}

fn random_site(rng: &mut Rng, port: u16) -> Scratch {
    let site = Scratch::new();
    let views = if rng.bool() { 3 } else { 1 };
    let mut declarations = String::new();
    site.write("part", "@ A 10.0.3.1\nm1 A 10.0.3.2\n");
    for view in 0..views {
        let mut zones = String::new();
        for zone in generate::ZONES {
            if zone != "ocp.x.test" || rng.bool() {
                let file = format!("{view}-{zone}.zone");
                site.write(&file, generate::zone(rng, zone, "part"));
                zones += &declaration(zone, &file, "");
            }
        }
        let clients = if view == views - 1 { "any;".to_owned() } else { generate::clients(rng) };
        declarations +=
            &if views == 1 { zones } else { format!("view v{view} {{ match-clients {{ {clients} }};\n{zones}}};\n") };
    }
    let zones = site.write("zones.conf", declarations);
    site.write("named.conf", format!("{}{}include \"{}\";\n", generate::ACLS, options(&site, port), zones.display()));
    site
}

fn random_question(rng: &mut Rng, record_type: &str) -> String {
    let zone = generate::forward_zone(rng);
    match rng.u8(..12) {
        _ if record_type == "PTR" => format!("10.0.{}.{}", rng.u8(..3), rng.u8(1..9)),
        0 => format!("{}.{zone}.{zone}", generate::name(rng)),
        1 => format!("{}.{zone}", ["keep", "sub.sub", "m1.sub.sub", "n03.m1", "m1.apps.ocp"][rng.usize(..5)]),
        2 | 3 => format!("deep.{}.{zone}", generate::name(rng)),
        _ => format!("{}.{zone}", generate::name(rng)),
    }
}

#[test]
fn named_answers_as_the_model_does() {
    let Some(named) = program("named") else { return };
    let (mut asked, mut answered, mut unknown, mut disagreements) = (0, 0, 0, Vec::new());
    for seed in 0..SITES {
        let (mut rng, port, logs) = (Rng::with_seed(seed), free_port(), Scratch::new());
        let site = random_site(&mut rng, port);
        let server = start(&named, &site, &logs);
        let has_dead_zone = server.log().contains("not loaded due to errors");
        assert_eq!(!refused_files(&site).is_empty(), has_dead_zone, "seed {seed}:\n{}", server.log());
        for record_type in ["A", "A", "AAAA", "PTR", "SRV"] {
            let names: Vec<_> = (0..QUESTIONS_OF_EACH_TYPE).map(|_| random_question(&mut rng, record_type)).collect();
            let mut arguments = vec!["resolve", "--format", "json", "--client", "127.0.0.1", "--type", record_type];
            arguments.extend(names.iter().map(String::as_str));
            for (name, ours) in names.iter().zip(site.run(&arguments).json().as_array().unwrap()) {
                let real = client::ask(port, name, record_type).expect("named answers");
                let mut answers: Vec<&str> =
                    ours["answers"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
                answers.sort_unstable();
                // A dead zone is a finding, and an alias that loops is an absence.
                let is_dead = real.code == ResponseCode::ServFail && has_dead_zone;
                if (answers != real.answers && !is_dead)
                    || (ours["status"] == "none" && real.code == ResponseCode::Refused)
                {
                    disagreements.push(format!("seed {seed}: {ours}, but named says {} {:?}", real.code, real.answers));
                }
                // Only a dead zone, a referral or a name outside all zones may leave us in doubt.
                if ours["status"] == "unknown" && real.code == ResponseCode::NXDomain {
                    disagreements.push(format!("seed {seed}: {ours}, but named knows that there is no such name"));
                }
                asked += 1;
                answered += usize::from(ours["status"] == "answer");
                unknown += usize::from(ours["status"] == "unknown");
            }
        }
    }
    say(&format!(
        "named: {asked} questions, {answered} answered, {:.1}% unknown, {} disagreements",
        100.0 * unknown as f64 / f64::from(asked),
        disagreements.len()
    ));
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    assert!(answered > 500, "too few questions meet a record");
}

#[test]
fn named_loads_the_zones_that_the_model_accepts() {
    let Some(named) = program("named") else { return };
    let (site, logs, port) = (Scratch::new(), Scratch::new(), free_port());
    let mut zones = Vec::new();
    let whole = generate::DOUBTFUL_LINES.iter().map(|line| format!("{}{line}\n", generate::HEAD));
    let unended = format!("{}$GENERATE 1-2 q$ A 10.0.0.$", generate::HEAD);
    let odd = [unended, "@ SOA a. b. 1 1 1 1 1\n".to_owned(), format!("\u{FEFF}{}", generate::HEAD)];
    let mut config = options(&site, port);
    for text in whole.chain(odd) {
        for (domain, extra) in [("test", ""), ("10.in-addr.arpa", ""), ("test", "check-names ignore; ")] {
            let zone = format!("z{}.{domain}", zones.len());
            site.write(&zone, &text);
            config += &declaration(&zone, &zone, extra);
            zones.push((zone, text.clone()));
        }
    }
    site.write("named.conf", config);
    let (log, refused) = (start(&named, &site, &logs).log(), refused_files(&site));
    let differs =
        |(zone, _): &&(String, String)| log.contains(&format!("zone {zone}/IN: loaded")) == refused.contains(zone);
    let disagreements: Vec<_> = zones.iter().filter(differs).collect();
    say(&format!("named: {} zones, {} refused, {} disagreements", zones.len(), refused.len(), disagreements.len()));
    assert!(disagreements.is_empty(), "{disagreements:#?}");
}

#[test]
fn named_accepts_the_configurations_that_the_model_accepts() {
    let Some(checker) = program("named-checkconf") else { return };
    for statement in generate::DOUBTFUL_STATEMENTS {
        let site = Scratch::new();
        let path = site.write("named.conf", format!("{}{statement}\n", options(&site, 53)));
        let is_accepted = Command::new(&checker).arg(path).output().unwrap().status.success();
        assert_eq!(refused_files(&site).is_empty(), is_accepted, "{statement}");
    }
}
