//! `$((…))`. A number that is not known is None, and so is whatever is made of it.

use super::machine::Machine;
use super::state::Value;
use crate::expand::traced::Traced;
use crate::formats::shell::is_name;
use crate::formats::shell::word::{self, Context};
use crate::source::placeholder;

/// The loosest first.
const LEVELS: [&[&str]; 11] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<=", ">=", "<", ">"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
    &["**"],
];

type Number = Option<i64>;

struct Reader<'t> {
    whole: &'t Traced,
    rest: &'t str,
    /// The values of the variables that were read.
    inputs: Vec<Traced>,
}

impl<'t> Reader<'t> {
    fn eat(&mut self, sign: &str) -> bool {
        self.rest.trim_start().strip_prefix(sign).inspect(|rest| self.rest = rest).is_some()
    }

    /// The longest binary operator that comes next, with its level.
    fn operator(&self) -> Option<(usize, &'static str)> {
        let all = LEVELS.iter().enumerate().flat_map(|(level, signs)| signs.iter().map(move |&sign| (level, sign)));
        all.filter(|(_, sign)| self.rest.trim_start().starts_with(sign)).max_by_key(|(_, sign)| sign.len())
    }

    fn word(&mut self) -> &'t str {
        let rest = self.rest.trim_start();
        let word;
        (word, self.rest) = rest.split_at(
            rest.find(|c: char| !c.is_alphanumeric() && !"_#".contains(c) && !placeholder::MARKS.contains(&c))
                .unwrap_or(rest.len()),
        );
        word
    }
}

fn apply(sign: &str, a: Number, b: Number) -> Number {
    let (a, b) = (a?, b?);
    Some(match sign {
        "||" => i64::from(a != 0 || b != 0),
        "&&" => i64::from(a != 0 && b != 0),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "==" => i64::from(a == b),
        "!=" => i64::from(a != b),
        "<=" => i64::from(a <= b),
        ">=" => i64::from(a >= b),
        "<" => i64::from(a < b),
        ">" => i64::from(a > b),
        "<<" => a.wrapping_shl(b as u32),
        ">>" => a.wrapping_shr(b as u32),
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        _ => a.wrapping_pow(b.try_into().ok()?),
    })
}

pub fn constant(word: &str) -> Number {
    let (radix, digits) = match word.split_once('#') {
        Some((radix, digits)) => (radix.parse().ok().filter(|radix| (2..=36).contains(radix))?, digits),
        None if let Some(digits) = word.strip_prefix("0x").or(word.strip_prefix("0X")) => (16, digits),
        None => (if word.starts_with('0') { 8 } else { 10 }, word),
    };
    i64::from_str_radix(digits, radix).ok()
}

impl<'a> Machine<'_, 'a> {
    pub fn arithmetic(&mut self, expression: &'a str) -> Traced {
        let text = self.deeper(|this| this.text_in(expression, Context::Quoted)).unwrap_or_default();
        let (number, inputs) = self.calculate(&text).unwrap_or_default();
        let span = self.file.span_of(expression);
        number.map_or(Traced::hole("number", span), |number| Traced::computed(number.to_string(), span, &inputs))
    }

    /// The number and what it was made of. None if the text is no expression.
    pub fn calculate(&mut self, text: &Traced) -> Option<(Number, Vec<Traced>)> {
        let mut reader = Reader { whole: text, rest: text.as_str(), inputs: Vec::new() };
        let mut number = if reader.rest.trim().is_empty() { Some(0) } else { self.choice(&mut reader)? };
        while reader.eat(",") {
            number = self.choice(&mut reader)?;
        }
        reader.inputs.push(text.clone());
        reader.rest.trim().is_empty().then_some((number, reader.inputs))
    }

    fn choice(&mut self, reader: &mut Reader<'_>) -> Option<Number> {
        let condition = self.binary(reader, 0)?;
        if !reader.eat("?") {
            return Some(condition);
        }
        let then = self.deeper(|this| this.choice(reader))??;
        reader.eat(":").then_some(())?;
        let otherwise = self.deeper(|this| this.choice(reader))??;
        Some(condition.and_then(|condition| if condition == 0 { otherwise } else { then }))
    }

    fn binary(&mut self, reader: &mut Reader<'_>, least: usize) -> Option<Number> {
        let mut left = self.deeper(|this| this.unary(reader))??;
        while let Some((level, sign)) = reader.operator().filter(|&(level, _)| level >= least) {
            reader.eat(sign);
            left = apply(sign, left, self.binary(reader, level + 1)?);
        }
        Some(left)
    }

    fn unary(&mut self, reader: &mut Reader<'_>) -> Option<Number> {
        if reader.eat("(") {
            let inner = self.choice(reader)?;
            return reader.eat(")").then_some(inner);
        }
        let step = ["++", "--"].into_iter().find(|sign| reader.eat(sign));
        if let Some(sign) = ["-", "+", "!", "~"].into_iter().find(|sign| reader.eat(sign)) {
            let operand = self.binary(reader, LEVELS.len())?;
            return Some(match sign {
                "!" => apply("==", operand, Some(0)),
                "~" => apply("^", operand, Some(-1)),
                _ => apply(sign, Some(0), operand),
            });
        }
        match reader.word() {
            "" => None,
            name if is_name(name) => self.named(reader, name, step),
            word => Some(constant(word)),
        }
    }

    /// A variable, with whatever changes it.
    fn named(&mut self, reader: &mut Reader<'_>, name: &str, step_before: Option<&str>) -> Option<Number> {
        let subscript;
        (subscript, reader.rest) = word::subscripted(reader.rest)?;
        let key = subscript.map(|key| reader.whole.part(key));
        let step = step_before.or_else(|| ["++", "--"].into_iter().find(|sign| reader.eat(sign)));
        let assignment = ["+=", "-=", "*=", "/=", "%=", "|=", "&=", "<<=", ">>=", "="]
            .into_iter()
            .find(|sign| !reader.rest.trim_start().starts_with("==") && reader.eat(sign));
        // A counter that was never set starts at nought.
        let is_new =
            (step.is_some() || assignment.is_some() || self.assigning == Some(name)) && self.variable(name).is_none();
        let text = if is_new || assignment == Some("=") { Traced::default() } else { self.element(name, key.as_ref()) };
        let old = self.deeper(|this| this.calculate(&text))?.and_then(|(number, _)| number);
        reader.inputs.push(text);
        let new = match (step, assignment) {
            (Some(step), _) => apply(&step[..1], old, Some(1)),
            (_, Some("=")) => self.choice(reader)?,
            (_, Some(sign)) => apply(&sign[..sign.len() - 1], old, self.choice(reader)?),
            _ => return Some(old),
        };
        let inputs = reader.inputs.iter().rev().take(2).chain([reader.whole]);
        let text = new.map_or(self.hole(name), |new| Traced::computed(new.to_string(), self.at, inputs));
        match key {
            Some(key) => self.set_element(name, &key, text),
            None => self.set(name, Value::Text(text)),
        }
        Some(if step.is_some() && step_before.is_none() { old } else { new })
    }
}
