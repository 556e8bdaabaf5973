use super::validator::Validator;
use crate::finding::Severity;
use crate::formats::values::repository;
use crate::rules::{Check, Rule};
use crate::site::install_config::InstallConfig;

pub const RULE: Rule = Rule {
    id: "config/mirror-reference",
    severity: Severity::Error,
    summary: "A mirror or its source is not a repository name, or both lists of mirrors are used.",
    explanation: "Each mirror and each source must be `host[:port]/path` with a lower-case path, or a bare host. A \
        scheme, a tag, a digest, a final slash or a wildcard is refused. From 4.14 `imageDigestSources` replaces \
        `imageContentSources`, and only one may be used.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    for entry in config.mirrors() {
        for field in entry.at("mirrors").items().chain([entry.at("source")]) {
            let Some(text) = field.text_or("") else { continue };
            if let Some(fault) = repository::fault(text) {
                validator.refuse(field, format!("the repository `{text}` {fault}"), "Write it as host[:port]/path.");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "", "imageDigestSources: [{source: quay.io/a/b, mirrors: [\"m.test/a:4\"]}]\n")
            .errs(RULE.id, &["tag"]);
        edited("upi-bind", "4.18", "", "imageDigestSources: [{source: quay.io/a/b, mirrors: [\"ocp/release\"]}]\n")
            .errs(RULE.id, &["no registry"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited(
            "upi-bind",
            "4.18",
            "",
            "imageDigestSources: [{source: quay.io/a/b, mirrors: [\"M.test:5000/a__b\"]}]\n",
        )
        .is_quiet(RULE.id);
        edited("upi-bind", "4.18", "", "imageDigestSources: [{source: quay.io/a/b, mirrors: [\"m.test:5000\"]}]\n")
            .is_quiet(RULE.id);
    }
}
