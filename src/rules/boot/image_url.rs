//! `coreos.inst.image_url`, which old images need and new ones do not.

use super::arguments::{arguments_span, installing, is_live, lacks};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::releases::Holds;
use crate::rules::{Check, Checked, Rule};
use crate::site::boot::{BootEntry, IMAGE_URL, System};

pub const RULE: Rule = Rule {
    id: "boot/image-url",
    severity: Severity::Warning,
    summary: "`coreos.inst.image_url` is missing where it is needed, or given where it cannot be verified.",
    explanation: "Up to 4.5 the installer runs only with `coreos.inst=yes` and an image URL. From 4.6 the live system \
        installs itself, and an image from a URL must have a signature beside it. RHCOS has none, so it also needs \
        `coreos.inst.insecure`. For other images, such as Fedora CoreOS, it is only a note, since the web server may \
        hold a signature that the files do not show.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    findings.extend(
        installing(install)
            .filter_map(|entry| match is_live(install, entry) {
                Holds::Always => unverified(install, entry),
                Holds::Never if is_rhcos(install, entry) => not_started(entry),
                _ => None,
            })
            .map(Finding::merging),
    );
    Ok(())
}

fn is_rhcos(install: &Install<'_>, entry: &BootEntry) -> bool {
    let by_release = install.releases.named.is_some() && !install.releases.is_okd();
    entry.images.first().map_or(by_release, |image| image.value.system == System::Rhcos)
}

fn unverified(install: &Install<'_>, entry: &BootEntry) -> Option<Finding> {
    let url = entry.argument(IMAGE_URL).filter(|_| entry.argument("coreos.inst.insecure").is_none())?;
    let severity = if is_rhcos(install, entry) { Severity::Warning } else { Severity::Note };
    let message = format!("`{IMAGE_URL}` is given without `coreos.inst.insecure`");
    Some(Finding::new(severity, message, url.span, "coreos-installer looks for a signature beside this image").help(
        "Without a signature the install stops. Remove the argument, since the live system holds the image, or add `coreos.inst.insecure`.",
    ))
}

fn not_started(entry: &BootEntry) -> Option<Finding> {
    let missing = ["coreos.inst", IMAGE_URL].into_iter().find(|key| lacks(entry, key))?;
    let message = format!("`{missing}` is missing, and images of this age need it");
    Some(
        Finding::warning(message, arguments_span(entry), "these arguments install nothing")
            .help(format!("Give both `coreos.inst=yes` and `{IMAGE_URL}=<URL of the metal image>`.")),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    fn with(arguments: &str) -> crate::testing::Lab {
        pxe().replace_all(
            MENU,
            "rd.neednet=1",
            &format!("rd.neednet=1 coreos.inst.image_url=http://10.40.0.2:8080/{arguments}"),
        )
    }

    #[test]
    fn rhcos_from_a_url_has_no_signature() {
        with("rhcos-metal.raw.gz").warns(RULE.id, &["coreos.inst.insecure"]);
        with("rhcos-metal.raw.gz coreos.inst.insecure").is_quiet(RULE.id);
        with("fedora-coreos-39.raw.xz").notes(RULE.id, &["signature"]);
    }

    #[test]
    fn an_old_installer_must_be_switched_on() {
        with("rhcos-4.3.8-metal.raw.gz").warns(RULE.id, &["`coreos.inst` is missing"]);
        with("rhcos-4.3.8-metal.raw.gz coreos.inst=yes").is_quiet(RULE.id);
    }
}
