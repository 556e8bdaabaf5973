//! Seeded random zones and configurations.

use fastrand::Rng;

pub const ZONES: [&str; 4] = ["x.test", "ocp.x.test", "y.test", "0.10.in-addr.arpa"];
const LABELS: [&str; 6] = ["api", "apps", "ocp", "m1", "n03", "sub"];
pub const HEAD: &str =
    "@ IN SOA ns.other.test. root.other.test. (\n  7 ; serial\n  1h 15m 1w 60 )\n  NS ns.other.test.\n";

/// Lines that kill a zone, and lines that only look as if they did.
pub const DOUBTFUL_LINES: &[&str] = &[
    "# a note",
    "// a note",
    "### a note ###",
    "q A 10.0.0.1 # a note",
    "#old A 10.0.0.1",
    "#old CNAME m1",
    "a_b A 10.0.0.1",
    "-a A 10.0.0.1",
    "a* AAAA fd00::1",
    "a_b CNAME c_d",
    "a_b.other.test. A 10.0.0.1",
    "q PTR a_b.x.test.",
    "q PTR *.apps.x.test.",
    "_q._tcp SRV 0 0 1 a_b",
    "_q._tcp SRV 0 0 70000 m1",
    "_q._tcp SRV 0 1 m1",
    " b A 10.0.0.1",
    "q TXT a\n 10 A 10.0.0.1",
    "IN A 10.0.0.1",
    "q CNAME m1\nq A 10.0.0.1",
    "q CNAME m1\nq CNAME m2",
    "q CNAME m1\nq CNAME m1",
    "@ CNAME m1",
    "q CNAME 10.0.0.2",
    "q A 10.0.0.02",
    "q A 10.0.0.2.",
    "q A m1",
    "q A 10.0.0.1 10.0.0.2",
    "q..r A 10.0.0.1",
    "q IN IN A 10.0.0.1",
    "q CH A 10.0.0.1",
    "q TXT \"open",
    "q MX 10 nowhere",
    "out.other.test. A 10.0.0.1",
    "@ NS q.r.s\nr.s TXT a",
    "@ NS q\nq A 10.0.0.1",
    "@ NS q\nq CNAME ns.other.test.",
    "@ SOA a b 202601010001 1 1 1 1",
    "$GENERATE 3-2 q$ A 10.0.0.$",
    "$GENERATE 1-2 q_$ A 10.0.0.$",
    "$GENERATE 250-260 q$ A 10.0.0.$",
    "$TTL 1 2",
];

/// Ends of a configuration: faults, and their correct neighbours.
pub const DOUBTFUL_STATEMENTS: &[&str] = &[
    "acl a { 10.0.0.1/24; };",
    "acl a { 10/8; !{ 10.0.0.1; }; };",
    "acl a { any; }; acl a { none; };",
    "acl any { 10.0.0.1; };",
    "acl a { 10.0.0.1 };",
    "acl a { 10.0.0.1; }\nacl b { any; };",
    "zone \"a.test\" { type forward; }; zone \"A.test.\" { type forward; };",
    "zone \"a.test\" { type forward; }; view v { };",
    "zone \"a.test\" { type primary; };",
    "zone \"a.test\" { type primary; file a; };",
    "view v { match-clients { nobody; }; };",
    "view v { allow-qeury { any; }; };",
    "view v { }; view v { };",
    "options { };",
    "; a note",
    "/* a; */ // b\n# c",
];

pub fn name(rng: &mut Rng) -> String {
    let labels: Vec<&str> = (0..rng.usize(1..=2)).map(|_| LABELS[rng.usize(..LABELS.len())]).collect();
    labels.join(".")
}

pub fn forward_zone(rng: &mut Rng) -> &'static str {
    ZONES[rng.usize(..3)]
}

