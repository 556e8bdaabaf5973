//! The last state of the assisted installer's cluster and hosts, with their validations.

use serde_json::Value;

use super::facts::{Reading, span_at, text};
use super::hosts;
use crate::formats::yaml::Node;
use crate::policy::signatures::Milestone;
use crate::source::Span;

struct Record<'r> {
    span: Span,
    /// Such as "the host cp1".
    subject: String,
    status: &'r str,
    info: &'r str,
    /// In JSON.
    validations: &'r str,
}

/// The columns are `id`, `status_info`, `status` and `validations_info`.
pub(super) fn table(reading: &mut Reading<'_>) {
    reading.facts.is_rendezvous = true;
    let noun = if reading.file.name().starts_with("hosts") { "host" } else { "cluster" };
    for line in reading.file.lines().skip(2) {
        let (columns, validations) = line.text.split_at(line.text.find("| {").unwrap_or(line.text.len()));
        let mut columns = columns.trim_end_matches([' ', '|']).split('|').map(str::trim);
        if let (Some(id), Some(status), Some(info)) = (columns.next(), columns.next_back(), columns.next()) {
            let validations = validations.trim_start_matches('|');
            judge(reading, &Record { span: line.span, subject: format!("the {noun} {id}"), status, info, validations });
        }
    }
}

/// The installer keeps another `metadata.json`, which has no status.
pub(super) fn metadata(reading: &mut Reading<'_>, document: &Node) {
    let cluster = document.get("cluster").unwrap_or(document);
    if !matches!(text(cluster, "status"), "" | "installed" | "adding-hosts") {
        reading.name_cluster([text(cluster, "name"), text(cluster, "base_dns_domain")]);
        reading.say(span_at(cluster, "status"), "the assisted installer has not finished".to_owned());
        cluster.list_at("hosts").iter().for_each(|host| hosts::inventory(reading, host, span_at(host, "inventory")));
    }
    let hosts = cluster.list_at("hosts").iter().map(|host| ("host", "requested_hostname", host));
    for (noun, key, node) in hosts.chain([("cluster", "name", cluster)]) {
        let name = [text(node, key), text(node, "id")].into_iter().find(|name| !name.is_empty()).unwrap_or_default();
        let [status, info, validations] = ["status", "status_info", "validations_info"].map(|key| text(node, key));
        let (span, subject) = (span_at(node, "status_info"), format!("the {noun} {name}"));
        judge(reading, &Record { span, subject, status, info, validations });
    }
}

fn judge(reading: &mut Reading<'_>, record: &Record<'_>) {
    let Record { span, subject, status, info, .. } = record;
    let validations: Value = serde_json::from_str(record.validations).unwrap_or_default();
    reading.facts.knows_validations |= validations.is_object() && subject.starts_with("the host");
    match *status {
        "installed" if subject.starts_with("the cluster") => reading.reach(Milestone::Installed),
        "error" | "disconnected" | "installing-pending-user-action" | "preparing-failed" => {
            reading.say(*span, format!("{subject} has stopped installing: {info}"));
        }
        // Only these wait for validations. Some that fail do not hold an install up.
        "insufficient" | "pending-for-input" | "insufficient-unbound" => {
            let results = validations.as_object().into_iter().flatten().filter_map(|(_, group)| group.as_array());
            for result in results.flatten().filter(|it| it["status"] == "failure" || it["status"] == "error") {
                let [id, message] = ["id", "message"].map(|key| result[key].as_str().unwrap_or_default());
                reading.say(*span, format!("{subject} fails the validation {id}: {message}"));
            }
        }
        _ => {}
    }
}
