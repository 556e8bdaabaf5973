//! The inputs as scripts see them: which are scripts, what a path leads to, and each script's tree.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::text::{ROOT, base_name};
use crate::expand::tree::Tree;
use crate::expand::value::Value;
use crate::finding::Defect;
use crate::formats::shell::{self, tree::Script};
use crate::formats::yaml;
use crate::source::folders::ancestors;
use crate::source::{File, FileId, Sources, Span, liveness, paths};

/// What is committed in place of a file that each user makes a copy of.
pub const SAMPLE_ENDINGS: [&str; 6] = [".example", ".sample", ".template", ".dist", "-example", "-sample"];
/// What lies here is the machine's, whatever the repository holds under the same name.
const SYSTEM_FOLDERS: [&str; 6] = ["/etc/", "/var/", "/usr/", "/proc/", "/sys/", "/dev/"];

const MOST_ENDINGS: usize = 16;

type Parsed<'a> = Result<Rc<Script<'a>>, Defect>;

pub struct Repository<'i, 'a> {
    pub sources: &'a Sources,
    pub tree: Tree<'i, 'a>,
    by_name: OnceCell<FxHashMap<&'a str, Vec<&'a File>>>,
    parsed: RefCell<FxHashMap<Span, Parsed<'a>>>,
    data: RefCell<FxHashMap<FileId, Option<Value>>>,
}

pub fn is_script(file: &File) -> bool {
    let name = file.name();
    let has_interpreter = file.text.starts_with("#!")
        && file.text.lines().next().is_some_and(|line| line.ends_with("sh") || line.contains("sh "));
    let is_template = [".j2", ".tpl", ".tmpl", ".tftpl", ".erb"].iter().any(|ending| name.ends_with(ending));
    (name.ends_with(".sh") || name.ends_with(".bash") || (has_interpreter && !is_template))
        && file.unread.is_none()
        && !liveness::is_note(file)
        && !file.mentions(&["{% ", "{%- ", "%{ for", "%{ if"])
}

pub fn is_makefile(file: &File) -> bool {
    matches!(file.name(), "Makefile" | "makefile" | "GNUmakefile")
}

/// How many folders two paths begin with alike.
pub fn closeness(a: &str, b: &str) -> usize {
    a.split('/').zip(b.split('/')).take_while(|(a, b)| a == b && !a.is_empty()).count()
}

pub fn depth(folder: &str) -> usize {
    closeness(folder, folder)
}

impl<'i, 'a> Repository<'i, 'a> {
    pub fn new(sources: &'a Sources, files: &'i [&'a File]) -> Self {
        Self {
            sources,
            tree: Tree { files },
            by_name: OnceCell::new(),
            parsed: RefCell::default(),
            data: RefCell::default(),
        }
    }

    /// `text` is a slice of the file. Also says whether this is the first time.
    pub fn parse(&self, file: &'a File, text: &'a str) -> (Parsed<'a>, bool) {
        let (mut parsed, mut is_new) = (self.parsed.borrow_mut(), false);
        let script = parsed.entry(file.span_of(text)).or_insert_with(|| {
            is_new = true;
            shell::parse(file, text, false).map(Rc::new)
        });
        (script.clone(), is_new)
    }

    /// The one mapping or list of a YAML or JSON file. Scripts ask the same file for each of their settings.
    pub fn data(&self, file: &File) -> Option<Value> {
        let read = || {
            let parsed = yaml::parse(file);
            let ([root], None) = (&parsed.documents[..], &parsed.defect) else { return None };
            Some(Value::of_yaml(file, root)).filter(|root| root.text().is_none())
        };
        self.data.borrow_mut().entry(file.id).or_insert_with(read).clone()
    }

    /// The path among the inputs, if an absolute one leads there.
    pub fn inner(path: &str) -> Option<&str> {
        path.strip_prefix(ROOT).map(|rest| rest.trim_start_matches('/'))
    }

    /// The file that a script means. Where it runs, and where the repository lies, are seldom known, so a path
    /// that leads to nothing is taken for the nearest file that ends as it does.
    pub fn find(&self, path: &str, script: &File) -> Option<&'a File> {
        if let Some(file) = Self::inner(path).and_then(|path| self.tree.file(path)) {
            return Some(file).filter(|file| file.unread.is_none());
        }
        if SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder)) {
            return None;
        }
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = FxHashMap::<_, Vec<_>>::default();
            self.tree.files.iter().for_each(|&file| by_name.entry(base_name(&file.path)).or_default().push(file));
            by_name
        });
        let rank = |file: &&'a File| {
            let ending = path.rsplit('/').zip(file.path.rsplit('/')).take_while(|(a, b)| a == b).count();
            let near = closeness(file.folder(), script.folder());
            let is_in_line = near == depth(file.folder()) || near == depth(script.folder());
            (file.unread.is_none() && file.id != script.id && (is_in_line || ending > 1)).then_some((ending, near))
        };
        let named = by_name.get(base_name(path))?;
        let best = named.iter().filter_map(rank).max()?;
        let mut found = named.iter().filter(|file| rank(file) == Some(best));
        found.next().copied().filter(|first| found.all(|other| other.path == first.path))
    }

    /// The same for a folder, as its path among the inputs.
    pub fn find_folder(&self, path: &str, script: &File) -> Option<String> {
        let is_folder = |inner: &String| !self.tree.under(inner).is_empty();
        if let Some(inner) = Self::inner(path) {
            return Some(inner.to_owned()).filter(is_folder);
        }
        let endings = path.match_indices('/').map(|(at, _)| &path[at + 1..]).filter(|ending| !ending.is_empty());
        let endings = endings.filter(|_| !SYSTEM_FOLDERS.iter().any(|folder| format!("{path}/").starts_with(folder)));
        endings
            .take(MOST_ENDINGS)
            .flat_map(|ending| ancestors(script.folder()).map(|folder| paths::join(folder, ending)))
            .find(is_folder)
    }

    /// The same, or else the sample of it.
    pub fn find_or_sample(&self, path: &str, script: &File) -> Option<&'a File> {
        let (stem, ending) = path.split_at(path.rfind('.').unwrap_or(path.len()));
        let samples = SAMPLE_ENDINGS.iter().flat_map(|mark| [format!("{path}{mark}"), format!("{stem}{mark}{ending}")]);
        [path.to_owned()].into_iter().chain(samples).find_map(|path| self.find(&path, script))
    }
}
