//! Tables of mistakes, for the tests of readers.

use crate::finding::Severity;
use crate::testing::Lab;

/// Each row is a code and a text that holds `«wrong|right»`. With the wrong words the lab must have
/// that one defect, and with the right ones none.
#[track_caller]
pub fn each_mistake(lab: impl Fn(&str) -> Lab, rows: &[(&str, &str)]) {
    let mut failures = Vec::new();
    for &(code, text) in rows {
        let (before, rest) = text.split_once('«').unwrap();
        let (choice, after) = rest.split_once('»').unwrap();
        let (wrong, right) = choice.split_once('|').unwrap();
        for (words, wanted) in [(wrong, vec![code]), (right, Vec::new())] {
            let report = lab(&[before, words, after].concat()).check();
            let found: Vec<&str> = report.findings.iter().filter_map(|finding| finding.code).collect();
            if found != wanted || report.files.is_empty() {
                failures.push(format!("{text:?} with {words:?} has {found:?}, in {} files", report.files.len()));
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// The site of [`Lab::dnsmasq`], with a file of `tests/fixtures/resolvers/` for its names and perhaps its leases.
pub fn served_by(path: &str) -> Lab {
    let text =
        std::fs::read_to_string(format!("{}/tests/fixtures/resolvers/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let lab = Lab::dnsmasq().remove("cluster.hosts");
    let leases: String =
        lab.read("dnsmasq.conf").split_inclusive('\n').filter(|line| line.starts_with("dhcp-")).collect();
    let lab = if text.contains("52:54:00") { lab.remove("dnsmasq.conf") } else { lab.write("dnsmasq.conf", leases) };
    lab.write(path, text)
}

/// Asserts that the file is clean however it is saved, survives damage, and has each fault caught with few findings.
/// A fault is a text, what replaces it, and a rule that must then have a label on that line.
#[track_caller]
pub fn each_fault(path: &str, faults: &[(&str, &str, &str)]) {
    let lab = served_by(path);
    lab.is_clean();
    lab.clone().replace_all(path, "\n", "\r\n").is_clean();
    crate::properties::survives_damage(&lab, path, 16, 24);
    let (text, mut failures) = (lab.read(path), Vec::new());
    for &(old, new, rule) in faults {
        let line = text[..text.find(old).expect(old)].matches('\n').count() + 1;
        let mut findings = lab.clone().write(path, text.replacen(old, new, 1)).check().findings;
        findings.retain(|finding| finding.severity > Severity::Note);
        let mut labels =
            findings.iter().filter(|it| it.rule == rule || it.code == Some(rule)).flat_map(|it| &it.labels);
        if !labels.any(|it| it.path == path && (it.line..=it.end_line).contains(&line)) || findings.len() > 3 {
            let found: Vec<_> = findings.iter().map(|it| (&it.rule, &it.message, it.labels[0].line)).collect();
            failures.push(format!("{new:?} for {old:?} on line {line} should be {rule}: {found:?}"));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
