//! A network boot without the live system's root file system.

use super::arguments::{installing, is_live, lacks};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::releases::Holds;
use crate::rules::{Check, Checked, Rule};
use crate::site::boot::{BootEntry, ROOTFS_URL};
use crate::source::placeholder;

pub const RULE: Rule = Rule {
    id: "boot/no-rootfs",
    severity: Severity::Error,
    summary: "A network boot entry loads the live kernel without its initramfs or its root file system.",
    explanation: "Since 4.6 the live system consists of a kernel, an initramfs and a root file system (rootfs). \
        Without the rootfs the machine drops to an emergency shell. Give the rootfs as `coreos.live.rootfs_url=` (2 \
        GiB of RAM) or as a second initrd (4 GiB). It is a warning if the release is not certain, or if the only \
        initrd may be the initramfs and the rootfs joined together. With no initrd at all, the kernel of any release \
        panics.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    findings.extend(installing(install).filter_map(no_initrd).map(Finding::merging));
    findings.extend(installing(install).filter_map(|entry| {
    let [initrd] = &entry.initrds[..] else { return None };
    let name = initrd.value.rsplit('/').next().unwrap_or_default();
    let is_on_media = entry.argument("coreos.liveiso").is_some() || initrd.value.starts_with("/images/");
    if is_on_media || name.contains("rootfs") || placeholder::is_marked(name) || !lacks(entry, ROOTFS_URL) {
        return None;
    }
    let severity = match is_live(install, entry) {
        Holds::Always => Severity::error_if(name.contains("initramfs") && entry.is_for_a_node()),
        Holds::Sometimes if name.contains("live") => Severity::Warning,
        _ => return None,
    };
    Some(Finding::new(severity, "the live system's rootfs is never loaded", initrd.span, "this is the only initrd").help(format!(
        "The machine drops to an emergency shell. Add `{ROOTFS_URL}=<URL of the rootfs image>`, or load that image as a second initrd."
    )))
}).map(Finding::merging));
    Ok(())
}

fn no_initrd(entry: &BootEntry) -> Option<Finding> {
    let severity = Severity::error_if(entry.is_for_a_node());
    let finding = Finding::new(severity, "no initrd is loaded", entry.bare_kernel?, "this kernel is started alone");
    Some(
        finding.help(
            "The kernel panics with `Unable to mount root fs`. Add an `initrd` line that names the initramfs image.",
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn the_rootfs_is_a_url_or_a_second_initrd() {
        let lab = pxe().replace(MENU, "coreos.live.rootfs_url", "unused");
        lab.errs(RULE.id, &["coreos.live.rootfs_url"]);
        lab.clone().replace(MENU, "initramfs.img", "initramfs.img,rhcos-live-rootfs.img").is_quiet(RULE.id);
        lab.release("4.5").is_quiet(RULE.id);
    }

    #[test]
    fn a_kernel_needs_an_initrd() {
        let lab = pxe().drop_lines(MENU, "INITRD");
        lab.errs(RULE.id, &["no initrd"]);
        lab.finds_only(&[RULE.id]);
        lab.clone().replace(MENU, "APPEND", "APPEND initrd=rhcos-live-initramfs.img").is_clean();
        lab.clone().append(MENU, "  INCLUDE common.cfg\n").is_quiet(RULE.id);
        lab.replace(MENU, "rhcos-live-kernel", "unified.efi").is_quiet(RULE.id);
    }

    #[test]
    fn a_script_may_load_the_initrd_elsewhere() {
        let kernel =
            "vmlinuz coreos.inst.install_dev=/dev/vda coreos.inst.ignition_url=http://10.40.0.2:8080/worker.ign";
        let grub = |more: &str| pxe().write("grub.cfg", format!("menuentry worker {{\nlinux {kernel}\n{more}}}\n"));
        grub("").errs(RULE.id, &["no initrd"]);
        grub("load_images\n").is_quiet(RULE.id);
        pxe().write("boot.ipxe", format!("#!ipxe\n:worker\nkernel {kernel}\n:go\ninitrd i\nboot\n")).is_quiet(RULE.id);
    }
}
