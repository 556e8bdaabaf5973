//! The plugins that serve records as they are written: `hosts`, `file` and `auto`.

use regex::Regex;
use rustc_hash::FxHashSet;

use super::blocks::Block;
use super::context::{Context, invalid};
use crate::dialects::dns::bind::borrowed;
use crate::dialects::dns::hosts_file;
use crate::dialects::dns::records::{advise_on_wildcards, flawed, implied_pointer};
use crate::finding::Defect;
use crate::formats::corefile::{Line, refused};
use crate::formats::{hosts, zone};
use crate::site::dns::table::{CoveredNames, Rule, Table};
use crate::site::dns::zones::Zone;
use crate::site::dns::{Data, Record, RecordData, RecordType, Scope, Source};
use crate::site::{Flaw, FlawKind, Gap, Name};
use crate::source::{File, Span, limits};

const SETTINGS: [&str; 5] = ["fallthrough", "fallthrough_unsupported", "no_reverse", "reload", "ttl"];

/// `is_asked` says whether a question about a name gets to this server block.
pub(super) fn hosts<'a>(
    plugin: &Line<'a>,
    default: &[Name],
    is_asked: &dyn Fn(&Name) -> bool,
    context: &mut Context<'a, '_>,
) -> Result<Vec<Source>, Defect> {
    let is_entry = |line: &&Line<'_>| !SETTINGS.contains(&line.name());
    if let Some(late) = plugin.body.iter().skip_while(|line| line.name() != "fallthrough").find(is_entry) {
        let advice = "Move `fallthrough` to the end of the block.";
        return Err(invalid("`hosts` takes no entries after `fallthrough`", late.span, advice));
    }
    let zones = context.zones(plugin.words.get(2..).unwrap_or_default(), default);
    let (from, mut gaps, mut defects) = (context.file_of(plugin.span), Vec::new(), Vec::new());
    let path = plugin.words.get(1).map_or("/etc/hosts", |path| path.value);
    let is_own = |file: &&File| path != "/etc/hosts" || context.inputs.kind_of(file) == Some(hosts_file::KIND);
    let mut records = Vec::new();
    match context.inputs.find(path, from).filter(is_own) {
        Some(file) => {
            context.includes.read(file, plugin.span)?;
            records = hosts_file::read(file, &mut defects, &mut gaps);
            if !context.document.include(file, hosts_file::KIND) {
                defects.clear();
            }
        }
        // A missing file is tolerated, so people name any before their zones.
        None if path == "/dev/null" => {}
        None if (path == "/etc/hosts" || !path.contains('/')) && plugin.body.iter().any(|line| is_entry(&line)) => {}
        None => gaps.push(Gap { span: plugin.span, reason: format!("{path} is not among the files") }),
    }
    for line in plugin.body.iter().filter(is_entry) {
        let file = context.file_of(line.span);
        let entry = hosts::entry(file, file.slice(line.span));
        records.extend(hosts_file::records(file, entry, &mut defects, &mut gaps));
    }
    context.document.facts.defects.extend(defects.into_iter().take(limits::DEFECTS_PER_FILE));
    advise_on_wildcards(&mut records, |domain, address| {
        format!(
            "Write `template IN A {domain}` instead, with `answer \"{{{{ .Name }}}} 60 IN A {address}\"` in its block."
        )
    });

    let (mut table, mut seen) = (Table::default(), FxHashSet::default());
    let mut lose = |record: Record, reason: String, remedy: &str| {
        let record = Record { data: RecordData::Other, ..record };
        context.lost.add(flawed(record, Flaw::new(FlawKind::WrongZone, reason, remedy)));
    };
    let has_pointers = plugin.all("no_reverse").next().is_none();
    for record in records.into_iter().filter(|record| seen.insert((record.name.clone(), record.address()))) {
        let pointer = implied_pointer(&record).filter(|_| has_pointers);
        if !zones.iter().any(|zone| record.name.is_within(zone)) {
            let reason = format!("{} lies outside the zones of `hosts`, so CoreDNS passes over it", record.name);
            let remedy = "Correct the name, or add its domain to the zones of `hosts`.";
            pointer.into_iter().for_each(|pointer| lose(pointer, reason.clone(), remedy));
            lose(record, reason, remedy);
            continue;
        }
        if let Some(pointer) = pointer {
            if is_asked(&pointer.name) {
                table.add(pointer);
            } else {
                let reason = format!("the server block of `hosts` is not asked about {}", pointer.name);
                lose(pointer, reason, "Add the nodes' network to the zones of that server block.");
            }
        }
        if is_asked(&record.name) {
            table.add(record);
        } else {
            let reason = format!("the server block of `hosts` is not asked about {}", record.name);
            lose(record, reason, "Move the name to the server block with the closest zone.");
        }
    }
    table.add_rule(CoveredNames::Domain(Name::default()), Rule::ForwardUnlisted(plugin.span));
    // An address without a name always goes on to the next plugin.
    let types = vec![RecordType::A, RecordType::Aaaa, RecordType::Srv, RecordType::Cname];
    let denied = Scope { types, except: context.fallthrough(plugin), ..Scope::of(zones.clone()) };
    let reverse = ["in-addr.arpa", "ip6.arpa"].map(Name::new);
    let unknown = gaps.into_iter().next().map(|gap| (Scope::of([&zones[..], &reverse].concat()), Data::Unknown(gap)));
    let sources = [Some((Scope::default(), Data::Table(table))), unknown, Some((denied, Data::Deny(plugin.span)))];
    Ok(sources.into_iter().flatten().map(|(scope, data)| Source { scope, data }).collect())
}

