use std::net::IpAddr;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::network::verify::{self, Trust};
use crate::policy::certificates::Server;
use crate::rules::{Check, Checked, Rule};
use crate::site::Host;

pub const RULE: Rule = Rule {
    id: "cert/untrusted",
    severity: Severity::Error,
    summary: "A certificate does not chain to a CA that its clients trust.",
    explanation: "The nodes reach a mirror or a proxy through `additionalTrustBundle`, and fail with `x509: \
        certificate signed by unknown authority`. It is an error if the certificate's root CA is among the files, \
        which shows that it is a private CA. Otherwise the CA may be a public one, so it is a warning. A mirror with a \
        private name or address gets a note if there is no trust bundle and its certificate is not among the files.",
    follows_from: &[],
    check: Check::Site(check),
};

const ONLY_THESE: &str = "only these CAs are trusted";

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let all = super::purpose::served(install);
    if !all.iter().flatten().any(|served| matches!(served.need.and_then(|need| need.serves), Some(Server::Mirror))) {
        findings.extend(mirror_without_bundle(install));
    }
    for served in all? {
        let leaf = served.leaf;
        let (roots, (place, caption), pool) = if let Some(file) = served.reference.and_then(|by| by.trusted_file) {
            let Some(bundle) = install.site.bundles.iter().find(|bundle| bundle.span.file == file) else { continue };
            (&bundle.certificates[..], (bundle.span, ONLY_THESE), "its peers' CA file")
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
                cluster
                    .trust_bundle
                    .as_ref()
                    .map_or((cluster.span, "this cluster has no additionalTrustBundle"), |set| (set.span, ONLY_THESE)),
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
        let message = format!("{pool} does not vouch for the certificate of {}", leaf.name());
        let symptom = "Clients would fail with `x509: certificate signed by unknown authority`.";
        findings.push(
            Finding::new(Severity::error_if(is_proven && served.is_sure), message, leaf.span, why)
                .label(place, caption)
                .about([served.subject()])
                .help(format!("{symptom} Put a valid CA for it in {pool}.")),
        );
    }
    Ok(())
}

/// Only a note: the CA may reach the nodes in a manifest or in their image.
fn mirror_without_bundle(install: &Install<'_>) -> Option<Finding> {
    install.site.install_configs.first().filter(|config| config.at("additionalTrustBundle").is_missing())?;
    let mirror = super::hosts::mirrors(install).into_iter().find(|mirror| is_private(&mirror.host))?;
    let message = format!("the mirror {} is private, and there is no additionalTrustBundle", mirror.authority);
    Some(Finding::note(message, mirror.span, "no public CA signs for this host").help(
        "Unless the nodes get its CA in another way, pulls would fail with `x509: certificate signed by unknown \
         authority`. Put the CA in additionalTrustBundle.",
    ))
}

