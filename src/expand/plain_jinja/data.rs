//! Files of parameters, and the templates that they fill.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::expand::jinja::{self, Names, Outcome, Sought, Style, Value, Work};
use crate::formats::inventory::{self as syntax, Assignment, Data, VariableFile};
use crate::source::{File, liveness};

pub type Parameters = FxHashMap<String, Data>;

/// Templates that are filled together.
pub struct Project<'a> {
    pub templates: Vec<&'a File>,
    pub style: Style,
    /// The starts of the names that the tool itself supplies.
    pub supplied: &'static [&'static str],
    pub defaults: Parameters,
    /// Each is for a site of its own, and beats the defaults.
    pub sites: Vec<(&'a File, Parameters)>,
}

pub fn parameters(assignments: impl IntoIterator<Item = Assignment>) -> Parameters {
    assignments.into_iter().map(|(name, value)| (name.value, value)).collect()
}

pub fn read(file: &File) -> Option<Parameters> {
    match syntax::variable_file(file) {
        VariableFile::Read(assignments) => Some(parameters(assignments)),
        VariableFile::Encrypted | VariableFile::Refused(_) => None,
    }
}

/// Whether a file below `folder` may hold the data of a site, judged without parsing it.
pub fn may_hold_data(file: &File, folder: &str) -> bool {
    [".yml", ".yaml", ".json"].iter().any(|ending| file.path.ends_with(ending))
        && file.origin.is_none()
        && file.unread.is_none()
        && !liveness::is_sample(&file.path[folder.len()..])
        && !file.mentions(&["apiVersion", "{{", "{%"])
}

/// The variables of one render.
#[derive(Debug)]
pub struct Context {
    pub parameters: Rc<Parameters>,
    pub supplied: &'static [&'static str],
    /// A name that is not here may still be defined.
    pub is_open: bool,
    pub values: RefCell<FxHashMap<String, Value>>,
}

impl Names for Context {
    fn get(self: Rc<Self>, name: &str, work: &mut Work<'_, '_>) -> Outcome<Value> {
        if let Some(value) = self.values.borrow().get(name) {
            return Ok(value.clone());
        }
        let value = match self.parameters.get(name) {
            Some(data) => jinja::as_written(data, name, work)?,
            None if self.is_open || self.supplied.iter().any(|start| name.starts_with(start)) => Value::unknown(name),
            None => Value::undefined(name, Sought::Variable),
        };
        self.values.borrow_mut().insert(name.to_owned(), value.clone());
        Ok(value)
    }
}
