//! The same faults in each kind of export.

use crate::finding::Severity;
use crate::testing::Lab;

/// Each with the file of its forward records, and that of its reverse ones.
const FORMS: [(&str, &str); 4] = [
    ("infoblox.csv", "infoblox.csv"),
    ("forward.dns", "reverse.dns"),
    ("records.txt", "records.txt"),
    ("records.csv", "records.csv"),
];

fn lab((forward, reverse): (&str, &str)) -> Lab {
    Lab::exported(&[forward, reverse])
}

/// Asserts that there are few findings, and that the first error or warning of `rule` marks a line with `text`.
#[track_caller]
fn is_caught(lab: &Lab, rule: &str, text: &str) {
    let mut findings = lab.check().findings;
    findings.retain(|finding| finding.severity > Severity::Note);
    let found = findings.iter().find(|finding| finding.rule == rule);
    let is_marked = found.is_some_and(|found| found.labels.iter().any(|label| label.excerpt.line.contains(text)));
    let said: Vec<_> =
        findings.iter().map(|finding| (&finding.rule, &finding.message, &finding.primary().path)).collect();
    assert!(is_marked && findings.len() <= 2, "{rule} on {text}: {said:#?}");
}

/// The lab with a change to the one line of a file that holds each of `marks`.
fn edited(lab: &Lab, file: &str, marks: &[&str], edit: impl Fn(&str) -> String) -> Lab {
    let text = lab.read(file);
    let line = text.split_inclusive('\n').find(|line| marks.iter().all(|mark| line.contains(mark))).unwrap();
    lab.clone().write(file, text.replacen(line, &edit(line), 1))
}

#[test]
fn a_correct_export_is_clean_however_it_is_saved() {
    for form in FORMS {
        let lab = lab(form);
        let crlf = lab.read(form.0).replace('\n', "\r\n");
        let wide: Vec<u8> = format!("\u{FEFF}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [lab.bytes(form.0).to_vec(), format!("\u{FEFF}{crlf}").into(), wide, crlf.trim_end().into()] {
            let lab = lab.clone().write(form.0, saved);
            lab.is_clean();
            ["dns/missing-name", "dns/missing-pointer", "address/dns-mismatch"]
                .iter()
                .for_each(|rule| lab.is_quiet(rule));
        }
    }
}

#[test]
fn a_missing_or_misspelt_name_is_an_error() {
    for form in FORMS {
        for (name, slip) in [("api.prod", "apu.prod"), ("api-int.prod", "api-itn.prod"), ("*.apps.prod", "*.aps.prod")]
        {
            let misspelt = lab(form).replace(form.0, name, slip);
            misspelt.errs("dns/missing-name", &[name]);
            is_caught(&misspelt, "dns/missing-name", slip);
            let command = if form.0 == "infoblox.csv" {
                format!("arecord,{name}.acme.test,10.30.0.4,Inside")
            } else {
                format!("Add-DnsServerResourceRecordA -ZoneName acme.test -Name \"{name}\" -IPv4Address 10.30.0.4")
            };
            let found = lab(form).drop_lines(form.0, name).errs("dns/missing-name", &[&command]);
            assert!(found.proposal.is_none());
        }
    }
}

#[test]
fn a_wrong_address_is_marked() {
    for form in FORMS {
        let moved = |name, from, to: &str| edited(&lab(form), form.0, &[name, from], |line| line.replace(from, to));
        is_caught(&moved("api-int", "10.30.0.4", "10.30.0.30"), "dns/wrong-address", "api-int");
        is_caught(&moved("cp2", "10.30.0.32", "10.30.0.62"), "address/dns-mismatch", "10.30.0.62");
        let planned = moved("*.apps", "10.30.0.4", "10.30.0.5").with_exports(&["plan.csv"]);
        is_caught(&planned, "dns/wrong-address", "10.30.0.5");
    }
}

#[test]
fn a_missing_or_doubled_pointer_is_found() {
    for form in FORMS {
        let kind = if form.1 == "infoblox.csv" { "ptrrecord" } else { "PTR" };
        let with = |edit: fn(&str) -> String| edited(&lab(form), form.1, &[kind, "cp2"], edit);
        let rule = if form.1 == "infoblox.csv" { "dns/missing-pointer" } else { "dns/no-hostname" };
        is_caught(&with(|_| String::new()), rule, "10.30.0.32");
        is_caught(&with(|line| format!("{line}{}", line.replace("cp2", "old"))), "dns/pointer-mismatch", "old.prod");
    }
}

#[test]
fn an_export_that_breaks_off_is_one_error() {
    for form in FORMS {
        let lab = lab(form);
        let text = lab.read(form.0);
        lab.write(form.0, &text[..text.find("api-int").unwrap() + 5]).finds_only(&["syntax/unreadable"]);
    }
}

#[test]
fn damage_causes_no_panic_and_no_label_outside_the_file() {
    const PIECES: [&str; 16] =
        ["", "\n", "\r", "\t", " ", ",", ";", "\"", "é", "\u{FEFF}", "...", "(", "[", "/", "*.", "<x>"];
    let mut random = fastrand::Rng::with_seed(16);
    for file in ["infoblox.csv", "forward.dns", "records.txt", "records.csv", "plan.csv"] {
        let lab = Lab::exported(&[file]);
        for _ in 0..std::env::var("PRESHIFT_MUTATIONS").map_or(20, |cases| cases.parse().unwrap()) {
            let mut text = lab.read(file);
            for _ in 0..random.usize(1..6) {
                let start = text.floor_char_boundary(random.usize(..=text.len()));
                let end = text.floor_char_boundary(start + random.usize(..12));
                text.replace_range(start..end, random.choice(PIECES).unwrap());
            }
            let report = lab.clone().write(file, &*text).check();
            for label in report.findings.iter().flat_map(|finding| &finding.labels).filter(|label| label.path == file) {
                assert!(
                    label.line <= text.lines().count()
                        && label.excerpt.line.get(label.excerpt.marked.clone()).is_some()
                );
            }
        }
    }
}
