use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::certificates::POLICY;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "cert/weak-cryptography",
    severity: Severity::Error,
    summary: "A certificate has a SHA-1 or MD5 signature, or a short RSA key.",
    explanation: "The router refuses these from 4.16, and a cluster in FIPS mode always does; otherwise this is a \
                  warning. A root's signature on itself does not count.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for served in super::purpose::served(install)? {
        let leaf = served.leaf;
        let is_refused = install.is_release(POLICY.weak_refused).always()
            || install.cluster.is_some_and(|cluster| cluster.fips.is_some());
        for one in served.bundle.certificates.iter().filter(|one| one.der == leaf.der || !one.is_self_issued()) {
            let short = one
                .key
                .rsa_bits()
                .filter(|&bits| bits < POLICY.least_rsa_bits)
                .map(|bits| format!("has an RSA key of only {bits} bits"));
            let Some(fault) = one.weak_hash.map(|hash| format!("is signed with {hash}")).or(short) else { continue };
            findings.push(
                Finding::new(
                    Severity::error_if(is_refused && served.is_sure),
                    format!("the certificate of {} {fault}", one.name()),
                    one.span,
                    "this certificate",
                )
                .help(format!(
                    "Servers and clients would refuse it. Reissue it with SHA-256 and a key of {} bits or more.",
                    POLICY.least_rsa_bits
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
        let lab = |pem: &str| crate::testing::Lab::dnsmasq().write("api.crt", pem);
        lab(include_str!("../../../tests/fixtures/certificates/sha1.crt")).errs(RULE.id, &["SHA-1"]);
        lab(include_str!("../../../tests/fixtures/certificates/rsa-1024.crt"))
            .release("4.14")
            .warns(RULE.id, &["1024"]);
        with("api.crt", leaf(&[API])).is_quiet(RULE.id);
    }
}
