//! The conditions of the cluster's version, operators, nodes, machines and certificate requests.

use super::facts::{Reading, span_at, text};
use crate::formats::yaml::Node;
use crate::policy::signatures::Milestone;

pub(super) fn read(reading: &mut Reading<'_>, document: &Node) {
    let Some(items) = document.get("items") else { return resource(reading, document) };
    // An empty list shows an answer only if another list has something in it.
    if items.items().is_empty() && reading.file.name() == "nodes.json" {
        let text = "the API answers, and no node has registered".to_owned();
        reading.facts.no_nodes = Some(reading.statement(items.span, text));
    }
    items.items().iter().for_each(|item| resource(reading, item));
}

fn resource(reading: &mut Reading<'_>, resource: &Node) {
    reading.facts.api_answered = true;
    let (name, conditions) = (text(resource, "metadata.name"), resource.list_at("status.conditions"));
    for condition in conditions {
        reading.time(condition, "lastTransitionTime");
        reading.time(condition, "lastHeartbeatTime");
    }
    let faults: &[(&str, &str, &str)] = match text(resource, "kind") {
        "ClusterOperator" => &[("Degraded", "True", "is degraded"), ("Available", "False", "is not available")],
        "Node" => &[("Ready", "False", "is not ready"), ("Ready", "Unknown", "has stopped reporting")],
        "ClusterVersion" => {
            if resource.list_at("status.history").iter().any(|entry| text(entry, "state") == "Completed") {
                reading.reach(Milestone::Installed);
            } else if let Some(progress) = conditions.iter().find(|it| text(it, "type") == "Progressing") {
                let message = text(progress, "message");
                reading.say(span_at(progress, "message"), format!("the cluster's install is unfinished: {message}"));
            }
            &[]
        }
        "CertificateSigningRequest" if conditions.is_empty() && text(resource, "status.certificate").is_empty() => {
            let text = format!("the certificate request {name} awaits approval");
            return reading.say(span_at(resource, "metadata.name"), text);
        }
        "Machine" if text(resource, "status.phase") == "Failed" => {
            let text = format!("the machine {name} could not be made: {}", text(resource, "status.errorMessage"));
            return reading.say(span_at(resource, "status.errorMessage"), text);
        }
        _ => &[],
    };
    let noun = if text(resource, "kind") == "Node" { "node" } else { "operator" };
    for (kind, status, words) in faults {
        if let Some(found) = conditions.iter().find(|it| (text(it, "type"), text(it, "status")) == (kind, status)) {
            reading.say(span_at(found, "message"), format!("the {noun} {name} {words}: {}", text(found, "message")));
        }
    }
}
