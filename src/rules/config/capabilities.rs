use super::validator::Validator;
use crate::finding::{Finding, Severity};
use crate::policy::installer::{CapabilityNeed, INSTALLER};
use crate::rules::{Check, Rule};
use crate::site::install_config::InstallConfig;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "config/capabilities",
    severity: Severity::Error,
    summary: "A capability that the cluster needs is not enabled.",
    explanation: "The enabled capabilities are those of the baseline set and the additional ones. `Ingress` is always \
        needed from 4.16. The cloud capabilities are needed on every platform except `none` and `baremetal`, and some \
        capabilities need others. Without MachineAPI the installer makes no machines, which is only a warning, since \
        you may make them yourself.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    let baseline = config.at("capabilities.baselineCapabilitySet");
    of_a_hubs_platform(validator, config);
    let (Some(set), Some(platform)) = (baseline.text(), validator.platform()) else { return };
    let applies = |need: &&CapabilityNeed| {
        INSTALLER.capabilities.is_enabled(config, &need.capability) == Some(false)
            && need.except_on.iter().all(|exempt| exempt != platform)
            && need.with.as_ref().is_none_or(|other| INSTALLER.capabilities.is_enabled(config, other) == Some(true))
            && need.when_set.as_ref().is_none_or(|path| config.at(path).is_set())
    };
    let lacking: Vec<_> = INSTALLER.capabilities.needs.iter().filter(applies).collect();
    let Some(holds) = lacking.iter().map(|need| validator.during(need.releases)).max() else { return };
    let surest = lacking.iter().filter(|need| validator.during(need.releases) == holds);
    let Some(oldest) = surest.clone().map(|need| need.releases).min_by_key(|releases| releases.first) else { return };
    let names = and_list(surest.map(|need| &need.capability));
    let message = format!("the cluster needs {names}, which the capability set {set} leaves out");
    validator.refuse_in(oldest, baseline, message, format!("List {names} under `additionalEnabledCapabilities`."));
}

/// A hub writes platform baremetal for a cluster with VIPs, unless it is told of another.
fn of_a_hubs_platform(validator: &mut Validator<'_>, config: &InstallConfig) {
    let is_left_to_hub = !validator.install.site.fleet_clusters.is_empty() && !config.at("platform").is_written();
    let vip = validator.cluster.vips().next().filter(|_| validator.platform().is_none_or(|own| own == "baremetal"));
    if is_left_to_hub && vip.is_some() && INSTALLER.capabilities.is_enabled(config, "baremetal") == Some(false) {
        let span = config.at("capabilities.baselineCapabilitySet").span();
        let finding = Finding::warning("a cluster with VIPs needs the capability baremetal", span, "this leaves it out")
            .help("The hub installs it as platform baremetal, which fails without that. List it under `additionalEnabledCapabilities`.");
        validator.report(finding.label(vip.map(|vip| vip.span), "a VIP"));
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.16", "", "capabilities: {baselineCapabilitySet: None}\n").errs(RULE.id, &["Ingress"]);
        edited("ipi-vsphere", "4.15", "", "capabilities: {baselineCapabilitySet: None}\n")
            .errs(RULE.id, &["CloudCredential"]);
    }

    #[test]
    fn a_hubs_cluster_with_vips_is_on_bare_metal() {
        let enabling = |list: &str| {
            let json = format!(
                r#"{{"capabilities":{{"baselineCapabilitySet":"None","additionalEnabledCapabilities":[{list}]}}}}"#
            );
            let head = "metadata: {name: yard-agents";
            let annotated =
                format!("{head}, annotations: {{agent-install.openshift.io/install-config-overrides: '{json}'}}");
            crate::testing::Lab::example("fleet").replace("clusters/yard/cluster.yaml", head, &annotated)
        };
        enabling(r#""Ingress""#).warns(RULE.id, &["capability baremetal"]);
        enabling(r#""Ingress","baremetal","MachineAPI""#).is_quiet(RULE.id);
    }

    #[test]
    fn a_running_cluster_may_be_older_than_a_refusal() {
        for (release, keys, rule) in [
            ("4.16", "capabilities: {baselineCapabilitySet: None}\n", RULE.id),
            (
                "4.18",
                "imageContentSources: [{source: a.test/a}]\nimageDigestSources: [{source: a.test/b}]\n",
                "config/mirror-reference",
            ),
        ] {
            let lab = edited("upi-bind", release, "", keys);
            lab.errs(rule, &[]);
            lab.phase(crate::settings::Phase::Running).warns(rule, &["an earlier release"]);
        }
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.15", "", "capabilities: {baselineCapabilitySet: None}\n").is_quiet(RULE.id);
    }
}
