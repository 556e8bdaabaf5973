use super::validator::{Validator, refusal};
use crate::finding::{Finding, Severity};
use crate::rules::{Check, Rule};
use crate::site::install_config::syntax::{Format, dns_name_fault};
use crate::site::install_config::{InstallConfig, Remark, Violation};
use crate::site::release::Distribution;
use crate::source::spelling::{and_list, nearest, or_list};
use crate::source::words::lookalike;

pub const RULE: Rule = Rule {
    id: "config/invalid-value",
    severity: Severity::Error,
    summary: "A value of install-config is not one that the release accepts.",
    explanation: "This covers values outside a fixed list, which are case-sensitive; malformed names, addresses and \
        subnets; numbers out of range; and lists that are too long. For some fields the installer loads any value \
        without checking it, and there an unknown value is a warning.",
    follows_from: &["config/network-type"],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    for remark in &config.decoded.remarks {
        if let Some(finding) = describe(remark) {
            validator.report(finding);
        }
    }
    for dated in &config.decoded.dated {
        let Some(value) = dated.value.filter(|_| !validator.during(dated.releases).ever()) else { continue };
        let own = if dated.releases.distribution == Some(Distribution::OpenShift) { "OpenShift " } else { "" };
        let message =
            format!("`{}: {value}` is for {own}{}, not for {}", dated.key, dated.releases, validator.install.releases);
        let finding = refusal(message, dated.span, "not in this release", "Choose another value or release.");
        let releases = validator.install.releases.range;
        if dated.releases.last < releases.first {
            validator.report_in(releases, finding)
        } else {
            validator.report(finding)
        }
    }
}

fn describe(Remark { path, span, fault }: &Remark) -> Option<Finding> {
    let span = *span;
    Some(match fault {
        Violation::NotListed { value, allowed, is_checked } => {
            let message = format!("`{value}` is not a value of `{path}`");
            let remedy = match nearest(value, allowed.iter().map(String::as_str)) {
                Some(meant) => format!("Did you mean `{meant}`?"),
                None => format!("Write {}.", or_list(allowed)),
            };
            if *is_checked {
                refusal(message, span, pasted(value).unwrap_or_else(|| "unknown value".to_owned()), remedy)
            } else {
                Finding::warning(message, span, "unknown value")
                    .help(format!("openshift-install loads the file, and the value has no meaning. {remedy}"))
            }
        }
        Violation::Malformed { value, format } => {
            let (what, why, remedy) = match format {
                Format::Ip => ("an IP address", "not an address", "Write a plain address, without a prefix length."),
                Format::Cidr => ("a subnet in CIDR form", "not ADDRESS/LENGTH", "Write it as in 10.0.0.0/24."),
                Format::Uuid => ("a UUID", "not 8-4-4-4-12 hexadecimal digits", "Copy the identifier, not the name."),
                _ => ("a valid DNS name", dns_name_fault(value), "Use lower-case letters, digits, hyphens and dots."),
            };
            let label = pasted(value).unwrap_or_else(|| why.to_owned());
            refusal(format!("`{value}` in `{path}` is not {what}"), span, label, remedy)
        }
        Violation::OutOfRange { value, minimum, maximum } => {
            let bounds =
                [minimum.map(|least| format!("at least {least}")), maximum.map(|most| format!("at most {most}"))];
            let remedy = format!("It must be {}.", and_list(bounds.into_iter().flatten()));
            refusal(format!("`{path}` cannot be {value}"), span, "out of range", remedy)
        }
        Violation::TooMany { count, most } => {
            refusal(format!("`{path}` has {count} entries"), span, "too many", format!("Keep at most {most}."))
        }
        Violation::Repeated { value, first } => {
            refusal(format!("`{path}` lists {value} twice"), span, "again here", "Keep one.")
                .label(*first, "first here")
        }
        _ => return None,
    })
}

fn pasted(value: &str) -> Option<String> {
    lookalike(value).map(|character| format!("it holds {character}"))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::edits::{assert_pairs, edited};

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "", "publish: external\n").errs(RULE.id, &["`External`"]);
        edited("upi-bind", "4.18", "prod", "Prod").errs(RULE.id, &["upper-case"]);
        edited("upi-bind", "4.18", "10.30.0.0/24", "10.30.0.0").errs(RULE.id, &["CIDR"]);
        edited("upi-bind", "4.18", "replicas: 0", "replicas: -1").errs(RULE.id, &["at least 0"]);
        edited("upi-bind", "4.15", "", "featureSet: DevPreviewNoUpgrade\n").errs(RULE.id, &["4.16"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.16", "", "featureSet: DevPreviewNoUpgrade\n").is_quiet(RULE.id);
        edited("upi-bind", "4.18", "acme.test", "acme.test.").is_quiet(RULE.id);
    }

    #[test]
    fn each_mistake_is_told_from_its_correction() {
        assert_pairs(
            RULE.id,
            "ovirt 4.13",
            Severity::Error,
            &[["~.api_vips.0=10.30.0.5/24", "", "not an IP address"], ["~.ovirt_cluster_id=default", "", "not a UUID"]],
        );
    }
}
