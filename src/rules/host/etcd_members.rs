use super::system::{Host, hosts};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Role;
use crate::site::system::Etcd;
use crate::source::spelling::count;

pub const RULE: Rule = Rule {
    id: "host/etcd-members",
    severity: Severity::Error,
    summary: "etcd's list of members disagrees with the members themselves.",
    explanation: "On its first start etcd refuses an `ETCD_INITIAL_CLUSTER` that lacks its own name or gives it \
        another peer URL, and waits for ever for a member that is listed at a wrong address. Once the \
        cluster runs the list is no longer read, so then it is a note.",
    follows_from: &["host/etcd-address"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let members: Vec<(Host<'_, '_>, &Etcd)> =
        hosts(install).filter_map(|host| Some((host, host.system.etcd.as_ref()?))).collect();
    let severity = if install.is_running() { Severity::Note } else { Severity::Error };
    for &(host, etcd) in &members {
        let Some((_, list)) = etcd.members.first() else { continue };
        if let Some(name) =
            etcd.name.as_ref().filter(|name| etcd.members.iter().all(|(listed, _)| *listed != name.value))
        {
            let message = format!("etcd on {host} is called {}, which is not among its members", name.value);
            let finding = Finding::new(severity, message, name.span, "its name").label(list.span, "the members");
            findings
                .push(finding.help("etcd would exit with `couldn't find local name`. Use the host's name in both."));
            continue;
        }
        findings.extend(miscounted(host, etcd));
        let misplaced = etcd.members.iter().find_map(|(name, listed)| {
            let is_named = |member: &&Etcd| member.name.as_ref().is_some_and(|own| own.value == *name);
            let member = std::iter::once(etcd).chain(members.iter().map(|&(_, other)| other)).find(is_named)?;
            // etcd resolves a name before it compares.
            let addresses = install.dns.addresses_of(&listed.value);
            let differs = |own| {
                let own = install.dns.addresses_of(own);
                !own.is_empty() && !addresses.is_empty() && own.iter().all(|address| !addresses.contains(address))
            };
            let advertised = &member.advertised_to_peers;
            advertised
                .first()
                .filter(|_| advertised.iter().all(|own| differs(&own.value)))
                .map(|own| (name, listed, own))
        });
        findings.extend(misplaced.map(|(name, listed, own)| {
            let message = format!("etcd on {host} expects {name} at {}, which advertises {}", listed.value, own.value);
            Finding::new(severity, message, listed.span, "listed here")
                .label(own.span, "advertised here")
                .help("etcd would refuse to start, or never reach this member. Make the two agree.")
        }));
    }
    Ok(())
}

/// A member that joins later lists only those before it, so this is for a new cluster.
fn miscounted(host: Host<'_, '_>, etcd: &Etcd) -> Option<Finding> {
    let inventory = host.install.site.inventories.iter().find(|inventory| inventory.gaps.is_empty())?;
    let (group, list) = (inventory.group("etcd")?, etcd.members.first()?.1.span);
    let (listed, declared) = (etcd.members.len(), group.hosts.len());
    let is_new = !host.install.is_running() && inventory.hosts_of("new_etcd").next().is_none();
    (is_new && host.is(Role::Etcd) && listed != declared).then(|| {
        let message = format!("etcd on {host} lists {}, and the inventory has {declared}", count(listed, "member"));
        Finding::warning(message, list, "its members")
            .label(group.name.span, "the etcd hosts")
            .help("etcd would wait for a quorum, or form a cluster of its own. List every etcd host, and no other.")
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn the_list_must_hold_the_member_as_it_is() {
        okd().replace(ETCD_CONF, "ETCD_NAME=master1.okd.example.test", "ETCD_NAME=default").errs(RULE.id, &["default"]);
        let moved = okd().replace(ETCD_CONF, "test=https://10.30.0.10", "test=https://10.30.0.11");
        moved.errs(RULE.id, &["10.30.0.11", "10.30.0.10"]);
        moved.phase(Phase::Running).is_clean();
        okd().replace(ETCD_CONF, "test=https://10.30.0.10", "test=https://master1.okd.example.test").is_clean();
    }

    #[test]
    fn the_members_are_the_inventorys() {
        let lab = okd().replace(ETCD_CONF, "CLUSTER=", "CLUSTER=old=https://10.30.0.9:2380,");
        lab.warns(RULE.id, &["2 members"]);
        lab.phase(Phase::Running).is_clean();
    }
}
