//! A named.conf with its includes put in their places.

use super::zone;
use crate::dialects::Inputs;
use crate::dialects::includes::Includes;
use crate::finding::Defect;
use crate::formats::blocks::Statement;
use crate::formats::named::{self, is};
use crate::site::Gap;
use crate::source::{File, FileId, placeholder};

/// What distributions ship and nobody commits. None of them declares a zone of the site.
const STOCK: &str = "named.rfc1912.zones named.root.key named.conf.default-zones named.conf.root-hints \
    zones.rfc1918 bind.config bind.keys named.conf.include";

pub(super) struct Expanded<'a> {
    pub file: &'a File,
    pub statements: Vec<Statement<'a>>,
    pub included: Vec<&'a File>,
    /// The first mistake of syntax.
    pub defect: Option<Defect>,
    /// The first part that we cannot see.
    pub gap: Option<Gap>,
    pub is_circular: bool,
    /// It includes a file of keys that is not among the inputs.
    pub lacks_key_file: bool,
    includes: Includes,
}

impl<'a> Expanded<'a> {
    pub fn read(file: &'a File, inputs: &Inputs<'a>) -> Self {
        let mut expanded = Self {
            file,
            statements: Vec::new(),
            included: Vec::new(),
            defect: None,
            gap: None,
            is_circular: false,
            lacks_key_file: false,
            includes: Includes::default(),
        };
        expanded.statements = expanded.statements_of(file, inputs, &mut Vec::new());
        expanded
    }

    pub fn is_main(&self) -> bool {
        self.file.name() == "named.conf" || self.statements.iter().any(|each| is(each.keyword(), "options"))
    }

    pub fn shares_a_zone_with(&self, other: &Self) -> bool {
        let own: rustc_hash::FxHashSet<&str> = self.zone_names().collect();
        other.zone_names().any(|name| own.contains(name))
    }

    fn zone_names(&self) -> impl Iterator<Item = &'a str> {
        let all = self.statements.iter().flat_map(|each| std::iter::once(each).chain(each.body()));
        all.filter(|each| is(each.keyword(), "zone")).filter_map(|zone| zone.word(1))
    }

    fn statements_of(&mut self, file: &'a File, inputs: &Inputs<'a>, open: &mut Vec<FileId>) -> Vec<Statement<'a>> {
        let parsed = named::parse(file);
        self.defect = self.defect.take().or(parsed.defect);
        open.push(file.id);
        let statements = self.splice(parsed.statements, file, inputs, open);
        open.pop();
        statements
    }

    fn splice(
        &mut self,
        statements: Vec<Statement<'a>>,
        file: &'a File,
        inputs: &Inputs<'a>,
        open: &mut Vec<FileId>,
    ) -> Vec<Statement<'a>> {
        let mut spliced = Vec::with_capacity(statements.len());
        for mut statement in statements {
            if statement.is_stand_in {
                let reason = format!("{} has a placeholder in place of statements", file.path);
                self.gap.get_or_insert(Gap { span: statement.span, reason });
            } else if is(statement.keyword(), "include") {
                if let Some(included) = self.find(&statement, file, inputs, open) {
                    self.included.push(included);
                    spliced.extend(self.statements_of(included, inputs, open));
                }
            } else {
                let holds_options = ["options", "view", "zone"].iter().any(|block| is(statement.keyword(), block));
                if let Some(block) = statement.blocks.first_mut().filter(|_| holds_options) {
                    block.statements = self.splice(std::mem::take(&mut block.statements), file, inputs, open);
                }
                spliced.push(statement);
            }
        }
        spliced
    }

    fn find(&mut self, include: &Statement<'a>, from: &File, inputs: &Inputs<'a>, open: &[FileId]) -> Option<&'a File> {
        let (path, span) = (include.word(1).unwrap_or_default(), include.span);
        self.defect = self.defect.take().or_else(|| named::check_include(from, include));
        let itself = || zone::means_itself(path, from).then(|| inputs.sources.file(from.id));
        let Some(found) = inputs.find(path, from).or_else(itself) else {
            let name = path.rsplit('/').next().unwrap_or(path);
            let is_stock = STOCK.split(' ').any(|stock| stock == name) || name.ends_with(".key");
            self.lacks_key_file |= name.ends_with(".key");
            if !is_stock || placeholder::is_unknown(name) {
                self.gap.get_or_insert(Gap { span, reason: format!("{path} is not among the files") });
            }
            return None;
        };
        let defect = if open.contains(&found.id) {
            self.is_circular |= found.id == self.file.id;
            let message = format!("{path} includes itself");
            named::refused("named/include-loop", message, span, "the circle closes here", "Remove this include.")
        } else if let Err(defect) = self.includes.follow(found, open.len() - 1, span) {
            defect
        } else {
            return Some(found);
        };
        self.defect.get_or_insert(defect);
        None
    }
}
