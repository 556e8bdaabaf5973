use indexmap::IndexSet;

use super::destinations::{Target, targets};
use crate::finding::{Finding, Repair, Severity, Subject};
use crate::formats::url::has_scheme;
use crate::infer::Install;
use crate::network::proxy::exceptions::{self, Form};
use crate::network::proxy::{Client, Environment, Way, url_fault};
use crate::policy::proxy::{DirectNeed, POLICY};
use crate::rules::cert::node_of;
use crate::rules::{Check, Checked, Rule};
use crate::site::proxy::{ProxyScope, Purpose, Variable};
use crate::site::{Host, Name};
use crate::source::spelling;

pub const RULE: Rule = Rule {
    id: "proxy/cluster-traffic",
    severity: Severity::Error,
    summary: "Requests for the cluster's own names and addresses go to the proxy.",
    explanation: "The installer exempts `api-int`, `.svc` and the machine, cluster and service networks. It does not \
        exempt `api`, `*.apps`, node names, a mirror registry, a vCenter or BMCs, and a shell gets no exceptions at \
        all. A network in the list exempts only requests to an IP address, and never requests to a name. preshift \
        reads the list as Go programs do. Until late 2024, the hosts of an agent-based install got none of the \
        installer's exceptions.\n\nThe proxy may be able to reach them, so this is a warning. On OpenShift 3, a node's \
        shell that sends the masters to the proxy is an error: the playbook runs `oc` there.",
    follows_from: &[],
    check: Check::Site(check),
};

fn check(install: &Install<'_>, findings: &mut Vec<Finding>) -> Checked {
    let mut checked = Ok(());
    for mut environment in Environment::all(&install.site.proxies) {
        if *environment.scope == ProxyScope::Cluster {
            if environment.variables.iter().any(|set| is_refused(set)) {
                continue;
            }
            findings.extend(rendezvous(install, &environment));
            environment.automatic = automatic(install);
        }
        let (mut caught, mut settings, mut is_sure) = (Vec::new(), None, true);
        let needs = POLICY.direct.iter().filter(|need| need.from.includes(environment.scope));
        for need in needs.filter(|need| install.holds(&need.when).ever()) {
            for destination in &need.to {
                let (earlier, mut has_exempt) = (caught.len(), false);
                for target in targets(install, destination) {
                    match environment.way(Client::Go, Purpose::Https, &target.host, target.port) {
                        Way::Direct(_) => has_exempt = true,
                        Way::Unknown(set) => checked = Err(format!("the value of {} is not known", set.name).into()),
                        Way::Proxied { proxy, exceptions } => {
                            settings = Some((proxy, exceptions));
                            caught.push((need, target));
                        }
                    }
                }
                // One host that the list misses among others of its kind may be mistyped.
                is_sure &=
                    !matches!(&caught[earlier..], [(_, lone)] if has_exempt && !lone.entry(install).starts_with('.'));
            }
        }
        findings.extend(settings.map(|(proxy, list)| finding(install, &environment, proxy, list, &caught, is_sure)));
    }
    checked
}

/// The agents call the rendezvous host before any cluster exists to add its own exceptions.
fn rendezvous(install: &Install<'_>, environment: &Environment<'_>) -> Option<Finding> {
    const SERVICE_PORT: u16 = 8090;
    let severity = install.is_release(POLICY.rendezvous_not_exempt).severity_for(Severity::Warning)?;
    let address = install.site.agent_configs.first()?.at("rendezvousIP").address().into_known()?;
    let host = Host::Address(address.value);
    let Way::Proxied { proxy, exceptions } = environment.way(Client::Go, Purpose::Http, &host, SERVICE_PORT) else {
        return None;
    };
    let message = format!("the hosts' requests for the rendezvous host {host} go to the proxy");
    let finding = Finding::new(severity, message, address.span, "noProxy does not cover this");
    Some(finding.label(exceptions.unwrap_or(proxy).value.span, "the proxy's settings").help(
        "Installers from before November 2024 do not exempt it, so no host registers. Add the machine network to noProxy.",
    ))
}

/// Whether the installer would refuse the value, so that nothing follows from it.
fn is_refused(set: &Variable) -> bool {
    let is_valid = |entry: &str| {
        !entry.is_empty()
            && matches!(exceptions::form(entry), Form::Plain | Form::Network | Form::Void(exceptions::PART_OF_ADDRESS))
            && (entry.contains(':') || !entry.contains(|c: char| c.is_ascii_uppercase() || c == '_'))
    };
    match (set.value.value.as_deref(), set.purpose) {
        (None | Some("" | "*"), _) => false,
        (Some(list), Purpose::Exceptions) => !list.split(',').all(is_valid),
        (Some(url), _) => !has_scheme(url) || url_fault(url).is_some_and(|fault| !fault.go_reads_it),
    }
}

