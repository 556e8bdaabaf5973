use super::system::{Host, ansible_nodes, each_snapshot};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::system::snapshot::Purpose;
use crate::source::Span;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "host/network-manager",
    severity: Severity::Error,
    summary: "NetworkManager does not set up the default interface and its name servers.",
    explanation: "OpenShift 3 gives each node's dnsmasq its upstream servers through a NetworkManager hook. With \
        `NM_CONTROLLED=no` on the default interface, or no name server there, `origin-upstream-dns.conf` is \
        never written and the node does not start. `PEERDNS=no` beside `DNS1` is a warning.",
    follows_from: &["address/no-name-server"],
    check: Check::Site(check),
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Misconfiguration {
    Unmanaged,
    RefusesServers,
    NoServers,
}

struct Found {
    how: Misconfiguration,
    severity: Severity,
    span: Span,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let found = ansible_nodes(install).filter_map(|host| Some((host, misconfiguration(host)?)));
    for ((how, severity), hosts) in grouped(found.map(|(host, it)| ((it.how, it.severity), (host, it.span)))) {
        let (what, label, remedy) = match how {
            Misconfiguration::Unmanaged => ("does not control", "NM_CONTROLLED is off", "Set `NM_CONTROLLED=yes`."),
            Misconfiguration::RefusesServers => {
                ("is told to ignore name servers on", "PEERDNS is off", "Set `PEERDNS=yes`.")
            }
            Misconfiguration::NoServers => {
                ("has no name server for", "a static interface without DNS1", "Add `DNS1=`.")
            }
        };
        let message =
            format!("NetworkManager {what} the default interface of {}", and_list(hosts.iter().map(|(host, _)| host)));
        findings.push(
            Finding::new(severity, message, hosts[0].1, label)
                .labels(hosts.iter().map(|&(_, span)| (span, "and here")))
                .help(format!(
                    "The hook that writes origin-upstream-dns.conf would leave the node without DNS. {remedy}"
                )),
        );
    }
    each_snapshot(install, &[Purpose::Node], "its processes", |host, state| {
        if !state.runs(&["NetworkManager"])? {
            findings.push(
                Finding::error(
                    format!("NetworkManager is not running on {host}"),
                    state.daemons.as_ref()?.span,
                    "it is not among these processes",
                )
                .help(
                    "The playbook would stop with `NetworkManager must be installed and enabled`. Enable and start it.",
                ),
            );
        }
        Some(())
    })
}

fn misconfiguration(host: Host<'_, '_>) -> Option<Found> {
    let mut candidates = host.system.default_connections();
    if let ([], [only]) = (&candidates[..], &host.system.connections[..]) {
        candidates.push(only);
    }
    let is_certain = candidates.len() == 1;
    let has_no_servers = host
        .system
        .connections
        .iter()
        .all(|own| own.lacks_name_servers && (own.dhcp.is_none() || own.refuses_name_servers.is_some()));
    let (how, is_proven, span) =
        candidates.into_iter().find_map(|own| match (own.unmanaged, own.refuses_name_servers) {
            (Some(span), _) => Some((Misconfiguration::Unmanaged, is_certain, span)),
            (_, Some(span)) => Some((Misconfiguration::RefusesServers, has_no_servers, span)),
            _ => has_no_servers.then_some((Misconfiguration::NoServers, false, own.span)),
        })?;
    Some(Found { how, severity: Severity::error_if(is_proven), span })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn only_the_default_interface_matters() {
        okd().append(MASTER_IFCFG, "NM_CONTROLLED=\"no\"\n").errs(RULE.id, &["does not control", "master1"]);
        two_cards("NM_CONTROLLED=no\n").is_clean();
    }

    #[test]
    fn it_needs_name_servers() {
        let refusing = okd().append(MASTER_IFCFG, "PEERDNS=no\n");
        refusing.warns(RULE.id, &["PEERDNS"]);
        refusing.drop_lines(MASTER_IFCFG, "DNS1").errs(RULE.id, &["PEERDNS"]);
        let by_hand = with(MASTER, "resolv.conf", "nameserver 10.30.0.2\n");
        by_hand.drop_lines(MASTER_IFCFG, "DNS1").warns(RULE.id, &["DNS1"]);
    }

    #[test]
    fn it_must_run() {
        snapshot("node", json!({ "daemons": ["chronyd"] })).errs(RULE.id, &["not running"]);
    }
}
