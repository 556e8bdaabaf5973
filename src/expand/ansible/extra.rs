//! The variables of `-e`.

use std::path::Path;
use std::sync::Arc;

use super::jinja::{Binding, Bindings};
use crate::formats::inventory::{self as syntax, Assignment, Data, VariableFile};
use crate::load::discover;
use crate::source::{File, Sources};

#[derive(Debug, Default)]
pub struct ExtraVariables {
    pub(super) bindings: Arc<Bindings>,
    pub(super) assignments: Vec<Assignment>,
    /// One of the files is encrypted, so it may define anything.
    pub(super) is_partly_hidden: bool,
}

impl ExtraVariables {
    /// Reads `KEY=VALUE`, `@FILE` and inline YAML arguments; the error is a sentence for the user.
    pub fn read(sources: &Sources, arguments: &[String]) -> Result<Self, String> {
        let (mut variables, mut is_partly_hidden) = (Vec::new(), false);
        for argument in arguments {
            let file = match argument.strip_prefix('@') {
                Some(path) => discover::read_named(sources, Path::new(path))?,
                None => sources.add("--extra-vars".to_owned(), argument.clone().into_bytes()),
            };
            if !argument.starts_with(['@', '{', '[']) {
                variables.extend(pairs(file).ok_or("-e takes KEY=VALUE, @FILE or a YAML mapping in braces")?);
                continue;
            }
            match syntax::variable_file(file) {
                VariableFile::Read(read) => variables.extend(read),
                VariableFile::Encrypted => is_partly_hidden = true,
                VariableFile::Refused(defect) => {
                    return Err(format!("{}: {}", sources.place(defect.span()), defect.message));
                }
            }
        }
        Ok(Self { bindings: bindings(variables.clone()), assignments: variables, is_partly_hidden })
    }
}

/// Such values are always strings.
fn pairs(file: &File) -> Option<Vec<Assignment>> {
    let pair = |(word, range): (String, _)| {
        let ((key, value), span) = (word.split_once('=')?, file.span(range));
        let value = Data::text_at(value, span.part(key.len() + 1..file.text.len()));
        value.mark_secrets(key, file);
        Some((span.holding(key.to_owned()), value))
    };
    syntax::shell_words(&file.text)?.into_iter().map(pair).collect()
}

pub(super) fn bindings(variables: impl IntoIterator<Item = Assignment>) -> Arc<Bindings> {
    Arc::new(variables.into_iter().map(|(name, value)| (name.value, Binding::Written(value))).collect())
}
