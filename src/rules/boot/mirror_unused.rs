//! A release that was mirrored, and an install-config that does not know.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::boot::BOOT;
use crate::rules::{Check, Checked, Rule};
use crate::site::mirror::locations;

pub const RULE: Rule = Rule {
    id: "boot/mirror-unused",
    severity: Severity::Warning,
    summary: "oc-mirror has mirrored a release, and install-config lists no mirror.",
    explanation: "The lists that oc-mirror writes take effect only in a running cluster. The first boot reads \
                  install-config's `imageDigestSources` (`imageContentSources` before 4.14), and without them \
                  pulls from quay.io. It is a warning because the nodes may be able to reach that.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(config) = install.site.install_configs.first() else { return Ok(()) };
    let is_left_out = |key| !config.at(key).is_set() && !config.at(key).is_unknown();
    let is_whole = !config.decoded.is_partial && config.decoded.remarks.is_empty();
    if !is_whole || !["imageDigestSources", "imageContentSources"].into_iter().all(is_left_out) {
        return Ok(());
    }
    let mut written = install.site.mirror_sets.iter().flat_map(|set| {
        BOOT.mirror.payloads.iter().filter_map(|payload| locations(&set.mirrors, &payload.release)).flatten()
    });
    if let Some((cluster, place)) = install.cluster.zip(written.next()) {
        let message = format!("the release is mirrored to {}, and install-config lists no mirror", place.value);
        findings.push(
            Finding::warning(message, cluster.span, "this cluster pulls from the internet")
                .label(place.span, "the release is here")
                .help("A disconnected first boot would fail to pull the release. Copy the entries of this list into `imageDigestSources`."),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn a_mirrored_release_must_be_named() {
        disconnected().is_quiet(RULE.id);
        let lines = ["imageDigestSources", "- source:", "mirrors:", "- registry.acme"];
        let lab = lines.iter().fold(disconnected(), |lab, line| lab.drop_lines(CONFIG, line));
        lab.warns(RULE.id, &["openshift/release-images"]);
        lab.remove("mirror/idms-oc-mirror.yaml").is_quiet(RULE.id);
    }
}
