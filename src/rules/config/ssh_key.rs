use super::validator::{Validator, refusal};
use crate::finding::{Finding, Severity};
use crate::formats::values::ssh_key::{algorithm, is_mislabelled};
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::install_config::InstallConfig;
use crate::source::words::lookalike;

pub const RULE: Rule = Rule {
    id: "config/ssh-key",
    severity: Severity::Error,
    summary: "The SSH key does not parse, or FIPS does not allow its type.",
    explanation: "`sshKey` is read as an authorized_keys file. Up to 4.19 one valid line is enough. In later releases \
        every line must be a key, so even a comment is refused. With `fips: true` the first key must be RSA or ECDSA. \
        Power VS requires a key. A key whose type is misspelt, or has a quote before it, loads and lets nobody in: a \
        warning.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

const REMEDY: &str = "Paste the whole line of the `.pub` file.";

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    let field = config.at("sshKey");
    let Some(text) = field.text() else { return };
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let algorithms: Vec<_> = lines().map(algorithm).collect();
    let Some(first) = algorithms.iter().flatten().next() else {
        let fault = match lookalike(text) {
            _ if text.contains("PRIVATE KEY") => "is a private key".to_owned(),
            Some(character) => format!("holds {character}"),
            None => "is not a whole public key".to_owned(),
        };
        return validator.report(refusal(format!("`sshKey` {fault}"), field.key, "ssh: no key found", REMEDY));
    };
    if let Some(index) = algorithms.iter().position(Option::is_none) {
        let message = format!("line {} of `sshKey` is not a public key", index + 1);
        let finding = refusal(message, field.key, "every line must be a key", "Remove comments and broken keys.");
        validator.report_in(INSTALLER.releases.every_ssh_line, finding);
    }
    if let Some(line) = lines().find(|line| is_mislabelled(line)) {
        let (fault, remedy) = match line.starts_with(['\'', '"']) {
            true => ("has quotes that are part of the key", "Remove them; after `|` or `>` they are plain text."),
            false => ("does not begin with the type of its key", REMEDY),
        };
        let help = format!("No login would work, and an agent-based install would not start. {remedy}");
        validator.report(Finding::warning(format!("`sshKey` {fault}"), field.key, "sshd ignores this key").help(help));
    }
    let is_approved = first == "ssh-rsa" || first.starts_with("ecdsa-sha2-nistp");
    if let Some(fips) = validator.cluster.fips.filter(|_| !is_approved) {
        let remedy = "Make a key with `ssh-keygen -t ecdsa` or `-t rsa`, and list it first.";
        let finding = refusal(format!("FIPS does not allow an {first} key"), field.key, "the first key counts", remedy);
        validator.report(finding.label(fips, "FIPS is turned on here"));
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "CuZ74", "").errs(RULE.id, &["whole"]);
        edited("upi-bind", "4.18", "", "fips: true\n").errs(RULE.id, &["ed25519"]);
        edited("upi-bind", "4.21", "sshKey: ", "sshKey: |\n  # ops\n  ").errs(RULE.id, &["line 1"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.19", "sshKey: ", "sshKey: |\n  # ops\n  ").is_quiet(RULE.id);
    }

    #[test]
    fn the_type_must_stand_as_a_word_of_its_own() {
        let with = |start: &str| edited("upi-bind", "4.18", "sshKey: ssh-", &format!("sshKey: |\n  {start}"));
        with("'ssh-").warns(RULE.id, &["quotes"]);
        with("sh-").warns(RULE.id, &["type of its key"]);
        with("from=\"10.0.0.1\" ssh-").is_quiet(RULE.id);
    }

    #[test]
    fn a_hub_refuses_a_key_in_quotes() {
        let config = crate::testing::Lab::example("upi-bind").read("install-config.yaml");
        let key = config.lines().find_map(|line| line.strip_prefix("sshKey: ")).unwrap();
        let with = |quote: &str| {
            let lab = crate::testing::Lab::example("fleet");
            lab.replace(
                "clusters/tower.yaml",
                "\nspec:\n",
                &format!("\nspec:\n  sshPublicKey: |\n    {quote}{key}{quote}\n"),
            )
        };
        with("'").errs("hub/invalid-ssh-key", &[]);
        with("").is_quiet("hub/invalid-ssh-key");
    }

    #[test]
    fn the_private_half_is_named() {
        let private = "sshKey: |\n  -----BEGIN OPENSSH PRIVATE KEY-----\n  b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQ==\n  -----END OPENSSH PRIVATE KEY-----\n# ";
        edited("upi-bind", "4.18", "sshKey: ", private).errs(RULE.id, &["is a private key"]);
    }
}
