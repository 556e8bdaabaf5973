//! Ansible inventories. They are Ansible's own files, so `expand/` works out their variables.

use super::{openshift_ansible, pull_secret};
use crate::dialects::{Dialect, Document, Inputs, Stage};
use crate::expand::ansible::VARIABLES_KIND;
use crate::expand::ansible::inventory::{self, Built, recognise};
use crate::formats::inventory::Parsed;
use crate::site::inventory::Inventory;
use crate::source::{File, parallel};

const KIND: &str = "ansible-inventory";

pub const DIALECTS: &[Dialect] = &[Dialect {
    kind: KIND,
    stage: Stage::Clusters,
    recognise,
    load,
    template_signs: &["OSEv3", "hosts"],
    ..Dialect::DEFAULT
}];

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let document = |parts: Vec<(&'a File, Parsed)>| {
        let mut document = Document::new(parts[0].0, KIND);
        document.files.extend(parts[1..].iter().map(|(file, _)| (file.id, KIND)));
        let Built { inventory, files, mut defects } = inventory::read(parts, inputs.under(""));
        document.files.extend(files.iter().map(|file| (file.id, VARIABLES_KIND)));
        defects.extend(pull_secret::in_variables(&inventory, inputs));
        if is_for_openshift(&inventory) {
            document.facts.inventories.push(inventory::resolved(inventory, inputs.variables, &mut defects));
            openshift_ansible::declare(&mut document, inputs);
        }
        document.facts.defects = defects;
        document
    };
    parallel::map_owned(inventory::sources(files), document)
}

fn is_for_openshift(inventory: &Inventory) -> bool {
    inventory.group("OSEv3").is_some()
        || inventory.definitions().any(|variable| variable.name.value.starts_with("openshift_"))
}
