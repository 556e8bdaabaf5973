//! What oc-mirror reads, and the lists of mirrors that it writes.

mod image_set;
mod refusals;

use super::kubernetes;
use crate::dialects::{Dialect, Document};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::yaml::Node;
use crate::site::cluster::Mirror;
use crate::site::mirror::MirrorSet;
use crate::site::release::Release;
use crate::source::File;

/// Each kind, with the key of its list if that is used for pulls by digest, as a release's are.
const LISTS: [(&str, Option<&str>); 3] = [
    ("ImageDigestMirrorSet", Some("spec.imageDigestMirrors")),
    ("ImageContentSourcePolicy", Some("spec.repositoryDigestMirrors")),
    ("ImageTagMirrorSet", None),
];

pub const DIALECTS: &[Dialect] = &[
    Dialect {
        kind: image_set::KIND,
        recognise: image_set::recognise,
        load: |files, _| Document::of_each(files, |file| Some(image_set::read(file))),
        ..Dialect::DEFAULT
    },
    Dialect {
        kind: "mirror-set",
        recognise,
        load: |files, _| Document::of_each(files, |file| Some(read(file))),
        ..Dialect::DEFAULT
    },
];

const KINDS: [kubernetes::Known; 3] =
    [(LISTS[0].0, "config.openshift.io"), (LISTS[1].0, "operator.openshift.io"), (LISTS[2].0, "config.openshift.io")];

fn recognise(head: &FileHead<'_>) -> Recognition {
    let is_list =
        kubernetes::may_hold(head, ["Mirror", "ImageContentSourcePolicy"]) && kubernetes::declares(head.file, &KINDS);
    if is_list { Recognition::InPart } else { Recognition::No }
}

fn read(file: &File) -> Document {
    let mut document = Document::new(file, "mirror-set");
    let owned = |node: &Node| node.text().map(|text| text.map(str::to_owned));
    for resource in kubernetes::parse(file, &KINDS, &mut document.facts.defects) {
        let Some((_, key)) = LISTS.iter().find(|(kind, _)| *kind == kubernetes::kind(&resource)) else { continue };
        let entries = key.map_or(&[][..], |key| resource.list_at(key)).iter();
        let mirror = |entry: &Node| {
            Some(Mirror {
                source: owned(entry.get("source")?),
                mirrors: entry.list_at("mirrors").iter().map(owned).collect(),
            })
        };
        let written_by = resource
            .at("metadata.annotations.oc-mirror_version")
            .and_then(|version| version.parsed::<Release>().into_known());
        document.facts.mirror_sets.push(MirrorSet {
            mirrors: entries.filter_map(mirror).collect(),
            written_by: written_by.map(|release| release.map(|release| release.version)),
        });
    }
    document
}
