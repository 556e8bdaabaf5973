use super::Grouping;
use crate::infer::overview::SiteOverview;
use crate::source::{Origin, Sources};
use crate::testing::Lab;

/// Each site as `name: files`.
fn sites(lab: &Lab) -> Vec<String> {
    lab.check().sites.iter().map(|site| format!("{}: {}", site.name, site.files.join(" "))).collect()
}

fn passed_over(lab: &Lab) -> Vec<String> {
    lab.check().passed_over.into_iter().map(|copy| copy.path).collect()
}

fn moved(lab: Lab, from: &str, to: &str) -> Lab {
    let text = lab.read(from);
    lab.remove(from).write(to, text)
}

#[test]
fn sibling_folders_that_reuse_addresses_are_separate_sites() {
    let lab = Lab::empty().release("4.18").with("a", Lab::dnsmasq()).with("b", Lab::dnsmasq());
    let site = |folder| {
        format!(
            "lab.example.test: {folder}/cluster.hosts {folder}/dnsmasq.conf {folder}/haproxy.cfg {folder}/install-config.yaml"
        )
    };
    assert_eq!(sites(&lab), [site("a"), site("b")]);
    lab.is_clean();
}

#[test]
fn backups_and_variants_are_passed_over() {
    let lab = Lab::dnsmasq();
    let broken = lab.read("haproxy.cfg").replace("10.10.0.9", "10.10.0.99");
    let old_cluster = lab.read("install-config.yaml").replace("name: lab", "name: old");
    let lab = ["haproxy.cfg.bak", "haproxy-compact.cfg", "old/haproxy.cfg"]
        .iter()
        .fold(lab, |lab, copy| lab.write(copy, broken.clone()));
    let lab = lab.write("install-config.yaml.backup", old_cluster);
    lab.is_clean();
    assert_eq!(
        passed_over(&lab),
        ["haproxy.cfg.bak", "install-config.yaml.backup", "old/haproxy.cfg", "haproxy-compact.cfg"]
    );
}

#[test]
fn a_backup_that_is_alone_is_used() {
    let lab = moved(Lab::dnsmasq(), "install-config.yaml", "install-config.yaml.bak");
    assert!(sites(&lab)[0].ends_with("install-config.yaml.bak"));
}

#[test]
fn one_name_server_serves_two_clusters_and_each_has_its_own_balancer() {
    let lab = Lab::dnsmasq();
    let other =
        |path| lab.read(path).replace("name: lab", "name: two").replace("lab.", "two.").replace("10.10.0.", "10.10.1.");
    let (config, hosts, haproxy) = (other("install-config.yaml"), other("cluster.hosts"), other("haproxy.cfg"));
    let lab =
        moved(moved(lab, "install-config.yaml", "clusters/lab/install-config.yaml"), "haproxy.cfg", "lb/first.cfg");
    let lab = lab
        .write("clusters/two/install-config.yaml", config)
        .append("cluster.hosts", &hosts)
        .write("lb/second.cfg", haproxy);
    assert_eq!(
        sites(&lab),
        [
            "lab.example.test: cluster.hosts clusters/lab/install-config.yaml dnsmasq.conf lb/first.cfg",
            "two.example.test: cluster.hosts clusters/two/install-config.yaml dnsmasq.conf lb/second.cfg"
        ]
    );
}

#[test]
fn dns_alone_names_the_site() {
    assert_eq!(
        sites(&Lab::dnsmasq().remove("install-config.yaml")),
        ["lab.example.test: cluster.hosts dnsmasq.conf haproxy.cfg"]
    );
}

#[test]
fn a_cluster_without_an_install_config_does_not_join_its_neighbour() {
    let lab = Lab::empty().with("a", Lab::dnsmasq()).with("b", Lab::bind().remove("install-config.yaml"));
    let sites = sites(&lab);
    assert!(sites.len() == 2 && !sites[0].contains("b/") && sites[1].contains("b/haproxy/haproxy.cfg"), "{sites:#?}");
}

