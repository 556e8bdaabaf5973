//! A Proxmox `qemu-server` file: `key: value` lines, then a section for each snapshot.

use crate::source::File;

/// Every text is a slice of the file.
#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    pub line: &'a str,
    pub key: &'a str,
    pub value: &'a str,
}

impl<'a> Setting<'a> {
    pub fn of_line(line: &'a str) -> Option<Self> {
        let (key, value) = line.split_once(':')?;
        let is_key = !key.is_empty() && key.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'));
        is_key.then_some(Self { line, key, value: value.trim() })
    }

    /// Whether the key is this word and a number, as `net0` is.
    pub fn is_numbered(&self, word: &str) -> bool {
        self.key.strip_prefix(word).is_some_and(|number| number.parse::<u8>().is_ok())
    }

    /// One of the value's `name=value` properties.
    pub fn property(&self, name: &str) -> Option<&'a str> {
        self.value.split(',').find_map(|part| part.trim().strip_prefix(name)?.strip_prefix('='))
    }

    /// The property whose name may be left out.
    pub fn main_property(&self, name: &str) -> Option<&'a str> {
        self.property(name).or_else(|| self.value.split(',').map(str::trim).find(|part| !part.contains('=')))
    }
}

/// The settings in force: those before the first snapshot or pending change.
pub fn parse(file: &File) -> Vec<Setting<'_>> {
    file.text.lines().map(str::trim).take_while(|line| !line.starts_with('[')).filter_map(Setting::of_line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    #[test]
    fn snapshots_and_descriptions_are_passed_over() {
        let sources = Sources::default();
        let text = "#note: old\ncpu: flags=+aes,cputype=host\nmemory: 8192\n\n[before]\nmemory: 512\n";
        let settings = parse(sources.add("100.conf".into(), text.into()));
        assert_eq!(settings.len(), 2);
        assert_eq!(settings[0].main_property("cputype"), Some("host"));
        assert_eq!(settings[1].main_property("current"), Some("8192"));
    }
}
