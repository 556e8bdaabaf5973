use rustc_hash::FxHashSet;

use super::judge::{Judge, refusal};
use crate::finding::Severity;
use crate::policy::installer::INSTALLER;
use crate::policy::releases::Holds;
use crate::rules::{Check, Rule};
use crate::site::install_config::syntax::{Format, dns_name_fault};
use crate::site::install_config::{Field, InstallConfig};

pub const RULE: Rule = Rule {
    id: "config/vsphere-topology",
    severity: Severity::Error,
    summary: "The vCenters or failure domains of platform vsphere are incomplete or disagree.",
    explanation: "Each vCenter needs `server`, `user`, `password` and `datacenters`, or else the former flat keys are used. \
        Each failure domain names one of the vCenters, and its paths have the form `/DATACENTER/host/CLUSTER` and \
        so on. Agent installs may leave all of this out, but not a part of it.",
    follows_from: &[],
    check: Check::Site(|install, findings| Judge::config(install, findings, check)),
};

const LOGIN: [&str; 4] = ["server", "user", "password", "datacenters"];
const FLAT_LOGIN: [&str; 4] = ["vCenter", "username", "password", "datacenter"];

fn check(judge: &mut Judge<'_>, config: &InstallConfig) {
    let platform = config.at("platform.vsphere");
    if !platform.is_set() {
        return;
    }
    let (vcenters, domains) = (platform.at("vcenters"), platform.at("failureDomains"));
    for vcenter in vcenters.items() {
        if judge.is_agent() {
            judge.require_together(vcenter, &LOGIN)
        } else {
            judge.require(vcenter, "a vCenter", &LOGIN)
        }
    }
    if vcenters.items().len() > 1 {
        let holds = judge.during(INSTALLER.releases.one_vcenter);
        judge.refuse_if(holds, vcenters, "this release supports only one vCenter", "Keep one.");
    }
    flat_keys(judge, platform);

    judge.require_unique(Holds::Always, "failure domain name", domains.items().map(|domain| domain.at("name")));
    let mut zones = FxHashSet::default();
    for domain in domains.items() {
        failure_domain(judge, platform, domain);
        if domain.at("region").text().zip(domain.at("zone").text()).is_some_and(|place| !zones.insert(place)) {
            let holds = judge.during(INSTALLER.releases.unique_zones);
            judge.refuse_if(
                holds,
                domain.at("zone"),
                "two failure domains have the same region and zone",
                "Give each a zone.",
            );
        }
    }
    let port_groups = || domains.items().flat_map(|domain| domain.at("topology.networks").items());
    for network in platform.at("nodeNetworking").fields().map(|side| side.at("network")) {
        if let Some(name) =
            network.text().filter(|name| domains.is_set() && !port_groups().any(|own| own.is(name) || own.is_unknown()))
        {
            judge.refuse(
                network,
                format!("no failure domain has the network {name}"),
                "Name one of `topology.networks`.",
            );
        }
    }
}

/// The installer makes a vCenter and a failure domain of these where the lists are absent.
fn flat_keys(judge: &mut Judge<'_>, platform: Field<'_>) {
    let (lacks_vcenters, lacks_domains) =
        (platform.at("vcenters").is_missing(), platform.at("failureDomains").is_missing());
    let server = platform.at("vCenter");
    if let Some(text) = server.text().filter(|text| lacks_vcenters && !Format::Host.accepts(text)) {
        judge.refuse(
            server,
            format!("`{text}` is not a host: {}", dns_name_fault(text)),
            "Write the bare name or address.",
        );
    }
    if judge.is_agent() {
        return judge.require_together(platform, &FLAT_LOGIN);
    }
    let converts = judge.during(INSTALLER.releases.failure_domains);
    match (lacks_vcenters, lacks_domains) {
        (true, true) => judge.require(
            platform,
            "platform vsphere has no `vcenters` and",
            &[&FLAT_LOGIN[..], &["defaultDatastore"]].concat(),
        ),
        (true, false) if server.is_missing() => judge.require(platform, "platform vsphere", &["vcenters"]),
        (true, false) => judge.require(platform, "platform vsphere", &FLAT_LOGIN),
        (false, true) if server.is_missing() => {
            judge.require_if(converts, platform, "platform vsphere", &["failureDomains"])
        }
        _ => {}
    }
    if lacks_domains && (platform.at("cluster").is_set() || platform.at("network").is_set()) {
        judge.require_if(converts, platform, "platform vsphere", &["cluster", "network"]);
    }
}

