//! The mirror registry of a disconnected site.

use crate::infer::Install;
use crate::policy::boot::{BOOT, Payload};
use crate::site::mirror::locations;
use crate::source::Spanned;

/// Where the cluster pulls its release from. At least one of the two lists has an entry.
pub struct Mirrored {
    pub payload: &'static Payload,
    pub release: Vec<Spanned<String>>,
    pub components: Vec<Spanned<String>>,
}

/// None if the cluster mirrors no release, or if the list holds a placeholder.
pub fn mirrored(install: &Install<'_>) -> Option<Mirrored> {
    let mirrors = &install.cluster.filter(|cluster| !cluster.mirrors.is_empty())?.mirrors;
    let payloads = BOOT.mirror.payloads.iter().filter(|payload| install.is_release(payload.releases).ever());
    let candidates = payloads.filter_map(|payload| {
        let (release, components) = (locations(mirrors, &payload.release)?, locations(mirrors, &payload.components)?);
        (release.len() + components.len() > 0).then_some(Mirrored { payload, release, components })
    });
    candidates.min_by_key(|mirrored| mirrored.release.is_empty() || mirrored.components.is_empty())
}
