use crate::site::cluster::{Method, Role};
use crate::testing::Lab;
use crate::testing::certificates::{ca, leaf};

fn lab() -> Lab {
    Lab::example("okd-3.11")
}

#[test]
fn the_example_is_clean() {
    lab().is_clean();
}

#[test]
fn an_inventory_declares_the_cluster_and_its_nodes() {
    lab().install(|install| {
        assert_eq!((install.method, install.name.as_str()), (Method::OpenshiftAnsible, "okd.example.test"));
        assert_eq!(install.releases.to_string(), "OKD 3.11");
        let nodes: Vec<_> = install.nodes.iter().map(|node| (node.name.as_str(), &node.roles[..])).collect();
        let wanted: [(&str, &[Role]); 4] = [
            ("master1", &[Role::ControlPlane, Role::Etcd]),
            ("app1", &[Role::Worker]),
            ("app2", &[Role::Worker]),
            ("infra1", &[Role::Infra]),
        ];
        assert_eq!(nodes, wanted);
    });
}

#[test]
fn the_rules_of_other_families_apply() {
    lab().replace("inventory", "[1:2]", "[1:3]").errs("dns/unresolved-node", &["app3.okd.example.test"]);
    lab().drop_lines("dnsmasq.conf", "address=/apps").warns("dns/missing-name", &["*.apps.okd.example.test"]);
    let with = |line: &str| lab().replace("inventory", "[OSEv3:vars]\n", &format!("[OSEv3:vars]\n{line}\n"));
    with("openshift_portal_net=10.129.0.0/16").errs("network/overlap", &["10.129.0.0/16"]);
    with("openshift_https_proxy=http://proxy.example.test:80800").errs("proxy/invalid-url", &["openshift_https_proxy"]);
}

#[test]
fn node_groups_show_the_release_where_nothing_names_it() {
    let lab = lab().drop_lines("inventory", "openshift_release");
    lab.install(|install| assert_eq!(install.releases.to_string(), "3.10 to 3.11"));
}

#[test]
fn a_short_name_is_reached_by_its_ssh_address() {
    let lab =
        lab().append("inventory", "spare ansible_host=10.30.0.40 openshift_node_group_name=node-config-compute\n");
    lab.install(|install| assert_eq!(install.node_at([10, 30, 0, 40].into()).unwrap().name, "spare"));
}

#[test]
fn an_inventory_of_rhel_workers_declares_no_cluster() {
    let text = "[all:vars]\nopenshift_kubeconfig_path=~/.kube/config\n\n[new_workers]\nrhel1.example.test\n";
    Lab::empty().write("inventory", text).install(|install| assert!(install.cluster.is_none()));
}

#[test]
fn the_ansible_version_is_read_from_requirements_and_facts() {
    for (path, text, first, end) in [
        ("requirements.txt", "ansible-lint==4.1\r\nansible == 2.6.5 # pinned\r\n", "2.6.5", "2.6.5.1"),
        ("requirements.txt", "ansible>=2.6,<2.7\n", "2.6", "2.7"),
        ("requirements.txt", "ansible~=2.6.5\n", "2.6.5", "2.7"),
        ("requirements.txt", "ansible==2.9.*\n", "2.9", "2.10"),
        ("facts.json", r#"{"ansible_version": {"full": "2.7.9", "major": 2}}"#, "2.7.9", "2.7.9.1"),
        ("version.txt", "ansible 2.8.1\n  config file = None\n", "2.8.1", "2.8.1.1"),
    ] {
        lab().remove("requirements.txt").write(path, text).install(|install| {
            let version = install.site.ansible_versions[0];
            assert_eq!((&*version.first.to_string(), &*version.end.to_string()), (first, end), "{text}");
        });
    }
}

#[test]
fn the_certificates_that_it_names_are_judged_by_their_purpose() {
    let serving = |variable: &str, name: &str| {
        let authority = ca("Lab CA").self_signed();
        let issued = leaf(&[name]).signed_by(&authority);
        let entry = "{'certfile': '{{ inventory_dir }}/tls/a.crt', 'keyfile': '/tls/a.key', 'cafile': '/tls/ca.crt'}";
        let lab = lab().append("inventory", &format!("[OSEv3:vars]\n{}\n", variable.replace("ENTRY", entry)));
        lab.write("tls/a.crt", issued.pem()).write("tls/a.key", issued.key_pem()).write("tls/ca.crt", authority.pem())
    };
    let (router, named) = ("openshift_hosted_router_certificate=ENTRY", "openshift_master_named_certificates=[ENTRY]");
    serving(router, "*.apps.okd.example.test").is_clean();
    serving(router, "*.okd.example.test").errs("cert/name-mismatch", &["router", "*.apps.okd.example.test"]);
    serving(named, "console.okd.example.test").is_clean();
    serving(named, "portal.okd.example.test").errs("cert/name-mismatch", &["console.okd.example.test"]);
}
