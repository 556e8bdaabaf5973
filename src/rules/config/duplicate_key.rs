use super::validator::{Validator, refusal};
use crate::finding::{Finding, Severity};
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::install_config::{InstallConfig, Violation};

pub const RULE: Rule = Rule {
    id: "config/duplicate-key",
    severity: Severity::Error,
    summary: "A key of install-config is given twice.",
    explanation: "The installer stops with `key already set in map`, also where one of the two comes from a `<<` merge. Two \
        spellings that differ in letter case pass, and one of them silently wins; that is a warning.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    for remark in &config.decoded.remarks {
        let Violation::DuplicateKey { key, first, differs_in_case } = &remark.fault else { continue };
        let message = format!("the key `{key}` is given twice");
        let strict = INSTALLER.releases.duplicate_keys;
        let finding = if !differs_in_case && validator.during(strict).always() && !validator.may_predate(strict) {
            refusal(message, remark.span, "again here", "Keep one of them.")
        } else {
            Finding::warning(message, remark.span, "again here")
                .help("openshift-install drops one of them, or refuses the file. Keep one.")
        };
        validator.report_on_key(finding.label(*first, "first here"));
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "", "baseDomain: b.test\n").errs(RULE.id, &["twice"]);
        edited("upi-bind", "4.18", "", "basedomain: b.test\n").warns(RULE.id, &["twice"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.18", "", "fips: false\n").is_quiet(RULE.id);
    }
}