/// The zones of all the `file` lines of a block, or of all its `auto` lines.
pub(super) fn zones<'a>(block: &Block<'a>, name: &str, context: &mut Context<'a, '_>) -> Result<Vec<Source>, Defect> {
    let (mut zones, mut domains, mut unknown) = (Vec::new(), Vec::new(), Vec::new());
    for plugin in block.all(name) {
        let from = context.file_of(plugin.span);
        let own = context.zones(plugin.words.get(1 + usize::from(name == "file")..).unwrap_or_default(), &block.zones);
        if name == "file" {
            let path = plugin.words.get(1).ok_or_else(|| invalid("`file` names no file", plugin.span, "Name one."))?;
            let file = context.inputs.find(path.value, from);
            let first = zones.len();
            for origin in &own {
                let reason = format!("the zone file {} is not among the files", path.value);
                let mut zone = match file {
                    Some(file) => read_zone(file, origin, Some(plugin.span), context)?,
                    None => borrowed::unseen_zone(origin.clone(), plugin.span, reason),
                };
                zone.is_open = plugin.all("fallthrough").next().is_some();
                zones.push(zone);
            }
            let records = || zones[first..].iter().flat_map(|zone: &Zone| &zone.records);
            let is_served = |record: &Record| own.iter().any(|origin| record.name.is_within(origin));
            if let (Some(record), Some(origin)) = (records().next().filter(|_| !records().any(is_served)), own.first())
            {
                let message = format!("{} has no record in the zone {origin}", path.value);
                let named = plugin.words.get(2).map_or(block.span, |word| word.span);
                let defect = Defect::of("coredns/wrong-zone", message, named, "it is served as this zone")
                    .label(record.span, format!("this is {}", record.owner()))
                    .help("None of its names would resolve. Correct the zone here, or the names in the file.");
                context.report(defect);
            }
        } else {
            let files = in_directory(plugin, from, context);
            if files.is_empty() {
                let gap = Gap { span: plugin.span, reason: "the zones of `auto` are not among the files".to_owned() };
                unknown.push(Source { scope: Scope::of(own.clone()), data: Data::Unknown(gap) });
            }
            for (file, origin) in files {
                zones.push(read_zone(file, &origin, None, context)?);
            }
        }
        domains.extend(own);
    }
    Ok(std::iter::once(Source { scope: Scope::of(domains), data: borrowed::source(zones) }).chain(unknown).collect())
}

/// `needs_soa` is the line of a plugin that does not start without one.
fn read_zone<'a>(
    file: &'a File,
    origin: &Name,
    needs_soa: Option<Span>,
    context: &mut Context<'a, '_>,
) -> Result<Zone, Defect> {
    context.includes.read(file, file.first_line())?;
    let consequence = "CoreDNS would not start, or in older versions would drop the rest of the zone.";
    let read = borrowed::zone(file, origin, consequence, context.inputs, &mut context.document);
    let may_be_soa = |entry: zone::Entry<'_>| {
        entry.is_directive("$INCLUDE") || entry.words.iter().any(|word| word.eq_ignore_ascii_case("SOA"))
    };
    match needs_soa.filter(|_| read.gap.is_none() && !zone::entries(&file.text).any(may_be_soa)) {
        Some(span) => {
            let message = format!("{} has no SOA record", file.name());
            let defect = refused("coredns/no-soa", message, file.first_line(), "in this zone", "Add one at its top.");
            Err(defect.label(span, "it is loaded here"))
        }
        None => Ok(read),
    }
}

/// `directory DIR [REGEXP ORIGIN]`: each file whose name gives an origin.
fn in_directory<'a>(plugin: &Line<'a>, from: &'a File, context: &Context<'a, '_>) -> Vec<(&'a File, Name)> {
    let words = plugin.all("directory").last().map_or(&[][..], Line::arguments);
    let word = |at: usize, default| words.get(at).map_or(default, |word| word.value);
    let Ok(pattern) = Regex::new(word(1, r"db\.(.*)")) else { return Vec::new() };
    let template = word(2, "{1}").replace('{', "${");
    let files = context.inputs.find_folder(word(0, ""), from).unwrap_or_else(|| context.inputs.beside(from).collect());
    let with_origin = |file: &'a File| {
        let mut origin = String::new();
        pattern.captures(file.name())?.expand(&template, &mut origin);
        (context.inputs.kind_of(file) == Some("zone")).then(|| (file, Name::new(&origin)))
    };
    files.into_iter().filter_map(with_origin).collect()
}
