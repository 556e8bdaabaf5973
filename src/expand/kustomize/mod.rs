//! Kustomize.

use super::expander::{Expander, Expansion, Inputs};

pub struct Kustomize;

impl Expander for Kustomize {
    fn expand<'a>(&self, _: &Inputs<'_, 'a>) -> Expansion<'a> {
        Expansion::default()
    }
}
