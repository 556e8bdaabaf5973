use super::validator::{Validator, refusal};
use crate::finding::Severity;
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::cluster::{Cluster, Purpose};

pub const RULE: Rule = Rule {
    id: "config/ip-stack",
    severity: Severity::Error,
    summary: "The networks do not form an IPv4, IPv6 or dual stack that the platform supports.",
    explanation: "The service networks decide which IP families the cluster has. An IPv4 cluster has exactly one \
        service network. A dual-stack cluster has exactly two, and needs both families among the machine and pod \
        networks too. It must list IPv4 first, unless the platform and release allow otherwise.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::cluster(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, cluster: &Cluster) {
    let services = || cluster.subnets_for(Purpose::Services);
    let ipv6 = services().find(|subnet| subnet.network.is_ipv6());
    let (platforms, is_dual) = (&INSTALLER.platforms, cluster.is_dual_stack());
    if let Some(extra) = services().nth(if is_dual { 2 } else { 1 }).filter(|_| is_dual || ipv6.is_none()) {
        let message = format!("{extra} is one too many");
        validator.report(refusal(
            message,
            extra.span,
            "a second network of its IP family",
            "Keep one service network for each IP family.",
        ));
    }
    let Some(ipv6) = ipv6 else { return };
    let (stack, allowed) = if is_dual { ("dual stack", &platforms.dual_stack) } else { ("IPv6", &platforms.ipv6_only) };
    if validator.lacks(allowed).ever() {
        let message = format!("platform {} does not support {stack}", validator.platform().unwrap_or_default());
        let finding = refusal(message, ipv6.span, ipv6.caption(), format!("It is for {allowed}."));
        validator.report_if(validator.lacks(allowed), finding);
    }
    for purpose in [Purpose::Machines, Purpose::Services, Purpose::Pods].into_iter().filter(|_| is_dual) {
        let Some(first) = cluster.subnets_for(purpose).next() else { continue };
        let is_ipv4 = first.network.is_ipv4();
        if cluster.subnets_for(purpose).all(|subnet| subnet.network.is_ipv4() == is_ipv4) {
            let family = if is_ipv4 { "IPv6" } else { "IPv4" };
            let message = format!("the cluster is dual-stack and has no {family} {purpose}");
            let finding = refusal(message, first.span, first.caption(), format!("Add an {family} entry."));
            validator.report(finding.label(ipv6.span, "the service networks have both families"));
        } else if !is_ipv4 {
            let finding =
                refusal(format!("{first} comes before the IPv4 one"), first.span, "listed first", "List IPv4 first.");
            validator.report_if(validator.lacks(&platforms.ipv6_first), finding);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("dual-stack", "4.18", "    - cidr: fd00:65::/64\n", "").errs(RULE.id, &["no IPv6 machine"]);
        edited("cloud-aws", "4.18", "172.30.0.0/16", "fd00:200::/112").errs(RULE.id, &["aws"]);
        edited("upi-bind", "4.18", "172.30.0.0/16", "172.30.0.0/16\n    - 172.31.0.0/16").errs(RULE.id, &["too many"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("dual-stack", "4.18", "", "").is_quiet(RULE.id);
    }

    #[test]
    fn ipv6_comes_first_only_where_the_release_allows_it() {
        let lab = edited("dual-stack", "4.12", "    - 172.30.0.0/16\n", "").replace(
            "install-config.yaml",
            "::/112\n",
            "::/112\n    - 172.30.0.0/16\n",
        );
        lab.errs(RULE.id, &["comes before the IPv4 one"]);
        lab.release("4.21").is_quiet(RULE.id);
    }
}
