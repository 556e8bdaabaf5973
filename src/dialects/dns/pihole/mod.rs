//! Pi-hole, which writes a configuration for the dnsmasq inside it: from pihole.toml since version 6, and before that
//! beside custom.list.

mod repair;
mod settings;
#[cfg(test)]
mod tests;

use self::settings::Settings;
use super::dnsmasq_server::{Reader, files};
use super::records::{advise_on_wildcards, flawed};
use super::{hosts_file, nearby};
use crate::dialects::{Dialect, Document, Inputs, Stage};
use crate::finding::Defect;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::hosts;
use crate::site::dhcp::IdleLeases;
use crate::site::dns::{Provenance, Record, RecordData};
use crate::site::{Flaw, FlawKind, Gap};
use crate::source::{File, Span, Spanned};

const KIND: &str = "pihole";
const READ_FOLDER: &str = "Set `etc_dnsmasq_d = true` under `[misc]`, or move the lines to `dnsmasq_lines`.";
const OLD_LIST: &str = "custom.list";

pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    stage: Stage::Servers,
    recognise,
    load,
    repair: repair::plan,
    template_signs: &["pihole", "dnsmasq_lines"],
    name_words: &["pihole", "toml"],
    ..Dialect::DEFAULT
}];

fn recognise(head: &FileHead<'_>) -> Recognition {
    let has_its_keys = || ["cnameRecords", "dnsmasq_lines", "listeningMode"].iter().any(|key| head.contains(key));
    let is_list = || head.lines.first().is_some_and(|line| line.starts_with(|c: char| c.is_ascii_digit()));
    if (head.name_holds(".toml") && head.lines.contains(&"[dns]") && has_its_keys())
        || (head.name == OLD_LIST && is_list())
    {
        Recognition::Certain
    } else if head.name == "pihole.toml" {
        Recognition::ByName
    } else {
        Recognition::No
    }
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    Document::of_each(files, |file| {
        let near = nearby::files(inputs, file);
        let is_fragment = |other: &&'a File| {
            let is_placed = other.folder().ends_with("dnsmasq.d") || other.folder() == file.folder();
            is_placed
                && other.name().ends_with(".conf")
                && other.name() != "dnsmasq.conf"
                && inputs.kind_of(other) == Some(files::KIND)
        };
        let fragments: Vec<&File> = near.iter().copied().filter(is_fragment).collect();
        let mut document = if file.name().starts_with(OLD_LIST) {
            // Where dnsmasq's own files name the list, it is read with them.
            let is_named = |other: &&File| inputs.kind_of(other) == Some(files::KIND) && other.text.contains(OLD_LIST);
            (!near.iter().any(is_named)).then(|| read_list(file, &fragments, inputs))?
        } else {
            read(file, &fragments, near, inputs).unwrap_or_else(|defect| {
                // By themselves the fragments would pass for a whole server.
                let mut document = Document::faulty(file, KIND, vec![defect]);
                fragments.iter().for_each(|fragment| _ = document.include(fragment, files::KIND));
                document
            })
        };
        document.facts.name_servers.iter_mut().for_each(|server| server.program = "Pi-hole");
        document.facts.dhcp_servers.iter_mut().for_each(|server| server.program = "Pi-hole");
        Some(document)
    })
}

fn read_list<'a>(file: &'a File, fragments: &[&'a File], inputs: &Inputs<'a>) -> Document {
    let mut reader = Reader::new(file, KIND, inputs);
    reader.config.read_hosts(file);
    fragments.iter().for_each(|fragment| reader.include(fragment, 1));
    if fragments.is_empty() {
        let reason = "Pi-hole's dnsmasq.d, where a wildcard would be, is not among the files".to_owned();
        reader.config.dns.gaps.push(Gap { span: file.first_line(), reason });
    }
    reader.finish(false)
}

