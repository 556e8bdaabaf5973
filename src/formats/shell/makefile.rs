//! The lines of a Makefile. Every text is a slice of the file, with its references to variables as written.

pub enum Line<'a> {
    /// `operator` is `=`, `:=`, `?=`, `+=` or `!=`.
    Assignment {
        name: &'a str,
        operator: &'a str,
        value: &'a str,
        is_exported: bool,
    },
    /// Without names, it exports every variable.
    Export(&'a str),
    Include(&'a str),
    /// `ifeq`, `ifneq`, `ifdef` or `ifndef`, and the rest of the line. `continues` after `else`.
    If {
        keyword: &'a str,
        rest: &'a str,
        continues: bool,
    },
    Else,
    EndIf,
    Rule {
        targets: &'a str,
        prerequisites: &'a str,
    },
    Recipe(&'a str),
}

pub fn lines(text: &str) -> Vec<Line<'_>> {
    let (mut lines, mut rest, mut is_in_rule) = (Vec::new(), text, false);
    while !rest.is_empty() {
        let whole = next_line(&mut rest);
        if let Some(recipe) = whole.strip_prefix('\t').filter(|_| is_in_rule) {
            lines.push(Line::Recipe(recipe));
            continue;
        }
        let line = whole.split('#').next().unwrap_or(whole).trim_ascii();
        let (word, after) = first_word(line);
        lines.push(match word {
            "" => continue,
            "include" | "-include" | "sinclude" => Line::Include(after),
            "ifeq" | "ifneq" | "ifdef" | "ifndef" => Line::If { keyword: word, rest: after, continues: false },
            "else" if after.is_empty() => Line::Else,
            "else" => Line::If { keyword: first_word(after).0, rest: first_word(after).1, continues: true },
            "endif" => Line::EndIf,
            ".EXPORT_ALL_VARIABLES:" => Line::Export(""),
            "define" => {
                let end = if rest.starts_with("endef") { 0 } else { rest.find("\nendef").unwrap_or(rest.len()) };
                let value;
                (value, rest) = rest.split_at(end);
                Line::Assignment { name: first_word(after).0, operator: "=", value, is_exported: false }
            }
            _ => {
                let Some(read) = definition(if matches!(word, "export" | "override") { after } else { line }, word)
                else {
                    continue;
                };
                is_in_rule = matches!(read, Line::Rule { .. });
                read
            }
        });
    }
    lines
}

fn definition<'a>(line: &'a str, first: &str) -> Option<Line<'a>> {
    let is_exported = first == "export";
    let Some(at) = outside_references(line, |c| matches!(c, ':' | '=')) else {
        return is_exported.then_some(Line::Export(line));
    };
    let (before, from) = line.split_at(at);
    let Some(value) = from.trim_start_matches(':').strip_prefix('=') else {
        return Some(Line::Rule { targets: before, prerequisites: from.trim_start_matches(':') });
    };
    let name = before.trim_end_matches(['?', '+', '!']);
    let operator = &line[name.len()..line.len() - value.len()];
    Some(Line::Assignment { name: name.trim_ascii(), operator, value: value.trim_ascii(), is_exported })
}

/// A line, with those that a backslash joins to it.
fn next_line<'a>(rest: &mut &'a str) -> &'a str {
    let is_end = |&at: &usize| !rest[..at].trim_end_matches('\r').ends_with('\\');
    let end = memchr::memchr_iter(b'\n', rest.as_bytes()).find(is_end).map_or(rest.len(), |at| at + 1);
    let line;
    (line, *rest) = rest.split_at(end);
    line.trim_ascii_end()
}

pub fn first_word(line: &str) -> (&str, &str) {
    let (word, rest) = line.split_at(line.find([' ', '\t', '(']).unwrap_or(line.len()));
    (word, rest.trim_ascii_start())
}

/// The place of the first wanted character that lies in no `$(…)`.
pub fn outside_references(text: &str, is_wanted: impl Fn(char) -> bool) -> Option<usize> {
    let mut depth = 0_usize;
    text.find(|c| {
        let is_found = depth == 0 && is_wanted(c);
        depth = (depth + usize::from(matches!(c, '(' | '{'))).saturating_sub(usize::from(matches!(c, ')' | '}')));
        is_found
    })
}
