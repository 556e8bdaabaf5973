//! `echo`, `printf` and their escapes.

use super::arithmetic::constant;
use super::text;
use crate::expand::traced::Traced;

const WIDEST: usize = 1024;

pub fn padded(number: i64, width: usize) -> String {
    format!("{number:0width$}", width = width.min(WIDEST))
}

/// A backslash before a quotation mark is dropped only if the text `has_quotes`, as that of `echo -e` has not.
pub fn unescaped(text: &Traced, has_quotes: bool) -> Traced {
    let (mut result, mut rest) = (Traced::default(), text.as_str());
    while let Some((before, after)) = rest.split_once('\\') {
        result.push(&text.part(before));
        let code = |skipped: usize, radix: u32, most: usize| {
            let count = after[skipped..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
            let code = u8::from_str_radix(&after[skipped..skipped + count], radix).ok();
            code.map_or(('\\', 0), |code| (char::from(code), skipped + count))
        };
        let (letter, length) = match after.chars().next() {
            Some('n') => ('\n', 1),
            Some('t') => ('\t', 1),
            Some('r') => ('\r', 1),
            Some('e') => ('\x1b', 1),
            Some('\\') => ('\\', 1),
            Some(quote @ ('"' | '\'')) if has_quotes => (quote, 1),
            Some('x') => code(1, 16, 2),
            Some('0'..='7') if has_quotes => code(0, 8, 3),
            Some('0') => code(0, 8, 4),
            _ => ('\\', 0),
        };
        result.push_str(letter.encode_utf8(&mut [0; 4]));
        rest = &after[length..];
    }
    result.push(&text.part(rest));
    result
}

pub fn echo(arguments: &[Traced]) -> Traced {
    let is_option = |word: &&Traced| {
        word.as_str().strip_prefix('-').is_some_and(|rest| !rest.is_empty() && rest.chars().all(|c| "neE".contains(c)))
    };
    let (options, words) = arguments.split_at(arguments.iter().take_while(is_option).count());
    let has = |letter| options.iter().any(|option| option.as_str().contains(letter));
    let mut line = if has('e') { unescaped(&text::spaced(words), false) } else { text::spaced(words) };
    line.push_str(if has('n') { "" } else { "\n" });
    line
}

/// None for a format that is not understood, or an output heavier than `most`.
pub fn printf(format: &Traced, arguments: &[Traced], most: usize) -> Option<Traced> {
    let (format, mut left, mut result) = (unescaped(format, true), arguments.iter(), Traced::default());
    loop {
        let (count, mut rest) = (left.len(), format.as_str());
        while let Some((before, after)) = rest.split_once('%') {
            result.push(&format.part(before));
            let end = after.find(|c: char| !c.is_ascii_digit() && !"-+ #.*".contains(c))?;
            let directive = format.part(rest.get(before.len()..before.len() + end + 2)?);
            let converted = convert(&after[..end], after.as_bytes()[end], &mut left)?;
            result.push(&directive.place().map_or(converted.clone(), |place| converted.shown_by(place)));
            (result.cost() <= most).then_some(())?;
            rest = &after[end + 1..];
        }
        result.push(&format.part(rest));
        if left.len() == 0 || left.len() == count {
            return Some(result);
        }
    }
}

fn convert(layout: &str, letter: u8, arguments: &mut std::slice::Iter<'_, Traced>) -> Option<Traced> {
    if letter == b'%' {
        return Some(Traced::plain("%"));
    }
    let sizes = layout.trim_start_matches(['-', '+', ' ', '#', '0']);
    let flags = &layout[..layout.len() - sizes.len()];
    let mut size = |size: &str| match size {
        "*" => arguments.next().and_then(text::number).map(|size| size.unsigned_abs() as usize),
        _ => Some(size.parse().unwrap_or(0)),
    };
    let (width, precision) = match sizes.split_once('.') {
        Some((width, precision)) => (size(width)?, Some(size(precision)?)),
        None => (size(sizes)?, None),
    };
    (width.max(precision.unwrap_or(0)) <= WIDEST).then_some(())?;
    let argument = arguments.next().cloned().unwrap_or_default();
    let value = match letter {
        b's' if precision == Some(0) => Traced::default(),
        _ if argument.is_unknown() => argument,
        b's' => argument.slice(0..argument.as_str().floor_char_boundary(precision.unwrap_or(usize::MAX))),
        b'b' => unescaped(&argument, false),
        b'd' | b'i' | b'u' | b'x' | b'X' => {
            let number = if argument.is_empty() { 0 } else { constant(argument.as_str().trim())? };
            let digits = precision.unwrap_or(if flags.contains('0') && !flags.contains('-') { width } else { 0 });
            let spelt = match letter {
                b'x' => format!("{number:0digits$x}"),
                b'X' => format!("{number:0digits$X}"),
                _ => padded(number, digits),
            };
            argument.place().map_or(Traced::plain(spelt.clone()), |place| Traced::computed(spelt, place, [&argument]))
        }
        _ => return None,
    };
    let padding = Traced::plain(" ".repeat(width.saturating_sub(value.len())));
    Some(Traced::join(if flags.contains('-') { [&value, &padding] } else { [&padding, &value] }, &Traced::default()))
}
