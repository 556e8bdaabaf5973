use std::path::Path;
use std::process::Command;

use fastrand::Rng;

use super::{ADDRESSES, NAMES, Tally, ZONE, pick, seeds, start_upstream, with_slip};
use crate::support::Scratch;
use crate::support::servers::{Server, free_port, program};

const PATTERNS: [&str; 6] = [
    r"^.+\.apps\.lab\.test\.$",
    r"^[^.]+\.apps\.lab\.test\.$",
    r"apps\.lab\.test$",
    r".*.apps.lab.test",
    r"^(api|m0)[.]lab[.]test[.]$",
    r#""^(?P<host>\w+)\.lab\.""#,
];

fn entries(rng: &mut Rng) -> String {
    (0..3)
        .map(|_| format!("{} {} {}\n", pick(rng, &ADDRESSES), pick(rng, &NAMES), pick(rng, &["", "m0.lab.test"])))
        .collect()
}

fn plugins(rng: &mut Rng, upstream: u16) -> String {
    let fall = |rng: &mut Rng| pick(rng, &["", "fallthrough\n", "fallthrough\n", "fallthrough apps.lab.test\n"]);
    let zones = |rng: &mut Rng| pick(rng, &["", "", "lab.test", "apps.lab.test.", "lab.test example"]);
    let mut all = vec!["import local\n".to_owned()];
    if rng.u8(..4) > 0 {
        let (file, reverse) = (pick(rng, &["lab.hosts", "/dev/null"]), pick(rng, &["", "", "no_reverse\n"]));
        all.push(format!("hosts {file} {} {{\n{}{reverse}{}}}\n", zones(rng), entries(rng), fall(rng)));
    }
    for _ in 0..rng.u8(..3) {
        let pattern = if rng.u8(..4) > 0 { format!("match {}\n", pick(rng, &PATTERNS)) } else { String::new() };
        let (kind, answer) = [
            ("A", "answer \"{{ .Name }} 60 IN A 10.0.0.5\""),
            ("A", "answer \"{{.Name}} IN {{ .Type }} 10.0.0.6\""),
            ("AAAA", "answer \"{{ .Name }} 60 IN AAAA fd00::5\""),
            ("ANY", "rcode NXDOMAIN"),
        ][rng.usize(..4)];
        all.push(format!("template IN {kind} {} {{\n{pattern}{answer}\n{}}}\n", zones(rng), fall(rng)));
    }
    let zone = ["", "", "file db.lab.test lab.test\n", "auto lab.test {\ndirectory .\n}\n"];
    let rewrite = [
        "rewrite name myapps.lab.test api.lab.test\n",
        "rewrite name suffix .lab.example .lab.test\n",
        "rewrite stop {\nname regex (.*)\\.apps\\.lab\\.test m0.lab.test\n}\n",
    ];
    all.push(pick(rng, &zone).to_owned());
    all.extend((rng.u8(..3) == 0).then(|| pick(rng, &rewrite).to_owned()));
    all.extend(rng.bool().then(|| format!("forward {} 127.0.0.1:{upstream}\n", pick(rng, &[".", ".", "lab.test"]))));
    rng.shuffle(&mut all);
    all.concat()
}

/// None if it refuses its files.
fn start(coredns: &Path, scratch: &Scratch, log: &Path, port: u16) -> Option<Server> {
    let mut command = Command::new(coredns);
    let mut server = Server::start(command.current_dir(scratch.path()).args(["-dns.port", &port.to_string()]), log);
    server.becomes(|server| server.log().contains("CoreDNS-")).then_some(server)
}

#[test]
fn answers_and_refusals_are_those_of_coredns() {
    let Some(coredns) = program("coredns") else { return };
    let (upstream, questions) = start_upstream();
    let mut tally = Tally::default();
    for seed in seeds(10) {
        let (mut rng, scratch, outside) = (Rng::with_seed(seed), Scratch::new(), Scratch::new());
        let mut keys = [".", "lab.test, 10.0.0.0/24", "apps.lab.test.", "example 10.in-addr.arpa"];
        rng.shuffle(&mut keys[usize::from(seed % 3 > 0)..]);
        let bodies: Vec<String> = (0..rng.usize(1..4)).map(|_| plugins(&mut rng, upstream)).collect();
        let corefile = |bodies: &[String]| {
            let blocks = keys.iter().zip(bodies).map(|(keys, body)| format!("{keys} {{\nbind 127.0.0.1\n{body}}}\n"));
            format!("(local) {{\nerrors\n}}\n{}", blocks.collect::<String>())
        };
        let (text, hosts, log) = (corefile(&bodies), entries(&mut rng), outside.path().join("log"));
        scratch.write("lab.hosts", &hosts);
        scratch.write("db.lab.test", if text.contains("file db") || text.contains("auto") { ZONE } else { "" });
        scratch.write("Corefile", &text);
        let (text, port) = (format!("seed {seed}:\n{text}[lab.hosts]\n{hosts}"), free_port());
        let server = start(&coredns, &scratch, &log, port).unwrap_or_else(|| panic!("{text}"));
        tally.compare_verdict(&scratch, false, &text);
        if ["hosts", "template", "file db", "auto"].iter().any(|plugin| bodies.concat().contains(plugin)) {
            tally.compare_answers(&scratch, port, &questions, &text);
        }
        drop(server);
        // Only plugins slip, and no question is asked of the result.
        for _ in 0..2 {
            let slipped = corefile(&[with_slip(&mut rng, &bodies[0])]);
            scratch.write("Corefile", &slipped);
            tally.compare_verdict(&scratch, start(&coredns, &scratch, &log, free_port()).is_none(), &slipped);
        }
    }
    tally.finish("CoreDNS");
}
