//! The files in one machine's folder, and what each of them is.

use crate::formats::head::plain_name;
use crate::formats::sysctl;
use crate::policy::system::POLICY;
use crate::source::File;

/// Followed by a host's name. The playbook issues a certificate only if none is here.
pub(super) const ETCD_CACHE: &str = "etc/etcd/generated_certs/etcd-";
pub(super) const MASTERS_CLIENT: &str = "master.etcd-client.crt";

/// In the order in which one is chosen to stand for its machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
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
    pub fn of(path: &str) -> Option<Self> {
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
            _ if is_etcd_certificate(folder, name) => Self::EtcdCertificate,
            _ => return None,
        })
    }

    pub fn kind(self) -> &'static str {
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

/// The files of one machine.
pub(super) struct Folder<'a> {
    pub path: &'a str,
    /// Never empty, and in the order of the parts.
    pub files: Vec<(Part, &'a File)>,
}

impl<'a> Folder<'a> {
    pub fn name(&self) -> &'a str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }

    pub fn all(&self, part: Part) -> impl Iterator<Item = &'a File> {
        self.files.iter().filter(move |(own, _)| *own == part).map(|&(_, file)| file)
    }

    pub fn first(&self, part: Part) -> Option<&'a File> {
        self.all(part).next()
    }
}

fn is_etcd_certificate(folder: &str, name: &str) -> bool {
    match name {
        "server.crt" | "peer.crt" => folder == "etc/etcd" || folder.starts_with(ETCD_CACHE),
        _ => name == MASTERS_CLIENT && folder == "etc/origin/master",
    }
}
