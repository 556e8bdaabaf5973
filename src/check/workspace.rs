//! The loaded inputs of a run, and the installs that they describe.

use rayon::prelude::*;
use time::OffsetDateTime;

use crate::infer::{Install, Terms};
use crate::load::ansible::ExtraVariables;
use crate::load::group::Grouping;
use crate::load::{self, Loaded};
use crate::policy::needs;
use crate::settings::Stated;
use crate::source::{File, Sources};

#[derive(Debug)]
pub struct Options {
    /// From the command line, which overrides the settings.
    pub stated: Stated,
    pub now: OffsetDateTime,
    pub variables: ExtraVariables,
}

pub struct Workspace<'a> {
    pub sources: &'a Sources,
    pub loaded: Loaded,
    pub options: Options,
}

impl<'a> Workspace<'a> {
    pub fn load(sources: &'a Sources, files: Vec<&'a File>, options: Options) -> Self {
        Self { sources, loaded: load::load(sources, files, &options.variables), options }
    }

    pub fn grouping(&self) -> Grouping<'_> {
        let mut grouping = Grouping::default();
        grouping.add_discovered(self.sources, &self.loaded.documents.iter().collect::<Vec<_>>());
        grouping
    }

    /// One for each group, in the same order.
    pub fn installs<'w>(&'w self, grouping: &Grouping<'w>) -> Vec<Install<'w>> {
        let install = |group| {
            let terms = Terms {
                stated: self.options.stated.clone(),
                now: self.options.now,
                needs: needs::BUILT_IN.iter().collect(),
            };
            Install::new(self.sources, group, terms)
        };
        grouping.groups.par_iter().map(install).collect()
    }
}
