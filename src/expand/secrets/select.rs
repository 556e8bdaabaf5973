//! Which entries belong to an install. Most Secrets and ConfigMaps are those of applications.

use super::references::References;
use crate::formats::head::plain_name;
use crate::formats::yaml::Node;
use crate::source::{File, placeholder};

const INGRESS: &str = "openshift-ingress";
/// Where a cluster keeps its own certificates and pull secret.
const CONFIG: &str = "openshift-config";
/// Those of the manifests that are added to an install.
const GROUPS: [&str; 3] = ["machineconfiguration.openshift.io/", "operator.openshift.io/", "config.openshift.io/"];

#[derive(Clone, Copy)]
pub enum Purpose {
    InstallConfig,
    /// agent-config or nodes-config.
    Hosts,
    PullSecret,
    Pem,
    Manifest,
    /// A Corefile, or a file beside one.
    Names,
}

pub struct Holder<'n> {
    pub is_secret: bool,
    pub name: &'n str,
    /// Empty if none is written.
    namespace: &'n str,
    has_corefile: bool,
}

impl<'n> Holder<'n> {
    pub fn of(resource: &'n Node) -> Option<Self> {
        let text = |path| resource.at(path).and_then(Node::raw).unwrap_or_default();
        (matches!(text("kind"), "Secret" | "ConfigMap") && text("apiVersion") == "v1").then(|| Self {
            is_secret: text("kind") == "Secret",
            name: text("metadata.name"),
            namespace: text("metadata.namespace"),
            has_corefile: resource.at("data.Corefile").is_some(),
        })
    }
}

/// Spares nearly every file a parse.
pub fn may_hold(file: &File) -> bool {
    let has = |word: &&str| file.holds(word);
    let is_data =
        || file.origin.is_some() || [".yaml", ".yml", ".json"].iter().any(|it| plain_name(file.name()).ends_with(it));
    let is_wanted = match ["ConfigMap", "Secret"].map(|kind| has(&kind)) {
        [false, false] => false,
        [has_map, _] => {
            ["-config.yaml", ".dockerconfigjson", ".crt"].iter().any(has)
                || (has_map && GROUPS.iter().chain(&["Corefile:"]).any(has))
        }
    };
    is_wanted && file.unread.is_none() && is_data()
}

/// What an entry may be, and a file name that tells it from its like in other resources.
pub fn purpose(holder: &Holder<'_>, key: &str, references: &References<'_, '_>) -> Option<(Purpose, String)> {
    let Holder { is_secret, name, namespace, has_corefile } = *holder;
    let own = |purpose| Some((purpose, format!("{namespace}-{name}-{key}")));
    match key {
        _ if has_corefile => Some((Purpose::Names, key.to_owned())),
        "install-config.yaml" => own(Purpose::InstallConfig),
        "agent-config.yaml" | "nodes-config.yaml" => own(Purpose::Hosts),
        ".dockerconfigjson" if (namespace, name) == (CONFIG, "pull-secret") || references.is_pull_secret(name) => {
            own(Purpose::PullSecret)
        }
        "tls.crt" | "tls.key" if is_secret && [CONFIG, INGRESS].contains(&namespace) => {
            // The name tells the rules what it is for, and another router serves other domains.
            let is_default = namespace != INGRESS || !references.has_further_routers();
            let stem = if is_default { format!("{namespace}-{name}") } else { name.replace(['-', '.'], "") + "tls" };
            Some((Purpose::Pem, format!("{stem}{}", &key["tls".len()..])))
        }
        "ca-bundle.crt" if !is_secret && (namespace == CONFIG || references.is_trust_bundle(name)) => own(Purpose::Pem),
        _ if !is_secret && (key.ends_with(".yaml") || key.ends_with(".yml")) => own(Purpose::Manifest),
        _ => None,
    }
}

impl Purpose {
    pub fn fits(self, text: &str) -> bool {
        let is_ours = |line: &str| {
            let version = line.strip_prefix("apiVersion:").map(|version| version.trim_start_matches([' ', '"', '\'']));
            version.is_some_and(|version| GROUPS.iter().any(|group| version.starts_with(group)))
        };
        match self {
            Self::Pem => text.contains("-----BEGIN") && !placeholder::is_unrendered(text),
            Self::Manifest => text.lines().any(is_ours),
            Self::PullSecret => !placeholder::is_unrendered(text),
            Self::InstallConfig | Self::Hosts | Self::Names => true,
        }
    }
}
