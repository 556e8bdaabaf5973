//! Renders one template, again and again until every tag that cannot be worked out is left out.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Object;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior, Value};
use rustc_hash::FxHashMap;

use super::failure::{BYTES_PER_STEP, FUEL, Failure, OUTPUT_BYTES};
use super::tags::Tags;
use super::trace::{self, Traced};
use super::typos::{Defined, Typo};
use super::{addresses, filters, hooks};
use crate::expand::budget::Budget;
use crate::finding::Defect;

/// Each pass but the last finds another tag that cannot be worked out.
const PASSES: usize = 100;
/// What compiling costs, in steps, besides reading the text.
const STEPS_OF_A_PASS: usize = 20;

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_unknown_method_callback(filters::python_method);
    environment.set_fuel(Some(FUEL));
    environment.set_recursion_limit(60);
    environment.set_debug(false);
    hooks::install(&mut environment);
    filters::install(&mut environment);
    addresses::install(&mut environment);
    environment
});

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub trim_blocks: bool,
    pub lstrip_blocks: bool,
    pub is_yaml: bool,
    /// Other marks than `{{ }}` and `{% %}` open its tags, so those may be mere text.
    pub has_own_marks: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self { trim_blocks: true, lstrip_blocks: false, is_yaml: false, has_own_marks: false }
    }
}

pub struct Rendered {
    pub text: String,
    pub pieces: Vec<Piece>,
    pub typos: Vec<Typo>,
    /// The template is one `{{ }}` and nothing else.
    pub is_one_expression: bool,
}

pub struct Piece {
    pub range: Range<usize>,
    /// Bytes of the template.
    pub from: Range<usize>,
    /// None for text that is copied.
    pub value: Option<Traced>,
}

/// What came to light while templates and variables were worked out.
pub struct Notes {
    pub missing: Vec<String>,
    pub defects: Vec<Defect>,
}

/// Everything that evaluates Jinja runs within this.
pub fn noting<R>(budget: &mut Budget, work: impl FnOnce() -> R) -> (R, Notes) {
    let outer = trace::record(std::mem::take);
    trace::record(|record| record.budget = *budget);
    let result = work();
    let record = trace::record(|record| std::mem::replace(record, outer));
    *budget = record.budget;
    (result, Notes { missing: record.missing, defects: record.defects })
}

fn pay_for_pass(source: &str) -> Result<(), Failure> {
    trace::record(|record| {
        record.budget.spend(STEPS_OF_A_PASS + source.len() / BYTES_PER_STEP);
        if record.budget.is_spent() { Err(Failure::OutOfBudget) } else { Ok(()) }
    })
}

pub fn render(
    source: &str,
    variables: &Arc<impl Defined + Object + 'static>,
    style: Style,
) -> Result<Rendered, Failure> {
    pay_for_pass(source)?;
    let mut tags = Tags::scan(source)?;
    let mut environment = ENVIRONMENT.clone();
    let mut syntax = SyntaxConfig::builder();
    syntax.trim_blocks(style.trim_blocks).lstrip_blocks(style.lstrip_blocks).keep_trailing_newline(true);
    environment.set_syntax(syntax.build().map_err(|_| Failure::Unsupported)?);
    let mut typos = Vec::new();
    for _ in 0..PASSES {
        let rewritten = tags.rewrite(style.is_yaml);
        let (result, mut pass) = trace::in_own_pass(|| {
            environment.add_template_owned("template", rewritten.text.clone())?;
            environment.get_template("template")?.render_with_spans(Value::from_dyn_object(variables.clone()))
        });
        let mut learnt = false;
        pass.undecided.iter().for_each(|(&tag, name)| learnt |= tags.give_up(tag, name));
        // A pass that is made again may have taken branches that Ansible does not.
        let is_last = !learnt && result.is_ok();
        let counts = |lack: &&trace::Lack| is_last || pass.undecided.contains_key(&lack.tag);
        typos.extend(
            pass.lacks.iter().filter(counts).filter_map(|lack| Typo::of_name(lack, &tags, &pass, &**variables)),
        );
        match result {
            _ if learnt => {}
            Ok((text, _)) if text.len() > OUTPUT_BYTES => return Err(Failure::TooMuch(0..0)),
            Ok((text, spans)) => {
                let mut shown = FxHashMap::<usize, VecDeque<Traced>>::default();
                pass.shown.into_iter().for_each(|(tag, value)| shown.entry(tag).or_default().push_back(value));
                let piece = |span: &minijinja::OutputSpan| {
                    let (from, tag) = rewritten.source_of(span.source_range());
                    let value = tag.map(|tag| shown.get_mut(&tag).and_then(VecDeque::pop_front).unwrap_or_default());
                    Piece { range: span.output_range(), from, value }
                };
                let is_one_expression = matches!(&tags.list[..], [only] if only.range.len() == source.trim_end().len());
                return Ok(Rendered { text, pieces: spans.iter().map(piece).collect(), typos, is_one_expression });
            }
            Err(error) => {
                let (place, tag) = error.range().map_or((0..0, None), |range| rewritten.source_of(range));
                let is_huge = |detail: &str| {
                    ["too many elements", "too large", "recursion limit"].iter().any(|sign| detail.contains(sign))
                };
                if error.kind() == ErrorKind::OutOfFuel || error.detail().is_some_and(is_huge) {
                    trace::record(|record| record.budget.spend(FUEL as usize));
                    return Err(Failure::TooMuch(place));
                }
                if error.kind() == ErrorKind::UnknownFilter {
                    typos.extend(tag.and_then(|tag| Typo::of_filter(&tags.list[tag])));
                } else if error.kind() == ErrorKind::SyntaxError {
                    typos.extend(tag.filter(|_| !style.has_own_marks).and_then(|tag| Typo::of_syntax(&tags.list[tag])));
                } else {
                    pass.lacks.clear();
                    pass.note_lack();
                    typos.extend(pass.lacks.iter().filter_map(|lack| Typo::of_name(lack, &tags, &pass, &**variables)));
                }
                if !tag.is_some_and(|tag| tags.give_up(tag, &pass.blame())) {
                    break;
                }
            }
        }
        pay_for_pass(source)?;
    }
    Err(Failure::Unsupported)
}
