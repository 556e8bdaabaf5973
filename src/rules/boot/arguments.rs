//! Kernel arguments and install commands.

use crate::infer::Install;
use crate::policy::boot::BOOT;
use crate::policy::releases::Holds;
use crate::site::boot::{Argument, BootEntry, Download};
use crate::source::{Span, placeholder, spelling};

/// The entries that start an install, and whose arguments are all known.
pub fn installing<'a>(install: &Install<'a>) -> impl Iterator<Item = &'a BootEntry> {
    install.site.boot_entries.iter().copied().filter(|entry| entry.installs() && entry.complete)
}

/// What the cluster's machines fetch at their first boot.
pub fn downloads<'a>(install: &Install<'a>) -> impl Iterator<Item = &'a Download> {
    let entries = install.site.boot_entries.iter().filter(|entry| entry.is_for_a_node());
    let configs = install.site.ignition_configs.iter().flat_map(|config| &config.downloads);
    entries.flat_map(|entry| &entry.downloads).chain(configs)
}

/// Where an argument would be added.
pub fn arguments_span(entry: &BootEntry) -> Span {
    entry.arguments.first().map_or(entry.span, |first| first.span)
}

pub fn is_unknown(argument: &Argument) -> bool {
    argument.key.starts_with("coreos.")
        && !BOOT.arguments.contains(&argument.key)
        && !placeholder::is_marked(&argument.key)
}

/// The key that an unknown one is a typo for, perhaps under the wrong prefix.
pub fn meant(argument: &Argument) -> Option<&'static str> {
    let keys = || BOOT.arguments.iter().map(String::as_str);
    let last_part = |key| str::rsplit(key, '.').next();
    keys().find(|key| last_part(key) == last_part(&argument.key)).or_else(|| spelling::nearest(&argument.key, keys()))
}

/// Whether the entry has neither this argument nor a typo for it, which is a finding of its own.
pub fn lacks(entry: &BootEntry, key: &str) -> bool {
    entry.argument(key).is_none_or(|argument| argument.value.is_empty())
        && !entry.arguments.iter().any(|argument| is_unknown(argument) && meant(argument) == Some(key))
}

/// Whether the entry starts a live system, going by its image before the release.
pub fn is_live(install: &Install<'_>, entry: &BootEntry) -> Holds {
    match entry.images.first().and_then(|image| image.value.release()) {
        Some(release) if BOOT.live_installer.contains(release) => Holds::Always,
        Some(_) => Holds::Never,
        None => install.is_release(BOOT.live_installer),
    }
}
