//! Files that were copied from a machine into its folder. Together they make one document.

mod connections;
mod etcd;
mod etcd_urls;
mod ifcfg;
mod keyfile;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::{Defect, Effect};
use crate::formats::head::{FileHead, Recognition, plain_name};
use crate::formats::resolv_conf;
use crate::formats::shell::{self, Syntax};
use crate::formats::sysctl::{self, Reader};
use crate::policy::system::POLICY;
use crate::site::Name;
use crate::site::machine::{Machine, Resolver, Witness};
use crate::site::system::{KernelSwitch, System};
use crate::source::folders::machine_folder;
use crate::source::{Encoding, File, Maybe, Spanned, placeholder};

pub const DIALECTS: &[Dialect] =
    &[Dialect { kind: "host-files", recognise, load, needs_line_feeds: &["resolv-conf", "ifcfg"], ..Dialect::DEFAULT }];

/// In the order in which one is chosen to stand for its machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Hostname,
    Ifcfg,
    Keyfile,
    /// Routes, and the gateway of all interfaces.
    Routing,
    ResolvConf,
    Etcd,
    Sysctl,
    Selinux,
    Unit,
    /// Read as a certificate too.
    EtcdCertificate,
}

impl Part {
    /// `path` begins at the machine's folder. A file that lies right in it goes by its name.
    fn of(path: &str) -> Option<Self> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let is_script = matches!(folder, "" | "etc/sysconfig/network-scripts");
        let is_copy = || !plain_name(name).eq_ignore_ascii_case(name);
        Some(match (folder, name) {
            ("" | "etc", "hostname") => Self::Hostname,
            ("" | "etc", "resolv.conf") => Self::ResolvConf,
            ("" | "etc", sysctl::MAIN) => Self::Sysctl,
            ("" | "etc/etcd", "etcd.conf") => Self::Etcd,
            ("etc/selinux", "config") => Self::Selinux,
            ("etc/sysconfig", "network") => Self::Routing,
            _ if is_copy() || name == "ifcfg-lo" => return None,
            _ if folder.ends_with("sysctl.d") && name.ends_with(".conf") => Self::Sysctl,
            _ if is_script && name.starts_with("ifcfg-") => Self::Ifcfg,
            _ if is_script && name.starts_with("route-") => Self::Routing,
            _ if folder.ends_with("NetworkManager/system-connections") && !name.starts_with('.') => Self::Keyfile,
            ("", _) if name.ends_with(".nmconnection") => Self::Keyfile,
            _ if folder.ends_with(".wants") && POLICY.conflicts.iter().any(|conflict| conflict.unit == name) => {
                Self::Unit
            }
            _ if etcd::is_certificate(folder, name) => Self::EtcdCertificate,
            _ => return None,
        })
    }

    fn kind(self) -> &'static str {
        match self {
            Self::Hostname => "hostname",
            Self::Ifcfg | Self::Routing => "ifcfg",
            Self::Keyfile => "networkmanager",
            Self::ResolvConf => "resolv-conf",
            Self::Etcd => "etcd",
            Self::Sysctl => "sysctl",
            Self::Selinux => "selinux",
            Self::Unit => "systemd-unit",
            Self::EtcdCertificate => "etcd-certificate",
        }
    }
}

/// The path of a file's machine folder, and what the file is there.
fn place(file: &File) -> Option<(&str, Part)> {
    let path = file.path.as_str();
    if !path.contains("etc/") && !path.contains("nodes/") {
        return None;
    }
    // A role's files and templates are for any machine.
    let machine = machine_folder(path).filter(|machine| !matches!(*machine, "files" | "templates"))?;
    let end = machine.as_ptr().addr() - path.as_ptr().addr() + machine.len();
    Some((&path[..end], Part::of(&path[end + 1..])?))
}

fn recognise(head: &FileHead<'_>) -> Recognition {
    match place(head.file) {
        None => Recognition::No,
        Some((_, Part::EtcdCertificate)) => Recognition::InPart,
        Some(_) => Recognition::Certain,
    }
}

/// The files of one machine.
struct Folder<'a> {
    path: &'a str,
    /// Never empty, and in the order of the parts.
    files: Vec<(Part, &'a File)>,
}

impl<'a> Folder<'a> {
    fn name(&self) -> &'a str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }

    fn all(&self, part: Part) -> impl Iterator<Item = &'a File> {
        self.files.iter().filter(move |(own, _)| *own == part).map(|&(_, file)| file)
    }

    fn first(&self, part: Part) -> Option<&'a File> {
        self.all(part).next()
    }
}

fn load<'a>(files: &[&'a File], inputs: &Inputs<'a>) -> Vec<Document> {
    let mut folders = BTreeMap::<&str, Vec<(Part, &File)>>::new();
    for &file in files {
        if let Some((path, part)) = place(file) {
            folders.entry(path).or_default().push((part, file));
        }
    }
    folders.values_mut().for_each(|files| files.sort_by_key(|&(part, _)| part));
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
        defects.extend(Defect::of_encoding(
            file,
            "sysctl",
            if loses_setting { Effect::Suspect } else { Effect::Ignored },
        ));
        let refused =
            settings(file).find(|value| number(value.value).is_none() && !placeholder::is_marked(value.value));
        defects.extend(refused.map(|value| {
            Defect::new(Effect::Suspect, "the kernel refuses this value of ip_forward", value.span, "written verbatim")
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

/// The variables that a file leaves set, and not empty.
struct Settings {
    values: BTreeMap<String, Maybe<String>>,
    /// Every line was an assignment.
    is_whole: bool,
}

impl Settings {
    fn read(file: &File, syntax: Syntax) -> Self {
        let variables = shell::read(file, syntax);
        let is_secret = |name: &str| {
            ["PASSWORD", "PSK", "SECRET", "TOKEN"].iter().any(|word| name.contains(word)) || name.starts_with("KEY")
        };
        variables.assignments.iter().filter(|set| is_secret(&set.name)).for_each(|set| file.mark_secret(set.text.span));
        let set = variables.in_force().into_iter().filter(|set| !set.text.value.is_empty());
        Self {
            values: set.map(|set| (set.name.clone(), set.value())).collect(),
            is_whole: variables.commands.is_empty() && variables.unclosed.is_none(),
        }
    }

    fn get(&self, name: &str) -> Option<Maybe<&str>> {
        self.values.get(name).map(|value| value.span.holding(value.value.as_deref()))
    }

    fn known(&self, name: &str) -> Option<Spanned<String>> {
        self.values.get(name)?.clone().into_known()
    }
}
