use super::legs::{self, Leg};
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Role;

pub const RULE: Rule = Rule {
    id: "lb/schedulable-masters",
    severity: Severity::Warning,
    summary: "Routers may run on the control plane, which the ingress pools leave out.",
    explanation: "With `replicas: 0` for the workers, the installer writes `mastersSchedulable: true` into \
        `manifests/cluster-scheduler-02-config.yml`. The control plane is up first, so the routers often \
        land there, where the load balancer does not look. Set it to `false`, or add the control plane to \
        the ingress pools.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(setting) =
        install.site.schedulers.iter().map(|scheduler| scheduler.masters_schedulable).find(|it| it.value)
    else {
        return Ok(());
    };
    let lacks_masters = |leg: &Leg<'_, '_>| {
        leg.serving().all(|seat| legs::node_of(install, seat).is_some_and(|node| !node.is(Role::ControlPlane)))
    };
    let mut legs = legs::with_roles(install)?;
    legs.retain(|leg| leg.carries_routers() && leg.pool.gaps.is_empty() && lacks_masters(leg));
    if !legs.is_empty() {
        let ports = legs::ports(legs.iter().map(|leg| leg.service.port));
        findings.push(
            Finding::warning(
                format!("the masters are schedulable, but none is behind {ports}"),
                setting.span,
                "routers may run on them",
            )
            .labels(legs.iter().map(|leg| leg.leads_here(install)))
            .help("The console could be unreachable, with `EOF`. Write `false` here, or add the masters to the pools."),
        );
    }
    legs::require_known(install)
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
}
