//! What the rules about the installer's refusals share: how sure a refusal is for the site's releases.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::installer::{Allowed, INSTALLER};
use crate::policy::releases::{Holds, KNOWN};
use crate::rules::Checked;
use crate::site::cluster::{Cluster, Method};
use crate::site::install_config::{Dated, Field, InstallConfig};
use crate::site::release::ReleaseRange;
use crate::source::Span;

pub const REFUSAL: &str = "openshift-install refuses the file.";

/// A site, and the findings that one rule makes of it.
pub struct Validator<'a> {
    pub install: &'a Install<'a>,
    pub cluster: &'a Cluster,
    findings: &'a mut Vec<Finding>,
}

/// An error whose help says that the installer stops, and then `remedy`.
pub fn refusal(message: impl Into<String>, span: Span, label: impl Into<String>, remedy: impl AsRef<str>) -> Finding {
    Finding::error(message, span, label).help(format!("{REFUSAL} {}", remedy.as_ref()))
}

/// The finding with the severity that it has where it `holds`. A release that does not know a key does not check what it holds.
pub fn for_releases(install: &Install<'_>, dated: &[Dated], holds: Holds, mut finding: Finding) -> Option<Finding> {
    let place = finding.labels[0].span;
    let enclosing = dated.iter().filter(|dated| dated.value.is_none() && dated.extent.overlaps(place));
    let holds = enclosing.map(|dated| install.is_release(dated.releases)).fold(holds, Holds::min);
    if let Some(help) = finding.help.as_mut().filter(|_| finding.severity == Severity::Error && !holds.always()) {
        help.push_str(
            " That holds for only some of the releases that the files fit; name yours with --openshift-version.",
        );
    }
    Some(Finding { severity: holds.severity_for(finding.severity)?, ..finding })
}

fn may_predate(install: &Install<'_>, releases: ReleaseRange) -> bool {
    install.is_running() && releases.first > KNOWN.openshift_4.first
}

/// What only the installers of `releases` refuse is no error in a cluster that may have been installed before them.
pub fn for_phase(install: &Install<'_>, releases: ReleaseRange, mut finding: Finding) -> Finding {
    if finding.severity == Severity::Error && may_predate(install, releases) {
        finding.severity = Severity::Warning;
        let aside = " A cluster that was installed at an earlier release is not affected, but a new install is.";
        finding.help.iter_mut().for_each(|help| help.push_str(aside));
    }
    finding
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

impl<'a> Validator<'a> {
    /// Checks the site's cluster if openshift-install sees it, whichever file declares it.
    pub fn cluster(
        install: &Install<'_>,
        findings: &mut Vec<Finding>,
        check: fn(&mut Validator<'_>, &Cluster),
    ) -> Checked {
        if install.method == Method::Hosted { Ok(()) } else { Self::any_cluster(install, findings, check) }
    }

    /// Checks any OpenShift 4 cluster.
    pub fn any_cluster(
        install: &Install<'_>,
        findings: &mut Vec<Finding>,
        check: fn(&mut Validator<'_>, &Cluster),
    ) -> Checked {
        if let Some(cluster) = install.cluster.filter(|_| install.method != Method::OpenshiftAnsible) {
            check(&mut Validator { install, cluster, findings }, cluster);
        }
        Ok(())
    }

    /// Checks the site's install-config, if it has one that parses.
    pub fn config(
        install: &Install<'_>,
        findings: &mut Vec<Finding>,
        check: fn(&mut Validator<'_>, &InstallConfig),
    ) -> Checked {
        if let (Some(cluster), Some(config)) = (install.cluster, install.site.install_configs.first()) {
            check(&mut Validator { install, cluster, findings }, config);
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
        super::agent::is_used(self.install)
    }

    pub fn during(&self, releases: ReleaseRange) -> Holds {
        self.install.is_release(releases)
    }

    /// Whether the platform is provably not among those that allow something.
    pub fn lacks(&self, allowed: &Allowed) -> Holds {
        allowed.lacks(self.platform(), &self.install.releases)
    }

    pub fn report(&mut self, finding: Finding) {
        self.report_if(Holds::Always, finding);
    }

    /// Whether the cluster runs, and may have been installed before these releases and updated since.
    pub fn may_predate(&self, releases: ReleaseRange) -> bool {
        may_predate(self.install, releases)
    }

    pub fn report_in(&mut self, releases: ReleaseRange, finding: Finding) {
        self.report_if(self.during(releases), for_phase(self.install, releases, finding));
    }

    pub fn report_if(&mut self, holds: Holds, finding: Finding) {
        let dated = self.install_config().map_or(&[][..], |config| &config.decoded.dated);
        self.findings.extend(for_releases(self.install, dated, holds, finding));
    }

    /// For findings about the keys themselves, which hold whether or not the release knows the key.
    pub fn report_on_key(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    /// Whether a row of this rule has reported the field.
    pub fn has_reported(&self, field: Field<'_>) -> bool {
        self.findings.iter().any(|finding| finding.labels[0].span == field.span())
    }

    /// Refuses a field's value.
    pub fn refuse(&mut self, field: Field<'_>, message: impl Into<String>, remedy: impl AsRef<str>) {
        self.refuse_in(ReleaseRange::ALL, field, message, remedy);
    }

    pub fn refuse_in(
        &mut self,
        releases: ReleaseRange,
        field: Field<'_>,
        message: impl Into<String>,
        remedy: impl AsRef<str>,
    ) {
        let label = if field.is_set() { "set here".to_owned() } else { format!("`{}` belongs here", field.name) };
        self.report_in(releases, refusal(message, field.span(), label, remedy));
    }
}