fn automatic(install: &Install<'_>) -> String {
    let Some(cluster) = install.cluster else { return String::new() };
    let platform = cluster.platform.as_ref().map(|platform| &platform.value);
    let added = POLICY.automatic.iter().filter(|added| {
        install.holds(&added.when).ever()
            && (added.platforms.is_empty() || platform.is_some_and(|platform| added.platforms.contains(platform)))
    });
    let names =
        added.flat_map(|added| &added.entries).filter_map(|entry| Some(install.expand(entry)?.value.to_string()));
    let pods = cluster.pod_networks.iter().map(|pods| &pods.network);
    let networks = cluster.machine_networks.iter().chain(&cluster.service_networks).chain(pods);
    names.chain(networks.map(|network| network.value.to_string())).collect::<Vec<_>>().join(",")
}

fn finding(
    install: &Install<'_>,
    environment: &Environment<'_>,
    proxy: &Variable,
    list: Option<&Variable>,
    caught: &[(&DirectNeed, Target)],
    is_sure: bool,
) -> Finding {
    const MOST_NAMED: usize = 12;
    let shown: IndexSet<String> = caught.iter().map(|(_, target)| target.shown()).collect();
    let more = shown.len().checked_sub(MOST_NAMED).filter(|&more| more > 0).map(|more| format!("{more} more"));
    let named = spelling::and_list(shown.into_iter().take(MOST_NAMED).chain(more));
    let entries: IndexSet<String> = caught.iter().map(|(_, target)| target.entry(install)).collect();
    let entries = Vec::from_iter(entries);

    let (whose, list_name) = match environment.scope {
        ProxyScope::Cluster => ("the cluster's requests".to_owned(), "noProxy"),
        ProxyScope::Shell { machine: Some(machine) } => (format!("requests from a shell on {machine}"), "no_proxy"),
        ProxyScope::Shell { machine: None } | ProxyScope::Script => ("this shell's requests".to_owned(), "no_proxy"),
        ProxyScope::Service { name, .. } => (format!("{name}'s requests"), "NO_PROXY"),
    };
    let is_fatal = caught.iter().any(|(need, _)| need.fatal_on_nodes) && is_on_node(install, environment.scope);
    let (severity, message) = (Severity::error_if(is_fatal), format!("{whose} for {named} go to the proxy"));
    let (DirectNeed { symptom, .. }, _) = caught[0];
    let finding = match list {
        Some(list) => {
            // Both spellings get the entries, or they would come to differ.
            let others =
                environment.variables.iter().filter(|set| set.purpose == Purpose::Exceptions && set.name != list.name);
            let (same, differing): (Vec<&Variable>, Vec<&Variable>) =
                others.partition(|set| set.value.value == list.value.value);
            let written = same.into_iter().chain([list]).filter(|set| !is_copy(install, set, environment));
            let finding = Finding::new(severity, message, list.value.span, why_not(list))
                .label(proxy.value.span, "the proxy is set here")
                .labels(
                    differing.iter().map(|set| (set.value.span, format!("oc reads {}, not {}", list.name, set.name))),
                )
                .help(symptom);
            // The cluster's whole domain is right whatever its hosts are called.
            let is_single = |target: &&Target| !target.entry(install).starts_with('.');
            let singles = || caught.iter().map(|(_, target)| target).filter(is_single);
            let is_sure = is_sure
                && !is_misnamed(install)
                && !singles().any(|target| target.is_doubtful)
                && !has_near_miss(list, caught);
            let grounds: Vec<_> = singles().flat_map(|target| target.grounds.clone()).collect();
            written.fold(finding, |finding, set| {
                let repair = Repair::ExtendList { list: set.value.span, entries: entries.clone() };
                finding.repair(repair.inferred(grounds.clone(), is_sure))
            })
        }
        None => Finding::new(severity, message, proxy.value.span, format!("a proxy is set, and {list_name} is not"))
            .help(format!("{symptom} Set {list_name} to `{}`.", entries.join(","))),
    };
    let mut places: Vec<_> = caught.iter().filter_map(|(_, target)| target.place).collect();
    places.dedup_by_key(|(_, what)| *what);
    finding.labels(places).about(caught.iter().map(|(_, target)| Subject::Name(target.shown())))
}

