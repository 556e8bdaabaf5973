//! What the first boot reads.

mod arguments;
#[cfg(test)]
mod fixtures;
mod folder;
mod known_bad_pair;
mod manifests;
mod mirror;
mod time;

use crate::finding::Finding;
use crate::rules::Rule;
use crate::rules::grouped::grouped;
use crate::source::Span;

pub const RULES: &[Rule] = &[
    arguments::unknown_argument::RULE,
    arguments::no_install_device::RULE,
    arguments::no_ignition_url::RULE,
    arguments::no_rootfs::RULE,
    arguments::image_url::RULE,
    arguments::no_neednet::RULE,
    arguments::installer_options::RULE,
    arguments::unresolved_host::RULE,
    arguments::port_taken::RULE,
    arguments::wrong_role::RULE,
    arguments::wrong_image::RULE,
    folder::stale_ignition::RULE,
    folder::mixed_runs::RULE,
    folder::other_cluster::RULE,
    folder::pointer_url::RULE,
    folder::leftover_state::RULE,
    folder::wrong_spec::RULE,
    manifests::no_pool::RULE,
    manifests::spec::RULE,
    manifests::repeated::RULE,
    manifests::untranslated::RULE,
    mirror::incomplete::RULE,
    mirror::unused::RULE,
    mirror::path::RULE,
    mirror::content::RULE,
    mirror::unsigned::RULE,
    time::no_source::RULE,
    time::unresolved::RULE,
    known_bad_pair::RULE,
];

/// Makes one finding of those that say the same, as the entries of a menu tend to.
pub(in crate::rules) fn merged(findings: impl IntoIterator<Item = Finding>) -> impl Iterator<Item = Finding> {
    let groups = grouped(findings.into_iter().map(|finding| ((finding.severity, finding.message.clone()), finding)));
    groups.into_values().filter_map(|group| {
        let mut group = group.into_iter();
        Some(group.next()?.labels(likewise(group.map(|other| other.labels[0].span))))
    })
}

/// Labels for further places with the same fault.
pub(in crate::rules) fn likewise(spans: impl IntoIterator<Item = Span>) -> impl Iterator<Item = (Span, &'static str)> {
    spans.into_iter().map(|span| (span, "and here"))
}