#[test]
fn both_balancers_of_a_pair_are_checked() {
    let lab = Lab::dnsmasq();
    let standby = lab.read("haproxy.cfg");
    let lab = moved(lab, "haproxy.cfg", "lb1/haproxy.cfg").write("lb2/haproxy.cfg", standby);
    assert!(sites(&lab)[0].ends_with("lb1/haproxy.cfg lb2/haproxy.cfg"));
}

#[test]
fn a_folder_of_backups_is_passed_over_whole() {
    let lab = Lab::bind();
    let config = lab.read("install-config.yaml");
    let lab = lab.write("old/install-config.yaml", config).write("old/named.conf", "options {\n  directory;\n");
    lab.is_clean();
    assert_eq!(passed_over(&lab), ["old/install-config.yaml", "old/named.conf"]);
}

#[test]
fn a_copy_of_a_template_is_a_copy() {
    let lab = Lab::dnsmasq().write("dnsmasq.conf.j2.ORIGINAL", "domain=x.test\ndhcp-authoritative\nexpand-hosts\n{#\n");
    lab.is_clean();
    assert_eq!(passed_over(&lab), ["dnsmasq.conf.j2.ORIGINAL"]);
}

#[test]
fn a_fleets_cluster_without_records_has_the_name_server_that_its_hosts_ask() {
    let lab = Lab::example("fleet");
    let mistyped = lab.clone().replace("clusters/tower.yaml", "baseDomain: acme.test", "baseDomain: acne.test");
    mistyped.errs("dns/other-domain", &["tower.acne.test", "under tower.acme.test"]);
    let forgotten = lab.drop_lines("dnsmasq.conf", "tower");
    forgotten.is_quiet("dns/other-domain");
    forgotten.errs("dns/missing-name", &["api.tower.acme.test"]);
}

#[test]
fn variants_of_one_cluster_share_the_only_dns_under_another_domain() {
    let config = Lab::dnsmasq().read("install-config.yaml").replace("name: lab", "name: lob");
    let servers = Lab::dnsmasq().remove("install-config.yaml");
    let lab = Lab::empty().with("files", servers).write("a/big.yaml", config.clone()).write("a/small.yaml", config);
    assert!(lab.check().findings.iter().any(|finding| finding.rule == "dns/other-domain"));
}

#[test]
fn one_copied_member_does_not_give_a_balancer_to_another_site() {
    let other = Lab::bind().replace("haproxy/haproxy.cfg", "cp2.prod.acme.test", "master1.lab.example.test");
    let lab = Lab::empty().release("4.18").with("a", Lab::dnsmasq()).with("b", other);
    assert_eq!(sites(&lab).iter().filter(|site| site.contains("b/haproxy/haproxy.cfg")).count(), 1);
}

/// The reason that each site which holds the file gives for it.
fn reasons(lab: &Lab, path: &str) -> Vec<String> {
    let sites: Vec<SiteOverview> =
        lab.workspace(|workspace| workspace.installs(&workspace.grouping()).iter().map(SiteOverview::of).collect());
    sites.into_iter().flat_map(|site| site.files).filter(|file| file.path == path).map(|file| file.reason).collect()
}

#[track_caller]
fn is_placed(lab: &Lab, path: &str, words: &str) {
    let found = reasons(lab, path);
    assert!(matches!(&found[..], [only] if only.contains(words)), "{path}: {found:?}");
}

const ALONE: &str = "no cluster claims it";

const MANIFEST: &str = "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nmetadata:\n  name: 60-quiet\n  \
    labels:\n    machineconfiguration.openshift.io/role: worker\nspec:\n  config:\n    ignition:\n      version: 3.2.0\n";

fn balancer_for(network: &str) -> String {
    Lab::dnsmasq().read("haproxy.cfg").replace("10.10.0.", network)
}

