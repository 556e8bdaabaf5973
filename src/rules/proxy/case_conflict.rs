use std::collections::BTreeSet;

use crate::finding::{Finding, Severity};
use crate::infer::Install;
use crate::network::proxy::{Environment, exceptions};
use crate::rules::{Check, Checked, Rule};
use crate::site::proxy::{Purpose, Variable};

pub const RULE: Rule = Rule {
    id: "proxy/case-conflict",
    severity: Severity::Warning,
    summary: "A proxy variable has one value in upper case and another in lower case.",
    explanation: "Go's clients, such as `oc` and `openshift-install`, prefer the upper-case variable, and curl and \
                  Python the lower-case one. A test with curl then says nothing about the installer. Give both the \
                  same value.",
    follows_from: &["proxy/cluster-traffic", "proxy/invalid-url"],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    for environment in
        Environment::outside_the_cluster(&install.site.proxies).filter(|environment| environment.has_proxy())
    {
        for purpose in [Purpose::Http, Purpose::Https, Purpose::Exceptions] {
            if let Some((upper, lower)) = environment.spelt(purpose, true).zip(environment.spelt(purpose, false))
                && meaning(upper).zip(meaning(lower)).is_some_and(|(upper, lower)| upper != lower)
            {
                let message = format!("{} and {} differ", upper.name, lower.name);
                findings.push(
                    Finding::warning(message, upper.value.span, "oc and openshift-install read this one")
                        .label(lower.value.span, "curl and Python read this one")
                        .help("What works in one client would fail in another. Give both the same value."),
                );
            }
        }
    }
    Ok(())
}

/// The value without what makes no difference: order, spaces, `http://` and a final slash.
fn meaning(variable: &Variable) -> Option<BTreeSet<&str>> {
    let entries = exceptions::entries(variable.value.value.as_ref().filter(|_| !variable.is_empty())?);
    Some(entries.map(|entry| entry.trim_start_matches("http://").trim_end_matches('/')).collect())
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    #[test]
    fn lists_may_differ_only_in_their_order() {
        let lab =
            Lab::empty().write("a.sh", "export https_proxy=p:1 HTTPS_PROXY=http://p:1/ no_proxy=a,b NO_PROXY=b,a\n");
        lab.is_quiet(RULE.id);
        lab.replace("a.sh", "b,a", "b").warns(RULE.id, &["NO_PROXY and no_proxy differ"]);
    }
}
