//! A VLAN that asks for larger frames than its parent carries.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "host/vlan-mtu",
    severity: Severity::Warning,
    summary: "A VLAN's MTU is above that of its parent interface.",
    explanation: "A VLAN cannot carry more than the interface under it. It comes up with less than was asked for, or \
                  not at all. Raise the parent's MTU; a bond's ports follow their bond.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let vlans = install
        .site
        .machines
        .iter()
        .flat_map(|machine| machine.interfaces().iter().filter_map(|vlan| Some((vlan, machine.parent_of(vlan)?))));
    findings.extend(
        vlans
            .filter_map(|(vlan, parent)| {
                let (own, limit) = vlan.mtu.zip(parent.mtu).filter(|(own, limit)| own.value > limit.value)?;
                let (vlan, parent) = (vlan.name.as_ref()?, parent.name.as_ref()?);
                let message =
                    format!("the VLAN {vlan} has MTU {}, and its parent {parent} only {}", own.value, limit.value);
                let finding =
                    Finding::warning(message, limit.span, "the parent's MTU").label(own.span, "the VLAN's MTU");
                Some(finding.help(format!(
                    "The VLAN cannot carry more than its parent. Give {parent} an MTU of {}.",
                    own.value
                )))
            })
            .map(Finding::merging),
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::links::fixtures::*;

    #[test]
    fn a_vlan_may_equal_its_parent_and_not_exceed_it() {
        with_vlan_mtu(9100).warns(RULE.id, &["bond0.70 has MTU 9100", "bond0 only 9000"]);
        with_vlan_mtu(9000).is_quiet(RULE.id);
    }
}
