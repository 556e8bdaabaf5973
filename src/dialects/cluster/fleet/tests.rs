use crate::site::cluster::Method;
use crate::testing::Lab;

const TOWER: &str = "clusters/tower.yaml";
const CLUSTER: &str = "clusters/yard/cluster.yaml";
const HOSTS: &str = "clusters/yard/hosts.yaml";
const NETWORKS: &str = "clusters/yard/networks.yaml";
const REFUSED: &str = "syntax/refused";

const SITE_CONFIG: &str = "\
apiVersion: ran.openshift.io/v1
kind: SiteConfig
spec:
  baseDomain: acme.test
  clusters:
  - clusterName: hut
    serviceNetwork: [172.30.0.0/16]
    nodes: [{hostName: n1}, {hostName: n2, role: worker}]
  - clusterName: barn
    apiVIP: 10.53.0.5
    ingressVIP: 10.53.0.6
    nodes: [{hostName: n1}, {hostName: n2}, {hostName: n3}]
";

fn lab() -> Lab {
    Lab::example("fleet")
}

/// Each site as "name method release static-addresses".
fn sites(lab: &Lab) -> Vec<String> {
    lab.workspace(|workspace| {
        let installs = workspace.installs(&workspace.grouping());
        let describe = |install: &crate::infer::Install<'_>| {
            let addresses = install.site.machines.iter().flat_map(|machine| machine.addresses()).count();
            format!(
                "{} {:?} {} {addresses}",
                install.name,
                install.method,
                install.releases.named.map(|release| release.to_string()).unwrap_or_default()
            )
        };
        let mut sites: Vec<_> = installs.iter().map(describe).collect();
        sites.sort();
        sites
    })
}

#[test]
fn the_definitions_give_required_keys_values_and_types() {
    let with = |path: &str, after: &str, line: &str| lab().replace(path, after, &format!("{line}\n  {after}"));
    lab().drop_lines(HOSTS, "online").errs("hub/missing-key", &["`online`"]);
    lab().drop_lines(HOSTS, "credentialsName").errs("hub/missing-key", &["`credentialsName`"]);
    lab().replace("release.yaml", "releaseImage", "image").errs("hub/missing-key", &["`releaseImage`"]);
    for (path, after, line, old, new, words) in [
        (TOWER, "baseDomain:", "reinstall: {generation: 2}", "2", "'2'", "in quotes"),
        (TOWER, "baseDomain:", "reinstall: {generation: a, preservationMode: all}", ": all", ": All", "`all`"),
        (CLUSTER, "baseDomain:", "hibernateAfter: 2d", "2d", "48h", "a duration"),
        (CLUSTER, "clusterRef:", "kernelArguments: [{operation: append, value: a b}]", "a b", "a=b", "one argument"),
        (CLUSTER, "clusterRef:", "networkDiscoveryDelaySeconds: -1", "-1", "0", "at least 0"),
    ] {
        with(path, after, line).errs(REFUSED, &[words]);
        with(path, after, &line.replace(old, new)).is_clean();
    }
    with(CLUSTER, "clusterRef:", "settingOfNextYear: {on: 1}").is_clean();
}

#[test]
fn a_patch_may_lack_required_keys() {
    let host = |spec: &str| {
        let labels = "labels: {infraenvs.agent-install.openshift.io: a}";
        let head = format!("apiVersion: metal3.io/v1alpha1\nkind: BareMetalHost\nmetadata: {{name: a, {labels}}}");
        Lab::empty().write("host.yaml", format!("{head}\nspec: {{bootMACAddress: '52:54:00:00:00:01', {spec}}}\n"))
    };
    host("").is_quiet(REFUSED);
    host("bmc: {address: 'ipmi://10.0.0.1', credentialsName: a}").errs("hub/missing-key", &["`online`"]);
}

