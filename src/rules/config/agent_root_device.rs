//! Root device hints that the agent cannot use.

use super::agent::{REFUSAL, config};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::agent::AGENT;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "config/agent-root-device",
    severity: Severity::Error,
    summary: "A root device hint is one that the agent-based installer does not take.",
    explanation: "`deviceName` is `/dev/NAME` or `/dev/disk/by-path/NAME`; a link under `by-id` is refused, so use `wwn` \
        or `serialNumber` for that. `wwnWithExtension` and `wwnVendorExtension` exist only for \
        installer-provisioned hosts.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(config) = config(install) else { return Ok(()) };
    for hints in config.hosts().map(|host| host.at("rootDeviceHints")) {
        if let Some(device) = hints.at("deviceName").spanned().filter(|device| !is_usable(device.value)) {
            let severity = Severity::error_if(install.is_release(AGENT.checks.root_device_path).always());
            let finding = Finding::new(
                severity,
                "a root device's `deviceName` is neither in /dev nor in /dev/disk/by-path",
                device.span,
                format!("{} cannot be used", device.value),
            );
            findings.push(
                finding
                    .help(format!("{REFUSAL} Write such a path, or choose the disk by `wwn` or `serialNumber`."))
                    .merging(),
            );
        }
        for hint in
            [hints.at("wwnWithExtension"), hints.at("wwnVendorExtension")].into_iter().filter(|hint| hint.is_set())
        {
            let finding = Finding::error(
                format!("the agent-based installer takes no `{}`", hint.name),
                hint.key,
                "unsupported hint",
            );
            findings.push(finding.help(format!("{REFUSAL} Write `wwn`.")).merging());
        }
    }
    Ok(())
}

fn is_usable(path: &str) -> bool {
    path.strip_prefix("/dev/disk/by-path/")
        .or_else(|| path.strip_prefix("/dev/"))
        .is_some_and(|name| !name.contains('/'))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::agent::changed;

    #[test]
    fn only_two_folders_are_taken() {
        changed("/dev/vda", "/dev/disk/by-id/wwn-0x5").errs(RULE.id, &["by-id"]);
        changed("/dev/vda", "vda").release("4.13").warns(RULE.id, &["vda"]);
        changed("/dev/vda", "/dev/disk/by-path/pci-0000:04:00.0").is_clean();
    }

    #[test]
    fn extended_wwns_are_refused() {
        changed("deviceName: /dev/vda", "wwnWithExtension: '0x5'").errs(RULE.id, &["wwnWithExtension"]);
        changed("deviceName: /dev/vda", "wwn: '0x5'").is_clean();
    }
}
