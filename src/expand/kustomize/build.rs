//! What a kustomization has gathered so far.

use super::catalog::Catalog;
use super::resource::{Piece, Resource, Role};
use super::values::{get_mut, hole, word};
use crate::expand::budget::Budget;
use crate::expand::value::Value;
use crate::finding::{Defect, Effect};
use crate::source::{File, Span, placeholder};

/// What patches and replacements may copy within one kustomization.
pub(super) const COPIED_BYTES: usize = 4 << 20;
const STEPS_OF_A_VISIT: usize = 4;

#[derive(Default)]
pub(super) struct Build<'a> {
    pub pieces: Vec<Piece<'a>>,
    /// It may have resources that we cannot see.
    pub is_open: bool,
    /// The files of `configurations`, its bases' too.
    pub configurations: Vec<&'a File>,
    pub vars: Vec<Value>,
    /// The OpenAPI document that says how lists are merged. It is null if it cannot be read.
    pub schema: Option<Value>,
    /// Only those of this kustomization and its components.
    pub defects: Vec<Defect>,
    pub patch_files: Vec<&'a File>,
    pub budget: Budget,
    /// What is left of [`COPIED_BYTES`].
    pub room: usize,
    /// Some resource got a new name, which references may have to follow.
    pub has_renamed: bool,
}

impl<'a> Build<'a> {
    /// Parses what has not been, so that a build without transformers parses nothing.
    pub fn open(&mut self, catalog: &Catalog<'_, 'a>) {
        for piece in self.pieces.iter_mut().filter(|piece| piece.resources.is_none() && piece.role != Role::Sealed) {
            let is_resource = |value: &Value| {
                !word(value, "kind").is_empty() && !placeholder::is_unrendered(word(value, "metadata.name"))
            };
            let documents = catalog.documents(piece.source).ok();
            self.is_open |= !documents.as_ref().is_some_and(|documents| documents.iter().all(is_resource));
            piece.resources = documents.map(|documents| documents.iter().cloned().map(Resource::new).collect());
        }
    }

    pub fn resources(&self) -> impl Iterator<Item = &Resource<'a>> {
        self.pieces.iter().filter(|piece| piece.role != Role::Sealed).flat_map(|piece| &piece.resources).flatten()
    }

    /// Each call counts against the budget. Once that is spent there are none.
    pub fn resources_mut(&mut self) -> impl Iterator<Item = &mut Resource<'a>> {
        let count = if self.budget.is_spent() { 0 } else { self.pieces.len() };
        let pieces = self.pieces[..count].iter_mut().filter(|piece| piece.role != Role::Sealed);
        pieces.flat_map(|piece| &mut piece.resources).flatten().inspect(|_| self.budget.spend(STEPS_OF_A_VISIT))
    }

    /// Takes out those that a patch has deleted.
    pub fn sweep(&mut self) {
        let lists = self.pieces.iter_mut().flat_map(|piece| &mut piece.resources);
        lists.for_each(|resources| resources.retain(|resource| !matches!(resource.value, Value::Null)));
    }

    /// Something at `at` changes these resources, and we cannot tell how.
    pub fn forget(&mut self, what: &str, at: Span, is_meant: impl Fn(&Resource<'_>) -> bool) {
        self.resources_mut().filter(|resource| is_meant(resource)).for_each(|resource| forget(resource, what, at));
    }

    /// Records why `kustomize build` fails. That is proved only if all of the build is known.
    pub fn fail(&mut self, defect: Defect) {
        let is_doubtful = self.is_open && defect.effect == Effect::Refused;
        self.defects.push(if is_doubtful { defect.with_effect(Effect::Suspect) } else { defect });
    }
}

pub(super) fn too_large(at: Span) -> Defect {
    Defect::over_limit("MiB of values copied by patches and replacements", COPIED_BYTES >> 20, at)
}

pub(super) fn forget(resource: &mut Resource<'_>, what: &str, at: Span) {
    if let Some(spec) = get_mut(&mut resource.value, "spec") {
        *spec = hole(what, at);
    }
}
