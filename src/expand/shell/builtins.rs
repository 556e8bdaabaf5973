//! The commands that are part of the shell.

use std::mem::replace;
use std::rc::Rc;

use super::machine::{Flow, Machine};
use super::options::Options;
use super::state::{Value, Variable};
use super::words::next_field;
use super::{printf, text};
use crate::expand::traced::Traced;
use crate::formats::shell::{is_name, word};
use crate::source::placeholder;

impl Machine<'_, '_> {
    /// None if the shell has no such command.
    pub fn builtin(&mut self, program: &str, arguments: &[Traced]) -> Option<Flow> {
        let (count, status) = (arguments.first().map(text::number), self.state.status.replace(0));
        let loops = (count.flatten().unwrap_or(1).max(1) as usize).min(self.loops.len());
        match program {
            ":" | "true" | "trap" | "shopt" | "umask" | "alias" | "wait" => {}
            "false" => self.succeed(Some(false)),
            "break" | "continue" if loops == 0 => {}
            "break" => return Some(Flow::Break(loops)),
            "continue" => return Some(Flow::Continue(loops)),
            "return" | "exit" => {
                self.state.status = count.map_or(status, |count| count.map(|count| count as u8));
                return Some(if program == "exit" { Flow::Exit } else { Flow::Return });
            }
            "test" => self.test(arguments),
            "[" => self.test(&arguments[..arguments.len().saturating_sub(1)]),
            "echo" if self.output.is_none() => {}
            "echo" => self.print(&printf::echo(arguments)),
            "printf" => self.printf(arguments),
            "read" => self.read(&Options::read(arguments, "adinNptu")),
            "mapfile" | "readarray" => self.read_array(&Options::read(arguments, "dnOsu")),
            "let" => arguments.iter().for_each(|expression| _ = self.calculate(expression)),
            "shift" => {
                let rest = |own: Rc<Vec<Traced>>| {
                    Some(Rc::new(own.get(count.unwrap_or(Some(1))? as usize..).unwrap_or_default().to_vec()))
                };
                self.spend(self.state.arguments.as_ref().map_or(0, |own| own.len()));
                self.state.arguments = self.state.arguments.take().and_then(rest);
            }
            "set" => self.set_options(arguments),
            "unset" => Options::read(arguments, "").operands.iter().for_each(|name| self.unset(name)),
            "getopts" => {
                let names = arguments.get(1).map(Traced::as_str).into_iter().chain(["OPTARG", "OPTIND"]);
                names.for_each(|name| self.set(name, Value::Text(self.hole("option"))));
                self.succeed(None);
            }
            "cd" | "pushd" => {
                let target = Options::read(arguments, "").operands.pop().unwrap_or_else(|| self.hole("HOME"));
                let folder =
                    if target.as_str() == "-" { self.folder_stack.pop() } else { Some(self.path(&target).into()) };
                let old = folder.map(|folder| replace(&mut self.state.folder, folder));
                self.folder_stack.extend(old.filter(|_| program == "pushd" || self.output.is_none()));
            }
            "popd" => self.state.folder = self.folder_stack.pop().unwrap_or(self.state.folder.clone()),
            "pwd" => self.print(&Traced::plain(format!("{}\n", self.state.folder))),
            _ => {
                self.state.status = status;
                return None;
            }
        }
        Some(Flow::Next)
    }

    fn printf(&mut self, arguments: &[Traced]) {
        let (name, rest) = match arguments {
            [option, name, rest @ ..] if option.as_str() == "-v" => (Some(name), rest),
            _ if self.output.is_none() => return,
            _ => (None, arguments),
        };
        let rest = if rest.first().is_some_and(|word| word.as_str() == "--") { &rest[1..] } else { rest };
        let Some((format, values)) = rest.split_first() else { return };
        let room = self.steps_left();
        let text = printf::printf(format, values, room).unwrap_or_else(|| {
            let ending = if format.as_str().ends_with("\\n") { "\n" } else { "" };
            Traced::join([&self.hole("printf"), &Traced::plain(ending)], &Traced::default())
        });
        self.spend(text.cost());
        match name {
            Some(name) => self.set_text(name.as_str(), text),
            None => self.print(&text),
        }
    }