/// As `write_dnsmasq_config` in FTL's src/config/dnsmasq_config.c does.
fn read<'a>(
    file: &'a File,
    fragments: &[&'a File],
    near: &[&'a File],
    inputs: &Inputs<'a>,
) -> Result<Document, Defect> {
    let settings = Settings::read(file, inputs.sources)?;
    let mut reader = Reader::new(file, KIND, inputs);
    let head = settings.place("dns").unwrap_or(file.first_line());
    (reader.config.span, reader.config.is_whole) = (head, true);
    names(&settings, &mut reader);
    if settings.switch("dhcp.active", false) {
        leases(&settings, &mut reader);
    }
    for line in settings.list("misc.dnsmasq_lines") {
        reader.line(line, file, 0);
    }
    // A container's variables replace what the file says.
    let mentions = |start: &str| near.iter().any(|other| other.id != file.id && other.text.contains(start));
    if ["FTLCONF_dns_hosts", "FTLCONF_dns_cnameRecords", "FTLCONF_misc_dnsmasq_lines"].into_iter().any(mentions) {
        let reason = "`FTLCONF_` variables set some of Pi-hole's records".to_owned();
        reader.config.dns.gaps.push(Gap { span: head, reason });
    }
    let switch = settings.place("misc.etc_dnsmasq_d").unwrap_or(head);
    if settings.switch("misc.etc_dnsmasq_d", false) || mentions("FTLCONF_misc_etc_dnsmasq_d") {
        fragments.iter().for_each(|fragment| reader.include(fragment, 1));
        if fragments.is_empty() {
            reader.config.lacks(switch.holding("/etc/dnsmasq.d"), true, true);
        }
    } else if !near.iter().any(|other| other.name() == "dnsmasq.conf" && other.folder() != file.folder()) {
        for fragment in fragments.iter().filter(|fragment| fragment.folder().ends_with("dnsmasq.d")) {
            reader.claim(fragment, files::KIND);
            unread_records(fragment, switch, inputs)
                .into_iter()
                .for_each(|it| reader.config.dns.table.add_unserved(it));
            let message = format!("Pi-hole does not read {}", fragment.name());
            let defect = Defect::of("pihole/folder-not-read", message, switch, "`misc.etc_dnsmasq_d` is not true");
            reader.config.defects.push(defect.label(fragment.first_line(), "never read").help(READ_FOLDER));
        }
    }
    // Pi-hole writes these from the settings.
    let is_written = |other: &&&File| other.name() == OLD_LIST || other.text.contains("config for Pi-hole's FTLDNS");
    let below = inputs.under(file.folder()).iter().filter(|other| inputs.kind_of(other).is_some());
    below.filter(is_written).for_each(|other| _ = reader.claim(other, KIND));
    let mut document = reader.finish(false);
    document.facts.idle_leases.extend(idle_leases(&settings));
    Ok(document)
}

/// The names in a file that is not read, each at the setting that is to blame.
fn unread_records<'a>(fragment: &'a File, switch: Span, inputs: &Inputs<'a>) -> Vec<Record> {
    let mut reader = Reader::new(fragment, files::KIND, inputs);
    fragment.lines().for_each(|line| reader.line(line.span.holding(line.text), fragment, 1));
    let servers = reader.finish(false).facts.name_servers;
    let records = servers.iter().flat_map(|server| server.records());
    let unread = |record: &Record| {
        let reason = format!("{} is in {}, which is not read without `etc_dnsmasq_d`", record.owner(), fragment.name());
        let record = Record { data: RecordData::Other, span: switch, ..record.clone() };
        flawed(record, Flaw::new(FlawKind::SkippedLine, reason, READ_FOLDER))
    };
    records.filter(|record| record.provenance == Provenance::Written).map(unread).collect()
}

fn idle_leases(settings: &Settings<'_>) -> Option<IdleLeases> {
    let span =
        settings.place("dhcp.active").or(settings.place("dhcp")).filter(|_| !settings.switch("dhcp.active", false))?;
    let address =
        |host: Spanned<&str>| Some(host.span.holding(host.value.split(',').find_map(|it| it.trim().parse().ok())?));
    let addresses = settings.list("dhcp.hosts").into_iter().filter_map(address).collect();
    Some(IdleLeases { program: "Pi-hole", setting: span.holding("dhcp.active = true"), addresses })
}

