//! The range and the substitutions of `$GENERATE`.

use super::is_number;

/// The values of `start-stop` or `start-stop/step`, both ends included.
pub fn range(word: &str) -> Option<impl ExactSizeIterator<Item = u32>> {
    let number = |text: &str| text.parse::<u32>().ok().filter(|_| is_number::<i32>(text));
    let (bounds, step) = word.split_once('/').unwrap_or((word, "1"));
    let (start, stop) = bounds.split_once('-')?;
    let (start, stop, step) = (number(start)?, number(stop)?, number(step)?);
    (start <= stop && step > 0).then(|| (start..stop + 1).step_by(step as usize))
}

/// Replaces each `$` and `${offset,width,base}`. None if a modifier is malformed.
pub fn substitute(pattern: &str, value: u32) -> Option<String> {
    let (mut text, mut rest) = (String::new(), pattern);
    while let Some((before, after)) = rest.split_once('$') {
        text.push_str(before);
        rest = after;
        if before.ends_with('\\') {
            text.push('$');
        } else if let Some(after) = after.strip_prefix('$') {
            text.push('$');
            rest = after;
        } else if let Some(inside) = after.strip_prefix('{') {
            let (modifier, after) = inside.split_once('}')?;
            text.push_str(&modified(modifier, value)?);
            rest = after;
        } else {
            text.push_str(&value.to_string());
        }
    }
    Some(text + rest)
}

fn modified(modifier: &str, value: u32) -> Option<String> {
    const WIDEST: usize = 127;
    let mut parts = modifier.splitn(3, ',');
    let value = i32::try_from(value).ok()?.checked_add(parts.next()?.parse().ok()?)?;
    let width = parts.next().map_or(Some(0), |width| width.parse().ok()).filter(|&width| width <= WIDEST)?;
    Some(match parts.next().unwrap_or("d") {
        "d" => format!("{value:0width$}"),
        "o" => format!("{value:0width$o}"),
        "x" | "X" => format!("{value:0width$x}"),
        // Reversed nibbles, whose dots count towards the width.
        "n" | "N" => {
            let digits = format!("{value:0digits$x}", digits = width.div_ceil(2));
            let dotted: String = digits.chars().rev().flat_map(|digit| [digit, '.']).collect();
            dotted[..width.max(dotted.len() - 1)].to_owned()
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_includes_its_end() {
        assert_eq!(range("1-5/2").unwrap().collect::<Vec<_>>(), [1, 3, 5]);
        assert!(["3-2", "1", "1-2/0", "1-4294967295"].iter().all(|word| range(word).is_none()));
    }

    #[test]
    fn modifiers_shift_pad_and_change_the_base() {
        assert_eq!(substitute("n${0,2,d}-$-${10}-${9,0,x}-${23,3,n}", 3).unwrap(), "n03-3-13-c-a.1");
        assert_eq!(substitute("${a}", 3), None);
    }
}
