//! The variables of a Makefile, and the recipes that use them.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::machine::{Flow, Machine};
use super::options::Options;
use super::patterns::either;
use super::state::Value;
use super::text::{self, absolute, literal};
use crate::expand::traced::Traced;
use crate::formats::shell::makefile::{self, Line, outside_references};
use crate::source::File;
use crate::source::placeholder;

#[derive(Default)]
struct Makefile<'a> {
    /// A value whose references are filled in each time it is used has its dollars still.
    variables: IndexMap<&'a str, (Traced, bool)>,
    exported: FxHashSet<String>,
    exports_all: bool,
    rules: Vec<Rule<'a>>,
}

struct Rule<'a> {
    file: &'a File,
    target: Traced,
    prerequisites: Traced,
    /// Each line, and whether it surely belongs to the recipe.
    recipe: Vec<(&'a str, bool)>,
}

impl<'a> Machine<'_, 'a> {
    /// `make` in a script. The Makefile of the script that is being evaluated has had its turn.
    pub fn make(&mut self, arguments: &[Traced]) {
        let options = Options::read(arguments, "Cfj");
        let folder = options.value('C').map_or(self.state.folder.to_string(), |folder| self.path(folder));
        let path = absolute(&folder, options.value('f').map_or("Makefile", Traced::as_str));
        match self.repository.find(&path, self.script).filter(|file| !self.record.ran.contains_key(&file.id)) {
            Some(file) => self.child(None, |this| {
                this.state.folder = folder.into();
                this.run_makefile(file);
                Flow::Next
            }),
            None => self.stranger("make"),
        }
    }

    /// Follows every rule once, after those that it needs.
    pub fn run_makefile(&mut self, file: &'a File) {
        let mut makefile = Makefile::default();
        self.read_makefile(file, &mut makefile);
        let names: Vec<&str> = makefile.variables.keys().copied().collect();
        for name in names {
            if makefile.exports_all || makefile.exported.contains(name) || self.variable(name).is_some() {
                let value = self.make_variable(name, &makefile, None);
                self.set_text(name, value);
                self.change(name).is_exported = true;
            }
        }
        let mut is_done = vec![false; makefile.rules.len()];
        (0..makefile.rules.len()).for_each(|at| self.run_rule(at, &makefile, &mut is_done));
    }

    fn run_rule(&mut self, at: usize, makefile: &Makefile<'a>, is_done: &mut [bool]) {
        if std::mem::replace(&mut is_done[at], true) {
            return;
        }
        let rule = &makefile.rules[at];
        for needed in rule.prerequisites.as_str().split_ascii_whitespace() {
            self.spend(makefile.rules.len() / 8);
            if let Some(other) = makefile.rules.iter().position(|other| other.target.as_str().trim() == needed) {
                self.deeper(|this| this.run_rule(other, makefile, is_done));
            }
        }
        // Each rule may be asked for by itself, so one that waits for the install does not end the others.
        self.is_installed = false;
        for &(line, is_sure) in &rule.recipe {
            self.at = rule.file.span_of(line);
            let command = self.make_text(
                &literal(rule.file, line.trim_start_matches(['@', '-', '+', ' ', '\t'])),
                makefile,
                Some(rule),
            );
            let lines: Vec<Traced> =
                text::lines(&command).map(|line| line.part(line.as_str().trim_start_matches(['\t', '@']))).collect();
            let opening =
                Traced::plain(if is_sure { String::new() } else { placeholder::unrendered("condition") + " && " });
            self.subshell(|this| this.evaluate(Traced::join([&opening, &text::unlines(&lines)], &Traced::default())));
        }
    }

    fn read_makefile(&mut self, file: &'a File, makefile: &mut Makefile<'a>) {
        self.record.ran.insert(file.id, file);
        self.spend(file.text.len() / 16);
        // For each open conditional: whether its present branch holds, and whether an earlier one did.
        let mut open: Vec<(Option<bool>, Option<bool>)> = Vec::new();
        for line in makefile::lines(&file.text) {
            let holds = open
                .iter()
                .try_fold(true, |is_sure, (holds, _)| (*holds != Some(false)).then_some(is_sure && holds.is_some()));
            if !self.spend(1 + open.len()) {
                return;
            }
            let mut fill = |text: &'a str| {
                self.at = file.span_of(text);
                self.make_text(&literal(file, text), makefile, None)
            };
            match (line, holds) {
                (Line::If { keyword, rest, continues }, _) => {
                    let own = self.make_condition(keyword, &literal(file, rest), makefile);
                    let earlier = if continues { open.pop().and_then(|(a, b)| either(a, b)) } else { Some(false) };
                    open.push((
                        if earlier == Some(true) { Some(false) } else { own.filter(|own| !own || earlier.is_some()) },
                        earlier,
                    ));
                }
                (Line::Else, _) => {
                    let earlier = open.pop().and_then(|(a, b)| either(a, b));
                    open.push((earlier.map(|earlier| !earlier), earlier));
                }
                (Line::EndIf, _) => _ = open.pop(),
                (_, None) => {}
                (Line::Export(names), _) => {
                    let names = fill(names);
                    makefile.exports_all |= names.is_empty() || names.is_unknown();
                    makefile.exported.extend(names.as_str().split_ascii_whitespace().map(str::to_owned));
                }
                (Line::Include(paths), _) => {
                    for path in fill(paths).as_str().split_ascii_whitespace() {
                        match self.repository.find_or_sample(&absolute(&self.state.folder, path), self.script) {
                            Some(found) => {
                                let found = self.setup.instead_of(found);
                                self.deeper(|this| this.read_makefile(found, makefile));
                            }
                            None => self.lack_source(),
                        }
                    }
                }
                (Line::Rule { targets, prerequisites }, _) => {
                    let (target, prerequisites) = (fill(targets), fill(prerequisites));
                    makefile.rules.push(Rule { file, target, prerequisites, recipe: Vec::new() });
                }
                (Line::Recipe(line), Some(is_sure)) => {
                    let rule = makefile.rules.last_mut().filter(|rule| rule.file.id == file.id);
                    rule.into_iter().for_each(|rule| rule.recipe.push((line, is_sure)));
                }
                (Line::Assignment { name, operator, value, is_exported }, Some(is_sure)) => {
                    self.at = file.span_of(value);
                    makefile.exported.extend(is_exported.then(|| name.to_owned()));
                    let value = if is_sure { literal(file, value) } else { self.hole(name) };
                    self.make_assignment(name, operator, &value, makefile);
                }
            }
        }
    }

    fn make_assignment(&mut self, name: &'a str, operator: &str, value: &Traced, makefile: &mut Makefile<'a>) {
        let value = Traced::join(
            &value.as_str().split("\\\n").map(|part| value.part(part.trim_matches([' ', '\t']))).collect::<Vec<_>>(),
            &Traced::plain(" "),
        );
        let old = makefile.variables.get(name).cloned();
        let new = match (operator, old) {
            _ if self.pinned.contains(name) => return,
            ("?=", old) if old.is_some() || self.variable(name).is_some() => return,
            ("+=", Some((old, is_lazy))) => {
                let value = if is_lazy { value } else { self.make_text(&value, makefile, None) };
                (text::spaced(&[old, value]), is_lazy)
            }
            ("!=", _) => (self.hole(name), false),
            (":=" | "::=", _) => (self.make_text(&value, makefile, None), false),
            _ => (value, true),
        };
        self.spend(new.0.cost());
        makefile.variables.insert(name, new);
    }

    fn make_condition(&mut self, keyword: &str, rest: &Traced, makefile: &Makefile<'a>) -> Option<bool> {
        let truth = if keyword.ends_with("def") {
            makefile.variables.get(rest.as_str()).is_some_and(|(value, _)| !value.is_empty())
                || self.variable(rest.as_str()).is_some()
        } else {
            let inner = rest.as_str().strip_prefix('(')?.strip_suffix(')')?;
            let comma = outside_references(inner, |c| c == ',')?;
            let [a, b] = [&inner[..comma], &inner[comma + 1..]]
                .map(|side| self.make_text(&rest.part(side.trim()), makefile, None));
            (!a.is_unknown() && !b.is_unknown()).then(|| a.as_str() == b.as_str())?
        };
        Some(truth != keyword.starts_with("ifn"))
    }

    fn make_text(&mut self, text: &Traced, makefile: &Makefile<'a>, rule: Option<&Rule<'a>>) -> Traced {
        let (mut result, mut rest) = (Traced::default(), text.as_str());
        while let Some(at) = rest.find('$') {
            result.push(&text.part(&rest[..at]));
            let after = &rest[at + 1..];
            let (inner, length) = match after.strip_prefix(['(', '{']) {
                Some(inside) => {
                    let end = outside_references(inside, |c| matches!(c, ')' | '}')).unwrap_or(inside.len());
                    (&inside[..end], after.len().min(end + 2))
                }
                None => (&after[..after.ceil_char_boundary(1)], after.ceil_char_boundary(1)),
            };
            let place = text.part(&rest[at..at + 1 + length]).place().unwrap_or(self.at);
            let value = match inner {
                "$" => text.part(inner),
                _ => self
                    .deeper(|this| this.make_reference(&text.part(inner), makefile, rule))
                    .unwrap_or_default()
                    .shown_by(place),
            };
            if !self.spend(value.cost() + length / 32) {
                break;
            }
            result.push(&value);
            rest = &after[length..];
        }
        result.push(&text.part(rest));
        result
    }

    fn make_reference(&mut self, inner: &Traced, makefile: &Makefile<'a>, rule: Option<&Rule<'a>>) -> Traced {
        let inner = self.make_text(inner, makefile, rule);
        let Some((function, rest)) = inner.as_str().split_once(' ') else {
            return self.make_variable(inner.as_str(), makefile, rule);
        };
        let word = |at: Option<usize>, words: &str| {
            at.and_then(|at| words.split_ascii_whitespace().nth(at)).map(|word| inner.part(word))
        };
        let value = match function {
            "shell" => {
                let printed = self.captured(|this| this.evaluate(inner.part(rest)));
                Some(text::spaced(&text::lines(&printed).collect::<Vec<_>>()))
            }
            "strip" | "abspath" | "realpath" => Some(inner.part(rest.trim())),
            "wildcard" => Some(inner.part(rest.trim())).filter(|path| self.is_file(path)),
            _ if inner.is_unknown() => None,
            "firstword" => word(Some(0), rest),
            "word" => rest
                .split_once(',')
                .and_then(|(at, words)| word(at.trim().parse::<usize>().ok()?.checked_sub(1), words)),
            "words" => Some(Traced::computed(rest.split_ascii_whitespace().count().to_string(), self.at, [&inner])),
            _ => None,
        };
        value.unwrap_or_else(|| self.hole(function))
    }

    fn make_variable(&mut self, name: &str, makefile: &Makefile<'a>, rule: Option<&Rule<'a>>) -> Traced {
        let first = |words: &Traced| words.part(words.as_str().split_ascii_whitespace().next().unwrap_or_default());
        match (name, makefile.variables.get(name), rule) {
            (_, Some((value, true)), _) => self.make_text(value, makefile, rule),
            (_, Some((value, false)), _) => value.clone(),
            ("@", _, Some(rule)) => first(&rule.target),
            ("<", _, Some(rule)) => first(&rule.prerequisites),
            ("^", _, Some(rule)) => rule.prerequisites.clone(),
            ("CURDIR", ..) => self.scalar("PWD"),
            ("MAKE", ..) => Traced::plain("make"),
            _ if self.variable(name).is_some_and(|variable| matches!(variable.value, Value::Text(_))) => {
                self.scalar(name)
            }
            _ => {
                self.record.lacked.insert(name.to_owned());
                self.hole(name)
            }
        }
    }
}
