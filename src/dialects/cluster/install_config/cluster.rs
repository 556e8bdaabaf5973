//! The cluster that an install-config declares, after upconversion and defaults.

use std::net::{IpAddr, Ipv4Addr};

use ipnetwork::{IpNetwork, Ipv4Network};

use crate::site::Name;
use crate::site::cluster::{Cluster, PodNetwork, Setting};
use crate::site::install_config::{Field, InstallConfig};
use crate::source::{Maybe, Spanned};

const REPLICAS: u32 = 3;
const MACHINE_NETWORK: IpNetwork = subnet([10, 0, 0, 0], 16);
const LIBVIRT_NETWORK: IpNetwork = subnet([192, 168, 126, 0], 24);
const POD_NETWORK: IpNetwork = subnet([10, 128, 0, 0], 14);
const HOST_PREFIX: u8 = 23;
const SERVICE_NETWORK: IpNetwork = subnet([172, 30, 0, 0], 16);

const fn subnet([a, b, c, d]: [u8; 4], length: u8) -> IpNetwork {
    IpNetwork::V4(Ipv4Network::new_checked(Ipv4Addr::new(a, b, c, d), length).expect("the length is at most 32"))
}

pub fn read(config: &InstallConfig) -> Cluster {
    let owned = |field: Field<'_>| field.owned().into_known();
    let platform = config.platform();
    let networking = config.at("networking");
    let name = config.at("metadata.name");
    let mut cluster = Cluster {
        name: owned(name),
        base_domain: config.at("baseDomain").spanned().map(|domain| domain.map(Name::new)),
        platform: platform.map(|platform| platform.key.holding(platform.name.to_owned())),
        control_plane: replicas(config.at("controlPlane"), REPLICAS),
        workers: workers(config.at("compute")),
        arbiters: Some(config.at("arbiter")).filter(|pool| pool.is_set()).and_then(|pool| replicas(pool, 0)),
        architecture: owned(config.at("controlPlane.architecture")),
        network_type: owned(networking.at("networkType").or(networking.at("type"))),
        pod_networks: pod_networks(config.pod_networks()),
        fips: Some(config.at("fips")).filter(|fips| fips.is_true()).map(Field::span),
        ..Cluster::at(name.span())
    };

    let default = match platform.map(|platform| platform.name) {
        Some("libvirt") => Some(LIBVIRT_NETWORK),
        // The installer picks one at random.
        Some("powervs") => None,
        _ => Some(MACHINE_NETWORK),
    };
    let machine = networking.at("machineNetwork").or(networking.at("machineCIDR"));
    cluster.machine_networks = networks(machine, |entry| entry.at("cidr"), default);
    let service = networking.at("serviceNetwork").or(networking.at("serviceCIDR"));
    cluster.service_networks = networks(service, |entry| entry, Some(SERVICE_NETWORK));

    if let Some([api, ingress]) = config.vip_fields() {
        (cluster.api_vips, cluster.ingress_vips) = (vips(api), vips(ingress));
    }
    let balancer = platform.map(|platform| platform.at("loadBalancer.type"));
    cluster.user_managed_balancer = balancer.filter(|kind| kind.is("UserManaged")).map(Field::span);
    cluster
}

fn by_default<T>(field: Field<'_>, value: T) -> Setting<T> {
    Setting { value, span: field.key, is_default: true }
}

fn replicas(pool: Field<'_>, default: u32) -> Option<Setting<u32>> {
    let replicas = pool.at("replicas");
    if replicas.is_missing() {
        return Some(by_default(replicas, default));
    }
    Some(replicas.span().holding(u32::try_from(replicas.integer()?).ok()?).into())
}

/// Unknown where a pool has a name that the installer refuses.
fn workers(compute: Field<'_>) -> Option<Setting<u32>> {
    let mut total: Option<Setting<u32>> = None;
    let mut has_workers = false;
    for pool in compute.items() {
        let is_workers = pool.at("name").is("worker");
        if (is_workers && has_workers) || (!is_workers && !pool.at("name").is("edge")) {
            return None;
        }
        has_workers |= is_workers;
        let own = replicas(pool, if is_workers { REPLICAS } else { 0 })?;
        total = Some(total.map_or(own, |total| Setting { value: total.value.saturating_add(own.value), ..total }));
    }
    if has_workers {
        return total;
    }
    let edge = total.map_or(0, |total| total.value);
    compute.is_whole().then(|| by_default(compute, edge.saturating_add(REPLICAS)))
}

/// `field` is a list, or the single subnet of a former key.
fn networks<'a>(
    field: Field<'a>,
    subnet_of: fn(Field<'a>) -> Field<'a>,
    default: Option<IpNetwork>,
) -> Vec<Setting<IpNetwork>> {
    if field.is_missing() {
        return default.map(|network| by_default(field, network)).into_iter().collect();
    }
    if let Some(single) = field.network().into_known() {
        return vec![single.into()];
    }
    let entries = field.items().map(|entry| subnet_of(entry).network().into_known().map(Setting::from));
    entries.collect::<Option<_>>().unwrap_or_default()
}

fn pod_networks(list: Field<'_>) -> Vec<PodNetwork> {
    if list.is_missing() {
        let host_prefix = Some(list.key.holding(HOST_PREFIX));
        return vec![PodNetwork { network: by_default(list, POD_NETWORK), host_prefix }];
    }
    let read = |entry: Field<'_>| {
        let network = entry.at("cidr").network().into_known()?;
        Some(PodNetwork { network: network.into(), host_prefix: host_prefix(entry, network.value) })
    };
    list.items().map(read).collect::<Option<_>>().unwrap_or_default()
}

/// None also for zero, which to the installer is none.
fn host_prefix(entry: Field<'_>, network: IpNetwork) -> Option<Spanned<u8>> {
    let (prefix, host_bits) = (entry.at("hostPrefix"), entry.at("hostSubnetLength"));
    let bits: i64 = if network.is_ipv4() { 32 } else { 128 };
    let (field, length) = match prefix.integer_or(0)? {
        0 => (host_bits, bits.checked_sub(host_bits.integer().filter(|&host_bits| host_bits != 0)?)?),
        length => (prefix, length),
    };
    Some(field.span().holding(u8::try_from(length).ok()?))
}

fn vips((list, single): (Field<'_>, Field<'_>)) -> Vec<Maybe<IpAddr>> {
    match list.or(single) {
        field if field.items().len() > 0 => field.items().map(Field::address).collect(),
        field if field.is_set() => vec![field.address()],
        _ => Vec::new(),
    }
}
