//! References between raw resources.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::fleet::LooseEnd;

pub const RULE: Rule = Rule {
    id: "inventory/dangling-reference",
    severity: Severity::Error,
    summary: "A resource refers to one that the files do not hold.",
    explanation: "The hub accepts the resource, and then waits for the one that is missing. A ClusterDeployment and an \
        AgentClusterInstall that are both here and do not name each other are an error. Any other missing resource may \
        be on the hub already, so that is a warning. Secrets, image sets and templates are never looked for.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for end in install.site.fleet_clusters.iter().flat_map(|fleet| &fleet.loose_ends) {
        let finding = match end {
            LooseEnd::Reference { kind, name, likely, is_proven } => {
                let message = format!("the reference to the {kind} {} matches nothing here", name.value);
                let finding = Finding::new(
                    Severity::error_if(*is_proven),
                    message,
                    name.span,
                    "nothing has this name in this namespace",
                );
                match likely {
                    Some(likely) => finding
                        .label(likely.span, format!("the {kind} beside it is {}", likely.value))
                        .help("The hub waits for it, and the install never starts. Make the name and the namespace agree."),
                    None => finding.help(format!("Unless the hub has it already, the install never starts. Add the {kind}, or correct the name.")),
                }
            }
            LooseEnd::UnlabelledHost { host, infra_env } => {
                let message =
                    format!("a BareMetalHost lacks the label that ties it to the InfraEnv {}", infra_env.value);
                let help = format!(
                    "The host is never given the discovery image. Label it `infraenvs.agent-install.openshift.io: {}`.",
                    infra_env.value
                );
                Finding::warning(message, host.span, format!("{} has no such label", host.value))
                    .label(infra_env.span, "the InfraEnv")
                    .help(help)
            }
            LooseEnd::Unselected { .. } | LooseEnd::Unlisted { .. } => continue,
        };
        findings.push(finding.merging());
    }
    let gap = install.site.fleet_clusters.iter().find_map(|fleet| fleet.gap.as_ref());
    gap.map_or(Ok(()), |gap| Err(gap.reason.clone().into()))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const CLUSTER: &str = "clusters/yard/cluster.yaml";
    const HOSTS: &str = "clusters/yard/hosts.yaml";

    #[test]
    fn the_two_halves_must_name_each_other() {
        for (old, new) in [("Ref: {name: yard}", "Ref: {name: yrad}"), ("    name: yard-agents", "    name: yard")] {
            let lab = Lab::example("fleet").replace(CLUSTER, old, new);
            lab.finds_only(&[RULE.id]);
            lab.errs(RULE.id, &["matches nothing", "beside it"]);
        }
    }

    #[test]
    fn hosts_that_miss_their_image_are_one_warning() {
        let lab = Lab::example("fleet").replace_all(HOSTS, "io: yard-image", "io: yard");
        lab.finds_only(&[RULE.id]);
        lab.warns(RULE.id, &["InfraEnv yard", "yard-image"]);
        lab.drop_lines(HOSTS, "infraenvs.").warns(RULE.id, &["lacks the label"]);
    }

    #[test]
    fn an_image_may_be_bound_later() {
        Lab::example("fleet").drop_lines(CLUSTER, "clusterRef").is_quiet(RULE.id);
    }
}
