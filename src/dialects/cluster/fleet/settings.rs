//! A cluster's own settings, which all the forms spell alike.

use std::net::IpAddr;

use ipnetwork::IpNetwork;

use super::draft::Draft;
use super::index::Index;
use super::resource::{Kind, Resource};
use crate::formats::values::ssh_key;
use crate::formats::yaml::Node;
use crate::site::cluster::{Method, PodNetwork, Setting};
use crate::site::fleet::Front;
use crate::site::install_config::syntax;
use crate::site::proxy::{ProxyScope, ProxySettings, Purpose, Variable};
use crate::site::release::{Release, ReleaseHint, ReleaseRange};
use crate::site::{Host, Name};
use crate::source::{Maybe, Spanned};

pub(super) fn release_of(image: Spanned<&str>) -> Option<Spanned<Release>> {
    Some(image.span.holding(Release::of_image(image.value)?))
}

impl<'a> Draft<'a> {
    pub fn read_name(&mut self, named: &Node, based: &Node) {
        self.cluster.name = named.word_at("clusterName").map(|name| name.map(str::to_owned));
        self.cluster.base_domain = based.word_at("baseDomain").map(|base| base.map(Name::new));
        self.cluster.span = self.cluster.name.as_ref().map_or(self.cluster.span, |name| name.span);
    }

    /// The release is the tag of the image that the named set holds.
    pub fn read_release(&mut self, from: &Resource<'a>, name: Option<Spanned<&str>>, index: &Index<'_, 'a>) {
        let Some(name) = name else { return };
        let Some(set) = index.find(Kind::ImageSet, name.value, None, from) else {
            let mut numbers =
                name.value.split(|c: char| !c.is_ascii_digit() && c != '.').filter(|part| part.contains('.'));
            self.likely_release = numbers.find_map(|number| number.parse().ok());
            return;
        };
        self.include(set.file);
        super::validate::keys(set, &mut self.facts.defects);
        self.read_image(set.word("spec.releaseImage"), format!("the ClusterImageSet {}", set.title().value));
    }

    pub fn read_image(&mut self, image: Option<Spanned<&str>>, evidence: String) {
        if let Some(Spanned { value: release, span }) = image.and_then(release_of) {
            let range = ReleaseRange::only(release.version);
            self.facts.release_hints.push(ReleaseHint { span, range, named: Some(release), evidence });
        }
    }

    pub fn read_networks(&mut self, networking: &Node) {
        self.cluster.network_type = networking.word_at("networkType").map(|name| name.map(str::to_owned));
        self.cluster.machine_networks = self.networks(networking.list_at("machineNetwork"));
        self.cluster.service_networks = self.networks(networking.list_at("serviceNetwork"));
        let pods = networking.list_at("clusterNetwork");
        let prefix = |entry: &Node| {
            entry.get("hostPrefix").and_then(|prefix| Some(prefix.span.holding(prefix.number()?.try_into().ok()?)))
        };
        let networks = self.networks(pods).into_iter().zip(pods);
        self.cluster.pod_networks =
            networks.map(|(network, entry)| PodNetwork { network, host_prefix: prefix(entry) }).collect();
    }

    /// Empty if any entry is unknown.
    pub fn networks(&mut self, entries: &[Node]) -> Vec<Setting<IpNetwork>> {
        let mut network = |entry: &Node| {
            let text = entry.get("cidr").unwrap_or(entry).word()?;
            let network = syntax::cidr(text.value);
            if network.is_none() {
                let message = format!("`{}` is not a network", text.value);
                let advice = "Write an address and a prefix length.";
                self.refuse("hub/invalid-network", message, text.span, "invalid CIDR address", advice);
            }
            Some(text.span.holding(network?).into())
        };
        let all: Vec<_> = entries.iter().map(&mut network).collect();
        all.into_iter().collect::<Option<_>>().unwrap_or_default()
    }

    pub fn read_services(&mut self, spec: &Node) {
        self.read_time_sources(spec);
        self.check_proxy_urls(spec);
        self.check_ssh_key(spec.text_at("sshPublicKey"));
        let Some(proxy) = spec.entry("proxy") else { return };
        let purposes = [("httpProxy", Purpose::Http), ("httpsProxy", Purpose::Https), ("noProxy", Purpose::Exceptions)];
        let variable = |(name, purpose): (&str, Purpose)| {
            let value = proxy.value.get(name).filter(|value| value.raw() != Some(""))?;
            Some(Variable { name: name.to_owned(), purpose, value: value.text().map(|text| text.map(str::to_owned)) })
        };
        let variables: Vec<_> = purposes.into_iter().filter_map(variable).collect();
        if !variables.is_empty() {
            self.facts.proxies.push(ProxySettings { scope: ProxyScope::Cluster, variables });
        }
    }

