//! The CSV that Infoblox NIOS exports and imports, with its DNS and DHCP objects.

mod leases;
mod names;
mod objects;
#[cfg(test)]
mod tests;
pub mod write;

use leases::Leases;
use names::Names;

use super::bind::by_tree;
use super::exported::{self, advice};
use crate::dialects::repair::Plan;
use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::{Defect, NewRecord, Repair};
use crate::formats::head::{FileHead, Recognition};
use crate::site::dns::RecordData;
use crate::site::{Gap, Host, Name};
use crate::source::{File, SortOn};

const KIND: &str = "infoblox";

pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    recognise,
    load,
    repair,
    template_signs: &["header-arecord", "header-hostrecord"],
    ..Dialect::DEFAULT
}];

struct Export<'a> {
    file: &'a File,
    names: Names<'a>,
    leases: Leases<'a>,
    /// Of single cells.
    defects: Vec<Defect>,
    /// Why some rows were not read.
    skipped: Vec<Defect>,
}

fn recognise(head: &FileHead<'_>) -> Recognition {
    let header = |line: &&str| objects::header_of(line).is_some_and(|(_, delimiter)| delimiter.is_some());
    let is_read = |line: &&str| objects::header_of(line).is_some_and(|(name, _)| objects::kind_of(name).is_some());
    // An export of a whole grid begins with the headers of many types that are not read.
    let is_export = head.lines.iter().take(2).any(header)
        && (head.lines.iter().any(is_read) || head.file.opening().len() < head.file.text.len());
    if is_export { Recognition::Certain } else { Recognition::No }
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let held = |export: &Export<'a>| {
        let records = export.names.entries.iter().map(|entry| &entry.record);
        let records = records.filter(|record| !matches!(record.data, RecordData::Pointer(_)));
        let records = records.map(|record| (Host::Name(record.owner()), record.data.record_type()));
        records.chain(export.leases.reservations.iter().map(|own| (Host::Address(own.address), None))).collect()
    };
    let servers = by_tree(files).into_iter().flat_map(|mut tree| {
        tree.sort_on(|file| file.name().len());
        exported::servers(tree.into_iter().map(read).collect(), held)
    });
    servers.filter_map(|exports| document(exports, inputs)).collect()
}

fn read(file: &File) -> Export<'_> {
    let (mut names, mut leases, mut defects) = (Names::default(), Leases::default(), Vec::new());
    let skipped = objects::each(file, |object| {
        names.read(&object, &mut defects);
        leases.read(&object, &mut defects);
    });
    Export { file, names, leases, defects, skipped }
}

fn document<'a>(exports: Vec<Export<'a>>, inputs: &Inputs<'a>) -> Option<Document> {
    let mut exports = exports.into_iter();
    let mut whole = exports.next()?;
    let (mut document, span) = (Document::new(whole.file, KIND), whole.file.first_line());
    for part in exports {
        document.include(part.file, KIND);
        whole.names.absorb(part.names);
        whole.leases.absorb(part.leases);
        whole.defects.extend(part.defects);
        whole.skipped.extend(part.skipped);
    }
    let gap =
        |defect: &Defect| Gap { span: defect.span(), reason: "a part of the export could not be read".to_owned() };
    let gaps = Vec::from_iter(whole.skipped.first().map(gap));
    whole.leases.follow_hosts(&whole.names);
    let near: Vec<&Name> = inputs.domains_near(whole.file).collect();
    let (holdings, own_addresses) = whole.names.into_holdings(&near);
    let facts = &mut document.facts;
    facts.name_servers.extend(holdings.into_server(objects::PROGRAM, span));
    facts.name_servers.iter_mut().for_each(|server| server.gaps.clone_from(&gaps));
    facts.dhcp_servers.extend(whole.leases.into_server(span, own_addresses, &mut whole.defects));
    facts.dhcp_servers.iter_mut().for_each(|server| server.gaps.clone_from(&gaps));
    facts.defects = [whole.skipped, whole.defects].concat();
    Some(document)
}

fn repair(repair: &Repair, file: &File) -> Option<Plan> {
    let Repair::AddRecord { beside, record } = repair else { return exported::change_on_server(repair, file) };
    let of_address = |name: &str, address: &std::net::IpAddr| {
        (if address.is_ipv4() { "arecord" } else { "aaaarecord" }, "fqdn,address", format!("{name},{address}"))
    };
    let (kind, headings, cells) = match record {
        NewRecord::Address { name, address } => of_address(name, address),
        NewRecord::Wildcard { domain, address } => of_address(&format!("*.{domain}"), address),
        NewRecord::Pointer { address, name } => ("ptrrecord", "dname,address", format!("{name},{address}")),
        NewRecord::Service { name, priority, weight, port, target } => {
            ("srvrecord", "fqdn,priority,weight,port,target", format!("{name},{priority},{weight},{port},{target}"))
        }
    };
    let view = objects::view_at(file, *beside);
    let view = if view.contains(',') { format!("\"{view}\"") } else { view.to_owned() };
    Some(advice(
        "Import into Infoblox:",
        vec![format!("header-{kind},{headings},view"), format!("{kind},{cells},{view}")],
    ))
}