fn target(rng: &mut Rng) -> String {
    match rng.u8(..6) {
        0 => format!("{}.{}", name(rng), forward_zone(rng)),
        1 | 2 => format!("{}.{}.", name(rng), forward_zone(rng)),
        _ => name(rng),
    }
}

/// Records for a forward zone. Some may clash, as a CNAME does with other data.
pub fn records(rng: &mut Rng, zone: &str, count: usize) -> String {
    let mut aliases = Vec::new();
    let mut others = Vec::new();
    let mut line = |rng: &mut Rng| {
        let relative = match rng.u8(..10) {
            0 => "*".to_owned(),
            1 | 2 => format!("*.{}", name(rng)),
            _ => name(rng),
        };
        let is_alias = rng.u8(..5) == 0 && !others.contains(&relative);
        if aliases.contains(&relative) {
            return "; nothing".to_owned();
        }
        if is_alias { &mut aliases } else { &mut others }.push(relative.clone());
        let owner = match rng.u8(..10) {
            0 => format!("{relative}.{zone}"),
            1 => format!("{relative}.{zone}."),
            2 => relative.to_uppercase(),
            _ => relative.clone(),
        };
        let middle = ["", "IN ", "300 IN ", "in 1h "][rng.usize(..4)];
        let data = match rng.u8(..14) {
            _ if is_alias => format!("CNAME {}", target(rng)),
            0 => "TXT \"a;b\"".to_owned(),
            1 if !relative.starts_with('*') => "NS ns.other.test.".to_owned(),
            2 | 3 => format!("AAAA fd00::{}", rng.u8(1..9)),
            4 | 5 => format!("SRV 0 {} 2380 {}", rng.u8(..3), target(rng)),
            6 => format!("A 10.0.0.{}\n; more\n\t A 10.0.1.{}", rng.u8(1..9), rng.u8(1..9)),
            _ => format!("a 10.0.0.{}", rng.u8(1..9)),
        };
        format!("{owner}\t{middle}{data}")
    };
    (0..count).map(|_| line(rng) + "\n").collect()
}

/// The text of a zone, which may include the file `part`.
pub fn zone(rng: &mut Rng, zone: &str, part: &str) -> String {
    let mut text = format!("{}{HEAD}", if rng.bool() { "$TTL 1d\n" } else { "" });
    if zone.ends_with("arpa") {
        for _ in 0..12 {
            text += &format!("{}.{} PTR {}\n", rng.u8(1..9), rng.u8(..2), target(rng));
        }
        text += "$ORIGIN 2\n$GENERATE 1-7/3 $ PTR n${1,2,d}.x.test.\n8 CNAME 1.0.0.10.in-addr.arpa.\n";
    } else {
        text += &records(rng, zone, 14);
        text += &match rng.u8(..5) {
            0 => "$GENERATE 1-5/2 n${0,2,d}.m1 A 10.0.0.${10}\n".to_owned(),
            1 => format!("keep TXT a\n$INCLUDE {part} sub.sub\n A 10.0.2.1\n"),
            2 => format!("$ORIGIN apps.ocp.{zone}.\nm1 A 10.0.2.2\n"),
            3 => format!("$ORIGIN {zone}\nsub.m1 A 10.0.2.3\n"),
            _ => String::new(),
        };
    }
    match rng.u8(..6) {
        0 => text.replace('\n', "\r\n"),
        1 => text.trim_end().to_owned(),
        _ => text,
    }
}

/// A list that 127.0.0.1, from which the questions come, may or may not match.
pub fn clients(rng: &mut Rng) -> String {
    const ENTRIES: [&str; 10] =
        ["127.0.0.1", "!127.0.0.1", "127/8", "10.0.0.0/8", "!10.9.9.9", "none", "near", "!near", "far", "localhost"];
    (0..rng.usize(1..=3)).map(|_| format!("{}; ", ENTRIES[rng.usize(..ENTRIES.len())])).collect()
}

pub const ACLS: &str = "acl near { 127.0.0.0/24; };\nacl far { !near; any; };\n";
