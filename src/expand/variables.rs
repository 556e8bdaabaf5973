//! The variables of `-e`.

use crate::formats::inventory::{self as syntax, Assignment, Data, VariableFile};
use crate::source::{Error, File, FileId, Sources};

#[derive(Debug, Default)]
pub struct Variables {
    /// A later one beats an earlier one.
    pub(super) assignments: Vec<Assignment>,
    /// One of the files is encrypted, so it may define anything.
    pub(super) is_partly_hidden: bool,
    /// In their order, for the engines that type values in their own way.
    pub(super) given: Vec<Given>,
}

#[derive(Debug)]
pub(super) enum Given {
    /// `KEY=VALUE`, as the place of this one among the assignments.
    Pair(usize),
    /// A mapping in YAML or JSON.
    Values(FileId),
    /// Lines of `NAME=VALUE`: a tfvars or an environment file.
    Settings(FileId),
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
                for pair in pairs(file).ok_or("-e takes KEY=VALUE, @FILE or a YAML mapping in braces")? {
                    variables.given.push(Given::Pair(variables.assignments.len()));
                    variables.assignments.push(pair);
                }
                continue;
            }
            if opens_with_assignment(file) {
                variables.given.push(Given::Settings(file.id));
                continue;
            }
            variables.given.push(Given::Values(file.id));
            match syntax::variable_file(file) {
                VariableFile::Read(read) => variables.assignments.extend(read),
                VariableFile::Encrypted => variables.is_partly_hidden = true,
                VariableFile::Refused(defect) => return Err(sources.error(defect.span(), defect.message)),
            }
        }
        Ok(variables)
    }
}

fn opens_with_assignment(file: &File) -> bool {
    let is_remark =
        |line: &&str| line.is_empty() || ["#", "//", "/*", "*", "set "].iter().any(|mark| line.starts_with(mark));
    let first = file.text.lines().map(str::trim).find(|line| !is_remark(line)).unwrap_or_default();
    let name = first.strip_prefix("export ").unwrap_or(first).split_once('=').map_or("", |(name, _)| name.trim());
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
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
