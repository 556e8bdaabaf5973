//! Bytes to text, remembering how they were saved, since the real programs care.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    /// UTF-8 after a byte order mark, which is not part of the decoded text.
    Utf8WithMark,
    Utf16,
    /// Not valid UTF-8, so each byte is taken as one character.
    Latin1,
    /// Not text at all, such as a DER certificate.
    Binary,
}

/// How much of a file is searched for the NUL byte that marks it as binary.
const SNIFFED_BYTES: usize = 8192;

pub(super) enum Decoded {
    Text(String, Encoding),
    Binary(Vec<u8>),
}

pub(super) fn decode(mut bytes: Vec<u8>) -> Decoded {
    if let Some(text) = utf16(&bytes) {
        return Decoded::Text(text, Encoding::Utf16);
    }
    if Encoding::is_binary(&bytes) {
        return Decoded::Binary(bytes);
    }
    let marked = bytes.starts_with(b"\xEF\xBB\xBF");
    if marked {
        bytes.drain(..3);
    }
    let encoding = |plain| if marked { Encoding::Utf8WithMark } else { plain };
    match String::from_utf8(bytes) {
        Ok(text) => Decoded::Text(text, encoding(Encoding::Utf8)),
        Err(error) => {
            let text = error.as_bytes().iter().copied().map(char::from).collect();
            Decoded::Text(text, encoding(Encoding::Latin1))
        }
    }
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
        let opening = &opening[..opening.len().min(SNIFFED_BYTES)];
        let is_der = matches!(opening, [0x30, 0x81..=0x83, ..]);
        is_der || (utf16_order(opening).is_none() && memchr::memchr(0, opening).is_some())
    }
}

type UnitReader = fn([u8; 2]) -> u16;

/// The byte order and the length of its mark. Without a mark, ASCII text shows as alternate NULs.
fn utf16_order(bytes: &[u8]) -> Option<(UnitReader, usize)> {
    let alternates = |nul: usize| {
        bytes.len() >= 16 && bytes.chunks_exact(2).take(32).all(|pair| pair[nul] == 0 && pair[1 - nul] >= b'\t')
    };
    match bytes {
        [0xFF, 0xFE, ..] => Some((u16::from_le_bytes, 2)),
        [0xFE, 0xFF, ..] => Some((u16::from_be_bytes, 2)),
        _ if alternates(1) => Some((u16::from_le_bytes, 0)),
        _ if alternates(0) => Some((u16::from_be_bytes, 0)),
        _ => None,
    }
}

fn utf16(bytes: &[u8]) -> Option<String> {
    let (unit, mark) = utf16_order(bytes)?;
    let units = bytes[mark..].chunks_exact(2).map(|pair| unit([pair[0], pair[1]]));
    Some(char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(bytes: &[u8]) -> Option<(String, Encoding)> {
        match decode(bytes.to_vec()) {
            Decoded::Text(text, encoding) => Some((text, encoding)),
            Decoded::Binary(_) => None,
        }
    }

    #[test]
    fn each_way_of_saving_gives_the_same_text() {
        let wanted = "port=53 # café";
        let wide: Vec<u8> = wanted.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (bytes, encoding) in [
            (wanted.as_bytes().to_vec(), Encoding::Utf8),
            ([b"\xEF\xBB\xBF", wanted.as_bytes()].concat(), Encoding::Utf8WithMark),
            ([&[0xFF, 0xFE], wide.as_slice()].concat(), Encoding::Utf16),
            (wide.clone(), Encoding::Utf16),
            (b"port=53 # caf\xE9".to_vec(), Encoding::Latin1),
        ] {
            assert_eq!(text(&bytes), Some((wanted.to_owned(), encoding)));
        }
    }

    #[test]
    fn a_nul_byte_marks_a_binary_file() {
        assert_eq!(text(b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\0"), None);
    }
}