/// Whether the site's own DNS knows none of the cluster's names, so that its domain may be mistyped.
fn is_misnamed(install: &Install<'_>) -> bool {
    !install.site.name_servers.is_empty()
        && !install.names.is_empty()
        && install.names.iter().all(|name| !name.answer.is_found())
        && install.site.records().any(|record| record.name.first_label() == "api")
}

/// Whether an entry nearly fits a host that the list misses, so that one of the two is mistyped.
fn has_near_miss(list: &Variable, caught: &[(&DirectNeed, Target)]) -> bool {
    const MOST_COMPARED: usize = 64;
    const SHORTEST: usize = 6;
    let entries = exceptions::entries(list.value.value.as_deref().unwrap_or_default());
    let entries: Vec<&str> = entries.map(|entry| entry.trim_start_matches('.')).take(MOST_COMPARED).collect();
    let is_near = |ending: &str| {
        let is_alike = |entry: &&str| entry.len() >= SHORTEST && entry.len().abs_diff(ending.len()) <= 1;
        entries.iter().copied().filter(is_alike).any(|entry| strsim::damerau_levenshtein(entry, ending) == 1)
    };
    let names = caught.iter().filter_map(|(_, target)| target.host.name());
    names.take(MOST_COMPARED).any(|name| name.ancestry().any(is_near))
}

/// `NO_PROXY=$no_proxy` follows the other spelling by itself.
fn is_copy(install: &Install<'_>, set: &Variable, environment: &Environment<'_>) -> bool {
    let written = install.sources.text(set.value.span).trim_matches(['"', '{', '}', '$']);
    environment.variables.iter().any(|other| other.name == written)
}

fn why_not(list: &Variable) -> String {
    let mut entries = exceptions::entries(list.value.value.as_deref().unwrap_or_default());
    let unread = entries.find_map(|entry| match exceptions::form(entry) {
        Form::Void(why) => Some(format!("; `{entry}` is not read: {why}")),
        Form::Spaced => Some(format!("; `{entry}` is not read: only commas separate entries")),
        _ => None,
    });
    format!("{} does not cover them{}", list.name, unread.unwrap_or_default())
}

