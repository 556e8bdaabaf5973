//! Tables of mistakes, for the tests of readers.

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
