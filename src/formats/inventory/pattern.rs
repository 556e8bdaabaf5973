//! Host patterns: `node[01:03].example.com:2222`.

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

#[derive(Debug, PartialEq, Eq)]
pub(super) enum BadPattern {
    /// A clause that says what is wrong.
    Refused(&'static str),
    TooMany,
}

/// The pattern without its port, and the port.
pub(super) fn split_port(pattern: &str) -> (&str, Option<i64>) {
    let with_port = || {
        let (host, port) = pattern.rsplit_once(':')?;
        let port = port.bytes().all(|byte| byte.is_ascii_digit()).then(|| port.parse().ok())??;
        let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
        if let Some(address) = bracketed.filter(|address| address.parse::<std::net::IpAddr>().is_ok()) {
            return Some((address, Some(port)));
        }
        let outside_ranges = host.split('[').map(|part| part.split_once(']').map_or(part, |(_, after)| after));
        let is_name = outside_ranges.flat_map(str::chars).all(|c| c.is_alphanumeric() || "._-".contains(c));
        is_name.then_some((host, Some(port)))
    };
    with_port().unwrap_or((pattern, None))
}

/// The names that a pattern stands for, if there are at most `most`.
pub(super) fn expand(pattern: &str, most: usize) -> Result<Vec<String>, BadPattern> {
    /// Longer than any name in DNS.
    const LONGEST: usize = 300;
    if pattern.len() > LONGEST && pattern.contains('[') {
        return Err(BadPattern::Refused("it is longer than a host name can be"));
    }
    let (mut names, mut rest) = (vec![String::new()], pattern);
    while let Some((head, after)) = rest.split_once('[') {
        let (range, tail) = after.split_once(']').ok_or(BadPattern::Refused("its `[` is never closed"))?;
        let values = values(range, most / names.len().max(1))?;
        names = names.iter().flat_map(|name| values.iter().map(move |value| format!("{name}{head}{value}"))).collect();
        rest = tail;
    }
    Ok(names.into_iter().map(|name| name + rest).collect())
}

fn values(range: &str, most: usize) -> Result<Vec<String>, BadPattern> {
    let (first, last, step) = match range.split(':').collect::<Vec<_>>()[..] {
        [first, last] => (first, last, "1"),
        [first, last, step] => (first, last, step),
        _ => return Err(BadPattern::Refused("a range is written `[first:last]` or `[first:last:step]`")),
    };
    let first = if first.is_empty() { "0" } else { first };
    let step = step.parse().ok().filter(|&step: &usize| step > 0);
    let step = step.ok_or(BadPattern::Refused("the step is not a positive number"))?;
    if last.is_empty() {
        return Err(BadPattern::Refused("the range has no end"));
    }
    let width = if first.len() > 1 && first.starts_with('0') { first.len() } else { 0 };
    if width > 0 && last.len() != width {
        return Err(BadPattern::Refused("with a leading zero, both ends must have the same number of digits"));
    }
    let values: Box<dyn Iterator<Item = String>> = match (LETTERS.find(first), LETTERS.find(last)) {
        (Some(first), Some(last)) if first > last => return Err(BadPattern::Refused("the letters run backwards")),
        (Some(first), Some(last)) => Box::new(LETTERS[first..=last].chars().step_by(step).map(String::from)),
        _ if !first.bytes().chain(last.bytes()).all(|byte| byte.is_ascii_digit()) => {
            return Err(BadPattern::Refused("the ends must be two numbers or two letters"));
        }
        _ => {
            let number = |digits: &str| digits.parse::<u64>().map_err(|_| BadPattern::TooMany);
            let (first, last) = (number(first)?, number(last)?);
            if last.saturating_sub(first) / step as u64 >= most as u64 {
                return Err(BadPattern::TooMany);
            }
            Box::new((first..=last).step_by(step).map(move |number| format!("{number:0width$}")))
        }
    };
    Some(values.collect::<Vec<_>>()).filter(|values| values.len() <= most).ok_or(BadPattern::TooMany)
}
