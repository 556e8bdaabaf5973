//! What stands in the output for a block that could not be worked out.

use super::syntax::{Action, Statement, Template};
use crate::expand::traced::Traced;
use crate::source::placeholder;

/// It begins and ends as the block's own text does. In YAML it takes the shape of the first line, so that the rest
/// still parses. `out` is what has been printed before it.
pub fn marker(statement: &Statement, template: &Template, out: &Traced, cause: &str, is_yaml: bool) -> String {
    let (hole, mut sample) = (placeholder::unrendered(cause), String::new());
    add_sample(statement, template.source.as_str(), &mut sample);
    let is_text = |line: &&str| !(line.trim().is_empty() || (is_yaml && line.trim_start().starts_with('#')));
    let ending = &sample[sample.trim_end().len()..];
    let ending = &ending[ending.rfind('\n').unwrap_or(0)..];
    let Some((number, line)) = sample.split('\n').enumerate().find(|(_, line)| is_text(line)) else {
        return if sample.trim().is_empty() { String::new() } else { ending.to_owned() };
    };
    let is_line_open = !out.as_str().trim_end_matches([' ', '\t']).ends_with('\n') && !out.is_empty();
    let opening = if number > 0 && !(out.is_empty() || out.as_str().ends_with('\n')) { "\n" } else { "" };
    let indent = &line[..line.len() - line.trim_start().len()];
    let shape = match line.trim() {
        _ if !is_yaml || (is_line_open && number == 0) => hole,
        text if text.starts_with('-') && !text.starts_with("---") => format!("- {hole}"),
        text if text.contains(": ") || text.ends_with(':') || text == "---" => format!("{hole}: {hole}"),
        _ => hole,
    };
    format!("{opening}{indent}{shape}{ending}")
}

/// What it might print: its first branch that prints anything, with a letter for each value.
fn add_sample(statement: &Statement, source: &str, sample: &mut String) {
    match &statement.action {
        Action::Text => sample.push_str(&source[statement.range.clone()]),
        Action::Show(expression) if expression.changes().is_none() => sample.push('x'),
        Action::Include(_) => sample.push_str("x\n"),
        Action::Capture(..) => {}
        _ => {
            let start = sample.len();
            for body in statement.bodies() {
                sample.truncate(start);
                body.iter().for_each(|inner| add_sample(inner, source, sample));
                if !sample[start..].trim().is_empty() {
                    break;
                }
            }
        }
    }
}
