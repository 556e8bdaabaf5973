use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::certificates::POLICY;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "cert/unfit-bundle-entry",
    severity: Severity::Warning,
    summary: "An entry of the trust bundle has expired, or is not a CA.",
    explanation: "An expired CA vouches for nothing. Early installers drop entries that are not marked as a CA, and an \
        X.509 version 1 certificate cannot carry that mark. In a long bundle, such as a copy of a system's store, \
        these are notes.",
    follows_from: &["cert/untrusted"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    const LONG_BUNDLE: usize = 10;
    let Some(bundle) = install.cluster.and_then(|cluster| cluster.trust_bundle.as_ref()?.value.as_ref()) else {
        return Ok(());
    };
    let worst = if bundle.certificates.len() < LONG_BUNDLE { Severity::Warning } else { Severity::Note };
    for entry in &bundle.certificates {
        let is_renewed =
            || bundle.certificates.iter().any(|other| other.subject == entry.subject && other.not_after > install.now);
        let (fault, severity) = if entry.not_after < install.now && !is_renewed() {
            ("has expired", Some(worst))
        } else if entry.is_ca {
            continue;
        } else {
            (
                if entry.version < 3 { "is X.509 version 1, and so not a CA" } else { "is not a CA" },
                install.is_release(POLICY.bundle_keeps_only_cas).severity_for(worst),
            )
        };
        findings.extend(severity.map(|severity| {
            Finding::new(
                severity,
                format!("{} in additionalTrustBundle {fault}", entry.name()),
                entry.span,
                "this entry",
            )
            .help("Clients would fail with `unknown authority`. Use a valid certificate with CA:TRUE.")
        }));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::cert::samples::*;

    #[test]
    fn it_tells_the_fault_from_the_nearest_correct_site() {
        trusting(&ca("Root").valid_hours(-9, -1).self_signed().pem()).warns(RULE.id, &["expired"]);
        let lab = trusting(&leaf(&["mirror.test"]).self_signed().pem());
        lab.is_quiet(RULE.id);
        lab.release("4.2").warns(RULE.id, &["not a CA"]);
    }

    #[test]
    fn early_installers_drop_a_version_1_root() {
        let lab = trusting(&crate::testing::certificates::fixture("version-1-root.crt"));
        lab.clone().release("4.2").warns(RULE.id, &["Old Root", "version 1"]);
        lab.release("4.3").is_quiet(RULE.id);
    }
}
