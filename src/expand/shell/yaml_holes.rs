//! Keeps YAML readable where some of its lines are not known. A bare word on a line of its own would end the reading.

use rustc_hash::FxHashSet;

use super::text;
use crate::expand::traced::Traced;
use crate::source::placeholder;

/// The hole of what differs between two branches.
pub const BRANCH: &str = "branch";

fn margin(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// Where the key or the value of a line begins, after the dashes of lists.
fn column(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '-']).len()
}

fn is_item(line: &str) -> bool {
    line.trim_start().starts_with("- ")
}

fn is_remark(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

/// The line up to the colon of its key.
fn key(line: &str) -> Option<&str> {
    let (name, rest) = line[column(line)..].split_once(':')?;
    let is_key = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    (is_key && rest.chars().next().is_none_or(char::is_whitespace)).then(|| &line[..line.len() - rest.len()])
}

/// Each key with its margin, if the lines are whole entries of one mapping.
pub fn keys<'t>(lines: &[&'t str]) -> Option<Vec<&'t str>> {
    let mut lines = lines.iter().filter(|line| !is_remark(line)).peekable();
    let level = margin(lines.peek().filter(|first| !is_item(first))?);
    let own = lines.filter(|line| margin(line) < level || (margin(line) == level && !is_item(line)));
    own.map(|line| key(line).filter(|_| margin(line) == level)).collect()
}

/// Makes an entry, an item or a value of each hole that is alone on its line, as the lines around it suggest.
pub fn fitted(whole: &Traced) -> Traced {
    if !whole.is_unknown() {
        return whole.clone();
    }
    let lines: Vec<&str> = whole.as_str().split_inclusive('\n').collect();
    let is_known = |line: &&str| !is_remark(line) && placeholder::hole(line.trim()).is_none();
    let (mut result, mut last, mut unsure) = (Traced::default(), "", FxHashSet::default());
    // The columns of the key of an open block of text, and of a key whose whole value is not known.
    let (mut block, mut hidden, mut next) = (None::<usize>, None::<usize>, 0);
    for (at, &line) in lines.iter().enumerate() {
        let is_hole = placeholder::hole(line.trim()).is_some();
        block =
            block.filter(|&column| line.trim().is_empty() || margin(line) > column || (is_hole && key(last).is_some()));
        hidden = hidden.filter(|&column| !is_known(&line) || margin(line) + usize::from(is_item(line)) > column);
        if hidden.is_some() {
            continue;
        }
        if !is_hole {
            if block.is_none() && !is_remark(line) {
                let value = key(line).map_or("", |key| line[key.len()..].trim());
                block = value.starts_with(['|', '>']).then(|| column(line));
                hidden = (placeholder::hole(value) == Some(BRANCH)).then(|| column(line));
                if hidden == Some(0) && !unsure.insert(line) {
                    continue;
                }
            }
            last = if is_remark(line) { last } else { line };
            result.push(&whole.part(line));
            continue;
        }
        if next <= at {
            next = (at..lines.len()).find(|&at| is_known(&lines[at])).unwrap_or(lines.len());
        }
        let (hole, following) = (whole.part(line.trim()), lines.get(next).copied().unwrap_or_default());
        let lacks_value = key(last).is_some_and(|key| last[key.len()..].trim().is_empty())
            && margin(following) + usize::from(is_item(following)) <= column(last);
        let opening = match block {
            Some(column) => " ".repeat(margin(line).max(column + 2)),
            None if lacks_value => " ".repeat(column(last) + 2),
            None if is_item(following) => following[..margin(following) + 2].to_owned(),
            None => format!("{}{}{at}: ", &following[..margin(following)], hole.as_str()),
        };
        result.push_str(&opening);
        result.push(&text::unlines([&hole]));
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hole_takes_the_form_of_its_neighbours() {
        for (text, wanted) in [
            ("a: 1\n‹x›\nb: 2\n", "a: 1\n‹x›1: ‹x›\nb: 2\n"),
            ("a:\n‹x›\nb: 2\n", "a:\n  ‹x›\nb: 2\n"),
            ("a:\n‹x›\n  - 1\n", "a:\n  - ‹x›\n  - 1\n"),
            ("a: |\n‹x›\nb: 2\n", "a: |\n  ‹x›\nb: 2\n"),
            ("a: ‹branch›\n  b: ‹branch›\n- 1\na: ‹branch›\nc: 2\n", "a: ‹branch›\nc: 2\n"),
        ] {
            assert_eq!(fitted(&Traced::plain(text)).as_str(), wanted);
        }
    }
}
