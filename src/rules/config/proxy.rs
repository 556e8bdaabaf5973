use std::net::IpAddr;

use super::validator::{Validator, refusal};
use crate::finding::Severity;
use crate::formats::values::proxy_url::{self, ProxyUrlError};
use crate::rules::{Check, Rule};
use crate::site::Host;
use crate::site::cluster::Purpose;
use crate::site::install_config::syntax::{Format, dns_name_fault};
use crate::site::install_config::{Field, InstallConfig};
use crate::source::spelling::and_list;
use crate::source::words::lookalike;

pub const RULE: Rule = Rule {
    id: "config/proxy",
    severity: Severity::Error,
    summary: "A proxy URL or a noProxy entry is one that the installer refuses.",
    explanation: "At least one of `httpProxy` and `httpsProxy` is required. `httpProxy` must be an `http://` URL, and \
        `httpsProxy` an `http://` or `https://` URL. The proxy's address must lie outside the pod and service \
        networks. `noProxy` is either `*` alone, or a comma-separated list of addresses, subnets and lower-case \
        domains, without spaces, ports or wildcards.",
    follows_from: &[],
    check: Check::Site(|install, findings| Validator::config(install, findings, check)),
};

fn check(validator: &mut Validator<'_>, config: &InstallConfig) {
    let proxy = config.at("proxy");
    let (http, https) = (proxy.at("httpProxy"), proxy.at("httpsProxy"));
    for (field, schemes) in [(http, &["http"][..]), (https, &["http", "https"])] {
        let Some(url) = field.text() else { continue };
        if let Some((fault, remedy)) = proxy_url::error(url, schemes).map(describe) {
            validator.refuse(field, format!("`{}` {fault}", field.name), remedy);
        } else if let Some(address) = Host::of_url(url).0.address() {
            reachable(validator, config, field, address);
        }
    }
    exceptions(validator, proxy.at("noProxy"));
}

/// What is wrong, and the remedy. The URL is never quoted, since it may hold a password.
fn describe(error: ProxyUrlError) -> (&'static str, &'static str) {
    match error {
        ProxyUrlError::NoScheme => ("has no scheme", "Begin it with http://."),
        ProxyUrlError::OtherScheme => {
            ("has a scheme that is not supported", "Begin it with http://; only `httpsProxy` may be https://.")
        }
        ProxyUrlError::Unescaped => (
            "has a character that must be escaped",
            "Percent-encode the user and password: `#` is %23, `/` is %2F and `%` is %25.",
        ),
        ProxyUrlError::Port => ("has a port that is not a number", "Write http://HOST:PORT."),
        ProxyUrlError::Host => ("has a malformed host", "Write http://HOST:PORT, without spaces."),
    }
}

fn reachable(validator: &mut Validator<'_>, config: &InstallConfig, field: Field<'_>, address: IpAddr) {
    const REMEDY: &str = "Move that network; pods could not reach the proxy.";
    let mut internal = validator.cluster.subnets().filter(|subnet| subnet.purpose != Purpose::Machines);
    if let Some(subnet) = internal.find(|subnet| subnet.network.contains(address)) {
        let finding = refusal(format!("the proxy {address} lies in {subnet}"), field.span(), field.name, REMEDY);
        validator.report(finding.label(subnet.span, subnet.caption()));
    } else if config.at(super::network_overlap::JOIN_SUBNET).network().value.is_some_and(|join| join.contains(address))
    {
        validator.refuse(field, format!("the proxy {address} lies in the join subnet"), REMEDY);
    }
}

