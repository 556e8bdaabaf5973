use super::*;
use crate::testing::Lab;

/// For Go, curl and Python in turn: `d` for direct, `p` for proxied and `?` for unknown.
fn ways(variables: &str, purpose: Purpose, host: &str) -> String {
    let (host, port) = Host::with_port(host);
    Lab::empty().write("etc/environment", variables).install(|install| {
        let environment = &Environment::all(&install.site.proxies)[0];
        let letter = |client| match environment.way(client, purpose, &host, port.unwrap_or(443)) {
            Way::Direct(_) => 'd',
            Way::Proxied { .. } => 'p',
            Way::Unknown(_) => '?',
        };
        [Client::Go, Client::Curl, Client::Python].map(letter).iter().collect()
    })
}

#[test]
fn each_client_reads_the_list_in_its_own_way() {
    for (list, host, wanted) in [
        ("a,, X.test", "b.x.test:6443", "ddd"),
        ("x.test", "ax.test", "ppp"),
        (".x.test", "x.test", "pdd"),
        ("*.x.test", "a.x.test", "dpp"),
        ("a,*", "x.test", "dpp"),
        ("*", "x.test", "ddd"),
        ("10.0.0.9/24", "10.0.0.5", "ddp"),
        ("10.0.0.*,10.0.0.,10.0.0.0/255.255.255.0", "10.0.0.5", "ppp"),
        ("https://x.test,a;x.test", "x.test", "ppp"),
        ("fd00::/64", "[fd00::1]", "dpp"),
        ("fd00::1", "[fd00::1]", "ddp"),
        ("[fd00::1]", "[fd00::1]", "ppd"),
        ("x.test:443", "x.test", "dpp"),
        ("x.test:5000", "x.test:5000", "dpd"),
        ("x.test a.test", "x.test", "pdp"),
        ("a.test b.test,x.test", "x.test", "dpd"),
        ("x.test.", "x.test", "pdp"),
        ("a", "localhost", "dpp"),
        ("<hosts>", "x.test", "???"),
    ] {
        assert_eq!(ways(&format!("https_proxy=http://p:1\nno_proxy={list}\n"), Purpose::Https, host), wanted, "{list}");
    }
}

#[test]
fn each_client_prefers_its_own_variables() {
    for (variables, purpose, wanted) in [
        ("https_proxy=p:1\nNO_PROXY=x.test\nno_proxy=a", Purpose::Https, "dpp"),
        ("HTTPS_PROXY=p:1\nhttps_proxy=", Purpose::Https, "ppd"),
        ("HTTP_PROXY=p:1", Purpose::Http, "pdp"),
        ("ALL_PROXY=p:1", Purpose::Https, "dpd"),
        ("http_proxy=p:1", Purpose::Https, "ddd"),
    ] {
        assert_eq!(ways(variables, purpose, "x.test"), wanted, "{variables}");
    }
}
