use super::openshift_ansible::AnsibleInstall;
use crate::finding::{Finding, Severity};
use crate::network::verify;
use crate::policy::openshift_ansible::POLICY;
use crate::rules::grouped::grouped;
use crate::rules::{Check, Checked, Rule};
use crate::site::inventory::{Data, Value, Variable};
use crate::site::{Host, Name};
use crate::source::folders::machine_folder;
use crate::source::{Span, Spanned};

pub const RULE: Rule = Rule {
    id: "inventory/certificate-setting",
    severity: Severity::Error,
    summary: "A variable that names certificates is incomplete, or names them for the wrong host.",
    explanation: "Each entry needs `certfile` and `keyfile`, and the router's a `cafile` too. A CA of your own must be \
        a single certificate. Four things are warnings. Late versions of 3.11 refuse named certificates if none has a \
        `cafile`. A certificate must not be served under the masters' internal name, where nodes expect the cluster's \
        own CA. A certificate's `names` should include the public name. Two files with the same base name overwrite \
        each other on the masters. The files themselves are judged by the `cert` rules.",
    follows_from: &[],
    check: Check::Site(|install, findings| AnsibleInstall::check(install, findings, check)),
};

fn check(ansible: &AnsibleInstall<'_, '_>, findings: &mut Vec<Finding>) -> Checked {
    if let Some(set) = ansible.setting("openshift_hosted_router_certificate") {
        findings.extend(lacking(set, set.value, &["certfile", "keyfile", "cafile"]));
    }
    if let Some(set) = ansible.setting("openshift_master_ca_certificate") {
        findings.extend(lacking(set, set.value, &["certfile", "keyfile"]));
        findings.extend(chain_for_ca(ansible, set));
    }
    let Some(set) = ansible.setting("openshift_master_named_certificates") else { return Ok(()) };
    if !set.value.entries().is_empty() {
        let finding = Finding::error(
            format!("{} is a mapping, not a list", set.name.value),
            set.name.span,
            "it has no `[` and `]`",
        );
        findings.push(finding.help("Even a single certificate goes in a list."));
    }
    let entries = set.value.items();
    findings.extend(entries.iter().filter_map(|entry| lacking(set, entry, &["certfile", "keyfile"])));
    if entries.is_empty() || entries.iter().any(|entry| !matches!(entry.value, Value::Map(_))) {
        return Ok(());
    }
    if ansible.holds(POLICY.releases.named_ca_file).always()
        && entries.iter().all(|entry| entry.get("cafile").is_none())
        && ansible.flag("openshift_named_certificate_omit_cafile", false) == Some(false)
    {
        findings.push(
            Finding::warning("no named certificate has a `cafile`", set.name.span, "set here")
                .help("Checkouts since November 2020 stop with `The cafile is not configured`. Add one, or set openshift_named_certificate_omit_cafile=true."),
        );
    }
    findings.extend(overwritten(entries));
    findings.extend(served_names(ansible, entries));
    Ok(())
}

fn lacking(set: Variable<'_>, entry: &Data, keys: &[&str]) -> Option<Finding> {
    let key = keys.iter().find(|key| !entry.entries().is_empty() && entry.get(key).is_none())?;
    let finding = Finding::new(
        Severity::error_if(*key != "cafile"),
        format!("{} has no `{key}`", set.name.value),
        entry.span,
        "in this entry",
    );
    Some(finding.help("The playbook would stop when it copies the files."))
}

fn chain_for_ca(ansible: &AnsibleInstall<'_, '_>, set: Variable<'_>) -> Option<Finding> {
    let path = set.written.get("certfile")?;
    let name = path.as_str()?.rsplit('/').next()?;
    let file = |span: Span| ansible.install.sources.file(span.file);
    // The path is the control host's, so only a file that is alone with this name is surely meant.
    let mut bundles = ansible.install.site.bundles.iter().filter(|bundle| file(bundle.span).name() == name);
    let bundle =
        bundles.next().filter(|only| bundles.next().is_none() && machine_folder(&file(only.span).path).is_none())?;
    let second = bundle.certificates.get(1)?;
    Some(
        Finding::new(
            ansible.severity_for(POLICY.releases.node_groups, Severity::Error)?,
            format!("{name} holds more than the CA's certificate"),
            second.span,
            "this is a second certificate",
        )
        .label(path.span, "the cluster's CA")
        .help("The playbook accepts exactly one certificate here. Leave the rest of the chain out."),
    )
}

