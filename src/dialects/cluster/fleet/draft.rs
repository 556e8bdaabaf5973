//! One cluster's document while it is put together.

use rustc_hash::{FxHashMap, FxHashSet};

use super::resource::{Kind, Resource, Unread, first_declared};
use super::validate;
use crate::dialects::Document;
use crate::finding::{Defect, Effect};
use crate::formats::yaml::Node;
use crate::policy::agent::AGENT;
use crate::site::cluster::{Cluster, Method, Setting};
use crate::site::fleet::{FleetCluster, Form};
use crate::site::release::{Release, ReleaseHint};
use crate::site::{Facts, Gap};
use crate::source::{File, FileId, SortOn, Span};

pub(super) const KIND: &str = "fleet";

pub(super) struct Draft<'a> {
    /// The root comes first.
    files: Vec<&'a File>,
    /// The resources that were joined to form it.
    admitted: Vec<Span>,
    pub cluster: Cluster,
    pub fleet: FleetCluster,
    pub facts: Facts,
    /// No key is misspelt, so what seems absent is absent.
    pub keys_fit: bool,
    /// The keys in its hosts' NMState documents that nmstate does not know.
    pub unknown_network_keys: FxHashSet<Span>,
    /// What the name of its image set suggests, which proves nothing.
    pub likely_release: Option<Release>,
}

/// Builds that make a cluster of the very same resources share it.
pub(super) fn without_twins(drafts: Vec<Draft<'_>>) -> Vec<Draft<'_>> {
    let (mut kept, mut places) = (Vec::<Draft<'_>>::with_capacity(drafts.len()), FxHashMap::default());
    for mut draft in drafts {
        let is_copy = draft.fleet.hubs.len() < draft.files[0].hubs().len();
        let mut admitted = std::mem::take(&mut draft.admitted);
        admitted.sort_with(Ord::cmp);
        let place =
            if is_copy { *places.entry((draft.fleet.span, admitted)).or_insert(kept.len()) } else { kept.len() };
        match kept.get_mut(place) {
            Some(twin) => twin.fleet.hubs.append(&mut draft.fleet.hubs),
            None => kept.push(draft),
        }
    }
    kept
}

impl<'a> Draft<'a> {
    pub fn refuse(&mut self, code: &'static str, message: String, span: Span, label: &str, advice: &str) {
        self.facts.defects.push(validate::refused(code, message, span, label, advice));
    }

    pub fn new(root: &Resource<'a>) -> Self {
        let form = match root.kind {
            Kind::ClusterInstance => Form::ClusterInstance,
            Kind::SiteConfig => Form::SiteConfig,
            Kind::Hosted | Kind::NodePool => Form::Hosted,
            _ => Form::Resources,
        };
        let mut draft = Self::at(root.file, FleetCluster::new(form, root.span, root.hubs));
        if form == Form::Hosted {
            draft.cluster.method = Some(root.span.holding(Method::Hosted));
            draft.cluster.control_plane = Some(Setting { value: 0, span: root.span, is_default: true });
        }
        draft
    }

    /// Even loose hosts get a cluster of their own, lest they be taken for a neighbour's.
    fn at(file: &'a File, fleet: FleetCluster) -> Self {
        let cluster = Cluster { method: Some(fleet.span.holding(Method::AgentVip)), ..Cluster::at(fleet.span) };
        Self {
            files: vec![file],
            admitted: Vec::new(),
            cluster,
            fleet,
            facts: Facts::default(),
            keys_fit: true,
            unknown_network_keys: FxHashSet::default(),
            likely_release: None,
        }
    }

    fn of_gap(file: &'a File, span: Span, why: &str) -> Self {
        let gap = Some(Gap { span, reason: format!("{} {why}", file.path) });
        Self::at(file, FleetCluster { gap, ..FleetCluster::new(Form::Resources, span, &[]) })
    }

    pub fn of_unread(Unread { file, why, defect }: Unread<'a>) -> Self {
        let mut draft = Self::of_gap(file, first_declared(file).unwrap_or_else(|| file.first_line()), why);
        draft.facts.defects.extend(defect);
        draft
    }

    pub fn of_fragment(resource: &Resource<'a>) -> Self {
        Self::of_gap(resource.file, resource.span, "holds only a part of a resource, as a patch does")
    }

    pub fn root(&self) -> FileId {
        self.files[0].id
    }

    pub fn include(&mut self, file: &'a File) {
        self.files.push(file);
    }

    /// Reads a resource as part of the cluster.
    pub fn admit(&mut self, resource: &Resource<'a>) {
        self.include(resource.file);
        self.admitted.push(resource.span);
        self.keys_fit &= validate::keys(resource, &mut self.facts.defects);
    }

    pub fn mark_secret(&self, span: Span) {
        self.files.iter().filter(|file| file.id == span.file).for_each(|file| file.mark_secret(span));
    }

    /// An Ignition override may hold keys and password hashes.
    pub fn check_ignition(&mut self, file: &File, holder: &Node) {
        holder.get("ignitionConfigOverride").inspect(|text| file.mark_secret(text.span));
        validate::json(holder, "ignitionConfigOverride", &mut self.facts.defects);
    }

    /// A file that is the root of some document cannot be part of another.
    pub fn finish(mut self, roots: &FxHashSet<FileId>) -> Document {
        self.allow_for_an_old_hub();
        let Self { files, cluster, fleet, mut facts, .. } = self;
        let mut document = Document::new(files[0], KIND);
        for file in files.into_iter().filter(|file| !roots.contains(&file.id)) {
            document.include(file, KIND);
        }
        if fleet.gap.is_none() {
            let evidence = "an install from a hub".to_owned();
            facts.release_hints.push(ReleaseHint {
                span: fleet.span,
                range: AGENT.fleet.releases,
                named: None,
                evidence,
            });
            facts.clusters.push(cluster);
        }
        facts.fleet_clusters.push(fleet);
        Document { facts: Box::new(facts), ..document }
    }

    /// The hub's nmstate decides, and only an old release can have a hub that passes over unknown keys.
    fn allow_for_an_old_hub(&mut self) {
        let mut named = self.facts.release_hints.iter().filter_map(|hint| hint.named).chain(self.likely_release);
        if named.any(|release| release.version <= AGENT.fleet.lenient_nmstate.last) {
            let is_unknown_key = |defect: &&mut Defect| self.unknown_network_keys.contains(&defect.span());
            for defect in self.facts.defects.iter_mut().filter(is_unknown_key) {
                defect.effect = Effect::VersionDependent;
                defect.message.push_str(", which only an old hub passes over");
            }
        }
    }
}
