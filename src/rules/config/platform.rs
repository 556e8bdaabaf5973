use super::judge::{Judge, listing, refusal};
use crate::finding::Severity;
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::install_config::{Field, InstallConfig};
use crate::source::spelling::or_list;

pub const RULE: Rule = Rule {
    id: "config/platform",
    severity: Severity::Error,
    summary: "There is not exactly one platform, or a setting does not suit it.",
    explanation: "`none:` without `{}` is no platform at all. `publish`, `credentialsMode` and the machine settings of a \
        pool each depend on the platform; on premises `credentialsMode` must be left out.",
    follows_from: &[],
    check: Check::Site(|install, findings| Judge::config(install, findings, check)),
};

fn check(judge: &mut Judge<'_>, config: &InstallConfig) {
    let block = config.at("platform");
    let Some(platform) = config.platform() else {
        if block.is_set() && block.is_whole() {
            let remedy = "Name one, as in `none: {}`; a key without the braces counts as absent.";
            let stray =
                config.decoded.remarks.iter().find(|remark| remark.path == "platform").map(|remark| remark.span);
            judge.report(
                refusal("`platform` names no platform", block.key, "no platform here", remedy).label(stray, "not one"),
            );
        }
        return;
    };
    let goes_unseen = |other: Field<'_>| platform.name == "none" && other.name == "external";
    for other in block.fields().filter(|&other| other.name != platform.name && !goes_unseen(other)) {
        let message = format!("both {} and {} are given as the platform", platform.name, other.name);
        judge.report(refusal(message, other.key, "a second platform", "Keep one.").label(platform.key, "the first"));
    }
    for settings in config.pools().flat_map(|pool| pool.at("platform").fields()).filter(|own| own.name != platform.name)
    {
        let message = format!("a pool has settings for {}, and the platform is {}", settings.name, platform.name);
        judge.report(
            refusal(message, settings.key, "another platform", "Remove them.").label(platform.key, "the cluster's"),
        );
    }
    publishing(judge, config, platform.name);
    credentials(judge, config, platform);
    let in_place = config.at("bootstrapInPlace");
    if in_place.is_set() && platform.name == "baremetal" && config.at("controlPlane.replicas").integer() == Some(1) {
        let holds = judge.during(INSTALLER.releases.in_place_on_baremetal);
        judge.refuse_if(
            holds,
            in_place,
            "`bootstrapInPlace` does not work on platform baremetal",
            "Use platform none.",
        );
    }
}

fn publishing(judge: &mut Judge<'_>, config: &InstallConfig, platform: &str) {
    let (publish, strategy) = (config.at("publish"), config.at("operatorPublishingStrategy"));
    let platforms = &INSTALLER.platforms;
    for (value, allowed) in [("Internal", &platforms.internal_publishing), ("Mixed", &platforms.mixed_publishing)] {
        if publish.is(value) && judge.lacks(allowed).ever() {
            let message = format!("`publish: {value}` is not supported on platform {platform}");
            return judge.refuse(publish, message, format!("Remove it; it is for {}.", listing(allowed)));
        }
    }
    if publish.is("Mixed") && strategy.is_missing() {
        judge.refuse(publish, "`publish: Mixed` needs `operatorPublishingStrategy`", "Say which part is internal.");
    } else if strategy.is_set() && publish.text_or("External").is_some_and(|publish| publish != "Mixed") {
        judge.refuse(strategy, "`operatorPublishingStrategy` needs `publish: Mixed`", "Set that, or remove it.");
    } else if strategy.at("apiserver").is("Internal") && strategy.at("ingress").is("Internal") {
        judge.refuse(strategy, "`operatorPublishingStrategy` makes everything internal", "Write `publish: Internal`.");
    }
}

fn credentials(judge: &mut Judge<'_>, config: &InstallConfig, platform: Field<'_>) {
    let field = config.at("credentialsMode");
    let Some(mode) = field.text() else { return };
    let is_stack = platform.at("cloudName").is("AzureStackCloud");
    let allowed = INSTALLER.credentials_modes.get(platform.name).into_iter().flatten();
    let allowed: Vec<_> = allowed.filter(|allowed| !is_stack || *allowed == "Manual").collect();
    if allowed.iter().all(|allowed| *allowed != mode) {
        let remedy = if allowed.is_empty() { "Remove it.".to_owned() } else { format!("Write {}.", or_list(allowed)) };
        judge.refuse(
            field,
            format!("`credentialsMode: {mode}` is not supported on platform {}", platform.name),
            remedy,
        );
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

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
}
