//! The hash by which GitHub's code scanning follows a line, as `src/fingerprints.ts` of github/codeql-action defines it.

use rustc_hash::FxHashMap;

/// A line's hash covers this many UTF-16 units from its start, blanks aside.
const WINDOW: usize = 100;
const BASE: u64 = 37;
const END_OF_FILE: u16 = 0xFFFF;

/// Of each line: its hash, and how many lines up to it have that hash.
pub(super) struct LineHashes(Vec<(u64, u32)>);

impl LineHashes {
    pub fn of(text: &str) -> Self {
        let text = text.replace("\r\n", "\n").replace('\r', "\n").replace([' ', '\t'], "");
        let units: Vec<u16> = text.encode_utf16().chain([END_OF_FILE]).chain([0; WINDOW]).collect();
        let ends = units.iter().enumerate().filter(|&(_, &unit)| unit == u16::from(b'\n'));
        let mut counts = FxHashMap::<u64, u32>::default();
        let hashes = [0].into_iter().chain(ends.map(|(at, _)| at + 1)).map(|start| {
            let window = units[start..start + WINDOW].iter();
            let hash = window.fold(0u64, |hash, &unit| hash.wrapping_mul(BASE).wrapping_add(unit.into()));
            let count = counts.entry(hash).or_default();
            *count += 1;
            (hash, *count)
        });
        Self(hashes.collect())
    }

    /// Lines count from 1.
    pub fn at(&self, line: usize) -> Option<String> {
        self.0.as_slice().get(line.checked_sub(1)?).map(|(hash, count)| format!("{hash:x}:{count}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_hashes_that_github_computes() {
        assert_eq!(LineHashes::of("").at(1).unwrap(), "c129715d7a2bc9a3:1");
        assert_eq!(LineHashes::of("bind :80\r\n\tmode tcp\n").at(2).unwrap(), "d86e3d2ac26353e5:1");
        assert_eq!(LineHashes::of(&"check\n".repeat(30)).at(2).unwrap(), "e4e7702f731950db:2");
    }
}
