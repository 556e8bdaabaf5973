use std::net::IpAddr;

use super::judge::{Judge, refusal};
use crate::finding::Severity;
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
    explanation: "`httpProxy` is an `http://` URL and `httpsProxy` an `http://` or `https://` one, outside the pod and \
        service networks; one of them is required. `noProxy` is `*` alone, or addresses, subnets and lower-case \
        domains between commas, without spaces, ports or wildcards.",
    follows_from: &[],
    check: Check::Site(|install, findings| Judge::config(install, findings, check)),
};

fn check(judge: &mut Judge<'_>, config: &InstallConfig) {
    let proxy = config.at("proxy");
    let (http, https) = (proxy.at("httpProxy"), proxy.at("httpsProxy"));
    if proxy.is_set() && http.is_missing() && https.is_missing() {
        judge.refuse(proxy, "`proxy` has neither `httpProxy` nor `httpsProxy`", "Add one, or remove `proxy`.");
    }
    for (field, schemes) in [(http, &["http"][..]), (https, &["http", "https"])] {
        let Some(url) = field.text() else { continue };
        if let Some((fault, remedy)) = url_fault(url, schemes) {
            judge.refuse(field, format!("`{}` {fault}", field.name), remedy);
        } else if let Some(address) = Host::of_url(url).0.address() {
            reachable(judge, config, field, address);
        }
    }
    exceptions(judge, proxy.at("noProxy"));
}

/// Never quotes the URL, which may hold a password.
fn url_fault(url: &str, schemes: &[&str]) -> Option<(&'static str, &'static str)> {
    const ESCAPE: &str = "Percent-encode the user and password: `#` is %23, `/` is %2F and `%` is %25.";
    let Some((scheme, rest)) = url.split_once(":/").filter(|(scheme, _)| !scheme.contains(['@', ':'])) else {
        return Some(("has no scheme", "Begin it with http://."));
    };
    if !schemes.iter().any(|allowed| allowed.eq_ignore_ascii_case(scheme)) {
        return Some((
            "has a scheme that is not supported",
            "Begin it with http://; only `httpsProxy` may be https://.",
        ));
    }
    let authority = rest.strip_prefix('/')?.split(['/', '?']).next().unwrap_or_default();
    let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let is_in = |text: &str, marks: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
    let is_escape =
        |after: &str| after.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    let port = host.rsplit(']').next().and_then(|after| after.rsplit_once(':')).map_or("", |(_, port)| port);
    let is_port = port.bytes().all(|byte| byte.is_ascii_digit());
    if !is_in(login, "-._:~!$&'()*+,;=%@")
        || !rest.split('%').skip(1).all(is_escape)
        || (!is_port && login.is_empty() && rest.contains('@'))
    {
        Some(("has a character that must be escaped", ESCAPE))
    } else if !is_port {
        Some(("has a port that is not a number", "Write http://HOST:PORT."))
    } else if !is_in(&host.replace(|c: char| !c.is_ascii(), ""), "-._:~!$&'()*+,;=[]<>\"")
        || host.starts_with('[') != host.contains(']')
    {
        Some(("has a malformed host", "Write http://HOST:PORT, without spaces."))
    } else {
        None
    }
}

fn reachable(judge: &mut Judge<'_>, config: &InstallConfig, field: Field<'_>, address: IpAddr) {
    const REMEDY: &str = "Move that network; pods could not reach the proxy.";
    let mut internal = judge.cluster.subnets().filter(|subnet| subnet.purpose != Purpose::Machines);
    if let Some(subnet) = internal.find(|subnet| subnet.network.contains(address)) {
        let finding = refusal(format!("the proxy {address} lies in {subnet}"), field.span(), field.name, REMEDY);
        judge.report(finding.label(subnet.span, subnet.caption()));
    } else if config.at(super::network_overlap::JOIN_SUBNET).network().value.is_some_and(|join| join.contains(address))
    {
        judge.refuse(field, format!("the proxy {address} lies in the join subnet"), REMEDY);
    }
}

fn exceptions(judge: &mut Judge<'_>, field: Field<'_>) {
    let Some(list) = field.text().filter(|&list| list != "*") else { return };
    if list.contains(' ') {
        judge.refuse(field, "`noProxy` holds a space", "Separate its entries by commas alone.");
    }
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
    let source = &judge.install.sources.file(field.span().file).text;
    let span = field.node.filter(|_| !first.is_empty()).map_or(field.span(), |node| node.span_within(source, first));
    judge.report(refusal(message, span, why, remedy));
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::config::edits::edited;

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
}
