//! A correct and a broken install-config for each platform.

use serde_json::{Value, json};

use crate::support::Scratch;

const COMMON: &str = r#"apiVersion=v1 baseDomain=acme.test metadata.name=prod controlPlane={"name":"master","replicas":3}
    compute=[{"name":"worker","replicas":0}] networking.machineNetwork=[{"cidr":"10.30.0.0/24"}]"#;

/// Each platform's name, a release that has it, and what it needs.
#[rustfmt::skip]
const PLATFORMS: &[(&str, &str, &str)] = &[
    ("none", "4.18", "~={}"),
    ("external", "4.18", "~.platformName=oci"),
    ("baremetal", "4.18", r#"~.apiVIP=10.30.0.5 ~.ingressVIP=10.30.0.6 ~.hosts=[]
        ~.hosts.0={"name":"a","role":"master","bootMACAddress":"52:54:00:00:00:01"}
        ~.hosts.1={"name":"b","role":"master","bootMACAddress":"52:54:00:00:00:02"}
        ~.hosts.2={"name":"c","role":"master","bootMACAddress":"52:54:00:00:00:03"}
        ~.hosts.0.bmc={"address":"redfish://10.30.9.1/1","username":"u","password":"p"}
        ~.hosts.1.bmc={"address":"redfish://10.30.9.2/1","username":"u","password":"p"}
        ~.hosts.2.bmc={"address":"redfish://10.30.9.3/1","username":"u","password":"p"}"#),
    ("vsphere", "4.18", r#"~.apiVIPs=["10.30.0.5"] ~.ingressVIPs=["10.30.0.6"]
        ~.vcenters=[{"server":"vc.acme.test","user":"u","password":"p","datacenters":["dc"]}]
        ~.failureDomains=[{"name":"a","region":"r","zone":"z","server":"vc.acme.test"}]
        ~.failureDomains.0.topology={"datacenter":"dc","computeCluster":"/dc/host/c","datastore":"/dc/datastore/d","networks":["n"]}"#),
    ("nutanix", "4.18", r#"~.apiVIPs=["10.30.0.5"] ~.ingressVIPs=["10.30.0.6"] ~.subnetUUIDs=["0c1d2e3f-1111-4222-8333-444455556666"]
        ~.prismCentral={"endpoint":{"address":"pc.acme.test","port":9440},"username":"u","password":"p"}
        ~.prismElements=[{"uuid":"1c1d2e3f-1111-4222-8333-444455556666","endpoint":{"address":"pe.acme.test","port":9440}}]"#),
    ("libvirt", "4.15", "~.URI=qemu+tcp://192.168.122.1/system"),
    ("ovirt", "4.13", r#"~.api_vips=["10.30.0.5"] ~.ingress_vips=["10.30.0.6"]
        ~.ovirt_cluster_id=2c1d2e3f-1111-4222-8333-444455556666 ~.ovirt_storage_domain_id=3c1d2e3f-1111-4222-8333-444455556666"#),
    ("aws", "4.18", "~.region=eu-west-1"),
    ("azure", "4.18", "~.region=westeurope ~.baseDomainResourceGroupName=dns"),
    ("gcp", "4.18", "~.region=europe-west1 ~.projectID=acme"),
    ("openstack", "4.18", "~.cloud=acme ~.externalNetwork=public"),
    ("ibmcloud", "4.18", "~.region=eu-de credentialsMode=Manual"),
    ("powervs", "4.18", "~.zone=dal10 ~.region=dal ~.userID=IBMid-1 ~.powervsResourceGroup=acme"),
];

/// A platform, a change to its correct file, and the rule that must refuse that.
#[rustfmt::skip]
const FAULTS: &[(&str, &str, &str)] = &[
    ("none", "credentialsMode=Manual", "config/platform"),
    ("none", "publish=Internal", "config/platform"),
    ("external", r#"capabilities={"baselineCapabilitySet":"None","additionalEnabledCapabilities":["Ingress"]}"#, "config/capabilities"),
    ("baremetal", "~.apiVIP=10.31.0.5", "config/vips"),
    ("baremetal", "compute.0.replicas=2", "config/baremetal-hosts"),
    ("vsphere", "~.failureDomains.0.server=other.acme.test", "config/vsphere-topology"),
    ("vsphere", "compute.0.platform.vsphere.cpus=6", "config/vsphere-machines"),
    ("nutanix", "~.subnetUUIDs=[]", "config/missing-key"),
    ("nutanix", "credentialsMode=Mint", "config/platform"),
    ("libvirt", "publish=Internal", "config/platform"),
    ("ovirt", "~.ovirt_cluster_id=default", "config/invalid-value"),
    ("ovirt", "~.api_vips.0=10.31.0.5", "config/vips"),
    ("aws", "~.region=null", "config/missing-key"),
    ("aws", "publish=Mixed", "config/platform"),
    ("azure", "~.baseDomainResourceGroupName=null", "config/provider-settings"),
    ("azure", "credentialsMode=Mint", "config/platform"),
    ("gcp", "~.network=shared", "config/provider-settings"),
    ("gcp", "metadata.name=1st", "config/cluster-name"),
    ("openstack", r#"~.apiVIPs=["10.31.0.5"] ~.ingressVIPs=["10.30.0.7"]"#, "config/vips"),
    ("openstack", "metadata.name=a.b", "config/cluster-name"),
    ("ibmcloud", "~.vpcName=shared", "config/provider-settings"),
    ("ibmcloud", "credentialsMode=Mint", "config/platform"),
    ("powervs", "~.zone=null", "config/missing-key"),
    ("powervs", "sshKey=null", "config/ssh-key"),
];

/// A platform's correct file, after `edits`. Each is `path=value`, in JSON or as bare text; `~` is the platform's block.
pub fn site(platform: &str, edits: &str) -> Scratch {
    let (.., own) = PLATFORMS.iter().find(|(name, ..)| *name == platform).unwrap();
    let mut config = json!({
        "pullSecret": r#"{"auths":{"quay.io":{"auth":"ZXhhbXBsZTpleGFtcGxl"},"registry.redhat.io":{"auth":"ZXhhbXBsZTpleGFtcGxl"}}}"#,
        "sshKey": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKLgXgQg1ZNwBo2diI+8EgXrQFdUFkAFZj3TKcxCuZ74 ops@bastion",
    });
    for edit in [COMMON, own, edits].into_iter().flat_map(str::split_whitespace) {
        let (path, value) = edit.split_once('=').unwrap();
        let place = path.replace('~', &format!("platform.{platform}")).split('.').fold(&mut config, child);
        *place = serde_json::from_str(value).unwrap_or_else(|_| value.into());
    }
    let text: String = config.as_object().unwrap().iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
    let scratch = Scratch::new();
    scratch.write("install-config.yaml", text);
    scratch
}

fn child<'v>(parent: &'v mut Value, key: &str) -> &'v mut Value {
    let Ok(index) = key.parse::<usize>() else { return &mut parent[key] };
    let items = parent.as_array_mut().unwrap();
    items.resize(items.len().max(index + 1), Value::Null);
    &mut items[index]
}

/// The rules that report at each of error and warning.
pub fn errors_and_warnings(site: &Scratch, release: &str) -> [Vec<String>; 2] {
    let report = site.run(&["check", "--format", "json", "--openshift-version", release]).json();
    ["error", "warning"].map(|severity| {
        let findings = report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == severity);
        findings.map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect()
    })
}

#[test]
fn each_platform_has_a_file_that_passes_and_faults_that_do_not() {
    for (platform, release, _) in PLATFORMS {
        let [errors, _] = errors_and_warnings(&site(platform, ""), release);
        assert!(errors.is_empty(), "{platform}: {errors:?}");
        let faults: Vec<_> = FAULTS.iter().filter(|(name, ..)| name == platform).collect();
        assert!(!faults.is_empty(), "{platform} has no broken file");
        for (_, edits, rule) in faults {
            let [errors, _] = errors_and_warnings(&site(platform, edits), release);
            assert!(!errors.is_empty() && errors.iter().all(|found| found == rule), "{platform} {edits}: {errors:?}");
        }
    }
}
