//! Kernel arguments for CoreOS, wherever they are written: menus, parameter files and scripts.

mod deletions;
mod entry;
mod lookups;
mod network;
mod script;
#[cfg(test)]
mod tests;
mod wiring;

use std::net::Ipv4Addr;

use crate::dialects::{Dialect, Document};
use crate::finding::Defect;
use crate::formats::boot_menu;
use crate::formats::head::{FileHead, Recognition};
use crate::formats::kernel_arguments::Argument;
use crate::site::boot::{BootEntry, LIVE_IGNITION_URL, Launch, System, role_named_by};
use crate::site::machine::{Machine, Witness};
use crate::site::release::{Distribution, ReleaseHint, ReleaseRange};
use crate::site::{Facts, Host, Mac};
use crate::source::File;
use entry::Draft;
pub(super) use entry::download;
use lookups::MAC_LENGTH;
pub use network::read as read_network;

pub const DIALECTS: &[Dialect] = &[
    Dialect {
        kind: "boot-menu",
        recognise: recognise_menu,
        load: |files, _| Document::of_each(files, menu),
        template_signs: &["coreos"],
        ..Dialect::DEFAULT
    },
    Dialect {
        kind: "kernel-arguments",
        recognise: recognise_parameters,
        load: |files, _| Document::of_each(files, |file| document(file, "kernel-arguments", parameters(file))),
        ..Dialect::DEFAULT
    },
    Dialect {
        kind: "install-script",
        recognise: script::recognise,
        load: |files, _| Document::of_each(files, install_script),
        ..Dialect::DEFAULT
    },
    Dialect {
        kind: "bootstrap-config",
        recognise: deletions::recognise,
        load: |files, _| Document::of_each(files, |file| document(file, "bootstrap-config", deletions::drafts(file))),
        ..Dialect::DEFAULT
    },
];

fn recognise_menu(head: &FileHead<'_>) -> Recognition {
    let is_menu = (head.contains("coreos.") || head.contains("ignition."))
        && !script::is_script(head)
        && head.lines.iter().any(|line| boot_menu::is_kernel_line(line))
        && head.mostly(70, boot_menu::is_menu_line);
    if is_menu { Recognition::Certain } else { Recognition::No }
}

fn recognise_parameters(head: &FileHead<'_>) -> Recognition {
    let is_argument = |word: &str| word.contains(['=', '.']) || word == "\\";
    let is_named = [".parm", ".param", ".prm", ".parmfile"].iter().any(|ending| head.name.ends_with(ending));
    let begins_so = ["rd.", "cio_ignore=", "coreos.", "ip="].iter().any(|start| head.first_line().starts_with(start));
    // Notes list the arguments of several machines, which must not be read as those of one.
    let is_parameters = (is_named || begins_so)
        && head.lines.iter().filter(|line| line.contains("coreos.inst.ignition_url")).count() <= 1
        && head.contains("coreos.")
        && head.mostly(100, |line| is_named || line.split_ascii_whitespace().all(is_argument));
    if is_parameters { Recognition::Likely } else { Recognition::No }
}

fn menu(file: &File) -> Option<Document> {
    let (loader, mut drafts, mut defects) = (boot_menu::loader(&file.text), Vec::new(), Vec::new());
    let loads_initrds = file.text.lines().any(boot_menu::is_initrd_line);
    for entry in boot_menu::parse(file) {
        let unloaded = loader.and_then(|loader| lookups::unloaded_initrd(file, loader, &entry, loads_initrds));
        let draft = Draft {
            loader,
            title: entry.title,
            is_default: entry.is_default,
            kernel: entry.kernel,
            initrds: entry.initrds,
            stray_line: entry.stray_line,
            pasted: entry.pasted,
            is_partial: entry.is_partial,
            is_self_contained: entry.is_self_contained,
            ..Draft::new(Launch::Kernel, entry.arguments.into_iter().map(Argument::new).collect())
        };
        if draft.is_coreos() {
            // Other systems use Ignition too, and have other kernels.
            defects.extend(unloaded.filter(|_| draft.arguments.iter().any(|it| it.key.starts_with("coreos."))));
            drafts.push(draft);
        }
    }
    let mut document = document(file, "boot-menu", drafts)?;
    defects.extend(lookups::unmatched_macs(file).chain(lookups::unsought_name(file)));
    document.facts.defects.extend(defects.into_iter().map(Defect::merging));
    Some(document)
}

fn parameters(file: &File) -> Vec<Draft<'_>> {
    let arguments = file.text.lines().flat_map(boot_menu::line_words).map(Argument::new).collect();
    Some(Draft::new(Launch::Kernel, arguments)).into_iter().filter(Draft::is_coreos).collect()
}

fn install_script(file: &File) -> Option<Document> {
    const KIND: &str = "install-script";
    script::drafts(file).map(|drafts| document(file, KIND, drafts)).unwrap_or_else(|defect| {
        let mut document = Document::new(file, KIND);
        document.facts.defects.push(defect);
        Some(document)
    })
}

fn document(file: &File, kind: &'static str, drafts: Vec<Draft<'_>>) -> Option<Document> {
    let mut document = Document::new(file, kind);
    let facts = &mut document.facts;
    let mut machines = Vec::new();
    for draft in &drafts {
        let entry = draft.entry(file);
        facts.defects.extend(draft.stray_line.map(|line| stray(file, line)));
        facts.defects.extend(draft.pasted.map(|word| pasted(file, word)));
        machines.push(machine(file, draft, &entry, &mut facts.defects));
        facts.boot_entries.push(entry);
    }
    keep_machines(file, &drafts, machines, facts);
    facts.release_hints.extend(release_hint(&facts.boot_entries));
    (!drafts.is_empty()).then_some(document)
}

