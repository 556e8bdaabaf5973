use super::validator::{Validator, refusal};
use crate::finding::Severity;
use crate::rules::{Check, Rule};
use crate::site::install_config::{InstallConfig, Violation};

pub const RULE: Rule = Rule {
    id: "config/missing-key",
    severity: Severity::Error,
    summary: "install-config lacks a key that is required.",
    explanation: "The installer stops with `Required value`. A key without a value counts as absent, and so does an empty \
        string or list. If a misspelt key stands where the required one should, the finding points at it.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    for remark in &config.decoded.remarks {
        let Violation::Missing { key, misspelt } = &remark.fault else { continue };
        let path = if remark.path.is_empty() { (*key).to_owned() } else { format!("{}.{key}", remark.path) };
        let (label, remedy) = match misspelt {
            Some(written) => (format!("`{written}` is not a key"), format!("Did you mean `{key}`?")),
            None => (format!("`{key}` is absent or empty"), format!("Give `{key}` a value.")),
        };
        validator.report(refusal(format!("`{path}` is required"), remark.span, label, remedy));
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "baseDomain", "baseDomian").errs(RULE.id, &["baseDomian"]);
        edited("cloud-aws", "4.18", "region: eu-west-1", "region: \"\"").errs(RULE.id, &["region"]);
        edited("upi-bind", "4.18", "", "capabilities: {}\n").errs(RULE.id, &["baselineCapabilitySet"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.18", "", "capabilities:\n").is_quiet(RULE.id);
    }
}
