use crate::testing::Lab;

/// Each node as `name:role`, in order.
fn roles(lab: &Lab) -> String {
    lab.install(|install| {
        install.nodes.iter().map(|node| format!("{node}:{}", node.role())).collect::<Vec<_>>().join(", ")
    })
}

fn renamed(lab: Lab, names: &[(&str, &str)]) -> Lab {
    let files = ["haproxy.cfg", "dnsmasq.conf", "cluster.hosts"];
    names.iter().fold(lab, |lab, (old, new)| files.iter().fold(lab, |lab, file| lab.replace_all(file, old, new)))
}

const USUAL: &str = "bootstrap:bootstrap, master0:control plane, master1:control plane, master2:control plane, \
                     worker0:worker, worker1:worker";

#[test]
fn each_kind_of_file_alone_shows_the_same_nodes() {
    assert_eq!(roles(&Lab::dnsmasq()), USUAL);
    assert_eq!(roles(&Lab::dnsmasq().remove("haproxy.cfg")), USUAL);
    assert_eq!(roles(&Lab::dnsmasq().remove("dnsmasq.conf").remove("cluster.hosts")), USUAL);
}

#[test]
fn nodes_that_share_a_first_label_go_by_their_whole_names() {
    let lab = Lab::dnsmasq().drop_lines("dnsmasq.conf", "dhcp-host");
    let named = roles(&lab.replace_all("cluster.hosts", " worker", " ocp.worker"));
    assert!(named.contains("master2:control plane, ocp.worker0.lab.example.test:worker, ocp.worker1."), "{named}");
}

#[test]
fn a_vm_without_an_address_is_the_node_that_its_name_ends_in() {
    let with = |lab: Lab, name: &str, id: u8| {
        let config = format!("name: {name}\ncores: 4\nmemory: 16384\nnet0: virtio=7A:00:00:00:00:0{id},bridge=vmbr0\n");
        lab.write(&format!("qemu-server/10{id}.conf"), config)
    };
    let has_mac =
        |lab: &Lab| lab.install(|install| install.nodes.iter().any(|it| it.name == "master0" && !it.macs.is_empty()));
    let one = with(Lab::dnsmasq().drop_lines("dnsmasq.conf", "dhcp-host"), "dev-okd-master0", 1);
    assert!(has_mac(&one));
    let menu = "default 1\nlabel 1\n kernel k\n append ip=dhcp coreos.inst.ignition_url=http://10.10.0.2/master.ign\n";
    assert_eq!(roles(&one.clone().write("pxelinux.cfg/01-7a-00-00-00-00-01", menu)), USUAL);
    assert!(!has_mac(&with(one, "test-okd-master0", 2)));
}

#[test]
fn roles_follow_from_the_pools_when_names_say_nothing() {
    let pets = [
        ("bootstrap", "ant"),
        ("master0", "bee"),
        ("master1", "cat"),
        ("master2", "dog"),
        ("worker0", "eel"),
        ("worker1", "fox"),
    ];
    let lab = renamed(Lab::dnsmasq(), &pets);
    assert_eq!(
        roles(&lab),
        "ant:bootstrap, bee:control plane, cat:control plane, dog:control plane, eel:worker, fox:worker"
    );
    assert!(
        roles(&lab.replace_all("haproxy.cfg", "    server ant", "    # server ant")).starts_with("ant:bootstrap, bee")
    );
}

#[test]
fn labels_are_free_text() {
    let lab = Lab::dnsmasq().replace_all("haproxy.cfg", "server master0", "server s1").replace_all(
        "haproxy.cfg",
        "server worker0",
        "server s1",
    );
    assert_eq!(roles(&lab), USUAL);
}

#[test]
fn a_mistake_in_one_file_invents_no_node() {
    for (file, old, new) in [
        ("haproxy.cfg", "10.10.0.11:6443", "10.10.0.111:6443"),
        ("dnsmasq.conf", "master1,10.10.0.11", "master1,10.10.0.111"),
        ("cluster.hosts", "10.10.0.11 ", "10.10.0.111 "),
        ("dnsmasq.conf", "0a:00:11", "0a:00:10"),
        ("haproxy.cfg", "\nlisten machine-config", "    server worker0 10.10.0.20:6443\nlisten machine-config"),
    ] {
        let found = roles(&Lab::dnsmasq().replace(file, old, new));
        assert!(found.len() == USUAL.len() && USUAL.split(", ").all(|node| found.contains(node)), "{new}: {found}");
    }
}

#[test]
fn spare_records_and_other_clusters_are_not_nodes() {
    let others =
        "10.10.0.13 master3.lab.example.test\n10.10.0.50 api.two.example.test\n10.10.0.51 worker7.two.example.test\n";
    assert_eq!(roles(&Lab::dnsmasq().append("cluster.hosts", others)), USUAL);
}

