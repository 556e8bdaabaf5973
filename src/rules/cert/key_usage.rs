use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "cert/key-usage",
    severity: Severity::Error,
    summary: "A certificate's extended key usage does not allow what it is used for.",
    explanation: "Peers fail with `x509: certificate specifies an incompatible key usage`. A certificate that states \
                  no extended key usage may be used for anything.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for served in super::purpose::served(install)? {
        let leaf = served.leaf;
        let (server, client) = served.reference.map_or((true, false), |by| (by.server_auth, by.client_auth));
        let usage = if server && !leaf.server_auth {
            "serverAuth"
        } else if client && !leaf.client_auth {
            "clientAuth"
        } else {
            continue;
        };
        findings.push(
            Finding::new(
                Severity::error_if(served.is_sure),
                format!("the {} certificate lacks the extended key usage {usage}", served.purpose),
                leaf.span,
                "this certificate",
            )
            .label(served.reference.map(|by| by.span), "it is used here")
            .about([served.subject()])
            .help(format!("Peers would fail with `incompatible key usage`. Reissue it with {usage}.")),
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
        with("api.crt", leaf(&[API]).only_for(rcgen::ExtendedKeyUsagePurpose::ClientAuth))
            .errs(RULE.id, &["serverAuth"]);
        with("api.crt", leaf(&[API]).only_for(rcgen::ExtendedKeyUsagePurpose::ServerAuth)).is_clean();
    }
}
