//! The plugins of one server block as sources, in the order that is built into CoreDNS.

use std::net::IpAddr;

use super::blocks::Block;
use super::context::{Context, invalid};
use super::{data, template};
use crate::dialects::dns::records::flawed;
use crate::dialects::repair::newline_at;
use crate::finding::{Defect, Repair};
use crate::formats::corefile::{Line, refused};
use crate::site::dns::{Data, NameServer, Provenance, Record, RecordType, Scope, Source};
use crate::site::{Flaw, FlawKind, Gap, Name};
use crate::source::{Spanned, placeholder};

/// In a longer chain, records are not searched for the plugin that hides them.
const MOST_EXPLAINED: usize = 64;

pub(super) fn add<'a>(block: &Block<'a>, index: usize, server: &mut NameServer, context: &mut Context<'a, '_>) {
    let is_renaming = block.all("rewrite").next().is_some();
    let is_asked = |name: &Name| is_renaming || server.group_of(name) == Some(index);
    // Each source, with the plugin that it comes from.
    let mut chain: Vec<(Source, Option<&Line<'a>>)> = Vec::new();
    let mut forwarders: Vec<Spanned<IpAddr>> = Vec::new();
    for name in ["rewrite", "template", "hosts", "file", "auto", "forward", "proxy"] {
        for (count, plugin) in block.all(name).enumerate() {
            let sources = match name {
                "rewrite" => template::rewrite(plugin, context),
                "template" => template::read(plugin, &block.zones, context),
                "hosts" if count > 0 => {
                    let (message, advice) = ("`hosts` is given twice in one server block", "Join the two.");
                    Err(refused("coredns/given-twice", message, plugin.span, "again here", advice))
                }
                "hosts" => data::hosts(plugin, &block.zones, &is_asked, context),
                // All its lines are one plugin, which takes the closest zone.
                "file" | "auto" if count > 0 => Ok(Vec::new()),
                "file" | "auto" => data::zones(block, name, context),
                _ => {
                    let servers = plugin.arguments().iter().skip(1).filter(|_| plugin.words[1].value == ".");
                    forwarders.extend(servers.filter_map(|word| Some(word.span.holding(word.value.parse().ok()?))));
                    forward(plugin, context)
                }
            };
            match sources {
                Ok(sources) => chain.extend(sources.into_iter().map(|source| (source, Some(plugin)))),
                Err(defect) => {
                    let gap = Gap { span: defect.span(), reason: "CoreDNS refuses its configuration".to_owned() };
                    chain.push((Source { scope: Scope::default(), data: Data::Unknown(gap) }, None));
                    context.report(defect);
                }
            }
        }
    }
    chain.iter_mut().for_each(|(source, _)| mark_unasked(source, &is_asked));
    if chain.len() <= MOST_EXPLAINED {
        mark_hidden(&mut chain, context);
    }
    let outside = Name::new("quay.io");
    let settles = |(source, _): &&(Source, Option<&Line<'_>>)| {
        !matches!(source.data, Data::Table(_)) && source.scope.admits(&outside, RecordType::A)
    };
    if let Some((Source { data: Data::Deny(span), .. }, Some(plugin))) = chain.iter().find(settles)
        && server.group_of(&outside) == Some(index)
        && block.all("forward").next().is_some()
    {
        server.dead_end = Some(span.holding(no_fallthrough(plugin, context)));
    }
    let end = Source { scope: Scope::default(), data: Data::Deny(block.span) };
    let sources = chain.into_iter().map(|(source, _)| source).chain([end]);
    server.sources.extend(sources.map(|it| Source { scope: Scope { group: Some(index), ..it.scope }, ..it }));
    server.forwarders.extend(forwarders.into_iter().filter(|it| !it.value.is_loopback()));
}

fn forward(plugin: &Line<'_>, context: &mut Context<'_, '_>) -> Result<Vec<Source>, Defect> {
    if plugin.words.len() < 3 && !plugin.words.iter().any(|word| placeholder::is_unknown(word.value)) {
        return Err(invalid("`forward` needs a zone and a server", plugin.span, "Write `forward . ADDRESS`."));
    }
    let domains = context.zones(&plugin.words[1..plugin.words.len().min(2)], &[]);
    let except = plugin.all("except").flat_map(|line| context.zones(line.arguments(), &[])).collect();
    Ok(vec![Source { scope: Scope { except, ..Scope::of(domains) }, data: Data::Forward(plugin.span) }])
}

fn each_record(data: &mut Data, mark: impl Fn(&mut Record)) {
    match data {
        Data::Table(table) => (0..table.records().count()).for_each(|index| mark(table.record_mut(index))),
        Data::Zones(views) => views.zones.iter_mut().flat_map(|zone| &mut zone.records).for_each(mark),
        Data::Fixed(records) => records.iter_mut().for_each(mark),
        _ => {}
    }
}

/// A name that the record is meant to answer for.
fn sample(record: &Record) -> Name {
    if record.wildcard { record.name.child("any-route") } else { record.name.clone() }
}

/// Marks the records that lie outside the zones of their server block or of their plugin.
fn mark_unasked(Source { scope, data }: &mut Source, is_asked: &dyn Fn(&Name) -> bool) {
    let scope = Scope { pattern: None, ..scope.clone() };
    each_record(data, |record| {
        let (reason, remedy) = match record.data.record_type().filter(|_| record.typo.is_none()) {
            Some(_) if !is_asked(&sample(record)) => {
                ("its server block is not asked about", "Put it in the server block with the closest zone.")
            }
            Some(kind) if kind != RecordType::Cname && !scope.admits(&sample(record), kind) => {
                ("the zones and the type of its plugin leave out", "Correct the plugin's first line.")
            }
            _ => return,
        };
        let flaw = Flaw::new(FlawKind::WrongZone, format!("{reason} {}", record.owner()), remedy);
        *record = flawed(record.clone(), flaw);
    });
}

/// Marks the records that are never reached, because an earlier plugin has no `fallthrough`.
fn mark_hidden(chain: &mut [(Source, Option<&Line<'_>>)], context: &Context<'_, '_>) {
    for at in 1..chain.len() {
        let (earlier, rest) = chain.split_at_mut(at);
        if !earlier.iter().any(|(source, _)| matches!(source.data, Data::Deny(_))) {
            continue;
        }
        let hider = |record: &Record, record_type: RecordType| {
            let name = sample(record);
            let settles = |(source, _): &&(Source, Option<&Line<'_>>)| match &source.data {
                Data::Table(table) => table.named(&name).next().is_some(),
                _ => source.scope.admits(&name, record_type),
            };
            let (source, plugin) = earlier.iter().find(settles)?;
            plugin.filter(|plugin| matches!(source.data, Data::Deny(span) if span == plugin.span))
        };
        let mark = |record: &mut Record| {
            let record_type = record.data.record_type().filter(|_| record.provenance == Provenance::Written);
            if let Some(plugin) = record_type.filter(|_| record.typo.is_none()).and_then(|it| hider(record, it)) {
                *record = flawed(record.clone(), no_fallthrough(plugin, context));
            }
        };
        each_record(&mut rest[0].0.data, mark);
    }
}

fn no_fallthrough(plugin: &Line<'_>, context: &Context<'_, '_>) -> Flaw {
    let name = plugin.name();
    let reason = format!("this `{name}` is asked first, and without `fallthrough` it fails every name that it lacks");
    let last = plugin.body.last().map_or(plugin.span, |line| line.span);
    let file = context.file_of(last);
    let line = file.line_at(last.start());
    let indent = &line.text[..line.text.len() - line.text.trim_start().len()];
    let next = format!("{}{indent}", newline_at(file, last.start()));
    let text = match plugin.opening {
        Some(_) => format!("{}{next}fallthrough", file.slice(last)),
        None => format!("{} {{{next}    fallthrough{next}}}", file.slice(last)),
    };
    let remedy =
        format!("End the block of `{name}` with `fallthrough`. The order of plugins in the file means nothing.");
    Flaw::new(FlawKind::NoFallthrough, reason, remedy).repair(Repair::Replace { span: last, text })
}
