//! Sections of `key=value` lines, as in NetworkManager's keyfiles.

use crate::source::{File, Span, Spanned};

#[derive(Debug, Default)]
pub struct Ini<'a> {
    pub entries: Vec<Entry<'a>>,
    /// Lines that are neither a heading, a comment, nor an entry of a section.
    pub strays: Vec<Span>,
}

#[derive(Debug)]
pub struct Entry<'a> {
    pub section: &'a str,
    pub key: &'a str,
    pub value: Spanned<&'a str>,
}

impl<'a> Ini<'a> {
    /// The last value of a key.
    pub fn get(&self, section: &str, key: &str) -> Option<Spanned<&'a str>> {
        self.entries.iter().rfind(|entry| entry.section == section && entry.key == key).map(|entry| entry.value)
    }
}

pub fn read(file: &File) -> Ini<'_> {
    let (mut ini, mut section) = (Ini::default(), None);
    for line in file.text.lines().map(str::trim_ascii).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            section = Some(heading);
        } else if let Some((section, (key, value))) = section.zip(line.split_once('=')) {
            let value = value.trim_ascii();
            ini.entries.push(Entry { section, key: key.trim_ascii(), value: file.span_of(value).holding(value) });
        } else {
            ini.strays.push(file.span_of(line));
        }
    }
    ini
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    #[test]
    fn the_last_value_wins_and_strays_are_kept() {
        let sources = Sources::default();
        let ini = read(sources.add("a".into(), b"early=1\n[a]\r\n# k=0\nk=1\n k = 2=3 \nstray\n[b]\nk=4".into()));
        assert_eq!(ini.get("a", "k").unwrap().value, "2=3");
        assert_eq!(ini.strays.iter().map(|&span| sources.text(span)).collect::<Vec<_>>(), ["early=1", "stray"]);
    }
}
