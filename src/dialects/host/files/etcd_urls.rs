//! The URLs of one etcd.conf, held against each other.

use super::settings::Settings;
use crate::finding::Defect;
use crate::formats::url::Url;
use crate::site::Host;
use crate::source::{Span, placeholder};

struct Endpoint {
    span: Span,
    is_secure: bool,
    host: Host,
    port: Option<u16>,
}

impl Endpoint {
    fn new(text: &str, span: Span) -> Option<Self> {
        let url = Url::new(text);
        let (is_secure, host) = (url.scheme_is("https"), Host::new(url.host()));
        (is_secure || url.scheme_is("http")).then_some(Self { span, is_secure, host, port: url.port() })
    }

    fn is_local(&self) -> bool {
        match &self.host {
            Host::Address(address) => address.is_loopback(),
            Host::Name(name) => name.first_label() == "localhost",
        }
    }

    /// Whether the address is the host's own is judged with its interfaces.
    fn serves(&self, advertised: &Self) -> bool {
        (self.is_secure, self.port) == (advertised.is_secure, advertised.port)
            && (!self.is_local() || advertised.is_local())
    }
}

fn urls(settings: &Settings, name: &str) -> Vec<Endpoint> {
    let Some(list) = settings.known(name) else { return Vec::new() };
    let url = |text: &str| Endpoint::new(text.trim(), list.span).filter(|_| !placeholder::is_unknown(text));
    list.value.split(',').map(url).collect::<Option<_>>().unwrap_or_default()
}

pub(super) fn first_defect(settings: &Settings) -> Option<Defect> {
    let peers = urls(settings, "ETCD_INITIAL_ADVERTISE_PEER_URLS");
    let clients = urls(settings, "ETCD_ADVERTISE_CLIENT_URLS");
    side(settings, "clients", "ETCD", &urls(settings, "ETCD_LISTEN_CLIENT_URLS"), &clients)
        .or_else(|| side(settings, "peers", "ETCD_PEER", &urls(settings, "ETCD_LISTEN_PEER_URLS"), &peers))
        .or_else(|| own_entry(settings, &peers))
}

fn side(settings: &Settings, whom: &str, prefix: &str, bound: &[Endpoint], advertised: &[Endpoint]) -> Option<Defect> {
    let first = bound.first()?;
    if let Some(url) = bound.iter().find(|url| url.host.name().is_some() && !url.is_local()) {
        let help = "From 3.2 etcd exits with `expected IP in URL for binding`. Use the host's address.";
        let message = format!("etcd cannot listen on the name {}", url.host);
        return Some(Defect::of("etcd/listens-on-name", message, url.span, "not an address").help(help));
    }
    if let Some(url) = advertised.iter().find(|url| !bound.iter().any(|own| own.serves(url))) {
        let help =
            "Connections would be refused, or fail in the handshake. Give both the same scheme, address and port.";
        let message = format!("etcd does not listen where it sends its {whom}");
        let defect = Defect::of("etcd/advertised-url-not-served", message, first.span, "it listens here").help(help);
        return Some(defect.label(url.span, "and advertises this"));
    }
    let outward = bound.iter().find(|url| !url.is_local())?;
    if let Some(url) = advertised.first().filter(|_| advertised.iter().all(Endpoint::is_local)) {
        let help = "Those on other hosts would connect to themselves. Advertise the host's address.";
        let message = format!("etcd sends its {whom} to {}", url.host);
        return Some(Defect::of("etcd/advertises-loopback", message, url.span, "only this host reaches it").help(help));
    }
    let (certificate, key) = (format!("{prefix}_CERT_FILE"), format!("{prefix}_KEY_FILE"));
    let is_secure = bound.iter().any(|url| url.is_secure);
    match (settings.get(&certificate), settings.get(&key)) {
        (Some(set), _) if !is_secure => {
            let message = format!("etcd serves its {whom} without TLS");
            let help = "Those that use TLS would fail in the handshake. Write `https://`.";
            let defect = Defect::of("etcd/unused-certificate", message, outward.span, "plain HTTP").help(help);
            Some(defect.label(set.span, "so this certificate is not used"))
        }
        (None, Some(set)) if is_secure && settings.is_whole => {
            let help = "etcd would exit with `KeyFile and CertFile must both be present`. Name the certificate too.";
            let message = format!("{key} is set without {certificate}");
            Some(
                Defect::of(
                    "etcd/key-without-certificate",
                    message,
                    set.span,
                    "this is a key alone, with no certificate",
                )
                .help(help),
            )
        }
        _ => None,
    }
}

fn own_entry(settings: &Settings, advertised: &[Endpoint]) -> Option<Defect> {
    let (name, members) = (settings.known("ETCD_NAME")?, settings.known("ETCD_INITIAL_CLUSTER")?);
    let entry = members.value.split(',').find_map(|entry| entry.strip_prefix(&name.value)?.strip_prefix('='))?;
    let listed = Endpoint::new(entry, members.span).filter(|_| !placeholder::is_unknown(entry))?;
    let differs = |own: &Endpoint| (own.is_secure, own.port) != (listed.is_secure, listed.port);
    let own = advertised.first().filter(|_| advertised.iter().all(differs))?;
    let message = format!("etcd lists {} with another scheme or port than it advertises", name.value);
    let help = "On its first start etcd exits, since the two must be the same URL.";
    let defect = Defect::of("etcd/member-url-differs", message, members.span, "listed here").help(help);
    Some(defect.label(own.span, "advertised here"))
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    fn with(old: &str, new: &str) -> Lab {
        Lab::example("okd-3.11").replace_all("nodes/master1.okd.example.test/etc/etcd/etcd.conf", old, new)
    }

    #[test]
    fn the_urls_of_a_member_agree() {
        const BOUND: &str = "LISTEN_CLIENT_URLS=https://10.30.0.10:2379";
        for (old, new, words) in [
            (BOUND, "LISTEN_CLIENT_URLS=https://127.0.0.1:2379", "does not listen"),
            (BOUND, "LISTEN_CLIENT_URLS=http://10.30.0.10:2379", "does not listen"),
            (BOUND, "LISTEN_CLIENT_URLS=https://10.30.0.10:4001", "does not listen"),
            (BOUND, "LISTEN_CLIENT_URLS=https://master1:2379", "on the name"),
            ("ADVERTISE_CLIENT_URLS=https://10.30.0.10", "ADVERTISE_CLIENT_URLS=https://localhost", "to localhost"),
            ("https:", "http:", "without TLS"),
            ("ETCD_CERT_FILE", "ETCD_KEY_FILE", "without ETCD_CERT_FILE"),
            ("test=https://10.30.0.10:2380", "test=https://10.30.0.10:2379", "scheme or port"),
        ] {
            with(old, new).warns("syntax/suspect", &[words]);
        }
        with(BOUND, &format!("{BOUND},http://localhost:4001")).is_clean();
    }
}
