use crate::finding::{Finding, Severity};
use crate::infer::{self, Install};
use crate::rules::{Check, Rule};
use crate::source::credentials::{self, Credential};

pub const RULE: Rule = Rule {
    id: "secret/tracked",
    severity: Severity::Warning,
    summary: "A file that git tracks holds a real pull secret, private key or password.",
    explanation: "Everyone who can read the repository, now or later, has it. Keep the file out of git, or put a \
        placeholder or a vaulted value in its place, and replace the secret if it was ever pushed. Placeholders, \
        encrypted keys, hashes and OKD's `fake` pull secret do not count.",
    follows_from: &[],
    check: Check::BetweenSites(check),
};

fn check(installs: &[Install<'_>], findings: &mut Vec<(usize, Finding)>) {
    let Some(install) = installs.first() else { return };
    for (credential, span) in install.sources.iter().filter(|file| file.is_tracked).flat_map(credentials::in_file) {
        let what = match credential {
            Credential::PullSecret => "a pull secret",
            Credential::PrivateKey => "a private key",
            Credential::Password => "a password",
        };
        let finding = Finding::warning(
            format!("git tracks a file that holds {what}"),
            span,
            "anyone with the repository can read this",
        );
        let help =
            "Keep the file out of git, or use a placeholder or a vault. Replace the secret if it was ever pushed.";
        findings.push((infer::nearest_site(installs, span), finding.help(help)));
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;
    use crate::testing::certificates::leaf;

    #[test]
    fn each_kind_of_credential_counts_only_where_git_tracks_it() {
        let config = Lab::dnsmasq().read("install-config.yaml").replace("ZXhhbXBsZTpleGFtcGxl", "dXNlcjpodW50ZXIy");
        for (path, text, what) in [
            ("install-config.yaml", config, "a pull secret"),
            ("api.key", leaf(&["api.test"]).self_signed().key_pem(), "a private key"),
            ("proxy.sh", "export http_proxy=http://me:hunter2@proxy.test:3128\n".to_owned(), "a password"),
        ] {
            let lab = Lab::dnsmasq().write(path, text);
            lab.is_quiet(RULE.id);
            lab.tracked(path).warns(RULE.id, &[what, "out of git"]);
        }
        Lab::dnsmasq().tracked("install-config.yaml").is_quiet(RULE.id);
    }
}
