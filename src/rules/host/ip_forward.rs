use super::system::{Host, ansible_nodes, each_snapshot};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::system::POLICY;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::system::KernelSwitch;
use crate::site::system::snapshot::Purpose;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "host/ip-forward",
    severity: Severity::Error,
    summary: "IPv4 forwarding is turned off after the installer turns it on.",
    explanation: "openshift-ansible writes `99-openshift.conf`. `/etc/sysctl.conf`, and any file whose name sorts \
        later, overrides it, and the node then stays NotReady with `net/ipv4/ip_forward=0, it must be set to 1`. It is \
        a warning if systemd at boot and `sysctl --system` disagree. For a hypervisor it is a note: only guests behind \
        NAT need it.",
    follows_from: &[],
    check: Check::Site(check),
};

const SYMPTOM: &str = "The node would stay NotReady with `net/ipv4/ip_forward=0, it must be set to 1`.";

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for ((file, when), hosts) in grouped(ansible_nodes(install).filter_map(undone)) {
        // The playbook rewrites its own file.
        let is_proven = when.is_empty() && (file != POLICY.forwarding_file || install.is_running());
        let message =
            format!("{file} turns net.ipv4.ip_forward off on {}{when}", and_list(hosts.iter().map(|(host, _)| host)));
        findings.push(
            Finding::new(Severity::error_if(is_proven), message, hosts[0].1.is_on.span, "this setting is applied last")
                .labels(hosts.iter().map(|(_, switch)| (switch.is_on.span, "and here")))
                .help(format!(
                    "{SYMPTOM} Remove the line, or move it to a file that sorts before {}.",
                    POLICY.forwarding_file
                )),
        );
    }
    each_snapshot(install, &[Purpose::Node, Purpose::Hypervisor], "ip_forward", |host, state| {
        let forwarding = state.is_forwarding?;
        let (severity, help) = match state.purpose.value {
            _ if forwarding.value || undone(host).is_some() => return Some(()),
            Purpose::Node if install.is_running() => (Severity::Error, SYMPTOM),
            Purpose::Node => return Some(()),
            _ => (Severity::Note, "Guests on a routed or NAT network would reach nothing outside it."),
        };
        let finding = Finding::new(severity, format!("net.ipv4.ip_forward is off on {host}"), forwarding.span, "off");
        findings.push(finding.help(format!("{help} Set it to 1.")));
        Some(())
    })
}

/// The file that wins and when it does, then the setting.
type Undone<'i, 'a> = ((&'a str, &'static str), (Host<'i, 'a>, &'a KernelSwitch));

fn undone<'i, 'a>(host: Host<'i, 'a>) -> Option<Undone<'i, 'a>> {
    let is_fatal = |switch: &&KernelSwitch| !switch.is_on.value && switch.file >= POLICY.forwarding_file;
    let (switch, when) = match host.system.forwarding.each_ref().map(|switch| switch.as_ref().filter(is_fatal)) {
        [Some(switch), Some(_)] => (switch, ""),
        [Some(switch), None] => (switch, " at boot"),
        [None, Some(switch)] => (switch, " at each `sysctl --system`"),
        [None, None] => return None,
    };
    Some(((&switch.file, when), (host, switch)))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    const OFF: &str = "net.ipv4.ip_forward = 0\n";

    #[test]
    fn only_a_later_file_wins() {
        with(APP, "sysctl.d/99-zz.conf", OFF).errs(RULE.id, &["99-zz.conf", "app1"]);
        with(APP, "sysctl.d/hardening.conf", "net/ipv4/conf/all/forwarding=0").errs(RULE.id, &["hardening.conf"]);
        with(APP, "sysctl.conf", OFF).errs(RULE.id, &["sysctl.conf"]);
        with(APP, "sysctl.d/99-baseline.conf", OFF).is_clean();
        with(APP, "sysctl.d/99-zz.conf.bak", OFF).is_clean();
    }

    #[test]
    fn the_two_readers_may_disagree() {
        let lab = with(APP, "sysctl.conf", OFF).write(&format!("{APP}/sysctl.d/99-zz.conf"), "net.ipv4.ip_forward=1");
        lab.warns(RULE.id, &["sysctl --system"]);
    }

    #[test]
    fn a_node_need_not_forward_before_the_install() {
        let lab = snapshot("node", json!({ "ip_forward": false }));
        lab.is_clean();
        lab.phase(Phase::Running).errs(RULE.id, &["app2"]);
    }

    #[test]
    fn a_hypervisor_that_does_not_forward_is_a_note() {
        snapshot("hypervisor", json!({ "ip_forward": false })).notes(RULE.id, &["routed or NAT"]);
        snapshot("hypervisor", json!({ "ip_forward": true })).is_quiet(RULE.id);
    }
}
