use super::rows::ONLY_ROWS;
use crate::finding::Severity;
use crate::rules::Rule;

pub const RULE: Rule = Rule {
    id: "config/provider-settings",
    severity: Severity::Error,
    summary: "Settings of Nutanix, libvirt or a cloud are incomplete or contradict each other.",
    explanation: "An existing network is named together with its subnets, a former key agrees with the one that replaced it, \
        and zones lie in the region. What only the provider knows, such as whether a region or a subnet exists, is \
        not checked.",
    follows_from: &[],
    check: ONLY_ROWS,
};
