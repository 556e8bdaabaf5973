//! ISC dhcpd: its subnets and hosts, each with the options that it is really sent.

mod scope;
#[cfg(test)]
mod tests;
mod walk;
pub mod write;

use std::collections::BTreeSet;
use std::net::IpAddr;

use crate::dialects::{Dialect, Document, Inputs, Stage};
use crate::finding::Defect;
use crate::formats::dhcpd::refused;
use crate::formats::head::{FileHead, Recognition};
use crate::site::dhcp::{DhcpServer, Range, Reservation, Subnet};
use crate::site::{AddressMap, Flaw, FlawKind, Gap, Host};
use crate::source::{ByteSet, File, Maybe, SortOn, placeholder};
use walk::{Declarations, HostBlock, SubnetBlock};

const KIND: &str = "dhcpd";

pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    stage: Stage::Servers,
    recognise,
    load,
    template_signs: &["fixed-address", "subnet"],
    name_words: &["dhcpd"],
    ..Dialect::DEFAULT
}];

const OPENING_WORDS: &str = "option subnet subnet6 host group shared-network authoritative authorative not allow deny \
    ignore default-lease-time max-lease-time ddns-update-style ddns-updates log-facility include class key failover \
    next-server filename use-host-decl-names get-lease-hostnames update-static-leases one-lease-per-client ping-check \
    server-identifier omapi-port ddns-domainname set if";

fn recognise(head: &FileHead<'_>) -> Recognition {
    let has_name = matches!(head.name.as_str(), "dhcpd.conf" | "dhcpd6.conf");
    let opens = |line: &&str| {
        let word = line.split([' ', '\t', ';', '{']).next().unwrap_or_default();
        OPENING_WORDS.split(' ').any(|known| word.eq_ignore_ascii_case(known))
    };
    let declares = |line: &&str| {
        let line = line.to_ascii_lowercase();
        line.contains("fixed-address") || (line.starts_with("subnet") && line.contains("netmask"))
    };
    static ENDS: ByteSet = ByteSet::of(b";{}");
    let is_statement = |line: &str| ENDS.is_in(line) || placeholder::is_unrendered(line);
    let may_be = has_name || head.lines.iter().take(2).any(|line| is_statement(line) && opens(line));
    // A lease file has hosts too, and is no configuration.
    let is_own = may_be && !head.name_holds("leases") && head.lines.iter().any(declares);
    match (is_own && head.mostly(70, is_statement), has_name) {
        (true, _) => Recognition::Certain,
        (false, true) => Recognition::ByName,
        (false, false) => Recognition::No,
    }
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    Document::of_each(files, |file| Some(read(file, inputs)))
}

fn read<'a>(file: &'a File, inputs: &Inputs<'a>) -> Document {
    let mut found = walk::declarations(file, inputs);
    let mut document = Document::new(file, KIND);
    for file in &found.files {
        document.include(file, KIND);
    }
    // A file under another name may be included from one that declares more.
    let is_whole = found.gaps.is_empty() && !found.subnets.is_empty() && is_main(file);
    let undeclared = found.names.undeclared.take().filter(|_| is_whole);
    let defect = found.defect.take().or(undeclared).or_else(|| overlap(&found));
    let mut gaps = found.gaps.clone();
    gaps.extend(defect.iter().map(|defect| Gap { span: defect.span(), reason: "dhcpd refuses its file".into() }));
    if found.subnets.is_empty() {
        gaps.push(Gap { span: file.first_line(), reason: format!("{} is only a part of a dhcpd.conf", file.path) });
    }
    let knows_subnets = gaps.is_empty() && found.subnets.iter().all(|subnet| subnet.network.is_some());
    let by_address = AddressMap::of_networks(found.subnets.iter().filter_map(|subnet| Some((subnet.network?, subnet))));
    let mut ranges = Vec::from_iter(found.ranges.iter().enumerate().map(|(index, each)| (each.range.first, index)));
    ranges.sort_with(Ord::cmp);
    document.facts.dhcp_servers.push(DhcpServer {
        program: KIND,
        span: found.subnets.first().map_or_else(|| file.first_line(), |subnet| subnet.span),
        subnets: (0..found.subnets.len()).map(|index| subnet(&found, index, &ranges)).collect(),
        reservations: found.hosts.iter().map(|host| reservation(&found, host, &by_address, knows_subnets)).collect(),
        boot_servers: std::mem::take(&mut found.boot_servers),
        boot_files: std::mem::take(&mut found.boot_files),
        guards_reservations: false,
        last_reservation_wins: false,
        silenced_names: None,
        gaps,
        index: Default::default(),
    });
    document.facts.defects.extend(defect.into_iter().chain(found.doubts));
    document
}

