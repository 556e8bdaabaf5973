//! An inventory as openshift-ansible reads it, and the Ansible that runs the playbooks.

use std::fmt::{self, Display};
use std::str::FromStr;

use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::inventory::{Data, Host, Inventory, Value, Variable, VariableScope};
use crate::source::{SortOn, Span};

/// The parent of every group that the playbooks configure.
pub const PARENT: &str = "OSEv3";
/// The groups whose hosts the playbooks check.
pub const GROUPS: [&str; 8] = ["masters", "nodes", "etcd", "lb", "nfs", "new_masters", "new_nodes", "new_etcd"];

pub const MASTER_LABEL: &str = "node-role.kubernetes.io/master=true";
pub const INFRA_LABEL: &str = "node-role.kubernetes.io/infra=true";
pub const COMPUTE_LABEL: &str = "node-role.kubernetes.io/compute=true";
/// What marked an infra node before there were node groups.
pub const INFRA_REGION: &str = "region=infra";

/// Each also exists with `-crio` appended.
pub const BUILT_IN_NODE_GROUPS: [(&str, &[&str]); 5] = [
    ("node-config-master", &[MASTER_LABEL]),
    ("node-config-infra", &[INFRA_LABEL]),
    ("node-config-compute", &[COMPUTE_LABEL]),
    ("node-config-master-infra", &[MASTER_LABEL, INFRA_LABEL]),
    ("node-config-all-in-one", &[MASTER_LABEL, INFRA_LABEL, COMPUTE_LABEL]),
];

/// The variables that place the router, strongest first.
pub const ROUTER_SELECTORS: [&str; 3] =
    ["openshift_hosted_router_selector", "openshift_router_selector", "openshift_hosted_infra_selector"];

/// The inventory of an OpenShift 3 cluster.
#[derive(Clone, Copy, Debug)]
pub struct Deployment<'a> {
    pub inventory: &'a Inventory,
}

/// Whether the inventory adds RHEL workers to an OpenShift 4 cluster.
pub fn is_for_workers(inventory: &Inventory) -> bool {
    let has_kubeconfig = || inventory.definitions().any(|set| set.name.value == "openshift_kubeconfig_path");
    let has_workers = || inventory.group("workers").is_some() && inventory.group(PARENT).is_none();
    inventory.group("nodes").is_none()
        && (inventory.group("new_workers").is_some() || has_workers() && has_kubeconfig())
}

impl<'a> Deployment<'a> {
    /// None for an inventory of anything else: OpenShift 4 repositories have `masters` too.
    pub fn of(inventory: &'a Inventory) -> Option<Self> {
        const TELLING: [&str; 3] = ["openshift_deployment_type", "openshift_node_group_name", "openshift_node_labels"];
        let has = |group| inventory.group(group).is_some();
        let is_told = || inventory.definitions().any(|set| TELLING.contains(&set.name.value));
        let fits = has(PARENT) || has("masters") && has("nodes") && is_told();
        (fits && !is_for_workers(inventory)).then_some(Self { inventory })
    }

    /// Where to point when the cluster as a whole is meant.
    pub fn span(self) -> Span {
        self.inventory.group(PARENT).map_or(self.inventory.span, |group| group.name.span)
    }

    /// The hosts of any of these groups, each once, in the order of the file.
    pub fn hosts_in<'g>(self, groups: &'g [&'g str]) -> impl Iterator<Item = &'a Host> {
        self.inventory.hosts.values().filter(move |host| self.is_in(host, groups))
    }

    pub fn is_in(self, host: &Host, groups: &[&str]) -> bool {
        groups.iter().any(|group| self.inventory.is_in(host, group))
    }

    pub fn hosts(self) -> impl Iterator<Item = &'a Host> {
        self.hosts_in(&GROUPS)
    }

