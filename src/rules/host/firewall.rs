use super::system::each_snapshot;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::system::snapshot::Purpose;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "host/firewall",
    severity: Severity::Warning,
    summary: "A load balancer's firewall does not let the cluster's ports in.",
    explanation: "Nodes get `no route to host` on 22623 or 6443. preshift reads the saved rules of firewalld and of \
        the iptables service, if it has permission. A port counts as open if any zone opens it. Rules that were never \
        saved cannot be seen, so it is a warning.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    each_snapshot(install, &[Purpose::LoadBalancer], "a firewall's rules", |host, state| {
        let firewall = state.firewall.as_ref()?;
        let is_open =
            |port: &u16| firewall.value.open_tcp_ports.iter().any(|(first, last)| (first..=last).contains(&port));
        let shut: Vec<u16> =
            install.services.iter().map(|service| service.port).filter(|port| !is_open(port)).collect();
        if !shut.is_empty() {
            let remedy = match firewall.value.program.as_str() {
                "firewalld" => {
                    let options: String = shut.iter().map(|port| format!(" --add-port={port}/tcp")).collect();
                    format!("Run `firewall-cmd --permanent{options}`, then `firewall-cmd --reload`.")
                }
                _ => "Accept each before the final REJECT.".to_owned(),
            };
            let message = format!("{} on {host} does not let TCP {} in", firewall.value.program, and_list(&shut));
            let finding = Finding::warning(message, firewall.span, "no saved rule opens them");
            findings.push(finding.help(format!("Clients would get `no route to host`. {remedy}")));
        }
        Some(())
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn every_service_needs_its_port() {
        let opening = |last| {
            snapshot("load-balancer", json!({ "firewall": { "program": "firewalld", "open_tcp_ports": [[80, last]] } }))
        };
        opening(6443).warns(RULE.id, &["--add-port=22623/tcp`"]);
        opening(22623).is_quiet(RULE.id);
    }

    #[test]
    fn plain_iptables_gets_advice_of_its_own() {
        let rules = json!({ "firewall": { "program": "iptables", "open_tcp_ports": [[80, 6443]] } });
        snapshot("load-balancer", rules).warns(RULE.id, &["TCP 22623", "final REJECT"]);
    }
}
