//! A boot image that does not go with the release or its Ignition files.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::boot::BOOT;
use crate::policy::releases::Releases;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::boot::{BootEntry, IMAGE_URL, Image, System};
use crate::site::release::{Distribution, ReleaseRange};
use crate::source::Spanned;

pub const RULE: Rule = Rule {
    id: "boot/wrong-image",
    severity: Severity::Error,
    summary: "A boot image does not fit the release or its Ignition files.",
    explanation: "An image reads Ignition spec 2 or spec 3, never both, and stops with `unsupported config version` \
        when it is given the other. That is an error. An RHCOS image that is newer than the release, an image of the \
        other distribution, and a kernel, initramfs and rootfs of different builds are warnings. preshift identifies \
        an image by its file name. A boot menu may offer other images, as long as each role has one that fits.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let entries = install.site.boot_entries.iter().copied().filter(|entry| entry.role().is_some());
    let choices = grouped(entries.clone().map(|entry| ((entry.machine, entry.role().map(|role| role.value)), entry)));
    let misfits = choices.values().filter_map(|entries| {
        let all: Vec<Finding> =
            entries.iter().map(|entry| misfit(install, entry.images.first()?)).collect::<Option<_>>()?;
        all.into_iter().min_by_key(|finding| finding.severity)
    });
    findings.extend(misfits.chain(entries.filter_map(mixed)).map(Finding::merging));
    Ok(())
}

const REMEDY: &str =
    "Boot the image that was published for the release; `openshift-install coreos print-stream-json` names it.";

fn misfit(install: &Install<'_>, Spanned { value: image, span }: &Spanned<Image>) -> Option<Finding> {
    let releases = &install.releases;
    let configs = install.site.ignition_configs.iter().filter(|config| config.is_the_installers());
    let spec = configs.filter_map(|config| config.spec).next();
    let written = BOOT.spec_generation(releases).or(spec.map(|spec| spec.value.major));
    if let Some((read, written)) = generation_read_by(image).zip(written).filter(|(read, written)| read != written) {
        let spec = spec.filter(|spec| spec.value.major == written);
        // A bare number may have been meant for OKD, whose files would fit.
        let severity = Severity::error_if(spec.is_some() || image.system == System::Rhcos);
        let message = format!("{image} reads only Ignition spec {read}, and this install's files are spec {written}");
        let finding = Finding::new(severity, message, *span, "this image")
            .label(spec.map(|spec| spec.span), format!("spec {written}"));
        return Some(finding.help(format!("The first boot stops with `unsupported config version`. {REMEDY}")));
    }
    let is_for_okd = image.system != System::Rhcos;
    let message = if releases.named.is_some() && is_for_okd != releases.is_okd() {
        let (product, other) = if is_for_okd { ("OKD", "OpenShift ") } else { ("OpenShift", "") };
        format!("{image} is an image for {product}, and the release is {other}{releases}")
    } else if image.release().is_some_and(|built_for| built_for > releases.range.last) {
        format!("{image} is newer than the release, {releases}")
    } else {
        return None;
    };
    Some(Finding::warning(message, *span, "this image").help(REMEDY))
}

fn generation_read_by(image: &Image) -> Option<u16> {
    let range = match image.system {
        System::Rhcos => {
            ReleaseRange { distribution: Some(Distribution::OpenShift), ..ReleaseRange::only(image.release()?) }
        }
        System::Fcos | System::Scos => ReleaseRange { distribution: Some(Distribution::Okd), ..BOOT.live_installer },
    };
    BOOT.spec_generation(&Releases::any_of(ReleaseRange { last: range.first, ..range }))
}

/// A disk image from a URL may differ from the live system that writes it.
fn mixed(entry: &BootEntry) -> Option<Finding> {
    let disk_image = entry.argument(IMAGE_URL).map(|argument| argument.span);
    let mut parts = entry
        .images
        .iter()
        .filter(|image| !image.value.build.is_empty() && !disk_image.is_some_and(|span| span.overlaps(image.span)));
    let first = parts.next()?;
    let other = parts.find(|image| image.value != first.value)?;
    let finding = Finding::warning(
        format!("one entry mixes {} with {}", first.value, other.value),
        other.span,
        "this is from one build",
    );
    Some(
        finding
            .label(first.span, "another")
            .help("The kernel, the initramfs and the rootfs work only as a set. Take all three from one build."),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    use crate::testing::Lab;

    fn booting(image: &str) -> Lab {
        generated().replace_all(MENU, "rhcos-live", image)
    }

    #[test]
    fn the_image_must_read_the_spec() {
        booting("rhcos-4.5.6").errs(RULE.id, &["RHCOS 4.5.6", "only Ignition spec 2"]);
        let old = booting("fedora-coreos-31.1").release("4.3");
        old.replace("install/bootstrap.ign", "3.2.0", "2.2.0").errs(RULE.id, &["Fedora CoreOS 31.1"]);
    }

    #[test]
    fn an_older_image_is_fine_and_a_newer_or_foreign_one_is_not() {
        booting("rhcos-4.17.2").is_quiet(RULE.id);
        booting("rhcos-4.19.0").warns(RULE.id, &["newer than the release"]);
        booting("fedora-coreos-39.1").warns(RULE.id, &["for OKD"]);
    }

    #[test]
    fn the_parts_come_from_one_build() {
        booting("rhcos-4.18.1").replace(MENU, "4.18.1-rootfs", "4.17.2-rootfs").warns(RULE.id, &["4.17.2", "4.18.1"]);
    }
}
