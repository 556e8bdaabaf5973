//! The Kubernetes objects of a file that are ours.

use crate::dialects::cluster::kubernetes;
use crate::finding::Defect;
use crate::formats::yaml::{self, Node, Value};
use crate::source::{File, FileId, Span, Spanned, placeholder};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    ClusterInstance,
    SiteConfig,
    Deployment,
    Install,
    InfraEnv,
    Network,
    Host,
    ImageSet,
    Hosted,
    NodePool,
}

/// Each with its name and its API group.
const KINDS: [(Kind, &str, &str); 10] = [
    (Kind::ClusterInstance, "ClusterInstance", "siteconfig.open-cluster-management.io"),
    (Kind::SiteConfig, "SiteConfig", "ran.openshift.io"),
    (Kind::Deployment, "ClusterDeployment", "hive.openshift.io"),
    (Kind::Install, "AgentClusterInstall", "extensions.hive.openshift.io"),
    (Kind::InfraEnv, "InfraEnv", "agent-install.openshift.io"),
    (Kind::Network, "NMStateConfig", "agent-install.openshift.io"),
    (Kind::Host, "BareMetalHost", "metal3.io"),
    (Kind::ImageSet, "ClusterImageSet", "hive.openshift.io"),
    (Kind::Hosted, "HostedCluster", "hypershift.openshift.io"),
    (Kind::NodePool, "NodePool", "hypershift.openshift.io"),
];

#[derive(Clone, Debug)]
pub(super) struct Resource<'a> {
    pub file: &'a File,
    pub kind: Kind,
    /// The value of `kind`.
    pub span: Span,
    pub node: Node,
    /// The outermost kustomizations that reach it.
    pub hubs: &'a [FileId],
}

/// Tells resources apart, and also the copies of one that go to different hubs.
pub(super) type Identity = (Span, Option<FileId>);

/// A file of which some or all could not be read.
pub(super) struct Unread<'a> {
    pub file: &'a File,
    /// What follows its path in a sentence.
    pub why: &'static str,
    /// None for a template, which is at no fault.
    pub defect: Option<Defect>,
}

impl<'a> Unread<'a> {
    fn template(file: &'a File) -> Self {
        Self { file, why: "is a template that was not rendered", defect: None }
    }
}

impl Kind {
    fn of(node: &Node) -> Option<Self> {
        Self::named(kubernetes::kind(node)).filter(|kind| Some(kind.group()) == kubernetes::group(node))
    }

    pub fn named(name: &str) -> Option<Self> {
        KINDS.iter().find(|(_, own, _)| *own == name).map(|&(kind, ..)| kind)
    }

    pub fn name(self) -> &'static str {
        KINDS[self as usize].1
    }

    fn group(self) -> &'static str {
        KINDS[self as usize].2
    }
}

fn known() -> [kubernetes::Known; 10] {
    KINDS.map(|(_, name, group)| (name, group))
}

/// Where the first resource of ours, or attempt at one, begins.
pub(super) fn first_declared(file: &File) -> Option<Span> {
    if !kubernetes::mentions(file, KINDS.iter().flat_map(|&(_, name, group)| [group, name])) {
        return None;
    }
    // A template may leave the version to a variable.
    let is_open = |node: &Node| {
        let names_group = |kind: Kind| file.holds(kind.group());
        node.get("apiVersion").is_some_and(Node::is_unknown)
            && Kind::named(kubernetes::kind(node)).is_some_and(names_group)
    };
    let is_ours = |node: &&Node| Kind::of(node).is_some() || is_open(node) || header_defect(file, node).is_some();
    kubernetes::outlines(file).iter().find(is_ours).map(|node| node.get("kind").map_or(node.head(), |kind| kind.span))
}

/// Why a resource that was meant to be of one of our kinds is not.
fn header_defect(file: &File, node: &Node) -> Option<Defect> {
    kubernetes::misnamed(file, node, &known()).or_else(|| {
        let missing = match (node.entry("kind"), node.entry("apiVersion")) {
            (None, _) => KINDS.iter().any(|&(.., group)| kubernetes::group(node) == Some(group)).then_some("kind"),
            (_, None) => Kind::named(kubernetes::kind(node)).map(|_| "apiVersion"),
            _ => None,
        };
        let missing = missing.filter(|_| node.get("spec").is_some() && node.get("metadata").is_some())?;
        let message = format!("this resource has no `{missing}`");
        let defect = Defect::of("kubernetes/incomplete-header", message, node.head(), "nothing in it is checked");
        Some(
            defect
                .help(format!("The hub refuses it. Add `{missing}`, or correct its spelling."))
                .naming_lookalikes(file),
        )
    })
}