#[test]
fn the_example_is_three_clean_sites() {
    lab().is_clean();
    let expected = [
        "dock.acme.test AgentVip 4.18.20 3",
        "tower.acme.test SingleNode 4.18.20 1",
        "yard.acme.test AgentVip 4.18.20 3",
    ];
    assert_eq!(sites(&lab()), expected);
}

#[test]
fn the_layout_of_the_files_does_not_matter() {
    let parts = [TOWER, CLUSTER, HOSTS, NETWORKS, "clusters/dock.yaml", "release.yaml"].map(|path| lab().read(path));
    let in_one = Lab::empty().write("all.yaml", parts.join("---\n").replace('\n', "\r\n"));
    let by_kind = parts
        .iter()
        .enumerate()
        .fold(Lab::empty(), |all, (place, text)| all.write(&format!("{place}/x.yml"), text.clone()));
    for other in [in_one, by_kind] {
        other.is_clean();
        assert_eq!(sites(&other), sites(&lab()));
    }
}

#[test]
fn a_site_config_declares_several_clusters() {
    let lab = Lab::empty().write("sites.yaml", SITE_CONFIG);
    lab.is_clean();
    assert_eq!(sites(&lab), ["barn.acme.test AgentVip  0", "hut.acme.test SingleNode  0"]);
    lab.replace("sites.yaml", "[172.30.0.0/16]", "[{cidr: 172.30.0.0/16}]").errs(REFUSED, &["plain CIDR"]);
}

#[test]
fn the_items_of_a_list_are_read() {
    let text = format!(
        "apiVersion: v1\nkind: List\nitems:\n- {}",
        lab().read(TOWER).split_once('\n').unwrap().1.replace('\n', "\n  ")
    );
    Lab::empty().write("list.yaml", text).install(|install| assert_eq!(install.method, Method::SingleNode));
}

#[test]
fn other_kubernetes_files_are_passed_over() {
    let files = [
        "apiVersion: policy.open-cluster-management.io/v1\nkind: Policy\nspec:\n  object:\n    kind: BareMetalHost\n",
        "apiVersion: example.test/v1\nkind: SiteConfig\nspec: {}\n",
        "apiVersion: metal3.io/v1alpha1\nkind: BareMetalHost\nmetadata: {name: a}\nspec: {online: true}\n",
        "apiVersion: hive.openshift.io/v1\nkind: ClusterDeployment\nspec: {clusterName: a, baseDomain: b, platform: {aws: {}}}\n",
    ];
    for text in files {
        assert!(Lab::empty().write("a.yaml", text).check().files.is_empty(), "{text}");
    }
}

#[test]
fn what_the_hub_refuses_is_one_finding() {
    for (old, new, words) in [
        ("role: master", "role: control-plane", "no role `control-plane`"),
        ("  pullSecretRef: {name: pull-secret}\n", "", "needs `pullSecretRef`"),
        ("[{cidr: 172.30.0.0/16}]", "[172.30.0.0/16]", "`- cidr: ...`"),
        ("10.51.0.0/24", "10.51.0.0", "not a network"),
        ("52:54:00:51:00:11", "52-54-00-51-00-11", "with colons"),
        ("  nodes:", "  installConfigOverrides: '{\"fips\": true,}'\n  nodes:", "not valid JSON"),
        ("  nodes:", "  holdInstallation: maybe\n  nodes:", "expects true or false in `holdInstallation`"),
        ("  nodes:", "\tnodes:", "tab"),
        ("prefix-length", "prefix", "nmstate has no key"),
    ] {
        let lab = lab().replace(TOWER, old, new);
        lab.finds_only(&[REFUSED]);
        lab.errs(REFUSED, &[words]);
    }
}

#[test]
fn a_misspelt_key_is_not_also_missed() {
    let lab = lab().replace("clusters/dock.yaml", "apiVIPs", "apiVips");
    lab.finds_only(&["syntax/suspect"]);
    lab.repaired().is_clean();
}

#[test]
fn the_general_rules_apply() {
    lab().replace(NETWORKS, "10.50.0.32", "10.50.0.31").errs("address/duplicate", &["10.50.0.31"]);
    lab().replace(CLUSTER, "[10.50.0.35]", "[10.50.0.31]").errs("address/vip-in-use", &["10.50.0.31"]);
}

