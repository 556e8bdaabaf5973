//! brush's tokeniser, made to bear placeholders, CRLF and half-typed scripts.

use brush_parser::{Token, TokenizerError, TokenizerOptions, uncached_tokenize_str, unquote_str};

use crate::finding::Defect;
use crate::source::{Span, placeholder};

const MOST_BYTES: usize = 1 << 20;
/// The tokeniser's time is quadratic in the words that follow a `<<` on its line.
const MOST_WORDS: usize = 50_000;
/// brush recurses for each that lies within another, and only parsing would tell which do.
const MOST_EXPANSIONS: usize = 2_000;
/// Brackets, quotes and here-documents that are closed for a script which leaves them open.
const MOST_CLOSED: usize = 4;
/// An ordinary character of a word, and of no name.
const FILLER: u8 = b'%';

/// A copy of a script with every byte in its place, in which nothing misleads brush.
pub(super) struct Masked {
    pub text: String,
    /// An upper bound on how deep brush recurses, blocks aside.
    pub expansions: usize,
    /// The offset of a quote that is never closed. The tokens end before its word.
    pub unclosed: Option<usize>,
}

impl Masked {
    /// `is_escaped` if the script stands in double quotes or a here-document, where `\$` is `$` and `\\` is `\`.
    pub fn new(script: &str, is_escaped: bool, span: Span) -> Result<Self, Defect> {
        let within = |count, most, what| if count > most { Err(Defect::over_limit(what, most, span)) } else { Ok(()) };
        within(script.len(), MOST_BYTES, "bytes in a shell script")?;
        let mut text = mask(script).replace("\r\n", "\n\n").replace('\r', " ") + "\n";
        if is_escaped {
            text = text.replace("\\\\\n", " \\\n").replace("\\\\ \n", "  \\\n").replace("\\$", "%$");
        }
        let signs = text.matches(['\n', ';', '&', '|', '<', '>', '(', ')']).count();
        within(text.split_ascii_whitespace().count() + signs, MOST_WORDS, "words and signs in a shell script")?;
        let expansions = ["$(", "${", "$[", "!", "coproc"].iter().map(|start| text.matches(start).count()).sum();
        within(expansions, MOST_EXPANSIONS, "substitutions and negations in a shell script")?;
        Ok(Self { text, expansions, unclosed: None })
    }

    /// What is still open at the end is closed, so that the text may grow. None if that does not help.
    pub fn tokens(&mut self) -> Option<Vec<Token>> {
        use TokenizerError::*;
        for _ in 0..=MOST_CLOSED {
            // brush may hang or panic if a here-document ends with the input, so a last word follows that ends none.
            let last_word = "é".repeat(self.expansions + 1 + self.text.matches(')').count());
            let closing =
                match uncached_tokenize_str(&format!("{}\n\n{last_word}", self.text), &TokenizerOptions::default()) {
                    Ok(tokens) => return Some(self.tidy(tokens)),
                    Err(UnterminatedSingleQuote(at) | UnterminatedDoubleQuote(at) | UnterminatedAnsiCQuote(at)) => {
                        self.text.truncate(at.index);
                        self.unclosed = Some(at.index);
                        char::from(FILLER).to_string()
                    }
                    Err(UnterminatedHereDocuments(tags, _)) => {
                        format!("\n{}\n", unquote_str(&tags).replace(", ", "\n"))
                    }
                    Err(UnterminatedExpansion | UnterminatedExtendedGlob(_)) => "\n)".to_owned(),
                    Err(UnterminatedVariable) => "\n}".to_owned(),
                    Err(UnterminatedBackquote(_)) => "\n`".to_owned(),
                    Err(_) => return None,
                };
            self.text.extend(closing.chars().filter(char::is_ascii));
        }
        None
    }

    fn tidy(&self, tokens: Vec<Token>) -> Vec<Token> {
        let range = |token: &Token| token.location().start.index..token.location().end.index;
        let mut kept: Vec<Token> = Vec::with_capacity(tokens.len());
        for mut token in tokens.into_iter().filter(|token| range(token).end <= self.unclosed.unwrap_or(self.text.len()))
        {
            // After a `<<`, the words within a `$( )` come out before the word that holds them.
            let own = range(&token);
            while kept.pop_if(|last| own.start < range(last).start && range(last).end <= own.end).is_some() {}
            // The grammar panics on a long number before a `>`, and takes exponential time over subscripts.
            match &mut token {
                Token::Word(text, _) if text.bytes().all(|byte| byte.is_ascii_digit()) => text.truncate(4),
                Token::Word(text, _) if text.contains('[') && text != "[[" => *text = text.replace('[', "%"),
                _ => {}
            }
            kept.push(token);
        }
        kept
    }
}

fn mask(script: &str) -> String {
    // brush counts characters, so each byte must be one.
    let mut bytes: Vec<u8> = script.bytes().map(|byte| if byte.is_ascii() { byte } else { FILLER }).collect();
    let is_blank = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_whitespace);
    for at in 0..bytes.len() {
        let before = at.checked_sub(1).map(|at| bytes[at]);
        match &bytes[at..] {
            [b'\\', b'\r', b'\n', after @ ..] => {
                let joint = if is_blank(before.as_ref()) || is_blank(after.first()) { b' ' } else { FILLER };
                bytes[at..at + 2].copy_from_slice(&[joint, b'\\']);
            }
            // A here-document that has no end word yet.
            [b'<', b'<', after @ ..]
                if after.iter().find(|byte| !b" \t-".contains(byte)).is_none_or(|byte| b"\r\n#".contains(byte)) =>
            {
                bytes[at..at + 2].fill(b' ');
            }
            [b'<' | b'{' | b'$', ..] => {
                let range =
                    placeholder::enclosed_at(script, at).filter(|range| is_one_word(&script[range.clone()], before));
                bytes[range.unwrap_or_default()].fill(FILLER);
            }
            _ => {}
        }
    }
    bytes.into_iter().map(char::from).collect()
}

/// Whether what looks like a placeholder may be hidden. A plain `${name}` is too, as it costs brush a recursion.
fn is_one_word(enclosed: &str, before: Option<u8>) -> bool {
    let is_balanced = ['"', '\''].iter().all(|&quote| enclosed.matches(quote).count().is_multiple_of(2));
    is_balanced
        && match (enclosed.as_bytes(), before) {
            ([b'$', ..], _) => !enclosed[1..].contains(['$', '`', '\\']),
            ([b'{', ..], _) | (_, Some(b'=' | b'/' | b':' | b'@' | b',' | b'.')) => true,
            // These are redirections: `<<EOF>out`, `< in >`, `<in >out`.
            (_, Some(b'<')) | ([_, b'<' | b' ', ..] | [.., b' ', _], _) => false,
            _ => !enclosed.contains([';', '|', '&']),
        }
}