    fn set_options(&mut self, arguments: &[Traced]) {
        let words: Vec<&str> = arguments.iter().map(Traced::as_str).collect();
        for (at, &word) in words.iter().enumerate() {
            let is_option = word.starts_with(['-', '+']) && word != "--";
            if is_option && (word.contains('a') || words.get(at + 1) == Some(&"allexport")) {
                self.exports_all = word.starts_with('-');
            } else if !(is_option || (at > 0 && words[at - 1].ends_with('o'))) {
                let given = &arguments[at + usize::from(word == "--")..];
                self.state.arguments = (!given.iter().any(text::is_hole)).then(|| Rc::new(given.to_vec()));
                return;
            }
        }
    }

    fn unset(&mut self, word: &Traced) {
        let Some(parameter) = word::parameter(word.as_str()) else { return };
        let Some(key) = parameter.subscript else {
            return self.restore(parameter.name, Some(Variable::default().into()));
        };
        let at = self.calculate(&word.part(key)).and_then(|(at, _)| at);
        match (&mut self.change(parameter.name).value, at) {
            (Value::Map(map), _) => _ = map.shift_remove(key),
            (Value::List(items), Some(-1)) => _ = items.pop_last(),
            (Value::List(items), Some(at)) => _ = items.remove(&at),
            _ => self.set(parameter.name, Value::Text(self.hole(parameter.name))),
        }
    }

    fn read(&mut self, options: &Options) {
        let reply = [Traced::plain("REPLY")];
        let names = if options.operands.is_empty() { &reply } else { &options.operands[..] };
        let names: Vec<&str> =
            options.value('a').map_or(names, std::slice::from_ref).iter().map(Traced::as_str).collect();
        let Some((input, done)) = self.input.as_mut().filter(|_| !options.has('u')) else {
            // An answer is like a variable of the environment: the script's default for it holds.
            for name in names.into_iter().filter(|name| is_name(name)) {
                self.restore(name, None);
                options.value('i').into_iter().for_each(|default| self.set_text(name, default.clone()));
            }
            self.strangers += 1;
            return self.succeed(None);
        };
        let ending = options.value('d').map_or('\n', |ending| ending.as_str().chars().next().unwrap_or('\0'));
        let rest = &input.as_str()[*done..];
        let (line, is_ended) = rest.split_once(ending).map_or((rest, false), |(line, _)| (line, true));
        *done += line.len() + if is_ended { ending.len_utf8() } else { 0 };
        let (line, separators) = (input.part(line), self.separators());
        self.spend(line.cost());
        // Nobody knows how many lines such a line stands for.
        self.succeed(Some(is_ended).filter(|_| placeholder::hole(line.as_str().trim()).is_none()));
        let is_blank = |c: char| c.is_ascii_whitespace() && separators.contains(c);
        let (mut rest, mut fields) = (line.as_str().trim_matches(is_blank), Vec::new());
        while !rest.is_empty() && (options.has('a') || fields.len() + 1 < names.len()) && self.spend(2) {
            let (field, _, after) = next_field(rest, &separators);
            fields.push(line.part(field));
            rest = after;
        }
        if options.has('a') {
            return self.set(names[0], Value::list(fields));
        }
        let (last, _, after) = next_field(rest, &separators);
        fields.extend((!rest.is_empty()).then(|| line.part(if after.is_empty() { last } else { rest })));
        // A hole may hold separators, so only a full row shows where its fields are.
        let known = if fields.len() < names.len() { fields.iter().position(Traced::is_unknown) } else { None };
        for (at, name) in names.into_iter().enumerate() {
            let is_known = known.is_none_or(|known| at < known);
            self.set_text(name, if is_known { fields.get(at).cloned().unwrap_or_default() } else { self.hole(name) });
        }
    }

    fn read_array(&mut self, options: &Options) {
        let input = if options.has_only("t") { self.read_input() } else { self.hole("lines") };
        let ending = Traced::plain(if options.has('t') { "" } else { "\n" });
        if self.spend(input.as_str().lines().count()) {
            let lines = text::lines(&input).map(|line| Traced::join([&line, &ending], &Traced::default()));
            self.set(options.operands.first().map_or("MAPFILE", Traced::as_str), Value::list(lines));
        }
    }
}