#[test]
fn a_template_is_unknown() {
    let value = lab().replace(TOWER, "bootMACAddress: 52:54:00:51:00:11", "bootMACAddress: {{ .Values.mac }}");
    value.is_quiet(REFUSED);
    let block =
        Lab::empty().write("a.yaml", format!("{{{{- range .Values.sites }}}}\n{}{{{{- end }}}}\n", lab().read(TOWER)));
    block.is_clean();
    block.skips("inventory/dangling-reference", "template");
}

#[test]
fn the_clusters_of_one_stream_go_to_one_hub() {
    let tower = lab().read(TOWER);
    let twin = tower.replace("tower", "mast").replace("10.59.1.", "10.59.2.");
    let apart = Lab::empty().write("a.yaml", tower).write("b.yaml", twin.clone());
    apart.warns("address/mac-in-two-clusters", &[]);
    apart.remove("b.yaml").append("a.yaml", &format!("---\n{twin}")).errs("address/mac-in-two-clusters", &[]);
}

#[test]
fn variants_keep_their_own_hosts() {
    let copy = |lab: Lab, path: &str| {
        let text = lab.read(path);
        lab.write(&path.replace("clusters/yard", "next/yard"), text)
    };
    let both = [CLUSTER, HOSTS, NETWORKS].into_iter().fold(lab(), copy);
    both.is_clean();
    assert_eq!(sites(&both).iter().filter(|site| site.starts_with("yard") && site.ends_with(" 3")).count(), 2);
    copy(lab(), HOSTS).is_clean();
}

#[test]
fn forms_of_a_cluster_in_one_folder_have_the_hosts_that_are_named_after_them() {
    let [cluster, hosts] = [CLUSTER, HOSTS].map(|path| lab().read(path));
    let [deployment, install, infra_env] = cluster.split("---\n").collect::<Vec<_>>()[..] else { panic!() };
    let common = Lab::empty().write("common.yaml", format!("{deployment}---\n{infra_env}"));
    let form = |lab: Lab, word: &str, file: &str| {
        let hosts = hosts.replace("  name: ", &format!("  name: {word}-"));
        lab.write(&format!("1_install_{word}.yaml"), install).write(file, hosts)
    };
    let first = form(common, "lab", "2_hosts-lab.yaml");
    let named = form(first.clone(), "plant", "2_hosts-plant.yaml").check();
    assert!(named.sites.iter().map(|site| site.nodes).eq([3, 3]) && !named.fails(crate::finding::Severity::Error));
    form(first, "plant", "2_hosts.yaml").errs("address/duplicate-mac", &["the same MAC"]);
}

#[test]
fn the_installer_wants_equal_labels() {
    let manifests = Lab::empty().write("cluster-manifests/cluster.yaml", lab().read(CLUSTER));
    let with = |labels| {
        manifests
            .clone()
            .write("cluster-manifests/nmstateconfig.yaml", lab().read(NETWORKS).replacen("network: yard", labels, 1))
    };
    with("network: yard").is_clean();
    with("network: yard, rack: a").errs(REFUSED, &["must equal"]);
}

#[test]
fn a_secret_beside_a_cluster_is_masked() {
    let lab = lab().append(TOWER, "---\napiVersion: v1\nkind: Secret\nstringData: {login: sesame}\n");
    lab.workspace(|workspace| {
        let file = workspace.sources.iter().find(|file| file.path == TOWER).unwrap();
        assert!(file.secrets().iter().any(|range| &file.text[range.clone()] == "sesame"));
    });
}

#[test]
fn a_proxy_needs_a_scheme() {
    let with = |url| lab().replace(TOWER, "\nspec:\n", &format!("\nspec:\n  proxy: {{httpProxy: '{url}'}}\n"));
    let finding = with("ann:hunter@proxy.acme.test:3128").errs(REFUSED, &["`httpProxy` has no scheme"]);
    assert!(!format!("{finding:?}").contains("hunter"));
    with("http://proxy.acme.test:3128").is_quiet(REFUSED);
    with("<the proxy>").is_quiet(REFUSED);
}

