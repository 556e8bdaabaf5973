//! sysctl files, and the two orders in which they are applied.

use std::collections::BTreeMap;

use crate::source::{Encoding, File, SortOn, Spanned};

/// The file that is not in a `sysctl.d` folder, and the link through which systemd reads it.
pub const MAIN: &str = "sysctl.conf";
const LINK_TO_MAIN: &str = "99-sysctl.conf";

#[derive(Debug)]
pub struct Setting<'a> {
    /// With dots between its parts.
    pub key: String,
    /// Verbatim: quotes and a trailing comment are part of it.
    pub value: Spanned<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// At boot.
    Systemd,
    /// `sysctl --system`.
    Procps,
}

pub fn settings(file: &File) -> impl Iterator<Item = Setting<'_>> {
    // A byte order mark becomes part of the first key.
    let lines = file.text.lines().skip(usize::from(file.encoding == Encoding::Utf8WithMark));
    lines.filter(|_| file.encoding != Encoding::Utf16).filter_map(|line| {
        let (key, value) = line.split_once('=')?;
        let (key, value) = (key.trim_ascii(), value.trim_ascii());
        let key = Some(key).filter(|key| !key.starts_with(['#', ';']))?.trim_start_matches(['-', '/']);
        let has_slashes = key.find(['.', '/']).is_some_and(|at| key[at..].starts_with('/'));
        let swapped = |c| match c {
            '/' if has_slashes => '.',
            '.' if has_slashes => '/',
            c => c,
        };
        Some(Setting { key: key.chars().map(swapped).collect(), value: file.span_of(value).holding(value) })
    })
}

/// The files of one machine in the order in which they are applied, so that the last wins.
pub fn in_order<'a>(files: &[&'a File], reader: Reader) -> Vec<&'a File> {
    let (mut listed, main): (Vec<&File>, Vec<&File>) =
        files.iter().partition(|file| file.folder().ends_with("sysctl.d"));
    listed.retain(|file| file.name().ends_with(".conf") && (reader == Reader::Procps || !file.name().starts_with('.')));
    // A file hides those of its name in the folders before its own.
    listed.sort_on(|file| ["run/sysctl.d", "etc/sysctl.d"].iter().position(|folder| file.folder().ends_with(folder)));
    let mut by_name: BTreeMap<&str, &File> = BTreeMap::new();
    for file in listed {
        by_name.insert(file.name(), file);
    }
    // Distributions ship the link, and copies lose it or turn it into a second file.
    if let Some(&main) = main.first().filter(|_| reader == Reader::Systemd) {
        let linked = by_name.entry(LINK_TO_MAIN).or_insert(main);
        if linked.text == main.text {
            *linked = main;
        }
    }
    by_name.into_values().chain(main.into_iter().filter(|_| reader == Reader::Procps)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    #[test]
    fn keys_are_normalised_and_values_are_not() {
        let sources = Sources::default();
        let text = "\u{FEFF}lost=1\n; a=1\n-a.b = 1 # c\r\nnet/eth0.5/x=\"1\"\nno value\n";
        let read: Vec<_> =
            settings(sources.add("a".into(), text.into())).map(|set| (set.key, set.value.value)).collect();
        assert_eq!(read, [("a.b".to_owned(), "1 # c"), ("net.eth0/5.x".to_owned(), "\"1\"")]);
    }

    #[test]
    fn the_two_readers_differ_on_the_main_file_and_hidden_ones() {
        let sources = Sources::default();
        let paths = [
            "etc/sysctl.conf",
            "etc/sysctl.d/.a.conf",
            "etc/sysctl.d/100-a.conf",
            "etc/sysctl.d/99-z.conf",
            "etc/sysctl.d/zz",
            "usr/lib/sysctl.d/50-a.conf",
            "usr/lib/sysctl.d/99-z.conf",
        ];
        let files = paths.map(|path| sources.add(path.into(), Vec::new()));
        let order = |reader| in_order(&files, reader).iter().map(|file| file.path.as_str()).collect::<Vec<_>>();
        assert_eq!(order(Reader::Systemd), [2, 5, 0, 3].map(|index| paths[index]));
        assert_eq!(order(Reader::Procps), [1, 2, 5, 3, 0].map(|index| paths[index]));
    }
}
