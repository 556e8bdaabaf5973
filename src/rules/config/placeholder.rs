use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::install_config::Decoded;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "config/placeholder",
    severity: Severity::Warning,
    summary: "install-config or agent-config still holds placeholders in the place of real values.",
    explanation: "`<pull secret>`, `$VAR`, `ssh-ed25519 AAAA...`, an empty or absent pull secret and the like are \
        assumed to be replaced before the install, so nothing that depends on them is checked. The installer would not \
        accept the file as it stands. All the placeholders of one file are reported in one warning.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    findings.extend(install.site.install_configs.iter().filter_map(|config| of_file(&config.decoded)));
    findings.extend(install.site.agent_configs.iter().filter_map(|config| of_file(&config.decoded)));
    findings.extend(install.site.nodes_configs.iter().filter_map(|config| of_file(&config.decoded)));
    Ok(())
}

fn of_file(decoded: &Decoded) -> Option<Finding> {
    let left = &decoded.placeholders;
    let first = left.first()?;
    let mut keys = Vec::new();
    for place in left {
        if !keys.contains(&place.value) {
            keys.push(place.value);
        }
    }
    let message = format!(
        "{} {} left for later, with a placeholder",
        and_list(&keys),
        if keys.len() == 1 { "is" } else { "are" }
    );
    // They are there on purpose, and the message names them all, so one line is enough to quote.
    let label = if left.len() == 1 { "to be filled in".to_owned() } else { format!("the first of {}", left.len()) };
    let finding = Finding::warning(message, first.span, label)
        .help("Fill in the real values before running openshift-install. What depends on them is not checked.");
    Some(finding)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "10.30.0.0/24", "<subnet>").warns(RULE.id, &["cidr"]);
        edited("upi-bind", "4.18", "sshKey: ssh", "sshKey: paste it here # ").warns(RULE.id, &["sshKey"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("upi-bind", "4.18", "10.30.0.0/24", "‹subnet›").is_quiet(RULE.id);
        edited("ipi-vsphere", "4.18", "not-a-real-one", "pa$sword").is_quiet(RULE.id);
    }

    #[test]
    fn an_absent_pull_secret_is_left_for_later() {
        let lab = crate::testing::Lab::bind().drop_lines("install-config.yaml", "pullSecret");
        lab.finds_only(&[RULE.id]);
    }

    #[test]
    fn agent_config_has_its_own_warning() {
        let lab = crate::testing::Lab::example("agent-vip");
        lab.replace("agent-config.yaml", "rendezvousIP: ", "rendezvousIP: <first node> # ")
            .warns(RULE.id, &["rendezvousIP"]);
    }
}
