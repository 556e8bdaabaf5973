//! Follows the variables of an sh or csh script through its commands.

use rustc_hash::{FxHashMap, FxHashSet};

use super::commands::{self, Command};
use super::parse::parse;
use super::variables::{Assignment, Variables, is_name};
use super::word::{self, Context, Parameter, Piece, is_assignment};
use crate::source::{File, placeholder};

/// Bytes that `$name` may expand to in one file, since `a=$a$a` doubles them on every line.
const EXPANDED_BYTES: usize = 4 << 20;

struct Reader<'a> {
    file: &'a File,
    variables: Variables<'a>,
    /// Indices into the assignments.
    current: FxHashMap<String, usize>,
    exported: FxHashSet<String>,
    exports_all: bool,
    is_conditional: bool,
    budget: usize,
}

pub(super) fn read(file: &File) -> Variables<'_> {
    let script = match parse(file, &file.text, false) {
        Ok(script) => script,
        Err(defect) => return Variables { over_limit: Some(defect), ..Variables::default() },
    };
    let mut reader = Reader {
        file,
        variables: Variables::default(),
        current: FxHashMap::default(),
        exported: FxHashSet::default(),
        exports_all: false,
        is_conditional: false,
        budget: EXPANDED_BYTES,
    };
    commands::of(&script.body).iter().for_each(|command| reader.command(command));
    for assignment in &mut reader.variables.assignments {
        assignment.is_exported = reader.exported.contains(&assignment.name);
    }
    Variables { unclosed: script.unclosed, has_other_syntax: script.has_other_syntax, ..reader.variables }
}

impl<'a> Reader<'a> {
    fn command(&mut self, command: &Command<'a>) {
        self.is_conditional = command.is_conditional;
        // Assignments before a command hold for that command alone.
        let Some(first) = command.words.iter().position(|word| !is_assignment(word)) else {
            // In `a=1 b=$a` the first takes effect at once; after `export` it does not.
            return command.words.chunks(1).for_each(|word| self.declare(word, false));
        };
        let arguments = &command.words[first + 1..];
        let has_flag = |flag: char| arguments.iter().any(|word| word.starts_with('-') && word.contains(flag));
        match (command.words[first], arguments) {
            ("export", _) if has_flag('n') => arguments.iter().for_each(|name| _ = self.exported.remove(*name)),
            ("export", _) => self.declare(arguments, true),
            ("declare" | "typeset" | "readonly", _) => self.declare(arguments, has_flag('x')),
            ("setenv", &[name, value, ..]) => {
                let text = self.expand(value);
                self.assign(word::unquoted(name), value, text, true);
            }
            ("unset" | "unsetenv", _) => {
                arguments.iter().flat_map(|name| names(word::unquoted(name))).for_each(|name| self.unset(&name));
            }
            ("set", _) if arguments.iter().any(|word| matches!(*word, "-a" | "allexport")) => self.exports_all = true,
            ("printf", &["-v", name, ..]) | ("read", &[.., name]) => {
                self.assign(word::unquoted(name), name, placeholder::unrendered(name), false);
            }
            (program, _) => self.variables.commands.push(program),
        }
    }

    fn expand(&mut self, word: &str) -> String {
        let expand = |part: word::Part<'_>| match part.piece {
            Piece::Text => part.written.replace("\r\n", "\n"),
            Piece::Parameter(Parameter { name, prefix: "", subscript: None, operator, .. })
                if is_name(name) && matches!(operator, "" | ":-" | ":=") =>
            {
                (self.value_of(name))
                    .filter(|value| operator.is_empty() || !value.is_empty())
                    .unwrap_or_else(|| placeholder::unrendered(name))
            }
            _ => placeholder::unrendered("expansion"),
        };
        word::parts(word, Context::Bare).into_iter().map(expand).collect()
    }

    fn value_of(&mut self, name: &str) -> Option<String> {
        let assignment = &self.variables.assignments[*self.current.get(name)?];
        let value = if assignment.is_unset { "" } else { &assignment.text.value };
        self.budget = self.budget.checked_sub(value.len())?;
        Some(value.to_owned())
    }

    /// Each word is `name`, `name=value` or `name+=value`.
    fn declare(&mut self, words: &[&str], exports: bool) {
        let texts: Vec<String> = words.iter().map(|word| self.expand(word)).collect();
        for (&word, text) in words.iter().zip(texts) {
            let Some((target, value)) = text.split_once('=') else {
                self.exported.extend(names(&text).into_iter().filter(|_| exports));
                continue;
            };
            let written = word.split_once('=').map_or(word, |(name, written)| {
                // The quotes of `"name=value"` are not the value's.
                if name.starts_with(['"', '\'']) { written.trim_end_matches(['"', '\'']) } else { written }
            });
            for name in names(target.trim_end_matches('+')) {
                let text = match (written.starts_with('('), target.ends_with('+')) {
                    (true, _) => placeholder::unrendered("array"),
                    (_, true) => self.value_of(&name).unwrap_or_else(|| placeholder::unrendered(&name)) + value,
                    _ => value.to_owned(),
                };
                self.assign(&name, written, text, exports);
            }
        }
    }

    fn assign(&mut self, name: &str, written: &str, text: String, exports: bool) {
        if exports || self.exports_all {
            self.exported.insert(name.to_owned());
        }
        self.current.insert(name.to_owned(), self.variables.assignments.len());
        let assignment = Assignment::plain(name, self.file.span_of(written).holding(text));
        self.variables.assignments.push(Assignment { is_conditional: self.is_conditional, ..assignment });
    }

    fn unset(&mut self, name: &str) {
        let Some(&index) = self.current.get(name) else { return };
        if self.is_conditional {
            self.variables.assignments[index].is_conditional = true;
        } else {
            self.variables.assignments[index].is_unset = true;
            self.exported.remove(name);
        }
    }
}

/// The variables that a word names: `a`, or `{http,https}_proxy`.
fn names(word: &str) -> Vec<String> {
    const MOST: usize = 8;
    let braces = word.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
    let (before, (choices, after)) = braces.unwrap_or((word, ("", "")));
    choices.split(',').take(MOST).map(|choice| [before, choice, after].concat()).filter(|name| is_name(name)).collect()
}
