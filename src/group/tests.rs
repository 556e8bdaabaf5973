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
