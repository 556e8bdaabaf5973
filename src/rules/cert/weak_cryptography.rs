use super::purpose::Served;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::certificates::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::certificate::{Certificate, WeakHash};

pub const RULE: Rule = Rule {
    id: "cert/weak-cryptography",
    severity: Severity::Error,
    summary: "A certificate has a SHA-1 or MD5 signature, or a short RSA key.",
    explanation: "It is an error where something is sure to refuse the certificate. From 4.16 the router refuses \
        SHA-1, MD5 and short RSA keys, and Go clients refuse a SHA-1 signature that they have to verify. Go clients \
        never accept MD5, and a cluster in FIPS mode never accepts a short key. In other cases this is a warning. A \
        root CA's signature on itself does not count.",
    follows_from: &[],
    check: Check::Site(check),
};

/// The purpose of the certificate that the router loads.
const ROUTER: &str = "ingress";

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for served in super::purpose::served(install)? {
        for one in served.bundle.certificates.iter().filter(|one| one.der == served.leaf.der || !one.is_self_issued()) {
            let worst = faults(install, &served, one).min_by_key(|(_, refusal)| refusal.is_none());
            let Some((fault, refusal)) = worst else { continue };
            findings.push(
                Finding::new(
                    Severity::error_if(refusal.is_some() && served.is_sure),
                    format!("the certificate of {} {fault}", one.name()),
                    one.span,
                    "this certificate",
                )
                .help(format!(
                    "{} Reissue it with SHA-256 and a key of {} bits or more.",
                    refusal.unwrap_or("Some servers and clients refuse it."),
                    POLICY.least_rsa_bits
                )),
            );
        }
    }
    Ok(())
}

/// Each fault, with the refusal that is sure to follow from it, if any.
fn faults(
    install: &Install<'_>,
    served: &Served<'_>,
    one: &Certificate,
) -> impl Iterator<Item = (String, Option<&'static str>)> + use<> {
    let is_strict = install.is_release(POLICY.weak_refused).always();
    let by_router = (is_strict && served.purpose == ROUTER).then_some("The router would refuse to load it.");
    let signature = one.weak_hash.map(|hash| {
        let by_clients = ((is_strict || hash == WeakHash::Md5) && must_be_verified(install, served, one))
            .then_some("Clients would fail with `x509: certificate signed by unknown authority`.");
        (format!("is signed with {hash}"), by_router.or(by_clients))
    });
    let key = one.key.rsa_bits().filter(|&bits| bits < POLICY.least_rsa_bits).map(|bits| {
        let by_fips =
            install.cluster.and_then(|cluster| cluster.fips).map(|_| "A cluster in FIPS mode would refuse it.");
        (format!("has an RSA key of only {bits} bits"), by_router.or(by_fips))
    });
    signature.into_iter().chain(key)
}

/// A client checks no signature on what it trusts outright, and may find a way round an intermediate.
fn must_be_verified(install: &Install<'_>, served: &Served<'_>, one: &Certificate) -> bool {
    let may_be_trusted = install.cluster.and_then(|cluster| cluster.trust_bundle.as_ref()).is_some_and(|set| {
        set.value.as_ref().is_none_or(|bundle| bundle.certificates.iter().any(|entry| entry.der == one.der))
    });
    one.der == served.leaf.der && !one.is_self_issued() && !may_be_trusted
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::cert::samples::trusting;
    use crate::testing::Lab;
    use crate::testing::certificates::fixture;

    fn lab(path: &str, name: &str) -> Lab {
        Lab::dnsmasq().write(path, fixture(name))
    }

    #[test]
    fn only_the_router_refuses_a_short_key_or_a_weak_signature_on_itself() {
        for (name, fault) in [("sha1.crt", "SHA-1"), ("rsa-1024.crt", "1024")] {
            lab("ingress.crt", name).release("4.16").errs(RULE.id, &[fault, "router"]);
            lab("ingress.crt", name).release("4.15").warns(RULE.id, &[fault]);
            lab("api.crt", name).warns(RULE.id, &[fault]);
        }
    }

    #[test]
    fn clients_refuse_a_sha1_signature_that_they_verify() {
        lab("api.crt", "issued-sha1.crt").release("4.16").errs(RULE.id, &["SHA-1", "unknown authority"]);
        lab("api.crt", "issued-sha1.crt").release("4.10").warns(RULE.id, &["SHA-1"]);
        let own = fixture("issued-sha1.crt");
        trusting(&own).write("registry.crt", own).warns(RULE.id, &["SHA-1"]);
    }

    #[test]
    fn a_roots_signature_on_itself_does_not_count() {
        lab("ingress.crt", "issued-sha256.crt").append("ingress.crt", &fixture("version-1-root.crt")).is_clean();
    }

    #[test]
    fn fips_refuses_a_short_key_in_every_release() {
        let fips = |name| lab("api.crt", name).release("4.12").append("install-config.yaml", "fips: true\n");
        fips("rsa-1024.crt").errs(RULE.id, &["1024", "FIPS"]);
        fips("issued-sha256.crt").is_quiet(RULE.id);
    }
}
