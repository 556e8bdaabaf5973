//! The certificates that an inventory hands to the masters and the router.

use super::names;
use crate::dialects::Inputs;
use crate::site::Host;
use crate::site::certificate::Reference;
use crate::site::inventory::Data;
use crate::site::openshift_ansible::Deployment;
use crate::source::folders::machine_folder;
use crate::source::{File, FileId, Spanned};

pub(super) fn references(deployment: Deployment<'_>, root: &File, inputs: &Inputs<'_>) -> Vec<Reference> {
    // As written, so that `{{ inventory_dir }}/master.crt` still gives the file's name.
    let file = |entry: &Data, key: &str| -> Option<FileId> {
        let path = entry.get(key)?.as_str()?;
        // The paths are the control host's, so a node's own `server.crt` is not meant.
        let file = inputs.find(path, root)?;
        (machine_folder(&file.path).is_none() || file.path.ends_with(path)).then_some(file.id)
    };
    let reference = |entry: &Data, purpose: &str, names: Vec<Spanned<Host>>| {
        Some(Reference {
            span: entry.get("certfile")?.span,
            file: file(entry, "certfile")?,
            key_file: file(entry, "keyfile"),
            purpose: purpose.to_owned(),
            names,
            machine: None,
            server_auth: true,
            client_auth: false,
            trusted_file: file(entry, "cafile"),
        })
    };
    let name = |variable| names::name(deployment.setting(variable)?.value);

    let mut references = Vec::new();
    if let Some(named) = deployment.setting("openshift_master_named_certificates") {
        let entries = named.written.items();
        for (entry, resolved) in entries.iter().zip(named.value.items()) {
            let names: Vec<_> = match resolved.get("names") {
                Some(names) => names.items().iter().filter_map(names::name).collect(),
                None => Vec::from_iter(name("openshift_master_cluster_public_hostname").filter(|_| entries.len() == 1)),
            };
            references.extend(reference(entry, "master", names.into_iter().map(|name| name.map(Host::Name)).collect()));
        }
    }
    if let Some(router) = deployment.setting("openshift_hosted_router_certificate") {
        let routes =
            name("openshift_master_default_subdomain").map(|name| name.map(|name| Host::Name(name.child("*"))));
        references.extend(reference(router.written, "router", Vec::from_iter(routes)));
    }
    references
}
