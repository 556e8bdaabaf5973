//! New records in Unbound's configuration.

use crate::dialects::dns::records::add_lines;
use crate::dialects::repair::Plan;
use crate::finding::{NewRecord, Repair};
use crate::formats::unbound::{Statement, statements};
use crate::site::dns::RecordType;
use crate::source::File;

pub(super) fn plan(repair: &Repair, file: &File) -> Option<Plan> {
    let Repair::AddRecord { beside, record } = repair else { return None };
    let (all, mut lines) = (statements(file), lines_for(record));
    let is_local = |each: &&Statement<'_>| each.keyword.value.starts_with("local-");
    let own = all.iter().filter(is_local).find(|each| each.span.overlaps(*beside));
    let after = own.or_else(|| all.iter().rfind(is_local));
    if after.is_none() {
        lines.insert(0, "server:".to_owned());
    }
    let after = after.or(all.last())?.span;
    Some(add_lines(format!("Add to {}:", file.path), file, after, after, lines))
}

pub fn lines_for(record: &NewRecord) -> Vec<String> {
    let data =
        |name: &str, &address| format!("local-data: \"{name}. IN {} {address}\"", RecordType::of_address(address));
    match record {
        NewRecord::Address { name, address } => vec![data(name, address)],
        NewRecord::Wildcard { domain, address } => {
            vec![format!("local-zone: \"{domain}.\" redirect"), data(domain, address)]
        }
        NewRecord::Pointer { address, name } => vec![format!("local-data-ptr: \"{address} {name}\"")],
        NewRecord::Service { name, priority, weight, port, target } => {
            vec![format!("local-data: \"{name}. IN SRV {priority} {weight} {port} {target}.\"")]
        }
    }
}
