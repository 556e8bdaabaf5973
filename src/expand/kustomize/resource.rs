//! A Kubernetes object on its way through a build, and the file that brought it.

use std::sync::Arc;

use super::values::word;
use crate::expand::value::Value;
use crate::source::File;

/// The kinds that Kustomize knows to have no namespace. It takes every custom resource to have one.
const CLUSTER_SCOPED: [&str; 21] = [
    "APIService",
    "CSIDriver",
    "CSINode",
    "CertificateSigningRequest",
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
    "FlowSchema",
    "IngressClass",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PriorityClass",
    "PriorityLevelConfiguration",
    "RuntimeClass",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
    "VolumeAttachment",
];

/// One use of a file in a build.
#[derive(Clone)]
pub(super) struct Piece<'a> {
    /// For what a generator made, its kustomization.
    pub source: &'a File,
    /// None until something needs them, and for a file that cannot be read.
    pub resources: Option<Vec<Resource<'a>>>,
    pub role: Role,
    /// The outermost kustomization that took it from a base that others use too.
    pub overlay: Option<&'a File>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Listed,
    /// The output of a chart, which keeps the namespace that it has.
    Inflated,
    Generated,
    /// The input of a generator plugin, such as a SiteConfig. Later transformers never see it.
    Sealed,
}

#[derive(Clone)]
pub(super) struct Resource<'a> {
    pub value: Value,
    /// The names and namespaces that it has had, oldest first.
    earlier: Vec<Arc<(String, String)>>,
    /// The files that a generator put into its `data`, each with its key.
    pub files: Vec<(String, &'a File)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Id<'v> {
    pub group: &'v str,
    pub version: &'v str,
    pub kind: &'v str,
    pub name: &'v str,
    /// `default` where none is written, and empty for a kind that has none.
    pub namespace: &'v str,
}

impl<'v> Id<'v> {
    pub fn of(value: &'v Value) -> Self {
        let api = word(value, "apiVersion");
        let (group, version) = api.split_once('/').unwrap_or(("", api));
        let id = Self { group, version, kind: word(value, "kind"), name: word(value, "metadata.name"), namespace: "" };
        match word(value, "metadata.namespace") {
            _ if !id.is_custom() && CLUSTER_SCOPED.contains(&id.kind) => id,
            "" => Self { namespace: "default", ..id },
            namespace => Self { namespace, ..id },
        }
    }

    /// Kustomize has schemas for the other kinds, by which it merges their lists. We have none.
    pub fn is_custom(self) -> bool {
        self.group.contains('.') && !self.group.ends_with(".k8s.io")
    }
}

impl Resource<'_> {
    pub fn new(value: Value) -> Self {
        Self { value, earlier: Vec::new(), files: Vec::new() }
    }

    pub fn id(&self) -> Id<'_> {
        Id::of(&self.value)
    }

    /// Oldest first, ending with the present one.
    pub fn ids(&self) -> impl Iterator<Item = Id<'_>> {
        let id = self.id();
        self.earlier.iter().map(move |earlier| Id { name: &earlier.0, namespace: &earlier.1, ..id }).chain([id])
    }

    /// Makes a change that may rename it. Patches can still find it by the name that it had.
    pub fn change<R>(&mut self, change: impl FnOnce(&mut Value) -> R) -> R {
        let before = (self.id().name.to_owned(), self.id().namespace.to_owned());
        let result = change(&mut self.value);
        let id = self.id();
        if (id.name, id.namespace) != (&before.0, &before.1) {
            self.earlier.push(Arc::new(before));
        }
        result
    }
}
