//! As much of sh and csh as it takes to follow their variables.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Assignment, Variables, is_name};
use crate::source::{File, placeholder};

/// Bytes that `$name` may expand to in one file, since `a=$a$a` doubles them on every line.
const EXPANDED_BYTES: usize = 4 << 20;

struct Word<'a> {
    written: &'a str,
    text: String,
}

struct Reader<'a> {
    file: &'a File,
    at: usize,
    variables: Variables<'a>,
    /// Indices into the assignments.
    current: FxHashMap<String, usize>,
    exported: FxHashSet<String>,
    exports_all: bool,
    /// The words of the command so far.
    words: Vec<Word<'a>>,
    /// The words that end the here-documents which begin on the next line.
    here_documents: Vec<String>,
    blocks: usize,
    subshells: usize,
    follows_test: bool,
    budget: usize,
}

pub(super) fn read(file: &File) -> Variables<'_> {
    let mut reader = Reader {
        file,
        at: 0,
        variables: Variables::default(),
        current: FxHashMap::default(),
        exported: FxHashSet::default(),
        exports_all: false,
        words: Vec::new(),
        here_documents: Vec::new(),
        blocks: 0,
        subshells: 0,
        follows_test: false,
        budget: EXPANDED_BYTES,
    };
    while let Some(next) = reader.rest().chars().next() {
        reader.step(next);
    }
    reader.end_command();
    for assignment in &mut reader.variables.assignments {
        assignment.is_exported = reader.exported.contains(&assignment.name);
    }
    reader.variables
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.file.text[self.at..]
    }

    fn take(&mut self, prefix: &str) -> bool {
        let is_there = self.rest().starts_with(prefix);
        self.at += if is_there { prefix.len() } else { 0 };
        is_there
    }

    fn next_char(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|c| self.at += c.len_utf8())
    }

    fn step(&mut self, next: char) {
        match next {
            '#' => self.at += self.rest().find('\n').unwrap_or(self.rest().len()),
            '\\' if self.take("\\\n") || self.take("\\\r\n") => {}
            '<' if self.take("<<<") => {}
            '<' if self.take("<<-") || self.take("<<") => {
                self.at += self.rest().len() - self.rest().trim_start_matches([' ', '\t']).len();
                // `1<<2` is arithmetic.
                let end = Some(self.word().text).filter(|end| end.starts_with(|c: char| !c.is_ascii_digit()));
                self.here_documents.extend(end);
            }
            ' ' | '\t' | '\r' | '<' | '>' => self.at += 1,
            '\n' | ';' | '&' | '|' | '(' | ')' => {
                self.end_command();
                self.follows_test = matches!(next, '&' | '|');
                self.at += 1;
                match next {
                    '(' => self.subshells += 1,
                    ')' => self.subshells = self.subshells.saturating_sub(1),
                    '\n' => self.skip_here_documents(),
                    _ => {}
                }
            }
            _ => {
                let word = self.word();
                match word.written {
                    _ if self.variables.unclosed.is_some() => {}
                    "{" => {
                        self.words.clear();
                        self.blocks += 1;
                    }
                    _ if !self.words.is_empty() => self.words.push(word),
                    "if" | "case" | "for" | "foreach" | "while" | "until" => self.blocks += 1,
                    "fi" | "endif" | "esac" | "done" | "end" | "}" => self.blocks = self.blocks.saturating_sub(1),
                    "then" | "else" | "elif" | "do" | "!" => {}
                    _ => self.words.push(word),
                }
            }
        }
    }

    fn skip_here_documents(&mut self) {
        for end in std::mem::take(&mut self.here_documents) {
            for line in self.rest().split_inclusive('\n') {
                self.at += line.len();
                if line.trim() == end {
                    break;
                }
            }
        }
    }

    fn word(&mut self) -> Word<'a> {
        let (start, mut text) = (self.at, String::new());
        let mut quote: Option<(char, usize)> = None;
        while let Some(next) = self.rest().chars().next() {
            let may_stand_in = next == '{' || (next == '<' && text.ends_with(['=', '/', ':', '@', ',', '.']));
            if let Some(range) = may_stand_in.then(|| placeholder::enclosed_at(&self.file.text, self.at)).flatten() {
                self.at = range.end;
                text.push_str(&self.file.text[range]);
                continue;
            } else if quote.is_none() && " \t\r\n;&|()<>".contains(next) {
                break;
            }
            self.at += next.len_utf8();
            match (quote.map(|(open, _)| open), next) {
                (Some(open), _) if open == next => quote = None,
                (Some('\''), _) => text.push(next),
                (None, '"' | '\'') => quote = Some((next, self.at - 1)),
                (_, '\\') if self.take("\n") || self.take("\r\n") => {}
                (Some(_), '\\') if !self.rest().starts_with(['$', '`', '"', '\\']) => text.push(next),
                (_, '\\') => text.extend(self.next_char()),
                (_, '`') => text.push_str(&self.skip_to('`', '`')),
                (_, '$') => text.push_str(&self.expansion()),
                _ => text.push(next),
            }
        }
        if let Some((_, opened)) = quote {
            self.variables.unclosed = Some(self.file.span(opened..opened + 1));
        }
        Word { written: &self.file.text[start..self.at], text }
    }

    /// Passes over something that only running it would tell, and gives its stand-in.
    fn skip_to(&mut self, open: char, close: char) -> String {
        let mut depth = 1_usize;
        while depth > 0 {
            match self.next_char() {
                None => break,
                Some('\\') => drop(self.next_char()),
                Some(c) if c == close => depth -= 1,
                Some(c) if c == open => depth += 1,
                Some(_) => {}
            }
        }
        placeholder::unrendered("command")
    }

    /// What follows a `$`.
    fn expansion(&mut self) -> String {
        if self.take("(") {
            return self.skip_to('(', ')');
        }
        let is_braced = self.take("{");
        let rest = self.rest();
        let (name, after) =
            rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len()));
        self.at += name.len();
        if is_braced {
            self.skip_to('{', '}');
        } else if name.is_empty() {
            let is_special = ["@", "*", "#", "?", "$", "!"].iter().any(|special| self.take(special));
            return if is_special { placeholder::unrendered("argument") } else { "$".to_owned() };
        }
        let is_whole = |value: &String| {
            !is_braced
                || after.starts_with('}')
                || (!value.is_empty() && (after.starts_with(":-") || after.starts_with(":=")))
        };
        self.value_of(name).filter(is_whole).unwrap_or_else(|| placeholder::unrendered(name))
    }

    fn value_of(&mut self, name: &str) -> Option<String> {
        // In `a=1 b=$a` the first takes effect at once; after `export` it does not.
        let is_bare = self.words.first().is_some_and(|first| first.written.contains('='));
        let mut earlier = self.words.iter().rev().take(16).filter(|_| is_bare);
        let value = earlier.find_map(|word| word.text.strip_prefix(name)?.strip_prefix('=')).or_else(|| {
            let assignment = &self.variables.assignments[*self.current.get(name)?];
            Some(if assignment.is_unset { "" } else { &assignment.text.value })
        })?;
        self.budget = self.budget.checked_sub(value.len())?;
        Some(value.to_owned())
    }

    fn is_conditional(&self) -> bool {
        self.blocks > 0 || self.subshells > 0 || self.follows_test
    }

    fn end_command(&mut self) {
        let words = std::mem::take(&mut self.words);
        let is_assignment =
            |word: &Word<'_>| word.written.split_once('=').is_some_and(|(name, _)| is_name(name.trim_end_matches('+')));
        // Assignments before a command hold for that command alone.
        let Some(first) = words.iter().position(|word| !is_assignment(word)) else {
            return words.iter().for_each(|word| self.declare(word, false));
        };
        let arguments = &words[first + 1..];
        let has_flag = |flag: char| arguments.iter().any(|word| word.text.starts_with('-') && word.text.contains(flag));
        match (words[first].written, arguments) {
            ("export", _) if has_flag('n') => arguments.iter().for_each(|word| _ = self.exported.remove(&word.text)),
            ("export", _) => arguments.iter().for_each(|word| self.declare(word, true)),
            ("declare" | "typeset" | "readonly", _) => {
                arguments.iter().for_each(|word| self.declare(word, has_flag('x')))
            }
            ("setenv", [name, value, ..]) => self.assign(&name.text, value.written, value.text.clone(), true),
            ("unset" | "unsetenv", _) => {
                arguments.iter().flat_map(|word| names(&word.text)).for_each(|name| self.unset(&name))
            }
            ("set", _) if arguments.iter().any(|word| matches!(word.written, "-a" | "allexport")) => {
                self.exports_all = true
            }
            ("printf", [flag, name, ..]) if flag.text == "-v" => self.forget(name),
            ("read", [.., name]) => self.forget(name),
            (command, _) => self.variables.commands.push(command),
        }
    }

    /// `name`, `name=value` or `name+=value`.
    fn declare(&mut self, word: &Word<'_>, exports: bool) {
        let Some((target, value)) = word.text.split_once('=') else {
            return self.exported.extend(names(&word.text).into_iter().filter(|_| exports));
        };
        let written = word.written.split_once('=').map_or(word.written, |(name, written)| {
            // The quotes of `"name=value"` are not the value's.
            if name.starts_with(['"', '\'']) { written.trim_end_matches(['"', '\'']) } else { written }
        });
        for name in names(target.trim_end_matches('+')) {
            let before =
                target.ends_with('+').then(|| self.value_of(&name).unwrap_or_else(|| placeholder::unrendered(&name)));
            self.assign(&name, written, before.unwrap_or_default() + value, exports);
        }
    }

    fn assign(&mut self, name: &str, written: &str, text: String, exports: bool) {
        if exports || self.exports_all {
            self.exported.insert(name.to_owned());
        }
        self.current.insert(name.to_owned(), self.variables.assignments.len());
        let assignment = Assignment::plain(name, self.file.span_of(written).holding(text));
        self.variables.assignments.push(Assignment { is_conditional: self.is_conditional(), ..assignment });
    }

    fn forget(&mut self, name: &Word<'_>) {
        self.assign(&name.text, name.written, placeholder::unrendered(&name.text), false);
    }

    fn unset(&mut self, name: &str) {
        let Some(&index) = self.current.get(name) else { return };
        if self.is_conditional() {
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
