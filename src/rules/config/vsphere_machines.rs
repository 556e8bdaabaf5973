use super::judge::{Judge, refusal};
use crate::finding::Severity;
use crate::rules::{Check, Rule};
use crate::site::cluster::Setting;
use crate::site::install_config::{Field, InstallConfig};

pub const RULE: Rule = Rule {
    id: "config/vsphere-machines",
    severity: Severity::Error,
    summary: "The static hosts or machine settings of platform vsphere do not add up.",
    explanation: "`hosts` lists exactly one bootstrap machine and one entry for each replica. `cpus` is a multiple of \
        `coresPerSocket`, and the installer takes 4 for either if it is left out. `zones` and `failureDomain` name \
        failure domains.",
    follows_from: &[],
    check: Check::Site(|install, findings| Judge::config(install, findings, check)),
};

const DEFAULT_CPUS: i64 = 4;
const LONGEST_DISK_NAME: usize = 80;

fn check(judge: &mut Judge<'_>, config: &InstallConfig) {
    let platform = config.at("platform.vsphere");
    if !platform.is_set() {
        return;
    }
    let (hosts, domains) = (platform.at("hosts"), platform.at("failureDomains"));
    if hosts.is_written() && !judge.is_agent() {
        counts(judge, hosts);
        hosts.items().for_each(|host| names_domain(judge, domains, host.at("failureDomain")));
    }
    for pool in config.pools().map(|pool| pool.at("platform.vsphere")).chain([platform.at("defaultMachinePlatform")]) {
        pool.at("zones").items().for_each(|zone| names_domain(judge, domains, zone));
        let number = |key| pool.at(key).integer_or(0).map(|number| if number == 0 { DEFAULT_CPUS } else { number });
        if let Some((cpus, cores)) =
            number("cpus").zip(number("coresPerSocket")).filter(|(cpus, cores)| cpus % cores != 0)
        {
            let message = format!("{cpus} CPUs are not a multiple of {cores} cores per socket");
            let field = pool.at("cpus").or(pool.at("coresPerSocket"));
            judge.refuse(field, message, "Set both `cpus` and `coresPerSocket`; each is 4 if left out.");
        }
        for name in pool.at("dataDisks").items().map(|disk| disk.at("name")) {
            if let Some(text) = name.text().filter(|text| !is_disk_name(text)) {
                let remedy = format!("Use up to {LONGEST_DISK_NAME} letters and digits, with `-` or `_` between them.");
                judge.refuse(name, format!("`{text}` cannot name a data disk"), remedy);
            }
        }
    }
}

fn is_disk_name(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    text.len() <= LONGEST_DISK_NAME && text.chars().all(is_allowed) && text.trim_matches(['-', '_']) == text
}

fn counts(judge: &mut Judge<'_>, hosts: Field<'_>) {
    if !hosts.is_whole() || hosts.items().any(|host| host.at("role").text().is_none()) {
        return;
    }
    let wanted =
        |replicas: Option<Setting<u32>>| replicas.map(|replicas| (replicas.value as usize, Some(replicas.span)));
    let (control_plane, workers) = (wanted(judge.cluster.control_plane), wanted(judge.cluster.workers));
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
            judge.report(finding.label(span, "the replicas"));
        }
    }
}

fn names_domain(judge: &mut Judge<'_>, domains: Field<'_>, field: Field<'_>) {
    let may_be = |name| domains.items().any(|domain| domain.at("name").text().is_none_or(|own| own == name));
    let is_generated = |name| domains.is_missing() && name == "generated-failure-domain";
    if let Some(name) = field.text().filter(|&name| domains.is_whole() && !may_be(name) && !is_generated(name)) {
        judge.refuse(field, format!("no failure domain is called {name}"), "Give the `name` of one, not its `zone`.");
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
