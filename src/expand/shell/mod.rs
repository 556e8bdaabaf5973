//! Shell.

use super::expander::{Expander, Expansion, Inputs};

pub struct Shell;

impl Expander for Shell {
    fn expand<'a>(&self, _: &Inputs<'_, 'a>) -> Expansion<'a> {
        Expansion::default()
    }
}