fn exceptions(validator: &mut Validator<'_>, field: Field<'_>) {
    let Some(list) = field.text().filter(|&list| list != "*") else { return };
    let is_valid = |entry: &str| {
        Format::Ip.accepts(entry)
            || Format::Cidr.accepts(entry)
            || Format::Domain.accepts(entry.strip_prefix('.').unwrap_or(entry))
    };
    let faulty: Vec<_> =
        list.split(',').map(|entry| entry.trim_matches(' ')).filter(|entry| !is_valid(entry)).collect();
    let Some(&first) = faulty.first() else { return };
    let (why, remedy) = match (first.strip_prefix("*."), lookalike(first)) {
        (_, Some(character)) => (character, "Retype the entry.".to_owned()),
        (Some(domain), _) => ("a wildcard", format!("Write `.{domain}`, which covers every name below it.")),
        _ if first.is_empty() => ("an empty entry", "Remove the stray comma.".to_owned()),
        _ if first.contains('/') => ("not a subnet", "Write a subnet as in 10.0.0.0/24, and no URLs.".to_owned()),
        _ => (dns_name_fault(first), "Write addresses, subnets and lower-case domains, without ports.".to_owned()),
    };
    let message = format!("`noProxy` cannot hold {}", and_list(faulty.iter().map(|entry| format!("`{entry}`"))));
    let source = &validator.install.sources.file(field.span().file).text;
    let span = field.node.filter(|_| !first.is_empty()).map_or(field.span(), |node| node.span_within(source, first));
    validator.report(refusal(message, span, why, remedy));
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::finding::Severity;
    use crate::rules::config::edits::{assert_pairs, edited};

    #[test]
    fn each_fault_is_reported() {
        edited("upi-bind", "4.18", "", "proxy: {httpProxy: \"p.test:3128\"}\n").errs(RULE.id, &["no scheme"]);
        edited("upi-bind", "4.18", "", "proxy: {httpProxy: \"https://p.test\"}\n").errs(RULE.id, &["scheme"]);
        edited("upi-bind", "4.18", "", "proxy: {httpProxy: \"http://u:a#b@p.test\"}\n").errs(RULE.id, &["%23"]);
        edited("upi-bind", "4.18", "", "proxy: {httpProxy: \"http://172.30.0.9\"}\n")
            .errs(RULE.id, &["service network"]);
        edited("upi-bind", "4.18", "", "proxy: {httpProxy: \"http://p.test\", noProxy: \"*.acme.test\"}\n")
            .errs(RULE.id, &["`.acme.test`"]);
    }

    #[test]
    fn the_nearest_correct_input_passes() {
        edited(
            "upi-bind",
            "4.18",
            "",
            "proxy: {httpsProxy: \"HTTP://u:a@b@p.test:99999\", noProxy: \".a.test,10.,10.0.0.1/8\"}\n",
        )
        .is_quiet(RULE.id);
    }

    #[test]
    fn each_mistake_is_told_from_its_correction() {
        assert_pairs(
            RULE.id,
            "none 4.18",
            Severity::Error,
            &[
                ["proxy.httpProxy=http://p.test:80a", "proxy.httpProxy=http://p.test:80", "port that is not a number"],
                ["proxy.httpProxy=http://[fd00::1:80", "proxy.httpProxy=http://[fd00::1]:80", "malformed host"],
                ["proxy.httpProxy=http://u:1#b@p.test", "proxy.httpProxy=http://u:1%23b@p.test", "must be escaped"],
                ["proxy.httpProxy=http://u:a/b@p.test", "proxy.httpProxy=http://u:a%2Fb@p.test", "must be escaped"],
                [
                    "proxy.httpProxy=http://100.65.0.9 networking.ovnKubernetesConfig.ipv4.internalJoinSubnet=100.65.0.0/16",
                    "proxy.httpProxy=http://100.66.0.9 networking.ovnKubernetesConfig.ipv4.internalJoinSubnet=100.65.0.0/16",
                    "lies in the join subnet",
                ],
                [
                    "proxy.httpProxy=http://p.test proxy.noProxy=a–b.test",
                    "proxy.httpProxy=http://p.test proxy.noProxy=a-b.test",
                    "Retype the entry",
                ],
                [
                    "proxy.httpProxy=http://p.test proxy.noProxy=a.test,",
                    "proxy.httpProxy=http://p.test proxy.noProxy=a.test",
                    "stray comma",
                ],
                [
                    "proxy.httpProxy=http://p.test proxy.noProxy=10.0.0.0/33",
                    "proxy.httpProxy=http://p.test proxy.noProxy=10.0.0.0/32",
                    "not a subnet",
                ],
                [
                    "proxy.httpProxy=http://p.test proxy.noProxy=a.test:443",
                    "proxy.httpProxy=http://p.test proxy.noProxy=a.test",
                    "without ports",
                ],
            ],
        );
    }
}
