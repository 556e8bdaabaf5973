use super::validator::{Validator, refusal};
use crate::finding::{Finding, Severity};
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::install_config::{InstallConfig, Meant, Violation};
use crate::source::Span;
use crate::source::words::lookalike;

pub const RULE: Rule = Rule {
    id: "config/unknown-key",
    severity: Severity::Error,
    summary: "A key of install-config is not one that the release knows.",
    explanation: "Release 4.10, and those from 4.22, refuse the file. The others log at most a warning and go on without \
        the key, so a misspelt `machineNetwork` silently leaves the default in force. The finding names the key \
        that was meant, or the level at which it belongs.",
    follows_from: &["config/missing-key"],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    for remark in &config.decoded.remarks {
        let Violation::UnknownKey { key, meant } = &remark.fault else { continue };
        let remedy = match (lookalike(key), meant) {
            (Some(character), _) => format!("Retype it: it holds {character}."),
            (_, Some(Meant::Key(meant))) => format!("Did you mean `{meant}`?"),
            (_, Some(Meant::Under(path))) if path.is_empty() => "It belongs at the top level.".to_owned(),
            (_, Some(Meant::Under(path))) => format!("It belongs under `{path}`."),
            (_, None) => "Remove it.".to_owned(),
        };
        let place = if remark.path.is_empty() { "install-config" } else { &remark.path };
        report(validator, format!("`{key}` is not a key of {place}"), remark.span, &remedy);
    }
    for dated in config.decoded.dated.iter().filter(|dated| dated.value.is_none()) {
        if validator.during(dated.releases).ever() {
            continue;
        }
        let message = format!("`{}` is a key of {}, not of {}", dated.key, dated.releases, validator.install.releases);
        if config.platform().is_some_and(|platform| platform.key == dated.span) {
            let finding = refusal(message, dated.span, "no such platform", "Choose another platform or release.");
            validator.report_on_key(finding);
        } else {
            report(validator, message, dated.span, "Remove it, or install a release that knows it.");
        }
    }
}

fn report(validator: &mut Validator<'_>, message: String, span: Span, remedy: &str) {
    let finding = if INSTALLER
        .releases
        .unknown_keys
        .iter()
        .any(|&strict| validator.during(strict).always() && !validator.may_predate(strict))
    {
        refusal(message, span, "unknown key", remedy)
    } else {
        Finding::warning(message, span, "unknown key")
            .help(format!("openshift-install goes on without it, and some releases refuse the file. {remedy}"))
    };
    validator.report_on_key(finding);
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::edits::{assert_pairs, edited};

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.22", "machineNetwork", "machineNetwrok").errs(RULE.id, &["`machineNetwork`"]);
        edited("upi-bind", "4.18", "machineNetwork", "machineNetwrok").warns(RULE.id, &["`machineNetwork`"]);
        edited("upi-bind", "4.18", "", "serviceNetwork: []\n").warns(RULE.id, &["under `networking`"]);
        edited("upi-bind", "4.12", "", "imageDigestSources: [{source: quay.io/a/b, mirrors: [\"m.test/a\"]}]\n")
            .warns(RULE.id, &["4.14 and later"]);
        edited("upi-bind", "4.16", "  none: {}\n", "  libvirt: {}\n").errs(RULE.id, &["libvirt"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.15", "  none: {}\n", "  libvirt: {}\n").is_quiet(RULE.id);
        edited("upi-bind", "4.22", "baseDomain", "basedomain").is_quiet(RULE.id);
    }

    #[test]
    fn a_key_of_the_top_level_is_sent_back_there() {
        assert_pairs(
            RULE.id,
            "none 4.22",
            Severity::Error,
            &[["networking.publish=External", "publish=External", "belongs at the top level"]],
        );
    }
}
