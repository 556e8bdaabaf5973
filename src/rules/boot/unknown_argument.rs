//! A misspelt `coreos.` argument.

use super::arguments::{is_unknown, meant};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::boot::known_bad::KNOWN_BAD;
use crate::rules::{Check, Checked, Rule};
use crate::site::boot::{IGNITION_URL, INSTALL_DEVICE, ROOTFS_URL};

pub const RULE: Rule = Rule {
    id: "boot/unknown-argument",
    severity: Severity::Error,
    summary: "A `coreos.` kernel argument is not one that CoreOS reads.",
    explanation: "Nothing complains about an unknown argument; it is simply not acted on. It is an error if the \
        argument was meant to name the disk, the Ignition file or the root file system, and no other argument does so. \
        Otherwise it is a warning. `coreos.inst.insecure_ignition` is only needless, which is a note.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let arguments = install
        .site
        .boot_entries
        .iter()
        .flat_map(|entry| entry.arguments.iter().map(move |argument| (entry, argument)));
    findings.extend(
        arguments
            .filter(|(_, argument)| is_unknown(argument))
            .map(|(entry, argument)| {
                if KNOWN_BAD.needless_arguments.contains(&argument.key) {
                    let message = format!("nothing reads the kernel argument `{}`", argument.key);
                    return Finding::note(message, argument.span, "not needed").help("It does no harm. Remove it.");
                }
                let meant = meant(argument);
                let is_needed = |key: &str| {
                    [INSTALL_DEVICE, IGNITION_URL, ROOTFS_URL].contains(&key) && entry.argument(key).is_none()
                };
                let severity =
                    Severity::error_if(entry.complete && entry.is_for_a_node() && meant.is_some_and(is_needed));
                let help =
                    meant.map_or("Remove it, or check its spelling.".to_owned(), |key| format!("Write `{key}`."));
                Finding::new(
                    severity,
                    format!("CoreOS does not know the kernel argument `{}`", argument.key),
                    argument.span,
                    "this has no effect",
                )
                .help(help)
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
    fn a_typo_in_a_needed_argument_is_one_error() {
        let lab = pxe().replace(MENU, "ignition_url", "ignition-url");
        lab.errs(RULE.id, &["coreos.inst.ignition-url", "Write `coreos.inst.ignition_url`"]);
        lab.is_quiet("boot/no-ignition-url");
        pxe()
            .replace(MENU, "coreos.live.rootfs_url", "coreos.inst.rootfs_url")
            .errs(RULE.id, &["`coreos.live.rootfs_url`"]);
    }

    #[test]
    fn leave_for_plain_http_is_needless() {
        pxe().replace(MENU, "rd.neednet=1", "rd.neednet=1 coreos.inst.insecure_ignition").notes(RULE.id, &["no harm"]);
    }

    #[test]
    fn a_typo_in_another_is_a_warning() {
        pxe().replace(MENU, "rd.neednet=1", "rd.neednet=1 coreos.inst.skip_rebot").warns(RULE.id, &["skip_reboot"]);
        pxe().replace(MENU, "rd.neednet=1", "rd.neednet=1 coreos.inst.skip_reboot coreos.inst=yes").is_quiet(RULE.id);
    }
}
