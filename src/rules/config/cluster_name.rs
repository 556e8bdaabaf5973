use super::judge::Judge;
use crate::finding::Severity;
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::install_config::InstallConfig;
use crate::site::install_config::syntax::is_dns_name;

pub const RULE: Rule = Rule {
    id: "config/cluster-name",
    severity: Severity::Error,
    summary: "The cluster's name does not suit its platform, or is too long.",
    explanation: "The name has at most 54 bytes, and with the base domain at most 253. Platforms with VIPs allow no dot in \
        it. GCP and Azure need a letter first, and Azure reserves some words.",
    follows_from: &[],
    check: Check::Site(|install, findings| Judge::config(install, findings, check)),
};

fn check(judge: &mut Judge<'_>, config: &InstallConfig) {
    let field = config.at("metadata.name");
    let Some(name) = field.text().filter(|name| is_dns_name(name)) else { return };
    let (names, releases) = (&INSTALLER.names, &INSTALLER.releases);
    let platform = judge.platform().unwrap_or_default();
    let is_among = |list: &[String], word: &str| list.iter().any(|listed| listed == word);
    let base = config.at("baseDomain");
    let base_name = base.text().map(|base| base.trim_end_matches('.')).filter(|base| is_dns_name(base));

    if name.len() > names.longest {
        let message = format!("the cluster's name has {} characters", name.len());
        judge.refuse(field, message, format!("Use at most {}.", names.longest));
    } else if base_name.is_some_and(|base| !is_dns_name(&[name, base].join("."))) {
        judge.refuse(
            base,
            "the cluster's domain is longer than 253 characters",
            "Shorten the name or the base domain.",
        );
    }
    if name.contains('.') && is_among(&names.without_dots, platform) {
        let message = format!("the cluster's name {name} holds a dot, which platform {platform} does not allow");
        judge.refuse_if(judge.during(releases.dotted_name), field, message, "Move what follows it to `baseDomain`.");
    }
    if !name.starts_with(|c: char| c.is_ascii_lowercase()) && is_among(&names.starting_with_letter, platform) {
        judge.refuse(
            field,
            format!("on {platform} the cluster's name must begin with a letter"),
            "Rename the cluster.",
        );
    }
    let is_reserved = || {
        is_among(&names.azure_reserved, name)
            || name.starts_with("login")
            || ["microsoft", "windows"].iter().any(|word| name.contains(word))
    };
    if platform == "azure" && is_reserved() {
        let message = format!("Azure reserves the name {name}");
        judge.refuse_if(judge.during(releases.azure_reserved_name), field, message, "Rename the cluster.");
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
}
