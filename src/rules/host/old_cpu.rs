//! A CPU model that the release's operating system does not run on.

use super::hardware::{equipped, of_nodes};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::boot::hardware::HARDWARE;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "host/old-cpu",
    severity: Severity::Error,
    summary: "A node's CPU model is below the x86-64 level that the release needs.",
    explanation: "RHCOS needs x86-64-v2 from 4.13, and systems built on release 10 of RHEL or CentOS Stream need \
        x86-64-v3; `osImageStream` chooses the system, and from 5.0 the default is RHEL 10. On an older CPU, the \
        machine panics after `Fatal glibc error: CPU does not support x86-64-v2`. The models that hypervisors choose \
        by default, `qemu64` and `kvm64`, are below both. Pass the host's CPU through.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let short = equipped(install).filter_map(|(node, hardware)| {
        let model = hardware.cpu_model.as_ref()?;
        let level = HARDWARE.level_above(model)?;
        let config = install.site.install_configs.first().copied();
        let severity = level.is_needed(&install.releases, config).severity_for(Severity::Error)?;
        Some(((severity, &model.name.value, model.is_default, model.passthrough, &level.name), (node, model.name.span)))
    });
    for ((severity, model, is_default, passthrough, level), nodes) in grouped(short) {
        let label = if is_default { "no model is set, so this machine gets the default" } else { "this model" };
        let needs = if severity == Severity::Error { "needs" } else { "may need" };
        let fault = format!("the CPU model {model}, and the release {needs} {level}");
        let help =
            format!("The machine panics after `Fatal glibc error: CPU does not support {level}`. Set `{passthrough}`.");
        findings.extend(of_nodes(severity, &nodes, &fault, label).map(|finding| finding.help(help)));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::hardware::fixtures::*;

    #[test]
    fn a_virtual_machine_may_be_named_after_its_cluster_and_its_node() {
        let with = |name: &str| {
            proxmox()
                .replace(VM, "master0", name)
                .replace(VM, "cpu: host", "cpu: kvm64")
                .replace(VM, "0A:00:10", "0B:00:77")
        };
        with("lab-master0").errs(RULE.id, &["kvm64"]);
        with("shop-master0").is_clean();
    }

    #[test]
    fn the_level_follows_the_release() {
        let lab = |model: &str, release: &str| proxmox().replace(VM, "host", model).release(release);
        lab("qemu64", "4.13").errs(RULE.id, &["qemu64", "x86-64-v2", "cpu: host"]);
        lab("qemu64", "4.12").is_quiet(RULE.id);
        lab("qemu64", "okd-4.15").is_quiet(RULE.id);
        lab("x86-64-v2-AES", "4.22").is_quiet(RULE.id);
        lab("x86-64-v2-AES", "okd-4.20").warns(RULE.id, &["may need x86-64-v3"]);
        lab("x86-64-v2-AES", "okd-4.22").errs(RULE.id, &["x86-64-v3"]);
    }

    #[test]
    fn the_level_follows_the_stream() {
        let lab = |release: &str, line: &str| {
            proxmox().replace(VM, "host", "x86-64-v2-AES").append("install-config.yaml", line).release(release)
        };
        lab("4.22", "osImageStream: rhel-10\n").errs(RULE.id, &["x86-64-v3"]);
        lab("5.0", "").errs(RULE.id, &["x86-64-v3"]);
        lab("5.0", "osImageStream: rhel-9\n").is_quiet(RULE.id);
        lab("4.23", "").is_quiet(RULE.id);
    }

    #[test]
    fn the_default_model_is_too_old() {
        proxmox().drop_lines(VM, "cpu:").errs(RULE.id, &["kvm64", "no model is set"]);
    }
}
