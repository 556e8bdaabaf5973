//! A disconnected cluster whose clocks have nothing to follow.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::Host;
use crate::site::cluster::{Method, Role};
use crate::site::manifest::MachineConfig;
use crate::site::time_sources::{TimeOrigin, TimeSource};
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "boot/no-time-source",
    severity: Severity::Warning,
    summary: "A disconnected cluster of several nodes has no time source that it can reach.",
    explanation: "Nodes ask public NTP pools unless they are told otherwise. Without a source their clocks drift \
        apart: certificates are `not yet valid`, etcd complains, and the agent installer waits at `Hosts' clocks are \
        not synchronized`. Name a server in `additionalNTPSources`, in DHCP option 42, or in a MachineConfig for \
        /etc/chrony.conf for each role. An agent install that names its time sources only in MachineConfigs gets a \
        note, because those do not apply to its live image.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(cluster) = install.cluster.filter(|_| !matches!(install.method, Method::Cloud | Method::OpenshiftAnsible))
    else {
        return Ok(());
    };
    let has_workers = install.nodes_in(Role::Worker).next().is_some()
        || cluster.workers.is_some_and(|workers| workers.value > 0 && !workers.is_default);
    let is_single = cluster.control_plane.is_some_and(|replicas| replicas.value == 1) && !has_workers;
    let Some(mirror) = cluster.mirrors.first().filter(|_| !is_single) else { return Ok(()) };

    let takes_leases = install.nodes.is_empty() || install.nodes.iter().any(|node| !node.is_static());
    let mut sources = install.site.time_sources();
    sources
        .retain(|source| !is_public(install, source) && (takes_leases || !matches!(source.origin, TimeOrigin::Dhcp)));
    let pools = [Some("master"), has_workers.then_some("worker")];
    let lacking: Vec<&str> = pools.into_iter().flatten().filter(|pool| !is_served(install, &sources, pool)).collect();
    let agent = install.site.agent_configs.first().map(|config| config.span);

    let Some(first) = lacking.first() else {
        if let Some(span) =
            agent.filter(|_| sources.iter().all(|source| matches!(source.origin, TimeOrigin::MachineConfig(_))))
        {
            let finding = Finding::note(
                "the hosts have no time source until they are installed",
                span,
                "no `additionalNTPSources`",
            );
            findings.push(finding.help("MachineConfigs do not reach the live image. List the same servers here."));
        }
        return Ok(());
    };
    let dhcp = &install.site.dhcp_servers;
    if takes_leases && (dhcp.is_empty() || dhcp.iter().any(|server| !server.gaps.is_empty())) {
        return Err("a time server may come by DHCP, whose files are not all here".into());
    }
    let message = format!("the {} nodes of this disconnected cluster have no time source (NTP)", and_list(&lacking));
    let finding = match chrony_of(install, first).and_then(|config| config.time.as_ref()) {
        Some(time) => Finding::warning(message, time.span, "this names no server of the site's own"),
        None => Finding::warning(message, agent.unwrap_or(cluster.span), "nothing names a time server"),
    };
    let remedy =
        if agent.is_some() { "List a server under `additionalNTPSources`" } else { "Offer a server as DHCP option 42" };
    findings.push(finding.label(mirror.source.span, "images come from a mirror").help(format!(
    "The public pools are out of reach, so the clocks drift apart. {remedy}, or in a MachineConfig for /etc/chrony.conf for each role."
)));
    Ok(())
}

/// A site may answer for a public name itself.
fn is_public(install: &Install<'_>, source: &TimeSource<'_>) -> bool {
    const PUBLIC: [&str; 6] =
        ["pool.ntp.org", "time.google.com", "time.cloudflare.com", "nist.gov", "time.windows.com", "ntp.ubuntu.com"];
    let name = source.host.value.as_ref().and_then(Host::name);
    name.is_some_and(|name| {
        PUBLIC.iter().any(|domain| name.is_within(domain)) && !install.dns.addresses(name).is_found()
    })
}

/// The MachineConfig that has the last word on a pool's time.
fn chrony_of<'a>(install: &Install<'a>, pool: &str) -> Option<&'a MachineConfig> {
    let configs = install.site.machine_configs.iter().copied();
    configs
        .filter(|config| config.time.is_some() && config.known_role() == Some(pool))
        .max_by_key(|config| (&config.name, !config.is_butane()))
}

fn is_served(install: &Install<'_>, sources: &[TimeSource<'_>], pool: &str) -> bool {
    let own = chrony_of(install, pool);
    sources.iter().any(|source| match source.origin {
        TimeOrigin::MachineConfig(config) => {
            config.known_role().is_none() || own.is_some_and(|own| std::ptr::eq(own, config))
        }
        TimeOrigin::Installer | TimeOrigin::File => own.is_none(),
        TimeOrigin::Dhcp => true,
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    use crate::testing::Lab;

    fn without_agent_sources() -> Lab {
        disconnected().replace("agent-config.yaml", "additionalNTPSources:\n- time.acme.test\n", "")
    }

    #[test]
    fn any_one_source_will_do() {
        let none = without_agent_sources().remove("openshift").remove("butane");
        none.warns(RULE.id, &["master and worker nodes", "additionalNTPSources"]);
        none.write("chrony.conf", "server time.acme.test\n").is_quiet(RULE.id);
        disconnected().remove("openshift").remove("butane").is_quiet(RULE.id);
        without_agent_sources().notes(RULE.id, &["live image"]);
    }

    #[test]
    fn each_role_needs_one() {
        without_agent_sources().remove(MASTER_TIME).warns(RULE.id, &["the master nodes"]);
    }

    #[test]
    fn a_machine_config_of_public_pools_replaces_the_installers_sources() {
        let lab = disconnected().remove("butane").replace(
            "openshift/99-worker-time.yaml",
            "time.acme.test",
            "2.rhel.pool.ntp.org",
        );
        lab.warns(RULE.id, &["the worker nodes", "no server of the site's own"]);
    }
}
