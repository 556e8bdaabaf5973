//! Finds the kustomizations that have to do with an install, and replaces what they change by what they build.

use rustc_hash::{FxHashMap, FxHashSet};

use super::absent::Absences;
use super::catalog::{Catalog, Found, NAMES};
use super::evaluate::Evaluator;
use super::graph::Graph;
use super::kustomization::{Kustomization, Purpose};
use super::outputs::Outputs;
use crate::expand::expander::{Expander, Expansion, Inputs, Readers};
use crate::expand::tree::Tree;
use crate::finding::{Defect, Effect};
use crate::source::{File, FileId, SortOn, parallel};

pub struct Kustomize;

impl Expander for Kustomize {
    fn expand<'a>(&self, inputs: &Inputs<'_, 'a>) -> Expansion<'a> {
        let is_own = |file: &&File| NAMES.contains(&file.name()) && file.path.ends_with(file.name());
        let mut files: Vec<&File> = inputs.files.iter().copied().filter(is_own).collect();
        files.retain(|file| inputs.fresh.contains(&file.id));
        files.dedup_by_key(|file| file.folder());
        let mut expansion = Expansion::default();
        if files.is_empty() {
            return expansion;
        }
        let catalog = Catalog::new(inputs.sources, Tree { files: inputs.files }, &files);
        let mut all: Vec<_> = parallel::map(&files, |file| Kustomization::read(file, &catalog));
        let graph = Graph::new(&mut all);
        let mut inflated = FxHashMap::<&str, Vec<&File>>::default();
        for &file in inputs.files {
            file.variant().inspect(|variant| inflated.entry(variant).or_default().push(file));
        }
        let evaluator = Evaluator { catalog: &catalog, all: &all, graph: &graph, inflated };
        let deployed: Vec<Vec<&File>> = all.iter().map(|own| deployed(own, &evaluator)).collect();

        let mut candidates: Vec<&File> = deployed.iter().flatten().copied().collect();
        candidates.sort_on(|file| file.id);
        candidates.dedup_by_key(|file| file.id);
        let ids = |is_chosen: &(dyn Fn(&File) -> bool + Sync)| -> FxHashSet<FileId> {
            parallel::filter(&candidates, is_chosen).iter().map(|file| file.id).collect()
        };
        let of_install = ids(&|file| is_of_install(file, inputs.readers));
        let wanted = ids(&|file| of_install.contains(&file.id) || may_wrap(file));
        let reaching = |set: &FxHashSet<FileId>| {
            graph.above(&all, |index| {
                deployed[index].iter().any(|file| set.contains(&file.id)) || all[index].file.holds("baseDomain")
            })
        };
        let (is_wanted, reaches_install) = (reaching(&wanted), reaching(&of_install));
        // One whose cluster is missing or remote still has it lying near, or patches it.
        let is_about_install = |index: usize| {
            let own = &all[index];
            let near = catalog.children(own.file.folder()).filter_map(|path| catalog.tree.file(path));
            let mut near = near.chain(linked(own, &[Purpose::Patch]));
            reaches_install[index] || near.any(|file| is_of_install(file, inputs.readers))
        };
        let has_absent = |index: usize| all[index].links.iter().any(|link| link.is_absent);
        let is_needed = graph.above(&all, |index| is_wanted[index] || (has_absent(index) && is_about_install(index)));
        let mut roots: Vec<usize> = graph.roots.iter().copied().filter(|&root| is_needed[root]).collect();

        let refusal = graph.refuse(&all, &mut roots, |file| wanted.contains(&file.id));
        let (refused, defect) = refusal.map_or((Vec::new(), None), |(refused, defect)| (refused, Some(defect)));
        expansion.defects.extend(defect.filter(|_| refused.iter().any(|&root| is_about_install(root))));
        let is_reached = graph.below(&all, &[&roots[..], &refused].concat());
        let mut builds = evaluator.run(&roots);

        let (mut absences, mut outputs) = (Absences::new(&catalog), Outputs::new(&catalog, &wanted));
        let is_used = graph.below(&all, &Vec::from_iter((0..all.len()).filter(|&it| reaches_install[it])));
        for (index, own) in all.iter().enumerate() {
            let reached = deployed[index].iter().filter(|file| is_reached[index] && wanted.contains(&file.id));
            let patches = builds[index].iter().flat_map(|build| build.patch_files.iter().copied());
            let consumed = linked(own, &[Purpose::Patch]).chain(patches).chain(reached.copied());
            expansion.consumed.extend(consumed.map(|file| file.id));

            let mut defects = builds[index].as_mut().map(|it| std::mem::take(&mut it.defects)).unwrap_or_default();
            let is_faulty =
                !defects.is_empty() || !own.defects.is_empty() || own.links.iter().any(|link| link.is_absent);
            if is_faulty && ((own.is_component() && is_used[index]) || is_about_install(index)) {
                defects.extend(own.defects.iter().cloned());
                defects
                    .extend(own.links.iter().filter(|link| link.is_absent).map(|link| absences.judge(own.file, link)));
                expansion.defects.append(&mut defects);
            }
        }
        for &root in &roots {
            let pieces = builds[root].take().into_iter().flat_map(|build| build.pieces);
            pieces.for_each(|piece| outputs.add(all[root].file, piece));
        }
        drop(builds);
        outputs.finish(&mut expansion);

        let beside = inputs.files.iter().filter(|file| catalog.has_kustomization(file.folder()));
        beside.for_each(|file| file.set_hubs(Vec::new()));
        settle_defects(&mut expansion, inputs);
        expansion
    }
}

