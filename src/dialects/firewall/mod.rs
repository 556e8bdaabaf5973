//! Backups of pfSense and OPNsense, each of which holds the settings of several programs.

mod backup;
#[cfg(test)]
mod dns_tests;
mod element;
mod forwarder;
mod haproxy;
mod leases;
mod overrides;
mod resolver;
#[cfg(test)]
mod tests;
mod written;

use crate::dialects::repair::Plan;
use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::{Defect, Effect, Repair};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::xml;
use crate::source::File;
use backup::{Backup, Product};
use element::Element;

const KIND: &str = "firewall";
const ENCRYPTED: &str = "---- BEGIN config.xml ----";

pub const DIALECTS: &[Dialect] =
    &[Dialect { kind: KIND, recognise, load, repair, template_signs: &["<pfsense", "<opnsense"], ..Dialect::DEFAULT }];

fn recognise(head: &FileHead<'_>) -> Recognition {
    if product(head.file).is_some() || head.first_line() == ENCRYPTED { Recognition::Certain } else { Recognition::No }
}

fn product(file: &File) -> Option<Product> {
    match xml::root_name(file.opening())? {
        "pfsense" => Some(Product::PfSense),
        "opnsense" => Some(Product::OpnSense),
        _ => None,
    }
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    Document::of_each(files, |file| {
        Some(read(file, inputs).unwrap_or_else(|defect| Document::faulty(file, KIND, vec![*defect])))
    })
}

fn read(file: &File, inputs: &Inputs<'_>) -> Result<Document, Box<Defect>> {
    let product = product(file).ok_or_else(|| encrypted(file))?;
    let tree = xml::parse(file).map_err(|defect| unparsed(file, defect))?;
    let backup = Backup { product, root: Element { file, node: tree.root_element() }, sources: inputs.sources };
    let mut document = Document::new(file, KIND);
    document.facts.held_addresses = backup.addresses();
    haproxy::read(backup, &mut document);
    resolver::read(backup, inputs, &mut document);
    forwarder::read(backup, inputs, &mut document);
    document.facts.dhcp_servers.extend(leases::servers(backup));
    document.facts.idle_leases = leases::idle(backup);
    // What a program's reader found to be secret is so in the backup too.
    for written in document.included().map(|id| inputs.sources.file(id)) {
        let origins = written.secrets().into_iter().map(|range| inputs.sources.written_at(written.span(range)));
        origins.for_each(|span| inputs.sources.file(span.file).mark_secret(span));
    }
    Ok(document)
}

fn encrypted(file: &File) -> Defect {
    let message = format!("{} is an encrypted backup of a firewall", file.name());
    Defect::of("file/encrypted", message, file.first_line(), "nothing in this file was checked")
        .help("Download a backup without encryption and check that, or exclude the file in preshift.toml.")
}

/// Reading may stop in the middle of a secret, so neither the line nor the parser's words are repeated.
fn unparsed(file: &File, defect: Defect) -> Defect {
    let line = defect.span();
    if defect.code == "xml/document-type" || defect.effect == Effect::OverLimit {
        return defect;
    }
    file.mark_secret(line);
    let is_whole = file.mentions(&["</pfsense>", "</opnsense>"]);
    let (fault, line) = match is_whole {
        true => ("is not well-formed XML", line),
        false => ("is cut off before its end", file.line_at(file.text.trim_end().len()).span),
    };
    file.mark_secret(line);
    Defect::of("firewall/damaged-backup", format!("the backup {} {fault}", file.name()), line, "reading stops here")
        .help("Nothing in it was checked. Download the backup again, and copy it whole.")
}

/// A backup is only a copy of the firewall's settings, so every repair is advice.
fn repair(repair: &Repair, file: &File) -> Option<Plan> {
    let plan = match repair {
        Repair::AddMember { pool, label, host, port, .. } => Some(haproxy::add_server(file, *pool, label, host, *port)),
        Repair::AddRecord { beside, record } => Some(overrides::add(file, product(file), *beside, record)),
        _ => Plan::in_any_dialect(repair, file),
    };
    Some(plan?.sure_if(false))
}
