//! A look at the machine that preshift runs on. It only reads files, and needs no privileges.

mod firewall;
mod links;
mod root;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::expand::Variables;
use crate::formats::url::Url;
use crate::load;
use crate::policy::system::POLICY;
use crate::site::Site;
use crate::site::proxy::{self, ProxyScope};
use crate::site::system::snapshot::{Configured, Cpu, Kvm, Purpose, Snapshot, VERSION};
use crate::source::{Error, Sources, sorted};
use root::Root;

/// Read as if they had been copied from the machine, as is everything right in the folders.
const FILES: [&str; 6] =
    ["etc/environment", "etc/hostname", "etc/profile", "etc/resolv.conf", "etc/sysconfig/network", "etc/sysctl.conf"];
const FOLDERS: [&str; 7] = [
    "etc/NetworkManager/system-connections",
    "etc/profile.d",
    "etc/sysconfig/network-scripts",
    "etc/sysctl.d",
    "run/sysctl.d",
    "usr/lib/sysctl.d",
    "usr/local/lib/sysctl.d",
];

pub fn snapshot(folder: &Path, role: Purpose) -> Result<Snapshot, Error> {
    let root = Root(folder);
    if !["proc", "sys", "etc"].iter().any(|folder| root.has(folder)) {
        return Err(
            format!("{} is not the root of a Linux system: it has no proc, sys or etc", folder.display()).into()
        );
    }
    let sources = Sources::default();
    let mut paths: BTreeSet<String> = FILES.map(str::to_owned).into();
    for folder in FOLDERS {
        paths.extend(root.list(folder).into_iter().flatten().map(|name| format!("{folder}/{name}")));
    }
    let files =
        paths.iter().filter_map(|path| Some(sources.add(format!("nodes/this/{path}"), root.bytes(path)?))).collect();
    let loaded = load::load(&sources, files, &Variables::default(), &Default::default());
    let mut configured = Site::default();
    loaded.documents.iter().for_each(|document| configured.add(&document.facts));

    let (machine, system) = (configured.machines.first(), configured.systems.first().copied());
    let resolver = machine.and_then(|machine| machine.resolver.clone()).unwrap_or_default();
    let [ip_forward_at_boot, ip_forward_on_reload] = [0, 1].map(|when| {
        let switch = system?.forwarding[when].as_ref()?;
        Some(Configured { value: switch.is_on.value, file: switch.file.clone() })
    });
    let daemons = daemons(&root);
    let stores = if role == Purpose::Hypervisor { &["var/lib/libvirt/images", "var"][..] } else { &["var"] };
    Ok(Snapshot {
        preshift_snapshot: VERSION,
        role,
        hostname: root.line("proc/sys/kernel/hostname").or_else(|| machine?.hostname.clone()?.value),
        cpu: cpu(&root),
        kvm: root.has("sys/module").then(|| Kvm {
            loaded: root.has("sys/module/kvm") || root.has("sys/class/misc/kvm"),
            nested: ["intel", "amd"]
                .iter()
                .find_map(|maker| root.switch(&format!("sys/module/kvm_{maker}/parameters/nested"))),
        }),
        memory_bytes: memory(&root),
        free_bytes: stores.iter().find_map(|folder| root.free_bytes(folder)),
        interfaces: links::read(&root, system),
        name_servers: resolver.servers.iter().filter_map(|server| server.value).collect(),
        search_domains: resolver.search.iter().map(|domain| domain.value.to_string()).collect(),
        ip_forward: root.switch("proc/sys/net/ipv4/ip_forward"),
        ip_forward_at_boot,
        ip_forward_on_reload,
        proxy_variables: proxy_variables(&root, &configured),
        // A kernel without the switch has no such mode.
        fips: root.switch("proc/sys/crypto/fips_enabled").or(root.has("proc/sys/kernel/ostype").then_some(false)),
        selinux: selinux(&root).map(str::to_owned),
        haproxy_connect_any: root.switch("sys/fs/selinux/booleans/haproxy_connect_any"),
        firewall: firewall::read(&root, daemons.as_deref().unwrap_or_default()),
        daemons,
        enabled_units: POLICY
            .conflicts
            .iter()
            .map(|conflict| conflict.unit.clone())
            .filter(|unit| root.enables(unit))
            .collect(),
        listening_tcp_ports: links::listening_ports(&root),
    })
}

/// The values of a key in a file of `key: value` lines.
fn fields<'t>(text: &'t str, key: &'t str) -> impl Iterator<Item = &'t str> {
    text.lines()
        .filter_map(|line| line.split_once(':'))
        .filter(move |(own, _)| own.trim() == key)
        .map(|(_, value)| value.trim())
}

fn cpu(root: &Root<'_>) -> Option<Cpu> {
    let text = root.text("proc/cpuinfo")?;
    let (count, flags) = (fields(&text, "processor").count() as u64, fields(&text, "flags").next().map(str::to_owned));
    (count > 0).then_some(Cpu { count, flags })
}

fn memory(root: &Root<'_>) -> Option<u64> {
    let text = root.text("proc/meminfo")?;
    fields(&text, "MemTotal").next()?.strip_suffix(" kB")?.parse::<u64>().ok()?.checked_mul(1024)
}

fn selinux(root: &Root<'_>) -> Option<&'static str> {
    match root.switch("sys/fs/selinux/enforce") {
        Some(true) => Some("enforcing"),
        Some(false) => Some("permissive"),
        None => (root.has("sys/fs") && !root.has("sys/fs/selinux/enforce")).then_some("disabled"),
    }
}

/// None if other users' processes are hidden, or this is a container, whose host's are.
fn daemons(root: &Root<'_>) -> Option<Vec<String>> {
    root.line("proc/1/comm").filter(|first| matches!(first.as_str(), "systemd" | "init"))?;
    let processes = root.list("proc")?.into_iter().filter(|name| name.parse::<u32>().is_ok());
    let names = processes.filter_map(|process| root.line(&format!("proc/{process}/comm")));
    Some(sorted(names.filter(|name| POLICY.daemons.includes(name))))
}

/// Those of the profiles, and over them this process's own. Logins are left out.
fn proxy_variables(root: &Root<'_>, configured: &Site<'_>) -> BTreeMap<String, Option<String>> {
    let profiles = configured.proxies.iter().filter(|settings| matches!(settings.scope, ProxyScope::Shell { .. }));
    let set =
        profiles.flat_map(|settings| &settings.variables).map(|set| (set.name.as_str(), set.value.value.as_deref()));
    let environment = root.text("proc/self/environ").unwrap_or_default();
    let own =
        environment.split('\0').filter_map(|entry| entry.split_once('=')).map(|(name, value)| (name, Some(value)));
    let variables = set.chain(own).filter(|(name, _)| proxy::Purpose::of_variable(name).is_some());
    variables.map(|(name, value)| (name.to_owned(), value.map(|url| Url::new(url).without_login()))).collect()
}