fn failure_domain(judge: &mut Judge<'_>, platform: Field<'_>, domain: Field<'_>) {
    let releases = &INSTALLER.releases;
    let topology = domain.at("topology");
    let keys = [
        "name",
        "region",
        "zone",
        "server",
        "topology.datacenter",
        "topology.computeCluster",
        "topology.datastore",
        "topology.networks",
    ];
    judge.require(domain, "a failure domain", &keys);
    if judge.is_agent() && platform.at("vcenters").items().any(|vcenter| vcenter.at("user").is_set()) {
        judge.require_if(judge.during(releases.agent_folder), topology, "in an agent install, `topology`", &["folder"]);
    }
    in_vcenter(judge, platform.at("vcenters"), domain);
    paths(judge, topology);

    if topology.at("networks").items().len() > 1 {
        let message = "this release supports only one network in a failure domain";
        judge.refuse_if(judge.during(releases.one_port_group), topology.at("networks"), message, "Keep one.");
    }
    if topology.at("template").is_set() && platform.at("clusterOSImage").is_set() {
        judge.refuse(topology.at("template"), "both `template` and `clusterOSImage` are set", "Keep one.");
    }
    for tag in topology.at("tagIDs").items() {
        let parts =
            |urn| str::strip_prefix(urn, "urn:vmomi:InventoryServiceTag:").and_then(|rest| rest.split_once(':'));
        if tag
            .text()
            .is_some_and(|urn| !parts(urn).is_some_and(|(id, scope)| Format::Uuid.accepts(id) && !scope.is_empty()))
        {
            judge.refuse(tag, "a tag is not given by its URN", "Write urn:vmomi:InventoryServiceTag:UUID:GLOBAL.");
        }
    }
    let (region, zone) = (domain.at("regionType"), domain.at("zoneType"));
    judge.require_together(domain, &["regionType", "zoneType"]);
    if region.is("HostGroup") || (region.is("ComputeCluster") && zone.text().is_some_and(|zone| zone != "HostGroup")) {
        judge.refuse(
            region,
            "the region does not enclose the zone",
            "Pair Datacenter with ComputeCluster, or ComputeCluster with HostGroup.",
        );
    } else if zone.is("HostGroup") {
        judge.require(topology, "the topology of a HostGroup zone", &["hostGroup"]);
    }
}

fn in_vcenter(judge: &mut Judge<'_>, vcenters: Field<'_>, domain: Field<'_>) {
    let (server, datacenter) = (domain.at("server"), domain.at("topology.datacenter"));
    let are_known =
        vcenters.is_set() && vcenters.is_whole() && vcenters.items().all(|own| own.at("server").text().is_some());
    let Some(name) = server.text().filter(|_| are_known) else { return };
    let Some(vcenter) = vcenters.items().find(|vcenter| vcenter.at("server").is(name)) else {
        let finding = refusal(
            format!("the server {name} is not among `vcenters`"),
            server.span(),
            "unknown server",
            "Spell it as there.",
        );
        return judge.report(finding.labels(vcenters.items().map(|own| (own.at("server").span(), "a listed server"))));
    };
    let listed = vcenter.at("datacenters");
    if let Some(name) = datacenter.text().filter(|name| listed.is_whole() && !listed.items().any(|own| own.is(name))) {
        let finding = refusal(
            format!("the datacenter {name} is not among its vCenter's"),
            datacenter.span(),
            "used here",
            "List it there.",
        );
        judge.report_in(
            INSTALLER.releases.datacenter_in_vcenter,
            finding.label(listed.key, "the vCenter's datacenters"),
        );
    }
}

/// The installer completes short names, and compares the parts of a path only as substrings.
fn paths(judge: &mut Judge<'_>, topology: Field<'_>) {
    let datacenter = topology.at("datacenter");
    let mut strays = Vec::new();
    for (key, kind) in
        [("computeCluster", "/host/"), ("datastore", "/datastore/"), ("folder", "/vm/"), ("resourcePool", "/host/")]
    {
        let (field, is_pool) = (topology.at(key), key == "resourcePool");
        let Some(path) = field.text().filter(|path| is_pool || path.starts_with('/')) else { continue };
        let parts = path.strip_prefix('/').and_then(|path| path.split_once(kind));
        let Some((owner, rest)) = parts.filter(|(_, rest)| !is_pool || rest.contains('/')) else {
            let form = if is_pool { "CLUSTER/Resources" } else { "NAME" };
            judge.refuse(
                field,
                format!("`{path}` is not the full path of a {key}"),
                format!("Write /DATACENTER{kind}{form}."),
            );
            continue;
        };
        if datacenter
            .text()
            .is_some_and(|name| if kind == "/host/" { !name.contains(owner) } else { !path.contains(name) })
        {
            strays.push((field.span(), "in another datacenter"));
        }
        let cluster = rest.split('/').next().unwrap_or_default();
        if is_pool && topology.at("computeCluster").text().is_some_and(|own| !own.contains(cluster)) {
            judge.refuse(
                field,
                format!("the resource pool is in another cluster, {cluster}"),
                "Use a pool of `computeCluster`.",
            );
        }
    }
    if let Some(name) = datacenter.text().filter(|_| !strays.is_empty()) {
        let message = format!("a path of the failure domain is not in the datacenter {name}");
        judge.report(
            refusal(message, datacenter.span(), "the datacenter", format!("Begin each path with /{name}/."))
                .labels(strays),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("ipi-vsphere", "4.18", "datacenter: north", "datacenter: south").errs(RULE.id, &["south"]);
        edited("ipi-vsphere", "4.18", "user:", "username:").errs(RULE.id, &["`user`"]);
        edited("ipi-vsphere", "4.22", "[north]", "[south]").errs(RULE.id, &["north"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited("ipi-vsphere", "4.21", "[north]", "[south]").is_quiet(RULE.id);
        edited("ipi-vsphere", "4.18", "/north/datastore/", "").is_quiet(RULE.id);
    }
}
