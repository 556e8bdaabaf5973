//! Snapshots of running machines, as `preshift host --snapshot` writes them.

use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::Defect;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::yaml::{self, Node};
use crate::site::machine::{Gateway, Interface, InterfaceKind, Machine, Networking, Resolver, Witness};
use crate::site::proxy::{self, ProxyScope, ProxySettings, Variable};
use crate::site::system::snapshot::{Configured, Link, Purpose, Snapshot, VERSION, VERSION_KEY};
use crate::site::system::{Connection, KernelSwitch, State, System};
use crate::site::{Facts, Name};
use crate::source::folders::machine_folder;
use crate::source::{File, Span, Spanned};

const KIND: &str = "snapshot";

pub const DIALECTS: &[Dialect] = &[Dialect { kind: KIND, recognise, load, ..Dialect::DEFAULT }];

fn recognise(head: &FileHead<'_>) -> Recognition {
    // The schema names the key too.
    let is_own =
        head.first_line().starts_with('{') && head.contains("\"preshift_snapshot\"") && !head.contains("\"$schema\"");
    if is_own { Recognition::Certain } else { Recognition::No }
}

fn load<'a>(files: &[&'a File], _: &Inputs<'a>) -> Vec<Document> {
    Document::of_each(files, |file| {
        let mut document = Document::new(file, KIND);
        match parse(file) {
            Ok((snapshot, tree)) => convert(file, snapshot, &tree, &mut document.facts),
            Err(defect) => document.facts.defects.push(defect),
        }
        Some(document)
    })
}

/// The facts, and the tree that says where each is written.
fn parse(file: &File) -> Result<(Snapshot, Node), Defect> {
    let damaged = |reason: &str, span| {
        Defect::of("snapshot/damaged", format!("the snapshot is damaged: {reason}"), span, "reading stops here")
            .help("Take it again with `preshift host --snapshot`.")
    };
    let located = |error: serde_json::Error| {
        let line = file.lines().take(error.line().max(1)).last().map_or(file.first_line(), |line| line.span);
        let reason = error.to_string();
        let end = reason.find(", expected one of").or(reason.find(" at line "));
        damaged(&reason[..end.unwrap_or(reason.len())], line)
    };
    let value: serde_json::Value = serde_json::from_str(&file.text).map_err(located)?;
    let tree = yaml::parse(file).documents.pop().ok_or_else(|| damaged("it cannot be read", file.first_line()))?;
    match value[VERSION_KEY].as_u64() {
        Some(VERSION) => Ok((serde_json::from_str(&file.text).map_err(located)?, tree)),
        Some(newer) if newer > VERSION => {
            let message = format!("the snapshot is of version {newer}, and this preshift reads only version {VERSION}");
            let defect =
                Defect::of("snapshot/newer-version", message, place(&tree, VERSION_KEY), "written by a newer preshift");
            Err(defect.help("Upgrade preshift, or take the snapshot again with this one."))
        }
        _ => Err(damaged("it has no valid version", place(&tree, VERSION_KEY))),
    }
}

/// A key with its value, or alone if the value is a list or an object.
fn place(node: &Node, key: &str) -> Span {
    node.entry(key).map_or(node.span, |entry| match entry.value.scalar() {
        Some(_) => entry.key.span.to(entry.value.span),
        None => entry.key.span,
    })
}

fn one<T>(node: &Node, key: &str, value: Option<T>) -> Option<Spanned<T>> {
    value.map(|value| place(node, key).holding(value))
}

fn each<T>(node: &Node, key: &str, values: impl IntoIterator<Item = T>) -> Vec<Spanned<T>> {
    node.list_at(key).iter().zip(values).map(|(item, value)| item.span.holding(value)).collect()
}

