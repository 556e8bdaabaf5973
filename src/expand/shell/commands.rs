//! A simple command: its assignments, its words, and what runs it.

use std::mem::{replace, take};
use std::rc::Rc;

use super::machine::{Call, Flow, Machine};
use super::repository::Repository;
use super::repository::is_script;
use super::state::Written;
use super::text::{self, base_name};
use crate::expand::traced::Traced;
use crate::formats::shell::{is_name, word};
use crate::source::File;
use crate::source::placeholder;

/// Programs that run the rest of their line, with their options that take a value.
const WRAPPERS: [(&str, &str); 7] =
    [("sudo", "ugp"), ("env", "u"), ("command", ""), ("builtin", ""), ("exec", ""), ("nohup", ""), ("sshpass", "pf")];

/// The arguments after a program's own options.
fn after_options<'w>(mut words: &'w [Traced], valued: &str) -> &'w [Traced] {
    while let Some(option) = words.first().and_then(|word| word.as_str().strip_prefix('-')) {
        words = words.get(1 + usize::from(option.len() == 1 && valued.contains(option))..).unwrap_or_default();
    }
    words
}

impl<'a> Machine<'_, 'a> {
    pub fn simple(&mut self, words: &[&'a str]) -> Flow {
        let Some(first) = words.first() else { return Flow::Next };
        self.at = self.file.span_of(first.lines().next().unwrap_or(first));
        self.spend(4);
        let assignments: Vec<_> = words.iter().map_while(|word| word::assigning(word)).collect();
        let Some((&program, rest)) = words[assignments.len()..].split_first() else {
            assignments.iter().for_each(|assigning| self.assign(assigning));
            if !words.iter().any(|word| word.contains("$(") || word.contains('`')) {
                self.succeed(Some(true));
            }
            return Flow::Next;
        };
        if matches!(program, "export" | "local" | "declare" | "typeset" | "readonly") {
            self.declare(program, rest);
            return Flow::Next;
        }
        let fields = words[assignments.len()..].iter().flat_map(|word| self.fields(word, program == "echo"));
        let fields: Vec<Traced> = fields.collect();
        let hidden: Vec<_> = assignments.iter().map(|assigning| self.variable(assigning.name)).collect();
        for assigning in &assignments {
            self.assign(assigning);
            self.change(assigning.name).is_exported = true;
        }
        self.note_boot_command(&words[assignments.len()..], &fields);
        let flow = self.command(&fields);
        assignments.iter().zip(hidden).for_each(|(assigning, variable)| self.restore(assigning.name, variable));
        flow
    }

    /// The install-script dialect reads these commands as they are written, so it lacks only those with variables.
    fn note_boot_command(&mut self, written: &[&str], fields: &[Traced]) {
        let program = fields.iter().map(|word| base_name(word.as_str())).find(|word| *word != "sudo");
        let is_boot = matches!(program, Some("coreos-installer" | "virt-install"));
        if is_boot && written.iter().any(|word| word.contains('$')) && !self.is_installed {
            let quote = |word: &Traced| match word.as_str().contains(|c| " \n;&|<>()#'".contains(c)) {
                true => Traced::join([&Traced::plain("\""), word, &Traced::plain("\"")], &Traced::default()),
                false => word.clone(),
            };
            let line = text::spaced(&fields.iter().map(quote).collect::<Vec<_>>());
            self.spend(line.cost());
            self.record.boot_commands.insert(line.as_str().to_owned(), line);
        }
    }

    pub fn command(&mut self, words: &[Traced]) -> Flow {
        let Some((first, arguments)) = words.split_first() else { return Flow::Next };
        self.call_function(first.as_str(), Some(arguments)).unwrap_or_else(|| self.command_itself(words))
    }

    /// The command, even if a function has its name.
    fn command_itself(&mut self, words: &[Traced]) -> Flow {
        let Some((first, arguments)) = words.split_first() else { return Flow::Next };
        let program = base_name(first.as_str());
        self.dispatches |=
            placeholder::holes(program).filter_map(placeholder::hole).any(|name| name.starts_with("argument"));
        if let Some((_, valued)) = WRAPPERS.iter().find(|(name, _)| *name == program)
            && !(program == "command" && arguments.first().is_some_and(|word| word.as_str().starts_with('-')))
        {
            let rest = after_options(arguments, valued);
            self.subshell_if(program != "command" && program != "builtin", |this| this.with_environment(rest));
            return Flow::Next;
        }
        if let Some(flow) = self.builtin(program, arguments) {
            return flow;
        }
        match program {
            "source" | "." => return self.source(arguments),
            "eval" => return self.evaluate(text::spaced(arguments)),
            "bash" | "sh" | "zsh" | "su" => self.shell(arguments),
            "ssh" => match after_options(arguments, "iopFlJLRD").get(1..).map(|rest| after_options(rest, "iopFlJ")) {
                Some([]) => self.shell(&[]),
                Some(rest) => self.child(None, |this| this.evaluate(text::spaced(rest))),
                None => {}
            },
            _ if (first.as_str().contains('/') || program.ends_with(".sh")) && self.run_script(first, arguments) => {}
            _ => self.program(program, arguments),
        }
        Flow::Next
    }

    fn subshell_if(&mut self, is_apart: bool, work: impl FnOnce(&mut Self) -> Flow) {
        self.deeper(|this| if is_apart { this.subshell(work) } else { _ = work(this) });
    }

    /// A command that `NAME=value` words may come before.
    fn with_environment(&mut self, mut words: &[Traced]) -> Flow {
        while let Some((first, rest)) = words.split_first()
            && let Some((name, value)) = first.as_str().split_once('=').filter(|(name, _)| is_name(name))
        {
            self.set_text(name, first.part(value));
            self.change(name).is_exported = true;
            words = rest;
        }
        self.command_itself(words)
    }

    /// None if there is no such function. Without arguments, they are not known.
    pub fn call_function(&mut self, name: &str, arguments: Option<&[Traced]>) -> Option<Flow> {
        let (&name, (file, body)) = self.functions.get_key_value(name)?;
        let (file, body) = (*file, body.clone());
        self.called.insert(name);
        let (outer, loops) = (self.set_arguments(arguments), take(&mut self.loops));
        let guard = take(&mut self.guard);
        let call = Call { name: name.to_owned(), is_function: true, ..Call::default() };
        let flow = self.call(call, |this| this.within(file, |this| this.run(&body)));
        (self.state.arguments, self.loops, self.guard) = (outer, loops, guard);
        Some(flow)
    }

    /// Returns those that were there before.
    fn set_arguments(&mut self, arguments: Option<&[Traced]>) -> Option<Rc<Vec<Traced>>> {
        // `main "$@"` hands on what the user gave.
        let is_passed_on =
            |words: &&[Traced]| matches!(words, [only] if only.as_str() == self.hole("arguments").as_str());
        let arguments = arguments.filter(|words| !is_passed_on(words)).map(|words| Rc::new(words.to_vec()));
        replace(&mut self.state.arguments, arguments)
    }

    fn source(&mut self, arguments: &[Traced]) -> Flow {
        let Some((word, arguments)) = arguments.split_first() else { return Flow::Next };
        let path = self.path(word);
        let own = self.state.files.get(&path).filter(|written| !written.is_removed).map(|written| written.text.clone());
        if let Some(text) = own.filter(|text| !text::is_hole(&text.part(text.as_str().trim()))) {
            return self.call(Call::default(), |this| this.evaluate(text));
        }
        let Some(file) = self.repository.find_or_sample(&path, self.script) else {
            if !path.starts_with("/etc/") && !["bashrc", "profile", "activate"].iter().any(|end| path.ends_with(end)) {
                self.lack_source();
            }
            self.succeed(None);
            return Flow::Next;
        };
        // A `.env` that sources `$HOME/.env` means another file, whose name only led back here.
        let is_open = self.calls.iter().any(|call| call.name.strip_prefix('/') == Some(&file.path));
        if is_open && Repository::inner(&path) != Some(&file.path) {
            self.succeed(None);
            return Flow::Next;
        }
        let file = self.setup.instead_of(file);
        let outer = (!arguments.is_empty()).then(|| self.set_arguments(Some(arguments)));
        let flow = self.run_file(file);
        outer.into_iter().for_each(|outer| self.state.arguments = outer);
        flow
    }

    pub fn lack_source(&mut self) {
        self.record.lacks_source = true;
        self.read_settings();
    }

    /// Takes the variables of the files that the user is expected to have sourced.
    pub fn read_settings(&mut self) {
        let ran = self.record.ran.len();
        for file in take(&mut self.setup.files) {
            self.import(file);
        }
        // What they write was dropped, so they are no part of this script, and are still to be run on their own.
        self.record.ran.truncate(ran);
    }

    /// Takes the variables and functions of a file, as exported ones, and nothing that it writes.
    pub fn import(&mut self, file: &'a File) {
        let (files, exports_all) = (self.state.files.clone(), replace(&mut self.exports_all, true));
        let kept = (self.record.handed.len(), self.record.rivals.len(), self.state.folder.clone(), self.is_installed);
        self.run_file(file);
        self.record.handed.truncate(kept.0);
        self.record.rivals.truncate(kept.1);
        (self.state.files, self.state.folder, self.is_installed, self.exports_all) =
            (files, kept.2, kept.3, exports_all);
    }

    fn shell(&mut self, arguments: &[Traced]) {
        let is_command = |word: &Traced| word.as_str().starts_with('-') && word.as_str().ends_with('c');
        let reads_input = arguments.iter().any(|word| word.as_str() == "-s");
        match (arguments.iter().position(is_command), after_options(arguments, "o")) {
            (Some(at), _) => self.child(None, |this| this.evaluate(arguments.get(at + 1).cloned().unwrap_or_default())),
            (None, [script, rest @ ..]) if !reads_input => {
                if !self.run_script(script, rest) {
                    self.stranger("script");
                }
            }
            _ => {
                let text = self.read_input();
                self.child(None, |this| this.evaluate(text));
            }
        }
    }

    /// Whether the word names a script that is known.
    fn run_script(&mut self, word: &Traced, arguments: &[Traced]) -> bool {
        let path = self.path(word);
        if let Some(Written { text, .. }) = self.state.files.get(&path).map(|written| (**written).clone()) {
            let is_shell =
                path.ends_with(".sh") || text.as_str().lines().next().is_some_and(|line| line.ends_with("sh"));
            is_shell.then(|| self.child(Some(arguments), |this| this.evaluate(text)));
            return is_shell;
        }
        let Some(file) = self.repository.find(&path, self.script).filter(|file| is_script(file)) else { return false };
        let outer = replace(&mut self.script, file);
        self.child(Some(arguments), |this| this.run_file(file));
        self.script = outer;
        true
    }

    /// Another shell, which has only the exported variables.
    pub fn child(&mut self, arguments: Option<&[Traced]>, work: impl FnOnce(&mut Self) -> Flow) {
        let functions = self.functions.clone();
        self.spend(self.state.variables.len() / 4 + functions.len());
        // Its assignments are settings again, even if a function has called it.
        let outer: Vec<bool> = self.calls.iter_mut().map(|call| take(&mut call.is_function)).collect();
        self.subshell(|this| {
            Rc::make_mut(&mut this.state.variables).retain(|_, variable| variable.is_exported);
            this.set_arguments(arguments);
            this.exports_all = false;
            work(this)
        });
        self.calls.iter_mut().zip(outer).for_each(|(call, is_function)| call.is_function = is_function);
        self.functions = functions;
    }
}
