use super::lacking;
use super::prerequisites::require_addressing;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::cluster::Method;
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "address/no-name-server",
    severity: Severity::Error,
    summary: "A node is given no name server.",
    explanation: "A static address turns DHCP off, and dhcpd sends no name server unless told to. The node then \
        cannot resolve `api-int` or a registry, and retries its first `GET` for ever. It is a warning where a \
        boot menu or the host's own resolv.conf may supply one.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let lacking = lacking::nodes(
        install,
        |machine| machine.resolver.iter().any(|own| !own.servers.is_empty()),
        |options| &options.name_servers,
    );
    if let Some(&(first, span)) = lacking.first() {
        let is_proven =
            install.method != Method::OpenshiftAnsible && (first.is_static() || install.site.boot_entries.is_empty());
        let message =
            format!("{} would get no DNS name server", spelling::and_list(lacking.iter().map(|(node, _)| node)));
        let usual = install.nodes.iter().find_map(|node| node.name_servers().first().copied());
        let remedy = usual.map_or_else(
            || "Name the site's DNS server here.".to_owned(),
            |server| format!("Name {}, as for the other nodes.", server.value),
        );
        findings.push(
            Finding::new(Severity::error_if(is_proven), message, span, "no name server is given here")
                .labels(lacking.iter().map(|&(_, span)| (span, "nor here")))
                .help(format!(
                    "No name would resolve, so the first boot could fetch neither its config nor an image. {remedy}"
                )),
        );
    }
    require_addressing(install)
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::address::booted_with;
    use crate::testing::Lab;

    #[test]
    fn dhcpd_has_no_default_name_server_and_dnsmasq_has() {
        Lab::bind().drop_lines("dhcp/dhcpd.conf", "name-servers").errs(RULE.id, &["no DNS name server"]);
        Lab::dnsmasq().drop_lines("dnsmasq.conf", "option:dns-server").is_clean();
    }

    #[test]
    fn a_static_address_turns_dhcp_off() {
        booted_with("10.30.0.31::10.30.0.1:255.255.255.0", "").errs(RULE.id, &["cp1 would", "Name 10.30.0.53"]);
    }
}
