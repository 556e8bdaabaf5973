use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::needs::Front;
use crate::rules::{Check, Checked, Rule};
use crate::site::Host;
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/unfit-group",
    severity: Severity::Error,
    summary: "An optional group holds hosts that cannot do its job.",
    explanation: "The playbook refuses more than one `nfs` host, which is an error. The other findings are warnings. \
        An `lb` host cannot also be a master, since both need the same port. Routes must not lead to an `lb` host, \
        which carries only the API. There must be at least three GlusterFS hosts, and each must be a node and have \
        devices. Hosts in `new_nodes` or `new_masters` are a warning before an install, which then configures only \
        those, and a note afterwards.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let hosts = |group| ansible.inventory.hosts_of(group);
    let head = |group| ansible.inventory.group(group).map_or(ansible.span(), |group| group.name.span);
    if let Some(second) = hosts("nfs").nth(1) {
        findings.push(
            Finding::error("the group `nfs` has more than one host", head("nfs"), "it may have only one host")
                .label(second.name.span, "this is the second")
                .help("The playbook would stop with `The nfs group must be limited to one host`."),
        );
    }
    if let Some(host) = hosts("lb").find(|host| ansible.is_in(host, &["masters"])) {
        findings.push(
            Finding::warning(
                format!("{} is in both `lb` and `masters`", host.name.value),
                head("lb"),
                "HAProxy binds the API's port here",
            )
            .label(host.name.span, "and so does this master")
            .help("One of them would fail with `address already in use`. Give the load balancer a host of its own."),
        );
    }
    findings.extend(routes_at_balancer(ansible));
    for group in ["glusterfs", "glusterfs_registry"].into_iter().filter(|_| ansible.unseen().is_none()) {
        // An external cluster that has its own heketi is only pointed at.
        if ansible.flag(&format!("openshift_storage_{group}_is_native"), true) != Some(true) {
            continue;
        }
        findings.extend(storage_apart(ansible, group));
        let bare: Vec<_> =
            hosts(group).filter(|host| ansible.inventory.variable(host, "glusterfs_devices").is_none()).collect();
        let message = match (hosts(group).count(), bare.is_empty()) {
            (1 | 2, _) => format!("`{group}` has fewer than three hosts"),
            (_, false) => format!(
                "glusterfs_devices is not set for {}",
                spelling::and_list(bare.iter().map(|host| &host.name.value))
            ),
            _ => continue,
        };
        let help = "Volumes have three replicas, each on the raw devices of another host.";
        findings.push(Finding::warning(message, head(group), "the storage cluster").help(help));
    }
    if let Some(group) = ["new_masters", "new_nodes"].into_iter().find(|group| hosts(group).next().is_some()) {
        findings.push(
            Finding::new(
                if ansible.install.is_running() { Severity::Note } else { Severity::Warning },
                format!("`{group}` has hosts, so only those are configured"),
                head(group),
                "this is for scaling up",
            )
            .help("For an install, and after a scale-up, move them to the ordinary group. For a scale-up, pass `--phase running`."),
        );
    }
    Ok(())
}

/// Native GlusterFS runs as pods, on hosts that the role labels as nodes.
fn storage_apart(ansible: &AnsibleInstall<'_, '_>, group: &str) -> Option<Finding> {
    ansible.require_hosts().ok()?;
    ansible.nodes().next()?;
    let apart: Vec<_> =
        ansible.inventory.hosts_of(group).filter(|host| !ansible.is_in(host, &["nodes", "new_nodes"])).collect();
    let first = apart.first()?;
    let names = spelling::and_list(apart.iter().map(|host| &host.name.value));
    let finding = Finding::warning(
        format!("`{group}` has {names}, which `nodes` does not"),
        first.name.span,
        "this host is no node",
    )
    .label(ansible.inventory.group("nodes").map(|nodes| nodes.name.span), "it is not listed here");
    Some(finding.help(format!(
        "The playbook would fail to label it for the storage pods. List it under [nodes], or set \
        `openshift_storage_{group}_is_native=false` for a storage cluster of its own."
    )))
}

/// The HAProxy that the playbook installs carries only the API.
fn routes_at_balancer(ansible: &AnsibleInstall<'_, '_>) -> Option<Finding> {
    let install = ansible.install;
    if !install.site.balancers.is_empty() || ansible.setting("openshift_loadbalancer_additional_frontends").is_some() {
        return None;
    }
    let routes = install.names_of(Front::Ingress).next()?;
    let address = routes.answer.addresses().next()?;
    let mut balancers = ansible.inventory.hosts_of("lb").filter(|host| !ansible.is_in(host, &["nodes"]));
    let host =
        balancers.find(|host| install.dns.addresses_of(&Host::new(&host.name.value)).contains(&address.value))?;
    let message = format!("{routes} leads to {}, which balances only the API", host.name.value);
    Some(
        Finding::warning(message, address.span, "routes lead here")
            .label(host.name.span, "the playbook binds neither 80 nor 443 here")
            .help(
                "No route would be reachable. Point the wildcard at the infra nodes, or at a load balancer for them.",
            ),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::lab;

    #[test]
    fn each_optional_group_has_its_own_limits() {
        let adding = |group: &str| lab().append("inventory", group);
        adding("[nfs]\napp[1:2].okd.example.test\n").errs(RULE.id, &["`nfs`"]);
        adding("[nfs]\napp1.okd.example.test\n").is_clean();
        adding("[lb]\nmaster1.okd.example.test\n").warns(RULE.id, &["both `lb` and `masters`"]);
        adding("[glusterfs]\napp[1:2].okd.example.test\n").warns(RULE.id, &["fewer than three"]);
        let storage = "[glusterfs]\ndisk[1:3].okd.example.test glusterfs_devices=\"['/dev/sdb']\"\n";
        adding(storage).warns(RULE.id, &["disk1", "`nodes`"]);
        adding(&format!("{storage}[OSEv3:vars]\nopenshift_storage_glusterfs_is_native=false\n")).is_quiet(RULE.id);
        let scaling = adding("[new_nodes]\napp2.okd.example.test\n");
        scaling.warns(RULE.id, &["`new_nodes`"]);
        scaling.phase(crate::settings::Phase::Running).notes(RULE.id, &["`new_nodes`"]);
    }

    #[test]
    fn the_playbooks_balancer_carries_no_routes() {
        let lab = lab().append("inventory", "[lb]\nlb.okd.example.test\n").replace("inventory", "etcd\n", "etcd\nlb\n");
        let lab = lab.append("dnsmasq.conf", "host-record=lb.okd.example.test,10.30.0.5\n");
        lab.is_clean();
        lab.replace("dnsmasq.conf", "test/10.30.0.20", "test/10.30.0.5").warns(RULE.id, &["only the API"]);
    }
}
