use super::routes;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Role;

pub const RULE: Rule = Rule {
    id: "lb/bootstrap-left-in",
    severity: Severity::Warning,
    summary: "The bootstrap machine is still in the pools of a running cluster.",
    explanation: "Once `openshift-install wait-for bootstrap-complete` returns, the bootstrap machine has nothing more \
        to serve. While it lives it refuses the workers' Ignition requests, and its address may later go to another \
        machine. It is reported only with `--phase running`.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if !install.is_running() {
        return Ok(());
    }
    let routes = routes::with_roles(install)?;
    let memberships =
        routes.iter().flat_map(|route| route.serving().map(move |membership| (route.service.port, membership)));
    let left: Vec<_> = memberships
        .filter(|(_, membership)| routes::node_of(install, membership).is_some_and(|node| node.is(Role::Bootstrap)))
        .collect();
    if !left.is_empty() {
        let message =
            format!("the bootstrap machine is still behind {}", routes::ports(left.iter().map(|(port, _)| *port)));
        let labels = left
            .iter()
            .map(|(_, membership)| (membership.member.span, "its work is done once the cluster runs".to_owned()));
        let help = "New workers could get `Internal Server Error` from it. Remove these lines, or comment them out.";
        findings.extend(routes::labelled(Severity::Warning, message, labels).map(|finding| finding.help(help)));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::settings::Phase;
    use crate::testing::Lab;

    #[test]
    fn it_leaves_once_the_cluster_runs() {
        let running = Lab::dnsmasq().phase(Phase::Running);
        running.warns(RULE.id, &["ports 6443 and 22623"]);
        running.replace_all("haproxy.cfg", "server bootstrap", "#server bootstrap").is_clean();
        Lab::dnsmasq().is_quiet(RULE.id);
    }
}