fn stray(file: &File, line: &str) -> Defect {
    let message = "these kernel arguments stand on a line of their own, so the kernel never gets them";
    Defect::of("boot-menu/detached-arguments", message, file.span_of(line), "not joined to the line before").help(
        "Put all arguments on one line. GRUB and iPXE also join lines that end in a backslash; PXELINUX does not.",
    )
}

fn pasted(file: &File, word: &str) -> Defect {
    let message = "the boot loader does not read this line as it looks";
    Defect::of("boot-menu/pasted-character", message, file.span_of(word), "here").naming_lookalikes(file)
}

/// What the entry would make of a machine that boots it.
fn machine(file: &File, draft: &Draft<'_>, entry: &BootEntry, defects: &mut Vec<Defect>) -> Machine {
    let mut machine = Machine::new(Witness::BootEntry, entry.span);
    let live = || {
        entry
            .argument(LIVE_IGNITION_URL)
            .and_then(|url| Some(url.span.holding(role_named_by(url.value.rsplit('/').next()?)?)))
    };
    machine.roles.extend(entry.role().or_else(live));
    machine
        .macs
        .extend(draft.macs.iter().filter_map(|text| Some(file.span_of(text).holding(text.parse::<Mac>().ok()?))));
    network::read(file, &draft.arguments, entry.complete, &mut machine, defects);
    // An Ignition file made for one machine may well set its name.
    let is_stock = |name: &str| matches!(name, "bootstrap.ign" | "master.ign" | "worker.ign");
    if !entry.complete
        || (entry.is_live_node() && !entry.installs())
        || entry.ignition_file.as_ref().is_some_and(|name| !is_stock(&name.value))
    {
        machine.hostname.get_or_insert(entry.span.holding(None));
    }
    machine
}

/// Keeps the machines that are real: that of a file named after one, and those with a static address.
fn keep_machines(file: &File, drafts: &[Draft<'_>], mut machines: Vec<Machine>, facts: &mut Facts) {
    let address = |machine: &Machine| machine.addresses().next().map(|address| address.value.ip());
    let (mac, named_address) = addressee(file.name());
    let is_for_one = (mac.is_some() || named_address.is_some())
        && machines.windows(2).all(|pair| address(&pair[0]) == address(&pair[1]));
    if is_for_one && !machines.is_empty() {
        let default = drafts.iter().position(|draft| draft.is_default);
        let role = |machine: &Machine| machine.roles.first().map(|role| role.value);
        let is_undecided = default.is_none() && machines.windows(2).any(|pair| role(&pair[0]) != role(&pair[1]));
        let mut machine = machines.swap_remove(default.unwrap_or(0));
        if is_undecided {
            machine.roles.clear();
        }
        machine.macs.extend(mac.map(|mac| machine.span.holding(mac)));
        machine.reached_as = named_address.map(|address| machine.span.holding(Host::Address(address.into())));
        facts.boot_entries.iter_mut().for_each(|entry| entry.machine = Some(machine.span));
        facts.machines.push(machine);
        return;
    }
    for (mut machine, entry) in machines.into_iter().zip(&mut facts.boot_entries) {
        // An entry that installs nothing and names no role may be a rescue system, or another server.
        let is_install = entry.ignition_file.is_some()
            || entry.installs()
            || entry.is_live_node()
            || matches!(entry.launch, Launch::Addition);
        if address(&machine).is_some() && is_install {
            // A lone entry is often just called "install".
            if drafts.len() > 1 && machine.hostname.as_ref().is_none_or(|name| name.value.is_none()) {
                machine.label = entry.title.clone().map(|title| entry.span.holding(title));
            }
            entry.machine = Some(machine.span);
            facts.machines.push(machine);
        }
    }
}

/// The machine that a boot loader serves a file of this name to: `01-<mac>`, `grub.cfg-C0A8000B`.
fn addressee(name: &str) -> (Option<Mac>, Option<Ipv4Addr>) {
    let name = name.trim_start_matches("grub.cfg-").trim_end_matches(".ipxe");
    let mac = name.get(name.len().saturating_sub(MAC_LENGTH)..).and_then(|tail| tail.parse::<Mac>().ok());
    let is_hex = name.len() == 8 && name.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F'));
    let address = u32::from_str_radix(name, 16).ok().filter(|_| is_hex).map(Ipv4Addr::from_bits);
    (mac.filter(|mac| !mac.is_blank()), address)
}

/// No release boots an image that is newer than itself, and only OKD boots anything but RHCOS.
fn release_hint(entries: &[BootEntry]) -> Option<ReleaseHint> {
    let of_nodes = entries.iter().filter(|entry| entry.role().is_some());
    let images: Vec<_> = of_nodes.map(|entry| entry.images.first()).collect::<Option<_>>()?;
    let oldest = images.iter().min_by_key(|image| image.value.release())?;
    let range = if images.iter().all(|image| image.value.system != System::Rhcos) {
        ReleaseRange { distribution: Some(Distribution::Okd), ..ReleaseRange::ALL }
    } else {
        ReleaseRange { first: oldest.value.release()?, ..ReleaseRange::ALL }
    };
    Some(ReleaseHint { span: oldest.span, range, named: None, evidence: format!("the boot image {}", oldest.value) })
}
