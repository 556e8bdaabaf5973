//! Assignments in shell scripts, environment files and systemd units. Nothing is ever executed.

mod script;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use crate::source::{File, Maybe, Span, Spanned, placeholder, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// sh or csh, with quoting and `$name` expansion.
    Script,
    /// `NAME=value` to the end of the line, unexpanded, as pam_env and `EnvironmentFile=` read it.
    Environment,
    /// The `Environment=` lines of a systemd unit.
    Unit,
}

#[derive(Debug, Default)]
pub struct Variables<'a> {
    /// In the order of the file.
    pub assignments: Vec<Assignment>,
    /// The first word of every other command.
    pub commands: Vec<&'a str>,
    /// A quote that is never closed; nothing after it was read.
    pub unclosed: Option<Span>,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    /// Unquoted and expanded, with `‹name›` for what only running the file would tell. The span is
    /// that of the value as written, quotes included.
    pub text: Spanned<String>,
    /// Programs that are started after the whole file has run inherit it.
    pub is_exported: bool,
    /// It stands in a branch, a loop or a function.
    pub is_conditional: bool,
    /// A later line unsets it.
    pub is_unset: bool,
}

impl Assignment {
    pub fn value(&self) -> Maybe<String> {
        self.text.clone().map(|text| (!placeholder::is_marked(&text)).then_some(text))
    }

    /// Whether typographic quotes stand around the value, or around the whole assignment.
    pub fn has_smart_quotes(&self) -> bool {
        self.text.value.starts_with(words::is_smart_quote) || self.text.value.ends_with(words::is_smart_quote)
    }

    fn plain(name: &str, text: Spanned<String>) -> Self {
        Self { name: name.to_owned(), text, is_exported: true, is_conditional: false, is_unset: false }
    }
}

impl Variables<'_> {
    /// The last assignment to each variable that is still set at the end, in the order of the file.
    pub fn in_force(&self) -> Vec<&Assignment> {
        let mut seen = FxHashSet::default();
        let last = self.assignments.iter().rev().filter(|assignment| seen.insert(assignment.name.as_str()));
        let mut last: Vec<&Assignment> = last.filter(|assignment| !assignment.is_unset).collect();
        last.reverse();
        last
    }
}

pub fn read(file: &File, syntax: Syntax) -> Variables<'_> {
    match syntax {
        Syntax::Script => script::read(file),
        Syntax::Environment => environment(file),
        Syntax::Unit => unit(file),
    }
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| !c.is_ascii_digit()) && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Trimmed lines that are no comments; one that ends in a backslash runs on into the next.
fn logical_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut lines = text.split_inclusive('\n');
    let mut at = 0;
    let joined = std::iter::from_fn(move || {
        let start = at;
        for line in lines.by_ref() {
            at += line.len();
            if !line.trim_ascii_end().ends_with('\\') || line.starts_with(['#', ';']) {
                break;
            }
        }
        (at > start).then(|| text[start..at].trim_ascii())
    });
    joined.filter(|line| !line.starts_with(['#', ';']))
}

fn unquoted(written: &str, joint: &str) -> String {
    let inner = ['"', '\''].iter().find_map(|&quote| written.strip_prefix(quote)?.strip_suffix(quote));
    inner.unwrap_or(written).replace("\\\r\n", joint).replace("\\\n", joint)
}

fn environment(file: &File) -> Variables<'_> {
    let assignments = logical_lines(&file.text).filter_map(|line| {
        let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
        let (name, value) = (name.trim_ascii(), value.split(" #").next().unwrap_or(value).trim_ascii());
        is_name(name).then(|| Assignment::plain(name, file.span_of(value).holding(unquoted(value, ""))))
    });
    Variables { assignments: assignments.collect(), ..Variables::default() }
}

fn unit(file: &File) -> Variables<'_> {
    let mut variables = Variables::default();
    for line in logical_lines(&file.text) {
        let Some((_, list)) = line.split_once('=').filter(|(key, _)| key.trim_ascii() == "Environment") else {
            continue;
        };
        if list.is_empty() {
            variables.assignments.clear();
        }
        let mut quote = None;
        let separates = |c: char| {
            match (quote, c) {
                (None, '"' | '\'') => quote = Some(c),
                (Some(open), _) if open == c => quote = None,
                _ => {}
            }
            quote.is_none() && c.is_ascii_whitespace()
        };
        for word in list.split(separates) {
            let inner = ['"', '\''].iter().find_map(|&quote| word.strip_prefix(quote)?.strip_suffix(quote));
            // Such an assignment is kept with its closing mark, so that the mistake can be named.
            let pasted = word.strip_prefix(words::is_smart_quote).filter(|rest| rest.ends_with(words::is_smart_quote));
            if let Some((name, value)) =
                inner.or(pasted).unwrap_or(word).split_once('=').filter(|(name, _)| is_name(name))
            {
                let text = unquoted(value, " ").replace("%%", "%");
                variables.assignments.push(Assignment::plain(name, file.span_of(value).holding(text)));
            }
        }
    }
    variables
}
