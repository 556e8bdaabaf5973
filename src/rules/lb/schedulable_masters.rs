use super::routes::{self, ServiceRoute};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Role;
use crate::source::Span;

pub const RULE: Rule = Rule {
    id: "lb/schedulable-masters",
    severity: Severity::Warning,
    summary: "`mastersSchedulable` and the ingress pools disagree on where the routers run.",
    explanation: "With `replicas: 0` for the workers, the installer writes `mastersSchedulable: true` into \
        `manifests/cluster-scheduler-02-config.yml`. The control plane is up first, so the routers often land there, \
        although the load balancer sends no ingress traffic to those nodes. Set it to `false`, or add the control \
        plane to the ingress pools. A cluster without workers needs `true`, or its routers have nowhere to run.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let settings = install.site.schedulers.iter().map(|scheduler| scheduler.masters_schedulable);
    match settings.min_by_key(|setting| !setting.value) {
        Some(setting) if setting.value => left_out(install, setting.span, findings),
        Some(setting) => without_workers(install, setting.span, findings),
        None => Ok(()),
    }
}

/// Workers may be missing from the files, so the pools must show that the masters are to do their job.
fn without_workers(install: &Install<'_>, setting: Span, findings: &mut Vec<Finding>) -> Checked {
    let replicas = install.cluster.and_then(|cluster| cluster.workers);
    let has_workers = replicas.is_some_and(|replicas| replicas.value > 0 && !replicas.is_default)
        || install.nodes.iter().any(|node| node.is(Role::Worker) || node.is(Role::Infra));
    // The agent installer makes the masters of a compact cluster schedulable itself.
    if has_workers || install.method.is_agent() {
        return Ok(());
    }
    let has_only_masters = |route: &ServiceRoute<'_, '_>| {
        route.pool.gaps.is_empty() && route.serving().all(|membership| routes::node_of(install, membership).is_some())
    };
    let mut routes = routes::with_roles(install)?;
    routes.retain(ServiceRoute::carries_routers);
    if !routes.is_empty() && routes.iter().all(has_only_masters) {
        findings.push(
            Finding::warning(
                "the masters are not schedulable, and there are no workers",
                setting,
                "no router may run on them",
            )
            .labels(routes.iter().map(|route| route.leads_here(install)))
            .help("The routers stay pending, and the install never completes. Write `true` here, or add workers."),
        );
    }
    routes::require_known(install)
}

fn left_out(install: &Install<'_>, setting: Span, findings: &mut Vec<Finding>) -> Checked {
    let lacks_masters = |route: &ServiceRoute<'_, '_>| {
        route
            .serving()
            .all(|membership| routes::node_of(install, membership).is_some_and(|node| !node.is(Role::ControlPlane)))
    };
    let mut routes = routes::with_roles(install)?;
    routes.retain(|route| route.carries_routers() && route.pool.gaps.is_empty() && lacks_masters(route));
    if !routes.is_empty() {
        let ports = routes::ports(routes.iter().map(|route| route.service.port));
        findings.push(
            Finding::warning(
                format!("the masters are schedulable, but none is behind {ports}"),
                setting,
                "routers may run on them",
            )
            .labels(routes.iter().map(|route| route.leads_here(install)))
            .help("The console could be unreachable, with `EOF`. Write `false` here, or add the masters to the pools."),
        );
    }
    routes::require_known(install)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn schedulable(value: &str) -> Lab {
        let manifest =
            format!("apiVersion: config.openshift.io/v1\nkind: Scheduler\nspec:\n  mastersSchedulable: {value}\n");
        Lab::dnsmasq().write("manifests/cluster-scheduler-02-config.yml", manifest)
    }

    #[test]
    fn schedulable_masters_belong_in_the_ingress_pools() {
        schedulable("true").warns(RULE.id, &["ports 443 and 80"]);
        schedulable("true").replace_all("haproxy.cfg", "worker0 10.10.0.20", "master0 10.10.0.10").is_quiet(RULE.id);
        schedulable("false").is_clean();
    }

    #[test]
    fn a_cluster_without_workers_needs_schedulable_masters() {
        let compact = |value| {
            schedulable(value)
                .replace_all("haproxy.cfg", "worker0 10.10.0.20", "master0 10.10.0.10")
                .replace_all("haproxy.cfg", "worker1 10.10.0.21", "master1 10.10.0.11")
                .drop_lines("dnsmasq.conf", "worker")
                .drop_lines("cluster.hosts", "worker")
        };
        compact("false").warns(RULE.id, &["no workers"]);
        compact("true").is_quiet(RULE.id);
        compact("false").remove("haproxy.cfg").abstains(RULE.id, "no load balancer files were found");
    }
}
