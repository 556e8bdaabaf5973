//! The Kubernetes objects of a file that are ours.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::dialects::cluster::kubernetes::{self, miscased};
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
}

/// Each with its name and its API group.
const KINDS: [(Kind, &str, &str); 8] = [
    (Kind::ClusterInstance, "ClusterInstance", "siteconfig.open-cluster-management.io"),
    (Kind::SiteConfig, "SiteConfig", "ran.openshift.io"),
    (Kind::Deployment, "ClusterDeployment", "hive.openshift.io"),
    (Kind::Install, "AgentClusterInstall", "extensions.hive.openshift.io"),
    (Kind::InfraEnv, "InfraEnv", "agent-install.openshift.io"),
    (Kind::Network, "NMStateConfig", "agent-install.openshift.io"),
    (Kind::Host, "BareMetalHost", "metal3.io"),
    (Kind::ImageSet, "ClusterImageSet", "hive.openshift.io"),
];

#[derive(Debug)]
pub(super) struct Resource<'a> {
    pub file: &'a File,
    pub kind: Kind,
    /// The value of `kind`.
    pub span: Span,
    pub node: Node,
    /// The outermost kustomizations that reach it.
    pub hubs: Vec<FileId>,
}

/// A file of which some or all could not be read.
pub(super) struct Unread<'a> {
    pub file: &'a File,
    /// None for a template, which is at no fault.
    pub defect: Option<Defect>,
}

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        KINDS.iter().find(|(_, own, _)| *own == name).map(|&(kind, ..)| kind)
    }

    fn named_in_any_case(name: &str) -> Option<Self> {
        KINDS.iter().find(|(_, own, _)| own.eq_ignore_ascii_case(name)).map(|&(kind, ..)| kind)
    }

    pub fn name(self) -> &'static str {
        KINDS[self as usize].1
    }

    fn group(self) -> &'static str {
        KINDS[self as usize].2
    }
}

/// Finds a `kind` of ours without parsing. One that is indented belongs to a reference or to an
/// object inside a policy, unless the file is a List.
pub(super) fn first_declared(file: &File) -> Option<Span> {
    static KEY: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("kind:"));
    let text = file.text.as_str();
    let (mut is_list, mut indented) = (false, None);
    for at in KEY.find_iter(text.as_bytes()) {
        let rest = text[at + "kind:".len()..].trim_start_matches([' ', '"', '\'']);
        let name = &rest[..rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(rest.len())];
        let is_outermost = at == 0 || text.as_bytes()[at - 1] == b'\n';
        is_list |= is_outermost && name == "List";
        match Kind::named_in_any_case(name) {
            Some(_) if !is_outermost => indented = indented.or(Some(name)),
            Some(kind) if text.contains(kind.group()) => return Some(file.span_of(name)),
            _ => {}
        }
    }
    indented.filter(|_| is_list).map(|name| file.span_of(name))
}

pub(super) fn read(file: &File) -> (Vec<Resource<'_>>, Option<Unread<'_>>) {
    // A line that is all template may add, repeat or remove any others.
    let is_directive = |line: &str| {
        ["{{", "{%"].iter().any(|mark| line.trim_start().starts_with(mark))
            || placeholder::opens_with_hole(line.trim_start())
    };
    let is_template = kubernetes::is_template(file);
    if is_template && file.text.lines().any(is_directive) {
        return (Vec::new(), Some(Unread { file, defect: None }));
    }
    let parsed = yaml::parse(file);
    let nodes: Vec<Node> = parsed.documents.into_iter().flat_map(unlisted).collect();
    let defect = parsed.defect.or_else(|| nodes.iter().find_map(miscased_kind));
    let resources = nodes.into_iter().filter_map(|node| Resource::of(file, node)).collect();
    let is_real = |defect: &Defect| !is_template && !placeholder::is_marked(file.line_at(defect.span().start()).text);
    (resources, defect.map(|defect| Unread { file, defect: Some(defect).filter(is_real) }))
}

fn miscased_kind(node: &Node) -> Option<Defect> {
    let (name, group) = (node.text_at("kind")?, node.text_at("apiVersion")?.value.split('/').next()?);
    miscased(name, Kind::named_in_any_case(name.value).filter(|kind| kind.group() == group)?.name())
}

/// The items of a List, or else the object itself.
fn unlisted(node: Node) -> Vec<Node> {
    match node.text_at("kind") {
        Some(kind) if kind.value == "List" => node.list_at("items").to_vec(),
        _ => vec![node],
    }
}

impl<'a> Resource<'a> {
    fn of(file: &'a File, node: Node) -> Option<Self> {
        let name = node.text_at("kind")?;
        if name.value == "Secret" {
            let values = ["data", "stringData"].into_iter().filter_map(|key| node.get(key)).flat_map(Node::entries);
            values.for_each(|entry| file.mark_secret(entry.value.span));
        }
        let group = node.text_at("apiVersion")?.value.split('/').next()?;
        let kind = Kind::named(name.value).filter(|kind| kind.group() == group)?;
        Some(Self { file, kind, span: name.span, node, hubs: Vec::new() })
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

    /// Whether it lacks so much that it can only be a patch, whose kustomization we were not given.
    pub fn is_fragment(&self) -> bool {
        let lacks = |keys: &[&str]| keys.iter().filter(|key| self.spec().get(key).is_none()).count();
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
            Kind::InfraEnv | Kind::Network | Kind::Host | Kind::ImageSet => false,
        }
    }
}

/// Whether every item of what should be a list of mappings is one.
pub(super) fn is_plain_list(node: &Node) -> bool {
    matches!(&node.value, Value::List(items) if items.iter().all(|item| matches!(item.value, Value::Map(_))))
}
