use rustc_hash::FxHashMap;

use super::routes;
use crate::finding::{Finding, Severity, Subject};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::balancer::{Bound, Listener};

pub const RULE: Rule = Rule {
    id: "lb/bound-twice",
    severity: Severity::Error,
    summary: "One of the cluster's addresses and ports has two listeners.",
    explanation: "HAProxy starts without a word and splits the connections between the two, so some share of them \
        fails. nginx does not start. A listener on one address beside a wildcard is fine, because the listener with \
        the exact address gets the connections.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for balancer in routes::balancers(install)?.into_iter().filter(|balancer| balancer.gaps.is_empty()) {
        for service in &install.services {
            // Listeners of one address that do not clash lead the same way, so the first stands for all.
            let mut earlier = FxHashMap::default();
            let comparable = |listener: &&Listener| !listener.is_confined && listener.address != Bound::Unknown;
            for listener in
                balancer.crowded_listeners().filter(|listener| listener.takes(service.port)).filter(comparable)
            {
                let first: &Listener = earlier.entry(listener.address.socket()).or_insert(listener);
                if !clash(first, listener) {
                    continue;
                }
                let [one, other] = [first, listener].map(|listener| &balancer.frontends[listener.frontend].title);
                let message = format!("port {} is bound twice, by `{one}` and `{other}`", service.port);
                findings.push(
                    Finding::error(message, listener.span, "bound again here")
                        .label(first.span, "already bound here")
                        .about([Subject::Port(service.port)])
                        .help(format!("{} Move one to another port or address.", balancer.advice.bound_twice)),
                );
                break;
            }
        }
    }
    Ok(())
}

fn clash(a: &Listener, b: &Listener) -> bool {
    a.frontend != b.frontend && (a.default_pool.is_none() || a.default_pool != b.default_pool)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::lb::changed;

    #[test]
    fn a_second_listener_is_one_finding() {
        let with = |bind| {
            changed(
                "listen http\n",
                &format!("listen stats\n  mode http\n  bind {bind}\n  stats enable\nlisten http\n"),
            )
        };
        with("0.0.0.0:443").errs(RULE.id, &["port 443 is bound twice", "`listen stats`"]);
        with("*:443").finds_only(&[RULE.id]);
        with("127.0.0.1:443").is_clean();
    }

    #[test]
    fn a_crowd_on_one_port_is_not_followed_to_its_end() {
        let crowd: String =
            (0..500).map(|n| format!("listen l{n}\n  bind :443\n  server a 10.10.0.20:443\n")).collect();
        let lab = crate::testing::Lab::dnsmasq().append("haproxy.cfg", &crowd);
        lab.errs(RULE.id, &["port 443"]);
        lab.install(|install| assert!(install.services.iter().all(|service| service.routes.len() < 100)));
    }
}