    /// assisted-service holds every line to a pattern, in `ValidateSSHPublicKey`.
    pub fn check_ssh_key(&mut self, key: Option<Spanned<&str>>) {
        if let Some(key) = key.filter(|key| key.value.lines().any(ssh_key::is_mislabelled)) {
            let (message, advice) =
                ("the SSH key does not begin with its type", "Paste the `.pub` line, without quotes.");
            self.refuse("hub/invalid-ssh-key", message.to_owned(), key.span, "no key of a known type", advice);
        }
    }

    pub fn check_proxy_urls(&mut self, spec: &Node) {
        let Some(proxy) = spec.get("proxy") else { return };
        for key in ["httpProxy", "httpsProxy"] {
            let Some(url) = proxy.word_at(key).filter(|url| !url.value.contains(":/")) else {
                continue;
            };
            if url.value.contains('@') {
                self.mark_secret(url.span);
            }
            let message = format!("`{key}` has no scheme");
            self.refuse("hub/proxy-without-scheme", message, url.span, "this is not a URL", "Begin it with http://.");
        }
    }

    pub fn read_time_sources(&mut self, spec: &Node) {
        let Some(list) = spec.get("additionalNTPSources") else { return };
        let sources = if list.is_unknown() { std::slice::from_ref(list) } else { list.items() };
        self.cluster
            .time_sources
            .extend(sources.iter().map(|source| source.span.holding(source.word().map(|name| Host::new(name.value)))));
    }

    /// Settles the VIPs, the platform and the method, once the control plane has been counted.
    /// `is_standard` says that the resources expand in the usual way.
    pub fn read_front(&mut self, spec: &Node, is_standard: bool) {
        self.cluster.api_vips = self.vips(spec, "apiVIPs", "apiVIP");
        self.cluster.ingress_vips = self.vips(spec, "ingressVIPs", "ingressVIP");
        let platform = spec.word_at("platformType");
        let own = spec.at("networking.userManagedNetworking");
        let stated = own.and_then(|own| Some(own.span.holding(own.flag()?)));
        let masters = self.cluster.control_plane;
        let front = match (masters.filter(|masters| masters.value == 1), stated, platform) {
            (Some(_), Some(Spanned { value: false, span }), _) => span.holding(Front::SingleNodeWithVips),
            (Some(masters), ..) => masters.span.holding(Front::SingleNode),
            (None, Some(Spanned { value: true, span }), _)
            | (None, _, Some(Spanned { value: "None" | "External", span })) => span.holding(Front::OwnBalancer),
            _ => masters.map_or(self.cluster.span, |masters| masters.span).holding(Front::Vips),
        };
        let is_open = own.is_some() != stated.is_some()
            || spec.get("platformType").is_some_and(Node::is_unknown)
            || spec.get("networking").is_some_and(Node::is_unknown);
        let is_counted = masters.is_some_and(|masters| masters.value > 0);
        self.fleet.front = (is_standard && is_counted && self.keys_fit && !is_open).then_some(front);

        let (method, default_platform) =
            match (self.fleet.cluster_type.as_ref().map(|kind| kind.value.as_str()), front.value) {
                // The hub serves a hosted cluster's API, under a name of its own.
                (Some("HostedControlPlane"), _) => (Method::Hosted, "none"),
                (Some("SNO"), _) | (_, Front::SingleNode | Front::SingleNodeWithVips) => (Method::SingleNode, "none"),
                (_, Front::OwnBalancer) => (Method::AgentNone, "none"),
                (_, Front::Vips) => (Method::AgentVip, "baremetal"),
            };
        self.cluster.method = Some(front.span.holding(method));
        self.cluster.platform =
            Some(platform.unwrap_or(front.span.holding(default_platform)).map(str::to_ascii_lowercase));
        self.cluster.user_managed_balancer =
            spec.word_at("loadBalancer.type").filter(|kind| kind.value == "UserManaged").map(|kind| kind.span);
        self.fleet.vips = [&self.cluster.api_vips, &self.cluster.ingress_vips]
            .into_iter()
            .filter_map(|vips| Some(vips.first()?.span))
            .collect();
        if method != Method::AgentVip {
            self.cluster.api_vips.clear();
            self.cluster.ingress_vips.clear();
        }
    }

    fn vips(&mut self, spec: &Node, list: &str, single: &str) -> Vec<Maybe<IpAddr>> {
        let nodes = match spec.list_at(list) {
            [] => spec
                .get(list)
                .filter(|list| list.is_unknown() || list.scalar().is_some())
                .or_else(|| spec.get(single))
                .map_or(&[][..], std::slice::from_ref),
            items => items,
        };
        let vip = |node: &Node| {
            let address = node.word().and_then(|text| {
                let address = text.value.parse().ok();
                if address.is_none() {
                    let message = format!("the VIP `{}` is not an IP address", text.value);
                    let advice = "Write it without a prefix length.";
                    self.refuse("hub/invalid-vip", message, text.span, "a plain address is expected", advice);
                }
                address
            });
            node.span.holding(address)
        };
        nodes.iter().filter(|node| node.raw() != Some("")).map(vip).collect()
    }
}
