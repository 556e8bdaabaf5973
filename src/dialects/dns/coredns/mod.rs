//! CoreDNS, as a site's name server. The one inside a cluster is none.

mod blocks;
mod chain;
mod clients;
mod context;
mod data;
mod repair;
mod template;
#[cfg(test)]
mod tests;

use self::blocks::Block;
use self::context::{Context, KIND};
use crate::dialects::dns::nearby;
use crate::dialects::{Dialect, Document, Inputs, Stage};
use crate::formats::head::{FileHead, Recognition};
use crate::site::dns::{Data, NameServer, Scope, Source};
use crate::site::observed::DNS_PORT;
use crate::source::File;

pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    stage: Stage::Servers,
    recognise,
    load,
    repair: repair::plan,
    template_signs: &["Corefile", "fallthrough", "forward . "],
    name_words: &["corefile", "Corefile", "coredns"],
    ..Dialect::DEFAULT
}];

/// A Corefile that has one of these serves a cluster's pods, or is the one that each node runs for itself.
const INTERNAL: [&str; 3] = ["kubernetes ", "mdns ", "health :18080"];
const TELLING: [&str; 4] = ["forward . ", "template IN ", "fallthrough", "hosts {"];

fn recognise(head: &FileHead<'_>) -> Recognition {
    let has = |words: &[&str]| head.lines.iter().any(|line| words.iter().any(|word| line.starts_with(word)));
    let is_named = head.name_holds("corefile") || head.name == "coredns.conf";
    let first = head.first_line();
    let opens_like_it = first.ends_with(" {") && first.contains(['.', '(']) && !first.contains(['=', '"', ';']);
    let is_other = || [".yml", ".yaml", ".md", ".go", ".json", ".sh"].iter().any(|it| head.name.ends_with(it));
    let is_plain = || head.name.ends_with(".conf") || head.name.ends_with(".server") || !head.name.contains('.');
    if !(is_named || opens_like_it) || is_other() || has(&INTERNAL) {
        Recognition::No
    } else if (is_named && !head.lines.is_empty()) || (opens_like_it && is_plain() && has(&TELLING)) {
        Recognition::Likely
    } else if head.name == "corefile" {
        Recognition::ByName
    } else {
        Recognition::No
    }
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    Document::of_each(files, |file| Some(read(file, inputs)))
}

fn read<'a>(file: &'a File, inputs: &Inputs<'a>) -> Document {
    let mut context = Context::new(file, inputs);
    let blocks = blocks::read(file, &mut context);
    let span = blocks.first().map_or(file.first_line(), |block| block.span);
    let has_data =
        |block: &Block<'_>| block.plugins.iter().any(|it| matches!(it.name(), "hosts" | "template" | "file" | "auto"));
    // Blocks on another port, or on loopback, count only if the names are nowhere else.
    let (open, closed): (Vec<Block<'_>>, Vec<Block<'_>>) = blocks.into_iter().partition(clients::is_open);
    let is_reverse = |block: &Block<'_>| block.zones.iter().all(|zone| zone.ends_with(".arpa"));
    let has_names = |block: &Block<'_>| has_data(block) && !is_reverse(block);
    let is_closed = !open.iter().any(has_names) && closed.iter().any(has_names);
    let (mut served, mut unused) = if is_closed { (closed, open) } else { (open, closed) };
    let listening = served.len();
    served.extend(unused.extract_if(.., |block| is_closed && is_reverse(block)));

    let mut server = NameServer::of("CoreDNS", span, Vec::new());
    for (index, block) in served.iter().enumerate() {
        block.zones.iter().for_each(|zone| _ = server.groups.entry(zone.clone()).or_insert(index));
    }
    for (index, block) in served.iter().enumerate() {
        chain::add(block, index, &mut server, &mut context);
    }
    let is_relayed = |block: &Block<'_>| {
        let is_mentioned = |line: &str| line.contains("forward") && line.contains(&format!(":{}", block.port));
        block.port != DNS_PORT && (file.text.lines().any(is_mentioned) || nearby::is_relayed(inputs, file, block.port))
    };
    if !(is_closed && served.first().is_some_and(is_relayed)) {
        clients::restrict(&served[..listening], &mut server, &mut context);
    }
    // They are read for their mistakes alone.
    let (gaps, lost) = (std::mem::take(&mut context.gaps), std::mem::take(&mut context.lost));
    for block in &unused {
        chain::add(block, 0, &mut NameServer::of("CoreDNS", span, Vec::new()), &mut context);
    }
    server.gaps = gaps;
    server.sources.extend([Data::Deny(span), Data::Table(lost)].map(|data| Source { scope: Scope::default(), data }));
    let may_hold_names = served.iter().any(has_data) || (served.is_empty() && file.holds("api"));
    context.finish(may_hold_names.then_some(server))
}
