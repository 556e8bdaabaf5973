//! Rules out that a text holds a word without searching it. Each file is asked for dozens of words, and holds few.

/// A bit for each hash of three bytes that follow each other in the text.
#[derive(Debug)]
pub(super) struct Trigrams([u64; WORDS]);

const BITS: u32 = 12;
const WORDS: usize = 1 << (BITS - 6);
/// A longer text would set nearly every bit.
const LONGEST: usize = 16 << 10;

impl Trigrams {
    pub fn of(text: &str) -> Self {
        if text.len() > LONGEST {
            return Self([u64::MAX; WORDS]);
        }
        let (mut words, mut window) = ([0; WORDS], 0);
        for byte in text.bytes() {
            let bit = next_bit(&mut window, byte);
            words[bit / 64] |= 1 << (bit % 64);
        }
        Self(words)
    }

    /// False only if the text does not hold it.
    pub fn may_hold(&self, word: &str) -> bool {
        let mut window = 0;
        word.bytes().enumerate().all(|(at, byte)| {
            let bit = next_bit(&mut window, byte);
            at < 2 || self.0[bit / 64] & (1 << (bit % 64)) != 0
        })
    }
}

/// The window holds the last three bytes.
#[inline]
fn next_bit(window: &mut u32, byte: u8) -> usize {
    *window = (*window | u32::from(byte)) << 8;
    (window.wrapping_mul(0x9E37_79B1) >> (32 - BITS)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_part_of_a_text_may_be_in_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in [0, 1, 2, 3, 50, 900, LONGEST + 1] {
            let text: String = (0..length).map(|_| random.alphanumeric()).collect();
            let trigrams = Trigrams::of(&text);
            for _ in 0..200 {
                let start = random.usize(..=length);
                let part = &text[start..length.min(start + random.usize(..12))];
                assert!(trigrams.may_hold(part), "{part}");
            }
        }
    }

    #[test]
    fn a_word_that_a_short_text_lacks_is_ruled_out() {
        let trigrams = Trigrams::of("baseDomain: example.test\n");
        assert!(trigrams.may_hold("aseDomain") && !trigrams.may_hold("pullSecret"));
    }
}
