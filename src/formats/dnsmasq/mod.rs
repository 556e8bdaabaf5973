//! dnsmasq's configuration: one `option` or `option=value` on each line.

pub mod options;

use std::net::IpAddr;

use options::{OPTIONS, Takes};

use super::programs::Judge;
use crate::finding::{Defect, Effect, Repair};
use crate::source::{Maybe, Span, Spanned, placeholder, spelling, words};

/// A piece of a line, with its place.
pub type Word<'a> = Spanned<&'a str>;

#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    pub name: Word<'a>,
    /// Empty if there is none.
    pub value: Word<'a>,
    pub span: Span,
    pub may_repeat: bool,
}

#[derive(Debug)]
pub enum Statement<'a> {
    Blank,
    /// A placeholder, which may stand for any lines.
    Unknown(Span),
    Setting(Setting<'a>),
}

/// Reads one line; the error is why dnsmasq refuses it.
pub fn statement<'a>(line: Word<'a>, judge: &mut Judge) -> Result<Statement<'a>, Defect> {
    let line = without_comment(line)?;
    if line.value.is_empty() {
        return Ok(Statement::Blank);
    }
    let (name, value) = match words::cut(line.value, b'=') {
        Some((name, value)) => (part(line, name.trim_ascii()), Some(part(line, value.trim_ascii()))),
        None => (line, None),
    };
    let Some(usage) = options::usage(name.value) else {
        let is_unknown = placeholder::is_unknown(name.value) || placeholder::enclosed_at(line.value, 0).is_some();
        return if is_unknown { Ok(Statement::Unknown(line.span)) } else { Err(unknown_option(name, judge)) };
    };
    judge.note(usage.entry, name.span);
    let option = name.value;
    let name = name.span.holding(if option == "domain-suffix" { "domain" } else { option });
    match (usage.takes, value) {
        (Takes::Nothing, Some(_)) => {
            Err(Defect::of("dnsmasq/unexpected-value", format!("`{option}` takes no value"), line.span, "a switch")
                .help(
                    "dnsmasq would stop with `extraneous parameter`. A switch is on when named, and off when left out.",
                )
                .repair(Repair::Replace { span: line.span, text: option.to_owned() }))
        }
        (Takes::Number | Takes::Value, None) => {
            Err(Defect::of("dnsmasq/missing-value", format!("`{option}` needs a value"), line.span, "no `=` follows")
                .help(format!("dnsmasq would stop with `missing parameter`. Write `{option}=VALUE`.")))
        }
        (Takes::Number, Some(value)) if !is_number(unquoted(value).value) && !placeholder::is_unknown(value.value) => {
            Err(bad_value(option, value, "a number"))
        }
        _ => {
            let value = value.unwrap_or_else(|| part(line, &line.value[line.value.len()..]));
            Ok(Statement::Setting(Setting { name, value, span: line.span, may_repeat: usage.may_repeat }))
        }
    }
}

/// The line, trimmed and without its comment, which begins only at the start or after a space.
pub fn without_comment(line: Word<'_>) -> Result<Word<'_>, Defect> {
    let bytes = line.value.as_bytes();
    let (mut at, mut quoted) = (memchr::memchr2(b'"', b'#', bytes).unwrap_or(bytes.len()), false);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => quoted = !quoted,
            b'\\' if quoted => at += 1,
            b'#' if !quoted && (at == 0 || bytes[at - 1].is_ascii_whitespace()) => break,
            _ => {}
        }
        at += 1;
    }
    if quoted {
        return Err(Defect::of("dnsmasq/unclosed-quote", "a quote is never closed", line.span, "on this line")
            .help("dnsmasq would stop with `missing \"`. Close the quote, or remove it."));
    }
    Ok(part(line, line.value[..at].trim_ascii()))
}

