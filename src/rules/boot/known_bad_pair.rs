//! A release together with something that it is reported to fail with.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::boot::known_bad::{KNOWN_BAD, Partner};
use crate::rules::grouped::likewise;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Role;
use crate::site::manifest::Form;
use crate::source::Span;

pub const RULE: Rule = Rule {
    id: "boot/known-bad-pair",
    severity: Severity::Warning,
    summary: "The release is reported to fail with this install method, boot image, manifest or setting.",
    explanation: "Users have reported in public that this combination fails. The finding says how the failure shows \
        itself and how to avoid it, and links to the report. A later patch release may have mended the fault, so read \
        the report first. `policies/known-bad.toml` lists all such combinations.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for pair in KNOWN_BAD.pairs.iter().filter(|pair| install.is_release(pair.releases).always()) {
        let Some((what, spans)) = partner(install, &pair.with) else { continue };
        let Some(&first) = spans.first() else { continue };
        let finding = Finding::warning(
            format!("{} is reported to fail with {what}", install.releases),
            first,
            "this is what the report is about",
        )
        .label(install.release_evidence.first().map(|hint| hint.span), "the release follows from this")
        .help(format!("{} {} See {}", pair.symptom, pair.remedy, pair.link));
        findings.push(finding.labels(likewise(spans)));
    }
    Ok(())
}

