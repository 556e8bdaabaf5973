//! From the words of one entry to what it installs and fetches.

use crate::formats::kernel_arguments::{Argument, is_unresolved, unquoted};
use crate::formats::url::Url;
use crate::site::Host;
use crate::site::boot::{
    self, BootEntry, Download, IGNITION_URL, IMAGE_URL, Image, LIVE_IGNITION_URL, Launch, Loader, ROOTFS_URL,
};
use crate::source::{File, Span};

/// An entry as it is written. Every text is a slice of the file.
pub(super) struct Draft<'a> {
    pub launch: Launch,
    pub loader: Option<Loader>,
    pub title: Option<&'a str>,
    pub is_default: bool,
    pub kernel: Option<&'a str>,
    pub initrds: Vec<&'a str>,
    pub arguments: Vec<Argument<'a>>,
    pub deleted_arguments: Vec<&'a str>,
    /// An Ignition file that is given as a path, not as a URL.
    pub ignition_path: Option<&'a str>,
    pub macs: Vec<&'a str>,
    pub stray_line: Option<&'a str>,
    pub pasted: Option<&'a str>,
    pub is_partial: bool,
    pub is_self_contained: bool,
}

impl<'a> Draft<'a> {
    pub fn new(launch: Launch, arguments: Vec<Argument<'a>>) -> Self {
        Self {
            launch,
            loader: None,
            title: None,
            is_default: false,
            kernel: None,
            initrds: Vec::new(),
            arguments,
            deleted_arguments: Vec::new(),
            ignition_path: None,
            macs: Vec::new(),
            stray_line: None,
            pasted: None,
            is_partial: false,
            is_self_contained: false,
        }
    }

    pub fn is_coreos(&self) -> bool {
        self.arguments.iter().any(|argument| is_of_coreos(argument.key))
    }

    fn value(&self, key: &str) -> Option<&'a str> {
        self.arguments.iter().rev().find(|argument| argument.key == key).map(|argument| argument.value)
    }

    /// A file of another name may be a further boot loader, or have its initrd built in.
    fn bare_kernel(&self) -> Option<&'a str> {
        let names_initrd = |argument: &Argument<'_>| argument.key.to_ascii_lowercase().contains("initrd");
        let is_bare = self.is_self_contained && self.initrds.is_empty() && !self.arguments.iter().any(names_initrd);
        self.kernel.filter(|path| is_bare && ["kernel", "vmlinuz"].iter().any(|word| file_name(path).contains(word)))
    }

    pub fn entry(&self, file: &File) -> BootEntry {
        // Where a command loads the initrds, `initrd=` only repeats their names.
        let listed = self.arguments.iter().filter(|argument| argument.key == "initrd" && self.initrds.is_empty());
        let initrds: Vec<&str> =
            listed.flat_map(|argument| argument.value.split(',')).chain(self.initrds.iter().copied()).collect();
        let images = || {
            let system = [self.value(IMAGE_URL), self.value(ROOTFS_URL), self.kernel];
            system.into_iter().flatten().chain(initrds.iter().copied())
        };
        let ignition = self.value(IGNITION_URL).or(self.ignition_path);
        let urls = ignition.into_iter().chain(self.value(LIVE_IGNITION_URL)).chain(images());
        let kept = self.arguments.iter().filter(|argument| is_of_coreos(argument.key) || argument.key == "rd.neednet");
        let is_manual = |argument: &&Argument<'_>| match argument.key {
            "ip" => argument.value.starts_with(|c: char| c.is_ascii_digit() || c == '['),
            key => matches!(key, "bond" | "vlan" | "team"),
        };
        let head = self.title.or(self.kernel).or(self.arguments.first().map(|argument| argument.text));
        // Only PXELINUX itself fetches what `initrd=` names.
        let fetched = if self.loader == Some(Loader::Pxelinux) { &initrds } else { &self.initrds };
        let scheme = |path: &&str| Some(file.span_of(path).holding(scheme(path)?.to_ascii_lowercase()));
        BootEntry {
            span: head.map_or_else(|| file.first_line(), |head| file.span_of(head)),
            title: self.title.map(str::to_owned),
            launch: self.launch,
            arguments: kept
                .map(|argument| boot::Argument {
                    span: file.span_of(argument.text),
                    key: argument.key.to_owned(),
                    value: argument.value.to_owned(),
                })
                .collect(),
            complete: !self.is_partial && !self.arguments.iter().any(Argument::is_unknown),
            manual_network: self.arguments.iter().find(is_manual).map(|argument| file.span_of(argument.text)),
            bare_kernel: self.bare_kernel().map(|path| file.span_of(path)),
            loader: self.loader,
            schemes: self.kernel.iter().chain(fetched).filter_map(scheme).collect(),
            names_initrd: self.value("initrd").is_some(),
            deleted_arguments: self
                .deleted_arguments
                .iter()
                .map(|it| file.span_of(it).holding((*it).to_owned()))
                .collect(),
            downloads: urls.filter_map(|url| download(file.span_of(url), url)).collect(),
            images: images().filter_map(|path| Some(file.span_of(path).holding(Image::named_by(path)?))).collect(),
            initrds: initrds.iter().map(|name| file.span_of(name).holding((*name).to_owned())).collect(),
            ignition_file: ignition.map(|url| file.span_of(url).holding(file_name(url).to_owned())),
            machine: None,
        }
    }
}

fn scheme(path: &str) -> Option<&str> {
    Url::standard(unquoted(path)).scheme.filter(|scheme| scheme.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

fn is_of_coreos(key: &str) -> bool {
    key.starts_with("coreos.") || key.starts_with("ignition.")
}

/// None unless `url` is a URL whose host is known.
pub fn download(span: Span, url: &str) -> Option<Download> {
    let parts = Url::standard(url);
    if parts.authority.is_empty() || is_unresolved(parts.authority) {
        return None;
    }
    let port = match parts.scheme? {
        "http" | "https" => parts.port_or_default(),
        "tftp" | "ftp" => None,
        _ => return None,
    };
    Some(Download { span, host: Host::new(parts.host()), port, file: file_name(url).to_owned() })
}

/// The query is left out, since it may hold a token.
fn file_name(url: &str) -> &str {
    let path = url.split('?').next().unwrap_or(url);
    path.rsplit('/').next().unwrap_or(path)
}
