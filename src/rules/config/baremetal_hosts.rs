use super::judge::{Judge, refusal};
use crate::finding::Severity;
use crate::policy::installer::INSTALLER;
use crate::policy::releases::Holds;
use crate::rules::{Check, Rule};
use crate::site::install_config::syntax::{dns_name_fault, is_dns_name};
use crate::site::install_config::{Field, InstallConfig};
use crate::source::spelling::{count, or_list};

pub const RULE: Rule = Rule {
    id: "config/baremetal-hosts",
    severity: Severity::Error,
    summary: "The hosts of platform baremetal are too few, repeated or malformed.",
    explanation: "There must be a host for every replica, and a left-out `compute` means three workers. Names and boot MACs \
        are required and unique. Agent installs, and clusters without the MachineAPI capability, are spared these \
        checks.",
    follows_from: &[],
    check: Check::Site(|install, findings| Judge::config(install, findings, check)),
};

const BOOT_MODES: [&str; 3] = ["UEFI", "UEFISecureBoot", "legacy"];

fn check(judge: &mut Judge<'_>, config: &InstallConfig) {
    let platform = config.at("platform.baremetal");
    if !platform.is_set() {
        return;
    }
    let (former, present) = (platform.at("provisioningHostIP"), platform.at("clusterProvisioningIP"));
    if former.text().zip(present.text()).is_some_and(|(former, present)| former != present) {
        judge.refuse(former, "`provisioningHostIP` differs from `clusterProvisioningIP`", "Remove the former.");
    }
    if judge.is_agent() || super::capabilities::is_enabled(config, "MachineAPI") != Some(true) {
        return;
    }
    let hosts = platform.at("hosts");
    if hosts.is_missing() {
        return judge.refuse(hosts, "platform baremetal lists no `hosts`", "List them, or add an agent-config.yaml.");
    }
    enough(judge, hosts);
    judge.require_unique(Holds::Always, "host name", hosts.items().map(|host| host.at("name")));
    let macs = hosts.items().map(|host| host.at("bootMACAddress"));
    judge.require_unique(Holds::Always, "boot MAC", macs.filter(|mac| !mac.is("00:00:00:00:00:00")));
    hosts.items().for_each(|host| one(judge, host));
}

/// A host without a known role fills whichever pool is short.
fn enough(judge: &mut Judge<'_>, hosts: Field<'_>) {
    let cluster = judge.cluster;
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
            let label = if replicas.is_default { "left out, the replicas are 3" } else { "the replicas" };
            let finding = refusal(message, hosts.key, "not enough hosts", "Add hosts, or lower `replicas`.");
            judge.report(finding.label(replicas.span, label));
        }
    }
}

fn one(judge: &mut Judge<'_>, host: Field<'_>) {
    let releases = &INSTALLER.releases;
    judge.require(host, "a host", &["name", "bootMACAddress"]);
    if let Some(name) = host.at("name").text().filter(|name| !is_dns_name(name)) {
        let message = format!("the host name `{name}` is not a DNS name: {}", dns_name_fault(name));
        judge.refuse_if(judge.during(releases.baremetal_host_names), host.at("name"), message, "Rename the host.");
    }
    let mode = host.at("bootMode");
    let driver = host.at("bmc.address").text().and_then(|address| INSTALLER.bmc.scheme(address));
    if let Some(text) = mode.text().filter(|text| !BOOT_MODES.contains(text)) {
        judge.refuse(mode, format!("`{text}` is not a `bootMode`"), format!("Write {}.", or_list(BOOT_MODES)));
    } else if mode.is("UEFISecureBoot") && driver.is_some_and(|driver| !driver.secure_boot) {
        judge.refuse(mode, "the BMC's driver cannot turn on secure boot", "Use a Redfish address, or `UEFI`.");
    }
    let device = host.at("rootDeviceHints.deviceName");
    let is_device = |path: &str| {
        let name = path.strip_prefix("/dev/disk/by-path/").or(path.strip_prefix("/dev/"));
        name.is_some_and(|name| !name.contains('/'))
    };
    if let Some(path) = device.text().filter(|path| !is_device(path)) {
        let remedy = "Write /dev/NAME or /dev/disk/by-path/NAME, or use the hint `wwn` or `serialNumber`.";
        judge.refuse_if(
            judge.during(releases.root_device_paths),
            device,
            format!("{path} cannot be a root device hint"),
            remedy,
        );
    }
    let network = host.at("networkConfig");
    if network.items().len() > 0 || network.node.is_some_and(|node| node.text().value.is_some()) {
        judge.refuse(network, "`networkConfig` is not a map", "Write NMState keys below it, without `|`.");
    }
    for mtu in network.at("interfaces").items().map(|interface| interface.at("mtu")) {
        if mtu.node.is_some_and(|node| node.text().value.is_some() && node.scalar().is_some_and(|scalar| !scalar.plain))
        {
            judge.refuse_if(judge.during(releases.numeric_mtu), mtu, "`mtu` must be a number", "Remove the quotes.");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::{edited, for_agent};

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
}
