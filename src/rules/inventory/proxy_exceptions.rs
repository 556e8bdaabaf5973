use super::openshift_ansible::{AnsibleInstall, is_blank};
use crate::finding::{Finding, Severity};
use crate::network::proxy::{Client, exceptions};
use crate::policy::proxy::POLICY;
use crate::rules::{Check, Checked, Rule};
use crate::site::Host;
use crate::source::{Spanned, placeholder, spelling};

pub const RULE: Rule = Rule {
    id: "inventory/proxy-exceptions",
    severity: Severity::Warning,
    summary: "`openshift_no_proxy` leaves out a host of the site, or uses a star.",
    explanation: "The playbook exempts the nodes, `.svc` and `.cluster.local` by itself. It does not exempt a private \
        registry, or the nodes' requests to the masters' load balancer. With `openshift_generate_no_proxy_hosts=false` \
        it does not exempt the nodes either. The programs of OpenShift 3 do not read `*.example.com`; write \
        `.example.com`.",
    follows_from: &["proxy/invalid-url"],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    let mut proxies =
        ["openshift_https_proxy", "openshift_http_proxy"].into_iter().filter_map(|name| ansible.setting(name));
    let Some(proxy) = proxies.find(|set| !is_blank(set.value)) else { return Ok(()) };
    let set = ansible.setting("openshift_no_proxy");
    let list = match set {
        Some(set) => set.value.text().value.ok_or("the value of openshift_no_proxy is not known")?,
        None => ansible.require_variables().map(|()| String::new())?,
    };
    if let Some((set, entry)) = set.zip(exceptions::entries(&list).find(|entry| entry.starts_with("*."))) {
        findings.push(
            Finding::warning(
                format!("`{entry}` in openshift_no_proxy exempts nothing"),
                set.value.span,
                "a star is not a wildcard here",
            )
            .help(format!("The playbook's checks of the API would go to the proxy. Write `{}`.", &entry[1..])),
        );
        return Ok(());
    }
    let mut caught = direct_hosts(ansible);
    caught.retain(|host| exceptions::exempting(Client::Go, &list, &host.value, 443).is_none());
    if !caught.is_empty() {
        let names = spelling::and_list(caught.iter().map(|host| &host.value));
        let (span, label) = set.map_or((proxy.value.span, "a proxy is set, and openshift_no_proxy is not"), |set| {
            (set.value.span, "this does not cover them")
        });
        findings.push(
            Finding::warning(format!("the nodes' requests for {names} go to the proxy"), span, label)
                .labels(caught.iter().map(|host| (host.span, "the nodes connect to this")))
                .help("Unless the proxy can reach them, the nodes would get its `Forbidden`. Add them to openshift_no_proxy."),
        );
    }
    Ok(())
}

/// The hosts of the site that the playbook does not exempt.
fn direct_hosts(ansible: &AnsibleInstall<'_, '_>) -> Vec<Spanned<Host>> {
    let known = |text: &str| (!text.is_empty() && !placeholder::is_unknown(text)).then(|| Host::of_url(text).0);
    let listed = |host: &crate::site::inventory::Host| Some(host.name.span.holding(known(&host.name.value)?));
    let nodes: Vec<_> = ansible.hosts_in(&["masters", "nodes", "etcd"]).filter_map(listed).collect();
    let named = |variable| {
        let data = ansible.setting(variable)?.value;
        let host = known(data.as_str()?.split('/').next()?)?;
        nodes.iter().all(|node| node.value != host).then(|| data.span.holding(host))
    };
    // Without a dot it is a namespace on the default registry.
    let is_private = |registry: &Spanned<Host>| {
        registry.value.to_string().contains('.') && !POLICY.is_public_registry(&registry.value)
    };
    let mut hosts = Vec::from_iter(
        named("openshift_master_cluster_hostname").into_iter().chain(named("oreg_url").filter(is_private)),
    );
    if ansible.flag("openshift_generate_no_proxy_hosts", true) == Some(false) {
        hosts.extend(nodes);
    }
    hosts
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::with;

    const PROXY: &str = "openshift_https_proxy=http://proxy.example.test:3128";

    #[test]
    fn a_private_registry_is_not_exempt_unasked() {
        with(PROXY).is_clean();
        let mirrored = format!("{PROXY}\noreg_url=mirror.example.test:5000/origin-${{component}}");
        with(&mirrored).warns(RULE.id, &["mirror.example.test"]);
        with(&format!("{mirrored}\nopenshift_no_proxy=.example.test")).is_clean();
        with(&format!("{mirrored}\nopenshift_no_proxy=.other.test")).warns(RULE.id, &["does not cover them"]);
        with(&format!("{mirrored}\nopenshift_no_proxy=*.example.test")).warns(RULE.id, &["Write `.example.test`"]);
    }

    #[test]
    fn the_nodes_are_exempt_only_while_the_list_is_generated() {
        with(&format!("{PROXY}\nopenshift_generate_no_proxy_hosts=false"))
            .warns(RULE.id, &["master1.okd.example.test"]);
    }
}
