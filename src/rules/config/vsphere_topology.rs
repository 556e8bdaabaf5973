use rustc_hash::FxHashSet;

use super::validator::{Validator, refusal};
use crate::finding::Severity;
use crate::policy::installer::INSTALLER;
use crate::rules::{Check, Rule};
use crate::site::install_config::{Field, InstallConfig};

pub const RULE: Rule = Rule {
    id: "config/vsphere-topology",
    severity: Severity::Error,
    summary: "The vCenters or failure domains of platform vsphere are incomplete or disagree.",
    explanation: "Each vCenter needs `server`, `user`, `password` and `datacenters`, unless you use the deprecated \
        keys directly under `platform.vsphere`. Each failure domain names one of the vCenters, and its paths have the \
        form `/DATACENTER/host/CLUSTER` and so on. Agent installs may leave all of this out, but not a part of it.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    let platform = config.at("platform.vsphere");
    let mut zones = FxHashSet::default();
    for domain in platform.at("failureDomains").items() {
        datacenter(validator, platform.at("vcenters"), domain);
        paths(validator, domain.at("topology"));
        if domain.at("region").text().zip(domain.at("zone").text()).is_some_and(|place| !zones.insert(place)) {
            let message = "two failure domains have the same region and zone";
            validator.refuse_in(INSTALLER.releases.unique_zones, domain.at("zone"), message, "Give each a zone.");
        }
    }
}

fn datacenter(validator: &mut Validator<'_>, vcenters: Field<'_>, domain: Field<'_>) {
    let (server, datacenter) = (domain.at("server").text(), domain.at("topology.datacenter"));
    let Some(vcenter) = vcenters.items().find(|vcenter| server.is_some_and(|name| vcenter.at("server").is(name)))
    else {
        return;
    };
    let listed = vcenter.at("datacenters");
    if let Some(name) = datacenter.text().filter(|name| listed.is_whole() && !listed.items().any(|own| own.is(name))) {
        let finding = refusal(
            format!("the datacenter {name} is not among its vCenter's datacenters"),
            datacenter.span(),
            "used here",
            "List it there.",
        );
        validator.report_in(
            INSTALLER.releases.datacenter_in_vcenter,
            finding.label(listed.key, "the vCenter's datacenters"),
        );
    }
}

/// The installer completes short names, and compares the parts of a path only as substrings.
fn paths(validator: &mut Validator<'_>, topology: Field<'_>) {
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
            validator.refuse(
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
            validator.refuse(
                field,
                format!("the resource pool is in another cluster, {cluster}"),
                "Use a pool of `computeCluster`.",
            );
        }
    }
    if let Some(name) = datacenter.text().filter(|_| !strays.is_empty()) {
        let message = format!("a path of the failure domain is not in the datacenter {name}");
        validator.report(
            refusal(message, datacenter.span(), "the datacenter", format!("Begin each path with /{name}/."))
                .labels(strays),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::edits::{assert_pairs, edited};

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

    #[test]
    fn each_mistake_is_told_from_its_correction() {
        assert_pairs(
            RULE.id,
            "vsphere 4.21",
            Severity::Error,
            &[
                [
                    "~.failureDomains.0.topology.resourcePool=Resources",
                    "~.failureDomains.0.topology.resourcePool=/dc/host/c/Resources",
                    "not the full path",
                ],
                [
                    "~.failureDomains.0.topology.resourcePool=/dc/host/other/Resources",
                    "~.failureDomains.0.topology.resourcePool=/dc/host/c/Resources",
                    "in another cluster",
                ],
                [
                    r#"~.failureDomains.1={"name":"b","region":"r","zone":"z","server":"vc.acme.test"} ~.failureDomains.1.topology={"datacenter":"dc","computeCluster":"/dc/host/e","datastore":"/dc/datastore/d","networks":["n"]}"#,
                    r#"~.failureDomains.1={"name":"b","region":"r","zone":"z","server":"vc.acme.test"} ~.failureDomains.1.topology={"datacenter":"dc","computeCluster":"/dc/host/e","datastore":"/dc/datastore/d","networks":["n"]} ~.failureDomains.1.zone=y"#,
                    "same region and zone",
                ],
            ],
        );
    }
}
