//! Static addresses that never reach their host.

use super::fleet::fleet;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::fleet::LooseEnd;
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "inventory/unused-network-config",
    severity: Severity::Warning,
    summary: "An NMStateConfig does not get into its host's discovery image.",
    explanation: "The image holds only the NMStateConfigs that the InfraEnv's `nmStateConfigLabelSelector` selects, and an \
        empty selector selects none. Nothing complains: the host tries DHCP and, without it, is never seen. The \
        same happens when the kustomization leaves the file out.",
    follows_from: &[],
    check: Check::Site(check),
};

const SYMPTOM: &str = "Nothing is logged: the host boots without its static address and tries DHCP.";

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(fleet) = fleet(install) else { return Ok(()) };
    let (mut unselected, mut unlisted) = (Vec::new(), Vec::new());
    for end in &fleet.loose_ends {
        match end {
            LooseEnd::Unselected { config, labels, selector } => unselected.push((config, labels, selector)),
            LooseEnd::Unlisted { config } => unlisted.push(config),
            LooseEnd::Reference { .. } | LooseEnd::UnlabelledHost { .. } => {}
        }
    }
    if let Some(&(first, labels, selector)) = unselected.first() {
        let message = format!(
            "the InfraEnv does not select the NMStateConfig {}",
            spelling::and_list(unselected.iter().map(|(config, ..)| &config.value))
        );
        let others = unselected
            .iter()
            .map(|(config, labels, _)| (labels.span, format!("{} has {}", config.value, labels.value)));
        let finding = Finding::warning(message, labels.span, format!("{} has {}", first.value, labels.value))
            .label(selector.span, format!("the InfraEnv selects {}", selector.value));
        findings.push(
            finding.labels(others).help(format!("{SYMPTOM} Make the labels and `nmStateConfigLabelSelector` agree.")),
        );
    }
    if let Some(first) = unlisted.first() {
        let message = format!(
            "no kustomization lists the NMStateConfig {}",
            spelling::and_list(unlisted.iter().map(|config| &config.value))
        );
        findings.push(
            Finding::warning(message, first.span, "this never reaches the hub")
                .help(format!("{SYMPTOM} List the file under `resources`.")),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const CLUSTER: &str = "clusters/yard/cluster.yaml";
    const NETWORKS: &str = "clusters/yard/networks.yaml";

    #[test]
    fn a_label_that_differs_is_shown_with_the_selector() {
        let lab = Lab::example("fleet").replace(NETWORKS, "network: yard", "network: yrad");
        lab.finds_only(&[RULE.id]);
        lab.warns(RULE.id, &["n1 has `network: yrad`", "selects `network: yard`"]);
    }

    #[test]
    fn selectors_are_read_as_the_hub_reads_them() {
        let selecting = |selector| Lab::example("fleet").replace(CLUSTER, "matchLabels: {network: yard}", selector);
        selecting("matchLabels: {}").warns(RULE.id, &["n1, n2 and n3", "selects nothing"]);
        selecting("matchExpressions: [{key: network, operator: NotIn, values: [yard]}]").warns(RULE.id, &["n1"]);
        selecting("matchExpressions: [{key: network, operator: In, values: [quay, yard]}]").is_clean();
        selecting("matchLabels: {network: <label>}").is_clean();
        Lab::example("fleet").replace(NETWORKS, "network: yard", "network: yard, rack: a").is_clean();
    }

    #[test]
    fn an_empty_one_stops_the_image() {
        let spare = "---\napiVersion: agent-install.openshift.io/v1beta1\nkind: NMStateConfig\n\
                     metadata: {name: n4, namespace: yard, labels: {network: yard}}\nspec: {}\n";
        Lab::example("fleet").append(NETWORKS, spare).warns("hub/empty-network-config", &["n4 has no `interfaces`"]);
    }

    #[test]
    fn a_file_that_is_not_listed_is_not_applied() {
        Lab::example("fleet")
            .drop_lines("clusters/yard/kustomization.yaml", "networks")
            .warns(RULE.id, &["no kustomization lists"]);
    }
}
