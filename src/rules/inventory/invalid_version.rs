use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::inventory::Value;
use crate::source::placeholder;

pub const RULE: Rule = Rule {
    id: "inventory/invalid-version",
    severity: Severity::Error,
    summary: "The release, the image tag or the package version is malformed, or they disagree.",
    explanation: "`openshift_release` must have two or three numbers, `openshift_pkg_version` must begin with `-`, and \
        an enterprise image tag must begin with `v`. From 3.10 the release must be a substring of the other two. An \
        unquoted `3.10` is the number 3.1. It is a warning if the release differs from the one that you gave to \
        preshift.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let known = |name| {
        let set = ansible.setting(name)?;
        Some(
            set.value
                .span
                .holding(set.value.text().value.filter(|text| !text.is_empty() && !placeholder::is_unknown(text))?),
        )
    };
    let (release, tag, package) =
        (known("openshift_release"), known("openshift_image_tag"), known("openshift_pkg_version"));
    if let Some(set) = ansible.setting("openshift_release").filter(|set| matches!(set.value.value, Value::Float(_)))
        && let Some(read) = &release
        && let written = ansible.install.sources.text(set.written.span).trim_matches(['"', '\''])
        && written.strip_prefix(&read.value) == Some("0")
    {
        findings.push(
            Finding::new(
                Severity::error_if(tag.is_none() || package.is_none()),
                format!("openshift_release is the number {}, not {written}", read.value),
                read.span,
                "Ansible reads this as a number",
            )
            .help(format!("The playbook would look for release {}. Write `v{written}`.", read.value)),
        );
        return Ok(());
    }

    // Versions that a row found malformed are not compared.
    let Some(release) = release.filter(|_| findings.is_empty()) else { return Ok(()) };
    let number = release.value.trim_start_matches('v');
    for (name, set) in [("openshift_image_tag", tag), ("openshift_pkg_version", package)] {
        let Some(set) = set.filter(|set| !set.value.contains(number)) else { continue };
        findings.extend(ansible.severity_for(POLICY.releases.versions_agree, Severity::Error).map(|severity| {
            Finding::new(
                severity,
                format!("{name} `{}` does not contain the release, {number}", set.value),
                set.span,
                "this must contain it, letter for letter",
            )
            .label(release.span, "the release")
            .help("The playbook would stop with `must match same major version as openshift_release`.")
        }));
    }
    let written =
        ansible.install.site.release_hints.iter().find(|hint| hint.span == release.span).and_then(|hint| hint.named);
    if let Some((written, stated)) = written
        .zip(ansible.install.releases.named)
        .filter(|(a, b)| a.version != b.version && a.version.major == b.version.major)
    {
        findings.push(
            Finding::warning(
                format!("openshift_release is {}, and the site is checked as {}", written.version, stated.version),
                release.span,
                "set here",
            )
            .help("Each branch of the playbooks installs only its own release. Make the two agree."),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::{lab, with};

    #[test]
    fn versions_have_their_formats_and_agree() {
        with("openshift_pkg_version=3.11.0").errs(RULE.id, &["with the dash"]);
        with("openshift_image_tag=latest").errs(RULE.id, &["does not contain"]);
        with("openshift_image_tag=v3.11.0\nopenshift_pkg_version=-3.11*").is_clean();
        lab().release("3.10").warns(RULE.id, &["checked as 3.10"]);
    }

    #[test]
    fn an_unquoted_3_10_is_a_number() {
        let number = lab().replace("inventory", "\"3.11\"", "3.10");
        number.errs(RULE.id, &["number 3.1,"]);
        number.finds_only(&[RULE.id]);
        lab().replace("inventory", "\"3.11\"", "3.11").is_clean();
    }
}
