//! The options of a command, as `getopt` reads them.

use crate::expand::traced::Traced;

#[derive(Default)]
pub struct Options {
    given: Vec<(char, Traced)>,
    /// Without their dashes.
    pub long: Vec<String>,
    pub operands: Vec<Traced>,
}

impl Options {
    /// The letters of `valued` take a value.
    pub fn read(arguments: &[Traced], valued: &str) -> Self {
        let (mut options, mut rest) = (Self::default(), arguments.iter());
        while let Some(word) = rest.next() {
            match word.as_str().strip_prefix('-') {
                Some("-") => options.operands.extend(rest.by_ref().cloned()),
                Some(long) if long.starts_with('-') => options.long.push(long[1..].to_owned()),
                Some(letters) if !letters.is_empty() => {
                    for (at, letter) in letters.char_indices() {
                        if valued.contains(letter) {
                            let joined = Some(word.part(&letters[at + 1..])).filter(|joined| !joined.is_empty());
                            options.given.push((letter, joined.or_else(|| rest.next().cloned()).unwrap_or_default()));
                            break;
                        }
                        options.given.push((letter, Traced::default()));
                    }
                }
                _ => options.operands.push(word.clone()),
            }
        }
        options
    }

    pub fn has(&self, letter: char) -> bool {
        self.value(letter).is_some()
    }

    pub fn value(&self, letter: char) -> Option<&Traced> {
        self.values(letter).last()
    }

    pub fn values(&self, letter: char) -> impl Iterator<Item = &Traced> {
        self.given.iter().filter(move |(own, _)| *own == letter).map(|(_, value)| value)
    }

    /// Whether it has no option but these.
    pub fn has_only(&self, letters: &str) -> bool {
        self.long.is_empty() && self.given.iter().all(|(letter, _)| letters.contains(*letter))
    }
}