#[test]
fn each_file_has_the_first_reason_that_fits() {
    let lab = Lab::dnsmasq().write("quiet.yaml", MANIFEST);
    is_placed(&lab, "install-config.yaml", "it declares the cluster");
    is_placed(&lab, "dnsmasq.conf", "it holds records of lab.example.test");
    is_placed(&lab, "cluster.hosts", "it is read as part of dnsmasq.conf");
    is_placed(&lab, "haproxy.cfg", "it shares the address 10.10.0.9");
    is_placed(&lab, "quiet.yaml", "it lies in the site's folder");
    is_placed(&Lab::bind(), "haproxy/haproxy.cfg", "it has names under prod.acme.test");
    let without_dns = lab.clone().remove("dnsmasq.conf").remove("cluster.hosts");
    is_placed(&without_dns, "haproxy.cfg", "in the machine network, 10.10.0.0/24");
    is_placed(&moved(without_dns, "install-config.yaml", "a/install-config.yaml"), "quiet.yaml", "nearest");
    let listed = lab.write("preshift.toml", "version = 1\n[[site]]\nfiles = [\"*.yaml\"]\n");
    is_placed(&listed, "quiet.yaml", "the settings list it");
}

#[test]
fn a_mac_places_a_machine_that_has_no_address() {
    let entry = "LABEL a\n  KERNEL kernel\n  APPEND coreos.inst.ignition_url=http://boot.test/master.ign\n";
    let path = "pxelinux.cfg/01-52-54-00-1e-00-31";
    let lab = Lab::empty().with("a", Lab::dnsmasq()).with("b", Lab::bind()).write(path, entry);
    is_placed(&lab, path, "it shares the MAC 52:54:00:1e:00:31");
}

#[test]
fn a_certificate_goes_with_the_file_that_names_it() {
    let inventory = "[OSEv3:children]\nmasters\nnodes\n[OSEv3:vars]\nopenshift_deployment_type=origin\n\
        openshift_master_named_certificates=[{\"certfile\": \"{{ inventory_dir }}/../b/console.crt\"}]\n[masters]\nm.a.test\n[nodes]\nm.a.test\n";
    let certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    let lab =
        Lab::empty().write("a/inventory", inventory).with("b", Lab::dnsmasq()).write("b/console.crt", certificate);
    is_placed(&lab, "b/console.crt", "a/inventory refers to it");
}

#[test]
fn a_tie_is_called_a_guess() {
    let lab = Lab::dnsmasq();
    let other = lab.read("install-config.yaml").replace("name: lab", "name: two");
    let two = lab.clone().write("install-config-two.yaml", other).write("two-quiet.yaml", MANIFEST);
    is_placed(&two, "two-quiet.yaml", "a guess among several sites");
    assert!(sites(&two).iter().any(|site| site.starts_with("two.") && site.contains("two-quiet.yaml")));
    let rivals = lab.write("haproxy-new.cfg", balancer_for("10.10.0."));
    is_placed(&rivals, "haproxy.cfg", "a guess, as haproxy-new.cfg does the same job");
}

#[test]
fn nearness_does_not_choose_between_clusters() {
    let lab = Lab::empty().with("a", Lab::dnsmasq()).with("b", Lab::bind()).write("extra/quiet.yaml", MANIFEST);
    is_placed(&lab, "extra/quiet.yaml", ALONE);
}

#[test]
fn outside_the_sites_folder_another_network_keeps_a_file_out() {
    let site = Lab::empty().release("4.18").with("site", Lab::dnsmasq().remove("haproxy.cfg"));
    is_placed(&site.clone().write("lb/haproxy.cfg", balancer_for("172.22.7.")), "lb/haproxy.cfg", ALONE);
    let one_mistake = balancer_for("10.10.0.").replace("10.10.0.11:6443", "172.22.7.11:6443");
    site.write("lb/haproxy.cfg", one_mistake).errs("lb/unknown-member", &["172.22.7.11"]);
}

