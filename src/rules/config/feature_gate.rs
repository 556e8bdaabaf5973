use super::rows::ONLY_ROWS;
use crate::finding::Severity;
use crate::rules::Rule;

pub const RULE: Rule = Rule {
    id: "config/feature-gate",
    severity: Severity::Error,
    summary: "A feature gate is malformed, or a field needs one that is off.",
    explanation: "`featureGates` needs `featureSet: CustomNoUpgrade`, and each entry is `Name=true` or `Name=false`. \
        Some fields are previews in some releases, and are refused unless the feature set turns their gate on. Such a \
        cluster can never be upgraded. With `CustomNoUpgrade`, the installer counts only the gates that you list as \
        on.",
    follows_from: &[],
    check: ONLY_ROWS,
};

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::{edited, on};

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "", "featureGates: [A=true]\n").errs(RULE.id, &["CustomNoUpgrade"]);
        edited("upi-bind", "4.22", "", "osImageStream: rhel-10\n").errs(RULE.id, &["preview"]);
    }

    #[test]
    fn a_gate_is_opened_by_its_release_by_a_feature_set_or_by_name() {
        let custom = |gates: &str| format!("featureSet=CustomNoUpgrade featureGates={gates}");
        for (release, edits, words) in [
            ("4.19", "", "a preview in 4.18 to 4.19"),
            ("4.20", "", ""),
            ("4.19", "featureSet=TechPreviewNoUpgrade", ""),
            ("4.19", "featureSet=DevPreviewNoUpgrade", ""),
            ("okd-4.22", "featureSet=OKD", ""),
            ("4.20", "featureSet=CustomNoUpgrade", "Add `VSphereMultiNetworks=true`"),
            ("4.19", &custom(r#"["VSphereMultiNetworks=false","A=true"]"#), "only the listed gates"),
            ("4.19", &custom(r#"["A=false","VSphereMultiNetworks=True"]"#), ""),
            ("4.19", &custom("<gates>"), ""),
        ] {
            let lab = on(&format!("vsphere {release}"), &format!("~.nodeNetworking.internal.network=n {edits}"));
            if words.is_empty() {
                lab.is_quiet(RULE.id);
            } else {
                lab.errs(RULE.id, &[words]);
            }
        }
        on("aws 4.22", "compute.0.management=ClusterAPI featureSet=TechPreviewNoUpgrade")
            .errs(RULE.id, &["DevPreview"]);
    }

    #[test]
    fn without_a_release_a_former_preview_is_only_a_note() {
        on("none 4.22", "osImageStream=rhel-9").any_release().notes(RULE.id, &["a preview in 4.22"]);
        on("vsphere 4.22", "").any_release().is_quiet(RULE.id);
        on("aws 4.22", "~.region=eusc-de-east-1").any_release().warns(RULE.id, &["SovereignCloud"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.22", "", "osImageStream: rhel-10\nfeatureSet: TechPreviewNoUpgrade\n").is_quiet(RULE.id);
    }
}
