//! `format` and `formatlist`.

use super::call::{Answer, Call};
use crate::expand::terraform::evaluator::Evaluator;
use crate::expand::terraform::values::{self, Evaluated, Failure};
use crate::expand::traced::Traced;
use crate::expand::value::Value;
use crate::source::Span;

/// `%-08.2[1]f`
struct Verb<'v> {
    flags: &'v str,
    width: usize,
    precision: Option<usize>,
    /// From 1.
    position: Option<usize>,
    letter: char,
}

impl Evaluator<'_, '_> {
    pub(super) fn formatted(&mut self, call: Call<'_>) -> Answer {
        let given = call.arguments.get(1..).unwrap_or_default();
        Ok(Some(match call.name {
            "format" => self.format(call.text(0)?, given, call.at)?.into(),
            "formatlist" => {
                // An unknown argument is taken for a string only where a list gives the length.
                let length = given.iter().find_map(|argument| Some(values::list(argument).ok()?.len()));
                let unknown = given.iter().find(|argument| matches!(argument, Value::Unknown(_)));
                let length =
                    length.map_or_else(|| unknown.map_or(Ok(1), |unknown| Err(values::mismatch(unknown))), Ok)?;
                let row = |index: usize| {
                    let item = |argument: &Value| match argument {
                        Value::List(items) if items.len() == length => Ok(items[index].clone()),
                        Value::List(_) => Err(Failure::Invalid),
                        _ => Ok(argument.clone()),
                    };
                    let items = given.iter().map(item).collect::<Evaluated<Vec<_>>>()?;
                    self.format(call.text(0)?, &items, call.at).map(Value::from)
                };
                (0..length).map(row).collect::<Evaluated>()?
            }
            _ => return Ok(None),
        }))
    }

    fn format(&mut self, pattern: &Traced, given: &[Value], at: Span) -> Evaluated<Traced> {
        let (mut out, mut rest, mut next) = (Traced::default(), pattern.as_str(), 0);
        self.spend(pattern.footprint() / 4, at)?;
        while let Some((before, after)) = rest.split_once('%') {
            out.push(&pattern.part(before));
            let (verb, after) = Verb::read(after).ok_or(Failure::Invalid)?;
            rest = after;
            if verb.letter == '%' {
                out.push_str("%");
                continue;
            }
            next = verb.position.unwrap_or(next + 1);
            let value = given.get(next.wrapping_sub(1)).ok_or(Failure::Invalid)?;
            let text = self.shown(value).map_err(|_| Failure::Unknown(Traced::hole("format", at)))?.clone();
            let shown = if text.is_unknown() { text } else { verb.apply(value, &text, at)? };
            self.room_for_text(out.len() + shown.len(), at)?;
            self.spend(shown.footprint() / 4, at)?;
            out.push(&shown.shown_by(at));
        }
        out.push(&pattern.part(rest));
        Ok(out)
    }
}

impl<'v> Verb<'v> {
    /// With the text that follows it.
    fn read(text: &'v str) -> Option<(Self, &'v str)> {
        let (spec, rest) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic() || c == '%')?);
        let (spec, position) = match spec.strip_suffix(']').and_then(|spec| spec.split_once('[')) {
            Some((spec, position)) => (spec, Some(position.parse().ok()?)),
            None => (spec, None),
        };
        let sizes = spec.trim_start_matches(['0', '#', '-', '+', ' ']);
        let size = |digits: &str| if digits.is_empty() { Some(0) } else { digits.parse::<u16>().ok().map(usize::from) };
        let (width, precision) = match sizes.split_once('.') {
            Some((width, precision)) => (size(width)?, Some(size(precision)?)),
            None => (size(sizes)?, None),
        };
        let (flags, letter) = (&spec[..spec.len() - sizes.len()], rest.chars().next()?);
        Some((Self { flags, width, precision, position, letter }, &rest[1..]))
    }

    fn apply(&self, value: &Value, text: &Traced, at: Span) -> Evaluated<Traced> {
        let whole = || values::whole_number(value);
        let plain = match self.letter {
            _ if self.flags.contains(['#', '+', ' ']) => None,
            's' | 'v' | 't' => Some(text.as_str().chars().take(self.precision.unwrap_or(usize::MAX)).collect()),
            'q' => Some(text.quoted().as_str().to_owned()),
            'f' => Some(format!("{:.*}", self.precision.unwrap_or(6), values::number(value)?)),
            'd' => Some(format!("{:01$}", whole()?, self.precision.unwrap_or(0))),
            _ if whole()? < 0 => None,
            'x' => Some(format!("{:01$x}", whole()?, self.precision.unwrap_or(0))),
            'X' => Some(format!("{:01$X}", whole()?, self.precision.unwrap_or(0))),
            'o' => Some(format!("{:o}", whole()?)),
            'b' => Some(format!("{:b}", whole()?)),
            _ => None,
        };
        let (plain, width): (String, _) =
            (plain.ok_or_else(|| Failure::Unknown(Traced::hole("format", at)))?, self.width);
        let padded = match plain.strip_prefix('-') {
            _ if self.flags.contains('-') => format!("{plain:<width$}"),
            Some(digits) if self.flags.contains('0') => format!("-{digits:0>0$}", width.saturating_sub(1)),
            _ if self.flags.contains('0') => format!("{plain:0>width$}"),
            _ => format!("{plain:>width$}"),
        };
        Ok(if padded == text.as_str() { text.clone() } else { Traced::computed(padded, at, [text]) })
    }
}
