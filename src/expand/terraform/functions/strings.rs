//! Functions of strings. Those that only move text about keep its places, and its holes.

use regex::{Captures, Regex, RegexBuilder};

use super::call::{Answer, Call};
use crate::expand::terraform::evaluator::Evaluator;
use crate::expand::terraform::values::{self, Evaluated, Failure, boolean};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::placeholder;

/// What it costs to compile a regular expression.
const PATTERN_STEPS: usize = 2_000;

impl Evaluator<'_, '_> {
    pub(super) fn on_strings(&mut self, call: Call<'_>) -> Answer {
        let part = |cut: &dyn Fn(&str) -> &str| call.text(0).map(|text| Value::from(text.part(cut(text.as_str()))));
        Ok(Some(match call.name {
            "join" => {
                let lists = (1..call.arguments.len()).map(|index| call.list(index)).collect::<Evaluated<Vec<_>>>()?;
                self.spend(
                    lists.iter().copied().flatten().filter_map(Value::text).map(Traced::footprint).sum::<usize>() / 4,
                    call.at,
                )?;
                let items =
                    lists.into_iter().flatten().map(|item| self.shown(item).cloned()).collect::<Evaluated<Vec<_>>>()?;
                self.room_for_text(items.len().saturating_mul(call.text(0)?.len()), call.at)?;
                Traced::join(&items, &Traced::plain(call.text(0)?.as_str())).into()
            }
            "split" => {
                let (separator, text) = (call.known(0)?, call.text(1)?);
                let parts = call.known(1)?.split(separator).filter(|part| !(separator.is_empty() && part.is_empty()));
                self.room_for_items(parts.clone().count(), call.at)?;
                parts.map(|part| Value::from(text.part(part))).collect()
            }
            "lower" | "upper" => {
                let text = call.text(0)?;
                let changed =
                    if call.name == "lower" { text.as_str().to_lowercase() } else { text.as_str().to_uppercase() };
                if changed == text.as_str() { call.value(0)?.clone() } else { call.computed(changed).into() }
            }
            "title" => {
                let words = call.known(0)?.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
                let letters = words
                    .flat_map(|word| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)));
                call.computed(letters.collect::<String>()).into()
            }
            "strrev" => call.computed(call.known(0)?.chars().rev().collect::<String>()).into(),
            "trimspace" => part(&str::trim)?,
            "chomp" => part(&|text| text.trim_end_matches(['\r', '\n']))?,
            "trim" | "trimprefix" | "trimsuffix" => {
                let cut = call.known(1)?;
                part(&|text| match call.name {
                    "trim" => text.trim_matches(|c| cut.contains(c)),
                    "trimprefix" => text.strip_prefix(cut).unwrap_or(text),
                    _ => text.strip_suffix(cut).unwrap_or(text),
                })?
            }
            "basename" => part(&|path| path.trim_end_matches('/').rsplit('/').next().unwrap_or(path))?,
            "dirname" => call.computed(call.known(0)?.rsplit_once('/').map_or(".", |(folder, _)| folder)).into(),
            // Paths are looked for from the root module's folder, wherever that is.
            "abspath" | "pathexpand" => call.value(0)?.clone(),
            "substr" => {
                let (text, offset, length) = (call.known(0)?, call.whole_number(1)?, call.whole_number(2)?);
                let skipped = if offset < 0 {
                    text.chars().count().saturating_sub(offset.unsigned_abs() as usize)
                } else {
                    offset as usize
                };
                let bytes = |text: &str, count: usize| text.chars().take(count).map(char::len_utf8).sum::<usize>();
                let rest = &text[bytes(text, skipped)..];
                call.text(0)?.part(&rest[..bytes(rest, usize::try_from(length).unwrap_or(usize::MAX))]).into()
            }
            "startswith" => boolean(call.known(0)?.starts_with(call.known(1)?)),
            "endswith" => boolean(call.known(0)?.ends_with(call.known(1)?)),
            "strcontains" => boolean(call.known(0)?.contains(call.known(1)?)),
            "indent" => {
                let (margin, text) = (call.size(0)?, call.text(1)?);
                self.room_for_text(margin.saturating_mul(text.as_str().lines().count() + 1), call.at)?;
                self.at_most(margin, u16::MAX.into(), "blanks in one margin", call.at)?;
                text.indented(margin).into()
            }
            "replace" => self.replace(call)?.into(),
            "regex" | "regexall" => {
                let (pattern, text) = (self.pattern(call.known(0)?, call)?, call.text(1)?);
                let mut found = Vec::new();
                for groups in
                    pattern.captures_iter(call.known(1)?).take(if call.name == "regex" { 1 } else { usize::MAX })
                {
                    self.room_for_items(groups.len(), call.at)?;
                    found.push(matched(&pattern, &groups, text));
                }
                if call.name == "regex" { found.pop().ok_or(Failure::Invalid)? } else { found.into_iter().collect() }
            }
            _ => return Ok(None),
        }))
    }

    fn pattern(&mut self, pattern: &str, call: Call<'_>) -> Evaluated<Regex> {
        self.spend(PATTERN_STEPS, call.at)?;
        let built = RegexBuilder::new(pattern).size_limit(1 << 20).build();
        built.map_err(|_| Failure::Unknown(Traced::hole(call.name, call.at)))
    }

    fn replace(&mut self, call: Call<'_>) -> Evaluated<Traced> {
        let (text, old, new) = (call.text(0)?, call.known(1)?, call.text(2)?);
        let pattern = old.strip_prefix('/').and_then(|old| old.strip_suffix('/'));
        let (mut out, mut done) = (Traced::default(), 0);
        let mut put = |this: &mut Self, range: std::ops::Range<usize>, new: &Traced| {
            this.room_for_text(out.len(), call.at)?;
            this.spend(new.footprint() / 4 + 16, call.at)?;
            out.push(&text.slice(done..range.start));
            out.push(new);
            done = range.end;
            Ok(())
        };
        if let Some(pattern) = pattern {
            for groups in self.pattern(pattern, call)?.captures_iter(values::known(call.value(0)?)?) {
                let (mut expanded, range) = (String::new(), groups.get_match().range());
                self.room_for_text(new.as_str().matches('$').count().saturating_mul(range.len()), call.at)?;
                groups.expand(new.as_str(), &mut expanded);
                put(self, range, &call.computed(expanded))?;
            }
        } else {
            let holes: Vec<_> = placeholder::holes(text.as_str()).map(|hole| hole.as_bytes().as_ptr_range()).collect();
            for (start, found) in text.as_str().match_indices(old) {
                let before = holes.partition_point(|hole| hole.end <= found.as_ptr());
                if holes.get(before).is_none_or(|hole| !hole.contains(&found.as_ptr())) {
                    put(self, start..start + found.len(), new)?;
                }
            }
        }
        out.push(&text.slice(done..text.len()));
        Ok(out)
    }
}

/// The match, a list of its groups, or a map of those that have names.
fn matched(pattern: &Regex, groups: &Captures<'_>, text: &Traced) -> Value {
    let part = |group: Option<regex::Match<'_>>| group.map_or(Value::Null, |group| text.slice(group.range()).into());
    let mut names = pattern.capture_names().flatten().peekable();
    match groups.len() {
        1 => part(groups.get(0)),
        _ if names.peek().is_some() => names.map(|name| (Traced::plain(name), part(groups.name(name)))).collect(),
        _ => groups.iter().skip(1).map(part).collect(),
    }
}
