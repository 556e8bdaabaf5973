use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Role;

pub const RULE: Rule = Rule {
    id: "inventory/port-conflict",
    severity: Severity::Error,
    summary: "The console's port differs from the API's, or the router and the API need the same port.",
    explanation: "From 3.9 the console is served through the API's port, and the playbook refuses another. An API on \
        443 cannot share a host with the router; that is a warning, given when only masters can run the \
        router.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let api = ansible.setting("openshift_master_api_port");
    let default = || ansible.unseen().is_none().then(|| POLICY.defaults.api_port.to_string());
    let Some(port) = api.map_or_else(default, |set| set.value.text().value) else { return Ok(()) };
    let console = ansible.setting("openshift_master_console_port").and_then(|set| set.value.text().into_known());
    if let Some(console) = console.filter(|console| console.value != port)
        && let Some(severity) = ansible.severity_for(POLICY.releases.sanity_checks, Severity::Error)
    {
        findings.push(
            Finding::new(severity, format!("openshift_master_console_port is {}, and the API's port is {port}", console.value), console.span, "the console's port")
                .label(api.map(|set| set.value.span), "the API's port")
                .help("The playbook would stop with `web console port must now match the API server port`. Give openshift_master_api_port the same value."),
        );
    }
    let routers = || ansible.install.nodes_in(Role::Infra);
    if let Some((api, node)) = api.zip(routers().next())
        && port == "443"
        && routers().all(|node| node.is(Role::ControlPlane))
        && ansible.flag("openshift_hosted_manage_router", true) == Some(true)
        && ansible.setting("openshift_hosted_routers").is_none()
    {
        findings.push(
            Finding::warning(format!("the API and the router both want port 443 on {node}"), api.value.span, "the API's port")
                .label(node.span, "a master that runs the router")
                .help("The router would fail with `cannot bind socket`. Keep the API on 8443, or give the router a node of its own."),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::with;

    #[test]
    fn the_ports_move_together_and_away_from_the_router() {
        with("openshift_master_console_port=443").errs(RULE.id, &["8443"]);
        let moved = with("openshift_master_console_port=443\nopenshift_master_api_port=443");
        moved.is_clean();
        let shared =
            moved.drop_lines("inventory", "infra1").replace("inventory", "config-master", "config-master-infra");
        shared.warns(RULE.id, &["443 on master1"]);
    }
}
