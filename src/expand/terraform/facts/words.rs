//! What the names of variables, resources and machines suggest.

use crate::expand::terraform::mapping::MAPPING;

pub const CONTROL_PLANE: &str = "control-plane";

/// Runs of letters and runs of digits, in lower case.
pub fn split(name: &str) -> Vec<String> {
    let runs = name.as_bytes().chunk_by(|a, b| {
        a.is_ascii_digit() == b.is_ascii_digit() && a.is_ascii_alphabetic() == b.is_ascii_alphabetic()
    });
    let words = runs.filter(|run| run[0].is_ascii_alphanumeric());
    words.map(|run| String::from_utf8_lossy(run).to_ascii_lowercase()).collect()
}

pub fn has_any(words: &[String], wanted: &[String]) -> bool {
    words.iter().any(|word| wanted.contains(word))
}

pub fn role_of_word(word: &String) -> Option<&'static str> {
    MAPPING.words.roles.iter().find(|(_, words)| words.contains(word)).map(|(role, _)| role.as_str())
}

/// The last role that is named, since names go from the general to the particular.
pub fn role(words: &[String]) -> Option<&'static str> {
    words.iter().rev().find_map(role_of_word).filter(|_| !has_any(words, &MAPPING.words.not_nodes))
}
