//! The tag of openshift-ansible that a repository pins, which decides the checks that it makes.

use crate::dialects::Inputs;
use crate::site::release::{Release, ReleaseHint, ReleaseRange};
use crate::source::File;

const FILES: [&str; 7] = [
    "requirements.yml",
    "requirements.yaml",
    "ansible-role-requirements.yml",
    "Makefile",
    "Dockerfile",
    "Containerfile",
    "Vagrantfile",
];

/// A tag such as `openshift-ansible-3.11.90-1`, of the release that the inventory names.
pub(super) fn of_installer(release: Release, inventory: &File, inputs: &Inputs<'_>) -> Option<ReleaseHint> {
    let tag = format!("openshift-ansible-{}.", release.version);
    FILES.iter().filter_map(|name| inputs.find(name, inventory)).find_map(|file| {
        file.text.lines().find_map(|line| {
            let (_, rest) = line.split('#').next()?.split_once(&tag)?;
            let patch = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
            Some(ReleaseHint {
                span: file.span_of(line.trim()),
                range: ReleaseRange::only(release.version),
                named: Some(Release { patch: Some(patch), ..release }),
                evidence: "the tag of openshift-ansible".to_owned(),
            })
        })
    })
}
