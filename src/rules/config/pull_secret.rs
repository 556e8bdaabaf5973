use super::validator::{Validator, refusal};
use crate::finding::{Finding, Severity};
use crate::formats::values::pull_secret;
use crate::rules::{Check, Rule};
use crate::site::install_config::InstallConfig;

pub const RULE: Rule = Rule {
    id: "config/pull-secret",
    severity: Severity::Error,
    summary: "The pull secret is not the JSON that the installer expects.",
    explanation: "It must hold `auths`, a map from registries to objects that each have `auth` or `credsStore`. OKD's `fake` \
        secret loads everywhere, but cannot pull OpenShift's images; with an OpenShift release and no mirror it is \
        a warning.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

const REMEDY: &str = "Paste the whole secret again, between plain single quotes.";

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    let field = config.at("pullSecret");
    let Some(secret) = field.text() else { return };
    if let Some(fault) = pull_secret::fault(secret) {
        return validator.report(refusal(
            format!("the pull secret {fault}"),
            field.key,
            "its value is not shown",
            REMEDY,
        ));
    }
    let logins = validator.cluster.registry_logins.as_ref().and_then(|logins| logins.value.as_deref());
    let is_fake = logins.is_some_and(|logins| logins == ["fake"]);
    if is_fake && !validator.install.releases.is_okd() && validator.cluster.mirrors.is_empty() {
        let message = format!("OKD's fake pull secret cannot pull OpenShift {}", validator.install.releases);
        validator.report(Finding::warning(message, field.key, "its only registry is `fake`").help(
            "Bootstrap would fail with `unauthorized`. Use Red Hat's pull secret, or name the release as in `okd-4.16`.",
        ));
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "}}}'", "}}'").errs(RULE.id, &["cut short"]);
        edited("upi-bind", "4.18", "\"auth\"", "\"token\"").errs(RULE.id, &["`auth`"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.18", "\"auth\"", "\"credsStore\"").is_quiet(RULE.id);
    }
}
