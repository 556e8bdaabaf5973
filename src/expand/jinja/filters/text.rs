//! Filters of texts and numbers. Those that work on each character keep a text's holes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::call::Call;
use crate::expand::jinja::failure::{OrUnknown, Outcome, Stop, beyond_us, room_for};
use crate::expand::jinja::formats;
use crate::expand::jinja::value::Value;
use crate::expand::traced::Traced;
use crate::formats::inventory::spells_true;
use crate::source::{SortOn, placeholder};

pub fn apply(call: Call<'_>) -> Outcome<Value> {
    let Call { name, value, arguments, at } = call;
    Ok(match name {
        "mandatory" | "safe" => value.clone(),
        "string" => Value::of_text(call.string()),
        "none" => {
            if let Value::None = value {
                Value::plain("")
            } else {
                value.clone()
            }
        }
        "bool" => {
            call.gives(value.known().map(|it| it.key().is_ok_and(|text| spells_true(&text) || text == "1.0"))?.into())
        }
        "int" => call.gives(Value::Integer(integer(call)?, None)),
        "float" => call.gives(Value::Float(
            value.key()?.trim().parse().ok().filter(|it: &f64| it.is_finite()).unwrap_or(0.0),
            None,
        )),
        "abs" => call.gives(Value::Integer(value.integer()?.checked_abs().or_unknown()?, None)),
        "pow" => call.gives(Value::Float(value.float()?.powf(call.required(0, "y")?.float()?), None)),
        "round" if call.integer(0, "precision", 0)? == 0 => {
            call.gives(match arguments.get(1, "method").map(Value::str).transpose()? {
                Some("ceil") => Value::Float(value.float()?.ceil(), None),
                Some("floor") => Value::Float(value.float()?.floor(), None),
                _ if value.integer().is_ok() => value.clone(),
                _ => Value::Float(value.float()?.round_ties_even(), None),
            })
        }
        "lower" => recased(call, |text| text.to_lowercase()),
        "upper" => recased(call, |text| text.to_uppercase()),
        "capitalize" => call.gives_text(capitalized(&value.key()?)),
        "title" => call.gives_text(value.key()?.split_inclusive([' ', '-']).map(capitalized).collect::<String>()),
        "trim" | "lstrip" | "rstrip" => {
            let (text, characters) = (call.string(), arguments.get(0, "chars").map(Value::str).transpose()?);
            let is_cut = |c: char| characters.map_or(c.is_whitespace(), |characters| characters.contains(c));
            let kept = if name == "rstrip" { text.as_str() } else { text.as_str().trim_start_matches(is_cut) };
            Value::of_text(text.part(if name == "lstrip" { kept } else { kept.trim_end_matches(is_cut) }))
        }
        "replace" => Value::of_text(replaced(call)?),
        "split" | "rsplit" => split(call)?,
        "splitlines" => {
            let text = value.text()?;
            Value::list(text.as_str().lines().map(|line| text.part(line).into()))
        }
        "indent" => Value::of_text(indented(call)?),
        "zfill" | "ljust" | "rjust" => {
            let (text, width) = (value.str()?, usize::try_from(call.integer(0, "width", 0)?).unwrap_or(0));
            let fill = arguments.positional.get(1).map_or(Ok(if name == "zfill" { "0" } else { " " }), Value::str)?;
            room_for(width.saturating_mul(fill.len()))?;
            let padding = fill.repeat(width.saturating_sub(text.chars().count()));
            call.gives_text(if name == "ljust" { text.to_owned() + &padding } else { padding + text })
        }
        "format" => {
            let named = || Value::record(arguments.named.iter().map(|(name, value)| (name.as_str(), value.clone())));
            let values = if arguments.named.is_empty() { Value::list(arguments.positional.clone()) } else { named() };
            formats::percent(value.text()?, &values, at)?.into()
        }
        "quote" => {
            let text = call.string();
            let is_bare = |c: char| c.is_alphanumeric() || "@%+=:,./-_".contains(c) || placeholder::MARKS.contains(&c);
            let parts: Vec<_> = text.as_str().split('\'').map(|part| text.part(part)).collect();
            let quoted = Traced::join(
                [&Traced::default(), &Traced::join(&parts, &Traced::plain("'\"'\"'")), &Traced::default()],
                &Traced::plain("'"),
            );
            if !text.is_empty() && text.as_str().chars().all(is_bare) { text } else { quoted }.into()
        }
        "comment" if arguments.all().next().is_none() => {
            let text = call.string();
            let lines = text.as_str().split('\n').map(|line| text.part(line));
            let mut comment = Traced::join(
                &[Traced::plain("#")].into_iter().chain(lines).collect::<Vec<_>>(),
                &Traced::plain("\n# "),
            );
            comment.push_str("\n#");
            comment.into()
        }
        "basename" | "dirname" => {
            let path = call.string();
            let (folder, last) =
                path.as_str().rsplit_once('/').map_or_else(|| value.str().map(|_| ("", path.as_str())), Ok)?;
            path.part(if name == "dirname" { folder } else { last }).into()
        }
        "splitext" => {
            let path = value.text()?;
            let dot = path.as_str().rfind(['.', '/']).filter(|&at| at > 0 && path.as_str()[at..].starts_with('.'));
            let dot = dot.unwrap_or(path.len());
            Value::list([path.slice(0..dot).into(), path.slice(dot..path.len()).into()])
        }
        "path_join" => {
            let parts: Vec<_> = value.items()?.iter().map(|part| part.string(at)).collect();
            let first = parts.iter().rposition(|part| part.as_str().starts_with('/')).unwrap_or(0);
            Traced::join(&parts[first..], &Traced::plain("/")).into()
        }
        "b64encode" | "base64" => match value {
            // A file with a few holes is still worth reading when it is decoded again.
            Value::Text(text) if text.as_str().contains('\n') => text.in_base64().into(),
            _ => call.gives_text(STANDARD.encode(value.key()?)),
        },
        "b64decode" => call.gives_text(
            String::from_utf8(STANDARD.decode(value.str()?.trim()).map_err(beyond_us)?).map_err(beyond_us)?,
        ),
        _ => return Err(Stop::NoSuchFilter),
    })
}

