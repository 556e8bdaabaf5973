//! Changes each repeated address, MAC, port and pool name of the correct examples in turn, and looks for a label on it.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use regex::Regex;

use crate::finding::Severity;
use crate::properties::examples;
use crate::testing::Lab;

const LEAST_FOUND: f64 = 0.92;
const MOST_FINDINGS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Mac,
    Address,
    Port,
    Pool,
}

/// The first group that matched is the value.
const PATTERNS: [(Kind, &str); 4] = [
    (Kind::Mac, r"(?i)\b([0-9a-f]{2}(?::[0-9a-f]{2}){5})\b"),
    (Kind::Address, r"\b((?:10|172|192)(?:\.\d{1,3}){2}\.[1-9]\d{0,2}|fd[0-9a-f]{2}:[0-9a-f:]*:[0-9a-f]+)\b"),
    (Kind::Port, r"(?:[ \]*]|\.\w+):(6443|22623|443|80|8080|8443|3128|5000)\b"),
    (Kind::Pool, r"(?:default_backend|use_backend) (\S+)"),
];

struct Slip {
    example: String,
    path: String,
    range: Range<usize>,
    kind: Kind,
    written: String,
}

/// One for each place, outside comments, of a value that the site states more than once.
fn slips(example: &str, paths: &[String], random: &mut fastrand::Rng) -> Vec<Slip> {
    let lab = Lab::example(example);
    let mut places = BTreeMap::<(Kind, String), Vec<(&String, Range<usize>)>>::new();
    for (kind, pattern) in PATTERNS.map(|(kind, pattern)| (kind, Regex::new(pattern).unwrap())) {
        for path in paths {
            let text = lab.read(path);
            for value in pattern.captures_iter(&text).map(|found| found.get(1).unwrap()) {
                if !text[..value.start()].rsplit('\n').next().unwrap().contains(['#', ';']) {
                    places.entry((kind, value.as_str().to_lowercase())).or_default().push((path, value.range()));
                }
            }
        }
    }
    let pools: Vec<&String> = places.keys().filter(|(kind, _)| *kind == Kind::Pool).map(|(_, name)| name).collect();
    let mut slips = Vec::new();
    // A pool's name is repeated by its own heading.
    for ((kind, value), own) in places.iter().filter(|((kind, _), own)| own.len() > 1 || *kind == Kind::Pool) {
        for (path, range) in own {
            let candidates = std::iter::repeat_with(|| match kind {
                Kind::Pool => pools[random.usize(..pools.len())].clone(),
                _ => format!("{}{}", &value[..value.len() - 1], random.u8(1..10)),
            });
            // A slip that gives another machine's value is a clash, which is easier to find.
            let is_new =
                |text: &String| text != value && (*kind == Kind::Pool || !places.contains_key(&(*kind, text.clone())));
            let written = candidates.take(50).find(is_new);
            let slip = |written| Slip {
                example: example.to_owned(),
                path: (*path).clone(),
                range: range.clone(),
                kind: *kind,
                written,
            };
            slips.extend(written.map(slip));
        }
    }
    slips
}

/// Whether the changed line has a label, how many findings there are, and the line.
fn outcome(slip: &Slip) -> (bool, usize, String) {
    let lab = Lab::example(&slip.example);
    let mut text = lab.read(&slip.path);
    text.replace_range(slip.range.clone(), &slip.written);
    let line = text[..slip.range.start].matches('\n').count() + 1;
    let shown = text.lines().nth(line - 1).unwrap().trim().to_owned();
    let mut findings = lab.write(&slip.path, text).check().findings;
    findings.retain(|finding| finding.severity > Severity::Note);
    let mut labels = findings.iter().flat_map(|finding| &finding.labels);
    let is_found = labels.any(|label| label.path == slip.path && (label.line..=label.end_line).contains(&line));
    let rules: Vec<_> = findings.iter().map(|finding| &finding.rule).collect();
    (
        is_found,
        findings.len(),
        format!("{}/{}:{line}: {:?} {} in `{shown:.90}` {rules:?}", slip.example, slip.path, slip.kind, slip.written),
    )
}

/// `--nocapture` prints the misses.
#[test]
fn a_slip_gets_a_label_on_its_line_and_few_findings() {
    let correct = examples().into_iter().filter(|(name, _)| !name.starts_with("broken-"));
    let all = correct.flat_map(|(name, paths)| slips(&name, &paths, &mut fastrand::Rng::with_seed(14)));
    let tried: Vec<Slip> = all.collect();
    let outcomes: Vec<_> = tried.par_iter().map(outcome).collect();
    outcomes.iter().filter(|(is_found, ..)| !is_found).for_each(|(.., line)| println!("missed {line}"));
    let found = outcomes.iter().filter(|(is_found, ..)| *is_found).count();
    println!("{found} of {} slips have a label on their line", outcomes.len());

    let noisy: Vec<_> = outcomes.iter().filter(|(_, count, _)| *count > MOST_FINDINGS).collect();
    assert!(noisy.is_empty(), "{noisy:#?}");
    assert!(outcomes.len() > 300 && found as f64 >= LEAST_FOUND * outcomes.len() as f64);
}
