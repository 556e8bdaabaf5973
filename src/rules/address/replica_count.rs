use crate::finding::{Finding, Severity};
use crate::infer::{Install, Node, RoleSource};
use crate::rules::{Check, Checked, Rule, reasons};
use crate::site::cluster::{Method, Role, Setting};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "address/replica-count",
    severity: Severity::Error,
    summary: "The number of machines differs from `replicas`.",
    explanation: "Bootstrap waits until as many control plane nodes have joined as `replicas` says. Having too few is \
        an error when the load balancer and DNS or DHCP agree on the number, and a warning when only one kind of file \
        is here. In a user-provisioned install you add the workers yourself, so `replicas: 0` is right for any number \
        of them. Asking for more workers than exist is a warning.",
    follows_from: &["address/duplicate"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    // Hosts that are listed for the installer are counted by the rules on that list.
    let is_listed = install.site.machines.iter().any(|machine| machine.is_listed_for_install());
    if is_listed || !matches!(install.method, Method::Upi | Method::AgentNone) {
        return Ok(());
    }
    let cluster = install.cluster.ok_or(reasons::NO_CLUSTER)?;
    let pools = install.services.iter().flat_map(|service| service.pools());
    if let Some(gap) = pools.flat_map(|(_, pool)| &pool.gaps).next() {
        return Err(gap.reason.clone().into());
    }
    let masters: Vec<&Node<'_>> = install.nodes_in(Role::ControlPlane).collect();
    let replicas = cluster.control_plane.ok_or("the number of replicas is not known")?;
    if masters.is_empty() {
        return Err(reasons::NO_NODES.into());
    }
    if masters.len() > replicas.value as usize && masters.iter().any(|node| is_placeholder(install, node)) {
        return Err("some members of the API pools are placeholders".into());
    }
    let is_corroborated = |node: &&Node<'_>| {
        node.role_source.value < RoleSource::Name && (!node.records.is_empty() || !node.assigned.is_empty())
    };
    if masters.len() != replicas.value as usize {
        let is_proven = masters.len() < replicas.value as usize && masters.iter().all(is_corroborated);
        let help = match masters.len() < replicas.value as usize {
            true => "Bootstrap would wait for the missing nodes until it timed out. Add them, or lower `replicas`.",
            false => "etcd is sized by `replicas`. Raise it, or take the extra machines out of the API pools.",
        };
        findings.push(describe(Severity::error_if(is_proven), Role::ControlPlane, replicas, &masters).help(help));
    }
    let workers: Vec<&Node<'_>> =
        install.nodes.iter().filter(|node| node.is(Role::Worker) || node.is(Role::Infra)).collect();
    if let Some(replicas) =
        cluster.workers.filter(|replicas| !replicas.is_default && replicas.value as usize > workers.len())
    {
        // The ingress pools need not hold every worker, so only DNS or DHCP can count them.
        let is_counted = masters.iter().all(is_corroborated);
        let help = "With replicas above 0 the control plane runs no routers, and the install waits for workers. Add them, or write 0.";
        findings.push(
            describe(if is_counted { Severity::Warning } else { Severity::Note }, Role::Worker, replicas, &workers)
                .help(help),
        );
    }
    Ok(())
}

/// A member that has neither a host nor a label may be any of the other nodes.
fn is_placeholder(install: &Install<'_>, node: &Node<'_>) -> bool {
    let mut members =
        install.services.iter().flat_map(|service| &service.memberships).map(|membership| membership.member);
    members.any(|member| member.host.span == node.span && member.host.value.is_none() && member.label.is_none())
}

fn describe(severity: Severity, role: Role, replicas: Setting<u32>, nodes: &[&Node<'_>]) -> Finding {
    let found =
        if nodes.is_empty() { "none".to_owned() } else { format!("{} ({})", nodes.len(), spelling::and_list(nodes)) };
    let message = format!("{role} replicas is {}, but the files show {found}", replicas.value);
    let label = if replicas.is_default {
        format!("none is given, so it is {}", replicas.value)
    } else {
        "the installer counts on these replicas".to_owned()
    };
    Finding::new(severity, message, replicas.span, label)
        .labels(nodes.iter().take(3).map(|node| (node.span, format!("this is {node}"))))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_master_that_no_file_knows_is_an_error() {
        let lab = ["dnsmasq.conf", "cluster.hosts", "haproxy.cfg"]
            .iter()
            .fold(Lab::dnsmasq(), |lab, file| lab.drop_lines(file, "master2"));
        lab.errs(RULE.id, &["control plane replicas is 3", "2 (master0 and master1)"]);
        lab.remove("dnsmasq.conf").remove("cluster.hosts").warns(RULE.id, &["replicas"]);
    }

    #[test]
    fn workers_may_exceed_their_replicas_and_not_fall_short() {
        let with = |replicas| Lab::dnsmasq().replace("install-config.yaml", "replicas: 0", replicas);
        with("replicas: 3").warns(RULE.id, &["worker replicas is 3"]);
        with("replicas: 2").is_clean();
        with("replicas: 1").is_clean();
    }

    #[test]
    fn members_left_for_later_are_not_counted_twice() {
        let blank =
            |lab: Lab, n| lab.replace_all("haproxy.cfg", &format!("master{n} 10.10.0.1{n}"), "<name> <address>");
        let lab = (0..3).fold(Lab::dnsmasq(), blank);
        lab.is_quiet(RULE.id);
        lab.remove("dnsmasq.conf").remove("cluster.hosts").is_quiet(RULE.id);
    }

    #[test]
    fn more_masters_than_replicas_are_a_warning() {
        let with = |member| {
            let line = |port| format!("    server {member}:{port} check\n    server master2 10.10.0.12:{port}");
            [6443, 22623].into_iter().fold(Lab::dnsmasq(), |lab, port| {
                lab.replace("haproxy.cfg", &format!("    server master2 10.10.0.12:{port}"), &line(port))
            })
        };
        with("master3 10.10.0.13")
            .append("cluster.hosts", "10.10.0.13 master3.lab.example.test\n")
            .warns(RULE.id, &["show 4", "etcd is sized"]);
        with("<name> <address>").abstains(RULE.id, "placeholders");
    }
}
