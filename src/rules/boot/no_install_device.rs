//! An install without a disk to install to.

use super::arguments::{arguments_span, installing, is_live, lacks};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::boot::INSTALL_DEVICE;

pub const RULE: Rule = Rule {
    id: "boot/no-install-device",
    severity: Severity::Error,
    summary: "A boot entry starts the installer and names no disk.",
    explanation: "The machine stops with `No install device specified.`, or stays in the live system. A bare name \
                  such as `sda` still works and is deprecated, which is a note.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    findings.extend(
        installing(install)
            .filter_map(|entry| {
                if lacks(entry, INSTALL_DEVICE) {
                    let severity = Severity::error_if(entry.is_for_a_node());
                    let finding = Finding::new(
                        severity,
                        format!("`{INSTALL_DEVICE}` is missing"),
                        arguments_span(entry),
                        "these arguments name no disk",
                    );
                    return Some(finding.help(format!(
                        "Nothing is installed: `No install device specified.` Add `{INSTALL_DEVICE}=/dev/<disk>`."
                    )));
                }
                let device = entry.argument(INSTALL_DEVICE)?;
                (device.value.bytes().all(|byte| byte.is_ascii_alphanumeric()) && is_live(install, entry).always())
                    .then(|| {
                        Finding::note(
                            format!("the disk `{}` is named without /dev/", device.value),
                            device.span,
                            "this form is deprecated",
                        )
                        .help(format!("Write `/dev/{}`.", device.value))
                    })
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
    fn entries_without_a_disk_are_one_error() {
        let lab = pxe().replace(MENU, "coreos.inst.install_dev=/dev/vda", "");
        let lab = lab.replace(&MENU.replace("-12", "-13"), "=/dev/vda", "=");
        assert_eq!(lab.errs(RULE.id, &["install_dev"]).labels.len(), 2);
    }

    #[test]
    fn a_variable_may_name_it_and_a_bare_name_does() {
        pxe().replace(MENU, "coreos.inst.install_dev=/dev/vda", "${disk}").is_quiet(RULE.id);
        pxe().replace(MENU, "/dev/vda", "vda").notes(RULE.id, &["/dev/vda"]);
    }
}
