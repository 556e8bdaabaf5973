//! The URLs of one etcd.conf, held against each other.

use super::Settings;
use crate::finding::{Defect, Effect};
use crate::site::Host;
use crate::source::{Span, placeholder};

struct Url {
    span: Span,
    is_secure: bool,
    host: Host,
    port: Option<u16>,
}

impl Url {
    fn new(text: &str, span: Span) -> Option<Self> {
        let (host, port) = Host::of_url(text);
        text.starts_with("http").then(|| Self { span, is_secure: text.starts_with("https:"), host, port })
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

fn urls(settings: &Settings, name: &str) -> Vec<Url> {
    let Some(list) = settings.known(name) else { return Vec::new() };
    let url = |text: &str| Url::new(text.trim(), list.span).filter(|_| !placeholder::is_unknown(text));
    list.value.split(',').map(url).collect::<Option<_>>().unwrap_or_default()
}

pub(super) fn first_defect(settings: &Settings) -> Option<Defect> {
    let peers = urls(settings, "ETCD_INITIAL_ADVERTISE_PEER_URLS");
    let clients = urls(settings, "ETCD_ADVERTISE_CLIENT_URLS");
    side(settings, "clients", "ETCD", &urls(settings, "ETCD_LISTEN_CLIENT_URLS"), &clients)
        .or_else(|| side(settings, "peers", "ETCD_PEER", &urls(settings, "ETCD_LISTEN_PEER_URLS"), &peers))
        .or_else(|| own_entry(settings, &peers))
}

fn suspect(message: String, span: Span, label: &str, help: &str) -> Defect {
    Defect::new(Effect::Suspect, message, span, label).help(help)
}

fn side(settings: &Settings, whom: &str, prefix: &str, bound: &[Url], advertised: &[Url]) -> Option<Defect> {
    let first = bound.first()?;
    if let Some(url) = bound.iter().find(|url| url.host.name().is_some() && !url.is_local()) {
        let help = "From 3.2 etcd exits with `expected IP in URL for binding`. Use the host's address.";
        return Some(suspect(format!("etcd cannot listen on the name {}", url.host), url.span, "not an address", help));
    }
    if let Some(url) = advertised.iter().find(|url| !bound.iter().any(|own| own.serves(url))) {
        let help =
            "Connections would be refused, or fail in the handshake. Give both the same scheme, address and port.";
        let defect =
            suspect(format!("etcd does not listen where it sends its {whom}"), first.span, "it listens here", help);
        return Some(defect.label(url.span, "and advertises this"));
    }
    let outward = bound.iter().find(|url| !url.is_local())?;
    if let Some(url) = advertised.first().filter(|_| advertised.iter().all(Url::is_local)) {
        let help = "Those on other hosts would connect to themselves. Advertise the host's address.";
        return Some(suspect(
            format!("etcd sends its {whom} to {}", url.host),
            url.span,
            "only this host reaches it",
            help,
        ));
    }
    let (certificate, key) = (format!("{prefix}_CERT_FILE"), format!("{prefix}_KEY_FILE"));
    let is_secure = bound.iter().any(|url| url.is_secure);
    match (settings.get(&certificate), settings.get(&key)) {
        (Some(set), _) if !is_secure => {
            let (message, help) = (
                format!("etcd serves its {whom} without TLS"),
                "Those that use TLS would fail in the handshake. Write `https://`.",
            );
            Some(suspect(message, outward.span, "plain HTTP", help).label(set.span, "so this certificate is not used"))
        }
        (None, Some(set)) if is_secure && settings.is_whole => {
            let help = "etcd would exit with `KeyFile and CertFile must both be present`. Name the certificate too.";
            Some(suspect(format!("{key} is set without {certificate}"), set.span, "a key alone", help))
        }
        _ => None,
    }
}

fn own_entry(settings: &Settings, advertised: &[Url]) -> Option<Defect> {
    let (name, members) = (settings.known("ETCD_NAME")?, settings.known("ETCD_INITIAL_CLUSTER")?);
    let entry = members.value.split(',').find_map(|entry| entry.strip_prefix(&name.value)?.strip_prefix('='))?;
    let listed = Url::new(entry, members.span).filter(|_| !placeholder::is_unknown(entry))?;
    let differs = |own: &Url| (own.is_secure, own.port) != (listed.is_secure, listed.port);
    let own = advertised.first().filter(|_| advertised.iter().all(differs))?;
    let message = format!("etcd lists {} with another scheme or port than it advertises", name.value);
    let help = "On its first start etcd exits, since the two must be the same URL.";
    Some(suspect(message, members.span, "listed here", help).label(own.span, "advertised here"))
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
