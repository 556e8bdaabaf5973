//! Kernel arguments that a Butane or Ignition config takes away from the bootstrap machine.

use super::entry::Draft;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::yaml::{self, Node};
use crate::site::boot::Launch;
use crate::source::File;

const LISTS: [&str; 2] = ["kernel_arguments.should_not_exist", "kernelArguments.shouldNotExist"];

pub(super) fn recognise(head: &FileHead<'_>) -> Recognition {
    let is_config = [".bu", ".fcc", ".ign", ".yaml", ".yml"].iter().any(|ending| head.name.ends_with(ending));
    let deletes = is_config
        && (head.contains("should_not_exist") || head.contains("shouldNotExist"))
        && (head.name_holds("bootstrap") || head.contains("bootstrap.ign"));
    if deletes { Recognition::InPart } else { Recognition::No }
}

pub(super) fn drafts(file: &File) -> Vec<Draft<'_>> {
    let draft = |root: &Node| {
        let items = LISTS.iter().flat_map(|path| root.list_at(path));
        let deleted: Vec<&str> = items.map(|item| file.slice(item.span).trim_matches(['"', '\''])).collect();
        let kernel = Some(*deleted.first()?);
        Some(Draft { kernel, deleted_arguments: deleted, is_partial: true, ..Draft::new(Launch::Addition, Vec::new()) })
    };
    yaml::parse(file).documents.iter().filter_map(draft).collect()
}