#[test]
fn a_single_node_is_found_by_its_api_record() {
    assert!(roles(&Lab::example("single-node")).ends_with(":control plane"));
}

#[test]
fn a_short_name_does_not_take_a_neighbours_record() {
    let lab =
        Lab::dnsmasq().replace("dnsmasq.conf", "worker1,10.10.0.21", "worker1").drop_lines("haproxy.cfg", "worker1");
    let lab = lab.replace("cluster.hosts", "10.10.0.21  worker1.lab.", "10.20.0.21  worker1.two.");
    lab.install(|install| {
        assert!(install.node_at([10, 20, 0, 21].into()).is_none_or(|node| node.reservation.is_none()))
    });
}

#[test]
fn a_reservation_for_each_family_is_one_node() {
    let lab = Lab::dnsmasq().append("dnsmasq.conf", "dhcp-host=52:54:00:0a:00:10,master0,[fd00:10::10]\n");
    assert_eq!(roles(&lab), USUAL);
    lab.is_quiet("address/duplicate-mac");
    lab.is_quiet("dns/duplicate-hostname");
}

#[test]
fn placeholders_in_two_pools_are_the_same_nodes() {
    let blank = |lab: Lab, n| lab.replace_all("haproxy.cfg", &format!("master{n} 10.10.0.1{n}"), "<name> <address>");
    let lab = (0..3).fold(Lab::dnsmasq().remove("dnsmasq.conf").remove("cluster.hosts"), blank);
    assert_eq!(roles(&lab).matches("control plane").count(), 3);
    let printers = (100..200).map(|n| format!("dhcp-host=52:54:00:0b:00:{n:02x},10.10.0.{n}\n")).collect::<String>();
    assert_eq!(roles(&lab.write("dnsmasq.conf", printers)).matches("control plane").count(), 3);
}

#[test]
fn two_menus_may_give_one_node_its_short_and_its_long_name() {
    let menu = |name| {
        format!(
            "LABEL a\n  KERNEL kernel\n  APPEND coreos.inst.ignition_url=http://10.10.0.2:8080/master.ign \
             ip=10.10.0.10::10.10.0.1:255.255.255.0:{name}:ens3:none\n"
        )
    };
    let lab = Lab::dnsmasq().write("isolinux.cfg", menu("master0"));
    assert_eq!(roles(&lab.write("pxelinux.cfg/default", menu("master0.lab.example.test"))), USUAL);
}

#[test]
fn a_folder_named_like_a_node_is_not_one() {
    let lab = Lab::empty().write("install-config.yaml", Lab::dnsmasq().read("install-config.yaml"));
    assert_eq!(roles(&lab.write("master0-root/etc/resolv.conf", "nameserver 10.10.0.2\n")), "");
}

#[test]
fn the_balancers_own_address_makes_no_node_of_it() {
    let lab = Lab::dnsmasq().append("cluster.hosts", "10.10.0.2 gate.lab.example.test\n");
    let member = lab.clone().replace("haproxy.cfg", "10.10.0.11:6443", "10.10.0.2:6443");
    member.finds_only(&["lb/unknown-member"]);
    lab.replace("dnsmasq.conf", "master1,10.10.0.11", "master1,10.10.0.2").errs("address/dns-mismatch", &["master1"]);
}

#[test]
fn a_mistyped_member_does_not_overrule_a_boot_entry() {
    let pool = |port: u16, hosts: &[u8]| {
        let members: String = hosts
            .iter()
            .enumerate()
            .map(|(n, host)| format!("  server p{port}n{n} 10.40.0.{host}:{port} check\n"))
            .collect();
        format!("listen p{port}\n  bind :{port}\n{members}")
    };
    let pools = [
        pool(6443, &[10, 111, 12, 13]),
        pool(22623, &[10, 11, 12, 13]),
        pool(443, &[11, 21, 22]),
        pool(80, &[11, 21, 22]),
    ];
    let lab = Lab::example("upi-static")
        .release("4.18")
        .write("haproxy.cfg", format!("defaults\n  mode tcp\n{}", pools.concat()));
    lab.is_quiet("boot/wrong-role");
    lab.is_quiet("address/replica-count");
    lab.warns("lb/unknown-member", &["10.40.0.111", "cp1"]);
}

#[test]
fn a_balancer_that_is_named_after_a_role_is_no_node() {
    let with =
        |address: &str| roles(&Lab::bind().append("named/acme.test.zone", &format!("workers.prod A {address}\n")));
    assert_eq!(with("10.30.0.4"), roles(&Lab::bind()));
    assert!(with("10.30.0.99").contains("workers:worker"));
}
