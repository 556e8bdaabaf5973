use super::rows::ONLY_ROWS;
use crate::finding::Severity;
use crate::rules::Rule;

pub const RULE: Rule = Rule {
    id: "config/two-node",
    severity: Severity::Error,
    summary: "A two-node control plane has neither an arbiter nor fencing, or their settings are wrong.",
    explanation: "From 4.19 two control plane replicas need either an arbiter with at least one replica, or fencing \
        credentials for exactly two nodes. Both exist only on some platforms.",
    follows_from: &[],
    check: ONLY_ROWS,
};

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.19", "replicas: 3", "replicas: 2").errs(RULE.id, &["arbiter"]);
        edited("upi-bind", "4.21", "replicas: 3", "replicas: 2\narbiter: {replicas: 1}").errs(RULE.id, &["platform"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.18", "replicas: 3", "replicas: 2").is_quiet(RULE.id);
        edited("upi-bind", "4.22", "replicas: 3", "replicas: 2\narbiter: {replicas: 1}").is_quiet(RULE.id);
    }
}
