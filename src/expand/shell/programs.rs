//! The programs that a script starts. Those that are not known here print a hole.

use super::machine::Machine;
use super::options::Options;
use super::patterns;
use super::printf::padded;
use super::state::Written;
use super::text::{self, PRINTED, ROOT, base_name};
use crate::expand::traced::Traced;
use crate::formats::shell::word;
use crate::source::placeholder;

/// They print nothing, and change no text.
const SILENT: [&str; 9] = ["chmod", "chown", "chgrp", "chcon", "restorecon", "sleep", "ln", "sync", "dos2unix"];
const EDITORS: [&str; 7] = ["vi", "vim", "nano", "ed", "ex", "patch", "crudini"];

impl Machine<'_, '_> {
    pub fn program(&mut self, program: &str, arguments: &[Traced]) {
        self.succeed(Some(true));
        let operands = |valued| Options::read(arguments, valued).operands;
        let printed = match program {
            "cat" if Options::read(arguments, "").has_only("") => Some(self.read_all(&operands(""))),
            "tee" => {
                let (options, text) = (Options::read(arguments, ""), self.read_input());
                let appends = options.has('a') || options.long.iter().any(|long| long == "append");
                options.operands.iter().for_each(|word| self.write(&self.path(word), &text, appends));
                Some(text)
            }
            "cp" | "mv" | "install" | "scp" | "rsync" => return self.copy(program, arguments),
            "rm" => return operands("").iter().for_each(|word| self.remove(word)),
            "mkdir" => return operands("m").iter().for_each(|word| _ = self.folders.insert(self.path(word))),
            "touch" => return operands("").iter().for_each(|word| self.touch(word)),
            "truncate" => return operands("s").iter().for_each(|word| _ = self.open(&self.path(word), false)),
            "mktemp" => {
                let path = format!("/tmp/{}", self.hole(&format!("temporary_{}", self.steps)).as_str());
                match Options::read(arguments, "p").has('d') {
                    true => _ = self.folders.insert(path.clone()),
                    false => _ = self.open(&path, false),
                }
                Some(Traced::plain(path + "\n"))
            }
            "sed" | "gsed" => self.sed(arguments),
            "yq" | "jq" => self.query(program == "jq", arguments),
            "envsubst" => Some(self.envsubst(arguments)),
            "xargs" => self.xargs(
                &Options::read(&arguments[..option_count(arguments)], "InPd"),
                &arguments[option_count(arguments)..],
            ),
            "find" => self.find_files(arguments),
            "make" => return self.make(arguments),
            _ if SILENT.contains(&program) => return self.strangers += usize::from(program == "sleep"),
            _ => self
                .calculated(program, arguments)
                .map(|lines| text::unlines(&lines))
                .or_else(|| self.filter(program, arguments)),
        };
        match printed {
            // Its user is meant to redirect it.
            Some(text) if self.output.is_none() && text.as_str().starts_with("apiVersion:") => {
                self.record.handed.push((PRINTED.to_owned(), Written::new(text, self.at, self.steps).into()));
            }
            Some(text) => self.print(&text),
            None => self.other_program(program, arguments),
        }
    }

    /// A file that is touched and then added to is taken to be the script's own, unless it is the machine's.
    fn touch(&mut self, word: &Traced) {
        let path = self.path(word);
        self.open(&path, path.starts_with("/etc/") || self.is_file(word));
    }

    pub fn stranger(&mut self, program: &str) {
        self.strangers += 1;
        self.print(&text::unlines([&self.hole(program.trim_matches('/').trim_matches(placeholder::MARKS))]));
        self.succeed(None);
    }

    fn other_program(&mut self, program: &str, arguments: &[Traced]) {
        let has = |wanted: &str| arguments.iter().any(|word| word.as_str() == wanted);
        let is_in_place =
            ["-i", "-pi", "--inplace", "--in-place"].into_iter().any(has) && matches!(program, "yq" | "perl" | "awk");
        for word in arguments {
            if is_in_place || EDITORS.contains(&program) {
                self.rewrite(word, |_, _| None);
            }
            self.used.extend(self.state.files.get(&self.path(word)).map(|written| written.begun));
        }
        let takes_input = has("-") || has("-f-") || has("--filename=-");
        if takes_input && (has("apply") || has("create") || has("replace")) {
            let written = Written::new(self.read_input(), self.at, self.steps);
            self.record.handed.push((format!("applied-{}.yaml", self.record.handed.len() + 1), written.into()));
        }
        self.is_installed |= has("wait-for") && (has("bootstrap-complete") || has("install-complete"));
        self.stranger(program);
    }

