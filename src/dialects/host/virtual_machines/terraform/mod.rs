//! The machines and records that a Terraform plan would make, as its engine lists them.

mod machines;
mod records;
mod values;

use crate::dialects::{Dialect, Document};
use crate::formats::head::Recognition;
use crate::formats::yaml;
use crate::source::File;

const KIND: &str = "terraform-resources";

pub(super) const DIALECT: Dialect = Dialect {
    kind: KIND,
    recognise: |head| {
        let is_own = head.file.origin.is_some() && head.first_line().strip_suffix(':') == Some(KIND);
        if is_own { Recognition::Certain } else { Recognition::No }
    },
    load: |files, _| Document::of_each(files, |file| Some(read(file))),
    name_words: &["terraform", "resources"],
    ..Dialect::DEFAULT
};

fn read(file: &File) -> Document {
    let (mut document, parsed) = (Document::new(file, KIND), yaml::parse(file));
    let facts = &mut document.facts;
    facts.defects.extend(parsed.defect);
    for root in parsed.documents.iter().filter_map(|root| root.get(KIND)) {
        facts
            .machines
            .extend(root.list_at("machines").iter().map(|node| machines::read(file, node, &mut facts.defects)));
        facts.name_servers.extend(records::read(root.list_at("records"), &mut facts.defects));
    }
    document
}
