use crate::finding::{Finding, Severity};
use crate::formats::url::Url;
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule, cert};

pub const RULE: Rule = Rule {
    id: "config/mirror-without-login",
    severity: Severity::Warning,
    summary: "The pull secret has no login for a mirror registry.",
    explanation: "Pulls fail with `authentication required`, unless the registry lets anyone pull. The key in \
                  `auths` must hold the port too.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(logins) = install.cluster.and_then(|cluster| cluster.registry_logins.as_ref()?.known()) else {
        return Ok(());
    };
    for mirror in cert::mirrors(install) {
        let fits = |key: &String| Url::standard(key).authority.eq_ignore_ascii_case(mirror.authority);
        if !logins.value.iter().any(fits) {
            findings.push(
                Finding::warning(
                    format!("the pull secret has no login for {}", mirror.authority),
                    mirror.span,
                    "the nodes pull from here",
                )
                .label(logins.span, "the pull secret")
                .help(format!(
                    "Pulls would fail with `authentication required`. Add `{}` to `auths`.",
                    mirror.authority
                )),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::cert::samples::*;

    #[test]
    fn it_tells_the_fault_from_the_nearest_correct_site() {
        let lab = trusting(&ca("Root").self_signed().pem());
        lab.warns(RULE.id, &["mirror.test:5000"]);
        lab.replace("install-config.yaml", "registry.redhat.io", "mirror.test:5000").is_quiet(RULE.id);
    }
}
