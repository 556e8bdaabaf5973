//! An address that one place counts on, where its siblings lead to a known machine.

use std::net::IpAddr;

use crate::finding::{Finding, Severity, Subject};
use crate::infer::{Install, Job, NeededName, Server};
use crate::network::neighbours::may_be_mistyped;
use crate::policy::needs::Front;
use crate::rules::grouped::agreeing;
use crate::rules::{Check, Checked, Rule};
use crate::site::balancer::Bound;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "address/held-by-nobody",
    severity: Severity::Warning,
    summary: "A cluster name or a boot URL leads to an address that no file gives to any machine.",
    explanation: "The cluster's other names, or its other downloads, lead to a known machine. This address is close to \
        that machine's and appears nowhere else, so it is probably mistyped. It is a warning, because a load balancer \
        that listens on every address may have more addresses than the files show. If the address is right, add the \
        machine's interface file, its keepalived configuration, or a DNS record or PTR for the address.",
    follows_from: &["dns/wrong-address", "lb/address-not-held", "address/server-mismatch"],
    check: Check::Site(check),
};

/// A site has a handful of servers; a file that makes thousands of them is no use as a witness.
const MOST_SERVERS: usize = 64;

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let servers = || install.servers.iter().take(MOST_SERVERS);
    for lone in servers().filter(|server| server.proofs.is_empty()) {
        let (address, &[job]) = (lone.addresses[0], &lone.jobs()[..]) else { continue };
        let mut siblings = servers().filter(|other| !std::ptr::eq(*other, lone)).filter_map(|other| {
            let mut used = other.uses.iter().filter(|own| own.job == job).map(|own| own.address.value);
            Some((other, used.find(|&held| may_be_mistyped(address, held))?))
        });
        findings.extend(match job {
            Job::LoadBalancer => siblings.find_map(|(known, held)| stray_name(install, address, known, held)),
            Job::BootServer => siblings.find_map(|(known, held)| stray_download(lone, known, held)),
            _ => None,
        });
    }
    Ok(())
}

fn is_known(server: &Server<'_>) -> bool {
    !server.proofs.is_empty() || server.jobs().len() > 1
}

fn stray_name(install: &Install<'_>, address: IpAddr, known: &Server<'_>, held: IpAddr) -> Option<Finding> {
    let leading_to = |to: IpAddr| -> Vec<(&NeededName<'_>, _)> {
        let place = |name: &NeededName<'_>| Some(name.answer.addresses().find(|own| own.value == to)?.span);
        install.names.iter().filter_map(|name| Some((name, place(name)?))).collect()
    };
    let (strays, siblings) = (leading_to(address), leading_to(held));
    let serves = |front| siblings.iter().any(|(name, _)| name.need.leads_to == Some(front));
    let routes = || install.services.iter().flat_map(|service| &service.routes);
    let is_one_machine = routes().next().is_some_and(|first| {
        install.services.iter().all(|service| !service.routes.is_empty())
            && routes().all(|route| {
                std::ptr::eq(route.balancer, first.balancer) && matches!(route.listener.address, Bound::Any { .. })
            })
    });
    // The API and the ingress often have an address each, and so do the public and the internal name.
    let has_both = serves(Front::Api) && serves(Front::Ingress);
    let is_suspect = if is_one_machine {
        is_known(known) || has_both
    } else {
        is_known(known) && has_both && routes().next().is_none()
    };
    // A name with several addresses is spread on purpose.
    let is_only_address = |name: &NeededName<'_>| {
        name.answer.addresses().filter(|own| own.value.is_ipv4() == address.is_ipv4()).count() == 1
    };
    let &(first, span) =
        strays.first().filter(|_| is_suspect && strays.iter().all(|(name, _)| is_only_address(name)))?;
    let names = and_list(strays.iter().map(|(name, _)| name));
    let message =
        format!("{names} {} to {address}, which no file gives to any machine", agreeing(&strays, "leads", "lead"));
    let finding = Finding::warning(message, span, format!("only this says {address}"))
        .labels(strays.iter().map(|&(_, span)| (span, "and this")))
        .labels(siblings.iter().take(1).map(|(name, span)| (*span, format!("{name} leads to {held}"))))
        .about(strays.iter().map(|(name, _)| Subject::name(name)));
    let help = format!(
        "{} Write {held}. If the load balancer holds {address} too, give that address a PTR or a name of its own.",
        first.need.symptom
    );
    Some(with_proof(finding, known).help(help.trim_start()))
}

fn stray_download(lone: &Server<'_>, known: &Server<'_>, held: IpAddr) -> Option<Finding> {
    let others: Vec<_> = known.uses.iter().filter(|own| own.job == Job::BootServer).collect();
    let [only] = lone.uses[..] else { return None };
    let message = format!("one download is from {}, which no file gives to any machine", only.address.value);
    let finding = Finding::warning(message, only.address.span, "only this names that address")
        .labels(others.iter().take(2).map(|own| (own.address.span, format!("this is from {held}"))))
        .help(format!("The first boot would retry the download for ever. If it is a typing slip, write {held}."));
    (is_known(known) || others.len() > 1).then(|| with_proof(finding, known))
}

fn with_proof(finding: Finding, known: &Server<'_>) -> Finding {
    finding.labels(known.proofs.first().map(|proof| (proof.address.span, proof.to_string())))
}

#[cfg(test)]
mod tests {
    use super::{Job, RULE};
    use crate::testing::Lab;

    fn apps_at(address: &str) -> Lab {
        Lab::dnsmasq().replace("dnsmasq.conf", "test/10.10.0.2", &format!("test/{address}"))
    }

    #[test]
    fn a_name_beside_the_balancers_address_is_a_slip() {
        apps_at("10.10.0.3").warns(RULE.id, &["*.apps.lab.example.test leads to 10.10.0.3", "bastion"]);
        apps_at("10.10.9.2").warns(RULE.id, &["10.10.9.2"]);
        Lab::dnsmasq().replace("cluster.hosts", "2   api-int", "3   api-int").finds_only(&[RULE.id]);
    }

    #[test]
    fn an_address_that_any_file_gives_to_a_machine_is_held() {
        apps_at("10.10.0.3").append("cluster.hosts", "10.10.0.3 ingress.lab.example.test\n").is_clean();
    }

    #[test]
    fn a_public_address_and_an_unseen_balancer_with_two_addresses_are_meant() {
        apps_at("198.51.100.7").is_quiet(RULE.id);
        apps_at("10.10.0.3").remove("haproxy.cfg").is_quiet(RULE.id);
    }

    #[test]
    fn one_download_from_a_stranger_is_a_slip() {
        let from = |host| {
            Lab::example("upi-static").replace(
                "pxelinux.cfg/01-52-54-00-28-00-12",
                "bastion.rack.example.test:8080/master",
                host,
            )
        };
        from("10.40.0.7:8080/master").warns(RULE.id, &["10.40.0.7", "10.40.0.2"]);
        from("10.40.0.2:8080/master").is_clean();
    }

    #[test]
    fn so_is_the_address_from_which_dhcp_has_the_boot_loader_fetched() {
        let from = |address| {
            Lab::example("upi-static").replace("dnsmasq.conf", "pxelinux.0", &format!("pxelinux.0,,{address}"))
        };
        from("10.40.0.3").warns(RULE.id, &["10.40.0.3"]);
        from("10.40.0.2").is_clean();
        let served = Lab::bind().append("dhcp/dhcpd.conf", "next-server 10.30.0.6;\n");
        served.install(|install| {
            assert!(install.servers.iter().any(|own| own.name() == Some("registry") && own.jobs() == [Job::BootServer]))
        });
    }
}
