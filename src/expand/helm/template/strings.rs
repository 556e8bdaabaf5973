//! Functions of strings. Most keep the origin of each part, and the holes among them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::{Regex, RegexBuilder};

use super::call::{Call, known, number, string, truth};
use super::heap::VALUE_STEPS;
use super::holes::readable;
use super::print::{print, printf, show};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::placeholder;

const PATTERN_STEPS: usize = 10_000;
const PATTERN_BYTES: usize = 256 << 10;

pub(super) fn call(call: &mut Call<'_>, name: &str) -> Option<Value> {
    let subject = call.arguments.last().and_then(string);
    (printed(call, name).or_else(|| reshaped(call, name, subject?)).map(Value::from))
        .or_else(|| examined(call, name, subject?))
        .or_else(|| name.starts_with("regex").then(|| matched(call, name))?)
}

fn printed(call: &mut Call<'_>, name: &str) -> Option<Traced> {
    let dress: fn(Traced) -> Traced = match (name, call.arguments) {
        ("print" | "println", _) => return print(call, name == "println"),
        ("printf", [format, values @ ..]) => return printf(call, string(format)?, values),
        ("toString", [value]) => return show(call.heap, value),
        ("quote", _) => |text| text.quoted(),
        ("squote", _) => |text| Traced::join(&[Traced::plain("'"), Traced::plain("'")], &text),
        ("cat", _) => |text| text,
        _ => return None,
    };
    let given = call.arguments.iter().filter(|value| !matches!(value, Value::Null));
    let texts = given.map(|value| show(call.heap, value).map(dress)).collect::<Option<Vec<_>>>()?;
    Some(Traced::join(&texts, &Traced::plain(" ")))
}

/// `subject` is the last argument.
fn reshaped(call: &mut Call<'_>, name: &str, subject: &Traced) -> Option<Traced> {
    let text = subject.as_str();
    let part = match (name, call.arguments) {
        ("trim", [_]) => text.trim(),
        ("trimAll" | "trimall", [signs, _]) => known(signs).map(|signs| text.trim_matches(|c| signs.contains(c)))?,
        ("trimPrefix", [prefix, _]) => text.strip_prefix(known(prefix)?).unwrap_or(text),
        ("trimSuffix", [suffix, _]) => text.strip_suffix(known(suffix)?).unwrap_or(text),
        ("indent" | "nindent", [margin, _]) => {
            let margin = number::<u16>(margin)?.into();
            call.heap.spend_bytes((margin + size_of::<Traced>()) * text.split('\n').count())?;
            let mut out = Traced::plain(format!("{}{:margin$}", if name == "indent" { "" } else { "\n" }, ""));
            out.push(&subject.indented(margin));
            return Some(out);
        }
        ("repeat", [count, _]) => {
            call.heap.spend_bytes(subject.footprint().saturating_mul(number(count)?))?;
            return Some(Traced::join(std::iter::repeat_n(subject, number(count)?), &Traced::default()));
        }
        ("replace", [old, new, _]) => {
            let old = known(old).filter(|old| !old.is_empty())?;
            let (new, parts) = (string(new)?, parts(call, subject, text.split(old))?);
            call.heap.spend_bytes(new.footprint().saturating_mul(parts.len()))?;
            return Some(Traced::join(&parts, new));
        }
        ("nospace", [_]) => {
            return Some(Traced::join(&parts(call, subject, text.split_whitespace())?, &Traced::default()));
        }
        ("lower" | "upper", [_]) => {
            let change = if name == "lower" { str::to_lowercase } else { str::to_uppercase };
            let around_hole = |part: &str| {
                let (known, hole) = part.split_at(part.find(placeholder::MARKS[0]).unwrap_or(part.len()));
                change(known) + hole
            };
            let changed: String = text.split_inclusive('›').map(around_hole).collect();
            return Some(if changed == text { subject.clone() } else { call.made(changed) });
        }
        // A whole file may be in it, and its holes come back when it is decoded.
        ("b64enc", [_]) if text.trim().contains('\n') || !subject.is_unknown() => {
            call.heap.spend(VALUE_STEPS * text.lines().count() + if subject.is_unknown() { text.len() } else { 0 })?;
            return Some(readable(subject).as_ref().unwrap_or(subject).in_base64());
        }
        _ if subject.is_unknown() => return None,
        ("b64dec", [_]) => return Some(call.made(String::from_utf8(STANDARD.decode(text).ok()?).ok()?)),
        ("title", [_]) => {
            let words = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
            let words = words.map(|word| word.split_at(word.ceil_char_boundary(1)));
            return Some(call.made(words.map(|(first, rest)| first.to_uppercase() + rest).collect::<String>()));
        }
        ("sha256sum", [_]) => {
            let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
            return Some(call.made(digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect::<String>()));
        }
        ("trunc", [count, _]) => match number::<isize>(count)? {
            count @ 0.. => text.get(..text.len().min(count.unsigned_abs()))?,
            count => text.get(text.len().saturating_add_signed(count)..)?,
        },
        ("substr", [start, end, _]) => {
            let end = usize::try_from(number::<i64>(end)?).map_or(text.len(), |end| end.min(text.len()));
            text.get(usize::try_from(number::<i64>(start)?).unwrap_or(0)..end)?
        }
        ("base", [_]) => text.rsplit('/').find(|name| !name.is_empty())?,
        ("dir", [_]) => text.rsplit_once('/').map_or(".", |(folder, _)| if folder.is_empty() { "/" } else { folder }),
        ("ext", [_]) => text.rfind('.').map(|dot| &text[dot..]).filter(|it| !it.contains('/')).unwrap_or_default(),
        _ => return None,
    };
    Some(subject.part(part))
}

