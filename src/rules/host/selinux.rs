use super::system::{ansible_nodes, each_snapshot};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::system::POLICY;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::system::snapshot::Purpose;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "host/selinux",
    severity: Severity::Warning,
    summary: "SELinux is off on a node, or keeps HAProxy from its ports.",
    explanation: "OpenShift 3 needs SELinux to be enforcing. On a load balancer where it is, HAProxy fails with \
        `cannot bind socket` on 6443 and 22623 unless the boolean `haproxy_connect_any` is on, or the ports \
        have been labelled one by one. openshift-ansible does neither for an unusual API port on its `[lb]` host.",
    follows_from: &[],
    check: Check::Site(check),
};

const ENFORCING: &str = "enforcing";

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let modes = ansible_nodes(install)
        .filter_map(|host| host.system.selinux.as_ref().map(|mode| (&mode.value, (host, mode.span))));
    for (mode, hosts) in grouped(modes.filter(|(mode, _)| *mode != ENFORCING)) {
        findings.push(
            Finding::warning(
                format!("SELinux is {mode} on {}", and_list(hosts.iter().map(|(host, _)| host))),
                hosts[0].1,
                "this is not enforcing",
            )
            .labels(hosts.iter().map(|&(_, span)| (span, "nor here")))
            .help("The playbook may stop with `requires SELinux is 'enforcing'`. Set `SELINUX=enforcing`, and reboot."),
        );
    }
    let policies = ansible_nodes(install)
        .filter_map(|host| host.system.selinux_policy.as_ref().map(|policy| (&policy.value, (host, policy.span))));
    for (policy, hosts) in grouped(policies.filter(|(policy, _)| *policy != "targeted")) {
        let message = format!("the SELinux policy is {policy} on {}", and_list(hosts.iter().map(|(host, _)| host)));
        findings.push(
            Finding::warning(message, hosts[0].1, "this is not targeted")
                .labels(hosts.iter().map(|&(_, span)| (span, "nor here")))
                .help("The playbook may stop with `requires SELinux is 'enforcing' with type 'targeted'`. Set `SELINUXTYPE=targeted`, and reboot."),
        );
    }
    findings.extend(unlabelled_api_port(install));
    each_snapshot(install, &[Purpose::LoadBalancer], "SELinux's settings", |host, state| {
        let is_nginx = state.runs(&["nginx"]) == Some(true) && state.runs(&["haproxy"]) == Some(false);
        if host.system.selinux.as_ref()?.value != ENFORCING || is_nginx {
            return Some(());
        }
        let boolean = state.haproxy_may_use_any_port?;
        findings.extend((!boolean.value).then(|| {
            Finding::warning(
                format!("SELinux keeps HAProxy on {host} from the cluster's ports"),
                boolean.span,
                "this boolean is off",
            )
            .help("HAProxy would fail with `cannot bind socket`. Run `setsebool -P haproxy_connect_any 1`.")
        }));
        Some(())
    })
}

/// The playbook sets HAProxy up on the hosts of `[lb]`, which enforce SELinux unless their files say otherwise.
fn unlabelled_api_port(install: &Install<'_>) -> Option<Finding> {
    let (_, port) = install.cluster?.ports.iter().find(|(service, _)| *service == "api")?;
    let balancer = install.site.inventories.iter().find_map(|inventory| inventory.hosts_of("lb").next())?;
    let system = install.site.systems.iter().find(|system| system.name == balancer.name.value);
    let mode = system.and_then(|system| system.selinux.as_ref());
    let is_seen = system.is_some_and(|system| system.state.is_some());
    if POLICY.haproxy_ports.contains(&port.value) || is_seen || mode.is_some_and(|mode| mode.value != ENFORCING) {
        return None;
    }
    let message = format!("SELinux keeps HAProxy on {} from port {}", balancer.name.value, port.value);
    let finding = Finding::warning(message, port.span, "not a port that the policy gives to HAProxy");
    Some(finding.label(mode.map(|mode| mode.span), "enforced here").help(
        "HAProxy would fail with `cannot bind socket`. Run `setsebool -P haproxy_connect_any 1` there, or use 443 or 8443.",
    ))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn a_node_enforces_it() {
        with(APP, "selinux/config", "SELINUX=disabled\n").warns(RULE.id, &["disabled on app1"]);
        with(APP, "selinux/config", "SELINUX=enforcing\nSELINUXTYPE=targeted\n").is_clean();
        with(APP, "selinux/config", "SELINUX=enforcing\nSELINUXTYPE=mls\n").warns(RULE.id, &["mls on app1"]);
    }

    #[test]
    fn the_playbooks_haproxy_gets_only_the_usual_ports() {
        let on_port = |port: u16| {
            let group = format!("openshift_master_api_port={port}\n[lb]\nlb.okd.example.test\n[masters]");
            okd().replace("inventory", "[masters]", &group).replace("inventory", "children]", "children]\nlb")
        };
        on_port(7443).warns(RULE.id, &["port 7443", "setsebool"]);
        on_port(443).is_quiet(RULE.id);
        on_port(7443).write("nodes/lb.okd.example.test/etc/selinux/config", "SELINUX=permissive\n").is_quiet(RULE.id);
    }

    #[test]
    fn haproxy_needs_the_boolean_only_where_it_is_enforced() {
        snapshot("load-balancer", json!({ "haproxy_connect_any": false })).warns(RULE.id, &["setsebool"]);
        snapshot("load-balancer", json!({ "haproxy_connect_any": false, "selinux": "permissive" })).is_quiet(RULE.id);
    }
}
