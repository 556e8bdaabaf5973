use super::require_addressing;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::{Check, Checked, Rule};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "address/unusable-reservation",
    severity: Severity::Error,
    summary: "The DHCP server accepts a node's reservation and never uses it.",
    explanation: "A MAC with hyphens or five bytes never matches, and an address outside every served subnet makes \
        the whole entry void. Nothing is logged: the node gets an address from the range, or none.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let flawed = install.present_nodes().filter(|node| !node.is_static()).filter_map(|node| {
        let (server, reservation) = node.reservation?;
        let flaw = reservation.flaw.as_ref()?;
        // A reason quotes its own values, so its opening words stand for its kind.
        Some((flaw.remedy.split_whitespace().take(3).collect::<Vec<_>>(), (node, server, reservation.span, flaw)))
    });
    for flawed in grouped(flawed).into_values() {
        let (_, server, span, flaw) = flawed[0];
        let nodes = spelling::and_list(flawed.iter().map(|(node, ..)| node));
        let message = format!(
            "{} never uses the {} of {nodes}",
            server.program,
            agreeing(&flawed, "reservation", "reservations")
        );
        let finding = Finding::new(Severity::error_if(server.gaps.is_empty()), message, span, flaw.reason.clone())
            .labels(flawed.iter().map(|(_, _, span, flaw)| (*span, flaw.reason.clone())))
            .help(format!("The machine would get another address, or none. {}", flaw.remedy));
        findings.push(flawed.iter().fold(finding, |finding, (.., flaw)| finding.repair(flaw.repair.clone())));
    }
    require_addressing(install)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn a_mac_with_hyphens_never_matches() {
        let lab = Lab::dnsmasq().replace("dnsmasq.conf", "52:54:00:0a:00:12", "52-54-00-0a-00-12");
        lab.errs(RULE.id, &["master2", "52-54-00-0a-00-12"]);
        lab.finds_only(&[RULE.id]);
    }

    #[test]
    fn short_bytes_do_match() {
        Lab::dnsmasq().replace("dnsmasq.conf", "52:54:00:0a:00:12", "52:54:0:a:0:12").is_clean();
    }
}
