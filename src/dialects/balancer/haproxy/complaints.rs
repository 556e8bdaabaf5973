//! What HAProxy would say of a configuration, within bounds.

use std::ops::RangeInclusive;

use indexmap::IndexMap;

use crate::finding::{Defect, Effect, Merge, Repair};
use crate::formats::haproxy::keywords::{Era, Keyword, Vocabulary};
use crate::formats::haproxy::{Word, values};
use crate::site::balancer::Period;
use crate::source::spelling::and_list;
use crate::source::{File, Span, limits, placeholder};

const REFUSED_FROM_1_6: [&str; 3] = ["haproxy/duplicate-section", "haproxy/extra-value", "haproxy/unclosed-quote"];

pub(super) struct Complaints<'a> {
    files: &'a [&'a File],
    /// By message.
    defects: IndexMap<String, Vec<Defect>>,
    /// The first use of each keyword that only some versions know.
    dated: Vec<(String, Era, Span)>,
    generated_servers: usize,
    /// Counts every refusal, also those that are past the bounds.
    pub refusals: usize,
}

impl<'a> Complaints<'a> {
    pub fn new(files: &'a [&'a File]) -> Self {
        Self { files, defects: IndexMap::new(), dated: Vec::new(), generated_servers: 0, refusals: 0 }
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

    /// Looks a word up, and complains unless every version knows it. `what` is "keyword" or the like.
    pub fn look_up(&mut self, vocabulary: &Vocabulary, word: &Word<'_>, what: &str) -> Option<Keyword> {
        // Some keywords take arguments in parentheses.
        let bare = || word.text.split_once('(').and_then(|(bare, _)| vocabulary.get(bare)).filter(|it| it.takes_value);
        let Some(keyword) = vocabulary.get(&word.text).or_else(bare) else {
            if !placeholder::is_unknown(&word.text) {
                self.unknown(vocabulary, word, what);
            }
            return None;
        };
        if keyword.era != Era::Current && self.dated.iter().all(|(seen, ..)| *seen != word.text) {
            self.dated.push((word.text.to_string(), keyword.era, word.span));
        }
        Some(keyword)
    }

    fn unknown(&mut self, vocabulary: &Vocabulary, word: &Word<'_>, what: &str) {
        let text = &*word.text;
        // The keywords that new versions and commercial builds add are compounds.
        let could_be_new = text.trim_matches(['-', '.']).contains(['-', '.'])
            && text.starts_with(|first: char| first.is_ascii_lowercase())
            && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'));
        let message = format!("HAProxy has no {what} `{text}`");
        match vocabulary.nearest(text) {
            Some((_, meant)) => self.add(
                Defect::of(vocabulary.code, message, word.span, format!("did you mean `{meant}`?"))
                    .help("HAProxy would not start.")
                    .repair(Repair::Replace { span: word.span, text: meant.to_owned() }),
            ),
            None if could_be_new => {
                let message = format!("HAProxy up to 3.2 has no {what} `{text}`");
                let help =
                    "Unless a later version or a module adds it, HAProxy would not start. Correct it or remove it.";
                self.add(Defect::of("haproxy/unlisted-keyword", message, word.span, "unknown").help(help));
            }
            None => {
                let remedy = "Correct it, or put a `#` before a comment.";
                self.refuse(vocabulary.code, message, word.span, "unknown", remedy)
            }
        }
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
        if defects.iter().any(|defect| defect.code == "haproxy/address-after-name") {
            for defect in defects.iter_mut().filter(|defect| REFUSED_FROM_1_6.contains(&defect.code)) {
                defect.effect = Effect::VersionDependent;
                defect.message.push_str(", which HAProxy refuses from 1.6 on");
            }
        }
        let (removed, added): (Vec<_>, Vec<_>) =
            self.dated.iter().partition(|(_, era, _)| matches!(era, Era::RemovedIn(_)));
        for (code, words, age) in
            [("haproxy/removed-keyword", removed, "newer"), ("haproxy/recent-keyword", added, "older")]
        {
            let mut labels = words.iter().filter_map(|(_, era, span)| match era {
                Era::RemovedIn(version) => Some((*span, format!("refused from {version} on"))),
                Era::AddedIn(version) => Some((*span, format!("new in {version}"))),
                Era::Current => None,
            });
            let Some((span, label)) = labels.next() else { continue };
            let list = and_list(words.iter().map(|(word, ..)| format!("`{word}`")));
            let message = format!("{age} versions of HAProxy refuse {list}");
            let defect = Defect::of(code, message, span, label)
                .help("Such a version would not start. Compare with `haproxy -v` on the load balancer.");
            defects.push(labels.fold(defect, |defect, (span, label)| defect.label(span, label)));
        }
        defects
    }
}
