use super::rows::ONLY_ROWS;
use crate::finding::Severity;
use crate::rules::Rule;

pub const RULE: Rule = Rule {
    id: "config/provider-settings",
    severity: Severity::Error,
    summary: "Settings of Nutanix, libvirt or a cloud are incomplete or contradict each other.",
    explanation: "For example, an existing network must be named together with its subnets, a deprecated key must \
        agree with the key that replaced it, and zones must lie in the region. What only the provider knows, such as \
        whether a region or a subnet exists, is not checked.",
    follows_from: &[],
    check: ONLY_ROWS,
};