fn parts<'t>(call: &mut Call<'_>, whole: &Traced, found: impl Iterator<Item = &'t str>) -> Option<Vec<Traced>> {
    found.map(|part| call.heap.spend(2 * VALUE_STEPS).map(|()| whole.part(part))).collect()
}

fn examined(call: &mut Call<'_>, name: &str, subject: &Traced) -> Option<Value> {
    let (text, other) = (subject.as_str(), known(call.arguments.first()?)?);
    // What the known parts show to be so, holds whatever the holes stand for.
    let answer = |is_so: bool| {
        let is_proven = is_so && !placeholder::holes(text).any(|hole| hole.contains(other));
        (is_proven || !subject.is_unknown()).then(|| truth(is_so))
    };
    let pieces = match (name, call.arguments) {
        ("contains", [_, _]) => return answer(text.contains(other)),
        ("hasPrefix", [_, _]) => return answer(text.starts_with(other)),
        ("hasSuffix", [_, _]) => return answer(text.ends_with(other)),
        _ if subject.is_unknown() => return None,
        ("split" | "splitList", [_, _]) if other.is_empty() => parts(call, subject, text.split_inclusive(|_| true))?,
        ("split" | "splitList", [_, _]) => parts(call, subject, text.split(other))?,
        ("splitn", [_, count, _]) => parts(call, subject, text.splitn(number(count)?, other))?,
        _ => return None,
    };
    let pieces = pieces.into_iter().map(Value::from);
    Some(match name {
        "splitList" => pieces.collect(),
        _ => pieces.enumerate().map(|(index, piece)| (Traced::plain(format!("_{index}")), piece)).collect(),
    })
}

fn pattern(call: &mut Call<'_>, text: &str) -> Option<Regex> {
    if !call.heap.patterns.contains_key(text) {
        call.heap.spend(PATTERN_STEPS + VALUE_STEPS * text.len())?;
        // In Go these classes hold only ASCII.
        let ascii = text.split(r"\\").map(|part| part.replace(r"\w", "[[:word:]]").replace(r"\d", "[0-9]"));
        let compiled = RegexBuilder::new(&ascii.collect::<Vec<_>>().join(r"\\")).size_limit(PATTERN_BYTES).build();
        call.heap.patterns.insert(text.to_owned(), compiled.ok());
    }
    call.heap.patterns[text].clone()
}

fn matched(call: &mut Call<'_>, name: &str) -> Option<Value> {
    let [source, subject, rest @ ..] = call.arguments else { return None };
    let (pattern, text, subject) = (pattern(call, known(source)?)?, known(subject)?, string(subject)?);
    call.heap.spend(text.len())?;
    let most = |count: &Value| Some(usize::try_from(number::<i64>(count)?).unwrap_or(usize::MAX));
    let pieces = match (name, rest) {
        ("regexMatch", []) => return Some(truth(pattern.is_match(text))),
        ("regexFind", []) => return Some(subject.part(pattern.find(text).map_or("", |found| found.as_str())).into()),
        ("regexFindAll", [count]) => {
            parts(call, subject, pattern.find_iter(text).take(most(count)?).map(|it| it.as_str()))
        }
        ("regexSplit", [count]) => parts(call, subject, pattern.splitn(text, most(count)?)),
        ("regexReplaceAll" | "regexReplaceAllLiteral", [new]) => {
            let (new, mut out, mut done) = (known(new)?, Traced::default(), 0);
            for found in pattern.captures_iter(text) {
                let (whole, mut replacement) = (found.get(0)?, String::new());
                call.heap.spend_bytes(new.len() + new.matches('$').count().saturating_mul(whole.len()))?;
                call.heap.spend(2 * VALUE_STEPS)?;
                if name == "regexReplaceAll" {
                    found.expand(new, &mut replacement)
                } else {
                    replacement.push_str(new)
                }
                out.push(&subject.slice(done..whole.start()));
                out.push(&Traced::computed(replacement, call.at, [&subject.slice(whole.range())]));
                done = whole.end();
            }
            out.push(&subject.slice(done..text.len()));
            return Some(out.into());
        }
        _ => None,
    };
    Some(pieces?.into_iter().map(Value::from).collect())
}
