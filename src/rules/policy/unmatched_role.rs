use crate::finding::{Finding, Severity};
use crate::infer::{Install, RoleSource};
use crate::rules::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "policy/unmatched-role",
    severity: Severity::Warning,
    summary: "preshift.toml gives a role to a machine that no file mentions.",
    explanation: "The name or address is misspelt, or the machine is gone, so the setting does nothing. `preshift \
        show` lists the nodes under the names by which they are known.",
    follows_from: &[],
    check: Check::BetweenSites(check),
};

fn check(installs: &[Install<'_>], findings: &mut Vec<(usize, Finding)>) {
    let nodes = installs.iter().flat_map(|install| &install.nodes);
    let used: Vec<_> = nodes
        .map(|node| node.role_source)
        .filter(|source| source.value == RoleSource::Settings)
        .map(|source| source.span)
        .collect();
    for (site, install) in installs.iter().enumerate() {
        for (host, role) in install.stated_roles.iter().filter(|(_, role)| !used.contains(&role.span)) {
            let finding =
                Finding::warning(format!("no machine is known as {host}"), role.span, "this role goes to no machine");
            findings.push((site, finding.help("`preshift show` lists the nodes by name and address.")));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::site::cluster::Role;
    use crate::testing::Lab;

    #[test]
    fn a_stated_role_must_find_its_machine() {
        let with =
            |host: &str| Lab::dnsmasq().write("preshift.toml", format!("version = 1\n[roles]\n'{host}' = 'infra'\n"));
        with("worker9").warns(RULE.id, &["worker9", "preshift.toml:3"]);
        for host in ["worker1", "worker1.lab.example.test", "10.10.0.21"] {
            with(host).is_quiet(RULE.id);
            with(host).install(|install| assert_eq!(install.nodes_in(Role::Infra).count(), 1));
        }
    }
}