#[test]
fn an_old_hub_passes_over_keys_that_nmstate_does_not_know() {
    let lab = lab().replace(NETWORKS, "type: ethernet", "type: ethernet\n      macAddress: any");
    lab.errs(REFUSED, &["macAddress"]);
    let named = lab.clone().write("release.yaml", "").replace_all(CLUSTER, "stable", "img4.11.2-x86-64");
    named.is_quiet(REFUSED);
    let old = lab.replace_all("release.yaml", ":4.18.20", ":4.11.20");
    old.is_quiet(REFUSED);
    old.warns("syntax/version-dependent", &["macAddress", "old hub"]);
}

#[test]
fn an_agent_config_beside_a_hubs_resources_is_another_install() {
    let agent_config = Lab::example("agent-vip").read("agent-config.yaml");
    let lab = Lab::empty().write("tower.yaml", lab().read(TOWER)).write("agent-config.yaml", agent_config);
    let sites = lab.check().sites;
    assert_eq!(sites.iter().map(|site| site.files.len()).collect::<Vec<_>>(), [1, 1]);
}

#[test]
fn a_site_configs_cluster_type_does_not_hide_its_nodes() {
    let config = SITE_CONFIG.replace("clusterName: hut", "clusterName: hut\n    clusterType: sno");
    let methods = |text: &str| {
        let lab = Lab::empty().write("sites.yaml", text);
        lab.workspace(|workspace| {
            workspace.installs(&workspace.grouping()).iter().map(|install| install.method).collect::<Vec<_>>()
        })
    };
    assert_eq!(methods(&config), [Method::SingleNode, Method::AgentVip]);
}

#[test]
fn a_vip_is_a_plain_address() {
    let finding = lab().replace(CLUSTER, "[10.50.0.35]", "[10.50.0.35/24]").errs(REFUSED, &["not an IP address"]);
    assert_eq!(finding.code, Some("hub/invalid-vip"));
}

#[test]
fn namesakes_are_told_apart_however_many_there_are() {
    let [cluster, hosts, networks] = [CLUSTER, HOSTS, NETWORKS].map(|path| lab().read(path));
    for count in [2, 16, 17, 40] {
        let mut fleet = Lab::empty();
        for site in 10..10 + count {
            let own = |text: &str| {
                let text = text.replace("namespace: yard", &format!("namespace: site{site}"));
                let text = text.replace("clusterName: yard", &format!("clusterName: site{site}"));
                text.replace(".yard.", &format!(".site{site}."))
                    .replace("10.59.0.", &format!("10.59.{site}."))
                    .replace("10.50.0.", &format!("10.50.{site}."))
                    .replace(":50:00:", &format!(":50:{site}:"))
            };
            // The first site's hosts lie nearer to every other site's InfraEnv than to their own.
            let folder = if site == 10 { "first" } else { "rest" };
            fleet = fleet.write(&format!("{folder}/{site}.yaml"), own(&cluster));
            fleet = fleet.write(&format!("rest/{site}-hosts.yaml"), own(&format!("{hosts}---\n{networks}")));
        }
        fleet.is_clean();
        assert_eq!(sites(&fleet).iter().filter(|site| site.ends_with(" 3")).count(), count);
    }
}

#[test]
fn a_kustomization_is_followed_from_any_folder() {
    let unlisted = lab().drop_lines("clusters/yard/kustomization.yaml", "networks.yaml");
    let roundabout = lab().replace("clusters/yard/kustomization.yaml", "networks.yaml", "./../yard//networks.yaml");
    for folder in ["hub", "../hub", "/srv/hub"] {
        Lab::empty().with(folder, roundabout.clone()).is_clean();
        assert!(!Lab::empty().with(folder, unlisted.clone()).check().findings.is_empty(), "{folder}");
    }
}