/// Each line keeps its own variables.
fn recased(call: Call<'_>, change: fn(&str) -> String) -> Value {
    let text = call.string();
    if placeholder::hole(text.as_str()).is_some() {
        return Value::of_text(text);
    }
    let line = |line: &str| Traced::computed(change(line), call.at, [&text.part(line)]);
    Traced::join(&text.as_str().split('\n').map(line).collect::<Vec<_>>(), &Traced::plain("\n")).into()
}

fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters.as_str().to_lowercase().chars()).collect()
}

fn integer(call: Call<'_>) -> Outcome<i64> {
    let base = u32::try_from(call.integer(1, "base", 10)?).unwrap_or(10).clamp(2, 36);
    let text = call.value.known()?.key().unwrap_or_default();
    let digits = text.trim().strip_prefix("0x").filter(|_| base == 16).unwrap_or(text.trim());
    let truncated = || digits.parse::<f64>().ok().filter(|number| number.is_finite());
    match (call.value.integer().ok().or(i64::from_str_radix(digits, base).ok()), truncated()) {
        (Some(number), _) => Ok(number),
        (None, Some(number)) => (number.abs() < 1e15).then_some(number as i64).or_unknown(),
        (None, None) => call.integer(0, "default", 0),
    }
}

fn replaced(call: Call<'_>) -> Outcome<Traced> {
    let (text, old, new) = (call.string(), call.required(0, "old")?.key()?, call.required(1, "new")?.string(call.at));
    let pieces = usize::try_from(call.integer(2, "count", -1)?).map_or(usize::MAX, |count| count + 1);
    // The name in a hole is not part of the text.
    if old.is_empty() || placeholder::holes(text.as_str()).any(|hole| hole.contains(&old)) {
        return Err(call.value.unfit());
    }
    room_for(text.as_str().matches(&old).count().saturating_mul(8 * (1 + new.weight())))?;
    Ok(Traced::join(&text.as_str().splitn(pieces, &old).map(|part| text.part(part)).collect::<Vec<_>>(), &new))
}

fn split(call: Call<'_>) -> Outcome<Value> {
    let text = call.value.text()?;
    let pieces = usize::try_from(call.integer(1, "maxsplit", -1)?).map_or(usize::MAX, |count| count + 1);
    let mut parts: Vec<&str> = match call.arguments.get(0, "sep") {
        None | Some(Value::None) if pieces == usize::MAX => text.as_str().split_whitespace().collect(),
        Some(separator) if separator.truth()? && call.name == "split" => {
            text.as_str().splitn(pieces, separator.str()?).collect()
        }
        Some(separator) if separator.truth()? => text.as_str().rsplitn(pieces, separator.str()?).collect(),
        _ => return Err(beyond_us(())),
    };
    room_for(parts.len().saturating_mul(32))?;
    parts.sort_on(|part| part.as_ptr());
    Ok(Value::list(parts.into_iter().map(|part| text.part(part).into())))
}

fn indented(call: Call<'_>) -> Outcome<Traced> {
    let text = call.string();
    let margin = match call.arguments.get(0, "width") {
        Some(Value::Text(margin)) => margin.as_str().to_owned(),
        _ => {
            let width = usize::try_from(call.integer(0, "width", 4)?).unwrap_or(0);
            room_for(width).map(|()| " ".repeat(width))?
        }
    };
    room_for(margin.len().saturating_mul(text.as_str().lines().count()))?;
    let has_first = call.flag(1, "first")? || call.flag(usize::MAX, "indentfirst")?;
    let (has_blank, mut out) = (call.flag(2, "blank")?, Traced::default());
    for (index, line) in text.as_str().split('\n').enumerate() {
        out.push_str(if index > 0 { "\n" } else { "" });
        let is_indented = if index == 0 { has_first } else { has_blank || !line.is_empty() };
        out.push_str(if is_indented { &margin } else { "" });
        out.push(&text.part(line));
    }
    Ok(out)
}
