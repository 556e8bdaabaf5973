//! The records that the bootstrap machine's services keep of their stages, and systemd's list of failed units.

use indexmap::IndexMap;

use super::facts::{Reading, span_at, text};
use crate::formats::yaml::Node;
use crate::policy::signatures::Milestone;

/// The stage of bootkube that starts the API server, and waits until the masters run their own.
const CLUSTER_BOOTSTRAP: &str = "cb-bootstrap";

pub(super) fn record(reading: &mut Reading<'_>, entries: &[Node]) {
    let service = reading.file.name().trim_end_matches(".json");
    let Some((first, last)) = entries.first().zip(entries.last()) else { return };
    let (began, ended) = (reading.time(first, "timestamp"), reading.time(last, "timestamp"));
    reading.facts.began = began.into_iter().chain(reading.facts.began).min();
    if text(last, "result") == "success" && matches!(text(last, "phase"), "service end" | "post-command end") {
        reading.facts.finished_services.push(service.to_owned());
        match service {
            "release-image" => reading.reach(Milestone::Pulled),
            "bootkube" => {
                reading.reach(Milestone::Bootstrapped);
                reading.facts.bootstrapped = ended;
            }
            _ => {}
        }
        return;
    }
    // A service is restarted until it succeeds, so only the last result of each stage counts.
    let mut results = IndexMap::new();
    for (index, entry) in entries.iter().enumerate() {
        let stage = text(entry, "stage");
        let repeats_stage = stage.is_empty() && index > 0 && text(&entries[index - 1], "result") == "failure";
        if !stage.is_empty() {
            results.shift_remove("");
        }
        if !text(entry, "result").is_empty() && !repeats_stage {
            results.insert(stage, entry);
        }
        if stage == CLUSTER_BOOTSTRAP && text(entry, "phase") == "stage start" {
            let text = "bootkube has started the API server, and the masters have not taken over".to_owned();
            reading.facts.waits_for_masters = Some(reading.statement(span_at(entry, "stage"), text));
        }
    }
    for (stage, entry) in results.into_iter().filter(|(_, entry)| text(entry, "result") == "failure") {
        let (stage, message) = (if stage.is_empty() { "start" } else { stage }, text(entry, "errorMessage"));
        reading.say(span_at(entry, "errorMessage"), format!("{service} failed in its stage {stage}: {message}"));
    }
}

pub(super) fn failed_units(reading: &mut Reading<'_>) {
    let machine = reading.place.master().unwrap_or("the bootstrap machine");
    for line in reading.file.lines() {
        let words: Vec<&str> = line.text.split_whitespace().skip_while(|word| matches!(*word, "*" | "●")).collect();
        if let [unit, _, "failed", ..] = words[..] {
            reading.say(line.span, format!("the unit {unit} has failed on {machine}"));
        }
    }
}
