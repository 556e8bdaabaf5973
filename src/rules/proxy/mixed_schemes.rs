//! One port of a proxy, addressed both with and without TLS.

use crate::finding::{Finding, Severity};
use crate::formats::url::Url;
use crate::infer::Install;
use crate::rules::{Check, Checked, Rule};
use crate::site::proxy::{Purpose, Variable};

pub const RULE: Rule = Rule {
    id: "proxy/mixed-schemes",
    severity: Severity::Warning,
    summary: "One proxy port is written with `http://` in one setting and `https://` in another.",
    explanation: "The scheme says how the client speaks to the proxy itself, whatever it then asks for. A port speaks one \
        of the two, and it is nearly always plain HTTP, also for the proxy that carries HTTPS.",
    follows_from: &["proxy/invalid-url", "config/proxy"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for settings in &install.site.proxies {
        let url = |purpose: Purpose, scheme: &str| {
            let set: &Variable = settings.variables.iter().rfind(|set| set.purpose == purpose)?;
            let url = Url::new(set.value.value.as_deref()?);
            url.scheme_is(scheme).then_some((set, url.host(), url.port()?))
        };
        if let (Some((plain, host, port)), Some((secure, other_host, other_port))) =
            (url(Purpose::Http, "http"), url(Purpose::Https, "https"))
            && (host, port) == (other_host, other_port)
        {
            let message = format!(
                "{} speaks TLS to port {port} of the proxy, and {} speaks plain HTTP to it",
                secure.name, plain.name
            );
            findings.push(
                Finding::warning(message, secure.value.span, "this begins with https://")
                    .label(plain.value.span, "this begins with http://")
                    .help(format!("HTTPS requests would fail with `proxyconnect tcp: tls: first record does not look like a TLS handshake`. Begin {} with `http://`.", secure.name)),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn one_port_has_one_scheme() {
        let with = |secure: &str| {
            let proxy = format!("proxy:\n  httpProxy: http://10.10.0.3:3128\n  httpsProxy: {secure}\n");
            Lab::dnsmasq().append("install-config.yaml", &proxy)
        };
        with("https://10.10.0.3:3128").warns(RULE.id, &["httpsProxy speaks TLS to port 3128"]);
        ["http://10.10.0.3:3128", "https://10.10.0.3:3129"].into_iter().for_each(|url| with(url).is_quiet(RULE.id));
    }
}
