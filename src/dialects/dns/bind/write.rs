//! One BIND zone, forward or reverse.

use crate::site::Name;
use crate::site::request::{Family, PLACEHOLDER, Record, is_host_name, unless};

/// The zones that would hold the records: the domain, those of names outside it, and each /24 and /64.
pub fn zones(domain: Option<&Name>, records: &[Record]) -> Vec<Name> {
    let mut zones: Vec<Name> = domain.cloned().into_iter().collect();
    let forward = records.iter().map(|record| (Name::new(&record.name), 1));
    let reverse = records.iter().filter_map(|record| record.pointer()?.known());
    let reverse =
        reverse.map(|address| (Name::reverse(address), if Family::of(address) == Family::V4 { 1 } else { 16 }));
    for (name, host_labels) in forward.chain(reverse) {
        if !zones.iter().any(|zone| name.is_within(zone)) {
            zones.extend(name.ancestry().nth(host_labels).map(Name::new));
        }
    }
    zones
}

/// The lines of the zone's file. The error is a sentence for the user.
pub fn lines(zone: &Name, name_server: Option<&Name>, records: &[Record]) -> Result<Vec<String>, String> {
    if let Some(name) = [Some(zone), name_server].into_iter().flatten().find(|name| !is_host_name(name)) {
        return Err(format!("`{name}` is not a valid DNS name"));
    }
    let has_address = |name: &Name| records.iter().any(|record| record.name == **name && record.obstacle().is_none());
    if let Some(server) = name_server.filter(|server| server.is_within(zone) && !has_address(server)) {
        return Err(format!("{server} lies in the zone, which has no address for it; name a server outside {zone}"));
    }
    let relative = |name: &str| match name.strip_suffix(&**zone) {
        Some("") => Some("@".to_owned()),
        rest => Some(rest?.strip_suffix('.')?.to_owned()),
    };
    let mut entries = Vec::new();
    for record in records {
        entries.extend(relative(&record.name).map(|owner| (record, owner, record.kind(), record.value())));
        let reverse = record.pointer().and_then(|address| relative(&Name::reverse(address.known()?)));
        entries.extend(reverse.map(|owner| (record, owner, "PTR", format!("{}.", record.name))));
    }
    if entries.is_empty() {
        return Err(format!("none of the records lies in {zone}"));
    }
    let server = name_server.map_or("name-server.invalid", |server| &**server);
    let mut lines = vec![format!("$ORIGIN {zone}."), "$TTL 300".to_owned()];
    if name_server.is_none() {
        lines.push(format!("; {PLACEHOLDER}: {server} stands for your name server; --name-server sets it."));
    }
    lines.extend([
        format!("@ IN SOA {server}. hostmaster.{server}. 1 1h 15m 1w 5m"),
        format!("@ IN NS {server}."),
        String::new(),
    ]);
    let width = entries.iter().map(|(_, owner, ..)| owner.len().min(63)).max().unwrap_or_default();
    lines.extend(entries.into_iter().map(|(record, owner, kind, value)| {
        unless(record.obstacle(), ';', format!("{owner:width$} IN {kind:4} {value}"))
    }));
    Ok(lines)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::site::request::{Address, Data};

    #[test]
    fn a_zone_needs_a_valid_name_a_reachable_server_and_a_record() {
        let data = Data::Address { address: Address::Known([10, 0, 0, 5].into()), has_pointer: false };
        let records = [Record { name: "api.x.test".into(), data, purpose: String::new() }];
        let write = |zone, server| lines(&Name::new(zone), Some(&Name::new(server)), &records);
        assert!(write("x.test", "api.x.test").unwrap().contains(&"@ IN NS api.x.test.".to_owned()));
        for (zone, server, words) in [
            ("x_y.test", "ns.test", "not a valid DNS name"),
            ("x.test", "ns.x.test", "no address for it"),
            ("y.test", "ns.test", "none of the records"),
        ] {
            assert!(format!("{:?}", write(zone, server).unwrap_err()).contains(words), "{words}");
        }
    }
}
