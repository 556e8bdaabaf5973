use std::net::IpAddr;

use super::validator::{Validator, refusal};
use crate::finding::{Finding, Severity};
use crate::policy::installer::INSTALLER;
use crate::policy::releases::Holds;
use crate::rules::{Check, Rule};
use crate::site::cluster::{Cluster, Purpose};
use crate::site::install_config::{Field, InstallConfig};
use crate::source::Spanned;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "config/vips",
    severity: Severity::Error,
    summary: "The API and ingress VIPs are incomplete, equal, or outside the machine network.",
    explanation: "`apiVIPs` and `ingressVIPs` must each have one address, or one of each IP family. Give both lists or \
        neither. On baremetal, OpenStack and oVirt, and in agent installs, the VIPs must lie in a machine network, \
        which is the default one if you give none. `loadBalancer.type: UserManaged` lets them be equal and lie \
        anywhere.",
    follows_from: &["config/invalid-subnet"],
    check: Check::Site(|install, findings| Validator::cluster(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, cluster: &Cluster) {
    let releases = &INSTALLER.releases;
    let platform = validator.platform().unwrap_or_default();
    let as_agent = if validator.is_agent() { validator.during(releases.agent_vips) } else { Holds::Never };
    let must_be_inside = match platform {
        "baremetal" | "openstack" | "ovirt" => Holds::Always,
        "vsphere" | "nutanix" => as_agent,
        _ => Holds::Never,
    };
    let is_managed = match cluster.user_managed_balancer {
        Some(_) => !validator.during(releases.user_managed_lifts_vip_checks),
        None if validator.install_config().is_some_and(hides_balancer) => Holds::Never,
        None => Holds::Always,
    };
    for (name, vips) in [("API", &cluster.api_vips), ("ingress", &cluster.ingress_vips)] {
        let known: Vec<_> = vips.iter().filter_map(|vip| vip.into_known()).collect();
        families(validator, cluster, name, &known);
        for vip in known
            .iter()
            .filter(|vip| !cluster.subnets_for(Purpose::Machines).any(|own| own.network.contains(vip.value)))
        {
            let Some(machines) = cluster.subnets_for(Purpose::Machines).next() else { continue };
            let message = format!("the {name} VIP {} is outside {machines}", vip.value);
            let finding =
                refusal(message, vip.span, "not in a machine network", "Correct the VIP or `machineNetwork`.");
            validator.report_if(must_be_inside.min(is_managed), finding.label(machines.span, machines.caption()));
        }
    }
    for ingress in cluster.ingress_vips.iter().take(2).filter_map(|vip| vip.into_known()) {
        if let Some(api) = cluster.api_vips.iter().find(|api| api.value == Some(ingress.value)) {
            let message = format!("the API and ingress share the VIP {}", ingress.value);
            let finding = refusal(message, ingress.span, "the ingress VIP", "Give each an address of its own.");
            validator.report_if(is_managed, finding.label(api.span, "the API VIP"));
        }
    }
    if let Some(config) = validator.install_config() {
        keys(validator, config, as_agent);
    }
}

/// A faulty or unknown type of balancer may have been meant to lift the checks.
fn hides_balancer(config: &InstallConfig) -> bool {
    config.platform().is_some_and(|platform| platform.at("loadBalancer.type").is_unknown())
}

fn families(validator: &mut Validator<'_>, cluster: &Cluster, name: &str, vips: &[Spanned<IpAddr>]) {
    let extra = match vips {
        [first, second, ..] if first.value.is_ipv4() == second.value.is_ipv4() => Some(second),
        _ => vips.get(2),
    };
    if let Some(extra) = extra {
        let message = format!("{} is a second {name} VIP of its IP family", extra.value);
        validator.report(refusal(message, extra.span, "one too many", "Keep one, or one IPv4 and one IPv6 address."));
    }
    let Some(first) = vips.first().filter(|_| cluster.is_dual_stack()) else { return };
    let is_ipv4 = first.value.is_ipv4() || (validator.platform() == Some("nutanix") && vips.len() > 1);
    let mut leading = [Purpose::Machines, Purpose::Services, Purpose::Pods]
        .into_iter()
        .filter_map(|purpose| cluster.subnets_for(purpose).next());
    if let Some(subnet) = leading.find(|subnet| subnet.network.is_ipv4() != is_ipv4) {
        let message = format!("the first {name} VIP is not of the family of {subnet}");
        let finding = refusal(message, first.span, "listed first", "Put the same family first in every list.");
        validator.report_in(INSTALLER.releases.vip_family_order, finding.label(subnet.span, "listed first"));
    }
}

fn keys(validator: &mut Validator<'_>, config: &InstallConfig, as_agent: Holds) {
    let (Some(platform), Some(fields)) = (config.platform(), config.vip_fields()) else { return };
    for (list, single) in fields {
        if let Some(address) = single.text().filter(|_| list.is_set() && list.is_whole())
            && !list.items().any(|vip| vip.is(address))
        {
            let message = format!("`{}` is {address}, which `{}` does not list", single.name, list.name);
            validator.report(
                refusal(message, single.span(), "the former, deprecated key", "Remove it.")
                    .label(list.key, "the list that replaced it"),
            );
        }
    }
    let [api, ingress] = fields.map(|(list, single)| list.or(single));
    let (what, holds) = match (platform.name, api.is_missing(), ingress.is_missing()) {
        // These take VIPs from the machine network.
        (_, false, false) | ("openstack" | "powervc", ..) => return,
        ("baremetal", ..) => return from_dns(validator, platform, if api.is_missing() { api } else { ingress }),
        ("ovirt", ..) => ("platform ovirt", Holds::Always),
        ("vsphere" | "nutanix", true, true) => ("this agent install", as_agent),
        (_, true, true) => return,
        _ => ("a platform with one kind of VIP", Holds::Always),
    };
    let names = and_list([api, ingress].iter().filter(|vip| vip.is_missing()).map(|vip| format!("`{}`", vip.name)));
    let finding =
        refusal(format!("{what} lacks {names}"), platform.key, "absent or empty here", format!("Add {names}."));
    validator.report_if(holds, finding);
}

/// The installer asks DNS for a VIP that is left out, and refuses the file unless it gets an answer.
fn from_dns(validator: &mut Validator<'_>, platform: Field<'_>, missing: Field<'_>) {
    let host = if missing.name.starts_with("api") { "api" } else { "test.apps" };
    let name = validator.install.domain.as_ref().map(|domain| domain.value.child(host));
    let answer = name.map(|name| validator.install.dns.addresses(&name));
    if answer.as_ref().is_some_and(|answer| answer.is_found()) {
        return;
    }
    let message = format!("platform baremetal lacks `{}`, and no DNS file here answers for `{host}`", missing.name);
    let remedy = format!("Add `{}`, without which it needs an answer from DNS.", missing.name);
    if validator.is_agent() || answer.is_some_and(|answer| answer.absence().is_some()) {
        return validator.report(refusal(message, platform.key, "absent or empty here", remedy));
    }
    let help =
        format!("openshift-install asks DNS for the VIP, and stops if there is no answer. Add `{}`.", missing.name);
    validator.report(Finding::warning(message, platform.key, "absent or empty here").help(help));
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::edits::{assert_pairs, edited, for_agent};

    #[test]
    fn each_fault_is_reported() {
        edited("ipi-baremetal", "4.18", "10.62.0.5", "10.9.0.5").errs(RULE.id, &["outside"]);
        for_agent("ipi-vsphere", "4.19", "10.61.0.5", "10.9.0.5").errs(RULE.id, &["outside"]);
        edited("ipi-vsphere", "4.18", "10.61.0.5", "10.61.0.6").errs(RULE.id, &["share"]);
        edited("ipi-vsphere", "4.18", "      - 10.61.0.5\n", "").errs(RULE.id, &["apiVIPs"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("ipi-vsphere", "4.18", "10.61.0.5", "10.9.0.5").is_quiet(RULE.id);
        edited("ipi-baremetal", "4.18", "10.62.0.5", "10.62.0.6\n    loadBalancer: {type: UserManaged}")
            .is_quiet(RULE.id);
    }

    #[test]
    fn each_mistake_is_told_from_its_correction() {
        assert_pairs(
            RULE.id,
            "vsphere 4.21",
            Severity::Error,
            &[
                ["~.apiVIPs.1=10.30.0.7", "", "a second API VIP"],
                ["~.apiVIP=10.30.0.7", "~.apiVIP=10.30.0.5", "which `apiVIPs` does not list"],
                [
                    r#"networking.machineNetwork.1.cidr=fd00:1::/64 networking.serviceNetwork=["172.30.0.0/16","fd02::/112"] networking.clusterNetwork.0={"cidr":"10.128.0.0/14","hostPrefix":23} networking.clusterNetwork.1={"cidr":"fd01::/48","hostPrefix":64} ~.apiVIPs=["fd00:1::5","10.30.0.5"]"#,
                    r#"networking.machineNetwork.1.cidr=fd00:1::/64 networking.serviceNetwork=["172.30.0.0/16","fd02::/112"] networking.clusterNetwork.0={"cidr":"10.128.0.0/14","hostPrefix":23} networking.clusterNetwork.1={"cidr":"fd01::/48","hostPrefix":64} ~.apiVIPs.1=fd00:1::5"#,
                    "not of the family of",
                ],
            ],
        );
        assert_pairs(
            RULE.id,
            "ovirt 4.13",
            Severity::Error,
            &[["~.api_vips=null ~.ingress_vips=null", "", "platform ovirt lacks `api_vips` and `ingress_vips`"]],
        );
        assert_pairs(
            RULE.id,
            "nutanix 4.19 agent",
            Severity::Error,
            &[["~.apiVIPs=null ~.ingressVIPs=null", "", "this agent install lacks"]],
        );
    }
}
