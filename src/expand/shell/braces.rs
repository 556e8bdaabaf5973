//! `a{b,c}` and `{1..3}`.

use super::machine::Machine;
use super::printf::padded;
use crate::expand::traced::Traced;

/// A piece of a word, once its variables have been filled in.
#[derive(Clone)]
pub struct Chunk {
    pub text: Traced,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Written without quotes.
    Bare,
    Quoted,
    /// The value of an expansion without quotes, which is split into words.
    Loose,
    /// Between two items of an array.
    Boundary,
}

impl Chunk {
    fn is(&self, sign: &str) -> bool {
        self.kind == Kind::Bare && self.text.as_str() == sign
    }
}

impl Machine<'_, '_> {
    /// The words that the braces of one stand for.
    pub fn braces(&mut self, word: Vec<Chunk>) -> Vec<Vec<Chunk>> {
        if !word.iter().any(|chunk| chunk.kind == Kind::Bare && chunk.text.as_str().contains('{')) {
            return vec![word];
        }
        let (mut done, mut waiting) = (Vec::new(), vec![word.iter().flat_map(with_signs_apart).collect::<Vec<_>>()]);
        while let Some(word) = waiting.pop() {
            let opens = (0..word.len()).filter(|&at| word[at].is("{"));
            let Some((open, close, choices)) = opens.into_iter().find_map(|open| self.choices(&word, open)) else {
                done.push(word);
                continue;
            };
            let cost: usize = word.iter().map(|chunk| chunk.text.cost()).sum();
            if !self.spend(2 * cost * choices.len()) {
                break;
            }
            waiting.extend(choices.iter().rev().map(|choice| [&word[..open], choice, &word[close + 1..]].concat()));
        }
        done
    }

    /// The places of a pair of braces, and what it stands for.
    fn choices(&mut self, word: &[Chunk], open: usize) -> Option<(usize, usize, Vec<Vec<Chunk>>)> {
        let (mut depth, mut choices) = (0, vec![Vec::new()]);
        for (at, chunk) in word.iter().enumerate().skip(open + 1) {
            self.spend(1).then_some(())?;
            match depth {
                0 if chunk.is(",") => choices.push(Vec::new()),
                0 if chunk.is("}") => {
                    let choices = match &choices[..] {
                        [only] => self.range(only)?,
                        _ => choices,
                    };
                    return Some((open, at, choices));
                }
                _ => {
                    depth += i32::from(chunk.is("{")) - i32::from(chunk.is("}"));
                    choices.last_mut()?.push(chunk.clone());
                }
            }
        }
        None
    }

    fn range(&mut self, inside: &[Chunk]) -> Option<Vec<Vec<Chunk>>> {
        let [Chunk { text, kind: Kind::Bare }] = inside else { return None };
        let ends: Vec<&str> = text.as_str().split("..").collect();
        let (&[first, last] | &[first, last, _]) = &ends[..] else { return None };
        let step = ends.get(2).map_or(Ok(1), |step| step.parse::<i32>()).ok()?.unsigned_abs().max(1);
        let letter = |end: &str| end.parse::<char>().ok().filter(char::is_ascii_alphabetic).map(|letter| letter as i32);
        let letters = letter(first).zip(letter(last));
        let (from, to) = letters.or_else(|| first.parse().ok().zip(last.parse().ok()))?;
        let is_padded = [first, last].iter().any(|end| end.len() > 1 && end.starts_with('0'));
        let (width, count) = (if is_padded { first.len().max(last.len()) } else { 0 }, from.abs_diff(to) / step);
        self.spend((4 + width).saturating_mul(count as usize)).then_some(())?;
        let item = |index: u32| {
            let number = i64::from(from) + i64::from(index * step) * if from <= to { 1 } else { -1 };
            let spelt = if letters.is_some() { char::from(number as u8).to_string() } else { padded(number, width) };
            vec![Chunk { text: Traced::written(spelt, text.place().unwrap_or(self.at)), kind: Kind::Quoted }]
        };
        Some((0..=count).map(item).collect())
    }
}

fn with_signs_apart(chunk: &Chunk) -> Vec<Chunk> {
    if chunk.kind != Kind::Bare {
        return vec![chunk.clone()];
    }
    let is_sign = |byte: &u8| b"{,}".contains(byte);
    let mut at = 0;
    let piece = |bytes: &[u8]| {
        at += bytes.len();
        Chunk { text: chunk.text.slice(at - bytes.len()..at), kind: Kind::Bare }
    };
    chunk.text.as_str().as_bytes().chunk_by(|a, b| !is_sign(a) && !is_sign(b)).map(piece).collect()
}