    /// The lines that a program makes of its arguments alone.
    fn calculated(&mut self, program: &str, arguments: &[Traced]) -> Option<Vec<Traced>> {
        let options = Options::read(arguments, "sf");
        let path = options.operands.first().map(|path| path.part(path.as_str().trim_end_matches('/')));
        Some(vec![match program {
            "seq" => return self.sequence(arguments),
            "expr" => {
                let (number, inputs) = self.calculate(&text::spaced(arguments))?;
                Traced::computed(number?.to_string(), self.at, &inputs)
            }
            "basename" => {
                let (path, ending) = (path?, options.operands.get(1).or(options.value('s')).map_or("", Traced::as_str));
                let name = base_name(path.as_str());
                path.part(name.strip_suffix(ending).unwrap_or(name))
            }
            "dirname" => {
                let path = path.filter(|path| !text::is_hole(path))?;
                path.as_str().rsplit_once('/').map_or(Traced::plain("."), |(folder, _)| path.part(folder))
            }
            "realpath" | "readlink" => Traced::plain(self.path(arguments.last()?)),
            "git" if arguments.iter().any(|word| word.as_str() == "--show-toplevel") => Traced::plain(ROOT),
            "ls" if options.has_only("1") => {
                let mut names = Vec::new();
                for word in &options.operands {
                    let inner = self.matching_paths(&format!("{}/*", word.as_str()));
                    (self.is_file(word) || !inner.is_empty()).then_some(())?;
                    names.extend(
                        inner
                            .iter()
                            .map(|path| Traced::plain(base_name(path)))
                            .chain(inner.is_empty().then(|| word.clone())),
                    );
                }
                return Some(names).filter(|names| !names.is_empty());
            }
            _ => return None,
        }])
    }

    fn sequence(&mut self, arguments: &[Traced]) -> Option<Vec<Traced>> {
        let (flags, numbers) =
            arguments.split_at(arguments.iter().rposition(|word| text::number(word).is_none()).map_or(0, |at| at + 1));
        let options = Some(Options::read(flags, "sf"))
            .filter(|options| options.has_only("swf") && options.operands.is_empty())?;
        let (first, step, last) = match numbers.iter().filter_map(text::number).collect::<Vec<_>>()[..] {
            [last] => (1, 1, last),
            [first, last] => (first, 1, last),
            [first, step, last] => (first, step, last),
            _ => return None,
        };
        let count = if last != first && (last > first) != (step > 0) {
            0
        } else {
            last.checked_sub(first)?.checked_div(step)?.checked_add(1)?
        };
        let widest = numbers.iter().map(Traced::len).max().filter(|_| options.has('w')).unwrap_or(0);
        let (before, width, after) = match options.value('f') {
            Some(format) => {
                let (before, rest) = format.as_str().split_once('%')?;
                let (width, after) = rest.split_once('g')?;
                (before, if width.is_empty() { 0 } else { width.strip_prefix('0')?.parse().ok()? }, after)
            }
            None => ("", widest, ""),
        };
        self.spend((count as usize).saturating_mul(4 + (before.len() + after.len()).saturating_add(width) / 16))
            .then_some(())?;
        let item = |at: i64| {
            Traced::computed(format!("{before}{}{after}", padded(first + at * step, width)), self.at, numbers)
        };
        let items: Vec<Traced> = (0..count).map(item).collect();
        Some(
            options
                .value('s')
                .filter(|_| count > 0)
                .map_or(items.clone(), |separator| vec![Traced::join(&items, separator)]),
        )
    }

    fn xargs(&mut self, options: &Options, command: &[Traced]) -> Option<Traced> {
        options.has_only("r").then_some(())?;
        let input = self.read_input();
        let words = word::split(input.as_str());
        self.spend(2 * words.len()).then_some(())?;
        let bare = |word: &str| {
            Traced::join(&word.split(['"', '\'']).map(|part| input.part(part)).collect::<Vec<_>>(), &Traced::default())
        };
        let words: Vec<Traced> = command.iter().cloned().chain(words.into_iter().map(bare)).collect();
        if command.is_empty() {
            return Some(text::unlines([&text::spaced(&words)]));
        }
        self.deeper(|this| this.command(&words));
        Some(Traced::default())
    }

    /// `find FOLDER -type f -name PATTERN -exec …`, in a folder that is known.
    fn find_files(&mut self, arguments: &[Traced]) -> Option<Traced> {
        let (start, mut rest) = arguments.split_first()?;
        let folder = self.path(start);
        let mut paths = Some(self.paths_under(&folder)).filter(|paths| !paths.is_empty())?;
        while let [option, value, after @ ..] = rest {
            match (option.as_str(), value.as_str()) {
                ("-type", "f") => {}
                ("-name", pattern) => paths.retain(|path| patterns::matches(pattern, base_name(path))),
                ("-maxdepth", "1") => paths.retain(|path| !path[folder.len() + 1..].contains('/')),
                ("-exec", _) => break,
                _ => return None,
            }
            rest = after;
        }
        let spelt =
            |path: &String| Traced::plain(format!("{}{}", start.as_str().trim_end_matches('/'), &path[folder.len()..]));
        let paths: Vec<Traced> = paths.iter().map(spelt).collect();
        let [_, command @ .., _] = rest else { return rest.is_empty().then(|| text::unlines(&paths)) };
        for path in &paths {
            let words: Vec<Traced> =
                command.iter().map(|word| if word.as_str() == "{}" { path } else { word }.clone()).collect();
            self.spend(words.iter().map(Traced::cost).sum());
            self.deeper(|this| this.command(&words));
        }
        Some(Traced::default())
    }
}

fn option_count(arguments: &[Traced]) -> usize {
    arguments.iter().take_while(|word| word.as_str().starts_with('-')).count()
}
