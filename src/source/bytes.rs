//! Searching a short text for any of several bytes, by a table.

pub struct ByteSet([bool; 256]);

impl ByteSet {
    pub const fn of(bytes: &[u8]) -> Self {
        let (mut set, mut at) = ([false; 256], 0);
        while at < bytes.len() {
            set[bytes[at] as usize] = true;
            at += 1;
        }
        Self(set)
    }

    pub const fn all_but(bytes: &[u8]) -> Self {
        let (Self(mut set), mut at) = (Self::of(bytes), 0);
        while at < set.len() {
            set[at] = !set[at];
            at += 1;
        }
        Self(set)
    }

    /// Where the first of them stands, at `from` or later.
    #[inline]
    pub fn find(&self, text: &str, from: usize) -> Option<usize> {
        Some(from + text.as_bytes().get(from..)?.iter().position(|&byte| self.0[usize::from(byte)])?)
    }

    #[inline]
    pub fn is_in(&self, text: &str) -> bool {
        self.find(text, 0).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_member_is_found_from_any_offset() {
        let (marks, others) = (ByteSet::of(b",="), ByteSet::all_but(b"ab,="));
        assert_eq!([0, 2, 3, 6, 9].map(|from| marks.find("a,é=b", from)), [Some(1), Some(4), Some(4), None, None]);
        assert!(others.is_in("a,é") && !others.is_in("a=b") && !others.is_in(""));
    }
}
