//! A download from a port that leads into the cluster.

use super::arguments::downloads;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::needs::Front;
use crate::rules::grouped::{grouped, likewise};
use crate::rules::{Check, Checked, Rule};
use crate::site::balancer::Pool;

pub const RULE: Rule = Rule {
    id: "boot/port-taken",
    severity: Severity::Error,
    summary: "An Ignition or image URL leads to the load balancer's ingress port.",
    explanation: "The web server and the load balancer cannot both hold port 80 or 443 of one address. Either one of \
                  them fails to bind, or the request goes to routers that do not exist yet. Move the web server to a \
                  port such as 8080. It is a warning where the listener has other pools that could take the request.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let places = downloads(install).filter_map(|download| Some(((&download.host, download.port?), download)));
    for ((host, port), downloads) in grouped(places) {
        let Some(service) =
            install.services.iter().find(|service| service.port == port && service.need.front == Front::Ingress)
        else {
            continue;
        };
        let addresses = install.dns.addresses_of(host);
        let address = service.addresses.iter().find(|address| addresses.contains(&address.value));
        let (Some(address), Some(route)) = (address, service.routes.first()) else { continue };
        let is_clusters = |pool: &Pool| {
            install
                .services
                .iter()
                .flat_map(|service| &service.routes)
                .any(|route| route.pool.is_some_and(|own| std::ptr::eq(own, pool)))
        };
        let has_no_other_pool = route.balancer.pools.iter().all(|pool| pool.members.is_empty() || is_clusters(pool));
        let message = format!(
            "{} is fetched from {host}:{port}, which {} holds for the cluster's ingress",
            downloads[0].file, route.balancer.program
        );
        let finding = Finding::new(Severity::error_if(has_no_other_pool), message, downloads[0].span, format!("this asks port {port}"))
        .label(route.listener.span, "this sends the request to the routers")
        .label(address.span, "the ingress address")
        .help("No router runs before the install, so the download fails. Move the web server to a port such as 8080, and put that port in the URL.");
        findings.push(finding.labels(likewise(downloads.iter().map(|download| download.span))));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    #[test]
    fn port_80_is_taken_only_on_the_balancers_address() {
        pxe().replace_all(MENU, ":8080", "").errs(RULE.id, &["master.ign", ":80"]);
        pxe().replace_all(MENU, "bastion.rack.example.test:8080", "10.40.0.3").is_quiet(RULE.id);
    }
}