#[test]
fn below_the_sites_folder_only_a_needless_server_of_another_network_stays_out() {
    let stale = balancer_for("172.22.7.");
    is_placed(
        &Lab::dnsmasq().remove("haproxy.cfg").write("lb/haproxy.cfg", stale.clone()),
        "lb/haproxy.cfg",
        "site's folder",
    );
    is_placed(&Lab::example("agent-vip").write("lb/haproxy.cfg", stale), "lb/haproxy.cfg", ALONE);
    let dhcp = "subnet 172.19.4.0 netmask 255.255.255.0 {\n  range 172.19.4.20 172.19.4.220;\n}\n";
    is_placed(&Lab::example("upi-static").write("other/dhcpd.conf", dhcp), "other/dhcpd.conf", ALONE);
}

#[test]
fn the_only_dns_is_another_clusters_if_neither_domain_nor_network_is_alike() {
    let lab = Lab::empty().release("4.18").with("dns", Lab::dnsmasq().remove("install-config.yaml"));
    let with = |changes: &[(&str, &str)]| {
        let config = Lab::dnsmasq().read("install-config.yaml");
        let config = changes.iter().fold(config, |config, (old, new)| config.replace(old, new));
        lab.clone().write("cluster/install-config.yaml", config)
    };
    let (name, base, network) = (("name: lab", "name: two"), ("example.test", "acme.test"), ("10.10.0.", "10.20.0."));
    for changes in [[name, base], [name, network], [base, network]] {
        with(&changes).errs("dns/other-domain", &["under lab.example.test"]);
    }
    assert_eq!(sites(&with(&[name, base, network]))[0], "two.acme.test: cluster/install-config.yaml");
}

#[test]
fn a_copied_site_keeps_the_dns_that_was_not_renamed() {
    let copy = Lab::bind().replace("install-config.yaml", "name: prod", "name: next");
    let lab = Lab::empty().release("4.18").with("a", Lab::bind()).with("b", copy);
    lab.errs("dns/other-domain", &["next.acme.test", "b/named/"]);
}

#[test]
fn another_clusters_records_do_not_take_dns_from_the_declared_one() {
    let old = "10.29.0.5 api.old.elsewhere.test api-int.old.elsewhere.test\n";
    let lab = Lab::dnsmasq().drop_lines("cluster.hosts", "api").append("cluster.hosts", old);
    assert!(sites(&lab).iter().any(|site| site.starts_with("lab.") && site.contains("dnsmasq.conf")));
}

#[test]
fn a_machine_config_is_not_for_openshift_3() {
    let lab = Lab::example("okd-3.11").release("3.11").write("quiet.yaml", MANIFEST);
    is_placed(&lab, "quiet.yaml", ALONE);
    assert!(lab.check().findings.iter().all(|finding| finding.labels[0].path != "quiet.yaml"));
}

#[test]
fn balancers_that_differ_in_several_members_are_a_pair_only_beside_keepalived() {
    let lab = moved(Lab::dnsmasq(), "haproxy.cfg", "lb1/haproxy.cfg");
    let lab = lab.write("lb2/haproxy.cfg", balancer_for("10.10.0.")).drop_lines("lb2/haproxy.cfg", "worker0");
    assert_eq!(sites(&lab).len(), 1);
    let lab = lab.drop_lines("lb2/haproxy.cfg", "worker1");
    assert_eq!(sites(&lab).len(), 2);
    let keepalived =
        "vrrp_instance api {\n  interface eth0\n  virtual_router_id 1\n  virtual_ipaddress {\n    10.10.0.2\n  }\n}\n";
    assert_eq!(sites(&lab.write("lb1/keepalived.conf", keepalived)).len(), 1);
}

