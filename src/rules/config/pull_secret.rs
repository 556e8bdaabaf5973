use serde_json::Value;

use super::judge::{Judge, refusal};
use crate::finding::{Finding, Severity};
use crate::rules::{Check, Rule};
use crate::site::install_config::InstallConfig;
use crate::source::words::lookalike;

pub const RULE: Rule = Rule {
    id: "config/pull-secret",
    severity: Severity::Error,
    summary: "The pull secret is not the JSON that the installer expects.",
    explanation: "It must hold `auths`, a map from registries to objects that each have `auth` or `credsStore`. OKD's `fake` \
        secret loads everywhere, but cannot pull OpenShift's images; with an OpenShift release and no mirror it is \
        a warning.",
    follows_from: &[],
    check: Check::Site(|install, findings| Judge::config(install, findings, check)),
};

const REMEDY: &str = "Paste the whole secret again, between plain single quotes.";

fn check(judge: &mut Judge<'_>, config: &InstallConfig) {
    let field = config.at("pullSecret");
    let Some(secret) = field.text() else { return };
    if let Some(fault) = fault_of(secret) {
        return judge.report(refusal(format!("the pull secret {fault}"), field.key, "its value is not shown", REMEDY));
    }
    let logins = judge.cluster.registry_logins.as_ref().and_then(|logins| logins.value.as_deref());
    let is_fake = logins.is_some_and(|logins| logins == ["fake"]);
    if is_fake && !judge.install.releases.is_okd() && judge.cluster.mirrors.is_empty() {
        let message = format!("OKD's fake pull secret cannot pull OpenShift {}", judge.install.releases);
        judge.report(Finding::warning(message, field.key, "its only registry is `fake`").help(
            "Bootstrap would fail with `unauthorized`. Use Red Hat's pull secret, or name the release as in `okd-4.16`.",
        ));
    }
}

/// Never quotes the secret.
fn fault_of(secret: &str) -> Option<String> {
    let json: Value = match (serde_json::from_str(secret), lookalike(secret)) {
        (Ok(json), _) => json,
        (Err(_), Some(character)) => return Some(format!("is not JSON: it holds {character}")),
        (Err(_), None) if secret.starts_with("eyJ") => return Some("is base64, not JSON".to_owned()),
        (Err(error), None) if error.is_eof() => return Some("is not JSON: it is cut short".to_owned()),
        (Err(error), None) => return Some(format!("is not JSON: it breaks at character {}", error.column())),
    };
    let auths = json.as_object().and_then(|keys| keys.iter().find(|(key, _)| key.eq_ignore_ascii_case("auths")));
    let Some(auths) = auths.and_then(|(_, auths)| auths.as_object()).filter(|auths| !auths.is_empty()) else {
        return Some("has no registries under `auths`".to_owned());
    };
    let lacks_login = |login: &Value| login.get("auth").is_none() && login.get("credsStore").is_none();
    auths.values().any(lacks_login).then(|| "has an entry that is no object with `auth` or `credsStore`".to_owned())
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
