//! Python's `%` and `str.format`, for texts and whole numbers. The sizes of the values must have been asked.

use super::failure::{OrUnknown, Outcome, beyond_us, room_for};
use super::value::Value;
use crate::expand::traced::Traced;
use crate::source::Span;

/// `'%s-%02d' % values`.
pub fn percent(format: &Traced, values: &Value, at: Span) -> Outcome<Traced> {
    let mut listed = if let Value::List(_) = values { values.items()? } else { vec![values.clone()] }.into_iter();
    let (mut out, mut rest) = (Traced::default(), format.as_str());
    while let Some((before, after)) = rest.split_once('%') {
        out.push(&format.part(before));
        let (key, after) = after.strip_prefix('(').and_then(|after| after.split_once(')')).unwrap_or(("", after));
        let length = after.find(|c: char| c.is_ascii_alphabetic() || c == '%').or_unknown()?;
        let (flags, kind) = (&after[..length], &after[length..=length]);
        rest = &after[length + 1..];
        if kind == "%" {
            out.push_str("%");
            continue;
        }
        let value = if key.is_empty() { listed.next() } else { values.get(key) }.or_unknown()?;
        let layout = flags.strip_prefix('-').map_or_else(|| format!(">{flags}"), |width| format!("<{width}"));
        out.push(&field(&value, &format!("{layout}{}", kind.replace('i', "d")), at)?);
        room_for(out.len())?;
    }
    out.push(&format.part(rest));
    Ok(out)
}

/// `'{}-{:02d}'.format(...)`. `value_of` is given the place of a field and its name.
pub fn braces(format: &Traced, value_of: impl Fn(usize, &str) -> Option<Value>, at: Span) -> Outcome<Traced> {
    let (mut out, mut rest, mut next) = (Traced::default(), format.as_str(), 0..);
    while let Some(start) = rest.find(['{', '}']) {
        if rest[start..].starts_with("{{") || rest[start..].starts_with("}}") {
            out.push(&format.part(&rest[..=start]));
            rest = &rest[start + 2..];
            continue;
        }
        out.push(&format.part(&rest[..start]));
        let (inside, after) = rest[start + 1..].split_once('}').or_unknown()?;
        let (name, layout) = inside.split_once(':').unwrap_or((inside, ""));
        let index = if name.is_empty() { next.next() } else { name.parse().ok() };
        out.push(&field(&value_of(index.unwrap_or(usize::MAX), name).or_unknown()?, layout, at)?);
        room_for(out.len())?;
        rest = after;
    }
    out.push(&format.part(rest));
    Ok(out)
}

/// A layout such as `>02x`.
fn field(value: &Value, layout: &str, at: Span) -> Outcome<Traced> {
    let (layout, kind) = layout.split_at(layout.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len());
    let (fill, layout) = layout.split_at(layout.find(['<', '>']).unwrap_or(0));
    let is_left = layout.starts_with('<') || (!layout.starts_with('>') && matches!(value, Value::Text(_)));
    let (digits, precision) = layout.trim_start_matches(['<', '>']).split_once('.').unzip();
    let digits = digits.unwrap_or(layout.trim_start_matches(['<', '>']));
    let number = |digits: &str| if digits.is_empty() { Ok(0) } else { digits.parse::<usize>().map_err(beyond_us) };
    let (width, precision) = (number(digits)?, precision.map(number).transpose()?);
    room_for(width.max(precision.unwrap_or(0)))?;
    if value.known().is_err() || (width == 0 && precision.is_none() && matches!(kind, "" | "s")) {
        return Ok(value.string(at));
    }
    let natural = || u64::try_from(value.integer()?).map_err(beyond_us);
    let text = match (kind, precision) {
        ("" | "s", None) => value.key()?,
        ("d", None) if width == 0 => value.integer()?.to_string(),
        ("d", None) => natural()?.to_string(),
        ("x", None) => format!("{:x}", natural()?),
        ("X", None) => format!("{:X}", natural()?),
        ("f", None | Some(0..100)) => format!("{:.*}", precision.unwrap_or(6), value.float()?),
        _ => return Err(beyond_us(())),
    };
    let fill = fill.chars().next().unwrap_or(if digits.starts_with('0') && kind != "s" { '0' } else { ' ' });
    let padding = fill.to_string().repeat(width.saturating_sub(text.chars().count()));
    Ok(Traced::computed(if is_left { text + &padding } else { padding + &text }, at, value.origin()))
}