/// Each site of these files, which are given in order as path, variant and text, as its `path@variant`s.
fn sites_of_variants(files: &[(&str, &str, &str)]) -> Vec<String> {
    let sources = Sources::default();
    let add = |&(path, variant, text): &(&str, &str, &str)| {
        let file = sources.add(path.to_owned(), text.into());
        let origin = Origin { variant: Some(variant.into()), ..Origin::embedded(file.first_line()) };
        if variant.is_empty() { file } else { sources.derive(text.to_owned(), origin) }
    };
    let loaded = crate::load::load(&sources, files.iter().map(add).collect(), &Default::default(), &Default::default());
    let mut grouping = Grouping::default();
    grouping.add_discovered(&sources, &loaded.documents.iter().collect::<Vec<_>>());
    assert!(grouping.passed_over.is_empty());
    let show = |placed: &super::Placement<'_>| {
        let file = sources.file(placed.document.root());
        format!("{}@{}", file.path, file.variant().map_or("", |variant| variant))
    };
    grouping.groups.iter().map(|group| group.placements.iter().map(show).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn a_server_that_is_named_after_one_form_of_a_cluster_is_for_that_form() {
    let (config, names) = (Lab::dnsmasq().read("install-config.yaml"), Lab::dnsmasq().read("cluster.hosts"));
    let with = |path| {
        sites_of_variants(&[
            (path, "", &names),
            ("install-config-a.yaml", "", &config),
            ("install-config-b.yaml", "", &config),
        ])
    };
    assert_eq!(with("b.hosts"), ["install-config-a.yaml@", "install-config-b.yaml@ b.hosts@"]);
    assert_eq!(with("c.hosts"), ["install-config-a.yaml@ c.hosts@", "install-config-b.yaml@ c.hosts@"]);
}

#[test]
fn a_variant_of_another_network_stays_out_of_a_site_that_has_its_own() {
    let config = Lab::dnsmasq().read("install-config.yaml");
    let (own, other) = (balancer_for("10.10.0."), balancer_for("10.20.0."));
    let (config, other) = (("a.yaml", "", &*config), ("y/b.cfg", "y", &*other));
    assert_eq!(sites_of_variants(&[config, ("x/b.cfg", "x", &own), other]), ["a.yaml@ x/b.cfg@x", "y/b.cfg@y"]);
    assert_eq!(sites_of_variants(&[config, other]), ["a.yaml@ y/b.cfg@y"]);
}

#[test]
fn two_variants_are_two_sites() {
    let (config, balancer) = (Lab::dnsmasq().read("install-config.yaml"), balancer_for("10.10.0."));
    let other = config.replace("name: lab", "name: two").replace("10.10.0.", "10.20.0.");
    let balancers = [("b.cfg", "x", &*balancer), ("b.cfg", "y", &*balancer)];
    let with =
        |first: &[(&str, &str, &str)]| sites_of_variants(&[first, &balancers, &[("c.yaml", "", MANIFEST)]].concat());
    // The addresses of y's balancer are those of x's cluster.
    assert_eq!(
        with(&[("a.yaml", "x", &config), ("a.yaml", "y", &other)]),
        ["a.yaml@x b.cfg@x c.yaml@", "a.yaml@y b.cfg@y c.yaml@"]
    );
    assert_eq!(with(&[("a.yaml", "", &config)]), ["a.yaml@ b.cfg@x c.yaml@", "a.yaml@ b.cfg@y c.yaml@"]);
    assert_eq!(with(&[("a.yaml", "x", &config)]), ["a.yaml@x b.cfg@x c.yaml@", "b.cfg@y"]);
    assert_eq!(with(&[]), ["b.cfg@x c.yaml@", "b.cfg@y c.yaml@"]);
    assert_eq!(
        sites_of_variants(&[("b.cfg", "x", &balancer), ("old/b.cfg", "y", &balancer)]),
        ["b.cfg@x", "old/b.cfg@y"]
    );
}

#[test]
fn an_agent_config_stays_beside_its_cluster_though_one_further_down_has_its_hosts() {
    let lab = Lab::example("agent-vip").with("copy", Lab::example("agent-vip"));
    let sites = sites(&lab.drop_lines("install-config.yaml", "cidr"));
    assert!(sites.len() == 2 && sites.iter().all(|site| site.contains("agent-config.yaml")), "{sites:#?}");
}
