//! Finds the settings that a script is run with, where it does not name them or names only one of several.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::machine::{Record, Setup};
use super::repository::{Repository, SAMPLE_ENDINGS, closeness, depth, is_makefile, is_script};
use crate::formats::shell::word;
use crate::source::{File, SortOn, liveness};

/// More sites than this are not made of one script.
const MOST_VARIANTS: usize = 64;

struct Definitions<'a> {
    file: &'a File,
    names: FxHashSet<&'a str>,
    /// It does little but set variables. Of any other script, only what it exports counts.
    is_settings: bool,
}

pub struct Settings<'r, 'a> {
    repository: &'r Repository<'r, 'a>,
    all: OnceCell<Vec<Definitions<'a>>>,
}

fn is_sample(file: &File) -> bool {
    SAMPLE_ENDINGS.iter().any(|mark| file.name().contains(mark)) || liveness::is_sample(file.name())
}

fn definitions(file: &File) -> Option<Definitions<'_>> {
    let name = SAMPLE_ENDINGS.iter().fold(file.name(), |name, mark| name.trim_end_matches(mark));
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_named = name.contains("env")
        || ["", "sh", "conf", "cfg", "config", "vars", "rc", "txt", "properties"].contains(&ending);
    ((is_named || is_script(file)) && !is_makefile(file) && !matches!(ending, "yaml" | "yml" | "md" | "tfvars"))
        .then_some(())?;
    let (mut set, mut exported, mut others) = (FxHashSet::default(), FxHashSet::default(), 0);
    for line in file.opening().lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
        let rest = ["export ", "declare -A ", "declare -a ", "readonly "]
            .iter()
            .find_map(|word| line.trim_start().strip_prefix(word));
        match word::assigning(rest.unwrap_or(line)) {
            Some(assigning) => {
                set.insert(assigning.name);
                exported.extend(line.contains("export ").then_some(assigning.name));
            }
            None => others += usize::from(!line.starts_with([' ', '\t', ')'])),
        }
    }
    let is_settings = set.len() > others && !file.holds("<<");
    let names = if is_settings { set } else { exported };
    (!names.is_empty() && (is_settings || is_script(file))).then_some(Definitions { file, names, is_settings })
}

impl<'r, 'a> Settings<'r, 'a> {
    pub fn new(repository: &'r Repository<'r, 'a>) -> Self {
        Self { repository, all: OnceCell::new() }
    }

    fn all(&self) -> &[Definitions<'a>] {
        self.all.get_or_init(|| self.repository.tree.files.iter().filter_map(|file| definitions(file)).collect())
    }

    /// The first file of settings that an evaluation read.
    pub fn first_of(&self, record: &Record<'a>, script: &File) -> Option<&'a File> {
        let mut ran = record.ran.values().filter(|file| file.id != script.id);
        ran.find(|file| definitions(file).is_some_and(|own| own.is_settings)).copied()
    }

    /// The ways to supply what a script lacked, each with the file that tells it from the others.
    pub fn supplying(&self, script: &'a File, record: &Record<'a>) -> Vec<(Setup<'a>, &'a File)> {
        let supplied = |own: &Definitions<'a>| -> Vec<&str> {
            record.lacked.iter().map(String::as_str).filter(|name| own.names.contains(name)).collect()
        };
        let is_fit = |own: &&Definitions<'a>| {
            let (near, count) = (closeness(own.file.folder(), script.folder()), supplied(own).len());
            let is_above = near == depth(own.file.folder());
            !record.ran.contains_key(&own.file.id)
                && match own.is_settings {
                    true => count >= 2 && (is_above || near + 1 >= depth(script.folder())),
                    false => count >= 3 && 2 * count >= record.lacked.len() && is_above,
                }
        };
        let mut fit: Vec<&Definitions<'a>> =
            self.all().iter().take_while(|_| !record.lacked.is_empty()).filter(is_fit).collect();
        let rank = |own: &Definitions<'a>| {
            (closeness(own.file.folder(), script.folder()), own.is_settings, !is_sample(own.file))
        };
        fit.sort_on(|own| std::cmp::Reverse((rank(own), supplied(own).len())));
        // Files that give the same variables are alternatives. The others complete each other.
        let mut kinds: Vec<Vec<&Definitions<'a>>> = Vec::new();
        for own in fit {
            let given = supplied(own);
            let is_like = |kind: &&mut Vec<&Definitions<'a>>| {
                2 * given.iter().filter(|name| kind[0].names.contains(*name)).count() > given.len()
            };
            match kinds.iter_mut().find(is_like) {
                Some(kind)
                    if own.is_settings && rank(own) == rank(kind[0]) && 2 * given.len() > supplied(kind[0]).len() =>
                {
                    kind.push(own)
                }
                Some(_) => {}
                None => kinds.push(vec![own]),
            }
        }
        kinds.sort_on(|kind| (kind.len(), supplied(kind[0]).len()));
        let Some(varying) = kinds.pop() else { return Vec::new() };
        let setup = |own: &&Definitions<'a>| {
            let files = kinds.iter().map(|kind| kind[0].file).chain([own.file]).collect();
            (Setup { files, fills_gap: record.lacks_source, ..Setup::default() }, own.file)
        };
        varying.iter().take(MOST_VARIANTS).map(setup).collect()
    }

    /// The YAML and JSON files that have most of the keys which a script looked up in a file of the user's.
    pub fn answering(&self, record: &Record<'a>) -> Vec<(Setup<'a>, &'a File)> {
        let keys = &record.lacked_keys;
        let has_keys = |file: &&'a File| {
            let own = file.opening().lines().filter_map(|line| Some(line.split_once(':')?.0.trim().trim_matches('"')));
            [".yaml", ".yml", ".json"].iter().any(|ending| file.name().ends_with(ending))
                && 10 * own.filter(|key| keys.contains(*key)).collect::<FxHashSet<_>>().len() >= 7 * keys.len()
                && !file.holds("apiVersion")
        };
        let found = self.repository.tree.files.iter().copied().take_while(|_| keys.len() >= 3).filter(has_keys);
        found.take(MOST_VARIANTS).map(|file| (Setup { values: Some(file), ..Setup::default() }, file)).collect()
    }

    /// Files that lie beside the settings that a script sourced, and set the same variables for another cluster.
    pub fn rivals(&self, script: &File, record: &Record<'a>) -> Vec<(Setup<'a>, &'a File)> {
        let (mut setups, is_read) = (Vec::new(), |own: &Definitions<'a>| record.ran.contains_key(&own.file.id));
        for used in self
            .all()
            .iter()
            .take_while(|_| record.ran.len() > 1)
            .filter(|own| own.is_settings && is_read(own) && own.file.id != script.id)
        {
            let is_rival = |own: &&Definitions<'a>| {
                let (folder, used_folder) = (own.file.folder(), used.file.folder());
                let is_cousin = own.file.name() == used.file.name()
                    && depth(folder) == depth(used_folder)
                    && closeness(folder, used_folder) + 1 == depth(folder)
                    && closeness(script.folder(), used_folder) < depth(used_folder);
                let shared = own.names.intersection(&used.names).count();
                own.is_settings
                    && !is_read(own)
                    && !is_sample(own.file)
                    && (folder == used_folder || is_cousin)
                    && shared >= 3
                    && 10 * shared >= 7 * used.names.len()
            };
            let setup =
                |own: &Definitions<'a>| (Setup { swap: Some((used.file.id, own.file)), ..Setup::default() }, own.file);
            setups.extend(self.all().iter().filter(is_rival).take(MOST_VARIANTS).map(setup));
        }
        setups
    }
}
