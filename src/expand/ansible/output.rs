//! From a template to a file that any reader can take, and that leads back to what the user wrote.

use super::jinja::{self, Failure, Notes, Rendered, Style};
use super::plan::{Edit, Job};
use crate::expand::budget::Budget;
use crate::expand::draft::Draft;
use crate::expand::expander::Output;
use crate::finding::{Defect, Effect};
use crate::formats::inventory::has_jinja;
use crate::formats::yaml;
use crate::source::{Encoding, File, Sources, placeholder};

const APPENDED: &str = "edited_by_later_tasks";
/// What one more file to check costs, besides a step for each of its bytes.
const STEPS_OF_AN_OUTPUT: usize = 8_000;

/// `edit` says that later tasks change the file, so that it may hold any further lines.
pub(super) fn fill<'a>(sources: &'a Sources, job: &Job<'a>, edit: Option<Edit>, budget: &mut Budget) -> Output<'a> {
    let was_spent = budget.is_spent();
    let (file, Notes { mut defects, missing }) = render(sources, job, edit, budget);
    budget.spend(file.map_or(0, |file| STEPS_OF_AN_OUTPUT + file.text.len()));
    defects.extend(budget.defect("Jinja", job.template.first_line()).filter(|_| !was_spent));
    defects.extend(left_unfilled(job.template));
    Output { source: job.template, file, defects, missing }
}

fn render<'a>(
    sources: &'a Sources,
    job: &Job<'a>,
    edit: Option<Edit>,
    budget: &mut Budget,
) -> (Option<&'a File>, Notes) {
    let (template, deployed_as) = (job.template, job.deployed_as());
    let is_yaml =
        [deployed_as.as_str(), &template.path].iter().any(|path| path.contains(".yaml") || path.contains(".yml"));
    let (skipped, style) = with_header(&template.text, Style { is_yaml, ..job.style });
    let mut scope = job.scope.clone();
    let mut render = |scope: &jinja::Scope| {
        jinja::noting(budget, || jinja::render(&template.text[skipped..], &scope.variables(), style))
    };
    let (mut result, mut notes) = render(&scope);
    let span = |range: std::ops::Range<usize>| template.span(range.start + skipped..range.end + skipped);
    let typos = result.iter().flat_map(|output| &output.typos);
    notes.defects.extend(typos.map(|typo| {
        let defect = typo.defect(span(typo.range.clone()));
        // A file that no task names may be meant for another program.
        if typo.is_syntax && job.destination.is_some() { defect.with_effect(Effect::Refused) } else { defect }
    }));
    if !notes.missing.is_empty() {
        // Ansible would stop here, so the user has more variables, and any `default` may be overridden too.
        scope.is_open = true;
        result = render(&scope).0;
    }
    let Rendered { mut text, pieces, .. } = match result {
        Ok(output) => output,
        Err(failure) => {
            notes.defects.extend(match failure {
                Failure::Malformed { .. } if style.has_own_marks => Some(unchecked(template)),
                Failure::Malformed { range, why } => {
                    Some(jinja::invalid(&why, span(range), "Close each tag and block."))
                }
                Failure::OverLimit { range, what, limit } => Some(Defect::over_limit(what, limit, span(range))),
                Failure::TooMuch(range) => Some(jinja::too_much(span(range))),
                Failure::OutOfBudget => None,
                Failure::Unsupported => Some(unchecked(template)),
            });
            return (None, notes);
        }
    };
    if edit.is_some() {
        let more = placeholder::unrendered(APPENDED);
        if !is_yaml {
            text.extend([
                "
", &more, "
",
            ]);
        } else if text.lines().any(|line| line.starts_with("apiVersion:")) {
            text.extend([
                "
", &more, ": ", &more, "
",
            ]);
        }
    }
    let mut draft = Draft::new(template, text, deployed_as, job.variant.clone());
    draft.encoding = encoding_of_output(template);
    if edit == Some(Edit::Anywhere) {
        draft.edited_anywhere();
    }
    for piece in pieces {
        match piece.value {
            Some(value) => draft.computed(piece.range, span(piece.from), value.from, value.is_secret),
            None => draft.copied(piece.range, span(piece.from)),
        }
    }
    let file = draft.finish(sources);
    let is_broken_by_markers = is_yaml && placeholder::is_unrendered(&file.text) && yaml::parse(file).defect.is_some();
    notes.defects.extend(is_broken_by_markers.then(|| unchecked(template)));
    ((!is_broken_by_markers).then_some(file), notes)
}

/// Ansible copies the bytes around the tags as they are, a byte order mark among them.
fn encoding_of_output(template: &File) -> Encoding {
    match template.encoding {
        Encoding::Utf8WithMark => Encoding::Utf8WithMark,
        Encoding::Utf16 if !has_jinja(&template.text) => Encoding::Utf16,
        _ => Encoding::Utf8,
    }
}

fn left_unfilled(template: &File) -> Option<Defect> {
    (template.encoding == Encoding::Utf16 && has_jinja(&template.text)).then(|| {
        let message = "the template is saved as UTF-16, so Ansible sees no tag in it";
        Defect::of("jinja/utf-16", message, template.first_line(), "the file is copied to the server unfilled")
            .help("Save the file as UTF-8 without a byte order mark.")
    })
}

fn unchecked(template: &File) -> Defect {
    let message = format!("{} is not checked", template.name());
    Defect::of("jinja/not-rendered", message, template.first_line(), "too little of this template could be rendered")
        .help("Supply what it lacks with `-e`, or check the file that Ansible writes.")
}

/// The length of a first line such as `#jinja2:lstrip_blocks: True`, and the style that it sets.
fn with_header(text: &str, mut style: Style) -> (usize, Style) {
    let Some(line) = text.split_inclusive('\n').next().filter(|line| line.starts_with("#jinja2:")) else {
        return (0, style);
    };
    for (option, value) in line["#jinja2:".len()..].split(',').filter_map(|pair| pair.split_once(':')) {
        match option.trim() {
            "trim_blocks" => style.trim_blocks = value.trim() != "False",
            "lstrip_blocks" => style.lstrip_blocks = value.trim() != "False",
            option => style.has_own_marks |= option.ends_with("_string"),
        }
    }
    (line.len(), style)
}