fn overwritten(entries: &[Data]) -> Option<Finding> {
    let paths = entries
        .iter()
        .flat_map(|entry| ["certfile", "keyfile", "cafile"].map(|key| entry.get(key)?.text().into_known()))
        .flatten();
    let by_name = grouped(paths.map(|path| (path.value.rsplit('/').next().unwrap_or_default().to_owned(), path)));
    by_name.iter().find_map(|(name, paths)| {
        let other = paths.iter().find(|path| path.value != paths[0].value)?;
        Some(
            Finding::warning(
                format!("two named certificates' files are both called {name}"),
                other.span,
                "this overwrites the other file",
            )
            .label(paths[0].span, "this one")
            .help("The playbook copies them into one folder on the masters. Rename one."),
        )
    })
}

fn served_names(ansible: &AnsibleInstall<'_, '_>, entries: &[Data]) -> Option<Finding> {
    let name = |variable| Some(ansible.setting(variable)?.value.text().into_known()?.map(|name| Name::new(&name)));
    let listed: Vec<Spanned<String>> = entries
        .iter()
        .filter_map(|entry| entry.get("names"))
        .flat_map(Data::items)
        .map(|name| name.text().into_known())
        .collect::<Option<_>>()?;
    let listing = |host: &Name| listed.iter().find(|own| verify::matches(&own.value, host)).map(|own| own.span);
    let public = name("openshift_master_cluster_public_hostname");
    if let Some(internal) = name("openshift_master_cluster_hostname") {
        // Without `names` the playbook takes those of the certificate, which is made for the public name.
        let is_shared = public.as_ref().is_some_and(|public| public.value == internal.value) && listed.is_empty();
        let is_trusted = entries.iter().any(|entry| entry.get("cafile").is_some());
        if let Some(span) = listing(&internal.value).or(is_shared.then_some(entries[0].span)) {
            let severity = if is_trusted && !ansible.holds(POLICY.releases.node_groups).always() {
                Severity::Note
            } else {
                Severity::Warning
            };
            return Some(
                Finding::new(severity, format!("a named certificate is served for {}, the masters' internal name", internal.value), span, "this certificate")
                    .label(internal.span, "the nodes connect to this")
                    .help("The nodes would fail with `x509: certificate signed by unknown authority`. Give the public and the internal name different values, and name only the public one."),
            );
        }
    }
    let are_all_listed = entries.iter().all(|entry| entry.get("names").is_some_and(|names| !names.items().is_empty()));
    let public = public.filter(|public| {
        are_all_listed && Host::new(&public.value).name().is_some() && listing(&public.value).is_none()
    })?;
    Some(
        Finding::warning(
            format!("no named certificate is served for {}", public.value),
            listed.first()?.span,
            "it is not among these names",
        )
        .label(public.span, "browsers ask for this")
        .help("They would get the cluster's self-signed certificate. Add the name to `names`."),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::inventory::openshift_ansible::labs::with;

    const NAMED: &str = "openshift_master_named_certificates=[{'certfile': '/tls/a.crt', 'keyfile': '/tls/a.key', \
    'cafile': '/tls/ca.crt', 'names': ['console.okd.example.test']}]";

    #[test]
    fn an_entry_needs_its_files() {
        with(NAMED).is_clean();
        with(&NAMED.replace("=[{", "={").replace("]}]", "]}")).errs(RULE.id, &["a mapping, not a list"]);
        with(&NAMED.replace("keyfile", "key")).errs(RULE.id, &["no `keyfile`"]);
        with(&NAMED.replace("'cafile': '/tls/ca.crt', ", "")).warns(RULE.id, &["`cafile`"]);
        with(&NAMED.replace("/tls/ca.crt", "/ca/a.crt")).warns(RULE.id, &["both called a.crt"]);
    }

    #[test]
    fn it_is_for_the_public_name_alone() {
        with(&NAMED.replace("console.", "portal.")).warns(RULE.id, &["served for console.okd.example.test"]);
        let internal = format!("{NAMED}\nopenshift_master_cluster_hostname=console.okd.example.test");
        with(&internal).warns(RULE.id, &["internal name"]);
    }

    #[test]
    fn the_clusters_ca_is_one_certificate() {
        let pem = |name| crate::testing::certificates::ca(name).self_signed().pem();
        let lab = with("openshift_master_ca_certificate={'certfile': '/tls/own-ca.crt', 'keyfile': '/tls/own-ca.key'}");
        lab.clone().write("own-ca.crt", pem("Lab")).is_quiet(RULE.id);
        lab.write("own-ca.crt", pem("Lab") + &pem("Root")).errs(RULE.id, &["second certificate"]);
    }
}