    pub fn masters(self) -> impl Iterator<Item = &'a Host> {
        self.hosts_in(&["masters", "new_masters"])
    }

    pub fn nodes(self) -> impl Iterator<Item = &'a Host> {
        self.hosts_in(&["nodes", "new_nodes"])
    }

    /// A setting of the cluster, as the first master sees it. Where hosts are added only at run
    /// time, it is what they would inherit.
    pub fn setting(self, name: &str) -> Option<Variable<'a>> {
        match self.inventory.hosts_of("masters").next().or_else(|| self.hosts().next()) {
            Some(host) => self.inventory.variable(host, name),
            None => self.inherited().filter(|set| set.name.value == name).last(),
        }
    }

    /// Each definition of a variable that wins for some host.
    pub fn settings(self, name: &str) -> Vec<Variable<'a>> {
        let mut seen = FxHashSet::default();
        let winning = self.hosts().filter_map(|host| self.inventory.variable(host, name));
        winning.chain(self.setting(name)).filter(|set| seen.insert(set.name.span)).collect()
    }

    /// Every definition that reaches some host, in the order of the files.
    pub fn definitions(self) -> Vec<Variable<'a>> {
        let mut seen = FxHashSet::default();
        let reaching = self.hosts().flat_map(|host| self.inventory.variables(host));
        let mut all: Vec<_> = reaching.chain(self.inherited()).filter(|set| seen.insert(set.name.span)).collect();
        all.sort_on(|set| set.name.span);
        all
    }

    fn inherited(self) -> impl Iterator<Item = Variable<'a>> {
        let is_shared =
            |set: &Variable<'_>| matches!(set.scope, VariableScope::Group(group) if group == PARENT || group == "all");
        self.inventory.definitions().filter(is_shared)
    }

    /// A known string, number or boolean.
    pub fn text(self, name: &str) -> Option<String> {
        self.setting(name)?.value.text().value
    }

    /// None if it is unknown, or may be set where we cannot see.
    pub fn flag(self, name: &str, default: bool) -> Option<bool> {
        match self.setting(name) {
            Some(set) if matches!(set.value.as_str(), Some("y" | "Y")) => Some(true),
            Some(set) => set.value.as_bool(),
            None => self.unseen().is_none().then_some(default),
        }
    }

    /// Why a variable that seems to be unset may be set after all.
    pub fn unseen(self) -> Option<&'a str> {
        self.inventory.gaps.iter().chain(&self.inventory.variable_gaps).next().map(|gap| gap.reason.as_str())
    }

    pub fn uses_node_groups(self) -> bool {
        self.nodes().any(|host| self.inventory.variable(host, "openshift_node_group_name").is_some())
    }

    /// The labels, as `key=value`, that a host has from its node group; None if they are unknown.
    pub fn group_labels(self, host: &'a Host) -> Option<Vec<String>> {
        let name = self.inventory.variable(host, "openshift_node_group_name")?.value.text().value?;
        let Some(defined) = self.setting("openshift_node_groups") else {
            return built_in_labels(&name).map(|labels| labels.iter().map(ToString::to_string).collect());
        };
        let mut groups = defined.value.items().iter();
        let group = groups.find(|group| group.get("name").and_then(Data::as_str) == Some(&name))?;
        let Value::List(labels) = &group.get("labels")?.value else { return None };
        let labels: Vec<String> = labels.iter().map(|label| label.text().value).collect::<Option<_>>()?;
        // The kubelet gets them joined by commas, so one item may hold several.
        Some(labels.iter().flat_map(|label| label.split(',')).map(|label| label.trim().to_owned()).collect())
    }

    /// The labels that `openshift_node_labels` gives a host; None if they are unknown.
    pub fn own_labels(self, host: &'a Host) -> Option<Vec<String>> {
        let Some(set) = self.inventory.variable(host, "openshift_node_labels") else { return Some(Vec::new()) };
        let Value::Map(entries) = &set.value.value else { return None };
        entries.iter().map(|(key, value)| Some(format!("{}={}", key.value, value.text().value?))).collect()
    }
}

pub fn built_in_labels(group: &str) -> Option<&'static [&'static str]> {
    let group = group.strip_suffix("-crio").unwrap_or(group);
    BUILT_IN_NODE_GROUPS.iter().find(|(name, _)| *name == group).map(|(_, labels)| *labels)
}

/// Whether a node with these labels fits a selector such as `region=infra,zone=a`.
pub fn selects(selector: &str, labels: &[String]) -> bool {
    selector.split(',').filter(|term| !term.trim().is_empty()).all(|term| {
        let (key, value) = term.split_once('=').unwrap_or((term, ""));
        // The kubelet adds labels of its own, such as its host name.
        let is_automatic = key.contains("kubernetes.io/") && !key.contains("node-role.");
        let fits = |(own, has): (&str, &str)| own == key.trim() && has.eq_ignore_ascii_case(value.trim());
        is_automatic || labels.iter().filter_map(|label| label.split_once('=')).any(fits)
    })
}

/// The versions of Ansible that a file allows or shows.
#[derive(Clone, Debug)]
pub struct AnsibleVersion {
    pub span: Span,
    /// As written: `2.6.5`, `>=2.6,<2.7`.
    pub written: String,
    pub first: VersionNumber,
    /// The first that is too new.
    pub end: VersionNumber,
}

/// Up to four numbers; those left out are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct VersionNumber([u16; 4]);

impl VersionNumber {
    pub const LATEST: Self = Self([u16::MAX; 4]);

    /// The first version that does not begin with this one's first `parts` numbers.
    pub fn after(self, parts: usize) -> Self {
        let last = parts.clamp(1, 4) - 1;
        let mut next = [0; 4];
        next[..=last].copy_from_slice(&self.0[..=last]);
        next[last] = next[last].saturating_add(1);
        Self(next)
    }
}

impl FromStr for VersionNumber {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut numbers = [0; 4];
        for (number, part) in numbers.iter_mut().zip(text.split('.')) {
            *number = part.parse().map_err(|_| format!("`{text}` is not a version such as 2.6.5"))?;
        }
        Ok(Self(numbers))
    }
}

impl TryFrom<String> for VersionNumber {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl Display for VersionNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.0.iter().rposition(|&number| number > 0).unwrap_or(0).max(1);
        write!(f, "{}", self.0[0])?;
        self.0[1..=shown].iter().try_for_each(|number| write!(f, ".{number}"))
    }
}