pub(super) fn read(file: &File) -> (Vec<Resource<'_>>, Option<Unread<'_>>) {
    // A line that is all template may add, repeat or remove any others.
    let is_directive = |line: &str| {
        ["{{", "{%", "%{"].iter().any(|mark| line.trim_start().starts_with(mark))
            || placeholder::opens_with_hole(line.trim_start())
    };
    let is_template = kubernetes::is_template(file);
    if is_template && file.text.lines().any(is_directive) {
        return (Vec::new(), Some(Unread::template(file)));
    }
    let yaml::Parsed { documents: nodes, defect } = kubernetes::read(file);
    let why = if defect.is_some() { "does not parse" } else { "has a resource that is not read as it was meant" };
    let spoilt =
        |node| header_defect(file, node).filter(|it| it.lookalike.is_some()).or_else(|| kubernetes::pasted(file, node));
    let defect = defect.or_else(|| nodes.iter().find_map(|node| spoilt(node).or_else(|| header_defect(file, node))));
    let resources = nodes.into_iter().filter_map(|node| Resource::of(file, node)).collect();
    let is_real = |defect: &Defect| !is_template && !placeholder::is_marked(file.line_at(defect.span().start()).text);
    let unread =
        |defect| if is_real(&defect) { Unread { file, why, defect: Some(defect) } } else { Unread::template(file) };
    (resources, defect.map(unread))
}

impl<'a> Resource<'a> {
    fn of(file: &'a File, node: Node) -> Option<Self> {
        let name = node.text_at("kind")?;
        if name.value == "Secret" {
            let values = ["data", "stringData"].into_iter().filter_map(|key| node.get(key)).flat_map(Node::entries);
            values.for_each(|entry| file.mark_secret(entry.value.span));
        }
        let kind = Kind::of(&node)?;
        Some(Self { file, kind, span: name.span, node, hubs: file.hubs() })
    }

    /// Each build may put other resources beside one that it shares, so each gets a copy to join to those.
    pub fn one_for_each_hub(self) -> Vec<Self> {
        if self.hubs.len() < 2 || matches!(self.kind, Kind::ClusterInstance | Kind::SiteConfig | Kind::ImageSet) {
            return vec![self];
        }
        self.hubs.chunks(1).map(|hubs| Self { hubs, ..self.clone() }).collect()
    }

    pub fn identity(&self) -> Identity {
        (self.span, self.hubs.first().copied())
    }

    /// Whether it is one build's form of something that other builds have too.
    pub fn is_alternative(&self) -> bool {
        self.is_listed() && (self.file.variant().is_some() || self.hubs.len() < self.file.hubs().len())
    }

    /// Whether its folder has a kustomization, and none reaches it.
    pub fn is_left_out(&self) -> bool {
        self.file.is_left_out()
    }

    pub fn spec(&self) -> &Node {
        self.node.get("spec").unwrap_or(&self.node)
    }

    pub fn word(&self, path: &str) -> Option<Spanned<&str>> {
        self.node.word_at(path)
    }

    pub fn name(&self) -> Option<Spanned<&str>> {
        self.word("metadata.name")
    }

    /// Its name for a message, which stands in even for an unknown one.
    pub fn title(&self) -> Spanned<String> {
        self.name().unwrap_or(self.span.holding(self.kind.name())).map(str::to_owned)
    }

    pub fn namespace(&self) -> Option<&str> {
        self.word("metadata.namespace").map(|namespace| namespace.value)
    }

    /// Whether a kustomization reaches it.
    pub fn is_listed(&self) -> bool {
        !self.hubs.is_empty()
    }

    pub fn label(&self, key: &str) -> Option<&Node> {
        self.node.at("metadata.labels")?.get(key)
    }

    pub fn annotation(&self, key: &str) -> Option<&Node> {
        self.node.at("metadata.annotations")?.get(key)
    }

    fn lacks(&self, keys: &[&str]) -> usize {
        keys.iter().filter(|key| self.spec().get(key).is_none()).count()
    }

    /// Whether it has so little that a required key may be in what it is laid over. What it has still counts.
    pub fn may_be_patch(&self) -> bool {
        match self.kind {
            Kind::InfraEnv => {
                self.lacks(&["pullSecretRef", "clusterRef", "sshAuthorizedKey", "nmStateConfigLabelSelector"]) >= 3
            }
            Kind::Host => self.lacks(&["online", "bmc", "bootMACAddress"]) >= 2,
            _ => false,
        }
    }

    /// Whether it lacks so much that it can only be a patch, whose kustomization we were not given.
    pub fn is_fragment(&self) -> bool {
        let lacks = |keys: &[&str]| self.lacks(keys);
        match self.kind {
            Kind::ClusterInstance => {
                lacks(&[
                    "clusterName",
                    "baseDomain",
                    "nodes",
                    "pullSecretRef",
                    "templateRefs",
                    "clusterImageSetNameRef",
                ]) >= 3
            }
            Kind::SiteConfig => lacks(&["baseDomain", "clusters"]) > 0 && lacks(&["pullSecretRef"]) > 0,
            Kind::Deployment => lacks(&["clusterName", "baseDomain", "platform"]) >= 2,
            Kind::Install => {
                lacks(&["clusterDeploymentRef", "networking", "provisionRequirements", "imageSetRef"]) >= 2
            }
            Kind::Hosted => lacks(&["release", "platform", "pullSecret", "services"]) >= 2,
            Kind::NodePool => lacks(&["clusterName", "release", "platform", "management"]) >= 2,
            Kind::InfraEnv | Kind::Network | Kind::Host | Kind::ImageSet => false,
        }
    }
}

/// Whether every item of what should be a list of mappings is one.
pub(super) fn is_plain_list(node: &Node) -> bool {
    matches!(&node.value, Value::List(items) if items.iter().all(|item| matches!(item.value, Value::Map(_))))
}
