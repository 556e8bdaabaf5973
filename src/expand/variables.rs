//! The variables of `-e`.

use crate::formats::inventory::{self as syntax, Assignment, Data, VariableFile};
use crate::source::{Error, File, Sources};

#[derive(Debug, Default)]
pub struct Variables {
    /// A later one beats an earlier one.
    pub(super) assignments: Vec<Assignment>,
    /// One of the files is encrypted, so it may define anything.
    pub(super) is_partly_hidden: bool,
}

impl Variables {
    /// Reads `KEY=VALUE`, `@FILE` and inline YAML arguments.
    pub fn read<'a>(
        sources: &'a Sources,
        arguments: &[String],
        open: impl Fn(&str) -> Result<&'a File, Error>,
    ) -> Result<Self, Error> {
        let mut variables = Self::default();
        for argument in arguments {
            let file = match argument.strip_prefix('@') {
                Some(path) => open(path)?,
                None => sources.add("--extra-vars".to_owned(), argument.clone().into_bytes()),
            };
            if !argument.starts_with(['@', '{', '[']) {
                variables
                    .assignments
                    .extend(pairs(file).ok_or("-e takes KEY=VALUE, @FILE or a YAML mapping in braces")?);
                continue;
            }
            match syntax::variable_file(file) {
                VariableFile::Read(read) => variables.assignments.extend(read),
                VariableFile::Encrypted => variables.is_partly_hidden = true,
                VariableFile::Refused(defect) => return Err(sources.error(defect.span(), defect.message)),
            }
        }
        Ok(variables)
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
