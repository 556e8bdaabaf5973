//! Secrets.

use super::expander::{Expander, Expansion, Inputs};

pub struct Secrets;

impl Expander for Secrets {
    fn expand<'a>(&self, _: &Inputs<'_, 'a>) -> Expansion<'a> {
        Expansion::default()
    }
}
