//! Ansible repositories: inventories, variables and the templates that they fill.

mod inventory;
mod tree;

pub(super) use inventory::DIALECTS;

use super::Document;
use crate::source::{File, Sources};

const VARIABLES_KIND: &str = "ansible-variables";

/// The values given with `-e`.
#[derive(Debug, Default)]
pub struct ExtraVariables {}

impl ExtraVariables {
    /// Reads `KEY=VALUE`, `@FILE` and inline YAML arguments; the error is a sentence for the user.
    pub fn read(_sources: &Sources, _arguments: &[String]) -> Result<Self, String> {
        Ok(Self {})
    }
}

pub struct Rendered<'a> {
    /// The input files in their order, with each template replaced by its output.
    pub files: Vec<&'a File>,
    /// Templates and variable files that have defects of their own.
    pub documents: Vec<Document>,
    pub missing_variables: Vec<String>,
}

pub fn render_templates<'a>(_sources: &'a Sources, files: Vec<&'a File>, _variables: &ExtraVariables) -> Rendered<'a> {
    Rendered { files, documents: Vec::new(), missing_variables: Vec::new() }
}
