use super::system::hosts;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "host/pinned-address",
    severity: Severity::Error,
    summary: "The inventory gives a host an address that it does not have.",
    explanation: "`openshift_ip` and `etcd_ip` must be on one of the host's interfaces. The playbook stops with `The \
        IP address ... does not exist on`, or etcd cannot bind. A public address that reaches the host through NAT \
        belongs in `openshift_public_ip`.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for host in hosts(install) {
        for name in ["openshift_ip", "etcd_ip"] {
            let Some(set) = host.variable(name) else { continue };
            let address = set.value.as_str().and_then(|text| text.parse().ok());
            let Some(address) = address.filter(|&address| host.system.lacks(address)) else { continue };
            let own = host.system.connections.iter().flat_map(|connection| &connection.addresses);
            let severity = Severity::error_if(host.variable("openshift_ip_check").is_none());
            findings.push(
                Finding::new(severity, format!("{name} is {address}, which {host} does not have"), set.value.span, "not on the host")
                    .labels(own.map(|own| (own.span, format!("the host has {}", own.value))))
                    .help("Services would fail to bind, or be looked for in the wrong place. Name one of the host's own addresses."),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn the_address_must_be_on_an_interface() {
        let pinned =
            |lab: Lab| lab.replace("inventory", "=node-config-master", "=node-config-master etcd_ip=10.0.2.15");
        pinned(okd()).errs(RULE.id, &["etcd_ip is 10.0.2.15"]);
        pinned(two_cards("")).is_quiet(RULE.id);
    }
}
