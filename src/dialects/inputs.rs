//! Finding, among the inputs, the file that a path on some server means.

use rustc_hash::FxHashMap;

use super::Document;
use crate::expand::Variables;
use crate::formats::programs::Versions;
use crate::site::Name;
use crate::source::folders::{ancestors, nearest, under};
use crate::source::obstacle::Obstacle;
use crate::source::{File, FileId, SortOn, Sources};

pub struct Inputs<'a> {
    pub sources: &'a Sources,
    pub variables: &'a Variables,
    /// Those of the server programs, as far as the settings state them.
    pub versions: &'a Versions,
    /// Like every list here, in the order of the paths.
    files: Vec<&'a File>,
    by_name: FxHashMap<&'a str, Vec<&'a File>>,
    /// By the last part of the deployed folder.
    by_folder_name: FxHashMap<&'a str, Vec<&'a File>>,
    kinds: FxHashMap<FileId, &'static str>,
    domains: Vec<(&'a File, Name)>,
}

impl<'a> Inputs<'a> {
    pub fn new(
        sources: &'a Sources,
        variables: &'a Variables,
        versions: &'a Versions,
        files: &[&'a File],
        kinds: FxHashMap<FileId, &'static str>,
    ) -> Self {
        let files: Vec<&File> = files.iter().copied().filter(|file| file.unread.is_none()).collect();
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        let mut by_folder_name = FxHashMap::<_, Vec<_>>::default();
        // To include such a file is to include one that is not there.
        for &file in files.iter().filter(|file| Obstacle::of(file).is_none()) {
            by_name.entry(file.name()).or_default().push(file);
            by_folder_name.entry(file.deployed_folder_name().unwrap_or_default()).or_default().push(file);
        }

        Self { sources, variables, versions, files, by_name, by_folder_name, kinds, domains: Vec::new() }
    }

    pub fn learn_domains(&mut self, documents: &[Document]) {
        for document in documents {
            let domains = document.facts.clusters.iter().filter_map(|cluster| cluster.domain());
            self.domains.extend(domains.map(|domain| (self.sources.file(document.root()), domain.value)));
        }
        self.domains.sort_with(|a, b| a.0.path.cmp(&b.0.path));
    }

    /// What a file was recognised as.
    pub fn kind_of(&self, file: &File) -> Option<&'static str> {
        self.kinds.get(&file.id).copied()
    }

    /// The input that `from` means by a server's path. Among the files of that name in the nearest
    /// folder that has any, it is the one whose path ends most like it.
    pub fn find(&self, server_path: &str, from: &File) -> Option<&'a File> {
        let named = self.by_name.get(server_path.rsplit('/').next()?)?;
        let shared_ending = |file: &File| shared(file.deployed_path().rsplit('/'), server_path.rsplit('/'));
        let near = self.within_reach(named, from).iter().copied().filter(|file| file.id != from.id);
        near.rev().max_by_key(|file| (shared_ending(file), shared(file.path.split('/'), from.path.split('/'))))
    }

    /// The inputs that lie directly in a server's folder, or None if no such folder is here.
    pub fn find_folder(&self, server_path: &str, from: &File) -> Option<Vec<&'a File>> {
        let inside = self.by_folder_name.get(server_path.trim_end_matches('/').rsplit('/').next()?)?;
        let near = self.within_reach(inside, from);
        let nearest = near.iter().rev().max_by_key(|file| shared(file.path.split('/'), from.path.split('/')))?;
        Some(near.iter().copied().filter(|file| file.folder() == nearest.folder()).collect())
    }

    /// Every input in a folder of the inputs, or below it.
    pub fn under(&self, folder: &str) -> &[&'a File] {
        under(&self.files, folder, |file| &file.path)
    }

    /// The inputs in the same folder as `file`, itself included.
    pub fn beside(&self, file: &'a File) -> impl Iterator<Item = &'a File> {
        self.under(file.folder()).iter().copied().filter(|other| other.folder() == file.folder())
    }

    /// The domains of the clusters that are declared nearest to a file.
    pub fn domains_near(&self, file: &File) -> impl Iterator<Item = &Name> {
        nearest(&self.domains, file.folder(), |(file, _)| &file.path).iter().map(|(_, domain)| domain)
    }

    /// The candidates that `from` may mean: those of its own cluster's folder if that has any, and
    /// never those that lie in the folder of another cluster.
    fn within_reach<'c>(&self, candidates: &'c [&'a File], from: &File) -> &'c [&'a File] {
        let mut has_own_cluster = false;
        for folder in ancestors(from.folder()) {
            let clusters = under(&self.domains, folder, |(file, _)| &file.path).len();
            if has_own_cluster && clusters > 1 {
                return &[];
            }
            let found = under(candidates, folder, |file| &file.path);
            if found.iter().any(|file| file.id != from.id) && (clusters > 0 || self.domains.is_empty()) {
                return found;
            }
            has_own_cluster = clusters == 1;
        }
        &[]
    }
}

fn shared<'p>(a: impl Iterator<Item = &'p str>, b: impl Iterator<Item = &'p str>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}
