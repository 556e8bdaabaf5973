//! SARIF 2.1.0, with all that GitHub code scanning asks beyond the standard.

use std::io::{self, Write};

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::text::inert_lines;
use super::{Style, write_json};
use crate::check::{Report, ReportedFinding, ReportedLabel};

const IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
/// GitHub's limit on a rule's descriptions, in characters.
const LONGEST_DESCRIPTION: usize = 1024;

pub(super) fn write(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let rules: IndexMap<&String, &ReportedFinding> =
        style.shown(report).map(|finding| (&finding.rule, finding)).collect();
    let results: Vec<Value> =
        style.shown(report).map(|finding| result(finding, rules.get_index_of(&finding.rule))).collect();
    let driver = json!({
        "name": "preshift",
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": rules.values().map(|finding| descriptor(finding)).collect::<Vec<_>>(),
    });
    let run = json!({ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints", "results": results });
    write_json(
        &json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run] }),
        out,
    )
}

fn descriptor(ReportedFinding { rule: id, documentation: rule, .. }: &ReportedFinding) -> Value {
    let description = |text: &str| json!({ "text": text.chars().take(LONGEST_DESCRIPTION).collect::<String>() });
    json!({
        "id": id,
        "shortDescription": description(&rule.summary),
        "fullDescription": description(&rule.explanation),
        "help": { "text": rule.explanation, "markdown": rule.explanation },
        "defaultConfiguration": { "level": rule.severity.name() },
        "properties": { "tags": [id.split('/').next()] },
    })
}

fn result(finding: &ReportedFinding, rule_index: Option<usize>) -> Value {
    let related = finding.labels.iter().enumerate().skip(1);
    // GitHub shows a related location only if the message links to it.
    let links = related
        .clone()
        .map(|(id, label)| format!("\n[{}:{}]({id}): {}", plain(&label.path), label.line, plain(&label.text)));
    let help = finding.help.iter().map(|help| format!("\n{}", plain(help)));
    let text: String = [plain(&finding.message) + "."].into_iter().chain(links).chain(help).collect();
    json!({
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity.name(),
        "message": { "text": text },
        "locations": [location(0, finding.primary())],
        "relatedLocations": related.map(|(id, label)| location(id, label)).collect::<Vec<_>>(),
        "partialFingerprints": { "primaryLocationLineHash": finding.line_hash.as_ref().unwrap_or(&finding.fingerprint), "preshift/v1": finding.fingerprint },
    })
}

fn location(id: usize, label: &ReportedLabel) -> Value {
    json!({
        "id": id,
        "message": { "text": if label.text.is_empty() { "here".to_owned() } else { plain(&label.text) } },
        "physicalLocation": {
            "artifactLocation": { "uri": utf8_percent_encode(&label.path, IN_URI).to_string() },
            "region": { "startLine": label.line, "startColumn": label.column, "endLine": label.end_line, "endColumn": label.end_column },
        },
    })
}

/// Brackets would make links of a user's text, and braces placeholders.
fn plain(text: &str) -> String {
    inert_lines(text).replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]").replace('{', "{{").replace('}', "}}")
}
