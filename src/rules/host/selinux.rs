use super::system::{ansible_nodes, each_snapshot};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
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
        have been labelled one by one.",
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
                "not enforcing",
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
            Finding::warning(message, hosts[0].1, "not targeted")
                .labels(hosts.iter().map(|&(_, span)| (span, "nor here")))
                .help("The playbook may stop with `requires SELinux is 'enforcing' with type 'targeted'`. Set `SELINUXTYPE=targeted`, and reboot."),
        );
    }
    each_snapshot(install, &[Purpose::LoadBalancer], "SELinux's settings", |host, state| {
        let is_nginx = state.runs(&["nginx"]) == Some(true) && state.runs(&["haproxy"]) == Some(false);
        if host.system.selinux.as_ref()?.value != ENFORCING || is_nginx {
            return Some(());
        }
        let boolean = state.haproxy_may_use_any_port?;
        findings.extend((!boolean.value).then(|| {
            Finding::warning(format!("SELinux keeps HAProxy on {host} from the cluster's ports"), boolean.span, "off")
                .help("HAProxy would fail with `cannot bind socket`. Run `setsebool -P haproxy_connect_any 1`.")
        }));
        Some(())
    })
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
    fn haproxy_needs_the_boolean_only_where_it_is_enforced() {
        snapshot("load-balancer", json!({ "haproxy_connect_any": false })).warns(RULE.id, &["setsebool"]);
        snapshot("load-balancer", json!({ "haproxy_connect_any": false, "selinux": "permissive" })).is_quiet(RULE.id);
    }
}
