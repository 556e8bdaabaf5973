use std::net::IpAddr;

use super::judge::{Judge, refusal};
use crate::finding::{Finding, Severity};
use crate::policy::installer::INSTALLER;
use crate::policy::releases::Holds;
use crate::rules::{Check, Rule};
use crate::site::cluster::{Cluster, Purpose};
use crate::site::install_config::{Field, InstallConfig};
use crate::source::Spanned;

pub const RULE: Rule = Rule {
    id: "config/vips",
    severity: Severity::Error,
    summary: "The API and ingress VIPs are incomplete, equal, or outside the machine network.",
    explanation: "Each list has one address, or one of each family, and both lists are given or neither. On baremetal, \
        OpenStack and oVirt, and in agent installs, they lie in a machine network, the default one included. \
        `loadBalancer.type: UserManaged` lets them be equal and lie anywhere.",
    follows_from: &["config/invalid-subnet"],
    check: Check::Site(|install, findings| Judge::cluster(install, findings, check)),
};

fn check(judge: &mut Judge<'_>, cluster: &Cluster) {
    let releases = &INSTALLER.releases;
    let platform = judge.platform().unwrap_or_default();
    let as_agent = if judge.is_agent() { judge.during(releases.agent_vips) } else { Holds::Never };
    let must_be_inside = match platform {
        "baremetal" | "openstack" | "ovirt" => Holds::Always,
        "vsphere" | "nutanix" => as_agent,
        _ => Holds::Never,
    };
    let is_managed = match cluster.user_managed_balancer {
        Some(_) => judge.outside(releases.user_managed_lifts_vip_checks),
        None if judge.install_config().is_some_and(hides_balancer) => Holds::Never,
        None => Holds::Always,
    };
    for (name, vips) in [("API", &cluster.api_vips), ("ingress", &cluster.ingress_vips)] {
        let known: Vec<_> = vips.iter().filter_map(|vip| vip.into_known()).collect();
        families(judge, cluster, name, &known);
        for vip in known
            .iter()
            .filter(|vip| !cluster.subnets_for(Purpose::Machines).any(|own| own.network.contains(vip.value)))
        {
            let Some(machines) = cluster.subnets_for(Purpose::Machines).next() else { continue };
            let message = format!("the {name} VIP {} is outside {machines}", vip.value);
            let finding =
                refusal(message, vip.span, "not in a machine network", "Correct the VIP or `machineNetwork`.");
            judge.report_if(must_be_inside.min(is_managed), finding.label(machines.span, machines.caption()));
        }
    }
    for ingress in cluster.ingress_vips.iter().take(2).filter_map(|vip| vip.into_known()) {
        if let Some(api) = cluster.api_vips.iter().find(|api| api.value == Some(ingress.value)) {
            let message = format!("the API and ingress share the VIP {}", ingress.value);
            let finding = refusal(message, ingress.span, "the ingress VIP", "Give each an address of its own.");
            judge.report_if(is_managed, finding.label(api.span, "the API VIP"));
        }
    }
    if let Some(config) = judge.install_config() {
        keys(judge, config, as_agent);
    }
}

/// A faulty or unknown type of balancer may have been meant to lift the checks.
fn hides_balancer(config: &InstallConfig) -> bool {
    config.platform().is_some_and(|platform| platform.at("loadBalancer.type").is_unknown())
}

fn families(judge: &mut Judge<'_>, cluster: &Cluster, name: &str, vips: &[Spanned<IpAddr>]) {
    let extra = match vips {
        [first, second, ..] if first.value.is_ipv4() == second.value.is_ipv4() => Some(second),
        _ => vips.get(2),
    };
    if let Some(extra) = extra {
        let message = format!("{} is a second {name} VIP of its IP family", extra.value);
        judge.report(refusal(message, extra.span, "one too many", "Keep one, or one IPv4 and one IPv6 address."));
    }
    let Some(first) = vips.first().filter(|_| cluster.is_dual_stack()) else { return };
    let is_ipv4 = first.value.is_ipv4() || (judge.platform() == Some("nutanix") && vips.len() > 1);
    let mut leading = [Purpose::Machines, Purpose::Services, Purpose::Pods]
        .into_iter()
        .filter_map(|purpose| cluster.subnets_for(purpose).next());
    if let Some(subnet) = leading.find(|subnet| subnet.network.is_ipv4() != is_ipv4) {
        let message = format!("the first {name} VIP is not of the family of {subnet}");
        let finding = refusal(message, first.span, "listed first", "Put the same family first in every list.");
        judge.report_in(INSTALLER.releases.vip_family_order, finding.label(subnet.span, "listed first"));
    }
}

fn keys(judge: &mut Judge<'_>, config: &InstallConfig, as_agent: Holds) {
    let (Some(platform), Some(fields)) = (config.platform(), config.vip_fields()) else { return };
    for (list, single) in fields {
        if let Some(address) = single.text().filter(|_| list.is_set() && list.is_whole())
            && !list.items().any(|vip| vip.is(address))
        {
            let message = format!("`{}` is {address}, which `{}` does not list", single.name, list.name);
            judge.report(refusal(message, single.span(), "the former key", "Remove it.").label(list.key, "the list"));
        }
    }
    let [api, ingress] = fields.map(|(list, single)| list.or(single));
    match (platform.name, api.is_missing(), ingress.is_missing()) {
        // These take VIPs from the machine network.
        (_, false, false) | ("openstack" | "powervc", ..) => {}
        ("baremetal", ..) => from_dns(judge, platform, if api.is_missing() { api } else { ingress }),
        ("ovirt", ..) => judge.require(platform, "platform ovirt", &[api.name, ingress.name]),
        ("vsphere" | "nutanix", true, true) => {
            judge.require_if(as_agent, platform, "this agent install", &[api.name, ingress.name])
        }
        (_, true, true) => {}
        _ => judge.require(platform, "a platform with one kind of VIP", &[api.name, ingress.name]),
    }
    let records = platform.at("dnsRecordsType");
    if records.is("External") && judge.cluster.user_managed_balancer.is_none() && !hides_balancer(config) {
        judge.refuse(
            records,
            "`dnsRecordsType: External` needs your own load balancer",
            "Set `loadBalancer.type: UserManaged`.",
        );
    }
}

/// The installer asks DNS for a VIP that is left out, and refuses the file unless it gets an answer.
fn from_dns(judge: &mut Judge<'_>, platform: Field<'_>, missing: Field<'_>) {
    let host = if missing.name.starts_with("api") { "api" } else { "test.apps" };
    let name = judge.install.domain.as_ref().map(|domain| domain.value.child(host));
    let answer = name.map(|name| judge.install.dns.addresses(&name));
    if answer.as_ref().is_some_and(|answer| answer.is_found()) {
        return;
    }
    let message = format!("platform baremetal lacks `{}`, and no DNS file here answers for `{host}`", missing.name);
    let remedy = format!("Add `{}`, without which it needs an answer from DNS.", missing.name);
    if judge.is_agent() || answer.is_some_and(|answer| answer.absence().is_some()) {
        return judge.report(refusal(message, platform.key, "absent or empty here", remedy));
    }
    let help =
        format!("openshift-install asks DNS for the VIP, and stops if there is no answer. Add `{}`.", missing.name);
    judge.report(Finding::warning(message, platform.key, "absent or empty here").help(help));
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::{edited, for_agent};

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
}
