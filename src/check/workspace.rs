//! The loaded inputs of a run, and the installs that they describe.

use std::path::PathBuf;

use rustc_hash::FxHashMap;
use rustc_hash::FxHashSet;
use time::OffsetDateTime;

use super::baseline::Baseline;
use crate::dialects::{self, Document};
use crate::expand::Variables;
use crate::finding::codes::CODES;
use crate::group::{Group, Grouping};
use crate::infer::{Install, RecordPartition, Terms};
use crate::load::unread::{UnreadFile, Weight};
use crate::load::{self, Loaded};
use crate::policy::needs;
use crate::policy::team::Policies;
use crate::rules;
use crate::settings::{Selector, Settings, SiteSettings, Stated};
use crate::site::Facts;
use crate::source::{Error, File, FileId, Sources, liveness, parallel, spelling, words};

#[derive(Debug)]
pub struct Options {
    /// The paths that the user gave, as reports name them.
    pub given: Vec<String>,
    /// From the command line, which overrides the settings.
    pub stated: Stated,
    pub settings: Settings,
    /// Everything that the settings govern is being read, so what they name must be there.
    pub is_whole: bool,
    pub baseline: Option<Baseline>,
    /// The report is to show each site, as well as its findings.
    pub wants_overviews: bool,
    pub now: OffsetDateTime,
    pub variables: Variables,
    pub policies: Policies,
}

#[cfg(test)]
impl Options {
    pub fn at(now: OffsetDateTime) -> Self {
        let (given, stated, settings, variables, policies) = Default::default();
        Self {
            given,
            stated,
            settings,
            is_whole: true,
            baseline: None,
            wants_overviews: false,
            now,
            variables,
            policies,
        }
    }
}

pub struct Workspace<'a> {
    pub sources: &'a Sources,
    pub loaded: Loaded,
    pub options: Options,
    /// What probes saw of each site, in the order of the groups. Empty without `--live`.
    pub observed: Vec<Facts>,
    /// Files that are another of the inputs under a second name.
    pub(super) links: FxHashMap<FileId, FileId>,
}

impl<'a> Workspace<'a> {
    /// The error is about settings that name something that is not there.
    pub fn load(sources: &'a Sources, files: Vec<&'a File>, options: Options) -> Result<Self, Error> {
        rules::policy::assertions::require_new_ids(sources, &options.policies.assertions)?;
        let loaded = load::load(sources, files, &options.variables, &options.settings.programs);
        let workspace = Self { sources, loaded, options, observed: Vec::new(), links: FxHashMap::default() };
        workspace.require_known_rules()?;
        Ok(workspace)
    }

    /// The names of each built-in rule, of each of the team's, and of each defect code.
    pub fn selectable(&self) -> impl Iterator<Item = Vec<&str>> {
        let team = self.options.policies.assertions.iter().map(|assertion| assertion.id.value.as_str());
        let own = team.chain(rules::all().map(|rule| rule.id)).map(|id| rules::names(id, None));
        // The codes are parsed only if the search gets so far.
        let codes = std::iter::once(()).flat_map(|()| CODES.iter());
        own.chain(codes.map(|(code, known)| rules::names(known.effect.rule(), Some(code))))
    }

    pub fn unread(&self) -> impl Iterator<Item = &UnreadFile> {
        self.loaded
            .unread
            .iter()
            .filter(|own| own.weight != Weight::IfNamed || self.is_named(self.sources.file(own.span.file)))
    }

    /// Whether the user named the file outright.
    pub(super) fn is_named(&self, file: &File) -> bool {
        self.options.given.contains(&file.path)
    }

    /// Whether a file on disk seems to be a sample, and the user has not said that it is meant.
    pub(super) fn is_sample(&self, file: &File) -> bool {
        let is_listed = |site: &SiteSettings| site.files.as_ref().is_some_and(|files| files.fits(&file.path, false));
        let inside = |given: &String| {
            if given.is_empty() { Some(&*file.path) } else { file.path.strip_prefix(given)?.strip_prefix('/') }
        };
        let path = self.options.given.iter().filter_map(inside).min_by_key(|path| path.len());
        path.is_some_and(liveness::is_sample)
            && !self.is_named(file)
            && !self.options.settings.sites.iter().any(is_listed)
    }

    /// Finding nothing to check is an error for most commands.
    pub fn unless_empty(self, paths: &[PathBuf]) -> Result<Self, Error> {
        if !self.loaded.documents.is_empty() {
            return Ok(self);
        }
        let places: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        let kinds: Vec<_> = dialects::all().map(|dialect| dialect.kind).collect();
        let unread = self.unread().map(|own| format!("{} ({})", self.sources.file(own.span.file).path, own.reason));
        let unread = Some(spelling::and_list(unread)).filter(|list| !list.is_empty());
        let unread = unread.map(|list| format!(" Not understood: {list}.")).unwrap_or_default();
        let missing = Some(spelling::and_list(&self.loaded.missing_variables)).filter(|list| !list.is_empty());
        let missing = missing.map(|list| format!(" Templates lack {list}, which -e can supply.")).unwrap_or_default();
        Err(format!(
            "nothing to check in `{}`.{unread}{missing} Looked, by content, for: {}.",
            places.join(", "),
            kinds.join(", ")
        )
        .into())
    }

