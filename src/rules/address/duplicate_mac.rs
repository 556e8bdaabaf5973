use rustc_hash::FxHashSet;

use super::prerequisites::require_addressing;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::network::lease;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::Mac;
use crate::site::cluster::Role;
use crate::site::dhcp::{DhcpServer, Reservation};
use crate::source::{Span, spelling};

pub const RULE: Rule = Rule {
    id: "address/duplicate-mac",
    severity: Severity::Error,
    summary: "Two machines have the same MAC address.",
    explanation: "A DHCP server uses only one of the reservations (dnsmasq the last, dhcpd the first), so one machine \
        gets the other's address and the other gets none. The installer also finds its hosts by MAC, so only one of \
        the two would get its settings. One MAC with a reservation on each of two subnets is fine.",
    follows_from: &["config/agent-interface", "config/baremetal-hosts"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let of_nodes: FxHashSet<Mac> = install.nodes.iter().flat_map(|node| &node.macs).map(|mac| mac.value).collect();
    let mut reported = FxHashSet::default();
    for server in &install.site.dhcp_servers {
        let subnet = |reservation: &Reservation| {
            let address = reservation.fixed_address().map(|address| address.value);
            let declared = address.and_then(|address| server.subnet_of(address)).map(|subnet| subnet.span);
            (address.is_some_and(|address| address.is_ipv6()), declared)
        };
        let macs = install.site.reservations_on(server).flat_map(|reservation| {
            let macs =
                reservation.macs.iter().filter_map(|mac| mac.into_known()).filter(|mac| of_nodes.contains(&mac.value));
            macs.map(move |mac| ((mac.value, subnet(reservation)), (reservation, mac.span)))
        });
        for ((mac, _), sharing) in grouped(macs) {
            let (first, _) = sharing[0];
            let address = |own: &Reservation| own.address.as_ref().map(|host| host.value.clone());
            if sharing[1..].iter().any(|(other, _)| other.title() != first.title() || address(other) != address(first))
            {
                reported.insert(mac);
                findings.push(in_reservations(server, mac, &sharing));
            }
        }
    }
    let macs = install.nodes.iter().flat_map(|node| node.macs.iter().map(move |mac| (mac.value, (node, mac.span))));
    // The bootstrap machine is often used again as a worker.
    let lasting = install.nodes.iter().filter(|node| !node.is(Role::Bootstrap));
    let planned = lasting.filter_map(|node| node.plan.first()?.macs.first().map(|mac| (mac.value, (node, mac.span))));
    let repeated = grouped(planned).into_iter().filter(|(_, sharing)| sharing.len() > 1);
    let macs = repeated.flat_map(|(mac, sharing)| sharing.into_iter().map(move |one| (mac, one))).chain(macs);
    for (mac, sharing) in grouped(macs.filter(|(mac, _)| !reported.contains(mac) && !mac.is_blank())) {
        let (first, _) = sharing[0];
        if let Some(&(second, span)) = sharing.iter().find(|(node, _)| !std::ptr::eq(*node, first)) {
            let message = format!("{first} and {second} have the same MAC, {mac}");
            findings.push(
                Finding::error(message, span, format!("this is {second}"))
                    .labels(sharing.iter().map(|(node, span)| (*span, format!("this is {node}"))))
                    .help("Only one of them would get its settings. Give each the MAC of its own interface."),
            );
        }
    }
    require_addressing(install)
}

fn in_reservations(server: &DhcpServer, mac: Mac, sharing: &[(&Reservation, Span)]) -> Finding {
    let used = lease::reservation_for(server, mac).map(|reservation| reservation.span);
    let label = |(reservation, span): &(&Reservation, _)| {
        let fate = if used == Some(reservation.span) { "uses this one" } else { "never uses this one" };
        (*span, format!("{} {fate}", server.program))
    };
    let (span, text) = label(&sharing[sharing.len() - 1]);
    let message = format!(
        "the reservations of {} have the same MAC, {mac}",
        spelling::and_list(sharing.iter().map(|(reservation, _)| reservation.title()))
    );
    Finding::error(message, span, text)
        .labels(sharing.iter().map(label))
        .help("One machine would get the other's address, and the other none. Give each its own MAC.")
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn each_server_has_its_own_winner() {
        Lab::dnsmasq()
            .replace("dnsmasq.conf", "0a:00:11", "0a:00:10")
            .errs(RULE.id, &["52:54:00:0a:00:10", "dnsmasq.conf:14: dnsmasq uses this one"]);
        Lab::bind()
            .replace("dhcp/dhcpd.conf", "1e:00:32", "1e:00:31")
            .errs(RULE.id, &["dhcpd.conf:10: dhcpd uses this one"]);
    }

    #[test]
    fn placeholders_are_not_repeats() {
        for blank in ["XX:XX:XX:XX:XX:XX", "00:00:00:00:00:00"] {
            Lab::bind()
                .replace("dhcp/dhcpd.conf", "52:54:00:1e:00:31", blank)
                .replace("dhcp/dhcpd.conf", "52:54:00:1e:00:32", blank)
                .is_quiet(RULE.id);
        }
    }
}
