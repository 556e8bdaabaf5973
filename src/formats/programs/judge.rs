//! What a word, or a way of writing, means for the version that runs.

use super::version::{Version, Versions};
use super::words::{Entry, Program, WordList};
use crate::finding::{Defect, Effect, Repair};
use crate::source::spelling::{self, and_list};
use crate::source::{Span, Spanned};

/// The codes of a program's defects that turn on its version.
pub struct Codes {
    pub removed: &'static str,
    pub recent: &'static str,
    pub unlisted: &'static str,
}

pub struct Judge {
    program: &'static Program,
    codes: &'static Codes,
    stated: Option<Version>,
    /// The first use of each word that the version may lack, with the version that removed or added it.
    removed: Vec<Dated>,
    recent: Vec<Dated>,
}

type Dated = (&'static str, Version, Span);

impl Judge {
    pub fn new(program: &'static Program, codes: &'static Codes, versions: &Versions) -> Self {
        let stated = versions.get(&program.name.to_ascii_lowercase()).copied();
        Self { program, codes, stated, removed: Vec::new(), recent: Vec::new() }
    }

    pub fn is_stated(&self) -> bool {
        self.stated.is_some()
    }

    /// Records the use of a word, in case only some versions know it.
    pub fn note(&mut self, entry: Entry, span: Span) {
        let removed = entry.removed.filter(|&removed| self.stated.is_none_or(|stated| stated >= removed));
        let added = entry.added.filter(|&added| added > self.stated.unwrap_or(self.program.assumed));
        let (list, version) = match (removed, added) {
            (Some(version), _) => (&mut self.removed, version),
            (None, Some(version)) => (&mut self.recent, version),
            (None, None) => return,
        };
        if list.iter().all(|&(seen, ..)| seen != entry.word) {
            list.push((entry.word, version, span));
        }
    }

    /// The defect of a word that `list` lacks. `what` is "keyword" or the like.
    pub fn unknown(&self, list: &WordList, word: Spanned<&str>, what: &str) -> Defect {
        let (Program { name, newest, has_modules, .. }, text) = (self.program, word.value);
        let message = format!("{name} has no {what} `{text}`");
        if let Some((_, meant)) = list.meant_by(text) {
            return Defect::of(list.code, message, word.span, format!("did you mean `{meant}`?"))
                .help(format!("{name} would not start."))
                .repair(Repair::Replace { span: word.span, text: meant.to_owned() });
        }
        let label = spelling::nearest(text, list.words()).map_or("unknown".into(), |it| format!("is it `{it}`?"));
        let could_be_new = text.starts_with(|first: char| first.is_ascii_lowercase())
            && text.ends_with(|last: char| last.is_ascii_alphanumeric())
            && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.'));
        // The newest series still gets words from the one after it.
        let is_complete = list.is_closed || (!has_modules && self.stated.is_some_and(|stated| stated < *newest));
        if is_complete || !could_be_new {
            let help = format!("{name} would not start. Correct it, or put a `#` before a comment.");
            return Defect::of(list.code, message, word.span, label).help(help);
        }
        let adder = if *has_modules { "a module or a later version" } else { "a later version" };
        Defect::of(self.codes.unlisted, format!("{name} up to {newest} has no {what} `{text}`"), word.span, label)
            .help(format!("Unless {adder} adds it, {name} would not start. Correct it, or put a `#` before a comment."))
    }

    /// For what is refused from a version on: an error or nothing, once the version is stated.
    pub fn refused_from(&self, version: Version, defect: Defect) -> Option<Defect> {
        self.settle(defect, |stated| stated >= version)
    }

    /// The same for what is refused until a version.
    pub fn refused_before(&self, version: Version, defect: Defect) -> Option<Defect> {
        self.settle(defect, |stated| stated < version)
    }

    fn settle(&self, defect: Defect, refuses: impl Fn(Version) -> bool) -> Option<Defect> {
        match self.stated {
            None => Some(defect),
            Some(stated) => refuses(stated).then(|| defect.with_effect(Effect::Refused)),
        }
    }

    /// One defect for the words that were removed, and one for those that are recent.
    pub fn into_defects(self) -> impl Iterator<Item = Defect> {
        let name = &self.program.name;
        let ask = || {
            format!(
                "Such a version would not start. State yours in preshift.toml: `programs.{} = \"{}\"`, for example.",
                name.to_ascii_lowercase(),
                self.program.assumed
            )
        };
        let gather = |code, words: &[Dated], age: &str, label: fn(Version) -> String, help: &dyn Fn() -> String| {
            let (&(_, version, span), others) = words.split_first()?;
            let list = and_list(words.iter().map(|(word, ..)| format!("`{word}`")));
            let (message, help) = match self.stated {
                Some(stated) => (format!("{name} {stated} does not know {list}"), help()),
                None => (format!("{age} versions of {name} refuse {list}"), ask()),
            };
            let defect = Defect::of(code, message, span, label(version)).help(help);
            Some(others.iter().fold(defect, |defect, &(_, version, span)| defect.label(span, label(version))))
        };
        let help = || format!("{name} would not start. Remove it, or write what its manual gives instead.");
        let removed = gather(self.codes.removed, &self.removed, "newer", |at| format!("refused from {at} on"), &help);
        let removed = removed.map(|defect| if self.is_stated() { defect.with_effect(Effect::Refused) } else { defect });
        // Makers and vendors copy new words into old series, so the number alone proves nothing.
        let help = || format!("Unless a patch release has added it, {name} would not start.");
        let recent = gather(self.codes.recent, &self.recent, "older", |at| format!("new in {at}"), &help);
        removed.into_iter().chain(recent)
    }
}
