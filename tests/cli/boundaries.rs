//! One file on both sides of each release at which the installer changes its mind.

use crate::platforms::{errors_and_warnings, site};
use crate::support::Scratch;

/// Edits that several rows share, each under a word that stands for it.
#[rustfmt::skip]
const SHARED: &[(&str, &str)] = &[
    ("DEVELOPER", "featureSet=DevPreviewNoUpgrade"),
    ("PREVIEW", "featureSet=TechPreviewNoUpgrade"),
    ("ARBITER", r#"controlPlane.replicas=2 arbiter={"name":"arbiter","replicas":1}"#),
    ("FENCED", r#"controlPlane.replicas=2 controlPlane.fencing.credentials=[]
        controlPlane.fencing.credentials.0={"hostName":"a","address":"redfish://10.30.9.1/1","username":"u","password":"p"}
        controlPlane.fencing.credentials.1={"hostName":"b","address":"redfish://10.30.9.2/1","username":"u","password":"p"}"#),
    ("V6_FIRST", r#"networking.networkType=OVNKubernetes networking.machineNetwork=[{"cidr":"fd00:1::/64"},{"cidr":"10.30.0.0/24"}]
        networking.clusterNetwork=[{"cidr":"fd01::/48","hostPrefix":64},{"cidr":"10.128.0.0/14","hostPrefix":23}]
        networking.serviceNetwork=["fd02::/112","172.30.0.0/16"]"#),
    ("V6_VIPS", r#"~.apiVIPs=["fd00:1::5","10.30.0.5"] ~.ingressVIPs=["fd00:1::6","10.30.0.6"]"#),
    ("DUAL", r#"networking.machineNetwork.1.cidr=fd00:1::/64 networking.serviceNetwork=["172.30.0.0/16","fd02::/112"]
        networking.clusterNetwork=[{"cidr":"10.128.0.0/14","hostPrefix":23},{"cidr":"fd01::/48","hostPrefix":64}]"#),
    ("TWO_VCENTERS", r#"~.vcenters.1={"server":"vc2.acme.test","user":"u","password":"p","datacenters":["dc"]}"#),
    ("NO_CAPABILITIES", "capabilities.baselineCapabilitySet=None"),
];

/// A platform, a change to its correct file, the rule that judges it, and the verdict of each release.
type Row = (&'static str, &'static str, &'static str, &'static str);

#[rustfmt::skip]
const INSTALLER: &[Row] = &[
    ("none", "colour=red", "config/unknown-key", "4.10:error 4.11:warning 4.21:warning 4.22:error"),
    ("baremetal", "metadata.name=a.b", "config/cluster-name", "4.10:pass 4.11:error"),
    ("azure", "metadata.name=xbox", "config/cluster-name", "4.21:pass 4.22:error"),
    ("none", r##"sshKey="#ops\nssh-ed25519\u0020AAAAC3NzaC1lZDI1NTE5AAAAIKLgXgQg1ZNwBo2diI+8EgXrQFdUFkAFZj3TKcxCuZ74""##, "config/ssh-key", "4.19:pass 4.21:error"),
    ("libvirt", "", "config/unknown-key", "4.15:pass 4.16:error"),
    ("ovirt", "", "config/unknown-key", "4.13:pass 4.14:error"),
    ("external", "", "config/unknown-key", "4.13:error 4.14:pass"),
    ("powervs", "", "config/unknown-key", "4.10:error 4.11:pass"),
    ("baremetal", r#"~.apiVIPs=["10.30.0.5"] ~.ingressVIPs=["10.30.0.6"]"#, "config/unknown-key", "4.11:warning 4.12:pass"),
    ("none", r#"imageContentSources=[{"source":"quay.io/a/b","mirrors":["quay.io/c/d"]}]
        imageDigestSources=[{"source":"quay.io/e/f","mirrors":["quay.io/g/h"]}]"#, "config/mirror-reference", "4.14:error"),
    ("none", r#"imageDigestSources=[{"source":"quay.io/a/b","mirrors":["quay.io/c/d"]}]"#, "config/unknown-key", "4.13:warning 4.14:pass"),
    ("aws", "compute.0.architecture=arm64", "config/machine-pool", "4.16:error 4.17:pass"),
    ("gcp", "compute.0.architecture=arm64", "config/machine-pool", "4.16:error 4.17:pass"),
    ("baremetal", "compute.0.architecture=arm64", "config/machine-pool", "4.19:error 4.21:pass"),
    // Two nodes.
    ("none", "controlPlane.replicas=2", "config/two-node", "4.18:pass 4.19:error"),
    ("baremetal", "ARBITER ~.hosts.2.role=arbiter PREVIEW", "config/unknown-key", "4.18:warning 4.19:pass"),
    ("baremetal", "ARBITER ~.hosts.2.role=arbiter", "config/feature-gate", "4.19:error 4.22:pass"),
    ("none", "ARBITER PREVIEW", "config/two-node", "4.21:error 4.22:pass"),
    ("external", "ARBITER PREVIEW", "config/two-node", "4.21:error 4.22:pass"),
    ("none", "FENCED DEVELOPER", "config/unknown-key", "4.18:warning 4.19:pass"),
    ("none", "FENCED", "config/feature-gate", "4.21:error 4.22:pass"),
    ("none", "FENCED PREVIEW", "config/feature-gate", "4.19:error 4.20:pass"),
    ("aws", "FENCED PREVIEW", "config/two-node", "4.18:pass 4.19:error"),
    ("none", "FENCED PREVIEW controlPlane.fencing.credentials.0.address=ipmi://10.30.9.1", "config/two-node", "4.21:pass 4.22:error"),
    ("none", "FENCED PREVIEW controlPlane.fencing.credentials.0.hostName=null controlPlane.fencing.credentials.0.macAddress=52:54:00:00:00:01", "config/two-node", "4.22:error 4.23:pass"),
    ("baremetal", "controlPlane.replicas=1 bootstrapInPlace.installationDisk=/dev/sda", "config/platform", "4.22:pass 4.23:error"),
    // Networks.
    ("none", "networking.networkType=OpenShiftSDN", "config/network-type", "4.14:pass 4.15:error"),
    ("none", "networking.networkType=OpenShiftSDN controlPlane.replicas=1", "config/network-type", "4.13:pass 4.14:error"),
    ("openstack", "networking.networkType=Kuryr", "config/network-type", "4.14:pass 4.15:error"),
    ("none", r#"networking.serviceNetwork=["100.64.0.0/16"]"#, "network/reserved-range", "4.11:quiet 4.12:error"),
    ("none", r#"networking.networkType=ovnkubernetes networking.clusterNetwork=[{"cidr":"10.128.0.0/14"}]"#, "config/invalid-subnet", "4.18:pass 4.19:error"),
    ("none", "networking.machineNetwork.0.cidr=172.17.0.0/24", "config/reserved-subnet", "4.4:error 4.5:pass"),
    ("none", "networking.machineNetwork.0.cidr=10.88.0.0/24", "network/reserved-range", "4.1:warning 4.2:quiet"),
    ("none", "networking.machineNetwork.0.cidr=100.64.0.0/24", "config/reserved-subnet", "4.18:pass 4.19:error"),
    ("none", r#"networking.serviceNetwork=["169.254.0.0/20"]"#, "network/reserved-range", "4.16:quiet 4.17:error"),
    ("none", r#"networking.clusterNetwork=[{"cidr":"10.128.0.0/14","hostPrefix":23},{"cidr":"10.132.0.0/14","hostPrefix":24}]"#, "config/invalid-subnet", "4.18:pass 4.19:error"),
    ("baremetal", "V6_FIRST V6_VIPS", "config/ip-stack", "4.12:error 4.13:pass"),
    ("vsphere", "V6_FIRST V6_VIPS", "config/ip-stack", "4.13:error 4.14:pass"),
    ("openstack", "V6_FIRST V6_VIPS", "config/ip-stack", "4.14:error 4.15:pass"),
    ("none", "V6_FIRST", "config/ip-stack", "4.19:error 4.21:pass"),
    ("external", "V6_FIRST", "config/ip-stack", "4.19:error 4.21:pass"),
    ("aws", "DUAL PREVIEW ~.ipFamily=DualStackIPv4Primary", "config/ip-stack", "4.21:error 4.22:pass"),
    ("azure", "DUAL PREVIEW ~.ipFamily=DualStackIPv4Primary", "config/ip-stack", "4.22:error 4.23:pass"),
    ("baremetal", "V6_FIRST", "config/vips", "4.19:pass 4.21:error"),
    ("baremetal", "PREVIEW ~.loadBalancer.type=UserManaged ~.ingressVIP=10.30.0.5", "config/vips", "4.14:error 4.15:pass"),
    ("none", "baseDomain=acme.local", "dns/local-domain", "okd-4.5:quiet okd-4.6:warning okd-4.18:warning okd-4.19:quiet"),
    // Hosts and vCenters.
    ("baremetal", "~.hosts.0.name=Rack_1", "config/baremetal-hosts", "4.11:pass 4.12:error"),
    ("baremetal", "~.hosts.0.rootDeviceHints.deviceName=/dev/mapper/a", "config/baremetal-hosts", "4.13:pass 4.14:error"),
    ("baremetal", r#"~.hosts.0.networkConfig.interfaces=[{"name":"eno1","type":"ethernet","mtu":"1500"}]"#, "config/baremetal-hosts", "4.19:pass 4.21:error"),
    ("vsphere", "TWO_VCENTERS PREVIEW", "config/vsphere-topology", "4.16:error 4.17:pass"),
    ("vsphere", "TWO_VCENTERS", "config/feature-gate", "4.17:error 4.18:pass"),
    ("vsphere", "~.failureDomains.0.topology.networks.1=m PREVIEW", "config/vsphere-topology", "4.16:error 4.18:pass"),
    ("vsphere", "~.failureDomains.0.topology.networks.1=m", "config/feature-gate", "4.19:error 4.22:pass"),
    ("vsphere", r#"~.failureDomains.1={"name":"b","region":"r","zone":"z","server":"vc.acme.test"}
        ~.failureDomains.1.topology={"datacenter":"dc","computeCluster":"/dc/host/e","datastore":"/dc/datastore/d","networks":["n"]}"#, "config/vsphere-topology", "4.19:pass 4.21:error"),
    ("vsphere", "~.vcenters.0.datacenters.0=other", "config/vsphere-topology", "4.21:pass 4.22:error"),
    ("vsphere", r#"compute.0.platform.vsphere.dataDisks=[{"name":"a","sizeGiB":10}]"#, "config/feature-gate", "4.19:error 4.22:pass"),
    ("vsphere", "~.nodeNetworking.internal.network=n", "config/feature-gate", "4.19:error 4.22:pass"),
    ("vsphere", "PREVIEW ~.failureDomains=null", "config/vsphere-topology", "4.12:pass 4.13:error"),
    // Gates and capabilities.
    ("none", "osImageStream=rhel-9", "config/feature-gate", "4.21:pass 4.22:error 4.23:pass"),
    ("aws", "compute.0.management=ClusterAPI", "config/feature-gate", "4.21:pass 4.22:error"),
    ("azure", r#"controlPlane.diskSetup=[{"type":"etcd","etcd":{"platformDiskID":"a"}}]"#, "config/feature-gate", "4.19:pass 4.22:error"),
    ("baremetal", "~.loadBalancer.type=UserManaged ~.dnsRecordsType=External", "config/feature-gate", "4.19:pass 4.22:error"),
    ("none", r#"pki.signerCertificates.key={"algorithm":"RSA","rsa":{"keySize":4096}}"#, "config/feature-gate", "5.0:error"),
    ("none", r#"PREVIEW pki.signerCertificates.key={"algorithm":"RSA","rsa":{"keySize":4096}}"#, "config/unknown-key", "4.22:error 4.23:pass"),
    ("none", "NO_CAPABILITIES", "config/capabilities", "4.15:pass 4.16:error"),
    ("none", "capabilities.baselineCapabilitySet=v4.14", "config/capabilities", "4.14:pass 4.15:error"),
    ("none", "capabilities.baselineCapabilitySet=v4.18", "config/invalid-value", "4.17:error 4.18:pass"),
    ("none", r#"NO_CAPABILITIES capabilities.additionalEnabledCapabilities=["Ingress","baremetal"]"#, "config/capabilities", "4.16:error 4.17:pass"),
    ("external", "NO_CAPABILITIES", "config/capabilities", "4.14:pass 4.15:error"),
    ("aws", r#"capabilities={"baselineCapabilitySet":"v4.15","additionalEnabledCapabilities":["Ingress"]}"#, "config/capabilities", "4.16:error"),
    ("none", r#"capabilities={"baselineCapabilitySet":"v4.15","additionalEnabledCapabilities":["Ingress"]}"#, "config/capabilities", "4.16:pass"),
];

/// These have an agent-config beside them.
#[rustfmt::skip]
const AGENT: &[Row] = &[
    ("nutanix", "", "config/agent-install", "4.18:error 4.19:pass"),
    ("none", "controlPlane.replicas=5", "config/agent-install", "4.17:error 4.18:pass"),
    ("baremetal", "ARBITER PREVIEW ~.hosts=null", "config/agent-install", "4.18:error 4.19:pass"),
    ("none", r#"networking.clusterNetwork=[{"cidr":"10.128.0.0/14","hostPrefix":26}]"#, "config/agent-install", "4.21:error"),
    ("none", r#"networking.clusterNetwork=[{"cidr":"10.128.0.0/14","hostPrefix":26}]"#, "network/too-small", "4.19:error"),
    ("baremetal", "controlPlane.architecture=s390x compute.0.architecture=s390x ~.hosts=null", "config/agent-install", "4.14:pass 4.15:error"),
    ("baremetal", "~.provisioningNetworkCIDR=10.30.0.0/24", "config/provisioning", "4.14:pass 4.15:error"),
    ("vsphere", "", "config/vsphere-topology", "4.14:pass 4.15:error"),
    ("vsphere", "~.failureDomains.0.topology.folder=/dc/vm/f ~.apiVIPs.0=10.31.0.5", "config/vips", "4.18:pass 4.19:error"),
];

/// Says how the site departs from the verdicts. Only `error` allows an error; `quiet` also allows no warning of the rule.
fn departures(site: &Scratch, (platform, edits, rule, verdicts): Row) -> Vec<String> {
    let judge = |verdict: &str| {
        let (release, wanted) = verdict.split_once(':').unwrap();
        let [errors, warnings] = errors_and_warnings(site, release);
        let has_rule = |found: &[String]| found.iter().any(|found| found == rule);
        let holds = match wanted {
            "error" => has_rule(&errors),
            "warning" => errors.is_empty() && has_rule(&warnings),
            "quiet" => errors.is_empty() && !has_rule(&warnings),
            "pass" => errors.is_empty(),
            _ => panic!("{wanted} is no verdict"),
        };
        (!holds).then(|| format!("{platform} {edits}: {rule} {verdict}, but errors {errors:?}, warnings {warnings:?}"))
    };
    verdicts.split(' ').filter_map(judge).collect()
}

fn assert_rows(rows: &[Row], beside: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for &row in rows {
        let site = site(row.0, &SHARED.iter().fold(row.1.to_owned(), |edits, (word, full)| edits.replace(word, full)));
        for (path, text) in beside {
            site.write(path, text);
        }
        wrong.extend(departures(&site, row));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_check_of_the_installer_begins_and_ends_with_its_release() {
    assert_rows(INSTALLER, &[]);
}

#[test]
fn each_check_of_the_agent_installer_begins_and_ends_with_its_release() {
    let agent = "apiVersion: v1alpha1\nkind: AgentConfig\nmetadata:\n  name: prod\nrendezvousIP: 10.30.0.11\n";
    assert_rows(AGENT, &[("agent-config.yaml", agent)]);
}

#[test]
fn the_networks_of_openshift_3_may_touch_but_not_overlap() {
    for (services, verdict) in [("10.131.0.0/16", "3.11:error"), ("10.132.0.0/16", "3.11:quiet")] {
        let site = Scratch::example("okd-3.11");
        let networks = format!("[OSEv3:vars]\nosm_cluster_network_cidr=10.128.0.0/14\nopenshift_portal_net={services}");
        site.replace("inventory", "[OSEv3:vars]", &networks);
        assert_eq!(departures(&site, ("openshift-ansible", services, "network/overlap", verdict)), [""; 0]);
    }
}

#[test]
fn a_key_written_twice_is_refused_by_strict_parsers() {
    let site = site("none", "");
    site.write("install-config.yaml", site.read("install-config.yaml") + "baseDomain: acme.test\n");
    assert_eq!(departures(&site, ("none", "baseDomain", "config/duplicate-key", "4.9:pass 4.10:error")), [""; 0]);
}

#[test]
fn a_cluster_instance_is_not_told_that_site_config_is_retired() {
    let site = Scratch::example("fleet");
    let run = site.run(&["check", "--format", "json", "--openshift-version", "4.21", "clusters/tower.yaml"]).json();
    assert_eq!(run["files"][0]["kind"], "fleet");
    assert!(run["findings"].as_array().unwrap().iter().all(|found| found["rule"] != "inventory/site-config-retired"));
}
