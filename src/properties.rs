//! What holds for any input, tried on seeded mutations of every example.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::check::Report;
use crate::testing::Lab;

/// Text that means something to some reader, or that trips careless slicing.
const PIECES: [&str; 32] = [
    "\n",
    "\r\n",
    "\t",
    " ",
    "#",
    ";",
    ",",
    ":",
    "/",
    ".",
    "=",
    "\"",
    "'",
    "{",
    "}",
    "[",
    "]",
    "(",
    "\\",
    "$",
    "*",
    "-",
    "é",
    "\u{A0}",
    "“",
    "{{ x }}",
    "<x>",
    "‹x›",
    "0",
    "99999999999999999999",
    "::",
    "\u{FEFF}",
];

/// Each example's name, with the paths of its files.
pub fn examples() -> Vec<(String, Vec<String>)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let mut names: Vec<String> = root
        .read_dir()
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_dir())
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect();
    names.retain(|name| name != "policies");
    names.sort();
    let paths = |name: &String| {
        let folder = root.join(name);
        let files = ignore::WalkBuilder::new(&folder)
            .standard_filters(false)
            .sort_by_file_path(Path::cmp)
            .build()
            .map(Result::unwrap);
        let files = files.filter(|entry| entry.path().is_file() && entry.file_name() != "preshift.toml");
        files.map(|entry| entry.path().strip_prefix(&folder).unwrap().to_str().unwrap().to_owned()).collect()
    };
    names.into_iter().map(|name| (name.clone(), paths(&name))).collect()
}

fn verdict(report: &Report) -> Vec<(String, &'static str, &str)> {
    let mut verdict: Vec<_> = report
        .findings
        .iter()
        .map(|finding| (finding.rule.clone(), finding.severity.name(), finding.message.as_str()))
        .collect();
    verdict.sort_unstable();
    verdict
}

/// Asserts that no seeded damage to one file causes a panic, or a label outside its file.
pub fn survives_damage(lab: &Lab, path: &str, seed: u64, cases: u32) {
    let cases = std::env::var("PRESHIFT_MUTATIONS").map_or(cases, |cases| cases.parse().unwrap());
    let edit =
        (any::<prop::sample::Index>(), 0..12_usize, prop::option::weighted(0.8, prop::sample::select(&PIECES[..])));
    let config = Config { cases, rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&prop::collection::vec(edit, 1..5), |edits| {
        let mut text = lab.read(path);
        for (place, removed, piece) in edits {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + removed), piece.unwrap_or_default());
        }
        let damaged = lab.clone().write(path, text);
        for label in damaged.check().findings.iter().flat_map(|finding| &finding.labels) {
            let text = damaged.read(&label.path);
            let width = text.split('\n').nth(label.line - 1).map(|line| line.chars().count());
            prop_assert!(width.is_some_and(|width| label.column <= width + 2), "{label:?}");
            prop_assert!(label.excerpt.line.get(label.excerpt.marked.clone()).is_some(), "{label:?}");
        }
        Ok(())
    });
    assert!(outcome.is_ok(), "{path}, seed {seed}: {}", outcome.unwrap_err());
}

#[test]
fn no_damage_causes_a_panic_or_a_label_outside_its_file() {
    for (seed, (name, paths)) in (0..).zip(examples()) {
        let lab = Lab::example(&name);
        (0..).zip(&paths).for_each(|(offset, path)| survives_damage(&lab, path, 1000 * seed + offset, 6));
    }
}

#[test]
fn no_damage_to_an_appliances_file_causes_a_panic() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/appliances");
    for (seed, name) in (0..).zip(["as3.json", "bigip.conf", "opnsense.xml", "pfsense.xml"]) {
        let lab = Lab::dnsmasq().remove("haproxy.cfg").write(name, std::fs::read(folder.join(name)).unwrap());
        survives_damage(&lab, name, seed, 12);
    }
}

#[test]
fn comments_and_line_ends_change_no_verdict() {
    for (name, paths) in examples() {
        let lab = Lab::example(&name);
        let saved_otherwise = paths.iter().fold(lab.clone(), |lab, path| {
            let text = lab.read(path);
            let is_zone = text.contains("SOA");
            let takes_comments = !text.starts_with(['<', '{', '-']) && !path.ends_with("hostname");
            let comment = if !takes_comments {
                ""
            } else if is_zone {
                "; café\n\n"
            } else {
                "# café\n\n"
            };
            // A shell, and so an ifcfg file, takes a carriage return as part of the value.
            let takes_crlf = is_zone
                || [".yaml", ".yml", ".cfg", ".hosts", "dnsmasq.conf", "named.conf", "dhcpd.conf"]
                    .iter()
                    .any(|ending| path.ends_with(ending));
            let text = format!("{comment}{text}");
            lab.write(path, if takes_crlf { text.replace('\n', "\r\n") } else { text })
        });
        assert_eq!(verdict(&saved_otherwise.check()), verdict(&lab.check()), "{name}");
    }
}

#[test]
fn the_order_of_files_changes_no_verdict() {
    let mut random = fastrand::Rng::with_seed(7);
    for name in ["upi-dnsmasq", "broken-missing-bootstrap", "broken-underscore-hostnames", "agent-vip"] {
        let (lab, paths) = (Lab::example(name), examples().into_iter().find(|(own, _)| own == name).unwrap().1);
        for _ in 0..4 {
            // Files are read in the order of their paths, and recognised under any name.
            let renamed = paths.iter().filter(|path| !path.contains("hosts")).fold(lab.clone(), |lab, path| {
                let text = lab.read(path);
                lab.remove(path).write(&format!("{}{}.txt", random.lowercase(), random.u32(..)), text)
            });
            assert_eq!(verdict(&renamed.check()), verdict(&lab.check()), "{name}");
        }
    }
}
