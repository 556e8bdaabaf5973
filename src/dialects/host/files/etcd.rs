//! etcd.conf, and what etcd's certificates are for.

use std::net::IpAddr;

use super::folder::{ETCD_CACHE, Folder, MASTERS_CLIENT, Part};
use super::settings::Settings;
use crate::dialects::Inputs;
use crate::site::Host;
use crate::site::certificate::Reference;
use crate::site::machine::Machine;
use crate::site::system::{Etcd, System, is_stock_hostname};
use crate::source::{File, Spanned, placeholder};

pub(super) fn read(settings: &Settings) -> Etcd {
    let list = |name| settings.known(name).filter(|list| !list.value.split(',').any(placeholder::is_unknown));
    let hosts = |name| {
        let Some(list) = list(name) else { return Vec::new() };
        let urls = list.value.split(',').filter(|url| url.trim().starts_with("http"));
        urls.map(|url| list.span.holding(Host::of_url(url.trim()).0)).collect()
    };
    let members = list("ETCD_INITIAL_CLUSTER").and_then(|list| {
        let member = |(name, url): (&str, &str)| (name.trim().to_owned(), list.span.holding(Host::of_url(url).0));
        list.value.split_terminator(',').map(|entry| entry.split_once('=').map(member)).collect::<Option<Vec<_>>>()
    });
    Etcd {
        name: list("ETCD_NAME"),
        data_folder: settings.known("ETCD_DATA_DIR"),
        listens_for_clients: hosts("ETCD_LISTEN_CLIENT_URLS"),
        listens_for_peers: hosts("ETCD_LISTEN_PEER_URLS"),
        advertised_to_clients: hosts("ETCD_ADVERTISE_CLIENT_URLS"),
        advertised_to_peers: hosts("ETCD_INITIAL_ADVERTISE_PEER_URLS"),
        members: members.unwrap_or_default(),
    }
}

pub(super) fn references<'a>(
    folder: &Folder<'a>,
    settings: Option<&Settings>,
    machine: &Machine,
    system: &System,
    inputs: &Inputs<'a>,
) -> Vec<Reference> {
    let at = |path: &str| {
        let path = format!("{}{path}", folder.path);
        inputs.under(path.rsplit_once('/')?.0).iter().copied().find(|file| file.path == path)
    };
    let named = |variable: String| settings?.known(&variable);
    let mut references = Vec::new();
    for (prefix, stem, is_peer) in [("ETCD", "server", false), ("ETCD_PEER", "peer", true)] {
        let path = named(format!("{prefix}_CERT_FILE"));
        let usual = format!("/etc/etcd/{stem}.crt");
        let Some(file) = at(path.as_ref().map_or(&usual, |path| &path.value)) else { continue };
        let other = |ending: &str| at(&named(format!("{prefix}_{ending}"))?.value);
        let mut reference = Reference {
            span: path.map_or(file.first_line(), |path| path.span),
            key_file: other("KEY_FILE").map(|key| key.id),
            // The server's certificate is judged by its clients, whose CA may be another.
            trusted_file: other("TRUSTED_CA_FILE")
                .or_else(|| at("/etc/etcd/ca.crt"))
                .filter(|ca| is_peer || ca.path.ends_with("/etc/etcd/ca.crt"))
                .map(|ca| ca.id),
            names: system.etcd.as_ref().map(|etcd| dialled(etcd, system, is_peer)).unwrap_or_default(),
            ..reference(file, format!("etcd {stem}"), Some(folder.name()), is_peer)
        };
        // A stock host name is a fault of its own, and no name to ask of a certificate.
        if machine.hostname.as_ref().and_then(|name| name.value.as_deref()).is_some_and(is_stock_hostname) {
            let full_name = reference.machine.take().filter(|name| name.contains('.'));
            reference.names.extend(full_name.map(|name| reference.span.holding(Host::new(&name))));
        }
        references.push(reference);
    }
    for file in folder.all(Part::EtcdCertificate) {
        let cached_for = file.folder().split_once(ETCD_CACHE).map(|(_, host)| host);
        // What was cached under an address is not handed to a host that has a name.
        if let Some(host) = cached_for.filter(|host| host.parse::<IpAddr>().is_err()) {
            let stem = file.name().trim_end_matches(".crt");
            references.push(reference(file, format!("cached etcd {stem}"), Some(host), stem == "peer"));
        } else if file.name() == MASTERS_CLIENT {
            let trusted_file = at("/etc/etcd/ca.crt").map(|ca| ca.id);
            references.push(Reference {
                server_auth: false,
                trusted_file,
                ..reference(file, "etcd client".to_owned(), None, true)
            });
        }
    }
    references
}

fn reference(file: &File, purpose: String, machine: Option<&str>, client_auth: bool) -> Reference {
    Reference {
        span: file.first_line(),
        file: file.id,
        key_file: None,
        purpose,
        names: Vec::new(),
        machine: machine.map(str::to_owned),
        server_auth: true,
        client_auth,
        trusted_file: None,
    }
}

/// The addresses that etcd tells others to use. One that the machine lacks is a fault of its own.
fn dialled(etcd: &Etcd, system: &System, is_peer: bool) -> Vec<Spanned<Host>> {
    let advertised = if is_peer { &etcd.advertised_to_peers } else { &etcd.advertised_to_clients };
    let is_real = |address: IpAddr| !address.is_loopback() && !address.is_unspecified() && !system.lacks(address);
    advertised.iter().filter(|host| host.value.address().is_some_and(is_real)).cloned().collect()
}
