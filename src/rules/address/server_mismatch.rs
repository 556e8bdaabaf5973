//! A machine that is no node, to which two files give different addresses.

use std::net::IpAddr;

use rustc_hash::FxHashSet;

use crate::finding::{Finding, Severity};
use crate::infer::{Install, Job, Proof, ProofKind, Server};
use crate::network::neighbours::may_be_mistyped;
use crate::rules::{Check, Checked, Rule};
use crate::site::Name;
use crate::site::dns::Provenance;
use crate::source::Spanned;

pub const RULE: Rule = Rule {
    id: "address/server-mismatch",
    severity: Severity::Warning,
    summary: "The load balancer, the name server or another machine that the install uses has two different addresses.",
    explanation: "The machine's interface files, DHCP reservation or PTR give one address, while its DNS name or its \
        clients use another. If a program's file lies in a machine's folder, preshift assumes that the program runs on \
        that machine. The machine may hold a further address that the files do not show, so this is a warning.",
    follows_from: &["lb/address-not-held", "dns/wrong-address", "dns/wrong-server"],
    check: Check::Site(check),
};

const HELP: &str = "Clients would get `no route to host`, or reach another machine. Make the two agree.";

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let before = findings.len();
    findings.extend(install.servers.iter().filter_map(|server| lacks_used_address(install, server)));
    if findings.len() == before {
        findings.extend(named_otherwise(install));
    }
    Ok(())
}

/// A program lies in a machine's folder, and its clients go to an address that the machine lacks.
fn lacks_used_address(install: &Install<'_>, server: &Server<'_>) -> Option<Finding> {
    let system = install.site.systems.iter().find(|system| server.own.is_some_and(|own| own.span == system.span))?;
    let is_unused = |job: Job| server.uses.iter().all(|own| own.job != job);
    let program =
        server.programs.iter().find(|program| program.value != Job::DhcpServer && is_unused(program.value))?;
    // Another machine with files of its own is a second server, and a floating address is anybody's.
    let is_elsewhere =
        |other: &&Server<'_>| other.own.is_none() && other.proofs.iter().all(|proof| proof.kind != ProofKind::Floating);
    let uses = install
        .servers
        .iter()
        .filter(is_elsewhere)
        .flat_map(|other| &other.uses)
        .filter(|own| own.job == program.value);
    let (used, own) = uses.filter(|used| system.lacks(used.address.value)).find_map(|used| {
        Some((used.address, server.proofs.iter().find(|own| may_be_mistyped(own.address.value, used.address.value))?))
    })?;
    let message =
        format!("the {} {} is {}, and its clients go to {}", program.value, system.name, own.address.value, used.value);
    Some(
        Finding::warning(message, own.address.span, own.to_string())
            .label(used.span, format!("this leads to {}", used.value))
            .label(program.span, "this lies in the same machine's folder")
            .help(HELP),
    )
}

