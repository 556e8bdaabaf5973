use crate::finding::{Finding, Severity, Subject};
use crate::infer::Install;
use crate::policy::certificates::POLICY;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "cert/validity",
    severity: Severity::Error,
    summary: "A certificate has expired, is not yet valid, or expires soon.",
    explanation: "Clients fail with `x509: certificate has expired or is not yet valid`. One that expires within 30 \
                  days is a warning. `--now` sets the clock.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for served in super::purpose::served(install)? {
        let leaf = served.leaf;
        let (severity, fault) = if leaf.not_after < install.now {
            (Severity::error_if(served.is_sure), format!("expired on {}", leaf.not_after.date()))
        } else if leaf.not_before > install.now {
            (Severity::error_if(served.is_sure), format!("is not yet valid, until {}", leaf.not_before.date()))
        } else if (leaf.not_after - install.now).whole_days() < POLICY.expiring_days {
            (Severity::Warning, format!("expires soon, on {}", leaf.not_after.date()))
        } else {
            continue;
        };
        findings.push(
            Finding::new(
                severity,
                format!("the certificate for {} {fault}", leaf.name()),
                leaf.span,
                "this certificate",
            )
            .about(served.names.iter().map(|name| Subject::name(&name.value)))
            .help("Clients would fail with `x509: certificate has expired or is not yet valid`. Reissue it."),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::cert::samples::*;

    #[test]
    fn it_tells_the_fault_from_the_nearest_correct_site() {
        let lab = with("api.crt", leaf(&[API]).days(40));
        lab.is_clean();
        lab.clone().hours_later(20 * 24).warns(RULE.id, &["soon"]);
        lab.clone().hours_later(41 * 24).errs(RULE.id, &["expired"]);
        lab.hours_later(-48).errs(RULE.id, &["not yet"]);
    }
}
