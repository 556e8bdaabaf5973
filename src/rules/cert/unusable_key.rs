use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::source::Span;

pub const RULE: Rule = Rule {
    id: "cert/unusable-key",
    severity: Severity::Error,
    summary: "A private key does not match its certificate, is encrypted, or has the wrong BEGIN and END lines.",
    explanation: "The server does not start: `unable to load SSL private key from PEM file`. preshift checks the key \
        that a setting names for the certificate, or else the key whose file is named like the certificate's file.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let stem = |span: Span| {
        let file = install.sources.file(span.file);
        let stem = file.name().rsplit_once('.').map_or(file.name(), |(stem, _)| stem);
        (file.folder(), stem.trim_end_matches("key").trim_end_matches("cert").trim_end_matches(['-', '_', '.']))
    };
    for served in super::purpose::served(install)? {
        let leaf = served.leaf;
        let named = served.reference.and_then(|by| by.key_file);
        let keys: Vec<_> = install
            .site
            .keys
            .iter()
            .filter(|key| named.map_or_else(|| stem(key.span) == stem(leaf.span), |file| file == key.span.file))
            .collect();
        let Some(key) = keys.iter().find(|key| key.public.as_ref() == Some(&leaf.key)).or(keys.first()) else {
            continue;
        };
        let (fault, remedy) = match key.right_banner {
            _ if key.is_encrypted => ("is encrypted", "Decrypt it with `openssl pkey`.".to_owned()),
            _ if key.public.as_ref().is_some_and(|public| *public != leaf.key) => {
                ("does not match it", "Use the key that it was requested with.".to_owned())
            }
            Some(banner) => ("has the wrong banner", format!("Its BEGIN and END lines should say `{banner}`.")),
            None => continue,
        };
        findings.push(
            Finding::new(
                Severity::error_if(served.is_sure),
                format!("the key of the {} certificate {fault}", served.purpose),
                key.span,
                "this key",
            )
            .label(leaf.span, "this certificate")
            .help(format!("The server would fail to load the pair. {remedy}")),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::cert::samples::*;
    use crate::testing::Lab;
    use crate::testing::certificates::fixture;

    #[test]
    fn it_tells_the_fault_from_the_nearest_correct_site() {
        let own = leaf(&[API]).self_signed();
        let with_key = |key: String| Lab::dnsmasq().write("api.crt", own.pem()).write("api.key", key);
        with_key(own.key_pem()).is_clean();
        with_key(ca("Other").self_signed().key_pem()).errs(RULE.id, &["match"]);
        with_key(own.key_pem().replace("PRIVATE", "RSA PRIVATE")).errs(RULE.id, &["banner"]);
    }

    fn pair(certificate: impl Into<Vec<u8>>, key: impl Into<Vec<u8>>) -> Lab {
        Lab::dnsmasq().write("api.crt", certificate).write("api.key", key)
    }

    #[test]
    fn an_rsa_key_is_matched_in_both_encodings_unless_it_is_encrypted() {
        for encoding in ["rsa-pkcs1", "rsa-pkcs8"] {
            let (plain, encrypted) =
                (fixture(&format!("{encoding}.key")), fixture(&format!("{encoding}-encrypted.key")));
            pair(fixture("issued-sha256.crt"), plain.clone()).is_clean();
            pair(fixture("sha1.crt"), plain).errs(RULE.id, &["match"]);
            pair(fixture("issued-sha256.crt"), encrypted).errs(RULE.id, &["encrypted"]);
        }
    }

    #[test]
    fn ed25519_and_elliptic_pairs_are_matched_in_pem_and_der() {
        for algorithm in [&rcgen::PKCS_ED25519, &rcgen::PKCS_ECDSA_P384_SHA384] {
            let [own, other] = [(); 2].map(|()| leaf(&[API]).self_signed_with(algorithm));
            pair(own.pem(), own.key_pem()).is_clean();
            pair(own.pem(), other.key_pem()).errs(RULE.id, &["match"]);
            pair(own.der(), own.key_der()).is_clean();
            pair(own.der(), other.key_der()).errs(RULE.id, &["match"]);
        }
    }
}
