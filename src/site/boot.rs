//! What a machine is told at its first boot.

use std::fmt::{self, Display};

use super::Host;
use super::cluster::Role;
use super::release::Version;
pub use crate::formats::boot_menu::Loader;
use crate::source::{Span, Spanned};

pub const INSTALL_DEVICE: &str = "coreos.inst.install_dev";
pub const IGNITION_URL: &str = "coreos.inst.ignition_url";
pub const IMAGE_URL: &str = "coreos.inst.image_url";
pub const ROOTFS_URL: &str = "coreos.live.rootfs_url";
pub const LIVE_IGNITION_URL: &str = "ignition.config.url";

/// One way to start CoreOS: a menu entry, a parameter file or a command.
#[derive(Clone, Debug)]
pub struct BootEntry {
    /// Its title, or else its first word.
    pub span: Span,
    pub title: Option<String>,
    pub launch: Launch,
    /// The arguments of CoreOS and Ignition, and `rd.neednet`.
    pub arguments: Vec<Argument>,
    /// No variable or stand-in could add an argument.
    pub complete: bool,
    /// The first argument that sets the network up by hand.
    pub manual_network: Option<Span>,
    /// Empty if the entry does not show them.
    pub initrds: Vec<Spanned<String>>,
    /// The kernel, if it is provably started without any initrd.
    pub bare_kernel: Option<Span>,
    /// None unless it is an entry of a menu whose words show whose it is.
    pub loader: Option<Loader>,
    /// The kernel and the initrds that the loader is to fetch by a URL, each with its scheme.
    pub schemes: Vec<Spanned<String>>,
    /// It tells the kernel which initrd to read, as iPXE needs on UEFI.
    pub names_initrd: bool,
    /// Arguments that it takes off the installed system's command line.
    pub deleted_arguments: Vec<Spanned<String>>,
    pub downloads: Vec<Download>,
    /// The systems that its files are named after. The first is the one that is installed.
    pub images: Vec<Spanned<Image>>,
    /// The last part of the path of the installed system's Ignition file.
    pub ignition_file: Option<Spanned<String>>,
    /// The span of the [`super::machine::Machine`] that it is for, if it is for one.
    pub machine: Option<Span>,
}

#[derive(Clone, Copy, Debug)]
pub enum Launch {
    /// Kernel arguments start the installer.
    Kernel,
    /// `coreos-installer install`, run in a live system.
    Command {
        /// A URL of plain HTTP, with neither a hash nor leave to do without.
        unverified_ignition: Option<Span>,
        /// A change to the live system's network that is not copied to the disk.
        uncopied_network: Option<Span>,
    },
    /// Arguments that are added to an image which has others.
    Addition,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub span: Span,
    pub key: String,
    pub value: String,
}

/// A file that is fetched from a known host.
#[derive(Clone, Debug)]
pub struct Download {
    pub span: Span,
    pub host: Host,
    /// None for other protocols than HTTP and HTTPS.
    pub port: Option<u16>,
    /// The last part of the path.
    pub file: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub system: System,
    /// As the file's name gives it: `4.14.3`, `39.20240210.3.0`. May be empty.
    pub build: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum System {
    Rhcos,
    Fcos,
    Scos,
}

impl BootEntry {
    /// The last argument with this key, which is the one that counts.
    pub fn argument(&self, key: &str) -> Option<&Argument> {
        self.arguments.iter().rev().find(|argument| argument.key == key)
    }

    /// Whether its kernel arguments ask for an install, rather than a live system.
    pub fn installs(&self) -> bool {
        matches!(self.launch, Launch::Kernel)
            && self.arguments.iter().any(|argument| argument.key.starts_with("coreos.inst"))
    }

    /// Whether it starts the live system with the Ignition file of a node, as a single node or an agent does.
    pub fn is_live_node(&self) -> bool {
        let file = self.argument(LIVE_IGNITION_URL).and_then(|url| url.value.rsplit('/').next());
        file.is_some_and(|file| {
            role_named_by(file).is_some() || ["sno", "iso", "agent"].iter().any(|word| file.contains(word))
        })
    }

