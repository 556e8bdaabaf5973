//! Word lists. An entry is `word`, then `=shape`, `>added` and `<removed` where they apply.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::version::Version;
use crate::source::{SortOn, words};

const SEPARATORS: [char; 3] = ['-', '_', '.'];

/// One file of `policies/programs/`.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Program {
    pub name: String,
    /// Unless a version is stated, the words of this one are taken to exist.
    pub assumed: Version,
    /// The last one whose words are all listed.
    pub newest: Version,
    /// No version will follow.
    #[serde(default)]
    pub is_closed: bool,
    /// Other people's modules add words.
    #[serde(default)]
    pub has_modules: bool,
    /// A key holds the names of all the lists that its words are in.
    lists: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// With a final `*`, it stands for every word that begins so.
    pub word: &'static str,
    /// What the word takes, in terms that the program's own file explains.
    pub shape: Option<&'static str>,
    pub added: Option<Version>,
    pub removed: Option<Version>,
}

pub struct WordList {
    /// That of the defect which a word outside it is.
    pub code: &'static str,
    /// No version will add to it.
    pub is_closed: bool,
    words: FxHashMap<&'static str, Entry>,
    families: Vec<Entry>,
    spellings: OnceLock<Spellings>,
}

pub type Words = LazyLock<WordList>;

struct Spellings {
    /// Each word in lower case and without separators, and as it is.
    bare: Vec<(String, &'static str)>,
    /// What stands between the separators.
    parts: FxHashSet<&'static str>,
}

impl Program {
    pub fn entries(&'static self, list: &str) -> impl Iterator<Item = Entry> {
        let own = self.lists.iter().filter(move |(names, _)| names.split(' ').any(|name| name == list));
        own.flat_map(|(_, words)| words.split_ascii_whitespace()).map(Entry::read)
    }

    pub fn list(&'static self, name: &str, code: &'static str) -> WordList {
        let (families, words): (Vec<_>, Vec<_>) = self.entries(name).partition(|entry| entry.word.ends_with('*'));
        let words = words.into_iter().map(|entry| (entry.word, entry)).collect();
        WordList { code, is_closed: self.is_closed, words, families, spellings: OnceLock::new() }
    }

    #[cfg(test)]
    pub(super) fn list_names(&self) -> impl Iterator<Item = &str> {
        self.lists.keys().flat_map(|names| names.split(' '))
    }
}

impl Entry {
    fn read(text: &'static str) -> Self {
        if !text.bytes().any(|byte| matches!(byte, b'<' | b'=' | b'>')) {
            return Self { word: text, shape: None, added: None, removed: None };
        }
        let cut = |text: &'static str, mark| words::cut(text, mark).map_or((text, None), |(a, b)| (a, Some(b)));
        let version = |text: &str| text.parse().expect("a built-in version is valid");
        let (text, removed) = cut(text, b'<');
        let (text, added) = cut(text, b'>');
        let (word, shape) = cut(text, b'=');
        Self { word, shape, added: added.map(version), removed: removed.map(version) }
    }

    pub fn takes_value(&self) -> bool {
        self.shape.is_some()
    }

    /// Whether the shape ends in `+`.
    pub fn may_repeat(&self) -> bool {
        self.shape.is_some_and(|shape| shape.ends_with('+'))
    }

    /// The shape without its `+`; empty if there is none.
    pub fn takes(&self) -> &'static str {
        self.shape.unwrap_or_default().trim_end_matches('+')
    }
}

impl WordList {
    pub fn closed(self) -> Self {
        Self { is_closed: true, ..self }
    }

    pub fn get(&self, word: &str) -> Option<Entry> {
        let of_family = || self.families.iter().find(|family| word.starts_with(&family.word[..family.word.len() - 1]));
        self.words.get(word).or_else(of_family).copied()
    }

    pub fn get_in_any_case(&self, word: &str) -> Option<Entry> {
        self.get(word).or_else(|| self.get(&word.to_ascii_lowercase()))
    }

    pub fn has(&self, word: &str) -> bool {
        self.get(word).is_some()
    }

    /// In alphabetical order.
    pub fn words(&self) -> impl Iterator<Item = &'static str> {
        self.spellings().bare.iter().map(|&(_, word)| word)
    }

    /// The word that an unknown one is plainly a misspelling of, and how many edits away it is.
    ///
    /// New words often differ from old ones by a digit (`no-tlsv13`), or put known parts together (`min-cache-ttl`
    /// beside `max-cache-ttl`), so neither counts.
    pub fn meant_by(&self, word: &str) -> Option<(usize, &'static str)> {
        let (spellings, written) = (self.spellings(), bare(word));
        let allowed = if written.len() < 8 { 1 } else { 2 };
        let is_compound = word.contains(SEPARATORS) && word.split(SEPARATORS).all(|it| spellings.parts.contains(it));
        let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).collect::<Vec<_>>();
        let candidates = spellings.bare.iter().filter(|(known, _)| known.len().abs_diff(written.len()) <= allowed);
        let is_plain = |&(distance, known, _): &(usize, &String, &str)| match distance {
            0 => true,
            _ if distance > allowed || known.len().max(written.len()) < 3 => false,
            _ if !self.is_closed && digits(known) != digits(&written) => false,
            1 if known.len() != written.len() => true,
            _ => self.is_closed || !is_compound,
        };
        let measured = candidates.map(|(known, word)| (strsim::osa_distance(&written, known), known, *word));
        measured.filter(is_plain).map(|(distance, _, word)| (distance, word)).min()
    }

    fn spellings(&self) -> &Spellings {
        self.spellings.get_or_init(|| {
            let mut all: Vec<_> = self.words.keys().map(|&word| (bare(word), word)).collect();
            all.sort_on(|&(_, word)| word);
            Spellings { bare: all, parts: self.words.keys().flat_map(|word| word.split(SEPARATORS)).collect() }
        })
    }
}

fn bare(word: &str) -> String {
    word.chars().filter(|character| !SEPARATORS.contains(character)).map(|it| it.to_ascii_lowercase()).collect()
}
