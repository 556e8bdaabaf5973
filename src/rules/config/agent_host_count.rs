//! Listed hosts against the replicas of install-config.

use super::agent::{REFUSAL, config, hosts};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::agent::AGENT;
use crate::rules::{Check, Checked, Rule, reasons};
use crate::site::cluster::{Cluster, Role};
use crate::site::machine::Machine;
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "config/agent-host-count",
    severity: Severity::Error,
    summary: "The number of hosts with a role differs from that role's `replicas`.",
    explanation: "Hosts without a role are given to the control plane first, then to the arbiters, and then to the \
        workers. The installer refuses more hosts than replicas. Having fewer is a warning: the install waits until \
        the missing hosts are booted, and they will use DHCP.",
    follows_from: &[],
    check: Check::Site(check),
};

const AWAITED: &str =
    "The install waits until the others are booted, and they will use DHCP. List them, or lower `replicas`.";

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(config) = config(install) else { return Ok(()) };
    let hosts = hosts(install, config);
    if hosts.is_empty() {
        return Ok(());
    }
    let cluster = install.cluster.ok_or(reasons::NO_CLUSTER)?;
    if !config.at("hosts").is_whole() || config.hosts().any(|host| host.at("role").is_unknown()) {
        return Err("some hosts or their roles are not known".into());
    }
    let is_checked = install.is_release(AGENT.checks.host_count).always();
    let mut unassigned = hosts.iter().copied().filter(|host| host.roles.is_empty());
    let mut counts = Vec::new();
    for (role, replicas) in [
        (Role::ControlPlane, cluster.control_plane),
        (Role::Arbiter, cluster.arbiters),
        (Role::Worker, cluster.workers),
    ] {
        let mut listed: Vec<&Machine> =
            hosts.iter().copied().filter(|host| host.roles.iter().any(|own| own.value == role)).collect();
        let wanted = match replicas {
            Some(replicas) => replicas.value as usize,
            None if role == Role::Arbiter => 0,
            None => return Err("the replica counts are not known".into()),
        };
        let room = if role == Role::Worker { usize::MAX } else { wanted.saturating_sub(listed.len()) };
        listed.extend(unassigned.by_ref().take(room));
        if !listed.is_empty() && listed.len() != wanted {
            counts.push((role, listed, wanted, replicas));
        }
    }
    findings.extend(counts.is_empty().then(|| unlisted_workers(install, cluster, &hosts)).flatten());
    // One wrong role makes a host too many here and one too few there.
    let has_excess = counts.iter().any(|(_, listed, wanted, _)| listed.len() > *wanted);
    for (role, listed, wanted, replicas) in
        counts.into_iter().filter(|(_, listed, wanted, _)| (listed.len() > *wanted) == has_excess)
    {
        let last = listed[listed.len() - 1];
        let message = format!(
            "the install lists {} for {}",
            spelling::count(listed.len(), &format!("{role} host")),
            spelling::count(wanted, "replica")
        );
        let help = match has_excess {
            true => format!("{REFUSAL} Correct `replicas`, or the hosts' roles."),
            false => AWAITED.to_owned(),
        };
        let stated = if replicas.is_some_and(|replicas| replicas.is_default) { " by default" } else { "" };
        let place = last.roles.first().map_or(last.span, |role| role.span);
        let finding = Finding::new(
            Severity::error_if(has_excess && is_checked),
            message,
            place,
            format!("{role} host number {}", listed.len()),
        );
        findings.push(
            finding
                .label(
                    replicas.map_or(cluster.span, |replicas| replicas.span),
                    format!("install-config asks for {wanted}{stated}"),
                )
                .help(help),
        );
    }
    Ok(())
}

/// The installer is silent about these, since workers may well boot from DHCP.
fn unlisted_workers(install: &Install<'_>, cluster: &Cluster, hosts: &[&Machine]) -> Option<Finding> {
    let workers = cluster.workers.filter(|workers| workers.value > 0)?;
    let others = [cluster.control_plane, cluster.arbiters].into_iter().flatten().map(|count| count.value as usize);
    let is_static = hosts.iter().all(|host| host.addresses().next().is_some()) && install.site.dhcp_servers.is_empty();
    (is_static && hosts.len() == others.sum::<usize>()).then(|| {
        let message =
            format!("the install lists no worker host for {}", spelling::count(workers.value as usize, "replica"));
        let stated = if workers.is_default { " by default" } else { "" };
        Finding::warning(message, workers.span, format!("install-config asks for {}{stated}", workers.value))
            .label(hosts[hosts.len() - 1].span, "the last host; each has a static address")
            .help(AWAITED)
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::agent::{changed, lab};

    #[test]
    fn a_host_too_many_is_refused() {
        let lab =
            changed("role: master", "role: worker").replace("agent-config.yaml", "IP: 10.44.0.11", "IP: 10.44.0.12");
        lab.errs(RULE.id, &["1 worker host for 0 replicas", "install-config.yaml"]);
    }

    #[test]
    fn a_host_too_few_is_waited_for() {
        lab()
            .replace("install-config.yaml", "replicas: 3", "replicas: 5")
            .warns(RULE.id, &["3 control plane hosts for 5"]);
    }

    #[test]
    fn hosts_without_roles_fill_the_control_plane() {
        let lab = lab().drop_lines("agent-config.yaml", "role:");
        lab.is_clean();
    }

    #[test]
    fn workers_need_no_entry_where_there_is_dhcp() {
        let lab = lab().replace("install-config.yaml", "replicas: 0", "replicas: 2");
        lab.warns(RULE.id, &["no worker host for 2 replicas"]);
        lab.write("dnsmasq.conf", "dhcp-range=10.44.0.100,10.44.0.200\n").is_quiet(RULE.id);
    }
}
