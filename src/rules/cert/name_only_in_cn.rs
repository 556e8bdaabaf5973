use crate::finding::{Finding, Severity, Subject};
use crate::infer::Install;
use crate::network::verify;
use crate::policy::certificates::POLICY;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "cert/name-only-in-cn",
    severity: Severity::Error,
    summary: "A certificate has its name in the common name, and no SAN.",
    explanation: "Go no longer falls back to the common name. From 4.6 some clients refuse such a certificate, so it \
        is a warning. From 4.10 all of them do, so it is an error. Reissue it with a SAN.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for served in super::purpose::served_or_requested(install)? {
        let leaf = served.leaf;
        let Some(name) = served.names.iter().find(|name| verify::is_only_in_common_name(leaf, &name.value)) else {
            continue;
        };
        let severity = if install.is_release(POLICY.common_name_doubtful).ever() {
            Severity::error_if(install.is_release(POLICY.common_name_refused).always() && !served.is_request)
        } else {
            Severity::Note
        };
        let message = format!("{} names {} only in its common name", served.title(), name.value);
        let help = format!(
            "Clients would fail with `x509: certificate relies on legacy Common Name field`. {} with a SAN.",
            served.remake()
        );
        findings.push(
            Finding::new(severity, message, leaf.span, "it has no subject alternative name (SAN)")
                .label(name.span, "clients ask for this")
                .about([Subject::name(&name.value)])
                .help(help),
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
        let lab = with("api.crt", leaf(&[]).common_name(API));
        lab.finds_only(&[RULE.id]);
        lab.clone().release("4.6").warns(RULE.id, &[API]);
        lab.release("4.5").notes(RULE.id, &[API]);
        with("api.crt", leaf(&[API])).is_clean();
    }
}
