use std::net::IpAddr;

use super::prerequisites::has_dns;
use crate::finding::{Finding, Severity, Subject};
use crate::infer::{Install, Node};
use crate::network::neighbours::are_neighbours;
use crate::network::resolve::{self, Question};
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::address_text;
use crate::site::cluster::Method;
use crate::site::dhcp::Offer;
use crate::site::dns::{NameServer, Record, RecordType};
use crate::site::machine::{Machine, Witness};
use crate::source::{Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "dns/wrong-server",
    severity: Severity::Error,
    summary: "A machine is told to ask a name server that does not hold the cluster's records.",
    explanation: "A resolver accepts the answer of the first server that replies, even if that is NXDOMAIN. It is an \
        error if the first server is a public resolver, or an address close to that of the site's name server on which \
        that server does not listen. It is a warning if it is the site's forwarder or another private server, since \
        those may pass the question back. A public resolver later in the list is a note, because it is asked only when \
        the first is slow. A node of OpenShift 4 that is given only a loopback address has no name server at all.",
    follows_from: &["dns/server-refuses-nodes"],
    check: Check::Site(check),
};

const PUBLIC_RESOLVERS: [&str; 14] = [
    "8.8.8.8",
    "8.8.4.4",
    "1.1.1.1",
    "1.0.0.1",
    "9.9.9.9",
    "149.112.112.112",
    "208.67.222.222",
    "208.67.220.220",
    "4.2.2.1",
    "4.2.2.2",
    "114.114.114.114",
    "223.5.5.5",
    "2001:4860:4860::8888",
    "2606:4700:4700::1111",
];

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    findings.extend(only_loopback(install));
    if !has_dns(install)? {
        return Ok(());
    }
    let Some(record) = install.names.iter().find_map(|name| name.answer.records().first().copied()) else {
        return Ok(());
    };
    let question = Question { name: &record.name, record_type: RecordType::A, client: None };
    // The answer mostly shows it, which spares reading a large server to its end.
    let holders = install.site.name_servers.iter().filter(|server| {
        let answer = resolve::ask(server, question);
        answer.records().iter().copied().chain(server.records()).any(|own| own.name == record.name)
    });
    let site = Servers { install, record, holders: holders.copied().collect() };

    let nodes = install.present_nodes().map(|node| (node.name_servers(), node.name.as_str(), true));
    let is_node =
        |machine| install.nodes.iter().any(|node| node.machines.iter().any(|own| std::ptr::eq(*own, machine)));
    let others = install
        .site
        .machines
        .iter()
        .filter(|machine| machine.witness == Witness::OwnFiles && !is_node(**machine))
        .filter_map(|machine| {
            let servers = machine.resolver.as_ref()?.servers.iter().map_while(|server| server.into_known()).collect();
            Some((servers, machine.label.as_ref().map_or("this machine", |label| &label.value), false))
        });
    let askers = nodes.chain(others).filter(|(servers, ..)| !servers.is_empty());
    let addresses = |servers: &[Spanned<IpAddr>]| servers.iter().map(|server| server.value).collect::<Vec<_>>();
    for askers in
        grouped(askers.map(|(servers, name, is_node)| ((addresses(&servers), is_node), (servers, name, is_node))))
            .into_values()
    {
        let (servers, _, is_node) = &askers[0];
        let whom = if *is_node && askers.len() == install.present_nodes().count() {
            "the nodes".to_owned()
        } else {
            spelling::and_list(askers.iter().map(|(_, name, _)| name))
        };
        findings.extend(site.judge(servers, &whom, *is_node));
    }
    Ok(())
}

/// OpenShift 3 runs a name server on each node; later releases have none when they first boot.
fn only_loopback(install: &Install<'_>) -> Option<Finding> {
    let nodes = install.present_nodes().filter(|_| !matches!(install.method, Method::OpenshiftAnsible | Method::Cloud));
    let stranded: Vec<_> = nodes.filter_map(|node| Some((node, sole_loopback(node)?))).collect();
    let &(first, server) = stranded.first()?;
    // Other methods may get by on addresses, and a boot menu may name a further server.
    let is_proven = matches!(install.method, Method::Upi | Method::AgentNone)
        && (first.is_static() || install.site.boot_entries.is_empty());
    let whom = spelling::and_list(stranded.iter().map(|(node, _)| node));
    let message = format!("{whom} would ask only {}, where no name server runs", server.value);
    Some(
        Finding::new(Severity::error_if(is_proven), message, server.span, "on a node, this is the node itself")
            .labels(stranded.iter().map(|(_, server)| (server.span, "and here")))
            .help("No name would resolve at the first boot. Name the server by its address on the nodes' network."),
    )
}

/// The node's first name server, if all that it is given are known to be loopback.
fn sole_loopback(node: &Node<'_>) -> Option<Spanned<IpAddr>> {
    let first = *node.name_servers().first()?;
    // A running machine's own files may name a local cache, and an unseen lease may add a server.
    let is_open = |machine: &&Machine| match machine.witness {
        Witness::OwnFiles => machine.resolver.is_some(),
        _ => machine.dhcp().is_some() && node.lease_options().is_none(),
    };
    let offer = node.lease_options().map(|options| &options.name_servers);
    let leased = offer.into_iter().flat_map(Offer::listed).map(|host| host.value.as_ref()?.address());
    let resolvers = node.machines.iter().filter_map(|machine| machine.resolver.as_ref());
    let mut all = resolvers.flat_map(|resolver| &resolver.servers).map(|server| server.value).chain(leased);
    let has_other = node.machines.iter().any(is_open)
        || matches!(offer, Some(Offer::Itself))
        || !all.all(|address| address.is_some_and(|address| address.is_loopback()));
    (!has_other).then_some(first)
}

