//! What an earlier attempt left in the install folder.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::likewise;
use crate::rules::{Check, Checked, Rule};
use crate::site::ignition::InstallerState;
use crate::source::Spanned;

pub const RULE: Rule = Rule {
    id: "boot/leftover-state",
    severity: Severity::Warning,
    summary: "The install folder holds the state of an earlier attempt.",
    explanation: "`rm folder/*` leaves the hidden .openshift_install_state.json behind, and the next run takes its \
        certificates from it, however old they are. The rule reports a state file that names another cluster. It also \
        reports an install-config.yaml beside a state file that holds certificates: the installer deletes \
        install-config.yaml when it uses it, so that file must be newer than the state. Start in a new, empty folder.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(cluster) = install.cluster.filter(|_| !install.is_running()) else { return Ok(()) };
    let config = install.sources.file(cluster.span.file);
    let states = &install.site.installer_states;
    let help = "A run in this folder would reuse the old state and its certificates. Start in a new, empty folder; `rm *` leaves .openshift_install_state.json behind.";

    let name = cluster.name.as_ref().map(|name| name.value.as_str());
    let foreign: Vec<_> = states.iter().filter_map(|state| other_name(state, name?)).collect();
    if let Some(first) = foreign.first() {
        let message =
            format!("the installer's state is that of the cluster {}, not {}", first.value, name.unwrap_or_default());
        let finding =
            Finding::warning(message, first.span, "left by an earlier run").label(cluster.span, "this cluster");
        findings.push(finding.labels(likewise(foreign.iter().map(|other| other.span))).help(help));
        return Ok(());
    }
    let is_left = |state: &&&InstallerState| {
        state.is_reused
            && state.first_to_expire.is_some()
            && config.name() == "install-config.yaml"
            && install.sources.file(state.span.file).folder() == config.folder()
    };
    findings.extend(states.iter().find(is_left).map(|state| {
        let span = state.first_to_expire.as_ref().map_or(state.span, |certificate| certificate.span);
        Finding::warning(
            "a new install-config.yaml lies beside the state of an earlier run",
            span,
            "these certificates would be used again",
        )
        .label(cluster.span, "the installer deletes this file when it uses it")
        .help(help)
    }));
    Ok(())
}

fn other_name<'a>(state: &'a InstallerState, name: &str) -> Option<Spanned<&'a str>> {
    if let Some(own) = &state.cluster_name {
        return (own.value != name).then(|| own.span.holding(own.value.as_str()));
    }
    let id = state.infra_id.as_ref()?;
    let stem = id.value.rsplit_once('-')?.0;
    // The id holds only the start of a long name, with hyphens for other marks.
    let letters = |text: &str| text.chars().filter(char::is_ascii_alphanumeric).collect::<String>();
    (!letters(name).starts_with(&letters(stem))).then_some(id.span.holding(stem))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    const STATE: &str = ".openshift_install_state.json";

    #[test]
    fn the_state_of_another_cluster_is_one_finding() {
        let lab = pxe()
            .write(&format!("install/{STATE}"), state("shed-a1b2c"))
            .write("install/metadata.json", r#"{"clusterName":"shed","infraID":"shed-a1b2c"}"#);
        lab.warns(RULE.id, &["shed, not rack", "metadata.json"]);
        lab.finds_only(&[RULE.id]);
    }

    #[test]
    fn the_state_is_normal_unless_a_new_config_lies_beside_it() {
        pxe().write(STATE, state("rack-a1b2c")).warns(RULE.id, &["earlier run"]);
        pxe().write(&format!("install/{STATE}"), state("rack-a1b2c")).is_quiet(RULE.id);
    }
}
