//! The words that begin a statement of named.conf.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::formats::programs::{Codes, Program, WordList, Words};
use crate::source::{built_in, embedded};

pub static PROGRAM: LazyLock<Program> = LazyLock::new(|| built_in(embedded!("policies/programs/bind.toml")));

pub const CODES: Codes =
    Codes { removed: "named/removed-option", recent: "named/recent-option", unlisted: "named/unlisted-option" };

const UNKNOWN: &str = "named/unknown-option";
const ZONE_TYPES: [&str; 8] = ["primary", "secondary", "mirror", "stub", "static-stub", "forward", "hint", "redirect"];

/// Where a statement stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    File,
    Options,
    View,
    Zone,
}

impl Block {
    pub(super) const ALL: [Self; 4] = [Self::File, Self::Options, Self::View, Self::Zone];

    pub fn words(self) -> &'static WordList {
        static LISTS: [Words; 4] = [
            Words::new(|| PROGRAM.list("top", UNKNOWN)),
            Words::new(|| PROGRAM.list("options", UNKNOWN)),
            Words::new(|| PROGRAM.list("view", UNKNOWN)),
            Words::new(|| PROGRAM.list("zone", UNKNOWN)),
        ];
        &LISTS[self as usize]
    }

    pub(super) fn in_words(self) -> &'static str {
        match self {
            Self::File => "outside every block",
            Self::Options => "in `options`",
            Self::View => "in a view",
            Self::Zone => "in a zone",
        }
    }
}

/// Whether a statement may begin with the word, in some block.
pub(super) fn is_known(word: &str) -> bool {
    word.eq_ignore_ascii_case("include") || Block::ALL.iter().any(|block| block.words().get_in_any_case(word).is_some())
}

/// A type of zone by its present name.
pub fn zone_type(word: &str) -> Option<&'static str> {
    match word.to_ascii_lowercase().as_str() {
        "master" => Some("primary"),
        "slave" => Some("secondary"),
        word => ZONE_TYPES.into_iter().find(|known| *known == word),
    }
}

/// The types of zone that take an option, unless it is one that is never held against a type.
pub fn zone_types_of(option: &str) -> Option<&'static [&'static str]> {
    static TYPES: LazyLock<FxHashMap<&str, Vec<&str>>> = LazyLock::new(|| {
        let mut types = FxHashMap::<_, Vec<_>>::default();
        for kind in ZONE_TYPES {
            PROGRAM.entries(&format!("{kind}-zone")).for_each(|entry| types.entry(entry.word).or_default().push(kind));
        }
        types
    });
    TYPES.get(&*option.to_ascii_lowercase()).map(Vec::as_slice)
}
