//! A pod network whose packets do not fit the nodes' links.

use super::links::links;
use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::policy::boot::BOOT;
use crate::rules::{Check, Checked, Rule};
use crate::source::SortOn;
use crate::source::spelling::and_list;

pub const RULE: Rule = Rule {
    id: "host/overlay-mtu",
    severity: Severity::Error,
    summary: "The overlay's MTU leaves no room for its headers on a node's link.",
    explanation: "OVN-Kubernetes wraps each packet, and does not start where the result cannot fit: `MTU of network \
                  interface br-ex is too small for specified overlay MTU`. It is a warning where the headers fit and \
                  the documented margin (100 bytes, 146 with IPsec) does not, or where the link's MTU is only \
                  assumed.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for manifest in &install.site.network_manifests {
        let Some(overlay) = manifest.overlay_mtu else { continue };
        let overlay = overlay.into_known().ok_or("the overlay's MTU is a placeholder")?;
        let policy = &BOOT.overlay;
        let margin = if manifest.ipsec { policy.ipsec_margin } else { policy.margin };
        let mut tight: Vec<_> = links(install).collect();
        if tight.is_empty() {
            return Err("no file gives the MTU of the nodes' interfaces".into());
        }
        tight.retain(|link| overlay.value.saturating_add(margin) > link.mtu.value);
        tight.sort_on(|link| link.mtu.value);
        let Some(least) = tight.first().map(|link| link.mtu.value) else { continue };

        let has_ipv6 =
            install.cluster.is_some_and(|cluster| cluster.pod_networks.iter().any(|pods| pods.network.value.is_ipv6()));
        let header = match install.nodes.len() {
            1 => 0,
            _ if has_ipv6 => policy.ipv6_header,
            _ => policy.ipv4_header,
        };
        let is_fatal =
            tight.iter().any(|link| !link.is_assumed && overlay.value.saturating_add(header) > link.mtu.value);
        let outcome = match is_fatal {
            true => {
                "OVN-Kubernetes stops with `MTU of network interface br-ex is too small for specified overlay MTU`."
                    .to_owned()
            }
            false => format!("The documentation asks for {margin} bytes of room."),
        };
        let nodes = and_list(tight.iter().filter(|link| link.mtu.value == least).map(|link| link.node));
        let message = format!("the overlay MTU {} is too large for the MTU {least} of {nodes}", overlay.value);
        findings.push(
            Finding::new(Severity::error_if(is_fatal), message, overlay.span, "the pods' MTU")
                .labels(tight.iter().map(|link| (link.mtu.span, link.label())))
                .help(format!(
                    "{outcome} Set it to {} or less, or raise the nodes' MTU.",
                    least.saturating_sub(margin)
                )),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::host::links::fixtures::*;

    #[test]
    fn the_header_is_needed_and_the_margin_advised() {
        jumbo().replace(NETWORK, "8900", "8943").errs(RULE.id, &["8943", "MTU 9000", "8900 or less"]);
        jumbo().replace(NETWORK, "8900", "8942").warns(RULE.id, &["100 bytes"]);
        jumbo().append(NETWORK, "      ipsecConfig: {mode: Full}\n").warns(RULE.id, &["146 bytes"]);
        jumbo().replace(NETWORK, "8900", "1400").is_quiet(RULE.id);
    }

    #[test]
    fn the_link_is_the_interface_with_the_address() {
        with_vlan_mtu(1500).errs(RULE.id, &["MTU 1500 of cp1"]);
        jumbo().drop_lines(HOSTS, "mtu:").warns(RULE.id, &["no MTU is set"]);
    }
}
