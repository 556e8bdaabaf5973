use std::net::SocketAddr;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::network::lookups::is_alive;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Rule};
use crate::site::observed::Chooser;

pub const RULE: Rule = Rule {
    id: "dns/dead-server",
    severity: Severity::Error,
    summary: "With `--live`, a name server does not reply to any question.",
    explanation: "No name can be checked through it, so you get this one finding instead of one for each name. It is \
        an error when no server replies, and a warning when another does, or when the server is this machine's own \
        resolver and not one that the nodes use. If the nodes can reach it and this machine cannot, run the check from \
        their network or pass `--dns-server`.",
    follows_from: &["dns/server-refuses-nodes"],
    check: Check::BetweenSites(check),
};

/// A server that several sites share is reported once, for the site that it hurts most.
fn check(installs: &[Install<'_>], findings: &mut Vec<(usize, Finding)>) {
    let dead = installs.iter().enumerate().flat_map(|(site, install)| {
        dead_servers(install).into_iter().map(move |(address, finding)| (address, (site, finding)))
    });
    for sites in grouped(dead).into_values() {
        findings.extend(sites.into_iter().rev().max_by_key(|(_, finding)| finding.severity));
    }
}

fn dead_servers(install: &Install<'_>) -> Vec<(SocketAddr, Finding)> {
    let mut dead = Vec::new();
    let has_other = install.site.lookups().any(|lookup| lookup.silence().is_none());
    for (server, lookups) in grouped(install.site.lookups().map(|lookup| (lookup.server, lookup))) {
        let Some(failure) = lookups[0].silence().filter(|_| !is_alive(&install.site, server)) else { continue };
        let (span, label) = match server.chosen_by {
            Chooser::Files(span) => (span, "the nodes are told to ask it"),
            Chooser::Flag | Chooser::System => {
                (lookups[0].name.span, "the names that follow from this line were asked for")
            }
        };
        let effect =
            if has_other { "Lookups that go to it would wait, then try the next." } else { "No name was checked." };
        let severity = Severity::error_if(!has_other && server.chosen_by != Chooser::System);
        let port = server.address.port();
        let help =
            format!("{effect} Start it and open port {port} for UDP and TCP, or name another with --dns-server.");
        let finding = Finding::new(severity, format!("{server} does not answer: {failure}"), span, label);
        dead.push((server.address, finding.help(help)));
    }
    dead
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn it_is_an_error_only_if_no_other_server_replies() {
        let dead = "10.10.0.2:53 -> timed out";
        Lab::dnsmasq().live(dead).errs(RULE.id, &["timed out", "told to ask it", "No name was checked"]);
        let two = Lab::dnsmasq().replace("dnsmasq.conf", "dns-server,10.10.0.2", "dns-server,10.10.0.2,10.10.0.3");
        two.clone().live(dead).warns(RULE.id, &["then try the next"]);
        two.live("").is_quiet(RULE.id);
    }

    #[test]
    fn a_server_that_no_file_names_is_shown_at_the_names() {
        let lab =
            Lab::dnsmasq().remove("dnsmasq.conf").remove("cluster.hosts").live("192.0.2.53 -> connection refused");
        lab.errs(RULE.id, &["were asked for", "install-config.yaml"]);
    }
}
