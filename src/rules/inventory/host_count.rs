//! BareMetalHosts against `provisionRequirements`.

use super::fleet::fleet;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Role;
use crate::site::fleet::Form;
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/host-count",
    severity: Severity::Warning,
    summary: "The number of BareMetalHosts with a role differs from what `provisionRequirements` asks for.",
    explanation: "The install starts only when exactly that many hosts of each role are approved. It is a warning, since \
        hosts may be booted by hand, and further workers added after the install.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(fleet) = fleet(install) else { return Ok(()) };
    let Some(cluster) = install.cluster.filter(|_| fleet.form == Form::Resources && fleet.knows_all_hosts) else {
        return Ok(());
    };
    let (Some(masters), Some(workers)) = (cluster.control_plane, cluster.workers) else { return Ok(()) };
    // An NMStateConfig alone stands for a host that is booted by hand, whose role is open.
    let mut open = fleet.hosts.iter().filter(|host| host.role.is_none()).count();
    let mut spare = fleet.hosts.iter().filter(|host| host.role.is_none() && host.bmc.is_some()).count();
    for (role, wanted) in
        [(Role::ControlPlane, Some(masters)), (Role::Arbiter, cluster.arbiters), (Role::Worker, Some(workers))]
    {
        let Some(wanted) = wanted else { continue };
        let stated = fleet.hosts_in(role).count();
        let filled = open.min((wanted.value as usize).saturating_sub(stated));
        (open, spare) = (open - filled, spare.saturating_sub(filled));
        let found = stated + filled + if role == Role::Worker { spare } else { 0 };
        let joins_later = role == Role::Worker && masters.value == 1 && wanted.value == 0;
        if found != wanted.value as usize && !joins_later {
            let message = format!(
                "the install waits for {}, and the files have {found}",
                spelling::count(wanted.value as usize, &format!("{role} host"))
            );
            let hosts = fleet
                .hosts_in(role)
                .take(4)
                .filter_map(|host| Some((host.role?.span, format!("this is {}", host.name))));
            let finding = Finding::warning(message, wanted.span, "exactly this many must be approved").labels(hosts);
            findings.push(finding.help("It does not start until the count is met. Correct `provisionRequirements`, or the BareMetalHosts and their roles."));
            break;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const CLUSTER: &str = "clusters/yard/cluster.yaml";
    const HOSTS: &str = "clusters/yard/hosts.yaml";

    #[test]
    fn the_count_must_be_exact() {
        Lab::example("fleet")
            .replace(CLUSTER, "workerAgents: 0", "workerAgents: 2")
            .warns(RULE.id, &["2 worker hosts", "have 0"]);
        Lab::example("fleet").replace(HOSTS, "role: master", "role: worker").finds_only(&[RULE.id]);
    }

    #[test]
    fn roles_and_hosts_may_be_left_to_the_hub() {
        Lab::example("fleet").drop_lines(HOSTS, "/role:").is_clean();
        Lab::example("fleet").write(HOSTS, "").is_clean();
    }
}