fn linked<'a>(own: &Kustomization<'a>, purposes: &[Purpose]) -> impl Iterator<Item = &'a File> {
    let links = own.links.iter().filter(|link| purposes.contains(&link.purpose));
    links.filter_map(|link| if let Found::File(file) = link.found { Some(file) } else { None })
}

/// The files that a kustomization itself brings into a build.
fn deployed<'a>(own: &Kustomization<'a>, evaluator: &Evaluator<'_, '_, 'a>) -> Vec<&'a File> {
    let listed = linked(own, &[Purpose::Resource, Purpose::Generator, Purpose::Data]);
    let inflated = evaluator.inflated.get(own.file.path.as_str()).into_iter().flatten();
    listed.flat_map(|file| evaluator.catalog.with_path_of(file)).chain(inflated).copied().collect()
}

fn is_of_install(file: &File, readers: Readers) -> bool {
    const MARKS: [&str; 5] = [".openshift.io/", "metal3.io/", "management.io/", "baseDomain", "AgentConfig"];
    (file.mentions(&MARKS) && (readers.take)(file)) || (file.holds("install-config") && may_wrap(file))
}

/// Whether a later engine may find something inside it.
fn may_wrap(file: &File) -> bool {
    let holds = |word| file.holds(word);
    holds("kind: Secret") || (holds("kind: ConfigMap") && (holds("-----BEGIN") || holds("baseDomain")))
}

/// Inline patches are read side by side, so their defects are moved to where they are written. One limit is enough.
fn settle_defects(expansion: &mut Expansion<'_>, inputs: &Inputs<'_, '_>) {
    let mut is_over_limit = false;
    expansion.defects.retain(|it| it.effect != Effect::OverLimit || !std::mem::replace(&mut is_over_limit, true));
    for label in expansion.defects.iter_mut().flat_map(|defect| &mut defect.labels) {
        label.span = inputs.sources.written_at(label.span);
    }
    let kind = |defect: &Defect| {
        let file = inputs.sources.file(defect.span().file);
        (file.id, if NAMES.contains(&file.name()) { "kustomization" } else { "kustomize-patch" })
    };
    expansion.kinds = expansion.defects.iter().map(kind).collect();
}
