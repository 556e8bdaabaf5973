//! Terraform.

use super::expander::{Expander, Expansion, Inputs};

pub struct Terraform;

impl Expander for Terraform {
    fn expand<'a>(&self, _: &Inputs<'_, 'a>) -> Expansion<'a> {
        Expansion::default()
    }
}
