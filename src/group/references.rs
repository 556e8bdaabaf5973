//! Certificates and keys that another file names. They go wherever that file goes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::anchors::{Anchor, Member};
use super::clues::Clues;
use super::placement::Evidence;
use crate::source::FileId;

pub(super) struct Referred<'c, 'a>(FxHashMap<FileId, &'c Clues<'a>>);

impl<'c, 'a> Referred<'c, 'a> {
    pub fn among(documents: &[&'c Clues<'a>]) -> Self {
        let named: FxHashSet<FileId> = documents.iter().flat_map(|clues| clues.references()).collect();
        let is_referred = |clues: &&&Clues<'a>| {
            named.contains(&clues.file.id) && clues.cluster().is_none() && clues.references().next().is_none()
        };
        Self(documents.iter().filter(is_referred).map(|&clues| (clues.file.id, clues)).collect())
    }

    pub fn holds(&self, document: &Clues<'a>) -> bool {
        self.0.get(&document.file.id).is_some_and(|referred| referred.id == document.id)
    }

    pub fn add_to(&self, anchor: &mut Anchor<'c, 'a>) {
        let mut seen = FxHashSet::default();
        for referrer in anchor.documents().collect::<Vec<_>>() {
            let new = referrer.references().filter(|&file| seen.insert(file)).filter_map(|file| self.0.get(&file));
            let member = |&clues| Member { clues, reason: Evidence::Reference(&referrer.file.path).into() };
            anchor.members.extend(new.map(member));
        }
    }
}
