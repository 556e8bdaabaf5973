use std::net::SocketAddr;

use indexmap::IndexSet;

use crate::finding::{Finding, Severity, Subject};
use crate::infer::Install;
use crate::network::verify::{self, Rejection, Trust};
use crate::policy::certificates::POLICY;
use crate::policy::proxy;
use crate::rules::grouped::grouped;
use crate::rules::live::meant_contacts;
use crate::rules::{Check, Checked, Rule};
use crate::site::certificate::Certificate;
use crate::site::observed::{Party, Visit};
use crate::source::{Span, spelling};

pub const RULE: Rule = Rule {
    id: "cert/wrongly-served",
    severity: Severity::Error,
    summary: "With `--live`, a server shows a certificate that its clients refuse, or not the one in the files.",
    explanation: "A certificate that does not cover the name or is out of date is an error. It is also an error if the \
        mirror or the proxy has a private CA that is not in `additionalTrustBundle`. An unknown CA that may be a \
        public one is a warning, and so is a valid certificate that differs from the one in the files. A BMC's \
        certificate is not checked if the cluster is told not to verify it.",
    follows_from: &["cert/name-mismatch", "cert/untrusted", "cert/validity", "dns/wrong-address"],
    check: Check::Site(check),
};

struct Objection {
    severity: Severity,
    /// What is said of the certificate.
    clause: String,
    help: &'static str,
    other: Option<(Span, String)>,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let mut objections = Vec::new();
    for visit in install.site.visits().filter(|visit| is_verified(visit.party)) {
        for contact in meant_contacts(install, visit) {
            let chain = contact.session.as_ref().map_or(&[][..], |session| &session.chain);
            let Some(leaf) = chain.first() else { continue };
            if let Some(objection) = objection_to(install, visit, leaf, chain) {
                let at = SocketAddr::new(contact.address, visit.port);
                objections.push(((&leaf.der, objection.clause.clone()), (visit, at, objection)));
            }
        }
    }
    for objections in grouped(objections).into_values() {
        let (visit, _, objection) = &objections[0];
        let places = spelling::and_list(objections.iter().map(|(_, at, _)| at).collect::<IndexSet<_>>());
        let message = format!("the certificate served at {places} {}", objection.clause);
        let label = format!("clients ask for {}", visit.host.value);
        let finding = Finding::new(objection.severity, message, visit.host.span, label);
        findings.push(
            finding.labels(objection.other.clone()).about([Subject::name(&visit.host.value)]).help(objection.help),
        );
    }
    Ok(())
}

fn is_verified(party: Party) -> bool {
    match party {
        Party::Front(_) | Party::Proxy { .. } | Party::Mirror => true,
        Party::Endpoint { verifies_certificate, .. } => verifies_certificate,
        Party::Member(_) | Party::TimeSource | Party::Destination => false,
    }
}

fn objection_to(install: &Install<'_>, visit: &Visit, leaf: &Certificate, chain: &[Certificate]) -> Option<Objection> {
    let host = &visit.host.value;
    let leaves = install.site.bundles.iter().filter_map(|bundle| bundle.certificates.first());
    let written: Vec<&Certificate> = leaves.filter(|own| verify::covers(own, host)).collect();
    let is_written = written.iter().any(|own| own.der == leaf.der);
    let other = written.first().map(|own| {
        let which = if is_written { "this is the certificate that is served" } else { "the files have this one" };
        (own.span, format!("{which}, valid until {}", own.not_after.date()))
    });
    let objection = |severity, clause, help| Some(Objection { severity, clause, help, other: other.clone() });
    let is_clusters_own = POLICY.own_issuers.iter().any(|part| leaf.issuer_name().contains(part));
    let is_internal = matches!(visit.party, Party::Front(index) if install.services[index].need.internal)
        || install.names.iter().any(|name| name.need.internal && host.name() == Some(&name.sample));
    let is_by_address =
        matches!(visit.party, Party::Front(index) if install.is_reached_by_address(&install.services[index]));

    if let Some(rejection) = verify::rejection(leaf, (!is_by_address).then_some(host), install.now) {
        let help = match rejection {
            Rejection::OtherName(..) => {
                "Clients would fail with `x509: certificate is valid for ...`. Deploy a certificate for the name, \
                 or see that the port leads to the right server with TLS passed through."
            }
            Rejection::OutOfDate(_) => "Clients would fail with `x509: certificate has expired or is not yet valid`.",
        };
        objection(Severity::Error, rejection.to_string(), help)
    } else if let Some(objection) = distrust(install, visit, leaf, chain) {
        Some(objection)
    } else if is_clusters_own && !install.is_running() {
        None
    } else if !written.is_empty() && !is_written && !is_internal {
        let clause =
            format!("is not the one in the files: {} issued it, until {}", leaf.issuer_name(), leaf.not_after.date());
        objection(Severity::Warning, clause, "Deploy the one in the files, or replace that if it is the stale one.")
    } else if !is_clusters_own && (leaf.not_after - install.now).whole_days() < POLICY.expiring_days {
        objection(Severity::Warning, format!("expires soon, on {}", leaf.not_after.date()), "Renew it.")
    } else {
        None
    }
}

