//! Options that `coreos-installer install` needs and was not given.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::boot::Launch;

pub const RULE: Rule = Rule {
    id: "boot/installer-options",
    severity: Severity::Error,
    summary: "A `coreos-installer install` command lacks an option that it needs.",
    explanation: "On the command line, unlike in kernel arguments, an `http://` Ignition URL is refused unless \
                  `--ignition-hash` or `--insecure-ignition` comes with it. Network settings that were made in the \
                  live system are lost at the reboot without `--copy-network`, which is a warning.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let mut found = Vec::new();
    for entry in &install.site.boot_entries {
        let Launch::Command { unverified_ignition, uncopied_network } = entry.launch else { continue };
        found.extend(unverified_ignition.map(|url| {
        Finding::error(
            "coreos-installer is given an http:// Ignition URL and no way to trust it",
            url,
            "this URL uses plain HTTP",
        )
        .help(
            "It stops with `refusing to fetch Ignition config over HTTP`. Add `--ignition-hash sha512-<digest>` or `--insecure-ignition`.",
        )
    }));
        found.extend(uncopied_network.map(|change| {
            Finding::warning(
                "coreos-installer is run without `--copy-network`",
                entry.span,
                "this installs a system that uses DHCP",
            )
            .label(change, "this changes only the live system")
            .help("Add `--copy-network`, or the settings are lost at the reboot.")
        }));
    }
    findings.extend(found.into_iter().map(Finding::merging));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn script(before: &str, options: &str) -> Lab {
        let text = format!(
            "{before}\nsudo coreos-installer install /dev/sda \\\n  --ignition-url=http://$WEB/worker.ign {options}\n"
        );
        Lab::empty().write("install.sh", text)
    }

    #[test]
    fn plain_http_needs_a_hash_or_leave() {
        script("", "--insecure").errs(RULE.id, &["--insecure-ignition"]);
        for options in ["--insecure-ignition", "--ignition-hash=sha512-00", "$OPTIONS"] {
            script("", options).is_quiet(RULE.id);
        }
    }

    #[test]
    fn changes_to_the_live_network_must_be_copied() {
        let change = "nmcli connection modify eno1 ipv4.method manual";
        script(change, "--insecure-ignition").warns(RULE.id, &["--copy-network"]);
        script(change, "--insecure-ignition -n").is_quiet(RULE.id);
        script("nmcli device show", "--insecure-ignition").is_quiet(RULE.id);
    }
}
