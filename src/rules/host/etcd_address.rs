use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use std::net::IpAddr;

use super::system::{Host, hosts};
use crate::site::system::Etcd;
use crate::source::Spanned;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "host/etcd-address",
    severity: Severity::Error,
    summary: "etcd is bound to an address at which the masters do not reach it.",
    explanation: "etcd.conf holds addresses, and the masters connect by host name. If etcd.conf has an address that \
        the host no longer has, etcd exits with `bind: cannot assign requested address`. If it has the address of a \
        second interface, the API server gets `connection refused`. It is a warning where the host's own addresses are \
        not known.",
    follows_from: &["address/dns-mismatch"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    findings.extend(hosts(install).filter_map(|host| {
        let etcd = host.system.etcd.as_ref()?;
        foreign(host, etcd).or_else(|| elsewhere(host, etcd))
    }));
    Ok(())
}

fn is_particular(address: &Spanned<IpAddr>) -> bool {
    !address.value.is_loopback() && !address.value.is_unspecified()
}

fn foreign(host: Host<'_, '_>, etcd: &Etcd) -> Option<Finding> {
    let urls =
        [&etcd.listens_for_clients, &etcd.listens_for_peers, &etcd.advertised_to_clients, &etcd.advertised_to_peers];
    let named = urls.into_iter().flatten().filter_map(|url| Some(url.span.holding(url.value.address()?)));
    let lacked: Vec<_> = named.filter(|address| is_particular(address) && host.system.lacks(address.value)).collect();
    let first = lacked.first()?;
    let own = || host.system.connections.iter().flat_map(|connection| &connection.addresses);
    // An address may be advertised that leads here from outside, as a cloud's floating one does.
    let mut bound = etcd.listens_for_clients.iter().chain(&etcd.listens_for_peers);
    let severity = Severity::error_if(bound.any(|url| url.span == first.span));
    let message = format!("etcd on {host} uses {}, which the host does not have", first.value);
    let help = format!(
        "etcd would exit with `bind: cannot assign requested address`, or be unreachable. Use {}, and redeploy its certificates.",
        and_list(own().map(|own| own.value))
    );
    Some(
        Finding::new(severity, message, first.span, "not an address of this host")
            .labels(own().map(|own| (own.span, format!("the host has {}", own.value))))
            .labels(lacked.iter().map(|address| (address.span, "and here")))
            .help(help),
    )
}

fn elsewhere(host: Host<'_, '_>, etcd: &Etcd) -> Option<Finding> {
    let dialled = host.address_in_dns()?;
    let bound: Vec<Spanned<IpAddr>> = etcd
        .listens_for_clients
        .iter()
        .map(|url| Some(url.span.holding(url.value.address()?)))
        .collect::<Option<_>>()?;
    if bound.iter().any(|own| own.value == dialled.value || own.value.is_unspecified()) {
        return None;
    }
    // The package's own file names only loopback, and the playbook replaces it.
    let first = bound.into_iter().find(is_particular)?;
    let connection = host.system.connection_at(first.value);
    let message = format!("etcd on {host} listens on {}, and the masters connect to {}", first.value, dialled.value);
    let is_proven = connection.is_some() && host.variable("etcd_hostname").is_none();
    Some(
        Finding::new(Severity::error_if(is_proven), message, first.span, "clients are accepted only here")
            .label(dialled.span, "the host's name resolves to this")
            .labels(connection.map(|own| (own.span, format!("{} is on {}", first.value, own.name))))
            .help(format!("The API server would get `connection refused` on 2379. Bind etcd to {}.", dialled.value)),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::fixtures::*;

    #[test]
    fn an_old_address_is_one_finding() {
        let lab = okd().replace_all(ETCD_CONF, "10.30.0.10", "10.30.0.8");
        lab.errs(RULE.id, &["10.30.0.8", "the host has 10.30.0.10"]);
        lab.finds_only(&[RULE.id]);
        lab.remove(MASTER_IFCFG).warns(RULE.id, &["10.30.0.8"]);
    }

    #[test]
    fn a_second_interface_serves_peers_but_not_clients() {
        two_cards("").replace_all(ETCD_CONF, "10.30.0.10", "10.0.2.15").errs(RULE.id, &["10.0.2.15 is on eth1"]);
        two_cards("").replace_all(ETCD_CONF, "10.30.0.10:2380", "10.0.2.15:2380").is_clean();
        okd().replace_all(ETCD_CONF, "10.30.0.10:2379", "0.0.0.0:2379").is_clean();
    }
}
