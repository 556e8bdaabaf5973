//! What HAProxy would say of a configuration, within bounds.

use std::ops::RangeInclusive;

use indexmap::IndexMap;

use crate::finding::{Defect, Effect, Merge};
use crate::formats::haproxy::{Word, keywords, values};
use crate::formats::programs::{Entry, Judge, Version, Versions, WordList};
use crate::site::balancer::Period;
use crate::source::{File, Span, limits, placeholder};

const REFUSED_FROM_1_6: [&str; 3] = ["haproxy/duplicate-section", "haproxy/extra-value", "haproxy/unclosed-quote"];

pub(super) struct Complaints<'a> {
    files: &'a [&'a File],
    /// By message.
    defects: IndexMap<String, Vec<Defect>>,
    judge: Judge,
    generated_servers: usize,
    /// Counts every refusal, also those that are past the bounds.
    pub refusals: usize,
}

impl<'a> Complaints<'a> {
    pub fn new(files: &'a [&'a File], versions: &Versions) -> Self {
        let judge = Judge::new(&keywords::PROGRAM, &keywords::CODES, versions);
        Self { files, defects: IndexMap::new(), judge, generated_servers: 0, refusals: 0 }
    }

    pub fn file(&self, span: Span) -> &'a File {
        self.files.iter().find(|file| file.id == span.file).unwrap_or(&self.files[0])
    }

    pub fn add(&mut self, mut defect: Defect) {
        if defect.effect == Effect::Refused {
            self.refusals += 1;
            let file = self.file(defect.span());
            defect = defect.naming_lookalikes(file);
        }
        if let Some(alike) = self.defects.get_mut(&defect.message) {
            if alike.len() < limits::DEFECTS_PER_FILE && alike[0].span() != defect.span() {
                alike[0].merge = Merge::Repeats;
                alike.push(defect.merging());
            }
        } else if !self.is_full() {
            self.defects.insert(defect.message.clone(), vec![defect]);
        }
    }

    pub fn is_full(&self) -> bool {
        self.defects.len() >= limits::DEFECTS_PER_FILE
    }

    pub fn refuse(&mut self, code: &'static str, message: impl Into<String>, span: Span, label: &str, remedy: &str) {
        self.add(Defect::of(code, message, span, label).help(format!("HAProxy would not start. {remedy}")));
    }

    /// Whether templates may make this many more servers.
    pub fn may_generate(&mut self, servers: usize, span: Span) -> bool {
        self.generated_servers = self.generated_servers.saturating_add(servers);
        let is_within_limit = self.generated_servers <= limits::GENERATED_ENTRIES;
        if !is_within_limit {
            self.add(Defect::over_limit("servers from templates", limits::GENERATED_ENTRIES, span));
        }
        is_within_limit
    }

    /// For what only the versions from this one on refuse.
    pub fn add_from(&mut self, version: Version, defect: Defect) {
        self.judge.refused_from(version, defect).into_iter().for_each(|defect| self.add(defect));
    }

    pub fn add_before(&mut self, version: Version, defect: Defect) {
        self.judge.refused_before(version, defect).into_iter().for_each(|defect| self.add(defect));
    }

    /// Looks a word up, and complains unless every version knows it. `what` is "keyword" or the like.
    pub fn look_up(&mut self, list: &WordList, word: &Word<'_>, what: &str) -> Option<Entry> {
        // Some keywords take arguments in parentheses.
        let bare = || word.text.split_once('(').and_then(|(bare, _)| list.get(bare)).filter(Entry::takes_value);
        let entry = list.get(&word.text).or_else(bare);
        match entry {
            Some(entry) => self.judge.note(entry, word.span),
            None if placeholder::is_unknown(&word.text) => {}
            None => self.add(self.judge.unknown(list, word.span.holding(&*word.text), what)),
        }
        entry
    }

    /// The value of the keyword at the head of `words`.
    pub fn value<'w, 't>(&mut self, words: &'w [Word<'t>]) -> Option<&'w Word<'t>> {
        if let [keyword] = words {
            let message = format!("`{}` needs a value", keyword.text);
            self.refuse("haproxy/missing-value", message, keyword.span, "nothing follows", "Give it one.");
        }
        words.get(1)
    }

    pub fn no_more(&mut self, keyword: &str, extra: &[Word<'_>]) {
        if let Some(word) = extra.first().filter(|word| !word.is_marked()) {
            let message = format!("`{keyword}` takes one value, and `{}` is a second", word.text);
            let remedy = "Remove it, or put a `#` before a comment.";
            self.refuse("haproxy/extra-value", message, word.span, "unexpected", remedy);
        }
    }

    /// Like HAProxy, this reads the digits and passes over what follows them.
    pub fn number(&mut self, keyword: &str, word: &Word<'_>, allowed: RangeInclusive<u32>) -> Option<u32> {
        if placeholder::is_unknown(&word.text) {
            return None;
        }
        let digits = &word.text[..word.text.bytes().take_while(u8::is_ascii_digit).count()];
        let number = if digits.is_empty() { Some(0) } else { digits.parse().ok() };
        let number = number.filter(|number| allowed.contains(number));
        if number.is_none() {
            let label = format!("it must be from {} to {}", allowed.start(), allowed.end());
            let message = format!("`{keyword} {}` is out of range", word.text);
            self.refuse("haproxy/out-of-range", message, word.span, &label, "Correct the number.");
        }
        number
    }

    /// `from` is where the setting begins.
    pub fn period(&mut self, from: Span, word: &Word<'_>) -> Option<Period> {
        if placeholder::is_unknown(&word.text) {
            return None;
        }
        let message = || format!("`{}` is not a time", word.text);
        let refuse = |reason| self.refuse("haproxy/invalid-time", message(), word.span, reason, "Correct it.");
        let time = values::time(&word.text).map_err(refuse).ok()?;
        if time.has_excess {
            let message = "a time has letters after its unit, which HAProxy ignores";
            let help = "The units are us, ms, s, m, h and d.";
            self.add(
                Defect::of("haproxy/long-time-unit", message, word.span, "only the first letter of the unit counts")
                    .help(help),
            );
        }
        Some(Period { span: from.to(word.span), length: time.length, is_bare_milliseconds: !time.has_unit })
    }

    pub fn into_defects(self) -> Vec<Defect> {
        let mut defects: Vec<Defect> = self.defects.into_values().flatten().collect();
        // Such a file can only be for 1.5, which lets these pass.
        if !self.judge.is_stated() && defects.iter().any(|defect| defect.code == "haproxy/address-after-name") {
            for defect in defects.iter_mut().filter(|defect| REFUSED_FROM_1_6.contains(&defect.code)) {
                defect.effect = Effect::VersionDependent;
                defect.message.push_str(", which HAProxy refuses from 1.6 on");
            }
        }
        defects.extend(self.judge.into_defects());
        defects
    }
}
