//! What the playbooks of a repository would write.

use rustc_hash::{FxHashMap, FxHashSet};

use super::jinja::{Scope, Style};
use super::tree::without_template_ending;
use crate::finding::Defect;
use crate::source::{File, FileId, Sources, Variant, placeholder};

/// One template to fill.
pub(super) struct Job<'a> {
    pub template: &'a File,
    pub destination: Option<String>,
    pub scope: Scope,
    pub style: Style,
    /// Every `when` on the way to it is known to hold.
    pub is_certain: bool,
    pub playbook: Option<FileId>,
    /// Its inventory or playbook, where the same file is written for others too.
    pub variant: Option<Variant>,
}

#[derive(Default)]
pub(super) struct Plan<'a> {
    pub jobs: Vec<Job<'a>>,
    /// The templates that some reader may want.
    pub wanted: FxHashSet<FileId>,
    /// Templates that a task names, whether or not it runs.
    pub named: FxHashSet<FileId>,
    /// The names of files that tasks edit in place.
    pub edited: FxHashMap<String, Edit>,
    /// Playbooks and task files.
    pub followed: FxHashSet<FileId>,
    /// What kept tasks from being followed.
    pub defects: Vec<Defect>,
}

/// Where a task may put lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edit {
    AtTheEnd,
    Anywhere,
}

impl<'a> Job<'a> {
    fn target(&self) -> (&'a str, String, Option<Variant>) {
        (self.template.folder(), self.deployed_as(), self.variant.clone())
    }

    /// Where the output goes; failing that, the template's own path without its ending.
    pub fn deployed_as(&self) -> String {
        let own = without_template_ending(&self.template.path);
        let own_name = own.rsplit('/').next().unwrap_or(own);
        match &self.destination {
            Some(folder) if folder.ends_with('/') => format!("{folder}{own_name}"),
            Some(path) if path.rsplit('/').next().is_some_and(|name| placeholder::hole(name).is_none()) => path.clone(),
            _ => own.to_owned(),
        }
    }
}

impl Plan<'_> {
    /// Of the jobs that write one file in one project, keeps for each inventory the first that is sure to run, else the first.
    pub fn settle_jobs(&mut self, sources: &Sources) {
        self.jobs.sort_by_key(|job| !job.is_certain);
        self.tell_alternatives_apart(sources);
        let mut inventories = FxHashMap::<_, Vec<Option<FileId>>>::default();
        self.jobs.retain(|job| {
            let (own, others) = (job.scope.world.source, inventories.entry(job.target()).or_default());
            let is_new = others.iter().all(|other| own.is_some() && other.is_some() && *other != own);
            others.extend(is_new.then_some(own));
            is_new
        });
        for job in self.jobs.iter_mut().filter(|job| inventories[&job.target()].len() > 1) {
            let inventory = job.scope.world.source.map(|inventory| sources.file(inventory).path.as_str());
            job.variant = match (job.variant.take(), inventory) {
                (Some(playbook), Some(inventory)) => Some(format!("{playbook} with {inventory}").into()),
                (playbook, inventory) => playbook.or(inventory.map(Variant::from)),
            };
        }
    }

    /// Two playbooks are alternatives where they write a file of one name from different templates, and one puts further
    /// files beside it. What each writes to that folder belongs together, and not with the other's.
    fn tell_alternatives_apart(&mut self, sources: &Sources) {
        let place = |job: &Job<'_>| {
            let (folder, name) = job.destination.as_ref()?.rsplit_once('/').filter(|(_, name)| !name.is_empty())?;
            Some(((job.playbook?, folder.to_owned()), name.to_owned()))
        };
        let mut written = FxHashMap::<_, FxHashSet<String>>::default();
        let mut writers = FxHashMap::<_, Vec<_>>::default();
        for (job, (set, name)) in self.jobs.iter().filter_map(|job| Some((job, place(job)?))) {
            if written.entry(set.clone()).or_default().insert(name.clone()) {
                writers.entry((job.template.folder(), name)).or_default().push((set, job.template.id));
            }
        }
        let are_rivals = |all: &&Vec<((FileId, String), FileId)>| {
            let (first, template) = &all[0];
            all.iter().any(|(set, other)| other != template && set.0 != first.0 && written[set] != written[first])
        };
        let rivals: FxHashSet<_> = writers.values().filter(are_rivals).flatten().map(|(set, _)| set).collect();
        for job in &mut self.jobs {
            let set = place(job).map(|(set, _)| set).filter(|set| rivals.contains(set));
            job.variant = set.map(|(playbook, _)| sources.file(playbook).path.as_str().into());
        }
    }

    pub fn edit_of(&self, job: &Job<'_>) -> Option<Edit> {
        self.edited.get(job.deployed_as().rsplit('/').next()?).copied()
    }
}
