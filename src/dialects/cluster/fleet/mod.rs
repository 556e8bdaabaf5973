//! Clusters that are kept in git for a hub: ClusterInstance, SiteConfig, and the resources that
//! they expand into. Each cluster becomes one document, however many files it lies in.

mod assemble;
mod draft;
mod hosted;
mod hosts;
mod index;
mod link;
mod nearest;
mod overrides;
mod resource;
mod selector;
mod settings;
#[cfg(test)]
mod tests;
mod validate;
mod variants;

use rustc_hash::FxHashSet;

use crate::dialects::{Dialect, Document, Inputs, Stage};
use crate::formats::head::{FileHead, Recognition};
use crate::source::{File, FileId, parallel};
use draft::{Draft, KIND};
use index::Index;
use resource::Resource;

pub const DIALECTS: &[Dialect] = &[Dialect { kind: KIND, stage: Stage::Clusters, recognise, load, ..Dialect::DEFAULT }];

fn recognise(head: &FileHead<'_>) -> Recognition {
    let opening = head.lines.iter().find(|line| !matches!(**line, "---" | "{")).copied().unwrap_or_default();
    let opens_so = ["apiVersion", "kind"].iter().any(|key| {
        let rest = opening.trim_start_matches(['{', '"', ' ']).strip_prefix(key);
        rest.is_some_and(|rest| rest.trim_start_matches('"').starts_with(':'))
    });
    let is_named = [".yaml", ".yml", ".json"].iter().any(|ending| head.name.ends_with(ending));
    let is_data = is_named || (opens_so && !head.name.ends_with(".md"));
    if is_data && resource::first_declared(head.file).is_some() { Recognition::InPart } else { Recognition::No }
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let (resources, unread): (Vec<_>, Vec<_>) = parallel::map(files, |&file| resource::read(file)).into_iter().unzip();
    let resources = resources.into_iter().flatten().flat_map(Resource::one_for_each_hub);
    let (fragments, resources): (Vec<_>, Vec<_>) = resources.partition(Resource::is_fragment);
    let unread: Vec<_> = unread.into_iter().flatten().collect();

    let (resources, variants) = variants::apart(resources);
    let index = Index::new(inputs.sources, &resources, unread.iter().map(|unread| unread.file));
    let mut drafts: Vec<Draft<'_>> =
        parallel::map(&resources, |resource| assemble::declared(resource, &index)).into_iter().flatten().collect();
    let mut families = link::families(&index);
    drafts.extend(hosted::clusters(&index, &mut families));
    for own in &variants {
        let index = Index::new(inputs.sources, own, unread.iter().map(|unread| unread.file));
        let mut own_families = link::families(&index);
        drafts.extend(hosted::clusters(&index, &mut own_families));
        families.append(&mut own_families);
    }
    drafts.extend(parallel::map_owned(families, |family| assemble::linked(family, &index)).into_iter().flatten());
    drafts.extend(unread.into_iter().map(Draft::of_unread));
    drafts.extend(fragments.iter().map(Draft::of_fragment));
    let drafts = draft::without_twins(drafts);

    let roots: FxHashSet<FileId> = drafts.iter().map(Draft::root).collect();
    drafts.into_iter().map(|draft| draft.finish(&roots)).collect()
}
