//! Rewrites a template so that every expression reports what it read, and so that any tag or
//! block can be replaced by a marker. Jinja itself has no notion of a value that is not known.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Failure;
use super::words::{self, mentions, split_at_word};
use crate::source::{limits, placeholder};

const BLOCKS: [&str; 7] = ["if", "for", "macro", "call", "filter", "with", "block"];
/// In one tag. minijinja recurses once for each.
const OPERATORS: usize = 1_000;
/// In the blocks that are open at once. minijinja recurses for each of these too.
const BRANCHES: usize = 250;
const TAGS: usize = 10_000;

pub struct Tag<'s> {
    pub range: Range<usize>,
    /// Such as `if`; empty for `{{ }}`.
    pub keyword: &'s str,
    pub rest: &'s str,
    /// The first and last tags of the block that it opens, continues or closes.
    block: (usize, usize),
}

pub struct Tags<'s> {
    source: &'s str,
    pub list: Vec<Tag<'s>>,
    /// Names that the template itself binds.
    pub locals: FxHashSet<&'s str>,
    /// Tags that cannot be worked out, each with what to call its value.
    unknown: FxHashMap<usize, String>,
}

#[derive(Default)]
pub struct Rewritten {
    pub text: String,
    /// Where each piece begins in the text, where it came from, and its tag unless it is copied text.
    pieces: Vec<(usize, Range<usize>, Option<usize>)>,
}

impl Rewritten {
    /// The place in the template, and the tag, behind a part of the rewritten text.
    pub fn source_of(&self, range: Range<usize>) -> (Range<usize>, Option<usize>) {
        let index = self.pieces.partition_point(|piece| piece.0 <= range.start).saturating_sub(1);
        match self.pieces.get(index) {
            Some((start, from, None)) => (from.start + range.start - start..from.start + range.end - start, None),
            Some((_, from, tag)) => (from.clone(), *tag),
            None => (0..0, None),
        }
    }

    fn push(&mut self, text: &str, from: Range<usize>, tag: Option<usize>) {
        self.pieces.push((self.text.len(), from, tag));
        self.text.push_str(text);
    }
}

impl<'s> Tag<'s> {
    fn opens_block(&self) -> bool {
        BLOCKS.contains(&self.keyword) || (self.keyword == "set" && !self.rest.contains('='))
    }

    fn binds(&self) -> impl Iterator<Item = &'s str> + use<'s> {
        words::names(match self.keyword {
            "for" => split_at_word(self.rest, "in").0,
            "set" | "with" => self.rest.split('=').next().unwrap_or_default(),
            "macro" | "import" | "from" => self.rest,
            _ => "",
        })
    }

    /// The lists and mappings that it changes in place.
    pub fn changes(&self) -> impl Iterator<Item = &'s str> + use<'s> {
        let rest = self.rest;
        let calls = [".append(", ".extend(", ".update(", ".insert(", ".pop(", ".remove(", ".setdefault("];
        calls.into_iter().filter_map(move |call| words::names(rest.split_once(call)?.0).last())
    }
}