    pub fn grouping(&self) -> Grouping<'_> {
        let mut grouping = Grouping::default();
        let listed = || self.options.settings.sites.iter().filter(|site| site.files.is_some());
        let documents = || self.loaded.documents.iter();
        for site in listed() {
            grouping.add_listed(self.sources, documents().filter(|document| self.lists(site, document)).collect());
        }
        let unlisted: Vec<&Document> =
            documents().filter(|document| !listed().any(|site| self.lists(site, document))).collect();
        let (live, samples) = self.without_stray_samples(unlisted);
        grouping.add_discovered(self.sources, &live);
        grouping.add_discovered(self.sources, &samples);
        grouping
    }

    /// Beside a live cluster, samples form sites of their own. One that is the only server of its kind is all that can be
    /// checked of that server, and a copy is passed over in favour of its original, so those stay.
    fn without_stray_samples<'d>(&self, documents: Vec<&'d Document>) -> (Vec<&'d Document>, Vec<&'d Document>) {
        let file = |document: &Document| self.sources.file(document.root());
        let live = parallel::filter(&documents, |document| !self.is_sample(file(document)));
        if live.len() == documents.len() || live.iter().all(|document| document.facts.clusters.is_empty()) {
            return (documents, Vec::new());
        }
        let kinds: FxHashSet<_> = live.iter().map(|document| document.kind()).collect();
        let places: FxHashSet<_> = live.iter().map(|document| (document.kind(), file(document).folder())).collect();
        documents.into_iter().partition(|document| {
            let Facts { name_servers, dhcp_servers, balancers, plan_rows, .. } = &*document.facts;
            let is_server = !(name_servers.is_empty() && dhcp_servers.is_empty() && balancers.is_empty());
            let (kind, folder) = (document.kind(), file(document).folder());
            let is_shelved = liveness::is_shelf(folder);
            places.contains(&(kind, folder))
                || is_shelved
                || ((is_server || !plan_rows.is_empty()) && !kinds.contains(kind))
        })
    }

    /// One for each group, in the same order.
    pub fn installs<'w>(&'w self, grouping: &Grouping<'w>) -> Vec<Install<'w>> {
        parallel::up_to(grouping.groups.len(), self.inference(grouping))
    }

    /// Gives the install of the group with an index.
    pub(super) fn inference<'w>(&'w self, grouping: &Grouping<'w>) -> impl Fn(usize) -> Install<'w> + Sync {
        let settings = &self.options.settings;
        let shares = RecordPartition::of(&grouping.groups);
        move |index: usize| {
            let group = &grouping.groups[index];
            let own = settings.sites.iter().find(|site| self.is_about(site, group));
            let stated = own
                .iter()
                .fold(self.options.stated.clone(), |stated, site| stated.or(&site.stated))
                .or(&settings.stated);
            let mut install = Install::new(
                self.sources,
                group,
                &shares,
                Terms {
                    stated,
                    observed: self.observed.as_slice().get::<usize>(index),
                    now: self.options.now,
                    needs: needs::BUILT_IN.iter().chain(&self.options.policies.needs).collect(),
                },
            );
            if let Some(name) = own.and_then(|site| site.name.clone()) {
                install.name = name;
            }
            install.name = words::clipped(install.name, super::report::LONGEST_NAME);
            install
        }
    }

    /// The `[[site]]` tables that describe none of the groups, if everything that they govern was read.
    pub(super) fn lost_sites(&self, grouping: &Grouping<'_>) -> impl Iterator<Item = &SiteSettings> {
        let sites = self.options.settings.sites.iter().filter(|_| self.options.is_whole);
        sites.filter(|site| !grouping.groups.iter().any(|group| self.is_about(site, group)))
    }

    /// The same for all the names of one file.
    pub(super) fn original(&self, file: FileId) -> FileId {
        self.links.get(&file).copied().unwrap_or(file)
    }

    fn lists(&self, site: &SiteSettings, document: &Document) -> bool {
        site.files.as_ref().is_some_and(|files| files.fits(&self.sources.file(document.root()).path, false))
    }

    fn is_about(&self, site: &SiteSettings, group: &Group<'_>) -> bool {
        match site.files {
            Some(_) => group.documents.iter().all(|document| self.lists(site, document)),
            None => site.name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(&group.name())),
        }
    }

    fn require_known_rules(&self) -> Result<(), Error> {
        let Settings { rules: chosen, waivers, .. } = &self.options.settings;
        let severities = chosen.severity.iter().map(|(selector, _)| selector);
        let mut selectors = chosen
            .select
            .iter()
            .chain(&chosen.ignore)
            .chain(severities)
            .chain(waivers.iter().map(|waiver| &waiver.rule));

        let Some(Selector { text, span }) =
            selectors.find(|selector| !self.selectable().any(|names| selector.selects(&names)))
        else {
            return Ok(());
        };
        let message = rules::unknown(text, self.selectable().flatten());
        Err(span.map_or(message.as_str().into(), |span| self.sources.error(span, message)))
    }
}