/// Whether the cluster would refuse the chain of a mirror or a proxy, or the installer that of another host.
fn distrust(install: &Install<'_>, visit: &Visit, leaf: &Certificate, chain: &[Certificate]) -> Option<Objection> {
    if matches!(visit.party, Party::Front(_)) || proxy::POLICY.is_public_registry(&visit.host.value) {
        return None;
    }
    let bundle = install.cluster?.trust_bundle.as_ref();
    let roots = match bundle {
        Some(bundle) => &bundle.value.as_ref().filter(|bundle| !bundle.has_placeholder())?.certificates[..],
        None => &[],
    };
    let (is_private, why) = match verify::trust(leaf, chain, roots, install.now) {
        Trust::Trusted => return None,
        Trust::Unfit(ca, why) => (true, format!("its CA {} {why}", ca.name())),
        Trust::EndsAt(last) => {
            // Public servers send their root now and then, but never sign a leaf with it.
            let is_shallow = leaf.issuer == last.issuer && last.is_self_issued();
            let is_namesake = roots.iter().any(|root| root.subject == last.issuer);
            (
                is_shallow || is_namesake,
                format!("additionalTrustBundle does not vouch for its issuer, {}", last.issuer_name()),
            )
        }
    };
    // The installer's own machine may trust more than the bundle holds.
    let is_endpoint = matches!(visit.party, Party::Endpoint { .. });
    (is_private || !is_endpoint).then(|| Objection {
        severity: Severity::error_if(is_private && !is_endpoint),
        clause: format!("{} trusted: {why}", if is_private && !is_endpoint { "is not" } else { "may not be" }),
        help: "Unless its CA is trusted some other way, clients would fail with `x509: certificate signed by unknown \
               authority`. Put that CA in additionalTrustBundle, and have the server send its intermediates.",
        other: bundle.map(|bundle| (bundle.span, "these CAs are trusted".to_owned())),
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::cert::samples::*;
    use crate::testing::Lab;
    use crate::testing::certificates::{Draft, Issued};

    /// Both `api` and `api-int` are asked for on 6443.
    const BOTH_NAMES: &str = "*.lab.example.test";

    fn serving(lab: Lab, at: &str, chain: &str) -> Lab {
        lab.live_with_certificates(&format!("{at} -> certificate served"), &[("served", chain)])
    }

    #[test]
    fn the_served_certificate_must_fit_its_name_and_time() {
        let api = |draft: Draft| serving(Lab::dnsmasq(), "10.10.0.2:6443", &draft.self_signed().pem());
        api(leaf(&["other.test"])).errs(RULE.id, &["is for other.test, not api.", "Deploy a certificate"]);
        api(leaf(&[]).common_name(API)).errs(RULE.id, &["it has no SAN"]);
        api(leaf(&[BOTH_NAMES]).valid_hours(-48, -24)).errs(RULE.id, &["is valid only from", "has expired"]);
        api(leaf(&[BOTH_NAMES]).days(2)).warns(RULE.id, &["expires soon"]);
        api(leaf(&[BOTH_NAMES])).is_quiet(RULE.id);
    }

    #[test]
    fn it_should_be_the_one_in_the_files() {
        let own = leaf(&[BOTH_NAMES]).self_signed().pem();
        let api = |chain: &str| serving(Lab::dnsmasq().write("api.crt", own.clone()), "10.10.0.2:6443", chain);
        api(&leaf(&[BOTH_NAMES]).self_signed().pem())
            .warns(RULE.id, &["the files have this one, valid until", "stale one"]);
        api(&own).is_quiet(RULE.id);
        let brief = leaf(&[BOTH_NAMES]).days(2).self_signed().pem();
        serving(Lab::dnsmasq().write("api.crt", brief.clone()), "10.10.0.2:6443", &brief)
            .finds_only(&["cert/validity"]);
    }

    #[test]
    fn the_bundle_must_vouch_for_the_mirror() {
        let mirror = |trusted: &Issued, signer: &Issued| {
            let lab = trusting(&trusted.pem()).append("cluster.hosts", "10.10.0.3 mirror.test\n");
            serving(lab, "10.10.0.3:5000", &leaf(&["mirror.test"]).signed_by(signer).pem())
        };
        let (root, lapsed) = (ca("Root").self_signed(), ca("Old").valid_hours(-48, -24).self_signed());
        mirror(&root, &root).is_quiet(RULE.id);
        mirror(&root, &ca("Root").self_signed()).errs(RULE.id, &["is not trusted", "these CAs are trusted"]);
        mirror(&root, &ca("Public").self_signed()).warns(RULE.id, &["may not be trusted"]);
        mirror(&lapsed, &lapsed).errs(RULE.id, &["its CA Old"]);
    }
}
