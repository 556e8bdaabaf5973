//! The records of a plan, as a name server. Its zones may hold others that Terraform does not manage.

use super::values::address;
use crate::finding::Defect;
use crate::formats::yaml::Node;
use crate::site::dns::table::{CoveredNames, Table};
use crate::site::dns::{Data, NameServer, Record, RecordData, RecordType};
use crate::site::{Gap, Name};

pub(super) fn read(records: &[Node], defects: &mut Vec<Defect>) -> Option<NameServer> {
    let head = records.first()?.get("name")?.span;
    let (mut table, mut gaps) = (Table::default(), Vec::new());
    for node in records {
        let Some((name, kind)) = node.word_at("name").zip(node.word_at("type")) else {
            gaps.push(Gap {
                span: node.span,
                reason: "Terraform may make records that could not be worked out".to_owned(),
            });
            continue;
        };
        let values = node.list_at("values");
        // An alias of a cloud's own has no values.
        for value in values.iter().map(Some).chain(values.is_empty().then_some(None)) {
            let target = value.and_then(Node::word).map(|target| Name::new(target.value));
            let data = match kind.value.to_ascii_uppercase().as_str() {
                "A" | "AAAA" => value
                    .and_then(|value| address(value, defects).value)
                    .map_or(RecordData::Unknown(RecordType::A), RecordData::Address),
                "CNAME" => target.map_or(RecordData::Unknown(RecordType::Cname), RecordData::Alias),
                "PTR" => target.map_or(RecordData::Unknown(RecordType::Ptr), RecordData::Pointer),
                "SRV" => RecordData::Unknown(RecordType::Srv),
                _ => RecordData::Other,
            };
            let record = |owner| {
                Record::written(Name::new(owner), data.clone(), name.span, value.map_or(name.span, |value| value.span))
            };
            match name.value.strip_prefix("*.") {
                Some(domain) => table
                    .add_wildcard(CoveredNames::Domain(Name::new(domain)), Record { wildcard: true, ..record(domain) }),
                None => table.add(record(name.value)),
            }
        }
    }
    // Public records alone are often all that Terraform is asked to make.
    if !table.records().any(|record| strsim::damerau_levenshtein(record.name.first_label(), "api-int") <= 2) {
        gaps.push(Gap { span: head, reason: "Terraform makes only some of the cluster's records".to_owned() });
    }
    Some(NameServer { gaps, ..NameServer::new("Terraform's DNS provider", head, Data::Table(table)) })
}
