//! From paths to facts: finds files, recognises them by content, renders templates, follows
//! includes, converts each dialect into the model, and groups the results into sites.

mod agent_config;
pub mod ansible;
mod bind;
mod boot;
pub mod certificates;
mod dhcpd;
mod dialect;
pub mod discover;
mod dnsmasq;
mod fleet;
mod glance;
pub mod group;
mod haproxy;
mod host_files;
mod hosts;
mod ignition;
mod includes;
mod inputs;
mod install_config;
mod kea;
mod keepalived;
mod libvirt_network;
mod manifests;
mod mirror;
mod nginx;
mod nmstate;
mod openshift_ansible;
mod pasted;
mod proxy_variables;
mod recognise;
mod saved;
mod snapshot;
mod tracked;
mod virtual_machines;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use dialect::{Dialect, Document, Recognition, Stage};
pub use glance::Glance;
pub use inputs::{Inputs, machine_folder};

use crate::finding::Effect;
use crate::source::{Encoding, File, FileId, Sources};
use recognise::{Recognised, recognise};

/// Of two dialects that recognise a file equally well, the earlier has it.
const DIALECTS: &[&[Dialect]] = &[
    install_config::DIALECTS,
    agent_config::DIALECTS,
    fleet::DIALECTS,
    manifests::DIALECTS,
    mirror::DIALECTS,
    ignition::DIALECTS,
    certificates::DIALECTS,
    libvirt_network::DIALECTS,
    virtual_machines::DIALECTS,
    haproxy::DIALECTS,
    nginx::DIALECTS,
    keepalived::DIALECTS,
    bind::DIALECTS,
    dhcpd::DIALECTS,
    kea::DIALECTS,
    dnsmasq::DIALECTS,
    boot::DIALECTS,
    hosts::DIALECTS,
    ansible::DIALECTS,
    openshift_ansible::DIALECTS,
    snapshot::DIALECTS,
    host_files::DIALECTS,
    proxy_variables::DIALECTS,
];

pub fn dialects() -> impl Iterator<Item = &'static Dialect> {
    DIALECTS.iter().copied().flatten()
}

#[derive(Debug)]
pub struct Loaded {
    /// In the order of their paths.
    pub documents: Vec<Document>,
    /// Variables that templates lacked, and that `-e` could supply.
    pub missing_variables: Vec<String>,
}

/// Reads every file that some dialect recognises. `files` is in the order of its paths.
pub fn load<'a>(sources: &'a Sources, files: Vec<&'a File>, variables: &ansible::ExtraVariables) -> Loaded {
    let rendered = ansible::render_templates(sources, files, variables);
    let recognised: Vec<Recognised> = rendered.files.par_iter().map(|file| recognise(file)).collect();
    let (mut readable, mut unreadable) = (Vec::new(), Vec::new());
    for (&file, recognised) in rendered.files.iter().zip(recognised) {
        match recognised {
            Recognised::For(dialects) => readable.extend(dialects.into_iter().map(|dialect| (file, dialect))),
            Recognised::Unreadable(documents) => unreadable.extend(documents),
        }
    }

    let mut inputs = Inputs::new(sources, variables, &rendered.files, &readable);
    let mut documents = Vec::new();
    let mut included = FxHashSet::<FileId>::default();
    for stage in [Stage::Clusters, Stage::Servers, Stage::Rest] {
        let of_stage: Vec<&Dialect> = dialects().filter(|dialect| dialect.stage == stage).collect();
        let loaded: Vec<Document> = of_stage
            .into_par_iter()
            .flat_map_iter(|dialect| {
                let own = readable.iter().filter(|(file, of)| of.kind == dialect.kind && !included.contains(&file.id));
                let own: Vec<&File> = own.map(|&(file, _)| file).collect();
                if own.is_empty() { Vec::new() } else { (dialect.load)(&own, &inputs) }
            })
            .collect();
        let mut loaded = without_included(loaded);
        loaded.par_iter_mut().for_each(|document| openshift_ansible::declare(document, &inputs));
        included.extend(loaded.iter().flat_map(|document| document.included()));
        inputs.learn_domains(&loaded);
        documents.extend(loaded);
    }
    for document in &mut documents {
        saved::add_defects(sources, document);
        pasted::fold(sources, &mut document.facts.defects);
    }
    // A warning about a file that was not read must not turn finding nothing into a pass.
    if documents.is_empty() {
        unreadable.retain(|own| own.facts.defects.iter().any(|defect| defect.effect != Effect::Suspect));
    }
    // The reader of an including file has judged pasted text, but cannot have seen what was not read.
    let is_unread = |file: &File| file.unread.is_some() || file.encoding == Encoding::Binary;
    let is_news = |own: &Document| is_unread(sources.file(own.root())) || !included.contains(&own.root());
    documents.extend(unreadable.into_iter().filter(is_news));
    documents.extend(rendered.documents);
    documents.sort_by(|a, b| sources.file(a.root()).path.cmp(&sources.file(b.root()).path));
    Loaded { documents, missing_variables: rendered.missing_variables }
}

/// A file that another includes is read as part of that one. Of two that include each other,
/// the first stays.
fn without_included(documents: Vec<Document>) -> Vec<Document> {
    let mut by_size: Vec<usize> = (0..documents.len()).collect();
    by_size.sort_by_key(|&index| std::cmp::Reverse(documents[index].files.len()));
    let mut included = FxHashSet::default();
    let mut kept = vec![false; documents.len()];
    for index in by_size {
        kept[index] = !included.contains(&documents[index].root());
        if kept[index] {
            included.extend(documents[index].included());
        }
    }
    documents.into_iter().zip(kept).filter_map(|(document, kept)| kept.then_some(document)).collect()
}
