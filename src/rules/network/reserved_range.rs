use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::installer::{INSTALLER, OvnSubnet};
use crate::rules::config::reserved_subnet::ovn_overlaps;
use crate::rules::config::validator::runs_ovn;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::{Cluster, Method, Purpose, Subnet};

pub const RULE: Rule = Rule {
    id: "network/reserved-range",
    severity: Severity::Error,
    summary: "A network overlaps a range that the nodes use for themselves.",
    explanation: "OVN-Kubernetes keeps its join, transit and masquerade subnets; a pod or service network there stops the \
        network operator, which is an error, unless a manifest moves them. The bridges of podman and Docker hide \
        real hosts, which is a warning. From 4.9 etcd refuses a machine network from the documentation ranges.",
    follows_from: &["config/invalid-subnet"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(cluster) = install.cluster else { return Ok(()) };
    let (subnets, releases) = (&INSTALLER.subnets, &INSTALLER.releases);
    let is_openshift_4 = install.method != Method::OpenshiftAnsible;
    let is_hosted = install.method == Method::Hosted;
    let runs_podman = install.method.is_agent() || install.is_release(releases.podman_bridge_on_bootstrap).always();
    let refuses_docker = is_openshift_4 && !is_hosted && install.is_release(releases.docker_bridge).always();
    for subnet in cluster.subnets().filter(|subnet| !subnet.is_default) {
        let is_machines = subnet.purpose == Purpose::Machines;
        if is_hosted || (is_openshift_4 && !install.is_release(releases.ovn_subnets).always()) {
            ovn(install, cluster, subnet, findings);
        }
        let is_libvirts = is_machines && cluster.platform_name() == Some("libvirt");
        let bridges = [
            ("Docker", subnets.docker_bridge, !refuses_docker && !is_libvirts),
            ("podman", subnets.podman_bridge, runs_podman && is_machines),
        ];
        for (program, range, _) in bridges.into_iter().filter(|&(_, range, matters)| matters && subnet.overlaps(range))
        {
            let message = format!("{subnet} overlaps {range}, the subnet of {program}'s bridge");
            findings.push(Finding::warning(message, subnet.span, subnet.caption()).help(format!(
                "A machine that runs {program} routes these addresses to its own bridge. Use another range if you can."
            )));
        }
        let is_example = subnets.documentation.iter().any(|range| range.contains(subnet.network.ip()));
        let severity = install.is_release(releases.documentation_ranges).severity_for(Severity::Error);
        if let Some(severity) = severity.filter(|_| is_machines && is_example && !is_hosted) {
            findings.push(Finding::new(severity, format!("{subnet} is a range for documentation"), subnet.span, subnet.caption()).help(
                "Bootstrap would stop with `machineNetwork CIDR is reserved and unsupported`. Use the nodes' real subnet.",
            ));
        }
    }
    Ok(())
}

fn ovn(install: &Install<'_>, cluster: &Cluster, subnet: Subnet, findings: &mut Vec<Finding>) {
    let is_proven = |reserved: &OvnSubnet| reserved.enforced && subnet.purpose != Purpose::Machines;
    let moved = || install.site.network_manifests.iter().flat_map(|manifest| &manifest.moved_subnets);
    let in_place = ovn_overlaps(install, subnet).filter(|(reserved, range)| {
        !moved().any(|moved| moved.name == reserved.name && moved.is_ipv4 == range.is_ipv4())
    });
    let at_new_places =
        moved().filter_map(|moved| Some((moved.name, moved.to.value.filter(|&to| subnet.overlaps(to))?)));
    let at_new_places = at_new_places.flat_map(|(name, to)| {
        INSTALLER.subnets.ovn.iter().filter(move |reserved| reserved.name == name).map(move |reserved| (reserved, to))
    });
    let judged = in_place.chain(at_new_places).filter_map(|(reserved, range)| {
        let holds = install.is_release(reserved.releases).min(runs_ovn(install, cluster));
        Some((holds.severity_for(Severity::error_if(is_proven(reserved)))?, reserved, range))
    });
    if let Some((severity, reserved, range)) = judged.max_by_key(|&(severity, ..)| severity) {
        let message = format!("{subnet} overlaps {range}, the {} subnet of OVN-Kubernetes", reserved.name);
        findings.push(Finding::new(severity, message, subnet.span, subnet.caption()).help(
            "The network operator would report `is already in use`, or traffic would be misrouted. Use another range, \
             or move OVN's own subnet in a Network manifest.",
        ));
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::{edited, for_agent};

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "10.128.0.0/14", "100.64.0.0/14").errs(RULE.id, &["join"]);
        edited("upi-bind", "4.14", "172.30.0.0/16", "100.88.0.0/16").errs(RULE.id, &["transit"]);
        edited("upi-bind", "4.18", "10.30.0.0/24", "172.17.3.0/24").warns(RULE.id, &["Docker"]);
        edited("upi-bind", "4.9", "10.30.0.0/24", "192.0.2.0/24").errs(RULE.id, &["documentation"]);
        for_agent("upi-bind", "4.18", "10.30.0.0/24", "10.88.0.0/24").warns(RULE.id, &["podman"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.13", "172.30.0.0/16", "100.88.0.0/16").is_quiet(RULE.id);
        edited("upi-bind", "4.8", "10.30.0.0/24", "192.0.2.0/24").is_quiet(RULE.id);
    }

    #[test]
    fn a_manifest_moves_the_range() {
        let moved = |release, setting: &str| {
            let manifest = format!(
                "apiVersion: operator.openshift.io/v1\nkind: Network\nmetadata: {{name: cluster}}\n\
                 spec: {{defaultNetwork: {{ovnKubernetesConfig: {{ipv4: {{{setting}}}}}}}}}\n"
            );
            edited("upi-bind", release, "10.128.0.0/14", "100.64.0.0/14").write("manifests/network.yaml", manifest)
        };
        moved("4.18", "internalJoinSubnet: 100.99.0.0/16").is_quiet(RULE.id);
        moved("4.18", "internalJoinSubnet: 100.65.0.0/16").errs(RULE.id, &["100.65.0.0/16, the join"]);
        moved("4.18", "internalTransitSwitchSubnet: 100.99.0.0/16").errs(RULE.id, &["100.64.0.0/16, the join"]);
        // The installer judges install-config before it reads any manifest.
        moved("4.19", "internalJoinSubnet: 100.99.0.0/16").errs("config/reserved-subnet", &["join"]);
    }
}