struct Servers<'i, 'a> {
    install: &'i Install<'a>,
    /// One of the cluster's records.
    record: &'a Record,
    holders: Vec<&'a NameServer>,
}

impl Servers<'_, '_> {
    fn judge(&self, asked: &[Spanned<IpAddr>], whom: &str, is_node: bool) -> Option<Finding> {
        let (first, server) = (asked[0], self.holders.first()?);
        let finding = |severity, asked: Spanned<IpAddr>, label: &str| {
            let message = format!(
                "{whom} would ask {}, which is not the name server that holds {}",
                asked.value, self.record.name
            );
            let own = server.addresses.first();
            let remedy = own.map_or_else(
                || "Name the site's own server.".to_owned(),
                |own| format!("Name {} as the server instead.", own.value),
            );
            Finding::new(severity, message, asked.span, label)
                .label(
                    own.map_or(self.record.span, |own| own.span),
                    format!("the cluster's names are on this {}", server.program),
                )
                .about([Subject::name(&self.record.name)])
                .help(format!("The first answer is final, so lookups would fail with `no such host`. {remedy}"))
        };
        let is_public = |address: IpAddr| PUBLIC_RESOLVERS.contains(&&*address_text(address));
        let is_ours =
            |address: IpAddr| self.holders.iter().any(|server| server.addresses.iter().any(|own| own.value == address));
        // A node may run a cache in front of the real server.
        if is_ours(first.value) || first.value.is_loopback() || self.install.node_at(first.value).is_some() {
            let later = asked.iter().find(|later| is_public(later.value))?;
            return Some(finding(
                Severity::Note,
                *later,
                "this public resolver is asked whenever the first server is slow",
            ));
        }
        if is_public(first.value) {
            return Some(finding(
                Severity::error_if(is_node),
                first,
                "a public resolver does not know the cluster's names",
            ));
        }
        if self.holders.iter().flat_map(|server| &server.forwarders).any(|forwarder| forwarder.value == first.value) {
            return Some(finding(Severity::Warning, first, "this is the site's forwarder"));
        }
        let client = self.install.nodes.iter().find_map(|node| node.address)?.value;
        let is_deaf = |server: &&NameServer| {
            let refuses = |address| resolve::refusal(server, address, client, &self.record.name).is_some();
            refuses(Some(first.value)) && !refuses(None)
        };
        let is_next_to = |own: &Spanned<IpAddr>| are_neighbours(own.value, first.value);
        let is_proven =
            is_node && server.addresses.iter().any(is_next_to) && !asked.iter().any(|later| is_ours(later.value));
        self.holders
            .iter()
            .all(is_deaf)
            .then(|| finding(Severity::error_if(is_proven), first, "the site's server does not listen on this address"))
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn told(servers: &str) -> Lab {
        Lab::bind().replace("dhcp/dhcpd.conf", "servers 10.30.0.53", &format!("servers {servers}"))
    }

    #[test]
    fn the_first_server_must_know_the_cluster() {
        told("8.8.8.8, 10.30.0.53").errs(RULE.id, &["the nodes would ask 8.8.8.8", "Name 10.30.0.53"]);
        told("10.30.0.35").errs(RULE.id, &["does not listen"]);
        told("10.30.0.1").warns(RULE.id, &["forwarder"]);
        told("10.99.0.53").warns(RULE.id, &["10.99.0.53"]);
    }

    #[test]
    fn a_public_fallback_is_advice() {
        told("10.30.0.53, 1.1.1.1").notes(RULE.id, &["1.1.1.1"]);
        told("10.30.0.53, 10.30.0.54").is_quiet(RULE.id);
    }

    #[test]
    fn a_server_on_every_address_may_be_the_one() {
        told("10.30.0.35").drop_lines("named/named.conf", "listen-on").is_quiet(RULE.id);
    }

    #[test]
    fn loopback_alone_is_no_server() {
        told("127.0.0.1").errs(RULE.id, &["would ask only 127.0.0.1"]);
        told("127.0.0.1, 10.30.0.53").is_quiet(RULE.id);
        let offering =
            |list: &str| Lab::dnsmasq().replace("dnsmasq.conf", "dns-server,10.10.0.2", &format!("dns-server,{list}"));
        offering("127.0.0.1").finds_only(&[RULE.id]);
        offering("0.0.0.0").is_clean();
        offering("127.0.0.1,0.0.0.0").is_clean();
    }

    #[test]
    fn a_server_without_a_known_address_is_still_the_one_to_name() {
        let lab = Lab::dnsmasq().drop_lines("dnsmasq.conf", "listen-address");
        lab.replace("dnsmasq.conf", "dns-server,10.10.0.2", "dns-server,8.8.8.8")
            .errs(RULE.id, &["the site's own server"]);
    }
}
