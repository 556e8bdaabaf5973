//! The files that a script reads and writes, and its redirections. Nothing here touches the real disk.

use std::mem::replace;
use std::rc::Rc;

use super::machine::{Flow, Machine};
use super::options::Options;
use super::patterns;
use super::repository::Repository;
use super::state::Written;
use super::text::{self, ROOT, absolute, base_name, literal};
use crate::expand::traced::Traced;
use crate::formats::shell::tree::{Node, Redirect};
use crate::formats::shell::word::Context;
use crate::source::{SortOn, placeholder};

/// Where pipes and substitutions are kept.
pub const PIPES: &str = "/dev/fd/";

impl<'a> Machine<'_, 'a> {
    pub fn path(&self, word: &Traced) -> String {
        absolute(&self.state.folder, word.as_str())
    }

    pub fn is_file(&self, word: &Traced) -> bool {
        let path = self.path(word);
        match self.state.files.get(&path) {
            Some(written) => !written.is_removed && !written.is_fragment,
            None => self.repository.find_or_sample(&path, self.script).is_some_and(|file| {
                // A file that only has the same name may be the template of the one that is asked for.
                let may_be_output = [".yaml", ".yml", ".cfg", "d.conf"].iter().any(|ending| path.ends_with(ending));
                !file.text.is_empty() && (!may_be_output || Repository::inner(&path) == Some(file.path.as_str()))
            }),
        }
    }

    pub fn is_folder(&self, path: &str) -> bool {
        let is_usual = ["/etc", "/tmp", "/root", "/opt", "/etc/named", "/var/named"].contains(&path)
            || placeholder::hole(path) == Some("HOME");
        is_usual || self.folders.contains(path) || self.repository.find_folder(path, self.script).is_some()
    }

    /// None for a file that is neither among the inputs nor made by the script.
    pub fn content(&mut self, path: &str) -> Option<Traced> {
        let text = match self.state.files.get(path) {
            Some(written) if written.is_fragment || written.is_removed => return None,
            Some(written) => {
                self.record.read_at.insert(path.to_owned(), self.steps);
                written.text.clone()
            }
            None => {
                // A sample stands in for settings, and not for a secret.
                let file = self.repository.find(path, self.script);
                let file = file
                    .or_else(|| self.repository.find_or_sample(path, self.script).filter(|_| path.ends_with("env")));
                let file = file.filter(|file| !file.text.trim().is_empty())?;
                self.record.read.insert(file.id);
                literal(file, &file.text)
            }
        };
        self.spend(text.cost()).then_some(text)
    }

    /// A file that is not known is a line with a hole.
    pub fn read_file(&mut self, word: &Traced) -> Traced {
        if matches!(word.as_str(), "-" | "/dev/stdin") {
            return self.read_input();
        }
        let content = self.content(&self.path(word));
        self.succeed(content.as_ref().map(|_| true));
        content
            .unwrap_or_else(|| text::unlines([&self.hole(base_name(word.as_str()).trim_matches(placeholder::MARKS))]))
    }

    pub fn read_input(&mut self) -> Traced {
        let Some((text, done)) = &mut self.input else { return text::unlines([&self.hole("input")]) };
        let rest = text.slice(replace(done, text.len())..text.len());
        self.spend(rest.cost());
        rest
    }

    /// The named files one after the other, or else standard input.
    pub fn read_all(&mut self, words: &[Traced]) -> Traced {
        let texts: Vec<Traced> = words.iter().map(|word| self.read_file(word)).collect();
        if words.is_empty() { self.read_input() } else { Traced::join(&texts, &Traced::default()) }
    }

    /// Makes a file ready to be written to, and says whether what is written counts.
    pub fn open(&mut self, path: &str, appends: bool) -> bool {
        let old = self.state.files.get(path).cloned();
        if (path.starts_with("/dev/") && !path.starts_with(PIPES)) || (self.is_installed && old.is_some()) {
            return false;
        }
        if appends && old.as_ref().is_some_and(|old| !old.is_removed) {
            return true;
        }
        // A file of the repository that is added to in its place.
        let is_input = Repository::inner(path).is_some_and(|inner| self.repository.tree.file(inner).is_some());
        let text = (appends && is_input && old.is_none()).then(|| self.content(path)).flatten();
        let is_fragment = appends && old.is_none() && !is_input;
        self.record.handed.extend(old.filter(|old| self.used.contains(&old.begun)).map(|old| (path.to_owned(), old)));
        self.spend(4);
        let written = Written { is_fragment, ..Written::new(text.unwrap_or_default(), self.at, self.steps) };
        self.files().insert(path.to_owned(), written.into());
        true
    }

    fn files(&mut self) -> &mut indexmap::IndexMap<String, Rc<Written>> {
        if Rc::strong_count(&self.state.files) > 1 {
            self.steps += self.state.files.len() / 2;
        }
        Rc::make_mut(&mut self.state.files)
    }

    pub fn edit(&mut self, path: &str, change: impl FnOnce(&mut Written)) {
        let now = self.steps;
        let Some(written) = self.files().get_mut(path) else { return };
        let copied = if Rc::strong_count(written) > 1 { written.text.cost() } else { 0 };
        let written = Rc::make_mut(written);
        written.changed = now;
        change(written);
        self.spend(1 + copied);
    }

    pub fn write(&mut self, path: &str, text: &Traced, appends: bool) {
        if self.spend(text.cost()) && self.open(path, appends) {
            self.edit(path, |written| written.text.push(text));
        }
    }

    /// Replaces the text of a file in its place. None if the edit is not understood.
    pub fn rewrite(&mut self, word: &Traced, change: impl FnOnce(&mut Self, &Traced) -> Option<Traced>) {
        let path = self.path(word);
        let own = self.state.files.get(&path).map(|written| written.text.clone());
        let is_new = own.is_none();
        let Some(old) = own.or_else(|| self.content(&path)).filter(|_| !self.is_installed) else { return };
        let new = self.spend(old.cost()).then(|| change(self, &old)).flatten();
        if is_new {
            self.open(&path, false);
        }
        self.edit(&path, |written| {
            written.is_edited |= new.is_none();
            written.text = new.unwrap_or(old);
        });
    }

    pub fn print(&mut self, text: &Traced) {
        if let Some(path) = self.output.clone().filter(|_| self.spend(text.cost())) {
            self.edit(&path, |written| written.text.push(text));
        }
    }

    /// The path of a pipe that gives this text.
    pub fn pipe_holding(&mut self, text: Traced) -> Traced {
        let path = format!("{PIPES}{}", self.steps);
        self.write(&path, &text, false);
        Traced::plain(path)
    }

    /// What a subshell prints.
    pub fn captured(&mut self, work: impl FnOnce(&mut Self) -> Flow) -> Traced {
        let pipe = self.pipe_holding(Traced::default()).as_str().to_owned();
        let outer = self.output.replace(pipe.clone());
        self.subshell(work);
        self.output = outer;
        self.files().shift_remove(&pipe).map(|written| Rc::unwrap_or_clone(written).text).unwrap_or_default()
    }

    pub fn redirected(&mut self, node: &Node<'a>, redirects: &[Redirect<'a>]) -> Flow {
        let (mut input, mut target, status) = (None, None, self.state.status);
        for redirect in redirects {
            match *redirect {
                Redirect::Write { word, appends } => target = Some((word, appends)),
                Redirect::Read(word) => {
                    self.at = self.file.span_of(word);
                    let paths = self.fields(word, false);
                    input = Some(self.read_all(&paths));
                }
                Redirect::HereString(word) => input = Some(text::unlines([&self.text(word)])),
                Redirect::HereDocument { text, is_expanded, drops_tabs } => {
                    input = Some(self.here_document(text, is_expanded, drops_tabs));
                }
            }
        }
        let output = target.map(|(word, appends)| {
            self.at = self.file.span_of(word);
            let path = Some(self.text(word)).filter(|_| !word.starts_with('&')).map(|path| self.path(&path))?;
            if path == "/dev/stdout" { self.output.clone() } else { self.open(&path, appends).then_some(path) }
        });
        let outer_output = output.map(|output| replace(&mut self.output, output));
        let outer_input = input.map(|text| self.input.replace((Rc::new(text), 0)));
        self.state.status = status;
        let flow = self.run(node);
        outer_output.into_iter().for_each(|output| self.output = output);
        outer_input.into_iter().for_each(|input| self.input = input);
        flow
    }

    fn here_document(&mut self, written: &'a str, is_expanded: bool, drops_tabs: bool) -> Traced {
        let text = if is_expanded { self.text_in(written, Context::HereDocument) } else { literal(self.file, written) };
        self.spend(text.cost());
        if !drops_tabs {
            return text;
        }
        text::unlines(
            &text::lines(&text).map(|line| line.part(line.as_str().trim_start_matches('\t'))).collect::<Vec<_>>(),
        )
    }

    /// The absolute paths of the files under a folder, sorted.
    pub fn paths_under(&mut self, folder: &str) -> Vec<String> {
        let inner = self
            .repository
            .find_folder(folder, self.script)
            .filter(|_| !self.folders.contains(folder) || folder.starts_with(ROOT));
        let inputs = inner.as_ref().map(|inner| self.repository.tree.under(inner)).unwrap_or_default();
        let (prefix, skipped) = (format!("{folder}/"), inner.map_or(0, |inner| inner.len()));
        let own = self.state.files.iter().filter(|(path, written)| path.starts_with(&prefix) && !written.is_removed);
        let mut paths: Vec<String> = own
            .map(|(path, _)| path.clone())
            .chain(inputs.iter().map(|file| absolute(folder, file.path[skipped..].trim_start_matches('/'))))
            .collect();
        self.spend((paths.len() + self.state.files.len()) / 4);
        paths.sort_with(Ord::cmp);
        paths.dedup();
        paths
    }

    /// The files and folders that a pattern names, spelt as it begins.
    pub fn matching_paths(&mut self, pattern: &str) -> Vec<String> {
        let fixed = pattern[..pattern.find(['*', '?', '[']).unwrap_or(0)].rfind('/').map_or(0, |at| at + 1);
        let (opening, wanted) = (pattern[..fixed].replace('\\', ""), pattern[fixed..].trim_end_matches('/').split('/'));
        let folder = absolute(&self.state.folder, &opening);
        let found = |path: &String| {
            let parts: Vec<&str> = path.get(folder.len() + 1..)?.split('/').collect();
            let count = wanted.clone().count();
            let fits = wanted
                .clone()
                .zip(&parts)
                .all(|(pattern, part)| !part.starts_with('.') && patterns::matches(pattern, part));
            (fits && parts.len() >= count + usize::from(pattern.ends_with('/'))).then(|| {
                format!("{opening}{}{}", parts[..count].join("/"), if pattern.ends_with('/') { "/" } else { "" })
            })
        };
        let mut paths: Vec<String> = self.paths_under(&folder).iter().filter_map(found).collect();
        paths.dedup();
        paths
    }

    /// `cp`, `mv`, `install`, `scp` and `rsync`.
    pub fn copy(&mut self, program: &str, arguments: &[Traced]) {
        let valued = match program {
            "install" => "mog",
            "scp" => "ioPF",
            "rsync" => "e",
            _ => "",
        };
        let options = Options::read(arguments, valued);
        let Some((target, sources)) = options.operands.split_last() else { return };
        let is_remote = matches!(program, "scp" | "rsync");
        let target = target.as_str().split_once(':').filter(|_| is_remote).map_or(target.as_str(), |(_, path)| path);
        let to = absolute(&self.state.folder, target);
        for source in sources {
            let from = self.path(source);
            let name = base_name(&from);
            let has_usual_ending = [".yaml", ".yml", ".cfg", ".conf"].iter().any(|ending| name.ends_with(ending));
            let is_bare =
                !base_name(&to).trim_end_matches(".d").contains('.') && !placeholder::is_unrendered(base_name(&to));
            let is_into =
                sources.len() > 1 || target.ends_with('/') || self.is_folder(&to) || (has_usual_ending && is_bare);
            let is_content = source.as_str().ends_with("/.") || (program == "rsync" && source.as_str().ends_with('/'));
            let to = if is_into && !is_content { format!("{to}/{name}") } else { to.clone() };
            let inner = self.paths_under(&from);
            if !inner.is_empty() {
                self.folders.insert(to.clone());
            }
            for path in inner.iter().chain(inner.is_empty().then_some(&from)) {
                self.copy_one(path, &format!("{to}{}", &path[from.len()..]));
            }
        }
    }

    fn copy_one(&mut self, from: &str, to: &str) {
        let old = self.state.files.get(from).filter(|old| !old.is_removed).cloned();
        let Some(text) = self.content(from).or(old.as_ref().map(|old| old.text.clone())) else {
            // What lay there is gone, but it has been checked.
            let gone = self.files().shift_remove_entry(to);
            return self.record.handed.extend(gone);
        };
        self.write(to, &text, false);
        if let Some(old) = old {
            self.record.read_at.insert(from.to_owned(), self.steps);
            self.edit(to, |new| (new.is_fragment, new.is_edited) = (old.is_fragment, old.is_edited));
        }
    }

    /// The text is kept, since scripts clean up after an install.
    pub fn remove(&mut self, word: &Traced) {
        let path = self.path(word);
        if !self.state.files.contains_key(&path) {
            self.open(&path, false);
        }
        let prefix = format!("{path}/");
        self.spend(self.state.files.len() / 8);
        let gone: Vec<String> =
            self.state.files.keys().filter(|own| **own == path || own.starts_with(&prefix)).cloned().collect();
        gone.iter().for_each(|path| self.edit(path, |written| written.is_removed = true));
    }
}
