//! Which files make up one server, and in which order it reads them.

use relative_path::RelativePath;
use rustc_hash::FxHashSet;

use super::config::Config;
use crate::dialects::dns::{hosts_file, nearby};
use crate::dialects::{Document, Inputs};
use crate::finding::{Defect, Effect};
use crate::formats::dnsmasq::{self as syntax, Setting, Word};
use crate::formats::head::FileHead;
use crate::source::folders::ancestors;
use crate::source::{File, FileId, SortOn, limits};

pub const KIND: &str = "dnsmasq";
const FRAGMENT_FOLDER: &str = "dnsmasq.d";

pub fn is_in_fragment_folder(file: &File) -> bool {
    file.deployed_folder_name() == Some(FRAGMENT_FOLDER)
}

pub fn is_copy(file: &File) -> bool {
    FileHead::at(file).name.len() != file.name().len() && !file.name().ends_with(".j2")
}

fn is_main(file: &File) -> bool {
    matches!(file.name().split('.').next(), Some("dnsmasq")) && !is_in_fragment_folder(file)
}

pub fn read_server<'a>(root: &'a File, fragments: &[&'a File], inputs: &Inputs<'a>) -> Document {
    let mut reader = Reader::new(root, KIND, inputs);
    reader.config.is_whole = is_main(root);
    reader.lines(root, 0);
    fragments.iter().for_each(|fragment| reader.include(fragment, 1));
    // Debian names the folder on the command line, so a main file need not.
    if is_main(root) && !reader.names_fragment_folder {
        let folder = inputs.under(RelativePath::new(root.folder()).join(FRAGMENT_FOLDER).as_str()).to_vec();
        let has_own_folder = root.folder().rsplit('/').next().is_some_and(|name| name.contains("dnsmasq"));
        reader.guess_fragments(folder.into_iter().chain(inputs.beside(root).filter(|_| has_own_folder)));
    }
    reader.finish(true)
}

/// Feeds a [`Config`], following the settings that name other files.
pub struct Reader<'a, 'i> {
    pub config: Config<'a>,
    root: &'a File,
    inputs: &'i Inputs<'a>,
    document: Document,
    seen: FxHashSet<FileId>,
    names_fragment_folder: bool,
    /// Read after everything else.
    later: Vec<(Setting<'a>, &'a File)>,
}

impl<'a, 'i> Reader<'a, 'i> {
    pub fn new(root: &'a File, kind: &'static str, inputs: &'i Inputs<'a>) -> Self {
        let (config, document) =
            (Config::new(root.first_line(), inputs.sources, inputs.versions), Document::new(root, kind));
        let seen = FxHashSet::from_iter([root.id]);
        Self { config, root, inputs, document, seen, names_fragment_folder: false, later: Vec::new() }
    }

    /// Reads one line that stands in `file`, `depth` includes below the root.
    pub fn line(&mut self, line: Word<'a>, file: &'a File, depth: usize) {
        let Some(setting) = self.config.statement(line) else { return };
        let path = syntax::unquoted(setting.value);
        match setting.name.value {
            _ if path.value.is_empty() => self.config.apply(setting),
            "conf-file" | "conf-dir" if depth >= limits::INCLUDE_DEPTH => {
                self.config.reject(Defect::over_limit("nested includes", limits::INCLUDE_DEPTH, setting.span));
            }
            // Distributions ship this file, and it holds only the root's keys.
            "conf-file" if path.value.ends_with("/trust-anchors.conf") => {}
            "conf-file" => match self.inputs.find(path.value, file) {
                Some(included) => self.include(included, depth + 1),
                None if path.value.rsplit('/').next() == Some(file.name()) => {}
                None => self.config.lacks(path, true, true),
            },
            "conf-dir" => self.folder(setting, file, depth + 1),
            "conf-script" => self.config.lacks(path, true, true),
            "addn-hosts" | "hostsdir" | "servers-file" | "dhcp-hostsfile" | "dhcp-hostsdir" | "dhcp-optsfile"
            | "dhcp-optsdir" => self.later.push((setting, file)),
            _ => self.config.apply(setting),
        }
    }

