use super::validator::{Validator, refusal};
use crate::finding::Severity;
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::install_config::{Field, InstallConfig};
use crate::source::spelling::count;

pub const RULE: Rule = Rule {
    id: "config/baremetal-hosts",
    severity: Severity::Error,
    summary: "The hosts of platform baremetal are too few, repeated or malformed.",
    explanation: "There must be a host for every replica, and leaving `compute` out asks for three workers. Names and \
        boot MACs are required and unique. These checks do not apply to agent installs, or to clusters without the \
        MachineAPI capability.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    let hosts = config.at("platform.baremetal.hosts");
    if hosts.is_set() && !validator.is_agent() && INSTALLER.capabilities.is_enabled(config, "MachineAPI") == Some(true)
    {
        enough(validator, hosts);
        hosts.items().for_each(|host| network_types(validator, host.at("networkConfig")));
    }
}

/// A host without a known role fills whichever pool is short.
fn enough(validator: &mut Validator<'_>, hosts: Field<'_>) {
    let cluster = validator.cluster;
    let pools = [("master", cluster.control_plane), ("arbiter", cluster.arbiters), ("worker", cluster.workers)];
    let having = |role| hosts.items().filter(|host| host.at("role").is(role)).count();
    let mut spare = hosts.items().len() - pools.iter().map(|(role, _)| having(role)).sum::<usize>();
    for (role, replicas) in pools.into_iter().filter(|_| hosts.is_whole()) {
        let Some(replicas) = replicas else { continue };
        let filled = (replicas.value as usize).saturating_sub(having(role)).min(spare);
        spare -= filled;
        if having(role) + filled < replicas.value as usize {
            let message =
                format!("there are {} for {} {role} replicas", count(having(role) + filled, "host"), replicas.value);
            let label = if replicas.is_default { "when they are left out, the replicas are 3" } else { "the replicas" };
            let finding = refusal(message, hosts.key, "not enough hosts", "Add hosts, or lower `replicas`.");
            validator.report(finding.label(replicas.span, label));
        }
    }
}

/// The schema leaves `networkConfig` free, and the installer still wants two types in it.
fn network_types(validator: &mut Validator<'_>, network: Field<'_>) {
    if network.items().len() > 0 || network.node.is_some_and(|node| node.text().value.is_some()) {
        validator.refuse(network, "`networkConfig` is not a map", "Write NMState keys below it, without `|`.");
    }
    for mtu in network.at("interfaces").items().map(|interface| interface.at("mtu")) {
        if mtu.node.is_some_and(|node| node.text().value.is_some() && node.scalar().is_some_and(|scalar| !scalar.plain))
        {
            validator.refuse_in(INSTALLER.releases.numeric_mtu, mtu, "`mtu` must be a number", "Remove the quotes.");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::edits::{assert_pairs, edited, for_agent};

    #[test]
    fn each_fault_is_reported() {
        edited("ipi-baremetal", "4.18", "replicas: 0", "replicas: 2").errs(RULE.id, &["2 worker"]);
        edited("ipi-baremetal", "4.18", "rack-2", "rack-1").errs(RULE.id, &["twice"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        for_agent("ipi-baremetal", "4.18", "rack-2", "rack-1").is_quiet(RULE.id);
        edited("ipi-baremetal", "4.18", "        role: master\n", "").is_quiet(RULE.id);
    }

    #[test]
    fn each_mistake_is_told_from_its_correction() {
        assert_pairs(
            RULE.id,
            "baremetal 4.21",
            Severity::Error,
            &[
                ["compute=null", "", "left out, the replicas are 3"],
                ["~.hosts.0.networkConfig=interfaces", "~.hosts.0.networkConfig={}", "not a map"],
                [
                    r#"~.hosts.0.networkConfig.interfaces=[{"name":"eno1","type":"ethernet","mtu":"1500"}]"#,
                    r#"~.hosts.0.networkConfig.interfaces=[{"name":"eno1","type":"ethernet","mtu":1500}]"#,
                    "must be a number",
                ],
            ],
        );
    }
}