    /// The role that its Ignition file is named after.
    pub fn role(&self) -> Option<Spanned<Role>> {
        let file = self.ignition_file.as_ref()?;
        Some(file.span.holding(role_named_by(&file.value)?))
    }

    /// Whether anything ties it to a cluster; a menu may also install plain CoreOS.
    pub fn is_for_a_node(&self) -> bool {
        self.machine.is_some() || self.role().is_some() || self.title.as_deref().and_then(role_named_by).is_some()
    }
}

/// The one role that the name of an Ignition file or of a menu entry speaks of.
pub fn role_named_by(name: &str) -> Option<Role> {
    const WORDS: [(&str, Role); 8] = [
        ("bootstrap", Role::Bootstrap),
        ("master", Role::ControlPlane),
        ("control-plane", Role::ControlPlane),
        ("controlplane", Role::ControlPlane),
        ("control plane", Role::ControlPlane),
        ("arbiter", Role::Arbiter),
        ("worker", Role::Worker),
        ("compute", Role::Worker),
    ];
    let name = name.to_ascii_lowercase();
    if name.contains("bootstrap-in-place") {
        return Some(Role::ControlPlane);
    }
    let mut roles = WORDS.iter().filter(|(word, _)| name.contains(word)).map(|&(_, role)| role);
    roles.next().filter(|&first| roles.all(|role| role == first))
}

impl Image {
    /// From a path or URL such as `images/rhcos-4.14.3-x86_64-live-kernel`.
    pub fn named_by(path: &str) -> Option<Self> {
        const NAMES: [(&str, System); 4] =
            [("rhcos", System::Rhcos), ("fedora-coreos", System::Fcos), ("fcos", System::Fcos), ("scos", System::Scos)];
        let name = path.rsplit('/').next()?;
        let (rest, system) = NAMES.iter().find_map(|&(start, system)| Some((name.strip_prefix(start)?, system)))?;
        let rest = rest.trim_start_matches(['-', '_']);
        let build = rest.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
        Some(Self { system, build: build.trim_matches('.').to_owned() })
    }

    /// The first number of the build: for Fedora CoreOS, its Fedora release.
    pub fn major(&self) -> Option<u16> {
        self.build.split('.').next()?.parse().ok()
    }

    /// The OpenShift release that an RHCOS image was built for: `4.14.3` and `414.92.2023` are 4.14.
    pub fn release(&self) -> Option<Version> {
        let mut numbers = self.build.split('.');
        let minor = numbers.next()?.strip_prefix('4').filter(|_| self.system == System::Rhcos)?;
        let minor = if minor.is_empty() { numbers.next()? } else { minor };
        Some(Version { major: 4, minor: minor.parse().ok()? })
    }
}

impl Display for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Rhcos => "RHCOS",
            Self::Fcos => "Fedora CoreOS",
            Self::Scos => "CentOS Stream CoreOS",
        })
    }
}

impl Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.system, if self.build.is_empty() { "" } else { " " }, self.build)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_is_known_by_its_file_name_alone() {
        let release = |path| Image::named_by(path).unwrap().release().map(|version| version.to_string());
        assert_eq!(release("http://w/rhcos-4.14.3-x86_64-live-kernel").unwrap(), "4.14");
        assert_eq!(release("rhcos-410.84.202201251210-0-live-rootfs.img").unwrap(), "4.10");
        assert_eq!(release("rhcos-9.6.20250523-0-live-kernel"), None);
        assert_eq!(release("fedora-coreos-42.20250623.3.1-live-kernel"), None);
        assert_eq!(Image::named_by("rhcos/kernel"), None);
    }

    #[test]
    fn a_name_with_two_roles_gives_none() {
        assert_eq!(role_named_by("append-bootstrap.ign"), Some(Role::Bootstrap));
        assert_eq!(role_named_by("bootstrap-in-place-for-live-iso.ign"), Some(Role::ControlPlane));
        assert_eq!(role_named_by("Master or worker"), None);
    }
}
