//! From a template to a file that any reader can take, and that leads back to what the user wrote.

use super::jinja::{self, Budget, Failure, Notes, Output, Style};
use super::plays::{Edit, Job};
use crate::finding::{Defect, Effect};
use crate::formats::inventory::has_jinja;
use crate::formats::yaml;
use crate::source::{Encoding, File, Origin, Segment, Sources, placeholder};

const APPENDED: &str = "edited_by_later_tasks";
const INSERTED: &str = "lines_inserted_by_later_tasks";
/// What one more file to check costs, besides a step for each of its bytes.
const STEPS_OF_AN_OUTPUT: usize = 8_000;

/// Whether this is a template's output into any part of which later tasks may put lines.
pub fn has_lines_inserted(file: &File) -> bool {
    file.text.trim_end().strip_suffix('›').is_some_and(|text| text.ends_with(INSERTED))
}

pub(super) struct Filled<'a> {
    /// None if too little is known for the output to be read at all.
    pub file: Option<&'a File>,
    pub notes: Notes,
}

impl Job<'_> {
    /// Where the output goes; failing that, the template's own path without its ending.
    pub fn deployed_as(&self) -> String {
        let own = super::without_template_ending(&self.template.path);
        let own_name = own.rsplit('/').next().unwrap_or(own);
        match &self.destination {
            Some(folder) if folder.ends_with('/') => format!("{folder}{own_name}"),
            Some(path) if path.rsplit('/').next().is_some_and(|name| placeholder::hole(name).is_none()) => path.clone(),
            _ => own.to_owned(),
        }
    }
}

/// `edit` says that later tasks change the file, so that it may hold any further lines.
pub(super) fn fill<'a>(sources: &'a Sources, job: &Job<'a>, edit: Option<Edit>, budget: &mut Budget) -> Filled<'a> {
    let was_spent = budget.is_spent();
    let mut filled = render(sources, job, edit, budget);
    budget.spend(filled.file.map_or(0, |file| STEPS_OF_AN_OUTPUT + file.text.len()));
    filled.notes.defects.extend(budget.defect(job.template.first_line()).filter(|_| !was_spent));
    filled.notes.defects.extend(left_unfilled(job.template));
    filled
}

fn render<'a>(sources: &'a Sources, job: &Job<'a>, edit: Option<Edit>, budget: &mut Budget) -> Filled<'a> {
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
        if typo.is_syntax && job.destination.is_some() { Defect { effect: Effect::Refused, ..defect } } else { defect }
    }));
    if !notes.missing.is_empty() {
        // Ansible would stop here, so the user has more variables, and any `default` may be overridden too.
        scope.is_open = true;
        result = render(&scope).0;
    }
    let Output { mut text, pieces, .. } = match result {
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
            return Filled { file: None, notes };
        }
    };
    if let Some(edit) = edit {
        let more = placeholder::unrendered(if edit == Edit::Anywhere { INSERTED } else { APPENDED });
        if !is_yaml {
            text.extend(["\n", &more, "\n"]);
        } else if text.lines().any(|line| line.starts_with("apiVersion:")) {
            text.extend(["\n", &more, ": ", &more, "\n"]);
        }
    }
    let secrets: Vec<_> = pieces
        .iter()
        .filter(|piece| piece.value.as_ref().is_some_and(|value| value.is_secret))
        .map(|piece| piece.range.clone())
        .collect();
    let segment = |piece: jinja::Piece| Segment {
        range: piece.range,
        from: span(piece.from),
        verbatim: piece.value.is_none(),
        variables: piece.value.map(|value| value.from).unwrap_or_default(),
    };
    let segments = pieces.into_iter().map(segment).collect();
    let origin = Origin { segments, deployed_as: Some(deployed_as), ..Origin::embedded(template.first_line()) };
    let file = sources.derive_as(text, origin, encoding_of_output(template));
    secrets.into_iter().for_each(|range| file.mark_secret(file.span(range)));
    let is_broken_by_markers = is_yaml && placeholder::is_unrendered(&file.text) && yaml::parse(file).defect.is_some();
    notes.defects.extend(is_broken_by_markers.then(|| unchecked(template)));
    Filled { file: (!is_broken_by_markers).then_some(file), notes }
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
        Defect::new(Effect::Misread, message, template.first_line(), "the file is copied to the server unfilled")
            .help("Save the file as UTF-8 without a byte order mark.")
    })
}

fn unchecked(template: &File) -> Defect {
    let message = format!("{} is not checked", template.name());
    Defect::new(Effect::Suspect, message, template.first_line(), "too little of this template could be rendered")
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
