use super::validator::{Validator, refusal};
use crate::finding::Severity;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Rule};
use crate::site::install_config::{InstallConfig, Violation};
use crate::source::words::lookalike;

pub const RULE: Rule = Rule {
    id: "config/wrong-type",
    severity: Severity::Error,
    summary: "A value of install-config has the wrong type, such as a string where a list or a number is expected.",
    explanation: "The installer cannot load the file, and stops with `cannot unmarshal`. The usual causes are a quoted \
        number, a pull secret without quotes, a single value where a list belongs, and a list entry without its \
        `cidr:` key.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    let faults = config.decoded.remarks.iter().filter_map(|remark| match remark.fault {
        Violation::WrongType { expected, found } => Some(((&remark.path, expected, found), remark)),
        _ => None,
    });
    for ((_, expected, found), alike) in grouped(faults) {
        let remark = alike[0];
        let remedy = match (expected, found) {
            ("a list", _) => "Begin each entry with `- `.",
            ("a string", "a map") => "Put the value in single quotes.",
            ("a string", _) => "Write one string; entries of `noProxy` go between commas.",
            ("a map", _) if remark.path.ends_with("Network") => "Write each entry as `- cidr: SUBNET`.",
            ("a map", _) => "Write its keys below it, or `{}` for none.",
            (_, "a quoted string") => "Remove the quotes.",
            _ => "Correct the value.",
        };
        let path = if remark.path.is_empty() { "install-config" } else { &remark.path };
        let line = validator.install.sources.file(remark.span.file).line_at(remark.span.start()).text;
        let cause = lookalike(line).map_or_else(String::new, |character| format!(": the line holds {character}"));
        validator.report(
            refusal(format!("`{path}` must be {expected}{cause}"), remark.span, format!("this is {found}"), remedy)
                .labels(alike.iter().map(|other| (other.span, "and so is this"))),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "replicas: 3", "replicas: \"3\"").errs(RULE.id, &["quotes"]);
        edited("upi-bind", "4.18", "- cidr: 10.30.0.0/24", "- 10.30.0.0/24").errs(RULE.id, &["cidr"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.18", "replicas: 3", "replicas: 3.0").is_quiet(RULE.id);
        edited("upi-bind", "4.18", "", "fips: No\n").is_quiet(RULE.id);
    }

    #[test]
    fn the_entries_of_one_list_are_one_finding() {
        let lab = edited("upi-bind", "4.18", "- cidr: 10.30.0.0/24", "[10.30.0.0/24, 10.31.0.0/24]");
        assert_eq!(lab.errs(RULE.id, &["cidr"]).labels.len(), 2);
    }

    #[test]
    fn the_help_fits_the_two_types() {
        let with = |lines: &str| crate::testing::Lab::dnsmasq().append("install-config.yaml", lines);
        with("proxy:\n  httpProxy: http://10.10.0.2:3128\n  noProxy: [a.test]\n").errs(RULE.id, &["between commas"]);
        with("fips: [true]\n").errs(RULE.id, &["`fips`", "Correct the value."]);
    }
}
