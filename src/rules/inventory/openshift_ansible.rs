//! An inventory of OpenShift 3, with the releases that it may be for.

use std::ops::Deref;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::openshift_ansible::meant_variable;
use crate::policy::releases::{Holds, KNOWN, Releases};
use crate::rules::Checked;
use crate::site::inventory::{Data, Host, Value, Variable};
use crate::site::openshift_ansible::Deployment;
use crate::site::release::ReleaseRange;
use crate::source::{Span, placeholder};

pub struct AnsibleInstall<'i, 'a> {
    pub install: &'i Install<'a>,
    deployment: Deployment<'a>,
    pub releases: Releases,
}

impl<'a> Deref for AnsibleInstall<'_, 'a> {
    type Target = Deployment<'a>;

    fn deref(&self) -> &Self::Target {
        &self.deployment
    }
}

impl<'i, 'a> AnsibleInstall<'i, 'a> {
    pub fn of(install: &'i Install<'a>) -> Option<Self> {
        let deployment = install.site.inventories.iter().find_map(|inventory| Deployment::of(inventory))?;
        // The oldest known release stands in for older ones elsewhere, but its playbooks demand more than theirs.
        let mut releases = install.releases;
        match releases.named {
            Some(release) => releases.range = ReleaseRange::only(release.version),
            None if releases.range.first == KNOWN.openshift_3.first => releases.range.first = ReleaseRange::ALL.first,
            None => {}
        }
        Some(Self { install, deployment, releases })
    }

    /// Runs a check if the site has an inventory of OpenShift 3.
    pub fn check(
        install: &'i Install<'a>,
        findings: &mut Vec<Finding>,
        check: fn(&AnsibleInstall<'_, '_>, &mut Vec<Finding>) -> Checked,
    ) -> Checked {
        Self::of(install).map_or(Ok(()), |ansible| check(&ansible, findings))
    }

    pub fn holds(&self, range: ReleaseRange) -> Holds {
        self.releases.within(range)
    }

    /// The severity of a fault that has `worst` in a range of releases.
    pub fn severity_for(&self, range: ReleaseRange, worst: Severity) -> Option<Severity> {
        self.holds(range).severity_for(worst)
    }

    /// Fails unless every host is in sight.
    pub fn require_hosts(&self) -> Checked {
        match self.inventory.gaps.first() {
            Some(gap) => Err(gap.reason.clone().into()),
            None if self.hosts().next().is_none() => Err("the inventory gets its hosts at run time".into()),
            None if self.hosts().any(stands_for_any) => Err("some hosts are left for later".into()),
            None => Ok(()),
        }
    }

    /// Fails unless every variable is in sight.
    pub fn require_variables(&self) -> Checked {
        self.unseen().map_or(Ok(()), |reason| Err(reason.into()))
    }

    pub fn deployment_type(&self) -> Option<Variable<'a>> {
        DEPLOYMENT_TYPES.iter().find_map(|name| self.setting(name))
    }

    /// The setting that keeps pods off a host.
    pub fn unschedulable(&self, host: &'a Host) -> Option<Span> {
        let set = self.inventory.variable(host, "openshift_schedulable")?;
        (set.value.as_bool() == Some(false)).then_some(set.name.span)
    }

    /// A node's line under `[nodes]`, which may not be its first mention.
    pub fn listing(&self, host: &Host) -> Span {
        let index = self.inventory.hosts.get_index_of(&host.name.value);
        let mut listed = self.inventory.group("nodes").into_iter().flat_map(|group| &group.own_hosts);
        listed.find(|listed| Some(listed.value) == index).map_or(host.name.span, |listed| listed.span)
    }

    /// Points at a variable that was meant to be a missing one.
    pub fn with_near_miss(&self, finding: Finding, missing: &str) -> Finding {
        let mut definitions = self.inventory.definitions();
        match definitions.find(|set| meant_variable(set.name.value) == Some(missing)) {
            Some(set) => finding.label(set.name.span, format!("this is {}, not {missing}", set.name.value)),
            None => finding,
        }
    }
}

/// Whether a host is a placeholder such as `${nodes}`, which may become any lines.
pub(super) fn stands_for_any(host: &Host) -> bool {
    let name = &host.name.value;
    !name.starts_with(char::is_alphanumeric) && placeholder::is_unknown(name)
}

/// The second is the older name, and counts where the first is unset.
pub const DEPLOYMENT_TYPES: [&str; 2] = ["openshift_deployment_type", "deployment_type"];

pub fn is_blank(data: &Data) -> bool {
    matches!(data.value, Value::Null) || data.as_str() == Some("")
}

#[cfg(test)]
pub mod labs {
    use crate::testing::Lab;

    pub fn lab() -> Lab {
        Lab::example("okd-3.11")
    }

    /// The example with more variables for the whole cluster.
    pub fn with(lines: &str) -> Lab {
        lab().replace("inventory", "\n[masters]", &format!("{lines}\n\n[masters]"))
    }

    /// The example as it is written for 3.9.
    pub fn legacy() -> Lab {
        let lab = lab().replace("inventory", "\"3.11\"", "\"3.9\"");
        lab.replace("inventory", "'login'", "'filename': '/etc/origin/master/htpasswd', 'login'")
            .replace("inventory", " openshift_node_group_name=node-config-master", "")
            .replace("inventory", " openshift_node_group_name=node-config-compute", "")
            .replace("inventory", "group_name=node-config-infra", "labels=\"{'region': 'infra'}\"")
    }
}
