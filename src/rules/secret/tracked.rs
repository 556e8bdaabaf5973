use crate::finding::{Finding, Severity};
use crate::infer::{self, Install};
use crate::rules::{Check, Rule};
use crate::source::credentials::{self, Credential};

pub const RULE: Rule = Rule {
    id: "secret/tracked",
    severity: Severity::Warning,
    summary: "A file that git tracks holds a real pull secret, private key, password or Kubernetes Secret.",
    explanation: "Everyone who can read the repository, now or later, has the secret. Keep the file out of git, or put \
        a placeholder or a vaulted value in its place, and replace the secret if it was ever pushed. Placeholders, \
        encrypted keys, hashes, sealed or SOPS-encrypted Secrets and OKD's `fake` pull secret do not count.",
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
            Credential::KubernetesSecret => "a Kubernetes Secret",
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
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;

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

    fn with_resource(text: &str) -> Lab {
        Lab::dnsmasq().write("bmc.yaml", text).tracked("bmc.yaml")
    }

    #[test]
    fn a_kubernetes_secret_counts_once_however_it_is_written() {
        let pull_secret = STANDARD.encode(r#"{"auths":{"quay.io":{"auth":"dXNlcjpodW50ZXIy"}}}"#);
        for text in [
            "apiVersion: v1\nkind: Secret\ndata:\n  username: cm9vdA==\n  password: aHVudGVyMg==\n",
            "apiVersion: v1\nstringData:\n  token: staple # ours\nkind: Secret\n",
            &format!("apiVersion: v1\nkind: Secret\ndata:\n  .dockerconfigjson: {pull_secret}\n"),
            r#"{"apiVersion":"v1","kind":"Secret","data":{"password":"aHVudGVyMg=="}}"#,
        ] {
            with_resource(text).warns(RULE.id, &["a Kubernetes Secret"]);
            assert_eq!(with_resource(text).check().findings.iter().filter(|it| it.rule == RULE.id).count(), 1);
        }
    }

    #[test]
    fn a_secret_that_is_sealed_encrypted_or_left_for_later_does_not() {
        for text in [
            "kind: SealedSecret\nspec:\n  encryptedData:\n    password: AgBy3i4OJSWK\n",
            "kind: Secret\ndata:\n  password: ENC[AES256_GCM,data:Tr7o,type:str]\nsops:\n  version: 3.9.0\n",
            "kind: Secret\nstringData:\n  password: ENC[AES256_GCM,data:Tr7o,type:str]\n",
            "kind: Secret\ndata:\n  password: <base64 of the password>\n",
            "kind: Secret\ndata:\n  password: Y2hhbmdlbWU=\n",
            "kind: Secret\nstringData:\n  password: '{{ bmc_password }}'\n  username: root\n  region: north\n",
            "kind: ConfigMap\ndata:\n  token: aHVudGVyMg==\n",
        ] {
            with_resource(&format!("apiVersion: v1\n{text}")).is_quiet(RULE.id);
        }
    }
}
