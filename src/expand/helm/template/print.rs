//! Values as Go's `fmt` prints them.

use super::call::{Call, kind, number, string};
use super::heap::Heap;
use crate::expand::traced::Traced;
use crate::expand::value::Value;

pub(super) const NIL: &str = "<nil>";

/// As `%v` does.
pub(super) fn show(heap: &mut Heap, value: &Value) -> Option<Traced> {
    let mut out = Traced::default();
    write(heap, value, &mut out, 0).map(|()| out)
}

fn write(heap: &mut Heap, value: &Value, out: &mut Traced, depth: usize) -> Option<()> {
    let depth = heap.descend(depth)?;
    heap.account_for(value)?;
    match value {
        Value::Null => out.push_str(NIL),
        Value::Number(text) => out.push(&with_exponent(text).unwrap_or_else(|| without_point(text))),
        Value::Bool(text) | Value::Text(text) | Value::Unknown(text) => out.push(text),
        Value::List(items) => {
            out.push_str("[");
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { " " });
                write(heap, item, out, depth)?;
            }
            out.push_str("]");
        }
        Value::Map(_) => {
            out.push_str("map[");
            for (index, entry) in heap.entries(value)?.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { " " });
                out.push(&entry.key);
                out.push_str(":");
                write(heap, &entry.value, out, depth)?;
            }
            out.push_str("]");
        }
    }
    Some(())
}

pub(super) fn without_point(text: &Traced) -> Traced {
    text.part(text.as_str().strip_suffix(".0").unwrap_or(text.as_str()))
}

/// A million that was read from YAML is `1e+06`.
fn with_exponent(text: &Traced) -> Option<Traced> {
    let float: f64 = text.as_str().parse().ok().filter(|_| text.as_str().contains('.'))?;
    let spelt = (float != 0.0 && !(1e-4..1e6).contains(&float.abs())).then(|| format!("{float:e}"))?;
    let (digits, exponent) = spelt.split_once('e')?;
    Some(Traced::computed(format!("{digits}e{:+03}", exponent.parse::<i32>().ok()?), text.place()?, [text]))
}

/// As `Sprint` does, or else `Sprintln`.
pub(super) fn print(call: &mut Call<'_>, is_line: bool) -> Option<Traced> {
    let mut out = Traced::default();
    for (index, value) in call.arguments.iter().enumerate() {
        if index > 0 && (is_line || string(value).or(string(&call.arguments[index - 1])).is_none()) {
            out.push_str(" ");
        }
        write(call.heap, value, &mut out, 0)?;
    }
    out.push_str(if is_line { "\n" } else { "" });
    Some(out)
}

pub(super) fn printf(call: &mut Call<'_>, format: &Traced, values: &[Value]) -> Option<Traced> {
    let (mut out, mut rest, mut next, mut is_indexed) = (Traced::default(), format.as_str(), 0, false);
    // The dots and dashes of a format would otherwise pass for the place where the value is written.
    let is_punctuation = !values.is_empty() && format.place().is_some_and(|place| place.file == call.at.file);
    let literal =
        |text: &str| if is_punctuation && !text.contains('\n') { Traced::plain(text) } else { format.part(text) };
    while let Some((before, after)) = rest.split_once('%') {
        out.push(&literal(before));
        let (mut flags, verb) = after.split_at(after.find(|c: char| c.is_ascii_alphabetic() || c == '%')?);
        rest = &verb[1..];
        if verb.starts_with('%') {
            out.push_str("%");
            continue;
        }
        if let Some((others, index)) = flags.strip_suffix(']').and_then(|flags| flags.split_once('[')) {
            (flags, next, is_indexed) = (others, index.parse::<usize>().ok()?.checked_sub(1)?, true);
        }
        out.push(&formatted(call, flags, &verb[..1], values.get(next)?)?);
        next += 1;
    }
    out.push(&literal(rest));
    (is_indexed || next == values.len()).then_some(out)
}

fn formatted(call: &mut Call<'_>, flags: &str, verb: &str, value: &Value) -> Option<Traced> {
    let shown = show(call.heap, value)?;
    let (flags, precision) = flags.split_once('.').map_or((flags, None), |(flags, digits)| (flags, Some(digits)));
    let precision: Option<usize> = precision.map(str::parse).transpose().ok()?;
    let (flags, width) = flags.split_at(flags.find(|c| !matches!(c, '-' | '0')).unwrap_or(flags.len()));
    let width: usize = if width.is_empty() { 0 } else { width.parse().ok()? };
    call.heap.spend_bytes(width)?;
    let made = |text: String| Traced::computed(text, call.at, [&shown]);
    let text = match (verb, kind(value), precision) {
        ("q", Some("string") | None, None) => shown.quoted(),
        (_, None, _) | ("v", _, None) | ("s", Some("string"), None) | ("d", Some("int"), None) => shown,
        ("t", Some("bool"), None) => shown,
        ("x", Some("int"), None) => made(format!("{:x}", number::<u64>(value)?)),
        ("X", Some("int"), None) => made(format!("{:X}", number::<u64>(value)?)),
        ("f", Some("float64"), None | Some(..100)) => {
            made(format!("{:.*}", precision.unwrap_or(6), number::<f64>(value)?))
        }
        (_, Some("invalid"), _) => Traced::plain(format!("%!{verb}({NIL})")),
        ("d" | "s", Some(kind @ ("int" | "float64" | "string" | "bool")), None) if width == 0 => {
            made(format!("%!{verb}({kind}={})", shown.as_str()))
        }
        _ => return None,
    };
    let lacking = width.saturating_sub(text.as_str().chars().count());
    Some(match flags {
        _ if flags.contains('-') => Traced::join([&text, &Traced::plain(" ".repeat(lacking))], &Traced::default()),
        "0" if kind(value) == Some("int") && text.as_str().starts_with('-') => {
            Traced::join([&text.slice(0..1), &text.slice(1..text.len())], &Traced::plain("0".repeat(lacking)))
        }
        _ => {
            let padding = Traced::plain(if flags.is_empty() { " " } else { "0" }.repeat(lacking));
            Traced::join([&padding, &text], &Traced::default())
        }
    })
}
