//! One slip in a correct example, and then `--fix`: it invents nothing, and the real programs accept what it writes.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;

use crate::support::servers::{program, say};
use crate::support::{Run, Scratch};

const ROUNDS: &str = "PRESHIFT_SLIPS";
const USUAL_ROUNDS: u64 = 60;

const EXAMPLES: [&str; 9] = [
    "upi-dnsmasq",
    "upi-bind",
    "upi-bind",
    "upi-static",
    "agent-none",
    "agent-vip",
    "ipi-baremetal",
    "okd-3.11",
    "dual-stack",
];

const PROXY: &str = "proxy:\n  httpsProxy: http://proxy.acme.test:3128\n  noProxy: .prod.acme.test,10.30.0.0/24\n";

/// An address, a MAC, a port, a name and a pool.
static SLIPPERY: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        r"\b(\d+\.\d+\.\d+\.\d+)\b",
        r"\b((?:[0-9a-f]{2}:){5}[0-9a-f]{2})\b",
        r":(6443|22623|443|80)\b",
        r"\b((?:api|apps|master|worker|cp|app|bootstrap|lab|prod|acme|example)[a-z0-9-]*)\b",
        r"_backend (\S+)",
    ]
    .map(|pattern| Regex::new(pattern).unwrap())
});

type Files = BTreeMap<String, String>;

fn files(scratch: &Scratch) -> Files {
    let walk = ignore::WalkBuilder::new(scratch.path()).standard_filters(false).build().map(Result::unwrap);
    let paths = walk.filter(|entry| entry.path().is_file());
    let paths = paths.map(|entry| entry.path().strip_prefix(scratch.path()).unwrap().to_str().unwrap().to_owned());
    paths.map(|path| (path.clone(), scratch.read(&path))).collect()
}

/// Drops a line, or changes a value by one character or into another of its kind.
fn slip(random: &mut Rng, text: &str) -> Option<String> {
    let Some(kind) = SLIPPERY.get(random.usize(..SLIPPERY.len() + 3)) else {
        let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
        lines.remove(random.usize(..lines.len()));
        return Some(lines.concat());
    };
    let found: Vec<_> = kind.captures_iter(text).filter_map(|found| found.get(1)).collect();
    let (old, other) = (random.choice(&found)?, random.choice(&found)?.as_str());
    let (most, last) = old.as_str().split_at(old.len() - 1);
    let letter = if last.as_bytes()[0].is_ascii_digit() { random.digit(10) } else { random.lowercase() };
    let new = if random.bool() { other.to_owned() } else { format!("{most}{letter}") };
    (new != old.as_str()).then(|| format!("{}{new}{}", &text[..old.start()], &text[old.end()..]))
}

/// Each member with its pool, each record and each exception, however it is written.
fn statements(files: &Files) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    for text in files.values() {
        let mut section = "";
        for line in text.lines().filter(|line| !line.contains("SOA")) {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["listen" | "backend", name] => section = name,
                ["server", _, endpoint, ..] => all.extend([format!("{section} {endpoint}")]),
                ["noProxy:", list] => all.extend(list.split(',').map(|entry| format!("exempt {entry}"))),
                [owner, kind @ ("A" | "PTR"), data] => {
                    let owner = owner.trim_end_matches(".acme.test.").trim_end_matches(".0.30.10.in-addr.arpa.");
                    all.insert(format!("{owner} {kind} {data}"));
                }
                [address, ref names @ ..] if address.parse::<std::net::IpAddr>().is_ok() => {
                    all.extend(names.iter().map(|name| format!("{name} {address}")));
                }
                [setting] if setting.starts_with("host-record=") => {
                    let parts = setting["host-record=".len()..].split(',');
                    let (addresses, names): (Vec<_>, Vec<_>) =
                        parts.partition(|part| part.parse::<std::net::IpAddr>().is_ok());
                    for address in addresses {
                        all.extend(names.iter().map(|name| format!("{name} {address}")));
                    }
                }
                ref words => all.extend([words.join(" ")]),
            }
        }
    }
    all
}

/// None if the file is for no program that is installed.
fn is_accepted(scratch: &Scratch, path: &str) -> Option<bool> {
    let (name, arguments) = match path.rsplit('/').next()? {
        // Members' names are not to be looked up.
        "haproxy.cfg" => {
            let text = scratch.read(path).replacen("defaults\n", "defaults\n    default-server init-addr none\n", 1);
            let copy = Scratch::new();
            let run = Run::of(Command::new(program("haproxy")?).args(["-c", "-f"]).arg(copy.write("lb.cfg", text)));
            return Some(run.status != 1);
        }
        "dnsmasq.conf" => ("dnsmasq", vec!["--test", "-C"]),
        "acme.test.zone" => ("named-checkzone", vec!["-i", "local", "acme.test"]),
        "10.30.0.zone" => ("named-checkzone", vec!["-i", "local", "0.30.10.in-addr.arpa"]),
        _ => return None,
    };
    Some(Run::of(Command::new(program(name)?).current_dir(scratch.path()).args(arguments).arg(path)).status == 0)
}

#[test]
fn a_repair_invents_nothing_and_is_accepted() {
    let rounds = std::env::var(ROUNDS).map_or(USUAL_ROUNDS, |rounds| rounds.parse().unwrap());
    let (mut repaired, mut faults) = (0, Vec::new());
    for seed in 0..rounds {
        let mut random = Rng::with_seed(seed);
        let example = EXAMPLES[random.usize(..EXAMPLES.len())];
        let scratch = Scratch::example(example);
        if example == "upi-bind" && random.bool() {
            scratch.write("install-config.yaml", scratch.read("install-config.yaml") + PROXY);
        }
        let original = files(&scratch);
        let (path, text) = std::iter::repeat_with(|| {
            // A longer file has more room for a slip.
            let places: Vec<_> = original.iter().flat_map(|file| file.1.lines().map(move |_| file)).collect();
            let (path, text) = places[random.usize(..places.len())];
            Some((path, slip(&mut random, text)?))
        })
        .find_map(|slipped| slipped)
        .unwrap();
        scratch.write(path, &text);
        let slipped = files(&scratch);
        let run = scratch.run(&["check", "--fix", "--format", "concise"]);
        let fixed = files(&scratch);
        assert!(run.status < 2 && fixed.keys().eq(original.keys()), "seed {seed}: {run:#?}");
        if fixed == slipped {
            continue;
        }
        repaired += 1;
        let (known, given) = (statements(&original), statements(&slipped));
        let invented: Vec<_> =
            statements(&fixed).into_iter().filter(|it| !known.contains(it) && !given.contains(it)).collect();
        let changed = fixed.keys().filter(|path| fixed[*path] != slipped[*path]);
        let refused: Vec<_> = changed.filter(|path| is_accepted(&scratch, path) == Some(false)).collect();
        if !invented.is_empty() || !refused.is_empty() {
            let slip: Vec<_> = known.symmetric_difference(&given).collect();
            faults.push(format!("seed {seed}, {example}/{path}, {slip:?}: invented {invented:?}, refused {refused:?}"));
        }
    }
    say(&format!("repairs: {rounds} slips, {repaired} repaired, {} wrongly", faults.len()));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(repaired > 0, "no slip was repaired");
}