fn is_private(host: &Host) -> bool {
    const DOMAINS: [&str; 9] =
        ["corp", "example", "home", "home.arpa", "internal", "lan", "local", "localdomain", "test"];
    match host {
        Host::Address(IpAddr::V4(address)) => address.is_private(),
        Host::Address(IpAddr::V6(address)) => address.is_unique_local(),
        Host::Name(name) => !name.contains('.') || DOMAINS.iter().any(|domain| name.is_within(domain)),
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{BasicConstraints, ExtendedKeyUsagePurpose, GeneralSubtree, IsCa, KeyUsagePurpose, NameConstraints};

    use super::RULE;
    use crate::rules::cert::samples::*;
    use crate::testing::Lab;
    use crate::testing::certificates::{Draft, fixture};

    #[test]
    fn it_tells_the_fault_from_the_nearest_correct_site() {
        let root = ca("Root").self_signed();
        let own = leaf(&["mirror.test"]).signed_by(&root).pem();
        trusting(&root.pem()).write("registry.crt", own.clone()).is_quiet(RULE.id);
        trusting(&ca("Root").self_signed().pem()).write("registry.crt", own).errs(RULE.id, &["additionalTrustBundle"]);
    }

    #[test]
    fn a_ca_in_the_bundle_must_be_fit_to_vouch() {
        let under = |root: Draft| {
            let root = root.self_signed();
            let middle = ca("Middle").signed_by(&root);
            trusting(&root.pem()).write("registry.crt", leaf(&["mirror.test"]).signed_by(&middle).pem() + &middle.pem())
        };
        let used_for = |usage| ca("Root").with(|root| root.key_usages = vec![usage]);
        let deep = |most| ca("Root").with(|root| root.is_ca = IsCa::Ca(BasicConstraints::Constrained(most)));
        let within = |domain: &str| {
            let permitted_subtrees = vec![GeneralSubtree::DnsName(domain.to_owned())];
            let constraints = NameConstraints { permitted_subtrees, excluded_subtrees: Vec::new() };
            ca("Root").with(|root| root.name_constraints = Some(constraints))
        };
        let only_for = |usage| ca("Root").only_for(usage);
        for (unfit, why, fit) in [
            (ca("Root").with(|root| root.is_ca = IsCa::ExplicitNoCa), "CA:TRUE", ca("Root")),
            (used_for(KeyUsagePurpose::CrlSign), "certSign", used_for(KeyUsagePurpose::KeyCertSign)),
            (ca("Root").valid_hours(-9, -1), "expired", ca("Root").valid_hours(-9, 1)),
            (ca("Root").valid_hours(1, 9), "not yet valid", ca("Root").valid_hours(-1, 9)),
            (
                only_for(ExtendedKeyUsagePurpose::ClientAuth),
                "serverAuth",
                only_for(ExtendedKeyUsagePurpose::ServerAuth),
            ),
            (deep(0), "intermediate", deep(1)),
            (within("other.test"), "name constraints", within("test")),
        ] {
            under(unfit).errs(RULE.id, &["its CA Root", why]);
            under(fit).is_quiet(RULE.id);
        }
    }

    #[test]
    fn a_missing_bundle_is_pointed_at_in_the_clusters_file() {
        let mirror = "imageDigestSources:\n- source: quay.io/a/b\n  mirrors: [mirror.test/a/b]\n";
        let lab = with("registry.crt", leaf(&["mirror.test"])).append("install-config.yaml", mirror);
        lab.errs(RULE.id, &["install-config.yaml:", "has no additionalTrustBundle"]);
    }

    #[test]
    fn a_version_1_root_vouches() {
        trusting(&fixture("version-1-root.crt")).write("registry.crt", fixture("issued-sha256.crt")).is_quiet(RULE.id);
    }

    #[test]
    fn an_https_proxy_needs_a_trusted_certificate_for_its_name() {
        let root = ca("Root").self_signed();
        let lab = |trusted: String, scheme: &str, name: &str| {
            trusting(&trusted)
                .append("install-config.yaml", &format!("proxy:\n  httpsProxy: {scheme}://gate.test:3129\n"))
                .write("proxy.crt", leaf(&[name]).signed_by(&root).pem())
        };
        let stranger = || ca("Root").self_signed().pem();
        lab(stranger(), "https", "gate.test").errs(RULE.id, &["gate.test"]);
        lab(stranger(), "http", "gate.test").is_quiet(RULE.id);
        lab(root.pem(), "https", "gate.test").is_quiet(RULE.id);
        lab(root.pem(), "https", "gate.test").is_quiet("cert/name-mismatch");
        lab(root.pem(), "https", "endpoint.test").errs("cert/name-mismatch", &["gate.test"]);
    }

    #[test]
    fn a_private_mirror_without_a_bundle_gets_a_note() {
        let lab = |host: &str| {
            let mirror = format!("imageDigestSources:\n- source: quay.io/a/b\n  mirrors: ['{host}/a/b']\n");
            Lab::dnsmasq().append("install-config.yaml", &mirror)
        };
        for host in ["10.10.0.2:5000", "registry.lan", "registry:5000"] {
            lab(host).notes(RULE.id, &[host]);
        }
        lab("registry.example.com").abstains(RULE.id, "no certificates were found");
        let unknown = lab("registry.lan").append("install-config.yaml", "additionalTrustBundle: <bundle>\n");
        unknown.abstains(RULE.id, "no certificates were found");
        unknown
            .write("registry.crt", leaf(&["registry.lan"]).self_signed().pem())
            .abstains(RULE.id, "bundle is not known");
        trusting(&ca("Root").self_signed().pem()).abstains(RULE.id, "no certificates were found");
    }
}
