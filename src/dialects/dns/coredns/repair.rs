//! New records in a Corefile.

use crate::dialects::dns::records::add_lines;
use crate::dialects::repair::Plan;
use crate::finding::{NewRecord, Repair};
use crate::formats::corefile::{self, Line};
use crate::site::Name;
use crate::site::dns::RecordType;
use crate::source::File;

pub(super) fn plan(repair: &Repair, file: &File) -> Option<Plan> {
    let Repair::AddRecord { beside, record } = repair else { return None };
    let blocks = corefile::parse(file).ok()?;
    let hosts = blocks.iter().flat_map(|block| block.all("hosts"));
    let entry = hosts.flat_map(|hosts| &hosts.body).find(|line| line.span.overlaps(*beside));
    let (name, address) = match (record, entry) {
        (NewRecord::Address { name, address }, Some(entry)) => {
            let line = format!("{address} {name}");
            return Some(Plan::add_line("Add to `hosts`:".to_owned(), file, entry.span, entry.span, line));
        }
        (NewRecord::Address { name, address } | NewRecord::Wildcard { domain: name, address }, _) => (name, *address),
        _ => return None,
    };
    let closeness = |block: &Line<'_>| {
        let zones =
            block.words.iter().filter_map(|key| key.value.trim_end_matches(',').split(':').next()).map(Name::new);
        zones.filter(|zone| Name::new(name).is_within(zone)).map(|zone| zone.len()).max()
    };
    let block = blocks.iter().rev().filter(|block| closeness(block).is_some()).max_by_key(|block| closeness(block))?;
    let kind = RecordType::of_address(address);
    let answer = format!("    answer \"{{{{ .Name }}}} 60 IN {kind} {address}\"");
    let lines = vec![format!("template IN {kind} {name} {{"), answer, "}".to_owned()];
    Some(add_lines(
        format!("Add to `{}`:", file.slice(block.span)),
        file,
        block.opening?,
        block.body.first()?.span,
        lines,
    ))
}