    /// `has_system_hosts`: the hosts file beside the root is that of the server's machine.
    pub fn finish(mut self, has_system_hosts: bool) -> Document {
        let mut added_hosts = Vec::new();
        let mut names_system_hosts = None;
        for (setting, from) in std::mem::take(&mut self.later) {
            let (option, path) = (setting.name.value, syntax::unquoted(setting.value));
            let is_dhcp = option.starts_with("dhcp-");
            self.config.dns.is_configured |= !is_dhcp;
            if (option, path.value) == ("addn-hosts", "/etc/hosts") {
                names_system_hosts = Some(path);
                continue;
            }
            let single = self.inputs.find(path.value, from).map(|file| vec![file]);
            let Some(files) = single.or_else(|| self.inputs.find_folder(path.value, from)) else {
                self.config.lacks(path, !is_dhcp, is_dhcp);
                continue;
            };
            for file in files.into_iter().filter(|file| !is_passed_over(file.name())) {
                match option {
                    "addn-hosts" | "hostsdir" if self.claim(file, hosts_file::KIND) => added_hosts.push((option, file)),
                    "addn-hosts" | "hostsdir" => {}
                    "servers-file" if self.claim(file, KIND) => self.config.read_servers(file),
                    "dhcp-hostsfile" | "dhcp-hostsdir" if self.claim(file, "dnsmasq-dhcp") => {
                        self.config.read_values(file, "dhcp-host");
                    }
                    _ if self.claim(file, "dnsmasq-dhcp") => self.config.read_values(file, "dhcp-option"),
                    _ => {}
                }
            }
        }
        let is_wanted = names_system_hosts.is_some() || (has_system_hosts && !self.config.dns.skips_system_hosts);
        let system = (is_wanted && self.config.may_serve_names()).then(|| self.system_hosts()).flatten();
        match (system, names_system_hosts) {
            (Some(file), _) => drop(self.claim(file, hosts_file::KIND)),
            (None, Some(path)) => self.config.lacks(path, true, false),
            (None, None) => {}
        }
        // The first file to name an address gives its PTR, and the last `addn-hosts` is read first.
        added_hosts.reverse();
        added_hosts.sort_on(|&(option, _)| option == "hostsdir");
        system
            .into_iter()
            .chain(added_hosts.into_iter().map(|(_, file)| file))
            .for_each(|file| self.config.read_hosts(file));

        *self.document.facts = self.config.into_facts(&nearby::clusters(self.inputs, self.root));
        self.document
    }

    pub fn claim(&mut self, file: &File, kind: &'static str) -> bool {
        let is_new = self.seen.insert(file.id);
        if is_new {
            self.document.files.push((file.id, kind));
        }
        is_new
    }

    pub fn include(&mut self, file: &'a File, depth: usize) {
        if self.claim(file, KIND) {
            self.lines(file, depth);
        }
    }

    fn lines(&mut self, file: &'a File, depth: usize) {
        if let Some(defect) = Defect::of_encoding(file, "dnsmasq", Effect::Refused) {
            self.config.reject(defect);
        }
        file.lines().for_each(|line| self.line(line.span.holding(line.text), file, depth));
    }