fn names<'a>(settings: &Settings<'a>, reader: &mut Reader<'a, '_>) {
    let (config, sources) = (&mut reader.config, settings.sources);
    let head = config.span;
    for line in settings.list("dns.hosts") {
        let file = sources.file(line.span.file);
        let entry = hosts::entry(file, line.value);
        config.dns.hosts.extend(hosts_file::records(file, entry, &mut config.defects, &mut config.dns.gaps));
    }
    advise_on_wildcards(&mut config.dns.hosts, |domain, address| {
        format!("Put \"address=/{domain}/{address}\" in `dnsmasq_lines`, under `[misc]`, instead.")
    });
    let switches = [
        ("dns.bogusPriv", "bogus-priv", true),
        ("dns.domainNeeded", "domain-needed", false),
        ("dns.expandHosts", "expand-hosts", false),
    ];
    for (key, option, _) in switches.into_iter().filter(|&(key, _, default)| settings.switch(key, default)) {
        config.set(option, settings.place(key).unwrap_or(head).holding(""));
    }
    // An excerpt may leave the forwarders out.
    settings.place("dns.upstreams").into_iter().for_each(|span| config.set("no-resolv", span.holding("")));
    for (key, option) in [
        ("dns.upstreams", "server"),
        ("dns.port", "port"),
        ("dns.hostRecord", "host-record"),
        ("dns.cnameRecords", "cname"),
    ] {
        settings.list(key).into_iter().for_each(|value| config.set(option, value));
    }
    let mut forwarded = Vec::new();
    for entry in settings.list("dns.revServers") {
        let fields: Vec<&str> = entry.value.split(',').collect();
        if let ["true" | "1", network, server, domain @ ..] = &fields[..] {
            config.set("rev-server", settings.written(format!("{network},{server}"), entry.span));
            for domain in domain.iter().filter(|domain| !domain.is_empty()) {
                config.set("server", settings.written(format!("/{domain}/{server}"), entry.span));
                forwarded.push(domain.to_ascii_lowercase());
            }
        }
    }
    // Before September 2025, `dns.domain` was the name itself.
    let is_given = settings.place("dns.domain").is_some();
    let domain =
        settings.text("dns.domain.name").or(settings.text("dns.domain")).or((!is_given).then(|| head.holding("lan")));
    domain.into_iter().for_each(|domain| config.set("domain", domain));
    let own = domain.filter(|_| settings.switch("dns.domain.local", true));
    for domain in own.into_iter().chain(["home.arpa", "internal", "test"].map(|domain| head.holding(domain))) {
        if !forwarded.contains(&domain.value.to_ascii_lowercase()) {
            config.set("local", settings.written(format!("/{}/", domain.value), domain.span));
        }
    }
}

fn leases<'a>(settings: &Settings<'a>, reader: &mut Reader<'a, '_>) {
    let range: Vec<_> =
        ["dhcp.start", "dhcp.end", "dhcp.netmask"].iter().filter_map(|key| settings.text(key)).collect();
    if let [start, end, ..] = range[..] {
        let values: Vec<&str> = range.iter().map(|word| word.value).filter(|value| *value != "0.0.0.0").collect();
        reader.config.set("dhcp-range", settings.written(values.join(","), start.span.to(end.span)));
    }
    if let Some(router) = settings.text("dhcp.router") {
        reader.config.set("dhcp-option", settings.written(format!("option:router,{}", router.value), router.span));
    }
    if settings.switch("ntp.ipv4.active", true) {
        reader.config.set("dhcp-option", reader.config.span.holding("option:ntp-server,0.0.0.0"));
    }
    settings.list("dhcp.hosts").into_iter().for_each(|host| reader.config.set("dhcp-host", host));
}
