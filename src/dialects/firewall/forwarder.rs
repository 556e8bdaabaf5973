//! The firewall's dnsmasq: pfSense's DNS forwarder, and in OPNsense a DHCP server too.

use super::backup::{Backup, Product};
use super::element::Element;
use super::overrides::{self, Override};
use super::written::Written;
use super::{leases, resolver};
use crate::dialects::dns::dnsmasq_server::Reader;
use crate::dialects::dns::records::{advise_on_wildcards, single_name};
use crate::dialects::{Document, Inputs};
use crate::site::dns::RecordData;
use crate::source::Spanned;

pub(super) fn read<'a>(backup: Backup<'a>, inputs: &Inputs<'a>, document: &mut Document) {
    let Some(section) = backup.forwarder() else { return };
    let (mut reader, mut written) = (Reader::new(backup.root.file, document.kind(), inputs), Written::default());
    (reader.config.span, reader.config.is_whole) = (section.span(), true);
    let leased = if backup.is_on(section, "regdhcpstatic") { leases::names(backup) } else { Vec::new() };
    let dns = &mut reader.config.dns;
    for Override { record, is_starred, .. } in overrides::listed(section).into_iter().chain(leased) {
        dns.is_configured = true;
        match (record.name.strip_prefix("*."), record.address()) {
            _ if dns.name(record.span.holding(&record.name)).is_none() => {}
            _ if record.data == RecordData::Other => dns.table.add_unserved(record),
            (Some(_), _) if backup.product == Product::OpnSense && !is_starred => {
                dns.table.add(overrides::literal_star(record))
            }
            (Some(domain), Some(address)) if backup.product == Product::OpnSense => {
                written.line(&format!("address=/{domain}/"), record.span).glued(&address.to_string(), record.data_span);
            }
            _ => {
                let data = record.data_span.holding(record.data.clone());
                dns.hosts.push(single_name(record.span.holding(&record.name), data, "a host override"));
            }
        }
    }
    advise_on_wildcards(&mut dns.hosts, |domain, address| {
        format!("Write `address=/{domain}/{address}` in the custom options instead.")
    });
    // Beside Unbound it has another port, and its names count only if Unbound asks it.
    match section.get("port").filter(|port| port.value != "53") {
        Some(port) if backup.resolver().is_some() => dns.is_off = !resolver::forwards_to(backup, port.value),
        Some(port) => _ = written.line("port=", port.span).glued(port.value, port.span),
        None => {}
    }
    names(backup, section, &mut written);
    dhcp(backup, section, &mut written);
    match backup.custom_options(Some(section)) {
        Some(Spanned { value: Some(text), span }) => {
            let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
            lines.flat_map(str::split_whitespace).for_each(|option| _ = written.line(option, span));
        }
        Some(Spanned { span, .. }) => reader.config.lacks(span.holding("the text of the custom options"), true, true),
        None => {}
    }
    let file = written.finish(backup.sources, section.span());
    document.include(file, document.kind());
    file.lines().for_each(|line| reader.line(line.span.holding(line.text), file, 0));
    let mut facts = reader.finish(false).facts;
    facts.name_servers.iter_mut().for_each(|server| server.addresses = backup.addresses());
    document.facts.name_servers.extend(facts.name_servers);
    document.facts.dhcp_servers.extend(facts.dhcp_servers);
    document.facts.defects.extend(facts.defects);
}

fn names(backup: Backup<'_>, section: Element<'_>, written: &mut Written) {
    for (setting, option) in [("no_private_reverse", "bogus-priv"), ("domain_needed", "domain-needed")] {
        if backup.is_on(section, setting) {
            written.line(option, section.place_of(setting));
        }
    }
    for (entry, domain) in section.all("domainoverrides").filter_map(|entry| Some((entry, entry.get("domain")?))) {
        written.line(&format!("server=/{}/{}", domain.value, entry.text("ip").trim_start_matches('!')), domain.span);
    }
    for host in section.all("hosts") {
        let domain = host.text("domain");
        if let Some(span) = host.says("local", "1").filter(|_| !domain.is_empty()) {
            written.line(&format!("local=/{domain}/"), span);
        }
        if let Some(aliases) = host.get("cnames") {
            let target = format!("{}.{domain}", host.text("host"));
            written.line(&format!("cname={},{}", aliases.value, target.trim_end_matches('.')), aliases.span);
        }
    }
}

/// As OPNsense's template for dnsmasq.conf writes it, with an interface's name for its tag.
fn dhcp(backup: Backup<'_>, section: Element<'_>, written: &mut Written) {
    let ranges: Vec<_> = section.all("dhcp_ranges").filter(|range| range.text("start_addr").contains('.')).collect();
    if ranges.is_empty() {
        return;
    }
    let domain = section.get("dhcp/domain").or(backup.root.get("system/domain"));
    if let Some(domain) = domain.filter(|_| section.says("dhcp/fqdn", "0").is_none()) {
        written.line(&format!("domain={}", domain.value), domain.span);
    }
    if section.says("dhcp/local", "1").is_some() {
        for domain in domain.into_iter().chain(ranges.iter().filter_map(|range| range.get("domain"))) {
            written.line(&format!("local=/{}/", domain.value), domain.span);
        }
    }
    let fields = |written: &mut Written, item: Element<'_>, paths: &[&str]| {
        for (index, field) in paths.iter().filter_map(|path| item.get(path)).enumerate() {
            written.glued(if index == 0 { "" } else { "," }, field.span).glued(field.value, field.span);
        }
    };
    for range in ranges {
        let (interface, start) = (range.text("interface"), range.place_of("start_addr"));
        let network = backup.network_of(interface);
        written.line(&format!("dhcp-range=set:_{interface},"), start);
        fields(written, range, &["start_addr", if range.text("mode") == "static" { "mode" } else { "end_addr" }]);
        let mask =
            range.get("subnet_mask").map(|mask| mask.value.to_owned()).or(network.map(|it| it.mask().to_string()));
        mask.into_iter().for_each(|mask| _ = written.glued(&format!(",{mask}"), start));
        if let Some(domain) = range.get("domain") {
            let addresses =
                match network.filter(|_| range.text("domain_type") != "range" || range.get("end_addr").is_none()) {
                    Some(network) => network.to_string(),
                    None => format!("{},{}", range.text("start_addr"), range.text("end_addr")),
                };
            written.line(&format!("domain={},{addresses}", domain.value), domain.span);
        }
    }
    for host in section.all("hosts").filter(|host| host.get("hwaddr").is_some()) {
        written.line("dhcp-host=", host.place_of("hwaddr"));
        fields(written, host, &["hwaddr", "ip", "host"]);
        host.says("ignore", "1").into_iter().for_each(|span| _ = written.glued(",ignore", span));
    }
    let is_plain = |option: &Element<'_>| option.text("type") != "match" && option.get("tag").is_none();
    for option in section.all("dhcp_options").filter(|option| is_plain(option) && option.get("option").is_some()) {
        let tag = option.get("interface").map(|interface| format!("tag:_{},", interface.value)).unwrap_or_default();
        written.line(&format!("dhcp-option={tag}"), option.place_of("value"));
        fields(written, option, &["option", "value"]);
    }
}
