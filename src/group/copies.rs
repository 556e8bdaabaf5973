//! Backups, which are known by their names and folders.

use rustc_hash::{FxHashMap, FxHashSet};

use super::clues::Clues;
use crate::formats::head::plain_name;
use crate::source::folders::under;
use crate::source::{parallel, sorted};

const BACKUP_FOLDERS: [&str; 8] = ["old", "bak", "backup", "backups", "archive", "archived", "tmp", "orig"];

/// A document that is not checked, and the one that is used in its place.
pub(super) struct PassedOver<'c, 'a> {
    pub unused: &'c Clues<'a>,
    pub used: &'c Clues<'a>,
}

/// Sets aside each file that is a copy of another by its name or folder. A copy that is alone stays.
pub(super) fn set_aside<'c, 'a>(all: &'c [Clues<'a>]) -> (Vec<&'c Clues<'a>>, Vec<PassedOver<'c, 'a>>) {
    let identity = |clues: &'c Clues<'a>| {
        // A standby's configuration often lies in a folder called `backup`.
        let is_standby = !clues.facts().floating_addresses.is_empty();
        let folders = clues.file.folder().split('/').filter(|folder| is_standby || !BACKUP_FOLDERS.contains(folder));
        (
            folders.filter(|folder| !folder.is_empty()).collect::<Vec<_>>(),
            plain_name(clues.file.name()),
            clues.document.kind(),
        )
    };
    let identities: Vec<_> = parallel::map(all, identity);
    let mut originals = FxHashMap::<_, &Clues<'a>>::default();
    for (identity, clues) in identities.iter().zip(all) {
        // A file without a variant may be a copy of any variant's.
        for variant in [None, clues.variant()] {
            let original = originals.entry((identity, variant)).or_insert(clues);
            if clues.file.path.len() < original.file.path.len() {
                *original = clues;
            }
        }
    }
    let (mut kept, mut copies) = (Vec::new(), Vec::new());
    for (identity, clues) in identities.iter().zip(all) {
        match originals[&(identity, clues.variant())] {
            used if used.file.path == clues.file.path => kept.push(clues),
            used => copies.push(PassedOver { unused: clues, used }),
        }
    }
    let shelved = shelved_with(&copies, &kept);
    let ids: FxHashSet<_> = shelved.iter().map(|passed| passed.unused.id).collect();
    kept.retain(|clues| !ids.contains(&clues.id));
    copies.extend(shelved);
    (kept, copies)
}

/// What else lies in a backup folder that is known to hold copies, if a file outside it does the same job.
fn shelved_with<'c, 'a>(copies: &[PassedOver<'c, 'a>], kept: &[&'c Clues<'a>]) -> Vec<PassedOver<'c, 'a>> {
    let shelf = |PassedOver { unused, used }: &PassedOver<'c, 'a>| {
        let folder = unused.file.folder();
        let (above, name) = folder.rsplit_once('/').unwrap_or(("", folder));
        (BACKUP_FOLDERS.contains(&name) && used.file.folder() == above).then_some((folder, above))
    };
    let shelves: Vec<_> = sorted(copies.iter().filter_map(shelf));
    let mut shelved = Vec::new();
    for (folder, above) in shelves {
        let inside = under(kept, folder, |clues| &clues.file.path);
        let outside = under(kept, above, |clues| &clues.file.path)
            .iter()
            .filter(|clues| !clues.file.path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/')));
        let mut by_kind = FxHashMap::default();
        for &used in outside {
            for &(_, kind) in &used.document.files {
                by_kind.entry((kind, used.variant())).or_insert(used);
            }
        }
        let unused = inside.iter().filter(|clues| clues.facts().floating_addresses.is_empty());
        let passed = |&unused: &&'c Clues<'a>| {
            Some(PassedOver { unused, used: by_kind.get(&(unused.document.kind(), unused.variant()))? })
        };
        shelved.extend(unused.filter_map(passed));
    }
    shelved
}
