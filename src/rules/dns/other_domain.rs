use super::displaced::displaced_record;
use crate::finding::{Finding, Severity, Subject};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "dns/other-domain",
    severity: Severity::Error,
    summary: "The cluster's DNS records are under a different domain from the one that install-config gives.",
    explanation: "The domain is `<metadata.name>.<baseDomain>`. When it was changed in one file only, none of the \
        cluster's names resolves, and the installer waits for an API that it cannot find. It is a warning where \
        the only evidence is one machine's hosts file. Make the two agree.",
    follows_from: &[],
    check: Check::Site(check),
};

/// What is judged against the cluster's domain.
const EXPLAINED: &[&str] = &[
    "boot/other-cluster",
    "cert/name-",
    "dns/etcd-records",
    "dns/pointer-mismatch",
    "dns/unresolved-node",
    "proxy/cluster-traffic",
];

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let (Some(domain), Some((record, served))) = (&install.domain, displaced_record(install)) else { return Ok(()) };
    let other = record.name.parent().unwrap_or_default();
    let base = install.cluster.and_then(|cluster| cluster.base_domain.as_ref());
    let differing = base.filter(|base| other.split_once('.').is_some_and(|(_, other_base)| other_base != &*base.value));
    let message = format!("the cluster is {}, but its records are under {other}", domain.value);
    let label = format!("so the installer looks for api.{}", domain.value);
    let path = &install.sources.file(domain.span.file).path;
    let is_sample = [".example", ".sample", ".dist"].iter().any(|ending| path.ends_with(ending));
    findings.push(
        Finding::new(
            Severity::error_if(served && !is_sample),
            message,
            differing.map_or(domain.span, |base| base.span),
            label,
        )
        .label(record.span, format!("this is {}", record.name))
        .about(install.names.iter().map(Subject::name))
        .help("openshift-install would fail with `no such host`. Rename the cluster, or move its records.")
        .explaining(if served { EXPLAINED } else { &[] }),
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_renamed_cluster_is_one_finding() {
        let lab = Lab::dnsmasq().replace("install-config.yaml", "name: lab", "name: lab2");
        lab.errs(RULE.id, &["lab2.example.test", "under lab.example.test"]);
        lab.finds_only(&[RULE.id]);
        Lab::bind().replace("named/named.conf", "zone \"acme", "zone \"amce").finds_only(&[RULE.id]);
    }

    #[test]
    fn a_workstations_hosts_file_is_only_a_hint() {
        let lab = Lab::dnsmasq().remove("dnsmasq.conf").remove("cluster.hosts");
        lab.clone().write("laptop/etc/hosts", "10.10.0.2 api.lab.exampel.test\n").warns(RULE.id, &["exampel"]);
        lab.write("laptop/etc/hosts", "10.10.0.2 api.lab.example.test\n").is_clean();
    }

    #[test]
    fn a_second_clusters_records_are_no_fault() {
        Lab::dnsmasq().append("cluster.hosts", "10.10.0.3 api.two.example.test api-int.two.example.test\n").is_clean();
    }

    #[test]
    fn a_sample_is_expected_to_be_edited() {
        let sample = Lab::dnsmasq().read("install-config.yaml").replace("name: lab", "name: mine");
        let lab = Lab::dnsmasq().remove("install-config.yaml").write("install-config.yaml.example", sample);
        lab.warns(RULE.id, &["mine.example.test"]);
        lab.finds_only(&[RULE.id]);
    }
}
