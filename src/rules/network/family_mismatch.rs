use crate::finding::{Finding, Severity};
use crate::rules::config::install::judge::Judge;
use crate::rules::{Check, Rule};
use crate::site::cluster::{Cluster, Purpose, Subnet};

pub const RULE: Rule = Rule {
    id: "network/family-mismatch",
    severity: Severity::Error,
    summary: "The machine, pod and service networks are of different IP families.",
    explanation: "In a single-stack cluster the installer looks only at the service network. The network operator then \
        refuses a pod network of the other family, and bootstrap finds no address in a machine network that lacks \
        the family. In dual stack, lists that begin with different families are a warning.",
    follows_from: &["config/ip-stack"],
    check: Check::Site(|install, findings| Judge::cluster(install, findings, check)),
};

fn check(judge: &mut Judge<'_>, cluster: &Cluster) {
    let Some(services) = cluster.subnets_for(Purpose::Services).next() else { return };
    let differs = |subnet: &Subnet| subnet.network.is_ipv4() != services.network.is_ipv4();
    for purpose in [Purpose::Machines, Purpose::Pods] {
        let mut own = cluster.subnets_for(purpose);
        let stray = match purpose {
            _ if cluster.is_dual_stack() => own.next().filter(differs),
            Purpose::Machines => own.clone().next().filter(|_| own.all(|subnet| differs(&subnet))),
            _ => own.find(differs),
        };
        let Some(stray) = stray else { continue };
        let (is_proven, help) = match cluster.is_dual_stack() {
            true => (
                false,
                "Nodes, pods and services would disagree on the primary family. Put the same one first in every list.",
            ),
            false => (
                purpose == Purpose::Pods || !stray.is_default,
                "The file loads, and the cluster's network never comes up. Use one family throughout, or both in every list.",
            ),
        };
        let message = format!("{stray} is not of the IP family of {services}");
        let finding = Finding::new(Severity::error_if(is_proven), message, stray.span, stray.caption());
        judge.report(finding.label(services.span, services.caption()).help(help));
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::install::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "172.30.0.0/16", "fd00:200::/112").errs(RULE.id, &["IP family"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("ipv6-only", "4.18", "", "").is_quiet(RULE.id);
    }
}