/// The fields between separators, trimmed and unquoted. A placeholder is never cut apart.
pub fn fields(value: Word<'_>, separator: u8) -> Vec<Word<'_>> {
    let text = value.value;
    let field = |text| unquoted(part(value, str::trim_ascii(text)));
    let mut found = Vec::with_capacity(6);
    let (mut start, mut at, mut quoted) = (0, 0, false);
    while let Some(&byte) = text.as_bytes().get(at) {
        if byte == b'"' {
            quoted = !quoted;
        } else if byte == separator && !quoted {
            found.push(field(&text[start..at]));
            start = at + 1;
        } else if matches!(byte, b'<' | b'{')
            && let Some(enclosed) = placeholder::enclosed_at(text, at)
        {
            at = enclosed.end - 1;
        }
        at += 1;
    }
    found.push(field(&text[start..]));
    found
}

pub fn unquoted(word: Word<'_>) -> Word<'_> {
    let inside = word.value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.map_or(word, |inside| part(word, inside))
}

/// `text`, which is a slice of `whole`, with its place.
pub fn part<'a>(whole: Word<'_>, text: &'a str) -> Word<'a> {
    let start = (text.as_ptr() as usize).saturating_sub(whole.value.as_ptr() as usize);
    whole.span.part(start..start + text.len()).holding(text)
}

/// As dnsmasq sees it, so the empty text is one.
pub fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn address(option: &str, word: Word<'_>) -> Result<Maybe<IpAddr>, Defect> {
    match word.value.parse() {
        Ok(address) => Ok(word.span.holding(Some(address))),
        Err(_) if placeholder::is_unknown(word.value) => Ok(word.span.holding(None)),
        Err(_) => Err(bad_value(option, word, "an address")),
    }
}

/// None for a placeholder.
pub fn number(option: &str, word: Word<'_>) -> Result<Option<u16>, Defect> {
    match word.value.parse() {
        Ok(number) if is_number(word.value) => Ok(Some(number)),
        _ if word.value.is_empty() => Ok(Some(0)),
        _ if placeholder::is_unknown(word.value) => Ok(None),
        _ => Err(bad_value(option, word, "a number up to 65535")),
    }
}

/// The refusal of a value that is not what `option` needs, such as "an address".
pub fn bad_value(option: &str, value: Word<'_>, needed: &str) -> Defect {
    let advice = if value.value.contains(['#', ';']) {
        "A comment begins with a space and `#`."
    } else if value.value.contains(' ') {
        "Fields are separated by commas."
    } else {
        "Correct the value."
    };
    let message = format!("`{option}` needs {needed}, not `{}`", value.value);
    Defect::of("dnsmasq/invalid-value", message, value.span, format!("not {needed}"))
        .help(format!("dnsmasq would not start. {advice}"))
}

fn unknown_option(name: Word<'_>, judge: &Judge) -> Defect {
    let first_word = name.value.split([' ', '\t', ':']).next().unwrap_or_default();
    let bare = first_word.trim_start_matches('-');
    let completed =
        || OPTIONS.words().filter(|known| bare.len() > 3 && known.starts_with(bare)).min_by_key(|known| known.len());
    // A short form works on the command line, and never in a file.
    let judged = judge.unknown(&OPTIONS, name, "option");
    if judged.effect != Effect::Refused && completed().is_none() {
        return judged;
    }
    let advice = if name.value.starts_with([';', '/']) {
        "Only `#` begins a comment.".to_owned()
    } else if first_word != name.value && options::usage(bare).is_some() {
        format!("Write `{bare}=VALUE`.")
    } else if let Some(meant) = spelling::nearest(bare, OPTIONS.words()).or_else(completed) {
        format!("Did you mean `{meant}`?")
    } else {
        "Remove the line, or begin it with `#`.".to_owned()
    };
    Defect::of("dnsmasq/unknown-option", format!("dnsmasq has no option `{first_word}`"), name.span, "not an option")
        .help(format!("dnsmasq would stop with `bad option`. {advice}"))
}
