//! What the rules about the installer's refusals share: how sure a refusal is for the site's releases.

use rustc_hash::FxHashMap;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::installer::{Allowed, INSTALLER};
use crate::policy::releases::Holds;
use crate::rules::Checked;
use crate::site::cluster::{Cluster, Method};
use crate::site::install_config::{Field, InstallConfig};
use crate::site::release::ReleaseRange;
use crate::source::Span;
use crate::source::spelling::and_list;

pub struct Judge<'a> {
    pub install: &'a Install<'a>,
    pub cluster: &'a Cluster,
    findings: &'a mut Vec<Finding>,
}

/// An error whose help says that the installer stops, and then `remedy`.
pub fn refusal(message: impl Into<String>, span: Span, label: impl Into<String>, remedy: impl AsRef<str>) -> Finding {
    Finding::error(message, span, label).help(format!("openshift-install refuses the file. {}", remedy.as_ref()))
}

/// The platforms that allow something, for a sentence.
pub fn listing(allowed: &Allowed) -> String {
    and_list(allowed.iter().map(|(platform, &releases)| match releases {
        ReleaseRange::ALL => platform.clone(),
        _ => format!("{platform} ({releases})"),
    }))
}

/// Whether the network plugin is OVN-Kubernetes, by name or by default.
pub fn runs_ovn(install: &Install<'_>, cluster: &Cluster) -> Holds {
    let is_hidden = |config: &&InstallConfig| config.at("networking.networkType").is_unknown();
    match cluster.network_type.as_ref().map(|kind| kind.value.as_str()) {
        Some("OVNKubernetes") => Holds::Always,
        Some(kind) if kind.eq_ignore_ascii_case("OVNKubernetes") => {
            install.is_release(INSTALLER.releases.ovn_in_any_case)
        }
        None if !install.site.install_configs.iter().any(is_hidden) => {
            install.is_release(INSTALLER.releases.ovn_by_default)
        }
        _ => Holds::Never,
    }
}

impl<'a> Judge<'a> {
    /// Checks the site's OpenShift 4 cluster, whichever file declares it.
    pub fn cluster(install: &Install<'_>, findings: &mut Vec<Finding>, check: fn(&mut Judge<'_>, &Cluster)) -> Checked {
        if let Some(cluster) = install.cluster.filter(|_| install.method != Method::OpenshiftAnsible) {
            check(&mut Judge { install, cluster, findings }, cluster);
        }
        Ok(())
    }

    /// Checks the site's install-config, if it has one that parses.
    pub fn config(
        install: &Install<'_>,
        findings: &mut Vec<Finding>,
        check: fn(&mut Judge<'_>, &InstallConfig),
    ) -> Checked {
        if let (Some(cluster), Some(config)) = (install.cluster, install.site.install_configs.first()) {
            check(&mut Judge { install, cluster, findings }, config);
        }
        Ok(())
    }

    pub fn install_config(&self) -> Option<&'a InstallConfig> {
        self.install.site.install_configs.first().copied()
    }

    pub fn platform(&self) -> Option<&'a str> {
        self.cluster.platform_name()
    }

    pub fn is_agent(&self) -> bool {
        !self.install.site.agent_configs.is_empty()
    }

    pub fn during(&self, releases: ReleaseRange) -> Holds {
        self.install.is_release(releases)
    }

    pub fn outside(&self, releases: ReleaseRange) -> Holds {
        match self.during(releases) {
            Holds::Always => Holds::Never,
            Holds::Sometimes => Holds::Sometimes,
            Holds::Never => Holds::Always,
        }
    }

    /// Whether the platform is provably not among those that allow something.
    pub fn lacks(&self, allowed: &Allowed) -> Holds {
        let lacks = |platform| allowed.get(platform).map_or(Holds::Always, |&releases| self.outside(releases));
        self.platform().map_or(Holds::Never, lacks)
    }

    pub fn report(&mut self, finding: Finding) {
        self.report_if(Holds::Always, finding);
    }

    pub fn report_in(&mut self, releases: ReleaseRange, finding: Finding) {
        self.report_if(self.during(releases), finding);
    }

    /// A release that does not know a key does not judge what it holds.
    pub fn report_if(&mut self, holds: Holds, finding: Finding) {
        let place = finding.labels[0].span;
        let dated = self.install_config().map_or(&[][..], |config| &config.decoded.dated);
        let enclosing = dated.iter().filter(|dated| dated.value.is_none() && dated.extent.overlaps(place));
        let holds = enclosing.map(|dated| self.during(dated.releases)).fold(holds, Holds::min);
        self.report_regardless(holds, finding);
    }

    /// For findings about the keys themselves.
    pub fn report_regardless(&mut self, holds: Holds, mut finding: Finding) {
        let Some(severity) = holds.severity_for(finding.severity) else { return };
        if let Some(help) = finding.help.as_mut().filter(|_| finding.severity == Severity::Error && !holds.always()) {
            help.push_str(
                " That holds for only some of the releases that the files fit; name yours with --openshift-version.",
            );
        }
        finding.severity = severity;
        self.findings.push(finding);
    }

    /// Refuses a field's value.
    pub fn refuse(&mut self, field: Field<'_>, message: impl Into<String>, remedy: impl AsRef<str>) {
        self.refuse_if(Holds::Always, field, message, remedy);
    }

    pub fn refuse_if(&mut self, holds: Holds, field: Field<'_>, message: impl Into<String>, remedy: impl AsRef<str>) {
        let label = if field.is_set() { "set here".to_owned() } else { format!("`{}` belongs here", field.name) };
        self.report_if(holds, refusal(message, field.span(), label, remedy));
    }

    /// One finding for all the keys that `block` lacks. `what` names the block.
    pub fn require(&mut self, block: Field<'_>, what: &str, keys: &[&str]) {
        self.require_if(Holds::Always, block, what, keys);
    }

    pub fn require_if(&mut self, holds: Holds, block: Field<'_>, what: &str, keys: &[&str]) {
        let missing = || keys.iter().filter(|key| block.at(key).is_missing());
        if missing().next().is_some() {
            let names = and_list(missing().map(|key| format!("`{key}`")));
            let finding =
                refusal(format!("{what} lacks {names}"), block.key, "absent or empty here", format!("Add {names}."));
            self.report_if(holds, finding);
        }
    }

    /// Keys of which either all or none must be set.
    pub fn require_together(&mut self, block: Field<'_>, keys: &[&str]) {
        if let Some(set) = keys.iter().find(|key| block.at(key).is_set()) {
            self.require(block, &format!("`{}` has `{set}` and", block.name), keys);
        }
    }

    /// Refuses each field whose text an earlier one has.
    pub fn require_unique<'f>(&mut self, holds: Holds, what: &str, fields: impl Iterator<Item = Field<'f>>) {
        let mut seen = FxHashMap::default();
        for text in fields.filter_map(Field::spanned) {
            if let Some(first) = seen.insert(text.value, text.span) {
                let message = format!("the {what} {} is used twice", text.value);
                self.report_if(
                    holds,
                    refusal(message, text.span, "again here", "Give each its own.").label(first, "first here"),
                );
            }
        }
    }
}