/// An interface, a reservation or a PTR gives a name an address that the name's own record does not.
fn named_otherwise(install: &Install<'_>) -> Vec<Finding> {
    let servers = || install.servers.iter();
    let used: FxHashSet<IpAddr> = servers().flat_map(|server| server.addresses.iter().copied()).collect();
    let records = servers().flat_map(|server| &server.proofs).filter(|proof| proof.kind == ProofKind::Record);
    let labels: FxHashSet<&str> = records.filter_map(|proof| Some(proof.name.as_ref()?.first_label())).collect();
    let matters =
        |address: Spanned<IpAddr>, name: &Name| used.contains(&address.value) || labels.contains(name.first_label());

    let interfaces =
        servers().flat_map(|server| &server.proofs).filter(|proof| proof.kind == ProofKind::Interface).cloned();
    let reservations = install.site.reservations().filter_map(|own| {
        let (address, name) = (own.fixed_address()?, Name::new(own.hostname.as_ref()?.value.as_deref()?));
        matters(address, &name).then_some(Proof { kind: ProofKind::Reservation, address, name: Some(name) })
    });
    let pointers =
        install.site.records().filter(|own| own.provenance == Provenance::Written && own.typo.is_none()).filter_map(
            |own| {
                let name = own.target()?;
                let address = own.span.holding(own.name.reversed_address()?);
                matters(address, name).then(|| Proof { kind: ProofKind::Pointer, address, name: Some(name.clone()) })
            },
        );
    let mut seen = FxHashSet::default();
    let mismatch = |proof: Proof| {
        let (own, short) = (proof.address.value, proof.name.as_ref()?);
        let domains = install.domain.iter().flat_map(|domain| domain.value.ancestry().take(2));
        let names = domains
            .filter(|_| short.parent().is_none())
            .map(|domain| Name::new(domain).child(short))
            .chain([short.clone()]);
        let (name, answer) = names.map(|name| (install.dns.addresses(&name), name)).find_map(|(answer, name)| {
            answer.records().first().is_some_and(|own| own.provenance != Provenance::Leased).then_some((name, answer))
        })?;
        let holder = servers().find(|server| server.addresses.contains(&own));
        let is_held =
            |address: IpAddr| address == own || holder.is_some_and(|server| server.addresses.contains(&address));
        let recorded = answer.addresses().find(|recorded| may_be_mistyped(recorded.value, own))?;
        let is_of_node = install.node_at(own).or(install.node_at(recorded.value)).is_some();
        // A machine with two addresses may have a PTR for each.
        let has_both = proof.kind == ProofKind::Pointer
            && install.dns.pointers(recorded.value).records().iter().any(|own| own.provenance == Provenance::Written);
        let is_settled = answer.addresses().any(|recorded| is_held(recorded.value)) || answer.records()[0].wildcard;
        if is_settled || is_of_node || has_both || install.is_service_name(&name) || !seen.insert(name.clone()) {
            return None;
        }
        let message = format!("{name} resolves to {}, and {proof}", recorded.value);
        let mut labels =
            [(recorded.span, format!("{name} is {}", recorded.value)), (proof.address.span, proof.to_string())];
        // The address that more places give is the right one.
        let weight = |address| {
            servers()
                .find(|server| server.addresses.contains(&address))
                .map_or(0, |server| server.proofs.len() + server.jobs().len())
        };
        labels.rotate_left(usize::from(weight(recorded.value) > weight(own)));
        let [(span, text), other] = labels;
        Some(Finding::warning(message, span, text).labels([other]).help(HELP))
    };
    interfaces.chain(reservations).chain(pointers).filter_map(mismatch).collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn balancer_at(address: &str) -> Lab {
        let interface = format!("DEVICE=ens3\nONBOOT=yes\nBOOTPROTO=none\nIPADDR={address}\nPREFIX=24\n");
        Lab::bind().write("haproxy/etc/sysconfig/network-scripts/ifcfg-ens3", interface)
    }

    #[test]
    fn a_balancer_must_hold_the_address_that_its_names_lead_to() {
        balancer_at("10.30.0.14").warns(RULE.id, &["is 10.30.0.14", "go to 10.30.0.4"]);
        balancer_at("10.30.0.4").is_clean();
    }

    #[test]
    fn a_floating_address_is_no_mismatch() {
        let keepalived = "vrrp_instance api {\n  state MASTER\n  interface ens3\n  virtual_router_id 4\n  virtual_ipaddress {\n    10.30.0.4\n  }\n}\n";
        balancer_at("10.30.0.14").write("haproxy/keepalived.conf", keepalived).is_quiet(RULE.id);
    }

    #[test]
    fn a_servers_record_must_agree_with_its_pointer_and_its_reservation() {
        let pointed = Lab::bind().append("named/10.30.0.zone", "53  PTR ns.acme.test.\n");
        pointed.is_clean();
        let finding =
            pointed.replace("named/acme.test.zone", "10.30.0.53", "10.30.0.35").warns(RULE.id, &["10.30.0.35"]);
        assert_eq!(finding.labels[0].path, "named/acme.test.zone");
        let reserved = |address| {
            Lab::dnsmasq().append("dnsmasq.conf", &format!("dhcp-host=52:54:00:0a:00:02,bastion,{address}\n"))
        };
        assert_eq!(reserved("10.10.0.3").warns(RULE.id, &["reserves 10.10.0.3"]).labels[0].path, "dnsmasq.conf");
        reserved("10.10.0.2").is_clean();
    }
}
