//! Ignition files that lead to another cluster.

use super::install_folder::START_AFRESH;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::Host;
use crate::site::ignition::Pointer;

pub const RULE: Rule = Rule {
    id: "boot/other-cluster",
    severity: Severity::Error,
    summary: "An Ignition file asks another cluster for its config.",
    explanation: "master.ign and worker.ign hold little more than the URL of the cluster's machine config server: \
        `api-int` under the cluster's domain, or the first API VIP. With another cluster's URL the node repeats its \
        `GET` for ever, or joins that cluster. If the URL holds an IP address that may have been put there on purpose, \
        it is a warning.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let pointers = install.site.ignition_configs.iter().filter_map(|config| config.pointer.as_ref());
    findings.extend(pointers.filter_map(|pointer| foreign(install, pointer)).map(Finding::merging));
    Ok(())
}

fn foreign(install: &Install<'_>, pointer: &Pointer) -> Option<Finding> {
    let domain = install.domain.as_ref()?;
    let (severity, own, span) = match &pointer.host {
        Host::Name(name) => {
            name.strip_prefix("api-int.").filter(|&other| other != &*domain.value)?;
            (Severity::Error, domain.value.child("api-int").to_string(), domain.span)
        }
        Host::Address(address) => {
            let vips = &install.cluster?.api_vips;
            let first = vips.first()?.into_known().filter(|_| vips.iter().all(|vip| vip.value != Some(*address)))?;
            (Severity::Warning, first.value.to_string(), first.span)
        }
    };
    let message = format!("the Ignition files lead to {}, and this cluster is at {own}", pointer.host);
    Some(
        Finding::new(severity, message, pointer.span, "the node asks here for its config")
            .label(span, "this cluster")
            .help(format!("The files were made for another cluster, or before this one was changed. {START_AFRESH}")),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn another_domain_is_an_error_and_another_name_of_this_cluster_is_not() {
        generated()
            .replace("install/master.ign", "api-int.rack", "api-int.shed")
            .errs(RULE.id, &["api-int.shed.example.test"]);
        generated().replace("install/master.ign", "api-int.rack", "api.rack").is_quiet(RULE.id);
    }
}
