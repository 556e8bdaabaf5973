use crate::finding::{Finding, Severity, Subject};
use crate::infer::Install;
use crate::network::verify;
use crate::rules::{Check, Checked, Rule};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "cert/name-mismatch",
    severity: Severity::Error,
    summary: "A certificate's SANs do not cover a name that clients use.",
    explanation: "Clients fail with `x509: certificate is valid for ..., not ...`. A wildcard covers one label, and an \
        address needs an IP SAN. preshift learns what a certificate is for from the setting that refers to its file, \
        or else from the file's name. If it had to guess from a name that is only similar, the finding is a warning. \
        So it is for a signing request (CSR), since a CA may add names.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for served in super::purpose::served_or_requested(install)? {
        let leaf = served.leaf;
        let missing: Vec<_> = served
            .names
            .iter()
            .filter(|name| !verify::covers(leaf, &name.value) && !verify::is_only_in_common_name(leaf, &name.value))
            .collect();
        if missing.is_empty() {
            continue;
        }
        let names = spelling::and_list(missing.iter().map(|name| &name.value));
        let own: Vec<String> = leaf
            .dns_names
            .iter()
            .map(|name| format!("DNS:{name}"))
            .chain(leaf.addresses.iter().map(|own| format!("IP:{own}")))
            .collect();
        let label = if own.is_empty() {
            "it has no SAN".to_owned()
        } else {
            format!("its SANs are {}", spelling::and_list(own))
        };
        let message = format!("{} does not cover {names}", served.title());
        let help = format!(
            "Clients would fail with `x509: certificate is valid for ...`. {} with a SAN for {names}. A wildcard \
             covers one label, and an address needs an IP SAN.",
            served.remake()
        );
        findings.push(
            Finding::new(Severity::error_if(served.is_sure && !served.is_request), message, leaf.span, label)
                .labels(missing.iter().map(|name| (name.span, "clients ask for this")))
                .about(missing.iter().map(|name| Subject::name(&name.value)).chain([served.subject()]))
                .help(help),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::cert::samples::*;
    use crate::testing::Lab;

    #[test]
    fn it_tells_the_fault_from_the_nearest_correct_site() {
        with("apps.crt", leaf(&["*.lab.example.test"])).errs(RULE.id, &["*.apps.lab.example.test"]);
        with("api.crt", leaf(&["*.lab.example.test"])).is_clean();
        with("wiki.crt", leaf(&["wiki.other.test"])).is_clean();
    }

    #[test]
    fn a_request_is_judged_before_a_ca_signs_it() {
        let asking = |path, name| Lab::dnsmasq().write(path, leaf(&[name]).request().0);
        asking("apps.csr", "*.lab.example.test").warns(RULE.id, &["ingress certificate request", "*.apps.lab"]);
        asking("apps.csr", "*.apps.lab.example.test").is_clean();
        asking("wiki.csr", "wiki.other.test").is_clean();
    }

    #[test]
    fn a_request_that_was_answered_is_not_judged() {
        let (request, key) = leaf(&[]).common_name(API).request();
        let site = || Lab::dnsmasq().write("api.csr", request.as_str());
        site().warns("cert/name-only-in-cn", &["certificate request"]);
        site().write("api.crt", leaf(&[API]).self_signed_by(key).pem()).is_clean();
    }

    #[test]
    fn a_damaged_request_is_named_and_one_from_windows_is_read() {
        let (request, _) = leaf(&[API]).request();
        let with = |text: String| Lab::dnsmasq().write("api.req", text);
        with(request.replace("CERTIFICATE", "NEW CERTIFICATE").replace('\n', "\r\n")).is_clean();
        with(request.replacen("\nMI", "\n", 1)).warns("syntax/suspect", &["request in api.req is damaged"]);
    }

    #[test]
    fn a_certificate_without_a_san_covers_nothing() {
        with("api.crt", leaf(&[]).common_name("other.test")).errs(RULE.id, &["it has no SAN"]);
    }
}