/// What to call it, and the places where the site has it.
fn partner(install: &Install<'_>, partner: &Partner) -> Option<(String, Vec<Span>)> {
    let site = &install.site;
    let bare_metal = site.install_configs.first().map(|config| config.at("platform.baremetal"));
    match *partner {
        Partner::Agent => {
            let declared = install.cluster.filter(|_| install.method.is_agent()).map(|cluster| cluster.span);
            let span = site.agent_configs.first().map(|config| config.span).or(declared)?;
            Some(("the agent-based installer".to_owned(), vec![span]))
        }
        Partner::SecureBoot => {
            let machines = install.nodes.iter().flat_map(|node| &node.machines);
            let virtual_ones = machines.filter_map(|machine| machine.hardware.as_ref()?.secure_boot);
            let modes = bare_metal
                .into_iter()
                .flat_map(|platform| platform.at("hosts").items())
                .map(|host| host.at("bootMode"));
            let listed = modes.filter(|mode| mode.is("UEFISecureBoot")).map(|mode| mode.span());
            let of_fleet =
                site.fleet_clusters.iter().flat_map(|cluster| &cluster.hosts).filter_map(|host| host.secure_boot);
            Some(("Secure Boot".to_owned(), virtual_ones.chain(listed).chain(of_fleet).collect()))
        }
        Partner::StaticBootstrapDualStack => {
            let cluster = install.cluster.filter(|_| !install.method.is_agent())?;
            let is_dual =
                cluster.vips().any(|vip| vip.value.is_ipv4()) && cluster.vips().any(|vip| vip.value.is_ipv6());
            let address =
                Some(bare_metal?.at("bootstrapExternalStaticIP")).filter(|address| is_dual && address.is_set())?;
            Some(("a static bootstrap address beside VIPs of both families".to_owned(), vec![address.span()]))
        }
        Partner::MachineConfigSpec(major) => {
            let specs = site.machine_configs.iter().filter_map(|config| match config.form {
                Form::Manifest { spec } => spec.filter(|spec| spec.value.major == major),
                Form::Butane { .. } => None,
            });
            Some((format!("a MachineConfig in Ignition spec {major}"), specs.map(|spec| spec.span).collect()))
        }
        Partner::DeletedOnBootstrap(ref argument) => {
            let entries =
                site.boot_entries.iter().filter(|it| it.role().is_none_or(|role| role.value == Role::Bootstrap));
            let deleted = entries.flat_map(|entry| &entry.deleted_arguments).filter(|it| it.value == *argument);
            Some((format!("a bootstrap machine that lacks `{argument}`"), deleted.map(|it| it.span).collect()))
        }
        Partner::Image { system, from, to } => {
            let is_bad = |major: Option<u16>| major >= from && (to.is_none() || (major.is_some() && major <= to));
            let entries = site.boot_entries.iter().filter(|entry| entry.is_for_a_node());
            let images = entries.filter_map(|entry| entry.images.first());
            let bad: Vec<_> =
                images.filter(|image| image.value.system == system && is_bad(image.value.major())).collect();
            Some((bad.first()?.value.to_string(), bad.iter().map(|image| image.span).collect()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    use crate::testing::Lab;

    #[test]
    fn the_agent_installer_of_two_okd_releases() {
        Lab::example("agent-vip").release("okd-4.17").warns(RULE.id, &["OKD 4.17", "issues/2071"]);
        Lab::example("agent-vip").release("4.17").is_quiet(RULE.id);
        Lab::example("agent-vip").release("okd-4.18").is_quiet(RULE.id);
    }

    #[test]
    fn a_fedora_image_that_is_too_new() {
        let lab = |image: &str, release: &str| pxe().replace_all(MENU, "rhcos", image).release(release);
        lab("fedora-coreos-42.1", "okd-4.18").warns(RULE.id, &["Fedora CoreOS 42.1", "semodule"]);
        lab("fedora-coreos-39.1", "okd-4.18").is_quiet(RULE.id);
        lab("fedora-coreos-39.1", "okd-4.19").warns(RULE.id, &["docker ref"]);
    }

    #[test]
    fn a_fedora_image_that_is_too_old() {
        let lab = |image: &str| pxe().replace_all(MENU, "rhcos", image).release("okd-4.12");
        lab("fedora-coreos-34.1").warns(RULE.id, &["Invalid refspec"]);
        lab("fedora-coreos-37.1").is_quiet(RULE.id);
        lab("fedora-coreos").is_quiet(RULE.id);
    }

    #[test]
    fn the_first_okd_reads_no_older_spec() {
        let lab = disconnected().replace(MASTER_TIME, "3.2.0", "2.2.0");
        lab.clone().release("okd-4.4").warns(RULE.id, &["Ignition spec 2"]);
        lab.release("okd-4.6").is_quiet(RULE.id);
    }

    #[test]
    fn an_argument_that_the_pivot_deletes_must_be_there() {
        const BUTANE: &str =
            "variant: fcos\nversion: 1.5.0\nkernel_arguments:\n  should_not_exist: ['mitigations=auto,nosmt']\n";
        let script =
            |role| format!("coreos-installer install /dev/sda -i {role}.ign --delete-karg mitigations=auto,nosmt\n");
        let lab = pxe().release("okd-4.15");
        lab.clone().write("bootstrap.bu", BUTANE).warns(RULE.id, &["mitigations"]);
        lab.clone().write("a.sh", script("bootstrap")).warns(RULE.id, &["mitigations"]);
        lab.write("worker.bu", BUTANE).write("a.sh", script("worker")).is_quiet(RULE.id);
    }

    #[test]
    fn secure_boot_with_centos_stream() {
        let vm =
            "name: cp1\nbios: ovmf\nefidisk0: l:d,pre-enrolled-keys=1\nmemory: 16384\nnet0: virtio=52:54:00:28:00:11\n";
        pxe().write("100.conf", vm).release("okd-4.17").warns(RULE.id, &["Secure Boot"]);
        pxe().write("100.conf", vm).release("okd-4.15").is_quiet(RULE.id);
    }

    #[test]
    fn a_static_bootstrap_address_with_two_families() {
        let lab = Lab::example("agent-vip").remove("agent-config.yaml").release("4.17");
        let lab = lab.replace(CONFIG, "    apiVIPs:", "    bootstrapExternalStaticIP: 10.44.0.9\n    apiVIPs:");
        lab.is_quiet(RULE.id);
        lab.replace(CONFIG, "    - 10.44.0.5", "    - 10.44.0.5\n    - fd44::5").warns(RULE.id, &["keepalived"]);
    }
}