impl<'s> Tags<'s> {
    pub fn scan(source: &'s str) -> Result<Self, Failure> {
        let (mut list, mut open, mut at) = (Vec::<Tag<'s>>::new(), Vec::<usize>::new(), 0);
        // For each `elif` of an open block, the first tag of that block.
        let mut branches = Vec::new();
        while let Some(start) = source[at..].find('{').map(|found| at + found) {
            let close = match source.as_bytes().get(start + 1) {
                Some(b'{') => "}}",
                Some(b'%') => "%}",
                Some(b'#') => "#}",
                _ => {
                    at = start + 1;
                    continue;
                }
            };
            let inside = &source[start + 2..];
            let end = if close == "#}" {
                inside.find(close)
            } else {
                words::find_outside(inside, |rest| rest.starts_with(close))
            };
            let why = || format!("`{}` is never closed by `{close}`", &source[start..start + 2]);
            let end = end.ok_or_else(|| Failure::Malformed { range: start..start + 2, why: why() })?;
            at = start + end + 4;
            let inside = inside[..end].strip_prefix(['-', '+']).unwrap_or(&inside[..end]);
            let inside = inside.strip_suffix(['-', '+']).unwrap_or(inside).trim();
            let length =
                if close == "%}" { inside.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(inside.len()) } else { 0 };
            let (keyword, rest) = inside.split_at(length);
            if keyword == "raw" {
                at = source[at..].find("endraw").map_or(source.len(), |found| at + found);
            }
            if close == "#}" || keyword == "raw" {
                continue;
            }
            if rest.len() > OPERATORS && words::operators(rest) > OPERATORS {
                return Err(Failure::OverLimit {
                    range: start..start + 2,
                    what: "operators in one tag",
                    limit: OPERATORS,
                });
            }
            let index = list.len();
            let mut tag = Tag { range: start..at, keyword, rest: rest.trim(), block: (index, index) };
            if tag.opens_block() {
                open.push(index);
            } else if matches!(keyword, "elif" | "else") || keyword.starts_with("end") {
                let fits = |&first: &usize| keyword.strip_prefix("end").is_none_or(|name| name == list[first].keyword);
                let Some(first) = open.last().copied().filter(fits) else {
                    let why = match open.last() {
                        Some(&first) => format!("`{keyword}` stands where `end{}` is needed", list[first].keyword),
                        None => format!("`{keyword}` belongs to no block"),
                    };
                    return Err(Failure::Malformed { range: tag.range, why });
                };
                tag.block.0 = first;
                if keyword.starts_with("end") {
                    list[first].block.1 = index;
                    open.pop();
                    branches.retain(|&block| block != first);
                } else if keyword == "elif" {
                    branches.push(first);
                }
            }
            let bounds = [
                (open.len(), "nested blocks", limits::NESTING),
                (branches.len(), "`elif` branches", BRANCHES),
                (index + 1, "tags in one template", TAGS),
            ];
            if let Some((_, what, limit)) = bounds.into_iter().find(|(count, _, limit)| count > limit) {
                return Err(Failure::OverLimit { range: tag.range, what, limit });
            }
            list.push(tag);
        }
        if let Some(tag) = open.last().map(|&first| &list[first]) {
            return Err(Failure::Malformed {
                range: tag.range.clone(),
                why: format!("`{0}` has no `end{0}`", tag.keyword),
            });
        }
        let locals = list.iter().flat_map(Tag::binds).collect();
        Ok(Self { source, list, locals, unknown: FxHashMap::default() })
    }

    /// Gives up on a tag with its whole block, and on every tag that uses what those set.
    /// False if that had already been done.
    pub fn give_up(&mut self, tag: usize, name: &str) -> bool {
        let before = self.unknown.len();
        let (mut waiting, mut lost) = (vec![tag], FxHashSet::default());
        while let Some(tag) = waiting.pop() {
            let first = self.list[tag].block.0;
            if self.unknown.contains_key(&first) {
                continue;
            }
            self.unknown.insert(first, name.to_owned());
            let block = &self.list[first..=self.list[first].block.1];
            // What a loop sets stays inside it, unless it is part of a namespace.
            let outlives = |tag: &&Tag<'_>| {
                let is_field = tag.rest.split('=').next().is_some_and(|target| target.contains('.'));
                tag.keyword != "for" && (block[0].keyword != "for" || is_field)
            };
            let set = block.iter().filter(outlives).flat_map(Tag::binds).chain(block.iter().flat_map(Tag::changes));
            for local in set.filter(|&local| local != "_" && lost.insert(local)) {
                waiting.extend((0..self.list.len()).filter(|&other| mentions(self.list[other].rest, local)));
            }
        }
        self.unknown.len() > before
    }

