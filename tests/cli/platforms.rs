//! A correct and a broken install-config for each platform.

#[path = "../fixtures/install_configs.rs"]
mod install_configs;

use install_configs::{PLATFORMS, install_config};

use crate::support::Scratch;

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

/// A platform's correct file, after `edits`.
pub fn site(platform: &str, edits: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("install-config.yaml", install_config(platform, edits));
    scratch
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
