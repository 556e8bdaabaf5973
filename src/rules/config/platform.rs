use super::validator::{Validator, refusal};
use crate::finding::Severity;
use crate::rules::{Check, Rule};
use crate::site::install_config::{Field, InstallConfig};

pub const RULE: Rule = Rule {
    id: "config/platform",
    severity: Severity::Error,
    summary: "There is not exactly one platform, or a setting does not suit it.",
    explanation: "Write `none: {}` with its braces, since `none:` alone counts as no platform at all. The values that \
        `publish`, `credentialsMode` and a pool's machine settings may have depend on the platform. On an on-premises \
        platform, `credentialsMode` must be left out.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    let block = config.at("platform");
    let Some(platform) = config.platform() else {
        if block.is_set() && block.is_whole() {
            let remedy = "Name one, as in `none: {}`; a key without the braces counts as absent.";
            let stray =
                config.decoded.remarks.iter().find(|remark| remark.path == "platform").map(|remark| remark.span);
            validator.report(
                refusal("`platform` names no platform", block.key, "no platform here", remedy)
                    .label(stray, "this is not one of the platforms"),
            );
        }
        return;
    };
    let goes_unseen = |other: Field<'_>| platform.name == "none" && other.name == "external";
    for other in block.fields().filter(|&other| other.name != platform.name && !goes_unseen(other)) {
        let message = format!("both {} and {} are given as the platform", platform.name, other.name);
        validator
            .report(refusal(message, other.key, "a second platform", "Keep one.").label(platform.key, "the first"));
    }
    for settings in config.pools().flat_map(|pool| pool.at("platform").fields()).filter(|own| own.name != platform.name)
    {
        let message = format!("a pool has settings for {}, and the platform is {}", settings.name, platform.name);
        validator.report(
            refusal(message, settings.key, "another platform", "Remove them.")
                .label(platform.key, "the cluster's platform"),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::edits::{assert_pairs, edited};

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "none: {}", "none:").errs(RULE.id, &["no platform"]);
        edited("upi-bind", "4.18", "  none: {}\n", "  none: {}\n  aws:\n    region: eu-west-1\n    defaultMachinePlatform:\n      zones: [eu-west-1a, eu-west-1b]\n").errs(RULE.id, &["both"]);
        edited("upi-bind", "4.18", "", "publish: Internal\n").errs(RULE.id, &["Internal"]);
        edited("upi-bind", "4.18", "", "credentialsMode: Manual\n").errs(RULE.id, &["Remove"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("cloud-aws", "4.18", "", "publish: Internal\ncredentialsMode: Manual\n").is_quiet(RULE.id);
        edited("upi-bind", "4.18", "  none: {}\n", "  none: {}\n  external: {}\n").is_quiet(RULE.id);
    }

    #[test]
    fn a_pool_has_settings_only_for_the_clusters_platform() {
        assert_pairs(
            RULE.id,
            "aws 4.18",
            Severity::Error,
            &[["compute.0.platform.gcp={}", "compute.0.platform.aws={}", "settings for gcp"]],
        );
    }
}
