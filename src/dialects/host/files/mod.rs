//! Files that were copied from a machine into its folder. Together they make one document.

mod connections;
mod etcd;
mod etcd_urls;
mod folder;
mod gathered;
mod ifcfg;
mod keyfile;
mod loose;
mod pasted;
mod profile;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::{Defect, Effect};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::resolv_conf;
use crate::formats::shell::Syntax;
use crate::formats::sysctl::{self, Reader};
use crate::site::Name;
use crate::site::machine::{Machine, Resolver, Witness};
use crate::site::system::{KernelSwitch, System};
use crate::source::folders::{machine_folder, machine_root};
use crate::source::{Encoding, File, Maybe, SortOn, placeholder, words};
use folder::{Folder, Part};
use settings::Settings;

pub const DIALECTS: &[Dialect] = &[
    Dialect { kind: "host-files", recognise, load, needs_line_feeds: &["resolv-conf", "ifcfg"], ..Dialect::DEFAULT },
    gathered::DIALECT,
    Dialect {
        kind: loose::KIND,
        recognise: loose::recognise,
        load: |files, _| Document::of_each(files, loose::read),
        ..Dialect::DEFAULT
    },
];

/// The path of a file's machine folder, and what the file is there.
fn place(file: &File) -> Option<(&str, Part)> {
    let path = file.path.as_str();
    if !words::holds(path, "etc/") && !words::holds(path, "nodes/") {
        return None;
    }
    // A role's files and templates are for any machine.
    machine_folder(path).filter(|machine| !matches!(*machine, "files" | "templates"))?;
    let root = machine_root(path)?;
    Some((root.trim_end_matches('/'), Part::of(&path[root.len()..])?))
}

fn recognise(head: &FileHead<'_>) -> Recognition {
    match place(head.file) {
        None => Recognition::No,
        Some((_, Part::EtcdCertificate)) => Recognition::InPart,
        Some(_) => Recognition::Certain,
    }
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let mut folders = BTreeMap::<&str, Vec<(Part, &File)>>::new();
    for &file in files {
        if let Some((path, part)) = place(file) {
            folders.entry(path).or_default().push((part, file));
        }
    }
    folders.values_mut().for_each(|files| files.sort_on(|&(part, _)| part));
    folders.into_iter().map(|(path, files)| read(&Folder { path, files }, inputs)).collect()
}

fn read<'a>(folder: &Folder<'a>, inputs: &Inputs<'a>) -> Document {
    let (part, root) = folder.files[0];
    let mut document = Document::new(root, part.kind());
    let others = folder.files[1..].iter().filter(|(part, _)| *part != Part::EtcdCertificate);
    document.files.extend(others.map(|(part, file)| (file.id, part.kind())));

    let (span, defects) = (root.first_line(), &mut document.facts.defects);
    let mut machine = Machine::new(Witness::OwnFiles, span);
    let mut system = System::new(span, folder.name());
    machine.label = Some(span.holding(system.name.clone()));
    machine.hostname = folder.first(Part::Hostname).and_then(hostname);
    // These readers get past a byte order mark, or lose only a line to it.
    for (part, program) in [(Part::Hostname, "systemd"), (Part::Etcd, "systemd"), (Part::Selinux, "SELinux")] {
        let wide = folder.first(part).filter(|file| file.encoding == Encoding::Utf16);
        defects.extend(wide.and_then(|file| Defect::of_encoding(file, program, Effect::Refused)));
    }
    connections::read(folder, &mut machine, &mut system, defects);
    if let Some(file) = folder.first(Part::ResolvConf) {
        add_resolver(file, &mut machine, &system, defects);
    }
    system.forwarding = forwarding(&folder.all(Part::Sysctl).collect::<Vec<_>>(), defects);
    system.units = folder.all(Part::Unit).map(|file| file.first_line().holding(file.name().to_owned())).collect();
    if let Some(settings) = folder.first(Part::Selinux).map(|file| Settings::read(file, Syntax::Environment)) {
        system.selinux = settings.known("SELINUX").map(|mode| mode.map(|mode| mode.to_ascii_lowercase()));
        system.selinux_policy = settings.known("SELINUXTYPE");
    }
    let settings = folder.first(Part::Etcd).map(|file| Settings::read(file, Syntax::Environment));
    defects.extend(settings.as_ref().and_then(etcd_urls::first_defect));
    pasted::add_defects(folder, defects);
    system.etcd = settings.as_ref().map(etcd::read);
    document.facts.certificate_references = etcd::references(folder, settings.as_ref(), &machine, &system, inputs);
    document.facts.machines.push(machine);
    document.facts.systems.push(system);
    document
}

fn hostname(file: &File) -> Option<Maybe<String>> {
    let name = file.text.lines().map(str::trim_ascii).find(|line| !line.is_empty() && !line.starts_with('#'))?;
    Some(file.span_of(name).holding((!placeholder::is_unknown(name)).then(|| name.to_owned())))
}

fn add_resolver(file: &File, machine: &mut Machine, system: &System, defects: &mut Vec<Defect>) {
    let read = resolv_conf::read(file);
    defects.extend(read.defects);
    let resolver = machine.resolver.get_or_insert_with(Resolver::default);
    // A cache on the machine itself asks the servers of its connections.
    let first = read.servers.first().map(|server| server.value);
    let is_remote =
        first.is_some_and(|own| own.is_none_or(|own| !own.is_loopback() && system.connection_at(own).is_none()));
    if is_remote || resolver.servers.is_empty() {
        resolver.servers = read.servers;
    }
    if !read.search.is_empty() {
        resolver.search = read.search.into_iter().map(|domain| domain.map(Name::new)).collect();
    }
}

fn forwarding(files: &[&File], defects: &mut Vec<Defect>) -> [Option<KernelSwitch>; 2] {
    const KEYS: [&str; 2] = ["net.ipv4.ip_forward", "net.ipv4.conf.all.forwarding"];
    let settings = |file| sysctl::settings(file).filter(|set| KEYS.contains(&set.key.as_str())).map(|set| set.value);
    // The kernel takes the first number, and refuses anything else.
    let number = |value: &str| value.split_ascii_whitespace().next()?.parse::<i64>().ok();
    for &file in files {
        // A byte order mark costs the first line, which may be only a comment.
        let first = file.line_at(0).text;
        let loses_setting = first.contains('=') && !first.starts_with(['#', ';']);
        let effect = if loses_setting { Effect::Suspect } else { Effect::Ignored };
        defects.extend(Defect::of_encoding(file, "sysctl", effect));
        let refused =
            settings(file).find(|value| number(value.value).is_none() && !placeholder::is_marked(value.value));
        defects.extend(refused.map(|value| {
            let message = "the kernel refuses this value of ip_forward";
            Defect::of("sysctl/invalid-value", message, value.span, "written verbatim")
                .help("Write a bare 0 or 1.")
                .naming_lookalikes(file)
        }));
    }
    [Reader::Systemd, Reader::Procps].map(|reader| {
        let applied =
            sysctl::in_order(files, reader).into_iter().flat_map(|file| settings(file).map(move |value| (file, value)));
        let (file, value) =
            applied.filter(|(_, value)| number(value.value).is_some() || placeholder::is_marked(value.value)).last()?;
        Some(KernelSwitch { is_on: value.span.holding(number(value.value)? != 0), file: file.name().to_owned() })
    })
}
