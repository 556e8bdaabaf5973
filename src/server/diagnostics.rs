//! Findings, and errors in the settings, as diagnostics.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use super::places::Places;
use super::protocol::{self, Range};
use crate::check::{Report, ReportedFinding};
use crate::finding::Severity;
use crate::report::text::{inert, inert_lines};
use crate::source::secrets::Hidden;
use crate::source::{Error, File};

pub struct Diagnostic {
    /// An index into the sites of its folder.
    pub site: usize,
    pub path: PathBuf,
    pub range: Range,
    pub json: Arc<Value>,
}

/// The findings that the editor wants to see.
pub fn shown<'r>(report: &'r Report, places: &Places<'_>) -> Vec<&'r ReportedFinding> {
    report.findings.iter().filter(|finding| finding.severity > Severity::Note || places.editor.wants_notes).collect()
}

pub fn of_finding(finding: &ReportedFinding, places: &mut Places<'_>) -> Diagnostic {
    let primary = finding.primary();
    let help = finding.help.iter().map(|help| format!("help: {help}"));
    let sentences = [finding.message.clone(), primary.text.clone()].into_iter().chain(help);
    let message = sentences.filter(|sentence| !sentence.is_empty()).collect::<Vec<_>>().join("\n");
    let related = finding.labels[1..].iter().map(|label| {
        let location = json!({ "uri": places.uri(&label.path), "range": places.range(label) });
        json!({ "location": location, "message": inert(&label.text) })
    });
    let related: Vec<Value> = related.collect();
    let severity = match finding.severity {
        Severity::Error => protocol::ERROR,
        Severity::Warning => protocol::WARNING,
        Severity::Note => protocol::INFORMATION,
    };
    let range = places.range(primary);
    let mut json = plain(range, severity, &message);
    json["code"] = finding.rule.as_str().into();
    json["relatedInformation"] = related.into();
    Diagnostic { site: finding.site_index, path: places.absolute(&primary.path), range, json: Arc::new(json) }
}

/// An error without a place is about a file that the `settings` name.
pub fn of_error(error: &Error, settings: Option<&File>, places: &mut Places<'_>) -> Option<Diagnostic> {
    let (file, start) = match &error.place {
        Some(place) => {
            let start = places.lines(&place.path).reported(place.position.line, place.position.column);
            (places.file(&place.path)?, start)
        }
        None => settings.map(|file| (file, mention(file, &error.message)))?,
    };
    let range = places.lines(&file.path).range(start..file.line_at(start).span.end().max(start));
    let json = plain(range, protocol::ERROR, &Hidden::of(file).scrub(&error.message));
    Some(Diagnostic { site: 0, path: places.absolute(&file.path), range, json: Arc::new(json) })
}

/// Where the longest quoted path that the message repeats is written.
fn mention(settings: &File, message: &str) -> usize {
    let lines = settings.text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let quoted = lines.flat_map(|line| line.split(['"', '\'']).skip(1).step_by(2));
    let repeated = quoted.filter(|text| message.contains(text.trim_matches(['@', '.', '/'])));
    repeated.max_by_key(|text| text.len()).map_or(0, |text| settings.span_of(text).start())
}

fn plain(range: Range, severity: u8, message: &str) -> Value {
    json!({ "range": range, "severity": severity, "source": "preshift", "message": inert_lines(message) })
}