    fn folder(&mut self, setting: Setting<'a>, from: &'a File, depth: usize) {
        let fields = syntax::fields(setting.value, b',');
        let (mut path, endings) =
            (fields[0], fields[1..].iter().map(|field| field.value).filter(|text| !text.is_empty()));
        let (mut wanted, unwanted): (Vec<&str>, Vec<&str>) = endings.partition(|ending| ending.starts_with('*'));
        let pattern = path.value.rsplit_once('/').filter(|(_, last)| last.starts_with('*') && !last.contains("***"));
        if let Some((folder, pattern)) = pattern {
            let message = "`conf-dir` takes a folder, not a pattern";
            let defect = Defect::of("dnsmasq/pattern-as-folder", message, path.span, "no folder has this name");
            let help = format!("dnsmasq stops with `cannot access directory`. Write `conf-dir={folder},{pattern}`.");
            self.config.reject(defect.help(help));
            path.value = folder;
            wanted.push(pattern);
        }
        let is_stock = path.value.trim_end_matches('/').ends_with(FRAGMENT_FOLDER);
        self.names_fragment_folder |= is_stock;
        let Some(files) = self.inputs.find_folder(path.value, from) else {
            if !(is_stock && self.guess_fragments(self.inputs.beside(from))) {
                self.config.lacks(path, true, true);
            }
            return;
        };
        for file in files {
            let name = file.name().strip_suffix(".j2").unwrap_or(file.name());
            let is_read = !is_passed_over(name)
                && (wanted.is_empty() || wanted.iter().any(|ending| name.ends_with(&ending[1..])))
                && !unwanted.iter().any(|ending| name.ends_with(ending));
            if is_read {
                self.include(file, depth);
            } else if self.inputs.kind_of(file) == Some(KIND) && self.claim(file, KIND) {
                let effect = if is_copy(file) || wanted.is_empty() { Effect::Ignored } else { Effect::Suspect };
                let message = format!("dnsmasq does not read {name}");
                let defect = Defect::of("dnsmasq/file-not-read", message, file.first_line(), "never read");
                let defect = defect.with_effect(effect).label(setting.span, "this passes over a file of that name");
                self.config.defects.push(defect.help("If the file is meant to count, rename it."));
            }
        }
    }

    /// Reads the candidates that add to the root file, rather than being another version of it.
    fn guess_fragments(&mut self, candidates: impl Iterator<Item = &'a File>) -> bool {
        let identifying = |file: &'a File| {
            let options = ["address=", "dhcp-host=", "dhcp-range=", "host-record=", "conf-dir=", "addn-hosts="];
            file.text.lines().filter(move |line| options.iter().any(|option| line.starts_with(option)))
        };
        let own: FxHashSet<&str> = identifying(self.root).collect();
        let mut found = false;
        for file in candidates {
            let is_fragment = self.inputs.kind_of(file) == Some(KIND) && !is_main(file) && !is_copy(file);
            if is_fragment && !self.seen.contains(&file.id) && !identifying(file).any(|line| own.contains(line)) {
                self.config.guessed.insert(file.id);
                self.include(file, 1);
                found = true;
            }
        }
        found
    }

    /// The file that stands for `/etc/hosts`.
    fn system_hosts(&self) -> Option<&'a File> {
        let folder = self.root.folder();
        let above = ancestors(folder).nth(1).filter(|_| is_in_fragment_folder(self.root));
        let etc = format!("/{folder}/").rfind("/etc/").map(|at| &folder[..at + "etc".len()]);
        let below = RelativePath::new(folder).join("etc");
        [Some(folder), above, etc, Some(below.as_str())].into_iter().flatten().find_map(|folder| {
            let inside = self.inputs.under(folder).iter().copied().filter(|file| file.folder() == folder);
            let free = inside
                .filter(|file| self.inputs.kind_of(file) == Some(hosts_file::KIND) && !self.seen.contains(&file.id));
            let free: Vec<&File> = free.filter(|file| !is_copy(file)).collect();
            free.iter().copied().find(|file| file.name() == "hosts").or_else(|| (free.len() == 1).then(|| free[0]))
        })
    }
}

/// Hidden files and editors' leftovers, which dnsmasq skips in any folder.
fn is_passed_over(name: &str) -> bool {
    name.starts_with('.') || name.ends_with('~') || (name.starts_with('#') && name.ends_with('#'))
}
