use super::{Host, hosts};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::system::Etcd;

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

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::system::fixtures::*;

    #[test]
    fn the_list_must_hold_the_member_as_it_is() {
        okd().replace(ETCD_CONF, "ETCD_NAME=master1.okd.example.test", "ETCD_NAME=default").errs(RULE.id, &["default"]);
        let moved = okd().replace(ETCD_CONF, "test=https://10.30.0.10", "test=https://10.30.0.11");
        moved.errs(RULE.id, &["10.30.0.11", "10.30.0.10"]);
        moved.phase(Phase::Running).is_clean();
        okd().replace(ETCD_CONF, "test=https://10.30.0.10", "test=https://master1.okd.example.test").is_clean();
    }
}