fn convert(file: &File, snapshot: Snapshot, tree: &Node, facts: &mut Facts) {
    let span = place(tree, if snapshot.hostname.is_some() { "hostname" } else { "role" });
    let folder = machine_folder(&file.path).filter(|_| file.path.contains("nodes/"));
    let mut system = System::new(span, folder.or(snapshot.hostname.as_deref()).unwrap_or("this machine"));
    let mut machine = Machine::new(Witness::OwnFiles, span);
    machine.label = Some(span.holding(system.name.clone()));
    machine.hostname = snapshot.hostname.map(|name| span.holding(Some(name)));
    machine.resolver = Some(Resolver {
        servers: each(tree, "name_servers", snapshot.name_servers.into_iter().map(Some)),
        search: each(tree, "search_domains", snapshot.search_domains.iter().map(|domain| Name::new(domain))),
    });
    let mut networking =
        Networking { span, interfaces: Vec::new(), gateways: Vec::new(), void_route: None, complete: false };
    for (link, node) in snapshot.interfaces.iter().flatten().zip(tree.list_at("interfaces")) {
        system.connections.push(add_link(link, node, &mut networking));
        machine.macs.extend(one(node, "mac", link.mac.as_ref().and_then(|mac| mac.parse().ok())));
    }
    machine.networking = snapshot.interfaces.is_some().then_some(networking);

    let switch = |key, set: Option<Configured>| {
        set.map(|set| KernelSwitch { is_on: place(tree, key).holding(set.value), file: set.file })
    };
    system.forwarding = [
        switch("ip_forward_at_boot", snapshot.ip_forward_at_boot),
        switch("ip_forward_on_reload", snapshot.ip_forward_on_reload),
    ];
    system.units = each(tree, "enabled_units", snapshot.enabled_units);
    system.selinux = one(tree, "selinux", snapshot.selinux);
    let has_default_route = snapshot.interfaces.map(|links| links.iter().any(|link| link.default_route.is_some()));
    system.state = Some(State {
        purpose: place(tree, "role").holding(snapshot.role),
        cpu: one(tree, "cpu", snapshot.cpu),
        kvm: one(tree, "kvm", snapshot.kvm),
        memory_bytes: one(tree, "memory_bytes", snapshot.memory_bytes),
        free_bytes: one(tree, "free_bytes", snapshot.free_bytes),
        has_default_route: one(tree, "interfaces", has_default_route),
        is_forwarding: one(tree, "ip_forward", snapshot.ip_forward),
        is_in_fips_mode: one(tree, "fips", snapshot.fips),
        haproxy_may_use_any_port: one(tree, "haproxy_connect_any", snapshot.haproxy_connect_any),
        daemons: one(tree, "daemons", snapshot.daemons),
        listening: snapshot.listening_tcp_ports.map(|ports| each(tree, "listening_tcp_ports", ports)),
        firewall: one(tree, "firewall", snapshot.firewall),
    });

    let variables = snapshot.proxy_variables.into_iter().filter_map(|(name, value)| {
        let span = tree.get("proxy_variables")?.entry(&name)?.value.span;
        Some(Variable { purpose: proxy::Purpose::of_variable(&name)?, name, value: span.holding(value) })
    });
    let variables: Vec<Variable> = variables.collect();
    if !variables.is_empty() {
        let scope = ProxyScope::Shell { machine: Some(system.name.clone()) };
        facts.proxies.push(ProxySettings { scope, variables });
    }
    // Whatever else is called `master` or `infra`, it is not one of the cluster's nodes.
    if snapshot.role != Purpose::Node {
        (machine.hostname, machine.networking, machine.label) = (None, None, None);
    }
    facts.machines.push(machine);
    facts.systems.push(system);
}

fn add_link(link: &Link, node: &Node, networking: &mut Networking) -> Connection {
    let span = place(node, "name");
    let dhcp = (link.dhcp == Some(true)).then(|| place(node, "dhcp"));
    let addresses = each(node, "addresses", link.addresses.iter().copied());
    // A machine may also hold floating addresses, which are not its own.
    let own = addresses.iter().filter(|own| dhcp.is_none() && !(own.value.is_ipv4() && own.value.prefix() == 32));
    networking.interfaces.push(Interface {
        addresses: own.map(|address| address.map(Some)).collect(),
        dhcp,
        ..Interface::new(span, Some(link.name.clone()), InterfaceKind::Other)
    });
    let route = one(node, "default_route", link.default_route.as_ref());
    if let Some(route) = route {
        let interface = Some(span.holding(link.name.clone()));
        networking.gateways.push(Gateway { address: route.map(|route| route.gateway), interface });
    }
    Connection {
        span,
        name: link.name.clone(),
        addresses: addresses.iter().map(|address| address.map(|network| network.ip())).collect(),
        may_have_more_addresses: false,
        dhcp,
        default_route: route.map(|route| route.map(|route| route.metric)),
        unmanaged: (link.nm_controlled == Some(false)).then(|| place(node, "nm_controlled")),
        refuses_name_servers: None,
        lacks_name_servers: false,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    #[test]
    fn a_snapshot_that_cannot_be_used_says_why() {
        let lab = |rest: &str| Lab::empty().write("a.json", format!("{{\"preshift_snapshot\": {rest}}}"));
        let nested = format!("1, \"a\": {}{}", "[".repeat(110), "]".repeat(110));
        for (rest, code, words) in [
            ("\"1\"", "snapshot/damaged", "no valid version"),
            ("1,", "snapshot/damaged", "trailing comma"),
            (&nested, "snapshot/damaged", "cannot be read"),
            ("99", "snapshot/newer-version", "version 99"),
        ] {
            assert_eq!(lab(rest).errs("syntax/refused", &[words]).code, Some(code));
        }
        lab("1, \"role\": \"node\"").is_quiet("syntax/refused");
    }
}
