//! From a template to a file that any reader can take, and that leads back to what the user wrote.

use std::rc::Rc;

use super::render::render;
use super::syntax::Style;
use super::value::Names;
use super::work::{Notes, Work};
use crate::expand::draft::Draft;
use crate::expand::expander::Output;
use crate::expand::traced::Traced;
use crate::finding::{Defect, Effect};
use crate::formats::inventory::{has_jinja, is_secret_name};
use crate::formats::yaml;
use crate::source::{File, Sources, placeholder};

/// What one more file to check costs, besides a step for each of its bytes.
const STEPS_OF_AN_OUTPUT: usize = 8_000;

/// What came of one template.
#[derive(Clone)]
pub struct Filled<'a> {
    pub source: &'a File,
    /// None if too little is known.
    pub text: Option<Traced>,
    pub defects: Vec<Defect>,
    pub missing: Vec<String>,
}

pub fn without_template_ending(path: &str) -> &str {
    [".j2", ".jinja", ".jinja2"].iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path)
}

pub fn is_named_as_template(file: &File) -> bool {
    without_template_ending(file.deployed_path()).len() < file.deployed_path().len()
}

pub fn names_yaml(path: &str) -> bool {
    path.contains(".yaml") || path.contains(".yml")
}

impl<'a> Filled<'a> {
    /// `names` gives the variables, among which an undefined name is unknown if it is passed true.
    pub fn of(
        template: &'a File,
        names: impl Fn(bool) -> Rc<dyn Names>,
        style: Style,
        work: &mut Work<'_, 'a>,
    ) -> Self {
        Self::by(template, work, |is_open, work| render(template, names(is_open), style, work))
    }

    /// For a text that is made in another way.
    pub fn by<'t>(
        source: &'a File,
        work: &mut Work<'t, 'a>,
        make: impl Fn(bool, &mut Work<'t, 'a>) -> Option<Traced>,
    ) -> Self {
        let was_spent = work.budget.is_spent();
        let (mut text, Notes { missing, mut defects, parts, .. }) = work.noting(|work| make(false, work));
        work.notes.parts.extend(parts);
        // The tool would stop here, so the user has more variables, and any `default` may be overridden too.
        // Secrets and keys are often the only ones that are kept elsewhere.
        let is_private = |name: &String| is_secret_name(name) || name.to_lowercase().contains("key");
        if !missing.iter().all(is_private) {
            text = work.noting(|work| make(true, work)).0;
        }
        if text.is_none() && !work.budget.is_spent() && defects.iter().all(|defect| defect.effect == Effect::Suspect) {
            defects.push(unchecked(source));
        }
        work.budget.spend(text.as_ref().map_or(0, Traced::len));
        defects.extend(work.budget.defect("Jinja", source.first_line()).filter(|_| !was_spent));
        Self { source, text, defects, missing }
    }

    /// A file as it stands.
    pub fn copy_of(source: &'a File) -> Self {
        Self::with_text(source, Traced::copied(source, source.span(0..source.text.len())))
    }

    pub fn with_text(source: &'a File, text: Traced) -> Self {
        Self { source, text: Some(text), defects: Vec::new(), missing: Vec::new() }
    }

    /// For a file that may be meant for another program, which would compile it.
    pub fn in_doubt(mut self) -> Self {
        let is_of_one_tag = |defect: &&mut Defect| defect.code == "jinja/invalid" && self.text.is_some();
        self.defects.iter_mut().filter(is_of_one_tag).for_each(|defect| defect.effect = Effect::Suspect);
        self
    }

    /// `draft` says where the text goes.
    pub fn output(
        self,
        sources: &'a Sources,
        work: &mut Work<'_, 'a>,
        draft: impl FnOnce(Traced) -> Draft,
    ) -> Output<'a> {
        let (Self { source, text, mut defects, missing }, was_spent) = (self, work.budget.is_spent());
        work.budget.spend(STEPS_OF_AN_OUTPUT);
        defects.extend(work.budget.defect("Jinja", source.first_line()).filter(|_| !was_spent));
        let file = text.filter(|_| !was_spent).map(|text| draft(text).finish(sources));
        let is_broken_by_holes = |file: &File| {
            let is_yaml =
                names_yaml(file.deployed_path()) || (names_yaml(&source.path) && is_named_as_template(source));
            is_yaml && placeholder::is_unrendered(&file.text) && yaml::parse(file).defect.is_some()
        };
        let is_broken = file.is_some_and(is_broken_by_holes);
        defects.extend((is_broken && has_jinja(&source.text)).then(|| unchecked(source)));
        Output { source, file: file.filter(|_| !is_broken), defects, missing }
    }
}

fn unchecked(template: &File) -> Defect {
    let message = format!("{} is not checked", template.name());
    Defect::of("jinja/not-rendered", message, template.first_line(), "too little of this template could be rendered")
        .help("Supply what it lacks with `-e`, or check the file that is written from it.")
}
