//! What can be done about one finding: its repair, or a comment that excuses it. Each is tried before it is offered.

use std::ops::Range;

use super::part;
use crate::check::{Report, ReportedFinding, Request, Session, fix};
use crate::dialects::repair::newline_at;
use crate::source::File;
use crate::source::files::{FileSystem, Overlay};
use crate::source::secrets::Hidden;

/// Kinds of file whose programs know no comments.
const WITHOUT_COMMENTS: [&str; 9] = [
    "address-plan",
    "certificate",
    "certificate-request",
    "hostname",
    "ignition",
    "installer-state",
    "kernel-arguments",
    "private-key",
    "pull-secret",
];
/// In characters: a longer text is not quoted in a title.
const LONGEST_QUOTE: usize = 80;

pub struct Remedy {
    pub title: String,
    pub is_repair: bool,
    /// Each path with its edits, which are in order.
    pub files: Vec<(String, Edits)>,
}

type Edits = Vec<(Range<usize>, String)>;

/// The repair that `--fix` would make, if it also holds without the others and its new text shows no secret.
pub fn repair(files: &dyn FileSystem, request: &Request, finding: &ReportedFinding) -> Option<Remedy> {
    let proposal = finding.proposal.as_ref()?;
    let session = Session::new(files);
    let rewrites = fix::rewrites_of(&session, request, &|other| identity(other) == identity(finding)).ok()?;
    if rewrites.is_empty() || rewrites.iter().any(|rewrite| rewrite.file.origin.is_some()) {
        return None;
    }
    let is_concerned = |file: &&File| {
        finding.labels.iter().any(|label| label.path == file.path)
            || rewrites.iter().any(|rewrite| rewrite.file.id == file.id)
    };
    for hidden in session.sources.iter().filter(is_concerned).map(Hidden::of) {
        if rewrites.iter().flat_map(|rewrite| &rewrite.edits).any(|(_, new)| hidden.scrub(new) != *new) {
            return None;
        }
    }
    let is_short = |text: &str| (1..=LONGEST_QUOTE).contains(&text.chars().count()) && !text.contains('\n');
    let title = match &proposal.edits[..] {
        [edit] if is_short(edit.text.trim()) => {
            format!("{} `{}`", if edit.span.range().is_empty() { "Add" } else { "Write" }, edit.text.trim())
        }
        _ => format!("Repair this: {}", finding.message),
    };
    let files = rewrites.into_iter().map(|rewrite| (rewrite.file.path.clone(), rewrite.edits)).collect();
    Some(Remedy { title, is_repair: true, files })
}

/// A comment above the finding's line, if that ends it and brings no other. The session has given the report.
pub fn excuse(session: &Session<'_>, request: &Request, report: &Report, finding: &ReportedFinding) -> Option<Remedy> {
    let label = finding.primary();
    let file = session.sources.iter().find(|file| file.origin.is_none() && file.path == label.path)?;
    let line = file.lines().nth(label.line - 1)?;
    let start = line.span.start();
    let is_continued = file.text[..start].trim_end_matches(['\r', '\n']).ends_with('\\');
    let must_be_first = start == 0 && ["#!", "<?"].iter().any(|opening| line.text.starts_with(opening));
    if is_continued || must_be_first {
        return None;
    }
    let kinds: Vec<&str> = report.files.iter().filter(|own| own.path == file.path).map(|own| own.kind).collect();
    let name = finding.code.unwrap_or(&finding.rule);
    let indent = &line.text[..line.text.len() - line.text.trim_start_matches([' ', '\t']).len()];
    let text = comment(file, &kinds, indent, &format!("preshift: ignore {name}"))? + newline_at(file, start);

    let files = Overlay::on(session.files).with(&file.path, file.spliced(&[(start..start, text.as_str())])?);
    let after = part::report(&Session::new(&files), request).ok()??;
    let count = |report: &Report, rule: &str| report.findings.iter().filter(|own| own.rule == rule).count();
    let is_harmless = after.files == report.files
        && after.not_checked.len() <= report.not_checked.len()
        && after.findings.iter().all(|own| count(&after, &own.rule) <= count(report, &own.rule));
    (is_harmless && after.excused.len() > report.excused.len()).then(|| Remedy {
        title: format!("Ignore {name} on this line"),
        is_repair: false,
        files: vec![(file.path.clone(), vec![(start..start, text)])],
    })
}

/// A whole line. `kinds` are those of the file, or of what is generated from it.
fn comment(file: &File, kinds: &[&str], indent: &str, text: &str) -> Option<String> {
    let is = |kind: &str| kinds.contains(&kind);
    let ends = |endings: &[&str]| endings.iter().any(|ending| file.path.ends_with(ending));
    let opening = file.text.trim_start();
    let is_json = ends(&[".json"]) || opening.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'));
    Some(match () {
        // Jinja would put an indent in front of the next line.
        () if ends(&[".j2"]) => format!("{{# {text} #}}"),
        () if is("kea") || is("named") => format!("{indent}// {text}"),
        () if is_json => return None,
        () if ends(&[".sh", ".tf", ".yaml", ".yml"]) => format!("{indent}# {text}"),
        () if WITHOUT_COMMENTS.iter().any(|kind| is(kind)) => return None,
        () if is("zone") || is("dig") => format!("{indent}; {text}"),
        () if opening.starts_with('<') => format!("{indent}<!-- {text} -->"),
        () => format!("{indent}# {text}"),
    })
}

fn identity(finding: &ReportedFinding) -> (&str, &str, &str, usize, usize) {
    let label = finding.primary();
    (&finding.rule, &finding.message, &label.path, label.line, label.column)
}
