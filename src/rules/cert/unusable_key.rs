use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::source::Span;

pub const RULE: Rule = Rule {
    id: "cert/unusable-key",
    severity: Severity::Error,
    summary: "A certificate's private key is another's, is encrypted, or has the wrong banner.",
    explanation: "The server does not start: `unable to load SSL private key from PEM file`. The key is the one that \
                  a setting names, else the one whose file is named like the certificate's.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let stem = |span: Span| {
        let path = &install.sources.file(span.file).path;
        path.rsplit_once('.')
            .map_or(path.as_str(), |(stem, _)| stem)
            .trim_end_matches("key")
            .trim_end_matches("cert")
            .trim_end_matches(['-', '_', '.'])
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

    #[test]
    fn it_tells_the_fault_from_the_nearest_correct_site() {
        let own = leaf(&[API]).self_signed();
        let with_key = |key: String| crate::testing::Lab::dnsmasq().write("api.crt", own.pem()).write("api.key", key);
        with_key(own.key_pem()).is_clean();
        with_key(ca("Other").self_signed().key_pem()).errs(RULE.id, &["match"]);
        with_key(own.key_pem().replace("PRIVATE", "RSA PRIVATE")).errs(RULE.id, &["banner"]);
    }
}
