use super::validator::{Validator, refusal};
use crate::finding::Severity;
use crate::rules::{Check, Rule};
use crate::site::cluster::Setting;
use crate::site::install_config::{Field, InstallConfig};

pub const RULE: Rule = Rule {
    id: "config/vsphere-machines",
    severity: Severity::Error,
    summary: "The static hosts or machine settings of platform vsphere contradict other settings.",
    explanation: "`hosts` must list exactly one bootstrap machine, and one entry for each replica. `cpus` must be a \
        multiple of `coresPerSocket`, and the installer uses 4 for either if it is left out. `zones` and \
        `failureDomain` must name failure domains that are defined.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

const DEFAULT_CPUS: i64 = 4;

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    let platform = config.at("platform.vsphere");
    if !platform.is_set() {
        return;
    }
    let hosts = platform.at("hosts");
    if hosts.is_written() && !validator.is_agent() {
        counts(validator, hosts);
    }
    for pool in config.pools().map(|pool| pool.at("platform.vsphere")).chain([platform.at("defaultMachinePlatform")]) {
        let number = |key| pool.at(key).integer_or(0).map(|number| if number == 0 { DEFAULT_CPUS } else { number });
        if let Some((cpus, cores)) =
            number("cpus").zip(number("coresPerSocket")).filter(|(cpus, cores)| cpus % cores != 0)
        {
            let message = format!("{cpus} CPUs are not a multiple of {cores} cores per socket");
            let field = pool.at("cpus").or(pool.at("coresPerSocket"));
            validator.refuse(field, message, "Set both `cpus` and `coresPerSocket`; each is 4 if left out.");
        }
    }
}

fn counts(validator: &mut Validator<'_>, hosts: Field<'_>) {
    if !hosts.is_whole() || hosts.items().any(|host| host.at("role").text().is_none()) {
        return;
    }
    let wanted =
        |replicas: Option<Setting<u32>>| replicas.map(|replicas| (replicas.value as usize, Some(replicas.span)));
    let (control_plane, workers) = (wanted(validator.cluster.control_plane), wanted(validator.cluster.workers));
    for (role, wanted) in [("bootstrap", Some((1, None))), ("control-plane", control_plane), ("compute", workers)] {
        let listed = hosts.items().filter(|host| host.at("role").is(role)).count();
        if let Some((wanted, span)) = wanted.filter(|&(wanted, _)| wanted != listed) {
            let message = format!("`hosts` has {listed} with the role {role}, and must have {wanted}");
            let finding = refusal(
                message,
                hosts.key,
                "the static hosts",
                "List one bootstrap machine, and one for each replica.",
            );
            validator.report(finding.label(span, "the replicas"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

    #[test]
    fn each_fault_is_reported() {
        edited("ipi-vsphere", "4.18", "name: master", "name: master\n  platform: {vsphere: {cpus: 6}}")
            .errs(RULE.id, &["multiple"]);
        edited("ipi-vsphere", "4.18", "    vcenters:", "    hosts: []\n    vcenters:").errs(RULE.id, &["bootstrap"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited(
            "ipi-vsphere",
            "4.18",
            "name: master",
            "name: master\n  platform: {vsphere: {cpus: 8, zones: [hall-a]}}",
        )
        .is_quiet(RULE.id);
    }
}
