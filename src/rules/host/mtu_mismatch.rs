//! Nodes whose links have different MTUs.

use super::links::links;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::source::SortOn;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "host/mtu-mismatch",
    severity: Severity::Warning,
    summary: "The nodes' MTUs differ, and no manifest sets the MTU of the overlay network.",
    explanation: "The overlay's MTU is then detected on one node and used on all. Where it is too large \
                  OVN-Kubernetes does not start, and large packets between the nodes are lost. Give every node the \
                  same MTU, or set the overlay's to fit the smallest.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    if install.site.network_manifests.iter().any(|manifest| manifest.overlay_mtu.is_some()) {
        return Ok(());
    }
    let mut groups: Vec<_> = grouped(links(install).map(|link| (link.mtu.value, link))).into_values().collect();
    groups.sort_on(Vec::len);
    if let [odd, .., usual] = &groups[..] {
        let nodes = and_list(odd.iter().map(|link| link.node));
        let message = format!(
            "the MTU is {} on {nodes}, and {} on {}",
            odd[0].mtu.value,
            usual[0].mtu.value,
            and_list(usual.iter().map(|link| link.node))
        );
        let finding = Finding::warning(message, odd[0].mtu.span, odd[0].label());
        findings.push(finding.labels(groups.iter().map(|group| (group[0].mtu.span, group[0].label()))).help(
        "The overlay's MTU is detected on one node and used on all. Give the nodes one MTU, or set the overlay's in a Network manifest.",
    ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::links::fixtures::*;

    #[test]
    fn mtus_may_differ_only_under_a_stated_overlay() {
        with_vlan_mtu(1500).remove(NETWORK).warns(RULE.id, &["1500 on cp1", "9000 on"]);
        with_vlan_mtu(1500).replace(NETWORK, "8900", "1400").is_quiet(RULE.id);
        jumbo().remove(NETWORK).is_quiet(RULE.id);
    }
}
