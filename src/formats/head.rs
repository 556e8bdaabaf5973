//! A first look at a file, taken once and shown to every dialect.

use crate::source::{File, words};

/// Endings that mark a copy, a sample or a template rather than a format.
const COPY_SUFFIXES: [&str; 17] = [
    ".bak",
    ".bkp",
    ".backup",
    ".old",
    ".orig",
    ".original",
    ".disabled",
    ".save",
    ".rpmsave",
    ".rpmnew",
    ".dpkg-old",
    ".patch",
    ".sample",
    ".example",
    ".dist",
    ".template",
    ".j2",
];

const LINES: usize = 200;

/// How sure a dialect is that a file is its own. The surest has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recognition {
    No,
    /// Part of the file is its own, and other dialects may have the rest.
    InPart,
    /// Only the name fits, as with a damaged or unreadable file.
    ByName,
    Likely,
    Certain,
}

pub struct FileHead<'a> {
    pub file: &'a File,
    /// The file's name in lower case, without endings such as `.bak`.
    pub name: String,
    /// The first lines that are neither blank nor `#`, `;` or `//` comments, trimmed.
    pub lines: Vec<&'a str>,
}

impl<'a> FileHead<'a> {
    pub fn at(file: &'a File) -> Self {
        let significant = |line: &&str| !line.is_empty() && !line.starts_with(['#', ';']) && !line.starts_with("//");
        let mut lines = Vec::with_capacity(LINES);
        lines.extend(words::lines(file.opening()).map(words::trim).filter(significant).take(LINES));
        Self { file, name: plain_name(file.name()), lines }
    }

    pub fn first_line(&self) -> &'a str {
        self.lines.first().copied().unwrap_or_default()
    }

    pub fn name_holds(&self, text: &str) -> bool {
        words::holds(&self.name, text)
    }

    /// Whether the opening of the file holds this text anywhere.
    pub fn contains(&self, text: &str) -> bool {
        self.file.opening_holds(text)
    }

    /// Whether at least this percentage of the lines fit. Notes with a pasted configuration do not.
    pub fn mostly(&self, percent: usize, fits: impl Fn(&'a str) -> bool) -> bool {
        let (needed, mut fitting) = ((self.lines.len() * percent).div_ceil(100), 0);
        for (seen, line) in (1..).zip(&self.lines) {
            fitting += usize::from(fits(line));
            if fitting == needed || fitting + self.lines.len() - seen < needed {
                break;
            }
        }
        fitting > 0 && fitting == needed
    }
}

/// `pools.cfg` of `pools.cfg.2026-03-01` or `pools.cfg-20260301_1200`.
fn without_date(name: &str) -> &str {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '-' | '_' | '.'));
    if stem.len() == name.len() {
        return name;
    }
    let digits: String = name[stem.len()..].matches(char::is_numeric).collect();
    // The name of a reverse zone ends in digits too, but has dots between them.
    let is_date = digits.len() >= 8 && digits.starts_with("20") && name[stem.len()..].matches('.').count() <= 1;
    if is_date && stem.contains('.') { stem } else { name }
}

fn without_suffix(name: &str) -> Option<&str> {
    let stem = words::cut_last(name, b'.').map(|(stem, _)| stem);
    stem.filter(|stem| COPY_SUFFIXES.contains(&&name[stem.len()..])).or_else(|| name.strip_suffix('~'))
}

/// A file's name in lower case, without the endings of a copy: `.bak`, `.orig.2`, `.bak-20260131`.
pub fn plain_name(name: &str) -> String {
    let mut name = name.to_ascii_lowercase();
    loop {
        name.truncate(without_date(&name).len());
        let undated = name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '-' | '_' | '.'));
        match without_suffix(&name).or_else(|| without_suffix(undated)) {
            Some(rest) => name.truncate(rest.len()),
            None => return name,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    #[test]
    fn a_share_of_the_lines_is_counted_wherever_they_stand() {
        let sources = Sources::default();
        for length in 0..=7 {
            for bits in 0_u32..1 << length {
                let text: String = (0..length).map(|at| if bits >> at & 1 == 1 { "yes\n" } else { "no\n" }).collect();
                let head = FileHead::at(sources.add("file".to_owned(), text.into_bytes()));
                for percent in [50, 60, 70, 100] {
                    let expected = length > 0 && bits.count_ones() * 100 >= length * percent;
                    assert_eq!(head.mostly(percent as usize, |line| line == "yes"), expected, "{bits:b} of {length}");
                }
            }
        }
    }
}
