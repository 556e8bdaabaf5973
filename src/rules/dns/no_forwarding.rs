use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::network::resolve::{self, Question};
use crate::rules::{Check, Checked, Rule};
use crate::site::Name;
use crate::site::cluster::Method;
use crate::site::dns::{NameServer, RecordType};
use crate::site::proxy::ProxyScope;
use crate::source::Span;

pub const RULE: Rule = Rule {
    id: "dns/no-forwarding",
    severity: Severity::Warning,
    summary: "The name server answers only for its own domains, and the nodes must reach the internet.",
    explanation: "With no mirror and no proxy the nodes pull the release from `quay.io`, and would log `lookup \
        quay.io: server misbehaving`. Give the server a forwarder, or let it recurse. Giving the nodes a second name \
        server also works, since a refusal makes them try the next.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let Some(cluster) = install.cluster.filter(|cluster| cluster.mirrors.is_empty()) else { return Ok(()) };
    let has_other_way = install.site.proxies.iter().any(|settings| settings.scope == ProxyScope::Cluster)
        || !install.site.mirror_sets.is_empty()
        || !install.site.fleet_clusters.is_empty()
        || matches!(install.method, Method::Cloud | Method::OpenshiftAnsible);
    let Some(node) = install.nodes.first().filter(|_| !has_other_way) else { return Ok(()) };
    let refusals: Option<Vec<Span>> =
        install.site.name_servers.iter().map(|server| isolating_setting(server)).collect();
    if let (Some(&[setting, ..]), ..=1) = (refusals.as_deref(), node.name_servers().len()) {
        let (reason, remedy) = match &install.site.name_servers[0].dead_end {
            Some(flaw) => (flaw.value.reason.as_str(), flaw.value.remedy.as_str()),
            None => ("so only the server's own names resolve", "Give the server a forwarder, or let it recurse."),
        };
        findings.push(
            Finding::warning("the nodes could not resolve quay.io", setting, reason)
                .label(cluster.span, "this cluster has no mirror and no proxy")
                .help(format!("The release image could not be pulled. {remedy}")),
        );
    }
    Ok(())
}

fn isolating_setting(server: &NameServer) -> Option<Span> {
    let question = Question { name: &Name::new("quay.io"), record_type: RecordType::A, client: None };
    let no_recursion = server.zones().flat_map(|zones| &zones.views).map(|view| view.no_recursion).reduce(Option::and);
    let setting = server.dead_end.as_ref().map(|flaw| flaw.span).or(no_recursion.flatten());
    setting.filter(|_| server.gaps.is_empty()).or_else(|| resolve::ask(server, question).absence())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_connected_install_needs_outside_names() {
        Lab::dnsmasq().replace("dnsmasq.conf", "server=10.10.0.1", "no-resolv").warns(RULE.id, &["quay.io"]);
        Lab::dnsmasq().append("dnsmasq.conf", "no-resolv\n").is_clean();

        let lab = Lab::bind().replace("named/named.conf", "forwarders { 10.30.0.1; }", "recursion no");
        lab.warns(RULE.id, &["named.conf:7"]);
        lab.replace("dhcp/dhcpd.conf", "servers 10.30.0.53", "servers 10.30.0.53, 10.30.0.1").is_quiet(RULE.id);
    }
}
