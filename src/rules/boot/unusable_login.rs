use crate::finding::{Finding, Severity};
use crate::formats::values::pull_secret::{self, LOGIN_REMEDY};
use crate::infer::Install;
use crate::policy::boot::known_bad::KNOWN_BAD;
use crate::rules::{Check, Checked, Rule, config};

pub const RULE: Rule = Rule {
    id: "boot/unusable-login",
    severity: Severity::Error,
    summary: "An `auth` in the pull secret is not the base64 of `user:password`.",
    explanation: "openshift-install does not decode the logins, so it accepts the file. The agent-based installer's \
        service decodes them, and from 4.14 so does bootstrap, and the install stops there. It is a warning for \
        other installs, and where the value may have been altered for publication.",
    follows_from: &["config/pull-secret"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(field) = install.site.install_configs.first().map(|config| config.at("pullSecret")) else { return Ok(()) };
    if let Some(login) = field.text().and_then(pull_secret::bad_login) {
        let is_decoded = !login.is_base64 && install.is_release(KNOWN_BAD.logins_decoded).always();
        let severity = Severity::error_if((is_decoded || config::agent::is_used(install)) && login.is_as_used);
        let help = format!("Pulls fail with `illegal base64 data` or `unable to parse auth field`. {LOGIN_REMEDY}");
        let message = format!("the pull secret {}", login.fault);
        findings.push(Finding::new(severity, message, field.key, "its value is not shown").help(help));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn it_is_an_error_where_the_login_is_surely_decoded() {
        let with = |release, registry: &str, auth: &str| {
            let login = format!(r#""auths":{{"{registry}":{{"auth":"{auth}"}},"#);
            Lab::dnsmasq().release(release).replace("install-config.yaml", r#""auths":{"#, &login)
        };
        with("4.14", "none", "abc").errs(RULE.id, &["`none` that is not base64"]);
        with("4.13", "none", "abc").warns(RULE.id, &["not base64"]);
        with("4.14", "r.test", "abc").warns(RULE.id, &["not base64"]);
        assert!(!format!("{:?}", with("4.14", "r.test", "me:hunter2").errs(RULE.id, &["plain"])).contains("hunter2"));
        with("4.14", "none", "bWU6cHc=").is_quiet(RULE.id);
    }
}
