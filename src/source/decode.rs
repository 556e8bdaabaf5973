//! Bytes to text, remembering how they were saved, since the real programs care.

use std::ops::Range;

use encoding_rs::UTF_8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    /// UTF-8 after a byte order mark, which is not part of the decoded text.
    Utf8WithMark,
    Utf16,
    /// Some bytes are not UTF-8. The text has a replacement character for each run of them.
    NotUtf8,
    /// Not text at all, such as a DER certificate.
    Binary,
}

/// How much of a text is searched for the NUL that marks it as binary.
const SNIFFED_BYTES: usize = 8192;
const MARK: &str = "\u{FEFF}";

pub(super) struct Decoded {
    pub text: String,
    pub encoding: Encoding,
    /// As saved, if the text does not stand for them all; otherwise empty.
    pub bytes: Vec<u8>,
}

pub(super) fn decode(bytes: Vec<u8>) -> Decoded {
    let (text, used, is_lossy) = UTF_8.decode(&bytes);
    let encoding = match used == UTF_8 {
        _ if memchr::memchr(0, &text.as_bytes()[..text.len().min(SNIFFED_BYTES)]).is_some() => Encoding::Binary,
        false => Encoding::Utf16,
        true if bytes.starts_with(MARK.as_bytes()) => Encoding::Utf8WithMark,
        true if is_lossy => Encoding::NotUtf8,
        true => Encoding::Utf8,
    };
    let text = if encoding == Encoding::Binary { String::new() } else { text.into_owned() };
    Decoded { text, encoding, bytes: if is_lossy || encoding == Encoding::Binary { bytes } else { Vec::new() } }
}

/// Turns line ends that are a carriage return alone into line feeds, if the text has no others.
pub(super) fn mend_returns(text: &mut String) -> bool {
    let inside = text.trim_ascii_end();
    let is_needed = !inside.contains('\n') && inside.contains('\r');
    if is_needed {
        *text = text.replace('\r', "\n");
    }
    is_needed
}

impl Encoding {
    /// Whether a file that opens with these bytes is something other than text.
    pub fn is_binary(opening: &[u8]) -> bool {
        decode(opening[..opening.len().min(SNIFFED_BYTES)].to_vec()).encoding == Self::Binary
    }

    /// The saved form of a decoded `text` once the edits, which are in order, are made. Every other byte stays.
    /// None for an encoding that no program reads, and for an edit that copies what could not be decoded.
    pub(super) fn splice(self, text: &str, saved: &[u8], edits: &[(Range<usize>, &str)]) -> Option<Vec<u8>> {
        let mark = match self {
            _ if edits.iter().any(|(_, new)| new.contains(char::REPLACEMENT_CHARACTER)) => return None,
            Self::Utf16 | Self::Binary => return None,
            Self::Utf8WithMark => MARK.as_bytes(),
            Self::Utf8 | Self::NotUtf8 => &[],
        };
        let saved = saved.strip_prefix(mark).filter(|saved| !saved.is_empty()).unwrap_or(text.as_bytes());
        // Where each replacement character ends in the text, and its bytes in the file.
        let mut ends = vec![(0, 0)];
        for chunk in saved.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()) {
            let ((in_text, in_file), valid) = (ends[ends.len() - 1], chunk.valid().len());
            ends.push((
                in_text + valid + char::REPLACEMENT_CHARACTER.len_utf8(),
                in_file + valid + chunk.invalid().len(),
            ));
        }
        let offset = |at: usize| {
            let (in_text, in_file) = ends[ends.partition_point(|&(in_text, _)| in_text <= at) - 1];
            in_file + at - in_text
        };
        let (mut bytes, mut at) = (mark.to_vec(), 0);
        for (range, new) in edits {
            bytes.extend([&saved[at..offset(range.start)], new.as_bytes()].concat());
            at = offset(range.end);
        }
        Some([&bytes, &saved[at..]].concat())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_way_of_saving_is_told_apart() {
        let wanted = "port=53 # café";
        let wide: Vec<u8> = wanted.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (bytes, text, encoding) in [
            (wanted.as_bytes().to_vec(), wanted, Encoding::Utf8),
            ([b"\xEF\xBB\xBF", wanted.as_bytes()].concat(), wanted, Encoding::Utf8WithMark),
            ([&[0xFF, 0xFE], wide.as_slice()].concat(), wanted, Encoding::Utf16),
            (b"port=53 # caf\xE9".to_vec(), "port=53 # caf\u{FFFD}", Encoding::NotUtf8),
            (wide, "", Encoding::Binary),
            (b"\x7fELF\x02\x01\x01\0\0\0".to_vec(), "", Encoding::Binary),
        ] {
            let decoded = decode(bytes);
            assert_eq!((decoded.text.as_str(), decoded.encoding), (text, encoding));
        }
    }

    #[test]
    fn an_edit_that_copies_an_undecoded_byte_is_declined() {
        let Decoded { text, encoding, bytes } = decode(b"caf\xE9".to_vec());
        assert_eq!(encoding.splice(&text, &bytes, &[(0..0, &text)]), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn an_edit_leaves_every_other_byte(
            is_marked: bool,
            before in prop::collection::vec(0x41..=0xFD_u8, 0..12),
            after in prop::collection::vec(0x41..=0xFD_u8, 0..12),
        ) {
            let saved = |word: &str| [if is_marked { MARK } else { "" }.as_bytes(), &before, word.as_bytes(), &after].concat();
            let Decoded { text, encoding, bytes } = decode(saved("80"));
            let at = text.find("80").unwrap();
            prop_assert_eq!(encoding.splice(&text, &bytes, &[(at..at + 2, "443")]), Some(saved("443")));
        }
    }
}
