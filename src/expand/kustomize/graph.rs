//! How kustomizations include each other: the order in which to build them, without circles and within limits.

use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::Found;
use super::kustomization::Kustomization;
use crate::finding::Defect;
use crate::source::{File, FileId, SortOn};

/// Kustomizations within kustomizations.
const DEPTH: usize = 32;
/// What all builds may read together, and how much more for each kustomization.
const BYTES: usize = 16 << 20;
const BYTES_FOR_EACH: usize = 128 << 10;
/// What a file or a folder counts for, if none of it is written out.
const BYTES_OF_A_LINK: usize = 256;

pub(super) struct Graph {
    /// Each comes after all that it includes.
    pub order: Vec<usize>,
    /// Those that no other includes.
    pub roots: Vec<usize>,
    /// How many levels lie below each.
    pub heights: Vec<usize>,
    /// How often each kustomization is listed.
    folder_uses: Vec<usize>,
    file_uses: FxHashMap<FileId, usize>,
}

impl Graph {
    /// Cuts each link that closes a circle, and gives its kustomization the defect.
    pub fn new(all: &mut [Kustomization<'_>]) -> Self {
        let listed: FxHashSet<usize> = all.iter().flat_map(Kustomization::children).collect();
        let mut starts: Vec<usize> = (0..all.len()).collect();
        starts.sort_on(|index| (listed.contains(index), all[*index].file.path.matches('/').count()));
        let (mut is_seen, mut is_open) = (vec![false; all.len()], vec![false; all.len()]);
        let (mut order, mut heights) = (Vec::new(), vec![0; all.len()]);
        for start in starts {
            let mut stack = Vec::from_iter((!is_seen[start]).then_some((start, 0)));
            while let Some((index, next)) = stack.pop() {
                (is_seen[index], is_open[index]) = (true, true);
                let own = &mut all[index];
                let Some(link) = own.links.get_mut(next) else {
                    heights[index] = own.children().map(|child| heights[child] + 1).max().unwrap_or(0);
                    is_open[index] = false;
                    order.push(index);
                    continue;
                };
                stack.push((index, next + 1));
                match link.found {
                    Found::Folder(child) if is_open[child] => {
                        link.found = Found::Nothing;
                        let message = "this kustomization includes itself";
                        let defect =
                            Defect::of("kustomize/includes-itself", message, link.span, "this leads back here");
                        own.defects
                            .push(defect.help("`kustomize build` fails, so nothing is applied. Remove the entry."));
                    }
                    Found::Folder(child) if !is_seen[child] => stack.push((child, 0)),
                    _ => {}
                }
            }
        }
        let (mut folder_uses, mut file_uses) = (vec![0; all.len()], FxHashMap::default());
        for link in all.iter().flat_map(|own| &own.links) {
            match link.found {
                Found::Folder(child) => folder_uses[child] += 1,
                Found::File(file) => *file_uses.entry(file.id).or_default() += 1,
                Found::Nothing => {}
            }
        }
        let roots = (0..all.len()).filter(|&index| folder_uses[index] == 0).collect();
        Self { order, roots, heights, folder_uses, file_uses }
    }

    pub fn is_shared(&self, found: Found<'_>) -> bool {
        match found {
            Found::Folder(child) => self.folder_uses[child] > 1,
            Found::File(file) => self.file_uses.get(&file.id).is_some_and(|&uses| uses > 1),
            Found::Nothing => false,
        }
    }

    /// Whether each is one of those chosen, or includes one.
    pub fn above(&self, all: &[Kustomization<'_>], is_chosen: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut marks = vec![false; all.len()];
        for &index in &self.order {
            marks[index] = all[index].children().any(|child| marks[child]) || is_chosen(index);
        }
        marks
    }

    /// Whether each is one of the given ones, or is included by one.
    pub fn below(&self, all: &[Kustomization<'_>], given: &[usize]) -> Vec<bool> {
        let mut marks = vec![false; all.len()];
        given.iter().for_each(|&index| marks[index] = true);
        for &index in self.order.iter().rev() {
            if marks[index] {
                all[index].children().for_each(|child| marks[child] = true);
            }
        }
        marks
    }

    /// Takes out of `roots` those that are too deep or too large to build. One defect stands for them all.
    pub fn refuse(
        &self,
        all: &[Kustomization<'_>],
        roots: &mut Vec<usize>,
        is_written: impl Fn(&File) -> bool,
    ) -> Option<(Vec<usize>, Defect)> {
        let mut sizes = vec![0_usize; all.len()];
        for &index in &self.order {
            let size = |found| match found {
                Found::Folder(child) => sizes[child],
                Found::File(file) if is_written(file) => file.text.len(),
                _ => 0,
            };
            let links = all[index].links.iter().map(|link| size(link.found).saturating_add(BYTES_OF_A_LINK));
            sizes[index] = links.fold(all[index].file.text.len(), usize::saturating_add);
        }
        let allowed = BYTES + BYTES_FOR_EACH * all.len();
        let mut total = 0_usize;
        roots.sort_on(|&root| sizes[root]);
        let is_refused = |&mut root: &mut usize| {
            total = total.saturating_add(sizes[root]);
            total > allowed || self.heights[root] > DEPTH
        };
        let refused: Vec<usize> = roots.extract_if(.., is_refused).collect();
        roots.sort_unstable();
        let &worst = refused.last()?;
        let span = all[worst].links.first().map_or_else(|| all[worst].file.first_line(), |link| link.span);
        let defect = match self.heights[worst] > DEPTH {
            true => Defect::over_limit("kustomizations within each other", DEPTH, span),
            false => Defect::over_limit("MiB of resources in all builds", allowed >> 20, span),
        };
        Some((refused, defect))
    }
}
