//! Helm.

use super::expander::{Expander, Expansion, Inputs};

pub struct Helm;

impl Expander for Helm {
    fn expand<'a>(&self, _: &Inputs<'_, 'a>) -> Expansion<'a> {
        Expansion::default()
    }
}
