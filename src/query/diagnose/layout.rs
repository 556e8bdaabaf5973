//! What a member of a bundle is, by its path.

use crate::source::files::archive::Member;

/// The top of each path in a log bundle, a must-gather or an agent-gather.
const TOPS: [&str; 19] = [
    "/bootstrap/containers/",
    "/bootstrap/journals/",
    "/bootstrap/network/",
    "/bootstrap/pods/",
    "/bootstrap/services/",
    "/control-plane/",
    "/failed-units.txt",
    "/gather.log",
    "/rendered-assets/",
    "/resources/",
    "/serial/",
    "/unit-status/",
    "/cluster-scoped-resources/",
    "/host_service_logs/",
    "/namespaces/",
    "/etc/assisted/",
    "/journal.export",
    "/postgresql/",
    "/var/log/agent/",
];

/// What an agent-gather holds of its host's network. The names are too common to mark a bundle elsewhere.
const AGENT_NETWORK: [&str; 3] = ["/ipaddr", "/iproute", "/resolv.conf"];

const LOG_ENDINGS: [&str; 7] = ["log", "logs", "txt", "out", "err", "export", "journal"];
const LOG_NAMES: [&str; 6] = ["log", "journal", "messages", "console", "dmesg", "output"];
/// Files that may be made of secrets, or of whole requests.
const UNQUOTED_NAMES: [&str; 5] = ["secret", "kubeconfig", "password", "audit.log", "audit-"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Log,
    ServiceRecord,
    FailedUnits,
    /// What `netstat` printed on the bootstrap machine.
    Sockets,
    /// A machine's name, addresses, routes or resolver.
    Network,
    /// What `ip -json address` printed.
    Addresses,
    /// What `ip -json route` printed.
    Routes,
    /// One of the installer's short-lived certificates.
    Certificate,
    /// The config map that wraps the install-config.
    ClusterConfig,
    /// One of the agent-based installer's manifests.
    Manifest,
    /// Kubernetes resources, with their conditions.
    Resources,
    /// The assisted installer's hosts or clusters, as psql prints them.
    StatusTable,
    /// The assisted installer's cluster, with its hosts.
    Metadata,
}

#[derive(Clone, Debug)]
pub(super) struct Place {
    pub member: Member,
    /// The length of the bundle's own path, with its last slash. None for a log that stands alone.
    root: Option<usize>,
}

impl Place {
    pub fn of(member: &Member) -> Self {
        let inner = member.inner_path();
        let top = TOPS.iter().filter_map(|top| inner.find(top)).min();
        let is_of_agent = || {
            let folder = AGENT_NETWORK.iter().find_map(|name| member.path.strip_suffix(name));
            folder.and_then(|folder| folder.rsplit('/').next()).is_some_and(|name| name.starts_with("agent-gather"))
        };
        let top = top.or_else(|| inner.rfind('/').filter(|_| inner.ends_with("metadata.json") || is_of_agent()));
        Self { member: member.clone(), root: top.map(|top| member.path.len() - inner.len() + top + 1) }
    }

    pub fn path(&self) -> &str {
        &self.member.path
    }

    /// The folder of its bundle, or else its own path.
    pub fn scope(&self) -> &str {
        &self.path()[..self.root.unwrap_or(self.path().len())]
    }

    pub fn is_in_bundle(&self) -> bool {
        self.root.is_some()
    }

    /// Its path within its bundle, or else its whole path.
    pub fn short_path(&self) -> &str {
        &self.path()[self.root.unwrap_or(0)..]
    }

    /// The address or name of the master from which it was gathered.
    pub fn master(&self) -> Option<&str> {
        self.short_path().strip_prefix("control-plane/").filter(|_| self.is_in_bundle())?.split('/').next()
    }

    /// None for what is not read. That is anything not known to be a log or a state, since it may hold secrets.
    pub fn part(&self) -> Option<Part> {
        if self.member.inner_path().is_empty() {
            return Some(Part::Log);
        }
        let path = if self.is_in_bundle() { self.short_path() } else { self.member.inner_path() };
        Some(match path.split('/').collect::<Vec<_>>()[..] {
            ["bootstrap", "services", name] if name.ends_with(".json") => Part::ServiceRecord,
            ["failed-units.txt"] | ["control-plane", _, "failed-units.txt"] => Part::FailedUnits,
            ["bootstrap", "network", "netstat.txt"] => Part::Sockets,
            ["bootstrap", "network", name] | ["control-plane", _, "network", name] => match name {
                "hostname.txt" | "ip-addr.txt" | "ip-route.txt" | "resolv.conf" => Part::Network,
                _ => return None,
            },
            ["rendered-assets", "openshift", "tls", "kubelet-signer.crt" | "aggregator-signer.crt"]
            | ["rendered-assets", "openshift", "tls", "kube-apiserver-lb-server.crt"] => Part::Certificate,
            ["rendered-assets", "openshift", "manifests", "cluster-config.yaml"]
            | ["namespaces", "kube-system", "core", "configmaps.yaml"] => Part::ClusterConfig,
            ["etc", "assisted", "manifests", "agent-cluster-install.yaml" | "cluster-deployment.yaml"]
            | ["etc", "assisted", "manifests", "nmstateconfig.yaml" | "infraenv.yaml"] => Part::Manifest,
            ["resources", "clusteroperators.json" | "clusterversion.json" | "nodes.json" | "csr.json"]
            | ["resources", "machines.json"]
            | ["cluster-scoped-resources", "config.openshift.io", "clusteroperators.yaml" | "clusterversions.yaml"]
            | ["cluster-scoped-resources", "config.openshift.io", "clusteroperators" | "clusterversions", _]
            | ["cluster-scoped-resources", "core", "nodes", _]
            | ["cluster-scoped-resources", "certificates.k8s.io", ..]
            | ["namespaces", "openshift-machine-api", "machine.openshift.io", "machines", _] => Part::Resources,
            ["ipaddr"] => Part::Addresses,
            ["iproute"] => Part::Routes,
            ["resolv.conf"] => Part::Network,
            ["postgresql", "hosts-status" | "clusters-status"] => Part::StatusTable,
            [name] if name.ends_with("metadata.json") => Part::Metadata,
            ["rendered-assets" | "etc", ..] => return None,
            [.., name] if is_log(&name.to_ascii_lowercase()) => Part::Log,
            _ => return None,
        })
    }
}

fn is_log(name: &str) -> bool {
    // A rotated log has a number or a date after its ending.
    let name = name.trim_end_matches(".gz").trim_end_matches(".xz");
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | '-'));
    let is_named_so = match name.rsplit_once('.') {
        Some((_, ending)) => LOG_ENDINGS.contains(&ending),
        None => LOG_NAMES.iter().any(|word| name.ends_with(word)),
    };
    is_named_so && !UNQUOTED_NAMES.iter().any(|word| name.contains(word))
}

#[cfg(test)]
mod tests {
    use super::is_log;

    #[test]
    fn only_what_is_named_like_a_log_is_searched() {
        for name in [".openshift_install.log", "journal.log.gz", "agent.logs", "0.log.20260115-1040.gz", "messages"] {
            assert!(is_log(name), "{name}");
        }
        for name in ["etcd-1a.inspect", "pull-secret.txt", "openshift-install", "configmaps.json", "audit.log", "a.ign"]
        {
            assert!(!is_log(name), "{name}");
        }
    }
}
