//! Kubernetes Secrets, found by their lines, since the file may not parse.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::syntax::{bare, entry, indentation, is_quote, joined, opens_block};

/// All that a Secret may show, outside its data.
const SHOWN: [&str; 6] = ["apiVersion", "kind", "name", "namespace", "type", "immutable"];

static KIND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\bkind\W{0,8}Secret\b").expect("the pattern is a constant under test"));

/// The lines of each Secret: those around its `kind` that are indented at least as far.
pub fn secrets(text: &str) -> Vec<&str> {
    if !KIND.is_match(text.as_bytes()) {
        return Vec::new();
    }
    let lines: Vec<&str> = text.lines().collect();
    let (mut found, mut free, mut at) = (Vec::new(), 0, 0);
    while let Some(index) = (at..lines.len()).find(|&index| KIND.is_match(lines[index].as_bytes())) {
        let (own, column) = (lines[index], column(lines[index]));
        // In a script, a Secret ends where its here-document does.
        let opening = (free..index).rfind(|&at| here_tag(lines[at]).is_some());
        let (start, tag) = (opening.map_or(free, |at| at + 1), opening.and_then(|at| here_tag(lines[at])));
        let is_inside = |line: &&&str| {
            let is_note = line.trim().is_empty() || line.trim_start().starts_with('#');
            !is_separator(line) && Some(line.trim()) != tag && (is_note || indentation(line) >= column)
        };
        let (mut first, mut last) = (index, index);
        if own[column..].trim_start_matches(is_quote).starts_with("kind") {
            last += lines[index + 1..].iter().take_while(is_inside).count();
            if indentation(own) == column {
                first -= lines[start..index].iter().rev().take_while(is_inside).count();
                // The first line of a list's item.
                first -= usize::from(first > free && column > 0 && self::column(lines[first - 1]) == column);
            }
        }
        found.push(joined(text, lines[first], lines[last]));
        (free, at) = (last + 1, last + 1);
    }
    found
}

/// Every value of a Secret but its name and type, so that none shows when `data` itself is damaged.
pub fn find<'a>(secret: &'a str, found: &mut Vec<&'a str>) {
    let (mut lines, mut data) = (secret.lines().peekable(), None);
    while let Some(line) = lines.next() {
        data = data.filter(|&column| indentation(line) > column || line.trim().is_empty());
        match entry(line) {
            Some((name, _)) if data.is_none() && SHOWN.contains(&name) => {}
            Some((_, value)) if opens_block(value) => {
                let is_inside = |next: &&str| next.trim().is_empty() || indentation(next) > column(line);
                let block = std::iter::from_fn(|| lines.next_if(is_inside));
                found.extend(block.reduce(|first, last| joined(secret, first, last)));
            }
            Some((name, value)) => {
                data = data.or(matches!(name, "data" | "stringData").then(|| column(line)));
                found.extend(Some(value).filter(|value| value.contains(char::is_alphanumeric)));
            }
            None if line.contains(char::is_alphanumeric) && !KIND.is_match(bare(line).as_bytes()) => {
                found.push(line.trim());
            }
            None => {}
        }
    }
}

/// Whether `data` is a Secret's in this text, although no whole Secret's lines can be told: it stands on one line, or
/// has lost its kind.
pub fn has_loose_data(text: &str, secrets: &[&str]) -> bool {
    let is_one_line = |secret: &&str| !secret.contains('\n');
    secrets.iter().any(is_one_line) || (text.contains("apiVersion: v1\n") && !text.contains("ConfigMap"))
}

/// Where the name of a line's entry begins.
fn column(line: &str) -> usize {
    line.len() - line.trim_start_matches(|c: char| c.is_whitespace() || c == '-').len()
}

/// The word that ends the here-document which `cat`, `tee` or `oc` is given on this line.
fn here_tag(line: &str) -> Option<&str> {
    let (command, rest) = line.split_once("<<")?;
    let tag = rest.trim_start_matches(['-', ' ', '\'', '"']).split([' ', '\'', '"', '>', '|']).next()?;
    let is_command = command.split_whitespace().any(|word| ["cat", "tee", "oc", "kubectl"].contains(&word));
    (is_command && !tag.is_empty()).then_some(tag)
}

fn is_separator(line: &str) -> bool {
    line.starts_with("---") && !line.starts_with("----")
}