    /// A marker for whole lines of YAML takes their shape, so that the rest still parses.
    pub fn rewrite(&self, is_yaml: bool) -> Rewritten {
        let (mut out, mut at, mut index) = (Rewritten::default(), 0, 0);
        while let Some(tag) = self.list.get(index) {
            out.push(&self.source[at..tag.range.start], at..tag.range.start, None);
            let last = if self.unknown.contains_key(&index) { tag.block.1 } else { index };
            at = self.list[last].range.end;
            let mark = |at: usize| Some(&self.source[at..=at]).filter(|mark| matches!(*mark, "-" | "+")).unwrap_or("");
            let mark = |at: usize| if self.source.as_bytes()[at].is_ascii() { mark(at) } else { "" };
            let (left, right) = (mark(tag.range.start + 2), mark(at - 3));
            let text = match (self.unknown.get(&index), tag.keyword) {
                (Some(name), "") => format!("{{{{{left} '{}' {right}}}}}", placeholder::unrendered(name)),
                (Some(name), _) => {
                    let marker = self.marker(index, &placeholder::unrendered(name), is_yaml);
                    format!("{{%{left} if true %}}{marker}{{% endif {right}%}}")
                }
                (None, "") => format!("{{{{{left} {} {right}}}}}", self.watched("_show", index, tag.rest)),
                (None, _) => format!("{{%{left} {} {right}%}}", self.statement(index)),
            };
            out.push(&text, tag.range.clone(), Some(index));
            index = last + 1;
        }
        out.push(&self.source[at..], at..self.source.len(), None);
        out
    }

    fn marker(&self, first: usize, marker: &str, is_yaml: bool) -> String {
        let block = &self.list[first..=self.list[first].block.1];
        let between = || block.windows(2).map(|pair| &self.source[pair[0].range.end..pair[1].range.start]);
        let prints = block.iter().any(|tag| matches!(tag.keyword, "" | "include") && tag.changes().next().is_none())
            || between().any(|text| !text.trim().is_empty());
        if matches!(block[0].keyword, "set" | "macro") || !prints {
            return String::new();
        }
        let body = &self.source[block[0].range.start..block[block.len() - 1].range.end];
        if block[0].keyword != "include" && !body.contains('\n') {
            return marker.to_owned();
        }
        let before = self.source[..block[0].range.start].rsplit('\n').next().unwrap_or_default();
        if !before.trim().is_empty() {
            let ends_line = between().next_back().is_some_and(|text| text.trim_end_matches(' ').ends_with('\n'));
            return if ends_line { format!("{marker}\n") } else { marker.to_owned() };
        }
        let is_text = |line: &&str| {
            !line.trim().is_empty() && !line.trim_start().starts_with("{%") && !line.trim_start().starts_with('#')
        };
        let line = body.lines().find(is_text).unwrap_or_default();
        let indent = &line[..line.len() - line.trim_start().len()];
        match line.trim() {
            text if is_yaml && text.starts_with('-') => format!("{indent}- {marker}\n"),
            text if is_yaml && (text.contains(": ") || text.ends_with(':')) => format!("{indent}{marker}: {marker}\n"),
            _ => format!("{indent}{marker}\n"),
        }
    }

    fn statement(&self, index: usize) -> String {
        let Tag { keyword, rest, .. } = self.list[index];
        match (keyword, rest.split_once('=')) {
            ("if" | "elif", _) => format!("{keyword} {}", self.watched("_decide", index, rest.trim_end_matches(':'))),
            ("set", Some((target, value))) => format!("set {target} = {}", self.watched("_keep", index, value)),
            ("do", _) => format!("set _ = {}", self.watched("_keep", index, rest)),
            ("for", _) => {
                let (targets, after) = split_at_word(rest, "in");
                let (items, filter) = split_at_word(after.unwrap_or_default().trim_end_matches(':'), "if");
                let filter = filter.map(|filter| format!(" if {}", self.watched("_decide", index, filter)));
                format!("for {targets} in {}{}", self.watched("_keep", index, items), filter.unwrap_or_default())
            }
            // These would evaluate expressions unwatched, so they are made to fail and are given up on.
            ("with" | "include" | "import" | "from" | "extends", _) => "unsupported".to_owned(),
            _ => format!("{keyword} {rest}"),
        }
    }

    /// Locals are passed along, since reading one leaves no trace.
    fn watched(&self, function: &str, index: usize, expression: &str) -> String {
        let locals = words::names(expression).filter(|name| self.locals.contains(name));
        let locals: String = locals.flat_map(|local| [", ", local]).collect();
        let (guards, expression) = (words::guards(expression), words::translated(expression));
        format!("{function}(_begin({index}, {guards}{locals}), ({expression}))")
    }
}
