//! `$name` and `${name…}`.

use super::braces::{Chunk, Kind};
use super::machine::Machine;
use super::patterns;
use super::state::Value;
use super::text::{self, ROOT, absolute};
use crate::expand::traced::Traced;
use crate::formats::shell::word::{self, Context, Parameter};
use crate::source::{SortOn, Span, placeholder};

const MOST_ASKED: usize = 16;

/// What a parameter stands for.
enum Found {
    /// The script has not set it, and its user may have.
    Outside(String),
    Unset,
    One(Traced),
    Many(Vec<Traced>),
}

impl<'a> Machine<'_, 'a> {
    pub fn scalar(&mut self, name: &str) -> Traced {
        self.element(name, None)
    }

    pub fn element(&mut self, name: &str, key: Option<&Traced>) -> Traced {
        match self.look_up(name, key) {
            Found::One(text) => text,
            Found::Outside(name) => self.hole(&name),
            Found::Unset | Found::Many(_) => Traced::default(),
        }
    }

    fn look_up(&mut self, name: &str, key: Option<&Traced>) -> Found {
        let is_all = key.is_some_and(|key| matches!(key.as_str(), "@" | "*"));
        let Some(variable) = self.variable(name) else { return self.special(name) };
        let one = |text: Option<&Traced>| text.map_or(Found::Unset, |text| Found::One(text.clone()));
        match (&variable.value, key) {
            (value, None) => one(value.first()),
            (value, _) if is_all => Found::Many(value.entries().into_iter().map(|(_, text)| text.clone()).collect()),
            (Value::Text(text), _) if text::is_hole(text) => one(Some(text)),
            (Value::Map(map), Some(key)) if !key.is_unknown() => one(map.get(key.as_str()).map(|(_, value)| value)),
            (value, Some(key)) => match (self.calculate(key).and_then(|at| at.0), value) {
                (Some(at), Value::List(items)) if !items.values().take(MOST_ASKED).any(text::is_hole) => {
                    let last = items.keys().next_back().copied().unwrap_or_default();
                    one(items.get(&if at < 0 { last.saturating_add(at + 1) } else { at }))
                }
                (Some(at), Value::List(items)) if items.contains_key(&at) => one(items.get(&at)),
                (Some(at), Value::Text(_) | Value::Unset) => one(value.first().filter(|_| at == 0)),
                _ => Found::One(self.hole(name)),
            },
        }
    }

    /// A name that is no variable of the script's.
    fn special(&mut self, name: &str) -> Found {
        let known = |text: String| Found::One(Traced::plain(text));
        match (name, name.parse::<usize>(), self.state.arguments.as_deref()) {
            (_, Ok(0), _) => known(absolute(ROOT, &self.script.path)),
            ("BASH_SOURCE", ..) => known(absolute(ROOT, &self.file.path)),
            ("PWD", ..) => known(self.state.folder.to_string()),
            ("IFS", ..) => known(self.separators()),
            ("?", ..) if let Some(status) = self.state.status => known(status.to_string()),
            ("#", _, Some(arguments)) if !arguments.iter().any(text::is_hole) => known(arguments.len().to_string()),
            ("@" | "*", _, Some(arguments)) => Found::Many(arguments.clone()),
            (_, Ok(at), Some(arguments)) => arguments.get(at - 1).cloned().map_or(Found::Unset, Found::One),
            (_, Ok(at), None) => Found::Outside(format!("argument_{at}")),
            ("@" | "*", ..) => Found::Outside("arguments".to_owned()),
            ("?" | "#" | "$" | "!" | "-", ..) => Found::One(self.hole("number")),
            ("RANDOM" | "SECONDS" | "LINENO" | "UID" | "EUID" | "HOME" | "USER" | "PATH" | "HOSTNAME", ..) => {
                Found::One(self.hole(name))
            }
            // A list that grows from nothing.
            _ if self.assigning == Some(name) && !self.loops.is_empty() => Found::Unset,
            _ => {
                self.record.lacked.insert(name.to_owned());
                Found::Outside(name.to_owned())
            }
        }
    }

    fn find(&mut self, parameter: Parameter<'a>) -> Found {
        let Parameter { prefix, name, subscript, operator, .. } = parameter;
        let key = subscript.map(|subscript| self.text(subscript));
        let found = self.look_up(name, key.as_ref());
        match (prefix, found) {
            ("!", _) if operator == "@" && parameter.operand.is_empty() => {
                let mut names: Vec<_> =
                    self.state.variables.keys().filter(|own| own.starts_with(name)).cloned().collect();
                names.sort_with(Ord::cmp);
                self.spend(self.state.variables.len() / 8);
                Found::Many(names.into_iter().map(Traced::plain).collect())
            }
            ("!" | "#", Found::Many(items)) if items.len() == 1 && items.iter().any(text::is_hole) => {
                Found::One(self.hole(name))
            }
            ("!", Found::Many(_)) => {
                let variable = self.variable(name).unwrap_or_default();
                Found::Many(variable.value.entries().into_iter().map(|(key, _)| key).collect())
            }
            ("!", Found::One(target)) => match word::parameter(target.as_str()) {
                Some(inner) if !target.is_unknown() => {
                    let key = inner.subscript.map(|key| target.part(key));
                    let found = self.look_up(inner.name, key.as_ref());
                    self.note(inner.name, &found);
                    found
                }
                _ => Found::One(self.hole(name)),
            },
            ("#", Found::Many(items)) if !items.iter().any(text::is_hole) => {
                Found::One(Traced::computed(items.len().to_string(), self.at, items.last()))
            }
            ("#", Found::One(text)) if !text.is_unknown() => {
                Found::One(Traced::plain(text.as_str().chars().count().to_string()))
            }
            ("#", Found::Unset) => Found::One(Traced::plain("0")),
            ("!" | "#", _) => Found::One(self.hole(name)),
            (_, found) => found,
        }
    }

    /// Tells the condition that is being worked out which variables it found wanting.
    fn note(&mut self, name: &str, found: &Found) {
        let wanting = match found {
            Found::Outside(name) => name,
            Found::One(text) if text.is_empty() => name,
            Found::One(text) => placeholder::hole(text.as_str()).unwrap_or_default(),
            Found::Unset | Found::Many(_) => "",
        };
        let is_known =
            matches!(found, Found::One(text) if !text.is_empty() && self.state.variables.contains_key(wanting));
        if !wanting.is_empty() && !is_known && self.guard.unset.len() < MOST_ASKED {
            self.guard.unset.push(wanting.to_owned());
        }
    }

    pub fn parameter(&mut self, parameter: Parameter<'a>, span: Span, kind: Kind) -> Vec<Chunk> {
        let Parameter { name, operator, operand, .. } = parameter;
        let found = self.find(parameter);
        self.note(name, &found);
        let one = |text| vec![Chunk { text, kind }];
        let is_set = match &found {
            Found::Outside(_) => None,
            Found::Unset => Some(false),
            Found::One(text) if operator.starts_with(':') => text::is_empty(text).map(|is_empty| !is_empty),
            Found::One(_) => Some(true),
            Found::Many(items) => Some(!items.is_empty()),
        };
        let is_outside = matches!(found, Found::Outside(_));
        let has_default = !word::unquoted(operand).is_empty();
        match operator.strip_prefix(':').unwrap_or(operator) {
            "-" | "=" if is_set == Some(false) || (is_outside && has_default) => {
                let chunks = self.operand(operand, kind);
                if operator.ends_with('=') {
                    self.set(
                        name,
                        Value::Text(Traced::join(chunks.iter().map(|chunk| &chunk.text), &Traced::default())),
                    );
                }
                return chunks;
            }
            "+" if is_set == Some(true) => return self.operand(operand, kind),
            "+" if is_set == Some(false) => return one(Traced::default()),
            "+" => return one(Traced::hole(name, span)),
            "?" if is_set == Some(false) => {
                self.record.lacked.insert(name.to_owned());
                self.set(name, Value::Text(Traced::hole(name, span)));
                return one(Traced::hole(name, span));
            }
            _ => {}
        }
        let items = match found {
            Found::Outside(name) => return one(Traced::hole(&name, span)),
            Found::Unset => return one(Traced::default()),
            Found::One(text) => {
                return one(self.transformed(text, parameter, span).unwrap_or_else(|| Traced::hole(name, span)));
            }
            Found::Many(mut items) if operator == ":" => {
                if parameter.subscript.is_none() {
                    items.insert(0, Traced::default());
                }
                self.window(operand, items.len()).map(|range| items[range].to_vec())
            }
            Found::Many(items) => items.into_iter().map(|item| self.transformed(item, parameter, span)).collect(),
        };
        let items = items.unwrap_or_else(|| vec![Traced::hole(name, span)]);
        if kind == Kind::Quoted && parameter.subscript.unwrap_or(name) == "*" {
            return one(Traced::join(&items, &Traced::plain(self.separators().chars().take(1).collect::<String>())));
        }
        let boundary = || Chunk { text: Traced::plain(" "), kind: Kind::Boundary };
        items.into_iter().flat_map(|text| [boundary(), Chunk { text, kind }]).skip(1).collect()
    }

    fn operand(&mut self, operand: &'a str, kind: Kind) -> Vec<Chunk> {
        let mut chunks =
            self.chunks(operand, if kind == Kind::Quoted { Context::Quoted } else { Context::Bare }, false);
        chunks.iter_mut().filter(|chunk| chunk.kind == Kind::Bare).for_each(|chunk| chunk.kind = Kind::Loose);
        if chunks.is_empty() { vec![Chunk { text: Traced::default(), kind }] } else { chunks }
    }

    /// What `offset:length` picks of so many items.
    fn window(&mut self, operand: &'a str, count: usize) -> Option<std::ops::Range<usize>> {
        let colon = word::find(operand, |byte| byte == b':');
        let mut number = |text: &'a str| text::number(&self.arithmetic(text));
        let place = |at: i64, from: usize| {
            if at < 0 {
                count.saturating_sub(at.unsigned_abs() as usize)
            } else {
                from.saturating_add(at as usize).min(count)
            }
        };
        let start = place(number(&operand[..colon.unwrap_or(operand.len())])?, 0);
        let end = match colon {
            Some(colon) => place(number(&operand[colon + 1..])?, start),
            None => count,
        };
        Some(start..end.max(start))
    }

    fn transformed(&mut self, text: Traced, parameter: Parameter<'a>, span: Span) -> Option<Traced> {
        let (operator, operand, whole) = (parameter.operator, parameter.operand, text.as_str());
        let cuts = || (0..=whole.len()).filter(|&at| whole.is_char_boundary(at));
        match operator {
            "#" | "##" | "%" | "%%" => {
                let pattern = self.pattern(operand);
                // Of a path with holes, the last part is still known, and so is a plain ending.
                let is_safe = matches!((operator, pattern.as_str()), ("##", "*/") | ("%", "/*")) && whole.contains('/')
                    || (operator.starts_with('%') && !patterns::has_wildcard(&pattern) && !whole.ends_with('›'));
                ((is_safe || !text.is_unknown()) && !placeholder::is_unrendered(&pattern)).then_some(())?;
                self.spend(whole.len() * whole.len() * (1 + pattern.len() / 8) / 512).then_some(())?;
                let is_prefix = operator.starts_with('#');
                let fits =
                    |&at: &usize| patterns::matches(&pattern, if is_prefix { &whole[..at] } else { &whole[at..] });
                let cut = if matches!(operator, "#" | "%%") { cuts().find(fits) } else { cuts().rfind(fits) };
                Some(cut.map_or(text.clone(), |at| text.slice(if is_prefix { at..whole.len() } else { 0..at })))
            }
            "/" | "//" | "/#" | "/%" => self.replaced(&text, operator, operand, span),
            ":" | "^" | "^^" | "," | ",," | "@" if text.is_unknown() => None,
            ":" => {
                let cuts: Vec<usize> = cuts().collect();
                self.window(operand, cuts.len() - 1).map(|range| text.slice(cuts[range.start]..cuts[range.end]))
            }
            "^" | "^^" | "," | ",," => {
                let (head, rest) =
                    whole.split_at(if operator.len() == 1 { whole.ceil_char_boundary(1) } else { whole.len() });
                let head = if operator.starts_with('^') { head.to_uppercase() } else { head.to_lowercase() };
                Some(Traced::computed(head + rest, span, [&text]))
            }
            "@" if parameter.prefix.is_empty() => None,
            _ => Some(text),
        }
    }

    fn replaced(&mut self, text: &Traced, operator: &str, operand: &'a str, span: Span) -> Option<Traced> {
        let slash = word::find(operand, |byte| byte == b'/');
        let pattern = self.pattern(&operand[..slash.unwrap_or(operand.len())]);
        let new = slash.map(|at| self.text(&operand[at + 1..])).unwrap_or_default();
        let (whole, mut result, mut done, mut at) = (text.as_str(), Traced::default(), 0, 0);
        (!placeholder::is_unrendered(&pattern) && !text::is_hole(text)).then_some(())?;
        while at <= whole.len() && !(operator == "/#" && at > 0) {
            // Without a star, a match is no longer than the pattern.
            let reach = if pattern.contains('*') || operator == "/%" {
                whole.len()
            } else {
                whole.len().min(at + 4 * pattern.len())
            };
            self.spend((reach - at) * if pattern.contains('*') { 1 + (reach - at) / 16 } else { 1 } / 64)
                .then_some(())?;
            let shortest = match operator {
                "/%" => whole.len(),
                "/#" => 0,
                _ => at + 1,
            };
            let fits = |&end: &usize| whole.is_char_boundary(end) && patterns::matches(&pattern, &whole[at..end]);
            let end = (shortest..=reach).rfind(fits);
            let Some(end) = end.filter(|&end| !text::splits_hole(whole, at) && !text::splits_hole(whole, end)) else {
                at = if at < whole.len() { whole.ceil_char_boundary(at + 1) } else { at + 1 };
                continue;
            };
            self.spend(new.cost()).then_some(())?;
            result.push(&text.slice(done..at));
            result.push(&new.clone().shown_by(text.slice(at..end).place().unwrap_or(span)));
            (done, at) = (end, end);
            if operator != "//" {
                break;
            }
        }
        result.push(&text.slice(done..whole.len()));
        Some(result)
    }
}
