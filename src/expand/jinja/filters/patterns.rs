//! Filters with regular expressions.

use regex::{Captures, Regex};

use super::call::Call;
use crate::expand::jinja::failure::{OrUnknown, Outcome, Stop, beyond_us, room_for};
use crate::expand::jinja::machine::Arguments;
use crate::expand::jinja::value::Value;
use crate::expand::jinja::work::Work;
use crate::expand::traced::Traced;

pub fn apply(call: Call<'_>, work: &mut Work<'_, '_>) -> Outcome<Value> {
    let Call { name, value, arguments, at } = call;
    match name {
        "regex_escape" => return Ok(call.gives_text(regex::escape(value.str()?))),
        "regex_replace" | "regex_search" | "regex_findall" => {}
        _ => return Err(Stop::NoSuchFilter),
    }
    let text = value.known()?.string(at);
    let regex = work.regex(&with_flags(call.required(0, "pattern")?.str()?, arguments)?)?;
    let group = |found: &Captures<'_>, index| Value::from(text.part(found.get(index).map_or("", |it| it.as_str())));
    Ok(match name {
        "regex_replace" => {
            let replacement = arguments.get(1, "replacement").map(|it| it.string(at)).unwrap_or_default();
            substitute(&regex, &text, &replacement)?.into()
        }
        "regex_search" => match (regex.captures(text.as_str()), &arguments.positional[..]) {
            (None, _) => Value::None,
            (Some(found), [] | [_]) => group(&found, 0),
            (Some(found), [_, groups @ ..]) => {
                let each = groups.iter().map(|it| filled_in(it.text()?, &found, &text).map(Value::from));
                Value::list(each.collect::<Outcome<Vec<_>>>()?)
            }
        },
        _ => {
            room_for(text.len().saturating_mul(32 * regex.captures_len()))?;
            Value::list(regex.captures_iter(text.as_str()).map(|found| match found.len() {
                1 | 2 => group(&found, found.len() - 1),
                groups => Value::list((1..groups).map(|index| group(&found, index))),
            }))
        }
    })
}

pub fn with_flags(pattern: &str, arguments: &Arguments) -> Outcome<String> {
    let flag = |name, flag| Ok(if arguments.named(name).map_or(Ok(false), Value::truth)? { flag } else { "" });
    Ok(format!("{}{}{pattern}", flag("ignorecase", "(?i)")?, flag("multiline", "(?m)")?))
}

/// Python's `re.sub`.
pub fn substitute(regex: &Regex, text: &Traced, replacement: &Traced) -> Outcome<Traced> {
    let (mut out, mut done) = (Traced::default(), 0);
    for found in regex.captures_iter(text.as_str()) {
        let whole = found.get(0).or_unknown()?;
        out.push(&text.slice(done..whole.start()));
        out.push(&filled_in(replacement, &found, text)?);
        room_for(8 * out.weight())?;
        done = whole.end();
    }
    out.push(&text.slice(done..text.len()));
    Ok(out)
}

/// A replacement with its escapes and groups filled in from a match in `text`.
pub fn filled_in(replacement: &Traced, found: &Captures<'_>, text: &Traced) -> Outcome<Traced> {
    let (mut out, mut rest) = (Traced::default(), replacement.as_str());
    while let Some((before, after)) = rest.split_once('\\') {
        out.push(&replacement.part(before));
        let digits = after.bytes().take(2).take_while(u8::is_ascii_digit).count();
        let (name, after) =
            after.strip_prefix("g<").and_then(|it| it.split_once('>')).unwrap_or(after.split_at(digits));
        rest = after;
        if name.is_empty() {
            let escaped = after.chars().next().or_unknown()?;
            match escaped {
                'n' => out.push_str("\n"),
                't' => out.push_str("\t"),
                '\\' => out.push_str("\\"),
                _ if escaped.is_ascii_alphabetic() => return Err(beyond_us(())),
                _ => out.push_str(&format!("\\{escaped}")),
            }
            rest = &after[escaped.len_utf8()..];
        } else {
            let group = name.parse().map_or_else(|_| found.name(name), |index| found.get(index));
            out.push(&text.part(group.map_or("", |group| group.as_str())));
            room_for(8 * out.weight())?;
        }
    }
    out.push(&replacement.part(rest));
    Ok(out)
}
