//! Windows DNS: exported zones, `Get-DnsServerResourceRecord` as a table or CSV, and the listings of `dnscmd`.

mod listing;
mod origin;
mod server;
mod tables;
#[cfg(test)]
mod tests;
mod zone_file;

use listing::{Export, Kind};

use super::bind::by_tree;
use super::exported::{self, advice};
use crate::dialects::repair::Plan;
use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::{Defect, NewRecord, Repair};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::table;
use crate::site::Name;
use crate::source::{File, SortOn, limits};

const KIND: &str = "windows-dns";

pub const DIALECTS: &[Dialect] = &[Dialect { kind: KIND, recognise, load, repair, ..Dialect::DEFAULT }];

type Reader = fn(&mut Export<'_>);

fn recognise(head: &FileHead<'_>) -> Recognition {
    if reader_of(head).is_some() { Recognition::Certain } else { Recognition::No }
}

fn reader_of(head: &FileHead<'_>) -> Option<Reader> {
    let (file, top) = (head.file, || head.lines.iter().take(3));
    let is_text = [".txt", ".dns", ".out", ".zone", ".export"].iter().any(|it| head.name.ends_with(it))
        || !head.name.contains('.');
    let has_own_marks = || {
        let is_plain_zone = head.first_line().contains("SOA") && !head.first_line().starts_with('$');
        (is_plain_zone && (head.name.ends_with(".dns") || head.contains("[AGE:") || head.contains("[Aging:")))
            || top().any(|line| *line == "Returned records:" || zone_file::command(line).is_some())
                && (head.contains("Returned records:") || head.contains(";  Zone:"))
    };
    let has_type = |text: &str| text.lines().take(3).any(|line| line.contains("ype") || line.contains("YPE"));
    let is_csv = |(_, text, delimiter): (&str, &str, u8)| {
        let text = &text[..text.floor_char_boundary(limits::RECOGNITION_BYTES)];
        has_type(text) && tables::csv_columns(text, delimiter).is_some()
    };
    let is_printed = || {
        let lines = || file.opening().lines();
        head.contains("RecordType")
            && lines().zip(lines().skip(1)).any(|(a, b)| tables::printed_columns(a, b).is_some())
    };
    let is_table = [".csv", ".tsv", ".txt"].iter().any(|it| head.name.ends_with(it)) || !file.sheets.is_empty();
    if (file.text.starts_with(';') && zone_file::stated_zone(file.opening()).is_some()) || (is_text && has_own_marks())
    {
        Some(zone_file::read)
    } else if is_text && is_printed() {
        Some(tables::read_printed)
    } else if is_table && table::sheets(file).any(is_csv) {
        Some(tables::read_csv)
    } else {
        None
    }
}

fn read(file: &File) -> Export<'_> {
    let mut export = Export { file, listings: Vec::new(), defects: Vec::new() };
    reader_of(&FileHead::at(file)).into_iter().for_each(|read| read(&mut export));
    export
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let held = |export: &Export<'a>| {
        let rows = export.listings.iter().flat_map(|listing| listing.rows.iter().map(|row| (&listing.zone, row)));
        let key = |(zone, row): (&Option<Name>, &listing::Written<'a>)| match row.kind {
            Kind::Asked(of) => Some((zone.clone()?, row.name, of)),
            _ => None,
        };
        rows.filter_map(key).collect()
    };
    let mut documents = Vec::new();
    for mut tree in by_tree(files) {
        tree.sort_on(|file| file.name().len());
        let near: Vec<&Name> = inputs.domains_near(tree[0]).collect();
        let mut exports: Vec<Export<'a>> = tree.into_iter().map(read).collect();
        // A sheet of something else may have the same headings.
        let has_records =
            |export: &Export<'a>| export.listings.iter().flat_map(|it| &it.rows).any(|row| row.kind != Kind::Other);
        exports.retain(|export| has_records(export) || export.file.text.starts_with(';'));
        origin::settle(&mut exports, &near);
        documents.extend(exported::servers(exports, held).into_iter().filter_map(|exports| document(exports, &near)));
    }
    documents
}

fn document(exports: Vec<Export<'_>>, near: &[&Name]) -> Option<Document> {
    let first = exports.first()?.file;
    let mut document = Document::new(first, KIND);
    document.facts.name_servers.extend(server::holdings(&exports, near).into_server("Windows DNS", first.first_line()));
    for export in exports {
        document.include(export.file, KIND);
        document.facts.defects.extend(without_zone(&export).or_else(|| tables::without_data(&export)));
        document.facts.defects.extend(export.defects);
    }
    (!document.facts.name_servers.is_empty() || !document.facts.defects.is_empty()).then_some(document)
}

/// Says so if a cluster's records could not be placed in a zone.
fn without_zone(export: &Export<'_>) -> Option<Defect> {
    let mut rows = export.listings.iter().filter(|listing| listing.zone.is_none()).flat_map(|listing| &listing.rows);
    let row = rows.find(|row| row.name.starts_with("api-int") || row.name.starts_with("*.apps"))?;
    let message = format!("nothing shows which zone {} lists", export.file.name());
    let defect =
        Defect::of("windows-dns/unknown-zone", message, export.file.span_of(row.name), "this is not a whole name");
    Some(defect.help("Keep the command above the table, or name the file after the zone, as in `corp.example.txt`."))
}

fn repair(repair: &Repair, file: &File) -> Option<Plan> {
    let Repair::AddRecord { record, .. } = repair else { return exported::change_on_server(repair, file) };
    let of_address = |address: &std::net::IpAddr| match address.is_ipv4() {
        true => ("A", format!("-IPv4Address {address}")),
        false => ("AAAA", format!("-IPv6Address {address}")),
    };
    let (name, (command, data)) = match record {
        NewRecord::Address { name, address } => (Name::new(name), of_address(address)),
        NewRecord::Wildcard { domain, address } => (Name::new(domain).child("*"), of_address(address)),
        NewRecord::Pointer { address, name } => (Name::reverse(*address), ("Ptr", format!("-PtrDomainName {name}"))),
        NewRecord::Service { name, priority, weight, port, target } => {
            let data = format!("-DomainName {target} -Priority {priority} -Weight {weight} -Port {port}");
            (Name::new(name), (" -Srv", data))
        }
    };
    let zone = zone_for(&name, file).or_else(|| name.parent().map(Name::new))?;
    let relative = name.strip_suffix(&*zone)?.strip_suffix('.')?;
    // The names come from the files, and the line is meant to be pasted into a shell.
    let is_plain = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._*: ".contains(&byte));
    let line = format!("Add-DnsServerResourceRecord{command} -ZoneName {zone} -Name \"{relative}\" {data}");
    (is_plain(&name) && is_plain(&data)).then(|| advice("Run on the name server:", vec![line]))
}

/// The zone of a file's records that holds a name.
fn zone_for(name: &Name, file: &File) -> Option<Name> {
    if let Some(zone) = zone_file::stated_zone(file.opening()).filter(|_| !file.holds("dnscmd")) {
        return Some(Name::new(zone)).filter(|zone| name.is_within(zone));
    }
    let domain = Name::new(name.strip_prefix("*.").unwrap_or(name).split_once('.')?.1);
    let mut exports = [read(file)];
    origin::settle(&mut exports, &[&domain]);
    let zones = exports[0].listings.iter().filter_map(|listing| listing.zone.clone());
    zones.filter(|zone| !zone.is_empty() && name.is_within(zone)).max_by_key(|zone| zone.len())
}
