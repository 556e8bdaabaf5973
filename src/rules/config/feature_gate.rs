use super::rows::ONLY_ROWS;
use crate::finding::Severity;
use crate::rules::Rule;

pub const RULE: Rule = Rule {
    id: "config/feature-gate",
    severity: Severity::Error,
    summary: "A feature gate is malformed, or a field needs one that is off.",
    explanation: "`featureGates` needs `featureSet: CustomNoUpgrade`, and each entry is `Name=true` or `Name=false`. Some \
        fields are previews in some releases, and are refused without a preview feature set. Such a cluster can \
        never be upgraded.",
    follows_from: &[],
    check: ONLY_ROWS,
};

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "", "featureGates: [A=true]\n").errs(RULE.id, &["CustomNoUpgrade"]);
        edited("upi-bind", "4.22", "", "osImageStream: rhel-10\n").errs(RULE.id, &["preview"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.22", "", "osImageStream: rhel-10\nfeatureSet: TechPreviewNoUpgrade\n").is_quiet(RULE.id);
    }
}