fn is_on_node(install: &Install<'_>, scope: &ProxyScope) -> bool {
    let ProxyScope::Shell { machine: Some(machine) } = scope else { return false };
    node_of(install, &Name::new(machine)).is_some()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::Lab;

    fn cluster(exceptions: &str) -> Lab {
        let proxy = format!("proxy:\n  httpsProxy: http://10.10.0.2:3128\n  noProxy: {exceptions}\n");
        Lab::dnsmasq().append("install-config.yaml", &proxy)
    }

    fn shell(exceptions: &str) -> Lab {
        Lab::dnsmasq().write("proxy.sh", format!("export https_proxy=http://10.10.0.2:3128\n{exceptions}\n"))
    }

    #[test]
    fn a_network_exempts_no_name_and_one_repair_mends_them_all() {
        let lab = cluster("'10.10.0.0/24'");
        let finding = lab.warns(RULE.id, &["api.lab.example.test", "*.apps.lab.example.test", ".lab.example.test"]);
        assert!(!finding.message.contains("api-int"));
        lab.finds_only(&[RULE.id]);
        lab.repaired().is_clean();
        cluster("'*'").is_quiet(RULE.id);
    }

    #[test]
    fn a_private_mirror_must_be_exempt() {
        let mirror =
            "imageDigestSources:\n- source: quay.io/a/b\n  mirrors: [registry.corp.test:5000/a/b, quay.io/c/d]\n";
        let finding =
            cluster(".example.test").append("install-config.yaml", mirror).warns(RULE.id, &["registry.corp.test"]);
        assert!(!finding.message.contains("quay.io"));
    }

    #[test]
    fn nothing_follows_from_a_list_that_the_installer_refuses() {
        cluster("'*.other.test'").is_quiet(RULE.id);
    }

    #[test]
    fn a_shell_is_judged_by_the_variable_that_go_reads() {
        shell("").warns(RULE.id, &["api.lab.example.test", "Set no_proxy to `.lab.example.test`"]);
        shell("export no_proxy=example.test").is_clean();
        shell("export no_proxy=example.test NO_PROXY=a").finds_only(&[RULE.id]);
        shell("export no_proxy=a\nexport NO_PROXY=$no_proxy").repaired().is_clean();
        shell("export no_proxy=$no_proxy,a").skips(RULE.id, "no_proxy is not known");
    }

    #[test]
    fn the_login_files_of_one_machine_add_up() {
        let lab = Lab::dnsmasq().write("bastion/etc/environment", "https_proxy=http://10.10.0.2:3128\n");
        lab.warns(RULE.id, &["a shell on bastion"]);
        lab.write("bastion/etc/profile.d/direct.sh", "export no_proxy=.example.test\n").is_quiet(RULE.id);
    }

    fn proxied(lab: Lab, exceptions: &str) -> Lab {
        let proxy = format!("proxy:\n  httpsProxy: http://gate.test:3128\n  noProxy: {exceptions}\n");
        lab.append("install-config.yaml", &proxy)
    }

    #[test]
    fn a_vcenter_and_redfish_bmcs_must_be_exempt() {
        let (vsphere, metal) = (|| Lab::example("ipi-vsphere"), || Lab::example("ipi-baremetal"));
        proxied(vsphere(), ".virt.acme.test").warns(RULE.id, &["vc.acme.test"]);
        proxied(vsphere(), ".virt.acme.test,vc.acme.test").is_quiet(RULE.id);
        proxied(metal(), ".acme.test").warns(RULE.id, &["10.62.9.11", "10.62.9.13"]);
        proxied(metal(), ".acme.test,10.62.9.0/24").is_quiet(RULE.id);
        let ipmi = metal().replace_all("install-config.yaml", "redfish-virtualmedia://", "ipmi://");
        proxied(ipmi, ".acme.test").is_quiet(RULE.id);
    }

    #[test]
    fn older_agents_need_the_rendezvous_host_in_the_list() {
        let lab = |release, exceptions: &str| {
            let proxy = format!("proxy:\n  httpProxy: http://gate.test:3128\n  noProxy: {exceptions}\n");
            Lab::example("agent-vip").append("install-config.yaml", &proxy).release(release)
        };
        lab("4.16", ".test").warns(RULE.id, &["rendezvous host 10.44.0.11"]);
        lab("4.16", ".test,10.44.0.0/24").is_quiet(RULE.id);
        lab("4.18", ".test").is_quiet(RULE.id);
    }

    #[test]
    fn each_cloud_adds_its_own_exceptions() {
        for (platform, own) in [("azure", "168.63.129.16"), ("aws", ".ec2.internal"), ("gcp", "metadata")] {
            let added =
                |lab: Lab| lab.install(|install| super::automatic(install).split(',').any(|entry| entry == own));
            assert!(
                added(Lab::dnsmasq().replace("install-config.yaml", "none:", &format!("{platform}:"))),
                "{platform}"
            );
            assert!(!added(Lab::dnsmasq()), "{platform}");
        }
    }

    #[test]
    fn on_openshift_3_only_a_nodes_shell_proves_a_failure() {
        let lab = |machine: &str, exceptions: &str| {
            let profile = format!("https_proxy=http://10.30.0.2:3128\nno_proxy={exceptions}\n");
            Lab::example("okd-3.11").write(&format!("{machine}/etc/environment"), profile)
        };
        lab("master1", ".svc").errs(RULE.id, &["a shell on master1", "master1.okd.example.test"]);
        lab("bastion", ".svc").warns(RULE.id, &["master1.okd.example.test"]);
        lab("master1", ".okd.example.test").warns(RULE.id, &["*.svc"]);
        lab("master1", ".svc,.okd.example.test").is_quiet(RULE.id);
    }

    #[test]
    fn a_container_engine_must_reach_the_clusters_registry_directly() {
        for engine in ["docker", "crio", "crio-network"] {
            let lab = |exceptions: &str| {
                let settings = format!("HTTPS_PROXY=http://10.30.0.2:3128\nNO_PROXY={exceptions}\n");
                Lab::example("okd-3.11").write(&format!("app1/etc/sysconfig/{engine}"), settings)
            };
            lab(".okd.example.test").warns(RULE.id, &[engine, "docker-registry.default.svc"]);
            lab(".svc").is_quiet(RULE.id);
        }
    }

    #[test]
    fn an_entry_that_is_not_read_is_named() {
        shell("export no_proxy='a;.example.test'").warns(RULE.id, &["`a;.example.test` is not read"]);
        shell("export no_proxy='a .example.test'").warns(RULE.id, &["`a .example.test` is not read"]);
    }
}
