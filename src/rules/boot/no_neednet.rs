//! Manual networking that nothing asks to bring up.

use super::arguments::installing;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "boot/no-neednet",
    severity: Severity::Warning,
    summary: "Kernel arguments set the network up by hand, without `rd.neednet=1`.",
    explanation: "The documentation asks for `rd.neednet=1` wherever `ip=`, `bond=` or `vlan=` is given, or the \
                  initramfs may start without a network. Recent installers add it for the first boot themselves, so \
                  this is only a warning.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let lacking = installing(install).filter(|entry| entry.argument("rd.neednet").is_none());
    findings.extend(
        lacking
            .filter_map(|entry| entry.manual_network)
            .map(|span| {
                Finding::warning(
                    "the network is set up by hand, without `rd.neednet=1`",
                    span,
                    "this may not be applied in the initramfs",
                )
                .help("Add `rd.neednet=1` to the same line.")
            })
            .map(Finding::merging),
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn only_manual_networking_needs_it() {
        let lab = pxe().replace(MENU, "rd.neednet=1", "");
        lab.warns(RULE.id, &["rd.neednet=1"]);
        lab.replace(MENU, " ip=", " ip=dhcp unused=").is_quiet(RULE.id);
    }
}
