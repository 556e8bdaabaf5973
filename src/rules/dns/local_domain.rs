use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::hostnames::QUIRKS;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "dns/local-domain",
    severity: Severity::Warning,
    summary: "The cluster's domain lies under `.local`.",
    explanation: "systemd-resolved, which OKD on Fedora CoreOS uses, may keep `.local` for multicast DNS: `dig` works \
        while `curl` and `oc` cannot resolve. Some such clusters do install, so it is a warning for those releases of \
        OKD and a note for others. Under `cluster.local` the names collide with those of services on every release.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(domain) = install.domain.as_ref().filter(|domain| domain.value.is_within("local")) else { return Ok(()) };
    let span = install.cluster.and_then(|cluster| cluster.base_domain.as_ref()).map_or(domain.span, |base| base.span);
    let (severity, label) = if domain.value.is_within("cluster.local") {
        (Severity::Warning, "the cluster's own DNS answers for cluster.local")
    } else {
        let is_affected = install.is_release(QUIRKS.multicast_dns).always();
        (
            if is_affected { Severity::Warning } else { Severity::Note },
            "systemd-resolved may keep .local for multicast DNS",
        )
    };
    findings.push(
        Finding::new(severity, format!("the cluster's domain, {}, lies under .local", domain.value), span, label)
            .help("`dig` would work while `curl` and `oc` could not resolve the API. Use a domain of your own, or one under `.internal`."),
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn under(base: &str) -> Lab {
        Lab::dnsmasq().remove("dnsmasq.conf").remove("cluster.hosts").replace(
            "install-config.yaml",
            "example.test",
            base,
        )
    }

    #[test]
    fn it_matters_most_on_okd() {
        under("home.local").release("okd-4.12").warns(RULE.id, &["multicast"]);
        under("home.local").notes(RULE.id, &["multicast"]);
        under("cluster.local").warns(RULE.id, &["own DNS"]);
        under("local.test").release("okd-4.12").is_quiet(RULE.id);
    }
}
