use super::validator::{Validator, refusal};
use crate::finding::{Finding, Severity};
use crate::formats::url::Url;
use crate::formats::values::pull_secret;
use crate::rules::{Check, Rule};
use crate::site::install_config::InstallConfig;
use crate::source::Span;

pub const RULE: Rule = Rule {
    id: "config/pull-secret",
    severity: Severity::Error,
    summary: "The pull secret is not the JSON that the installer expects.",
    explanation: "It must hold `auths`, a map from registries to objects that each have `auth` or `credsStore`. Every \
        installer accepts OKD's `fake` secret, but it cannot pull OpenShift's images, so it is a warning with an \
        OpenShift release and no mirror.\n\nThe secret also needs a login for the registry that the release comes \
        from.",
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
    } else if let Some(logins) = logins.filter(|_| validator.cluster.mirrors.is_empty()) {
        release_login(validator, logins, field.key);
    }
}

/// The installer's state says which release image it pulls. Those of OKD are public.
fn release_login(validator: &mut Validator<'_>, logins: &[String], secret: Span) {
    let Some(image) = validator.install.site.installer_states.iter().find_map(|state| state.release_image.as_ref())
    else {
        return;
    };
    let Some((registry, path)) = image.value.split_once('/') else { return };
    let is_public = path.split('/').any(|part| matches!(part, "okd" | "origin"));
    if !is_public && !logins.iter().any(|key| Url::standard(key).authority.eq_ignore_ascii_case(registry)) {
        let message = format!("the pull secret has no login for {registry}, which the release comes from");
        let finding =
            Finding::warning(message, secret, "its value is not shown").label(image.span, "the release image");
        validator.report(finding.help("Bootstrap would fail with `unauthorized`. Add that registry to `auths`."));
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
    fn the_registry_of_the_release_needs_a_login() {
        let from = |repository: &str| {
            let state = format!(r#"{{"*releaseimage.Image":{{"Repository":"{repository}"}}}}"#);
            edited("upi-bind", "4.18", "", "").write(".openshift_install_state.json", state)
        };
        from("ci.test/ocp/release").warns(RULE.id, &["no login for ci.test"]);
        from("ci.test/origin/release").is_quiet(RULE.id);
        from("quay.io/openshift-release-dev/ocp-release").is_quiet(RULE.id);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.18", "\"auth\"", "\"credsStore\"").is_quiet(RULE.id);
    }
}
