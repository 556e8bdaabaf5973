use super::validator::Validator;
use crate::finding::Severity;
use crate::formats::values::dns_name::is_dns_name;
use crate::rules::{Check, Rule};
use crate::site::install_config::InstallConfig;

pub const RULE: Rule = Rule {
    id: "config/cluster-name",
    severity: Severity::Error,
    summary: "The cluster's name does not suit its platform, or is too long.",
    explanation: "The name may have at most 54 bytes, and at most 253 together with the base domain. Platforms with \
        VIPs allow no dot in it. GCP and Azure need a letter first, and each reserves some words. OpenStack, oVirt, \
        GCP and Power VS take only shorter names in some releases.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    let base = config.at("baseDomain");
    let (Some(name), Some(domain)) = (config.at("metadata.name").text(), base.text()) else { return };
    let parts = [name, domain.trim_end_matches('.')];
    if parts.into_iter().all(is_dns_name) && !is_dns_name(&parts.join(".")) {
        validator.refuse(
            base,
            "the cluster's domain is longer than 253 characters",
            "Shorten the name or the base domain.",
        );
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("ipi-vsphere", "4.18", "virt", "a.b").errs(RULE.id, &["dot"]);
        edited("upi-bind", "4.18", "prod", "ppppppppppppppppppppppppppppppppppppppppppppppppppppppp")
            .errs(RULE.id, &["55"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.18", "prod", "a.b").is_quiet(RULE.id);
    }

    #[test]
    fn the_whole_domain_has_at_most_253_characters() {
        let with = |length| edited("upi-bind", "4.18", "acme.test", &format!("{}.test", "a".repeat(length)));
        with(244).errs(RULE.id, &["longer than 253"]);
        with(243).is_quiet(RULE.id);
    }
}
