use super::subject::Subject;
use crate::finding::{Finding, Severity};
use crate::policy::openshift_ansible::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::inventory::Value;
use crate::source::placeholder;

pub const RULE: Rule = Rule {
    id: "inventory/invalid-version",
    severity: Severity::Error,
    summary: "The release, the image tag or the package version is malformed, or they disagree.",
    explanation: "`openshift_release` has two or three numbers, `openshift_pkg_version` begins with `-`, and an \
        enterprise image tag with `v`. From 3.10 the release must be a substring of the other two. An \
        unquoted `3.10` is the number 3.1. A release other than the one that preshift was told is a warning.",
    follows_from: &[],
    check: Check::Site(|install, findings| Subject::judge(install, findings, check)),
};

fn check(subject: &Subject<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let known = |name| {
        let set = subject.setting(name)?;
        Some(
            set.value
                .span
                .holding(set.value.text().value.filter(|text| !text.is_empty() && !placeholder::is_unknown(text))?),
        )
    };
    let (release, tag, package) =
        (known("openshift_release"), known("openshift_image_tag"), known("openshift_pkg_version"));
    if let Some(set) = subject.setting("openshift_release").filter(|set| matches!(set.value.value, Value::Float(_)))
        && let Some(read) = &release
        && let written = subject.install.sources.text(set.written.span).trim_matches(['"', '\''])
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

    let is_enterprise = subject.deployment_type().is_some_and(|set| set.value.as_str() == Some("openshift-enterprise"));
    let formats = [
        ("openshift_release", &release, is_release as fn(&str) -> bool, "3.11 or v3.11.0"),
        (
            "openshift_image_tag",
            &tag,
            if is_enterprise { is_enterprise_tag } else { is_origin_tag },
            "v3.11 or v3.11.0",
        ),
        ("openshift_pkg_version", &package, |text| text.starts_with('-'), "-3.11.0, with the dash"),
    ];
    let before = findings.len();
    for (name, set, fits, example) in formats {
        let Some(set) = set.as_ref().filter(|set| !fits(&set.value)) else { continue };
        findings.extend(subject.severity_for(POLICY.releases.sanity_checks, Severity::Error).map(|severity| {
            Finding::new(
                severity,
                format!("{name} cannot be `{}`", set.value),
                set.span,
                format!("write it like {example}"),
            )
            .help(format!("The playbook would stop with `{name} must be in the format`."))
        }));
    }
    let Some(release) = release.filter(|_| findings.len() == before) else { return Ok(()) };
    let number = release.value.trim_start_matches('v');
    for (name, set) in [("openshift_image_tag", tag), ("openshift_pkg_version", package)] {
        let Some(set) = set.filter(|set| !set.value.contains(number)) else { continue };
        findings.extend(subject.severity_for(POLICY.releases.versions_agree, Severity::Error).map(|severity| {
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
        subject.install.site.release_hints.iter().find(|hint| hint.span == release.span).and_then(|hint| hint.named);
    if let Some((written, stated)) = written
        .zip(subject.install.releases.named)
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

/// How many numbers there are, if the text is nothing but numbers between dots.
fn dotted(text: &str) -> Option<usize> {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    text.split('.').all(is_number).then(|| text.split('.').count())
}

fn is_release(text: &str) -> bool {
    matches!(dotted(text.strip_prefix('v').unwrap_or(text)), Some(2 | 3))
}

fn is_origin_tag(text: &str) -> bool {
    let numbers = text.strip_prefix('v').unwrap_or(text).split_once('.');
    text == "latest"
        || numbers
            .is_some_and(|(major, rest)| dotted(major).is_some() && rest.starts_with(|c: char| c.is_ascii_digit()))
}

fn is_enterprise_tag(text: &str) -> bool {
    let (version, build) = text.split_once('-').unwrap_or((text, "0"));
    text == "latest"
        || version.strip_prefix('v').and_then(dotted).is_some_and(|parts| parts > 1) && dotted(build).is_some()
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
