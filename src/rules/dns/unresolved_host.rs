use super::prerequisites::has_dns;
use crate::finding::{Finding, Severity};
use crate::formats::url::has_scheme;
use crate::infer::Install;
use crate::rules::grouped::{agreeing, grouped};
use crate::rules::{Check, Checked, Rule};
use crate::site::Host;
use crate::site::proxy::{ProxyScope, Purpose};
use crate::source::{Spanned, spelling};

pub const RULE: Rule = Rule {
    id: "dns/unresolved-host",
    severity: Severity::Error,
    summary: "The name of the mirror registry, the proxy, vCenter or a BMC does not resolve.",
    explanation: "The name lies in a domain for which the site's name server answers, and it has no such record. \
        The nodes would log `no such host` at their first pull or connection. Correct the name, or add the record.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let hosts = outside_hosts(install);
    let names = hosts.iter().filter_map(|(host, what)| Some((host.value.name()?, (host.span, what))));
    let names = grouped(names.filter(|(name, _)| name.parent().is_some()));
    if names.is_empty() || !has_dns(install)? {
        return Ok(());
    }
    let mut unknown = None;
    let mut absent = Vec::new();
    for (name, uses) in names {
        let answer = install.dns.addresses(name);
        let (span, what) = uses[0];
        let Some(place) = answer.absence() else {
            unknown = unknown.or(answer.doubt());
            continue;
        };
        let near = spelling::nearest(
            name.first_label(),
            install.site.records().filter(|record| record.name != *name).map(|record| record.name.first_label()),
        );
        let near = install.site.records().find(|record| Some(record.name.first_label()) == near);
        let (other, label) = match (answer.aliases.last(), near) {
            (Some(alias), _) => (alias.data_span, format!("it is an alias of {}, which gives no address", alias.data)),
            (None, Some(near)) => (near.span, format!("this is {}", near.name)),
            (None, None) => (place, "this answers for the domain".to_owned()),
        };
        absent.push((what, (name, [(span, format!("the {what} is named here")), (other, label)])));
    }
    for alike in grouped(absent).into_values() {
        let names = spelling::and_list(alike.iter().map(|(name, _)| name));
        let message = format!("{names} {}", agreeing(&alike, "does not resolve", "do not resolve"));
        let (_, [(span, label), _]) = alike[0].clone();
        findings.push(
            Finding::error(message, span, label)
                .labels(alike.into_iter().flat_map(|(_, labels)| labels))
                .help("Connections would fail with `no such host`. Correct the name, or add its record."),
        );
    }
    unknown.map_or(Ok(()), |reason| Err(reason.into()))
}

fn outside_hosts(install: &Install<'_>) -> Vec<(Spanned<Host>, String)> {
    let Some(cluster) = install.cluster else { return Vec::new() };
    let of_url = |url: Spanned<&String>| url.map(|url| Host::of_url(url).0);
    let mirrors = cluster.mirrors.iter().flat_map(|mirror| &mirror.mirrors).filter_map(|mirror| mirror.known());
    let proxies = install
        .site
        .proxies
        .iter()
        .filter(|settings| settings.scope == ProxyScope::Cluster)
        .flat_map(|settings| &settings.variables);
    let proxies = proxies
        .filter(|variable| variable.purpose != Purpose::Exceptions)
        .filter_map(|variable| variable.value.known());
    let endpoints = cluster.endpoints.iter().map(|endpoint| (endpoint.host.clone(), endpoint.kind.to_string()));
    (mirrors.map(|mirror| (of_url(mirror), "mirror registry".to_owned())))
        .chain(proxies.filter(|url| has_scheme(url.value)).map(|url| (of_url(url), "proxy".to_owned())))
        .chain(endpoints)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn mirrored_on(host: &str) -> Lab {
        let sources = format!(
            "imageDigestSources:\n- source: quay.io/openshift-release-dev/ocp-release\n  mirrors: [{host}:5000/ocp/release]\n"
        );
        Lab::bind().append("install-config.yaml", &sources)
    }

    #[test]
    fn a_mirror_in_our_own_zone_must_have_a_record() {
        mirrored_on("regisrty.acme.test").errs(RULE.id, &["mirror registry", "this is registry.acme.test"]);
        mirrored_on("registry.acme.test").is_quiet(RULE.id);
    }

    #[test]
    fn a_name_elsewhere_is_not_checked() {
        mirrored_on("registry.other.test").skips(RULE.id, "another name server");
    }

    #[test]
    fn hosts_of_one_kind_are_one_finding() {
        mirrored_on("one.acme.test:5000/ocp/release, two.acme.test")
            .errs(RULE.id, &["one.acme.test and two.acme.test do not resolve"]);
    }

    #[test]
    fn an_alias_must_lead_to_an_address() {
        let lab =
            |target| mirrored_on("quay.acme.test").append("named/acme.test.zone", &format!("quay CNAME {target}\n"));
        lab("gone").errs(RULE.id, &["alias of gone.acme.test"]);
        lab("registry").is_quiet(RULE.id);
    }
}