#[test]
fn a_resource_is_read_however_it_is_spelt() {
    let text = lab().read(TOWER);
    let json = r#"{"apiVersion":"ran.openshift.io/v1","kind":"SiteConfig","spec":{"baseDomain":"acme.test","clusters":[{"clusterName":"tower"}]}}"#;
    for (path, text) in [
        ("a.yaml", text.replace('\n', "\n    ")),
        ("a.yaml", text.replace("kind: ", "\"kind\":\t")),
        ("a.json", json.to_owned()),
        ("a.json", format!("[{json}]")),
        ("a.json", format!(r#"{{"apiVersion":"v1","items":[{json}],"kind":"List"}}"#)),
    ] {
        Lab::empty().write(path, text).install(|install| assert_eq!(install.name, "tower.acme.test"));
    }
    Lab::empty().write("a.json", &json[..json.len() - 1]).errs(REFUSED, &["not valid"]);
    let list = "apiVersion: v1\nitems:\n- apiVersion: ran.openshift.io/v1\n  kind: SiteConfig\n  spec: [\nkind: List\n";
    Lab::empty().write("a.yaml", list).errs(REFUSED, &["not valid"]);
}

#[test]
fn a_slip_in_the_header_does_not_hide_a_cluster() {
    let kind = "kind: ClusterInstance";
    lab().replace(TOWER, kind, "kind: ClusterInstanse").errs("kubernetes/misspelt-kind", &["`ClusterInstance`?"]);
    lab().replace(TOWER, kind, "kind: ClusterInstance\u{200B}").errs("kubernetes/misspelt-kind", &["invisible"]);
    lab().replace(TOWER, "management.io/v", "managment.io/v").errs("kubernetes/wrong-group", &["management.io"]);
    lab().replace(TOWER, kind, "Kind: ClusterInstance").warns("kubernetes/incomplete-header", &["`kind`"]);
    let joined = lab().append(TOWER, "apiVersion: v1\nkind: Namespace\n");
    joined.errs("kubernetes/missing-separator", &["ClusterInstance"]);
    lab().append(TOWER, "---\napiVersion: hive.openshift.io/v1\nkind: ClusterDeprovision\n").is_clean();
}

#[test]
fn a_site_configs_empty_values_are_left_out() {
    let with = |keys: &str| Lab::empty().write("a.yaml", SITE_CONFIG.replacen("n1}", &format!("n1, {keys}}}"), 1));
    with("bootMode: '', nodeNetwork: {config: {}, interfaces: []}").is_clean();
    with("bootMode: efi").errs(REFUSED, &["bootMode"]);
    with("nodeNetwork: {config: {}, interfaces: [{name: e0}]}").errs(REFUSED, &["no interface"]);
}

#[test]
fn a_network_that_its_kustomization_leaves_out_is_no_node() {
    let elsewhere = lab().read(NETWORKS).replace("10.5", "10.9");
    let bare =
        lab().remove(HOSTS).remove(NETWORKS).write("clusters/yard/kustomization.yaml", "resources: [cluster.yaml]\n");
    let bare = bare.write("spare/networks.yaml", elsewhere);
    let listed = bare.clone().append("kustomization.yaml", "- spare/networks.yaml\n");
    listed.errs("address/dns-mismatch", &["spare/networks.yaml"]);
    bare.write("spare/kustomization.yaml", "resources: []\n").is_clean();
}

#[test]
fn a_character_that_cannot_be_seen_is_named() {
    let pasted = "yaml/lookalike-character";
    lab().replace(NETWORKS, "spec:", "\u{200B}spec:").errs(pasted, &["invisible"]);
    lab().replace(CLUSTER, "baseDomain: acme.test", "baseDomain: acme.test\u{A0}").errs(pasted, &["non-breaking"]);
    lab().replace(CLUSTER, "metadata: {", "metadata: {annotations: {by: a\u{A0}b}, ").is_clean();
}
