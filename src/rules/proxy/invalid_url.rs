use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::network::proxy::{Environment, url_fault};
use crate::rules::{Check, Checked, Rule};
use crate::site::proxy::Purpose;
use crate::source::{spelling, words};

pub const RULE: Rule = Rule {
    id: "proxy/invalid-url",
    severity: Severity::Error,
    summary: "A proxy variable holds a URL that clients refuse or misread.",
    explanation: "A bad port or scheme fails every request. A password with a raw `%` makes Go's clients bypass the \
        proxy without a message, and one with a raw `#` makes them take the user name for the proxy's host. A raw `@` \
        fails only in curl, so it is a warning. Percent-encode the password. A URL without a scheme is fine here.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for environment in Environment::outside_the_cluster(&install.site.proxies) {
        let urls = environment.variables.iter().filter(|set| set.purpose != Purpose::Exceptions && !set.is_empty());
        let faulty: Vec<_> = urls.filter_map(|set| Some((set, url_fault(set.value.value.as_ref()?)?))).collect();
        for same in faulty.chunk_by(|a, b| a.1 == b.1) {
            let (first, fault) = same[0];
            let names = spelling::and_list(same.iter().map(|(set, _)| &set.name));
            let pasted = first.value.value.as_deref().and_then(words::lookalike);
            let label = pasted.map_or("this URL".to_owned(), |character| format!("this holds {character}"));
            let message = format!("the URL in {names} {}", fault.clause);
            let finding = Finding::new(Severity::error_if(!fault.go_reads_it), message, first.value.span, label);
            findings.push(finding.labels(same.iter().map(|(set, _)| (set.value.span, "and this"))).help(fault.help));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn with(url: &str) -> Lab {
        Lab::empty().write("proxy.sh", format!("export http_proxy='{url}'\nexport https_proxy=$http_proxy\n"))
    }

    #[test]
    fn each_fault_is_named_once_and_shows_no_password() {
        for (url, words) in [
            ("http://u:hunter%zz@p:1", "%25"),
            ("http://u:hunter#2@p:1", "%23"),
            ("http://p:port", "port"),
            ("htp://p:1", "scheme"),
            ("http:/p:1", "scheme"),
            ("http://:1", "no host"),
            ("http://p:1\u{A0}", "non-breaking"),
        ] {
            assert!(!format!("{:?}", with(url).errs(RULE.id, &[words])).contains("hunter"));
            with(url).finds_only(&[RULE.id]);
        }
        with("http://u:a@b@p:1").warns(RULE.id, &["%40"]);
    }

    #[test]
    fn what_every_client_reads_is_fine() {
        for url in
            ["p:3128", "http://u:a%40b@p:1/", "socks5://[fd00::1]:1", "http://[fd00::1]", "http://<host>:<port>", ""]
        {
            with(url).is_quiet(RULE.id);
        }
    }
}
