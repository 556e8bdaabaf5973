use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::network::verify::{self, Trust};
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "cert/untrusted",
    severity: Severity::Error,
    summary: "A certificate does not chain to a CA that its clients trust.",
    explanation: "The nodes reach a mirror or a proxy through `additionalTrustBundle`, and fail with `x509: \
                  certificate signed by unknown authority`. It is an error if the root is among the files, and so is \
                  private; otherwise it may be a public one.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for served in super::purpose::served(install)? {
        let leaf = served.leaf;
        let (roots, place, pool) = if let Some(file) = served.reference.and_then(|by| by.trusted_file) {
            let Some(bundle) = install.site.bundles.iter().find(|bundle| bundle.span.file == file) else { continue };
            (&bundle.certificates[..], Some(bundle.span), "its peers' CA file")
        } else if let Some(cluster) = install.cluster.filter(|_| served.need.is_some_and(|need| need.serves.is_some()))
        {
            let whole = cluster
                .trust_bundle
                .as_ref()
                .map(|set| set.value.as_ref().filter(|bundle| bundle.faults.is_empty() && bundle.rest.is_none()));
            if whole.is_some_and(|bundle| bundle.is_none()) {
                return Err("the trust bundle is not known".into());
            }
            (
                whole.flatten().map_or(&[][..], |bundle| &bundle.certificates),
                cluster.trust_bundle.as_ref().map(|set| set.span),
                "additionalTrustBundle",
            )
        } else {
            continue;
        };
        let (is_proven, why) = match verify::trust(leaf, &served.bundle.certificates, roots, install.now) {
            Trust::Trusted => continue,
            Trust::Unfit(ca, why) => (true, format!("its CA {} {why}", ca.name())),
            Trust::EndsAt(last) => {
                let mut at_hand = install.site.bundles.iter().flat_map(|bundle| &bundle.certificates).chain(roots);
                (
                    served.reference.is_some() || at_hand.any(|other| other.subject == last.issuer),
                    format!("its issuer {} is neither trusted nor an intermediate in this file", last.issuer_name()),
                )
            }
        };
        findings.push(Finding::new(Severity::error_if(is_proven && served.is_sure), format!("{pool} does not vouch for the certificate of {}", leaf.name()), leaf.span, why).label(place, "only these CAs are trusted").help(format!("Clients would fail with `x509: certificate signed by unknown authority`. Put a valid CA for it in {pool}.")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::cert::samples::*;

    #[test]
    fn it_tells_the_fault_from_the_nearest_correct_site() {
        let root = ca("Root").self_signed();
        let own = leaf(&["mirror.test"]).signed_by(&root).pem();
        trusting(&root.pem()).write("registry.crt", own.clone()).is_quiet(RULE.id);
        trusting(&ca("Root").self_signed().pem()).write("registry.crt", own).errs(RULE.id, &["additionalTrustBundle"]);
    }
}
