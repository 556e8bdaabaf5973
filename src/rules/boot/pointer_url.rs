//! A pointer that misses the machine config server by its scheme or its port.

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::ignition::{CONFIG_PORT, Pointer};

pub const RULE: Rule = Rule {
    id: "boot/pointer-url",
    severity: Severity::Warning,
    summary: "An Ignition file asks for its config with the wrong scheme, or on the wrong port.",
    explanation: "The machine config server speaks HTTPS on port 22623, and a node that asks in another way repeats \
        its `GET` for ever. It is a warning, since a proxy that the files do not show may forward the request \
        correctly. The rule does not report plain HTTP on 22624, or another port on which the load balancer listens.",
    follows_from: &[],
    check: Check::Site(check),
};

/// Where the machine config server speaks plain HTTP.
const PLAIN_PORT: u16 = 22624;

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let pointers = install.site.ignition_configs.iter().filter_map(|config| config.pointer.as_ref());
    findings.extend(pointers.filter(|pointer| !may_arrive(install, pointer)).map(|pointer| {
        let scheme = if pointer.tls { "HTTPS" } else { "plain HTTP" };
        let message = format!("an Ignition file asks for its config by {scheme} on port {}", pointer.port);
        Finding::warning(message, pointer.span, "the machine config server does not answer this").help(format!(
            "The node repeats its `GET` for ever. Begin the URL with `https://` and give port {CONFIG_PORT}, as the installer does."
        ))
    }).map(Finding::merging));
    Ok(())
}

fn may_arrive(install: &Install<'_>, pointer: &Pointer) -> bool {
    match (pointer.port, pointer.tls) {
        (CONFIG_PORT, tls) => tls,
        (PLAIN_PORT, false) => true,
        (port, _) => {
            let mut listeners = install.site.balancers.iter().flat_map(|balancer| &balancer.listeners);
            listeners.any(|listener| listener.takes(port))
                && install.services.iter().all(|service| service.port != port)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::boot::fixtures::*;

    fn asking(scheme: &str, port: &str) -> crate::testing::Lab {
        generated().replace("install/master.ign", "https:", scheme).replace("install/master.ign", ":22623", port)
    }

    #[test]
    fn the_scheme_and_the_port_must_fit() {
        asking("http:", ":22623").warns(RULE.id, &["plain HTTP on port 22623"]);
        for port in ["", ":6443", ":22632", ":22624"] {
            asking("https:", port).finds_only(&[RULE.id]);
        }
        asking("http:", ":22624").is_clean();
    }

    #[test]
    fn the_load_balancer_may_offer_another_port() {
        asking("https:", ":8443")
            .replace("haproxy.cfg", "bind :22623", "bind :22623\n    bind :8443")
            .is_quiet(RULE.id);
    }
}
