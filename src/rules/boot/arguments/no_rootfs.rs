//! A network boot without the live system's root file system.

use super::{installing, is_live, lacks};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::releases::Holds;
use crate::rules::boot::merged;
use crate::rules::{Check, Checked, Rule};
use crate::site::boot::ROOTFS_URL;
use crate::source::placeholder;

pub const RULE: Rule = Rule {
    id: "boot/no-rootfs",
    severity: Severity::Error,
    summary: "A network boot entry loads the live kernel without its root file system.",
    explanation: "Since 4.6 the live system comes in three parts. Without the third the machine drops to an \
                  emergency shell. Give it as `coreos.live.rootfs_url=` (2 GiB of RAM) or as a second initrd (4 \
                  GiB). It is a warning where the release is unsure, or the one initrd may be both files joined.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    findings.extend(merged(installing(install).filter_map(|entry| {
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
})));
    Ok(())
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
}
