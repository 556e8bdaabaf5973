//! A finding, with its lines and with its code set as code.

use std::io::{self, Write};

use crate::check::{ReportedFinding, ReportedLabel};
use crate::report::text::{markup, markup_lines};

/// Characters shown on each side of a label.
const CONTEXT: usize = 100;
/// Begins each line of help that is to be copied into a file.
const INDENT: &str = "    ";

pub(super) fn write(finding: &ReportedFinding, out: &mut dyn Write) -> io::Result<()> {
    let severity = finding.severity.name();
    let code = finding.code.map(|code| format!(" <code>{code}</code>")).unwrap_or_default();
    writeln!(
        out,
        r#"<article class="{severity}">
<p class="rule"><b>{severity}</b> <code>{}</code>{code}</p>
<h3>{}</h3>"#,
        markup(&finding.rule),
        prose(&finding.message)
    )?;
    for label in &finding.labels {
        writeln!(
            out,
            r#"<p><code class="place">{}:{}</code> {}</p>
<pre>{}</pre>"#,
            markup(&label.path),
            label.line,
            prose(&label.text),
            excerpt(label)
        )?;
    }
    writeln!(out, "{}</article>", help(finding.help.as_deref().unwrap_or_default()))
}

/// Sets what stands between backticks as code. If one has no partner, it is a user's, and all are left as they are.
pub(super) fn prose(text: &str) -> String {
    let text = markup(text);
    if text.matches('`').count() % 2 == 1 {
        return text;
    }
    let set = |(index, part): (usize, &str)| match (index % 2, part) {
        (0, _) => part.to_owned(),
        (_, "") => "``".to_owned(),
        _ => format!("<code>{part}</code>"),
    };
    text.split('`').enumerate().map(set).collect()
}

fn help(text: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let block = |lines: &[&str]| match lines.iter().map(|line| line.strip_prefix(INDENT)).collect::<Option<Vec<_>>>() {
        Some(code) => format!(r#"<pre class="repair">{}</pre>"#, markup_lines(&code.join("\n"))),
        None => format!("<p>{}</p>", prose(lines[0])),
    };
    lines.chunk_by(|a, b| a.starts_with(INDENT) && b.starts_with(INDENT)).map(block).collect()
}

fn excerpt(label: &ReportedLabel) -> String {
    let (line, marked) = (&label.excerpt.line, &label.excerpt.marked);
    let opening = |text: &str| {
        markup(&text.chars().take(CONTEXT).collect::<String>())
            + if text.chars().count() > CONTEXT { "…" } else { "" }
    };
    let before = &line[..marked.start];
    let before = before
        .char_indices()
        .rev()
        .nth(CONTEXT)
        .map_or_else(|| markup(before), |(at, _)| format!("…{}", markup(&before[at..])));
    format!("{before}<mark>{}</mark>{}", opening(&line[marked.clone()]), opening(&line[marked.end..]))
}

#[cfg(test)]
mod tests {
    use super::{help, prose};

    #[test]
    fn only_paired_backticks_make_code() {
        assert_eq!(prose("use `<a>`, not `b`"), "use <code>&lt;a&gt;</code>, not <code>b</code>");
        assert_eq!(prose("`a`b` is no name"), "`a`b` is no name");
        assert_eq!(prose("`` is empty"), "`` is empty");
    }

    #[test]
    fn the_lines_of_a_repair_keep_their_indentation_and_their_backticks() {
        assert_eq!(
            help("Add to `a`:\n    b:\n      c: `d`\nThen check."),
            r#"<p>Add to <code>a</code>:</p><pre class="repair">b:&#10;  c: `d`</pre><p>Then check.</p>"#
        );
    }
}
