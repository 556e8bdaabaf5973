//! What `lineinfile`, `blockinfile` and `replace` do to a text.

use regex::Regex;

use super::run::Unseen;
use crate::expand::jinja::{self, OrUnknown, Outcome, Value, Work};
use crate::expand::traced::Traced;
use crate::formats::inventory::spells_true;
use crate::source::Span;

/// Names the hole for what an edit that is not known to be made would write.
pub const EDITED: &str = "edited_by_later_tasks";

/// A task's arguments, worked out.
pub struct Edit<'e> {
    pub module: &'e str,
    pub arguments: Value,
    pub at: Span,
}

/// Without their line feeds.
type Lines = Vec<Traced>;

impl Edit<'_> {
    fn get(&self, names: &[&str]) -> Option<Value> {
        names
            .iter()
            .find_map(|name| self.arguments.get(name))
            .filter(|it| !matches!(it, Value::None) && !it.is_omitted())
    }

    fn text(&self, names: &[&str]) -> Option<Traced> {
        self.get(names).map(|value| value.string(self.at))
    }

    fn word(&self, name: &str) -> Outcome<Option<String>> {
        self.get(&[name]).map(|value| value.key()).transpose()
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.word(name).is_ok_and(|word| word.is_some_and(|word| spells_true(&word)))
    }

    fn pattern(&self) -> Outcome<Option<String>> {
        let literal = self.word("search_string")?.map(|text| regex::escape(&text));
        Ok(self.word("regexp")?.or(self.word("regex")?).or(literal))
    }

    /// The pattern of the line that new ones go beside, and whether they go after it.
    fn anchor(&self) -> Outcome<Option<(String, bool)>> {
        let after = self.word("insertafter")?.filter(|after| after != "EOF").map(|after| (after, true));
        Ok(after.or(self.word("insertbefore")?.map(|before| (before, false))))
    }

    fn removes(&self) -> bool {
        self.word("state").is_ok_and(|state| state.as_deref() == Some("absent"))
    }

    /// Where it may put lines, if it may put any.
    pub fn reach(&self) -> Option<Unseen> {
        (!self.removes()).then_some(if matches!(self.anchor(), Ok(None)) { Unseen::AtTheEnd } else { Unseen::Anywhere })
    }

    /// That machine is taken out when the install is under way.
    pub fn removes_bootstrap(&self) -> bool {
        let names_it = |name: &&str| self.text(&[name]).is_some_and(|text| text.as_str().contains("bootstrap"));
        let comments_out =
            self.text(&["line", "replace"]).is_some_and(|new| new.as_str().trim().starts_with('#') || new.is_empty());
        (self.removes() || comments_out) && ["regexp", "search_string", "line", "marker"].iter().any(names_it)
    }

    /// Whether what it writes means the same at the end of a file whose other lines are not known.
    pub fn stands_alone(&self) -> bool {
        let is_plain = |line: Traced| !line.as_str().starts_with([' ', '\t']) && !line.as_str().contains([';', '{']);
        self.module != "replace"
            && !self.removes()
            && !self.is_set("backrefs")
            && matches!(self.anchor(), Ok(None))
            && (matches!(self.pattern(), Ok(None)) || self.text(&["line", "value"]).is_some_and(is_plain))
    }

    /// `is_whole` is false for a fragment, in whose unknown part a line may be found that is not found here.
    pub fn apply(&self, text: &Traced, is_whole: bool, work: &mut Work<'_, '_>) -> Outcome<Traced> {
        work.spend(text.weight() / 4)?;
        jinja::room_for(text.len())?;
        self.word("state")?;
        if self.module == "replace" {
            return self.replace(text, work);
        }
        let mut lines = lines_of(text);
        let may_append = is_whole || self.stands_alone();
        if self.module == "lineinfile" {
            self.line(&mut lines, may_append, work)?;
        } else {
            self.block(&mut lines, may_append, work)?;
        }
        lines.push(Traced::default());
        Ok(Traced::join(&lines, &Traced::plain("\n")))
    }

    /// For an edit that may or may not be made: the text with a hole for each value that it would replace.
    pub fn blurred(&self, text: &Traced, work: &mut Work<'_, '_>) -> Outcome<Traced> {
        let regex = work.regex(&self.pattern()?.filter(|_| !self.removes()).or_unknown()?)?;
        work.spend(text.weight() / 4)?;
        let hole = Traced::hole(EDITED, self.at);
        let blur = |line: Traced| match line.as_str().split_once(": ") {
            _ if !regex.is_match(line.as_str()) => line,
            Some((key, _)) => Traced::join([&line.part(key), &hole], &Traced::plain(": ")),
            None => {
                Traced::join([&line.slice(0..line.len() - line.as_str().trim_start().len()), &hole], &Traced::default())
            }
        };
        let lines: Lines = text.as_str().split('\n').map(|line| blur(text.part(line))).collect();
        Ok(Traced::join(&lines, &Traced::plain("\n")))
    }

    fn matching(&self, lines: &Lines, regex: &Regex) -> Option<usize> {
        let fits = |line: &Traced| regex.is_match(line.as_str());
        if self.is_set("firstmatch") { lines.iter().position(fits) } else { lines.iter().rposition(fits) }
    }

    fn insertion(&self, lines: &Lines, may_append: bool, work: &mut Work<'_, '_>) -> Outcome<usize> {
        let found = match self.anchor()? {
            Some((pattern, _)) if pattern == "BOF" => Some(0),
            Some((pattern, _)) if pattern.contains("(?m)") => return Err(jinja::beyond_us(())),
            Some((pattern, is_after)) => {
                self.matching(lines, &work.regex(&pattern)?).map(|at| at + usize::from(is_after))
            }
            None => None,
        };
        found.or(may_append.then_some(lines.len())).or_unknown()
    }

    fn line(&self, lines: &mut Lines, may_append: bool, work: &mut Work<'_, '_>) -> Outcome<()> {
        let regex = self.pattern()?.map(|pattern| work.regex(&pattern)).transpose()?;
        let new = self.text(&["line", "value"]).unwrap_or_default();
        let new = new.part(new.as_str().strip_suffix('\n').unwrap_or(new.as_str()));
        let is_same = |line: &Traced| line.as_str() == new.as_str();
        if self.removes() {
            lines.retain(|line| !regex.as_ref().map_or_else(|| is_same(line), |regex| regex.is_match(line.as_str())));
        } else if let Some((regex, at)) = regex.and_then(|regex| self.matching(lines, &regex).map(|at| (regex, at))) {
            let found = regex.captures(lines[at].as_str()).or_unknown()?;
            lines[at] = if self.is_set("backrefs") { jinja::filled_in(&new, &found, &lines[at])? } else { new };
        } else if !self.is_set("backrefs") && (new.is_unknown() || !lines.iter().any(is_same)) {
            lines.insert(self.insertion(lines, may_append, work)?, new);
        }
        Ok(())
    }

    fn block(&self, lines: &mut Lines, may_append: bool, work: &mut Work<'_, '_>) -> Outcome<()> {
        let marker =
            self.text(&["marker"]).map_or("# {mark} ANSIBLE MANAGED BLOCK".into(), |it| it.as_str().to_owned());
        let mark = |name, default: &str| {
            self.word(name)
                .map(|word| Traced::written(marker.replace("{mark}", word.as_deref().unwrap_or(default)), self.at))
        };
        let (begin, end) = (mark("marker_begin", "BEGIN")?, mark("marker_end", "END")?);
        let place_of = |mark: &Traced| lines.iter().rposition(|line| line.as_str() == mark.as_str());
        let range = match place_of(&begin).zip(place_of(&end)).filter(|_| !begin.is_unknown()) {
            Some((first, last)) => first.min(last)..first.max(last) + 1,
            None if self.removes() => return Ok(()),
            None => self.insertion(lines, may_append, work).map(|at| at..at)?,
        };
        let block = self.text(&["block", "content"]).filter(|block| !block.is_empty() && !self.removes());
        lines.splice(range, block.map(|block| [vec![begin], lines_of(&block), vec![end]].concat()).unwrap_or_default());
        Ok(())
    }

    fn replace(&self, text: &Traced, work: &mut Work<'_, '_>) -> Outcome<Traced> {
        let (after, before) = (self.word("after")?.unwrap_or_default(), self.word("before")?.unwrap_or_default());
        let lazily = if after.is_empty() || before.is_empty() { "" } else { "?" };
        let found = work.regex(&format!("(?s){after}(?P<section>.*{lazily}){before}"))?.captures(text.as_str());
        let Some(section) = found.and_then(|found| Some(found.name("section")?.range())) else {
            return Ok(text.clone());
        };
        let regex = work.regex(&format!("(?m){}", self.pattern()?.or_unknown()?))?;
        let mut out = text.slice(0..section.start);
        out.push(&jinja::substitute(
            &regex,
            &text.slice(section.clone()),
            &self.text(&["replace"]).unwrap_or_default(),
        )?);
        out.push(&text.slice(section.end..text.len()));
        Ok(out)
    }
}

fn lines_of(text: &Traced) -> Lines {
    text.as_str().split_terminator('\n').map(|line| text.part(line)).collect()
}
