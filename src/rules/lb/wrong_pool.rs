//! A rule that sends one cluster's connections to another cluster's nodes.

use rustc_hash::FxHashSet;

use super::routes;
use crate::finding::{Finding, Severity, Subject};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};

pub const RULE: Rule = Rule {
    id: "lb/wrong-pool",
    severity: Severity::Error,
    summary: "One of the cluster's names is sent to the pool of another cluster.",
    explanation: "A load balancer that serves several clusters chooses the pool by name or by address. Here it chooses \
        a pool that holds none of this cluster's nodes, while another pool on the same port holds only those. Clients \
        reach the other cluster, and refuse its certificate. The pools themselves are right, so nothing should be \
        added to them.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    routes::balancers(install)?;
    let mut seen = FxHashSet::default();
    for service in install.services.iter().filter(|_| install.needs_balancer()) {
        for crossing in service.crossings.iter().filter(|crossing| seen.insert(crossing.choice)) {
            let (name, port) = (&crossing.name, service.port);
            let message =
                format!("{name}:{port} is sent to `{}`, which holds another cluster's nodes", crossing.taken.title);
            findings.push(
                Finding::error(message, crossing.choice, format!("this takes {name}"))
                    .label(crossing.taken.span, "none of these is a node of this cluster")
                    .label(crossing.meant.span, "this pool holds the cluster's nodes")
                    .help(format!("{} Send this name to `{}`.", service.need.symptom, crossing.meant.title))
                    .about([Subject::Port(port)]),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    const BALANCER: &str = "gateway/haproxy.cfg";

    #[test]
    fn a_rule_that_names_the_other_clusters_pool_is_the_only_finding() {
        let lab = Lab::example("two-clusters");
        lab.is_clean();
        for pool in ["api", "config", "https", "http"] {
            let crossed = lab.clone().replace(
                BALANCER,
                &format!("use_backend north-{pool} "),
                &format!("use_backend south-{pool} "),
            );
            crossed.finds_only(&[RULE.id]);
            crossed.errs(RULE.id, &[&format!("south-{pool}"), &format!("north-{pool}")]);
            assert_eq!(crossed.repaired().read(BALANCER), crossed.read(BALANCER));
        }
    }

    #[test]
    fn each_route_that_the_install_uses_is_followed() {
        let rule =
            "    use_backend south-https if { req.ssl_sni -m beg oauth-openshift. }\n    use_backend north-https ";
        Lab::example("two-clusters")
            .replace(BALANCER, "    use_backend north-https ", rule)
            .errs(RULE.id, &["oauth-openshift.apps.north"]);
        let console_only = Lab::example("two-clusters").replace(
            BALANCER,
            "north-https if { req.ssl_sni -m end .",
            "north-https if { req.ssl_sni -m end console.",
        );
        console_only.errs("lb/no-pool", &["oauth-openshift.apps.north"]);
    }
}
