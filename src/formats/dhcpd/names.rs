//! Options, option spaces, classes and failover peers, which must be declared before they are used.

use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::{OPTIONS, PARAMETERS, SPACES, TYPES, refused, unknown};
use super::values;
use crate::finding::Defect;
use crate::formats::blocks::{Statement, Word};
use crate::source::{File, Spanned, placeholder};

/// What the statements so far have declared.
#[derive(Default)]
pub struct Names<'a> {
    /// In lower case, each with what it takes.
    options: FxHashMap<String, &'static str>,
    spaces: FxHashSet<String>,
    /// Each after `class` or `failover peer`.
    blocks: FxHashSet<(&'static str, &'a str)>,
    /// A name that is declared is a placeholder.
    is_open: bool,
    /// The first use of a name that nothing declares. It proves nothing in a part of a configuration.
    pub undeclared: Option<Defect>,
}

impl<'a> Names<'a> {
    /// Takes the next statement, and gives its mistake if that holds whatever was declared elsewhere.
    pub fn read(&mut self, file: &File, statement: &Statement<'a>) -> Option<Defect> {
        let keyword = statement.keyword().to_ascii_lowercase();
        let says = |word: &Word<'_>, text| word.text.eq_ignore_ascii_case(text);
        match (keyword.as_str(), statement.arguments()) {
            ("option", [word, name, ..]) if says(word, "space") => {
                self.is_open |= placeholder::is_marked(name.text);
                self.spaces.insert(name.text.to_ascii_lowercase());
            }
            ("option", [name, word, definition @ ..]) if says(word, "code") => return self.define(name, definition),
            ("option" | "supersede" | "prepend" | "append", [name, values @ ..]) => {
                self.note_expressions(values);
                return match self.shape(name.span.holding(name.text)) {
                    Ok(shape) if values.iter().all(|word| !placeholder::is_marked(word.text) || word.quoted) => {
                        values::check(file, name, shape, values)
                    }
                    Ok(_) => None,
                    Err(misspelt) => misspelt,
                };
            }
            ("class", [name, ..]) => self.declare("class", name),
            ("failover", [_, name]) if !statement.blocks.is_empty() => self.declare("failover peer", name),
            ("failover", [_, name]) => self.require("failover peer", name),
            ("subclass", [name, ..]) | ("allow" | "deny", [_, _, name]) if name.quoted => self.require("class", name),
            // dhcpd passes over these, which are meant for Kea's migration tool.
            _ if keyword.starts_with('%') => {}
            _ => self.note_expressions(&statement.words),
        }
        None
    }

    fn declare(&mut self, kind: &'static str, name: &Word<'a>) {
        self.is_open |= placeholder::is_marked(name.text);
        self.blocks.insert((kind, name.text));
    }

    fn require(&mut self, kind: &'static str, name: &Word<'a>) {
        if !self.blocks.contains(&(kind, name.text)) && !placeholder::is_marked(name.text) {
            let message = format!("no {kind} \"{}\" is declared above this line", name.text);
            self.lack(|| {
                refused("dhcpd/undeclared-name", message, name.span, "Declare it first, or correct the name.")
            });
        }
    }

    fn lack(&mut self, defect: impl FnOnce() -> Defect) {
        if self.undeclared.is_none() && !self.is_open {
            self.undeclared = Some(defect());
        }
    }

    /// `definition` follows the word `code`.
    fn define(&mut self, name: &Word<'a>, definition: &[Word<'a>]) -> Option<Defect> {
        self.is_open |= placeholder::is_marked(name.text);
        self.require_space(name.span.holding(name.text));
        let words: Vec<String> = definition.iter().map(|word| word.text.to_ascii_lowercase()).collect();
        let shape = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [_, "=", "text"] => "text",
            [_, "=", "string"] => "bytes",
            [_, "=", "boolean"] => "flag",
            [_, "=", "ip-address"] => "host",
            [_, "=", "array", "of", "ip-address"] => "hosts",
            [_, "=", "integer", _] | [_, "=", "signed" | "unsigned", "integer", _] => "number",
            _ => "",
        };
        self.options.insert(plain(name.text), shape);
        let is_known = definition.iter().all(|word| !placeholder::is_unknown(word.text));
        if let Some(kind) = definition.get(2).filter(|_| is_known && words[1] == "=" && !TYPES.has(&words[2])) {
            let message = format!("dhcpd knows no type `{}`", kind.text);
            let advice = "Write a type such as `text`, `ip-address` or `unsigned integer 16`.";
            return Some(unknown(&TYPES, kind.span.holding(kind.text), message, advice));
        }
        (is_known && words.get(1).is_none_or(|sign| sign != "=")).then(|| {
            let (message, advice) = ("the option's definition has no `=`", "Write `option NAME code NUMBER = TYPE;`.");
            refused("dhcpd/missing-value", message, name.span, advice)
        })
    }

    /// Whether the name's space exists.
    fn require_space(&mut self, name: Spanned<&str>) -> bool {
        let Some((space, _)) = name.value.split_once('.') else { return true };
        let exists = SPACES.get_in_any_case(space).is_some() || self.spaces.contains(&space.to_ascii_lowercase());
        if !exists && !placeholder::is_unknown(space) {
            let message = format!("no option space `{space}` is declared above this line");
            let advice = format!("Write `option space {space};` first.");
            self.lack(|| refused("dhcpd/undeclared-name", message, name.span, &advice));
        }
        exists
    }

    /// What an option takes. The error is the defect of a plain misspelling.
    fn shape(&mut self, name: Spanned<&str>) -> Result<&'static str, Option<Defect>> {
        let key = plain(name.value);
        let built_in = || OPTIONS.get(&key).or_else(|| PARAMETERS.get(key.strip_prefix("server.")?));
        if let Some(shape) = self.options.get(&key).copied().or_else(|| built_in().map(|entry| entry.takes())) {
            return Ok(shape);
        }
        let is_numbered = key.rsplit('.').next().is_some_and(|last| last.starts_with("unknown-"));
        if is_numbered || placeholder::is_unknown(name.value) || self.undeclared.is_some() || !self.require_space(name)
        {
            return Err(None);
        }
        let message = format!("dhcpd knows no option `{}`", name.value);
        let advice = format!("Correct it, or declare it above: `option {} code NUMBER = TYPE;`.", name.value);
        let defect = unknown(&OPTIONS, name, message, &advice);
        if OPTIONS.meant_by(name.value).is_some_and(|(distance, _)| distance <= 1) {
            return Err(Some(defect));
        }
        self.lack(|| Defect { code: "dhcpd/undeclared-name", ..defect });
        Err(None)
    }

    /// The options that an expression reads, as in `substring(option user-class, 0, 4)`.
    fn note_expressions(&mut self, words: &[Word<'a>]) {
        for pair in words.windows(2).filter(|pair| !pair[0].quoted && !pair[1].quoted) {
            let before = pair[0].text.rsplit('(').next().unwrap_or_default();
            if ["option", "config-option", "exists"].iter().any(|reader| before.eq_ignore_ascii_case(reader)) {
                let name = pair[1].text.split([')', '~', '!']).next().unwrap_or_default();
                if let Err(Some(misspelt)) = self.shape(pair[1].span.part(0..name.len()).holding(name)) {
                    self.lack(|| misspelt);
                }
            }
        }
    }
}

/// In lower case, and without the space that is meant anyway.
fn plain(name: &str) -> String {
    let lower = name.to_ascii_lowercase();
    lower.strip_prefix("dhcp.").map_or(lower.clone(), str::to_owned)
}
