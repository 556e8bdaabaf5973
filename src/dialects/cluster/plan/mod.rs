//! An address plan: a sheet of hosts with their roles, addresses and MACs, as CSV or in a workbook.

mod cells;
mod columns;
mod sheet;
#[cfg(test)]
mod tests;

use cells::Words;
use sheet::Reader;

use crate::dialects::repair::Plan;
use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::Defect;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::table::{self, Row, workbook};
use crate::site::cluster::Role;
use crate::site::plan::{Entrance, PlanRow, Purpose};
use crate::site::subnet;
use crate::source::{File, limits};

const KIND: &str = "address-plan";
/// Words in the name of a file that is surely meant to be checked.
const FILE_WORDS: &str = "plan ip ips ipam ipplan address addresses addressing hosts nodes cluster ocp okd openshift";

pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    recognise,
    load,
    // A plan is other people's document, so it is never edited.
    repair: |repair, file| Some(Plan::in_any_dialect(repair, file)?.sure_if(false)),
    ..Dialect::DEFAULT
}];

fn recognise(head: &FileHead<'_>) -> Recognition {
    /// The headings come within this many rows of the top of a sheet.
    const ROWS: usize = 60;
    let file = head.file;
    let is_workbook = workbook::is_named(&file.path);
    if !is_workbook && ![".csv", ".tsv", ".txt"].iter().any(|ending| head.name.ends_with(ending)) {
        return Recognition::No;
    }
    let has_headings = |(_, text, delimiter): (&str, &str, u8)| {
        let text = &text[..text.floor_char_boundary(limits::RECOGNITION_BYTES)];
        let has_address = |line: &str| line.contains(char::from(delimiter)) && line.matches(['.', ':']).count() > 1;
        text.lines().take(2 * ROWS).any(has_address) && {
            let rows: Vec<Row<'_>> = table::rows(text, delimiter).take(ROWS).collect();
            (0..rows.len()).any(|at| columns::kinds_of(&rows[at], rows[..at].last()).is_some())
        }
    };
    if table::sheets(file).any(has_headings) {
        Recognition::Likely
    } else if is_workbook && file.unread.is_some() && Words::of(&head.name).has(FILE_WORDS) {
        Recognition::ByName
    } else {
        Recognition::No
    }
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    Document::of_each(files, |file| {
        let mut reader = Reader { file, rows: Vec::new(), defects: Vec::new(), record_rows: 0 };
        for (name, text, delimiter) in table::sheets(file) {
            let mut rows: Vec<Row<'_>> = table::rows(text, delimiter).take(limits::TABLE_ROWS + 1).collect();
            if let Some(extra) = rows.get(limits::TABLE_ROWS) {
                reader.defects.push(Defect::over_limit("rows in a plan", limits::TABLE_ROWS, file.span_of(extra.text)));
            }
            if let Some(at) = rows.iter().position(|row| row.open_quote.is_some()) {
                reader.defects.extend(rows[at].cut_short(file, 0));
                rows.truncate(at);
            }
            let first = reader.rows.len();
            reader.read_sheet(name, rows);
            share_gateway(&mut reader.rows[first..]);
        }
        let is_plan = reader.record_rows * 2 < reader.rows.len() && is_for_a_cluster(&reader.rows, file, inputs);
        let mut document = Document::faulty(file, KIND, reader.defects);
        document.facts.plan_rows = reader.rows;
        is_plan.then_some(document)
    })
}

/// A row for the gateway says the same as a column.
fn share_gateway(rows: &mut [PlanRow]) {
    let is_gateway = |row: &&PlanRow| matches!(row.label(), Some("gateway" | "gw" | "default-gateway"));
    let gateways: Vec<_> = rows.iter().filter(is_gateway).flat_map(|row| row.addresses.clone()).take(64).collect();
    for row in rows.iter_mut().filter(|row| row.gateway.is_none()) {
        let Some(own) = row.addresses.first() else { continue };
        let mut near = gateways.iter().filter(|gateway| subnet(gateway.value, 24) == subnet(own.value, 24));
        row.gateway = near.next().filter(|_| near.next().is_none()).copied();
    }
}

/// Many sheets list hosts and addresses. One for a cluster has its roles or its names.
fn is_for_a_cluster(rows: &[PlanRow], file: &File, inputs: &Inputs<'_>) -> bool {
    let count = |role| rows.iter().filter(|row| row.likely_role() == Some(role)).count();
    let has = |entrance| rows.iter().any(|row| row.entrances().contains(&entrance));
    let signs = [
        count(Role::ControlPlane) > 0,
        count(Role::ControlPlane) > 2,
        count(Role::Bootstrap) > 0,
        count(Role::Worker) > 0,
        has(Entrance::Api) || has(Entrance::InternalApi),
        has(Entrance::Ingress),
        rows.iter().any(|row| matches!(row.purpose, Purpose::Node(_)))
            && Words::of(file.name()).has(FILE_WORDS)
            && inputs.domains_near(file).next().is_some(),
    ];
    let is_in_a_cluster = |row: &PlanRow| {
        let name = row.name.as_ref().filter(|_| row.may_be_a_node());
        name.is_some_and(|name| inputs.domains_near(file).take(16).any(|domain| name.value.is_within(domain)))
    };
    signs.into_iter().filter(|&sign| sign).count() > 1 || rows.iter().any(is_in_a_cluster)
}
