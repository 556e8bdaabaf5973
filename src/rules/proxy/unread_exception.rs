use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::network::proxy::exceptions::{self, Form};
use crate::network::proxy::{Client, Environment};
use crate::rules::{Check, Checked, Rule};
use crate::site::Host;
use crate::site::proxy::{ProxyScope, Purpose};
use crate::source::words;

pub const RULE: Rule = Rule {
    id: "proxy/unread-exception",
    severity: Severity::Warning,
    summary: "Some clients, or all of them, do not understand an entry of `no_proxy`.",
    explanation: "No client reads `10.0.0.*`, a URL or a semicolon. Only Go reads `*.example.com`, and only curl \
                  before 8.9 reads entries between spaces: those are warnings. Networks and ports are read by most clients, and \
                  are notes. Every client reads names, `.domains` and addresses, between commas.",
    follows_from: &["proxy/cluster-traffic"],
    check: Check::Site(check),
};

/// Entries of one list that are judged; each is compared with all the others.
const MOST_ENTRIES: usize = 64;

struct Doubt<'e> {
    severity: Severity,
    entry: &'e str,
    why: &'static str,
}

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for environment in
        Environment::outside_the_cluster(&install.site.proxies).filter(|environment| environment.has_proxy())
    {
        let is_shell = !matches!(environment.scope, ProxyScope::Service { .. });
        let mut lists: Vec<_> = environment.variables.iter().filter(|set| set.purpose == Purpose::Exceptions).collect();
        lists.dedup_by(|a, b| a.value.value == b.value.value);
        for set in lists {
            let Some(list) = set.value.value.as_deref().filter(|&list| list != "*") else { continue };
            let odd = exceptions::entries(list).filter(|entry| exceptions::form(entry) != Form::Plain);
            let doubts: Vec<_> = odd.take(MOST_ENTRIES).filter_map(|entry| doubt(entry, list, is_shell)).collect();
            let Some(severity) = doubts.iter().map(|doubt| doubt.severity).max() else { continue };
            let worst: Vec<_> = doubts.iter().filter(|doubt| doubt.severity == severity).take(5).collect();
            let reasons: Vec<String> =
                worst.iter().map(|Doubt { entry, why, .. }| format!("`{entry}`: {why}")).collect();
            let message = format!("not every client reads `{}` in {}", worst[0].entry, set.name);
            findings.push(Finding::new(severity, message, set.value.span, reasons.join("; ")).help(
                "Their requests would go to the proxy. Write names, `.domain` and single addresses, between commas.",
            ));
        }
    }
    Ok(())
}

/// Services are taken to be written in Go, as container engines are.
fn doubt<'e>(entry: &'e str, list: &str, is_shell: bool) -> Option<Doubt<'e>> {
    let is_also_plain = || {
        let under = Host::new(&entry.replacen('*', "any", 1));
        exceptions::exempting(Client::Curl, list, &under, 443).is_some()
    };
    let (severity, why) = match exceptions::form(entry) {
        Form::Void(why) => (Severity::Warning, words::lookalike(entry).unwrap_or(why)),
        Form::Spaced => (Severity::Warning, "a space is no comma, and curl 8.9 and later read no further"),
        Form::Bracketed => (Severity::Note, "only Python reads brackets"),
        Form::Starred if is_shell && !is_also_plain() => {
            (Severity::Warning, "curl and Python read no star as a wildcard")
        }
        Form::Network if is_shell => (Severity::Note, "Python, and curl before 7.86, read no networks"),
        Form::WithPort if is_shell => (Severity::Note, "curl reads no ports"),
        _ => return None,
    };
    Some(Doubt { severity, entry, why })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn with(list: &str) -> Lab {
        Lab::empty().write("proxy.sh", format!("export https_proxy=http://p:1 no_proxy='{list}'\n"))
    }

    #[test]
    fn entries_that_some_client_passes_over_are_named() {
        for entry in ["*.lab.test", "10.0.0.*", "10.0.0.", "https://a.test", "a;b", "a b", "10.0.0.0/255.0.0.0"] {
            with(&format!("localhost,{entry}")).warns(RULE.id, &[entry]);
        }
        with("10.0.0.0/24").notes(RULE.id, &["Python"]);
        with("[fd00::1]").notes(RULE.id, &["brackets"]);
        with("a.test:443").notes(RULE.id, &["no ports"]);
    }

    #[test]
    fn plain_entries_and_a_star_beside_its_plain_form_are_fine() {
        for list in ["*", "a, .b,,10.0.0.1,::1", "*.lab.test,.lab.test"] {
            with(list).is_quiet(RULE.id);
        }
    }
}
