//! A zone's serial goes up with a change to a file that it includes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::proof::Candidate;
use crate::check::Workspace;
use crate::dialects;
use crate::finding::Repair;
use crate::infer::Install;
use crate::source::{FileId, Span};

/// Drops the candidates whose zone has no serial that can be raised.
pub(super) fn raise(workspace: &Workspace<'_>, installs: &[Install<'_>], candidates: &mut Vec<Candidate<'_>>) {
    let (mut heads, mut servers) = (FxHashMap::<FileId, FxHashSet<Span>>::default(), FxHashSet::default());
    let all = installs.iter().flat_map(|install| &install.site.name_servers);
    for server in all.filter(|server| servers.insert(server.span)) {
        for zone in server.zones().flat_map(|views| &views.zones) {
            for record in zone.records.iter().filter(|record| record.span.file != zone.span.file) {
                heads.entry(record.span.file).or_default().insert(zone.span);
            }
        }
    }
    let kinds: FxHashMap<FileId, &str> =
        workspace.loaded.documents.iter().flat_map(|document| document.files.iter().copied()).collect();
    let edits_for = |&zone: &Span| {
        let dialect = dialects::of_kind(kinds.get(&zone.file)?)?;
        Some((dialect.repair)(&Repair::RaiseSerial { zone }, workspace.sources.file(zone.file))?.edits)
    };
    candidates.retain_mut(|candidate| {
        let zones: FxHashSet<&Span> = candidate.files().filter_map(|file| heads.get(&file)).flatten().collect();
        let edits: Option<Vec<_>> = zones.into_iter().map(edits_for).collect();
        edits.map(|edits| candidate.edits.extend(edits.into_iter().flatten())).is_some()
    });
}