/// `dhcpd.conf`, `dhcpd6.conf` or a template of one, but not `dhcpd.conf.hosts`.
fn is_main(file: &File) -> bool {
    let name = file.deployed_path().rsplit('/').next().unwrap_or_default().trim_end_matches(".j2");
    name.ends_with("dhcpd.conf") || name.ends_with("dhcpd6.conf")
}

fn overlap(found: &Declarations) -> Option<Defect> {
    let mut ranges: Vec<&Range> = found.ranges.iter().map(|each| &each.range).collect();
    ranges.sort_on(|range| range.first);
    let pair = ranges.windows(2).find(|pair| pair[1].first <= pair[0].last && pair[0].first.is_ipv4())?;
    let message = format!("{} lies in two ranges", pair[1].first);
    let defect = refused("dhcpd/overlapping-ranges", message, pair[1].span, "Keep the ranges apart.");
    Some(defect.label(pair[0].span, "the other range")).filter(|_| found.gaps.is_empty())
}

/// `ranges` has the first address and the index of each range, in order of address.
fn subnet(found: &Declarations, index: usize, ranges: &[(IpAddr, usize)]) -> Subnet {
    let declared = &found.subnets[index];
    let inside = declared.network.into_iter().flat_map(|network| {
        let from = ranges.partition_point(|&(first, _)| first < network.network());
        ranges[from..].iter().take_while(move |(first, _)| network.contains(*first)).map(|&(_, index)| index)
    });
    let inside: BTreeSet<usize> = inside.collect();
    let is_open = |scope: usize| found.scopes.chain(scope).find_map(|scope| scope.serves_strangers) != Some(false);
    let own = inside.iter().map(|&index| &found.ranges[index]).filter(|each| is_open(each.scope));
    let scope = own.clone().next().map_or(declared.scope, |first| first.scope);
    Subnet {
        span: declared.span,
        network: declared.network,
        prefix_assumed: false,
        ranges: own.map(|each| each.range).collect(),
        options: scope::options(&found.scopes.effective(scope, Some(declared.scope))),
    }
}

fn reservation(
    found: &Declarations,
    host: &HostBlock,
    subnets: &AddressMap<&SubnetBlock>,
    knows_subnets: bool,
) -> Reservation {
    let known = |address: &Maybe<Host>| address.value.as_ref()?.address();
    let fitting = host.addresses.iter().find_map(|address| Some((address, subnets.get(known(address)?)?)));
    let address = fitting.map(|(address, _)| address).or(host.addresses.first());
    let only_subnet = found.subnets.first().filter(|_| found.subnets.len() == 1);
    let subnet = fitting.map(|(_, subnet)| subnet).or(only_subnet);
    let scopes = found.scopes.effective(host.scope, subnet.map(|subnet| subnet.scope));

    let uses_label = scopes.iter().find_map(|scope| scope.uses_labels) == Some(true);
    let label_as_name =
        host.label.clone().filter(|_| uses_label).map(|label| scope::text(label.as_ref().map(|l| &**l)));
    let is_outside =
        fitting.is_none() && knows_subnets && host.addresses.iter().all(|address| known(address).is_some());
    let outside = address.and_then(known).filter(|_| is_outside).map(|address| {
        let reason = format!("{address} lies in no declared subnet, so dhcpd ignores the whole host block");
        Flaw::new(FlawKind::OutsideSubnet, reason, "Give the host an address of the subnet that it is attached to.")
    });
    Reservation {
        span: host.span,
        label: host.label.clone(),
        macs: host.mac.into_iter().collect(),
        address: address.cloned(),
        hostname: scopes.iter().find_map(|scope| scope.hostname.clone()).or(label_as_name),
        options: scope::options(&scopes),
        flaw: host
            .flaw
            .clone()
            .or(outside)
            .or_else(|| unanswered(found, host, &scopes).filter(|_| found.gaps.is_empty())),
    }
}

/// Why no client is ever served from a host block.
fn unanswered(found: &Declarations, host: &HostBlock, scopes: &[&scope::BlockSettings]) -> Option<Flaw> {
    if host.mac.is_none() && !host.has_identifier && !host.addresses.is_empty() {
        let reason = "it has no `hardware ethernet` line, so no client matches it";
        return Some(Flaw::new(FlawKind::NoMac, reason, "Add `hardware ethernet MAC;`."));
    }
    let is_denied = scopes.iter().find_map(|scope| scope.answers) == Some(false) && !found.may_allow_booting;
    let reason = "`deny booting` keeps this machine from any lease";
    is_denied.then(|| Flaw::new(FlawKind::Denied, reason, "Remove it, or write `allow booting;` in the host."))
}
