//! Finding the word that was meant, and wording lists.

use std::fmt::Display;

/// The candidate that `word` is most likely a typo for, ignoring case.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let allowed = (word.chars().count() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed)
        .map(|candidate| (strsim::damerau_levenshtein(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// Whether one character is wrong, missing, added or swapped.
pub fn is_one_edit_apart(a: &str, b: &str) -> bool {
    const LONGEST: usize = 300;
    a.len().abs_diff(b.len()) <= 1 && a.len() <= LONGEST && strsim::osa_distance(a, b) == 1
}

/// Whether at most so many characters are wrong, missing, added or swapped, whatever their case.
pub fn is_within(edits: usize, a: &str, b: &str) -> bool {
    a.chars().count().abs_diff(b.chars().count()) <= edits
        && strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase()) <= edits
}

/// "a, b and c"; a long list is cut short.
pub fn and_list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    join(items, "and")
}

/// "a, b or c"; a long list is cut short.
pub fn or_list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    join(items, "or")
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn join<T: Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let mut list = List::default();
    for item in items {
        list.push(&item);
    }
    list.finish(conjunction)
}

/// Not generic, so that it is compiled once for the many kinds of list.
#[derive(Default)]
struct List {
    shown: Vec<String>,
    hidden: usize,
}

impl List {
    fn push(&mut self, item: &dyn Display) {
        const SHOWN: usize = 8;
        if self.shown.len() < SHOWN { self.shown.push(item.to_string()) } else { self.hidden += 1 }
    }

    fn finish(mut self, conjunction: &str) -> String {
        if self.hidden > 0 {
            self.shown.push(format!("{} more", self.hidden));
        }
        match self.shown.split_last() {
            Some((last, before)) if !before.is_empty() => format!("{} {conjunction} {last}", before.join(", ")),
            _ => self.shown.concat(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typo_finds_its_word_and_a_stranger_does_not() {
        let keys = ["machineNetwork", "serviceNetwork"];
        assert_eq!(nearest("machineNetwrok", keys), Some("machineNetwork"));
        assert_eq!(nearest("proxy", keys), None);
    }

    #[test]
    fn edits_are_counted_without_regard_to_case() {
        assert!(is_within(1, "configmpa", "ConfigMap") && is_within(2, "Confgmp", "ConfigMap"));
        assert!(!is_within(1, "Confgmp", "ConfigMap"));
    }

    #[test]
    fn long_lists_are_cut_short() {
        assert_eq!(and_list(["a", "b", "c"]), "a, b and c");
        assert_eq!(or_list(1..=10), "1, 2, 3, 4, 5, 6, 7, 8 or 2 more");
    }
}
