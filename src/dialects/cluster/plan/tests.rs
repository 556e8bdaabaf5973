use super::KIND;
use crate::finding::Severity;
use crate::testing::{Lab, workbook};

const FILE: &str = "plan.csv";
const PLAN: &str = "\
Hostname,Role,IP Address,MAC Address,Gateway,DNS,BMC IP,BMC Password
bootstrap,Bootstrap,10.10.0.9/24,52:54:00:0a:00:09,10.10.0.1,10.10.0.2,10.99.0.9,tulip-seven
master0,Control Plane,10.10.0.10/24,52:54:00:0a:00:10,10.10.0.1,10.10.0.2,10.99.0.10,tulip-seven
master1,Control Plane,10.10.0.11/24,52:54:00:0a:00:11,10.10.0.1,10.10.0.2,10.99.0.11,tulip-seven
master2,Control Plane,10.10.0.12/24,52:54:00:0a:00:12,10.10.0.1,10.10.0.2,10.99.0.12,tulip-seven
worker0,Compute,10.10.0.20/24,52:54:00:0a:00:20,10.10.0.1,10.10.0.2,10.99.0.20,tulip-seven
worker1,Compute,10.10.0.21/24,52:54:00:0a:00:21,10.10.0.1,10.10.0.2,10.99.0.21,tulip-seven
bastion,DNS and load balancer,10.10.0.2,,,,,
api,VIP,10.10.0.2,,,,,
*.apps,VIP,10.10.0.2,,,,,
";
const NODES: [(&str, &str, u8); 6] = [
    ("bootstrap", "bootstrap", 9),
    ("master0", "master", 10),
    ("master1", "master", 11),
    ("master2", "master", 12),
    ("worker0", "worker", 20),
    ("worker1", "worker", 21),
];

fn lab() -> Lab {
    Lab::dnsmasq().write(FILE, PLAN)
}

fn alone() -> Lab {
    ["dnsmasq.conf", "cluster.hosts", "haproxy.cfg"].iter().fold(Lab::dnsmasq(), |lab, file| lab.remove(file))
}

/// A line for each node, from a pattern with `NAME`, `ROLE` and the `NN` that ends its address and its MAC.
fn lines(pattern: &str) -> String {
    let line = |(name, role, number): (&str, &str, u8)| {
        let text = pattern.replace("NAME", name).replace("ROLE", role);
        text.replace(".NN", &format!(".{number}")).replace("NN", &format!("{number:02}")) + "\n"
    };
    NODES.map(line).concat()
}

fn nodes(lab: &Lab) -> Vec<String> {
    lab.install(|install| {
        let addresses = |node: &crate::infer::Node<'_>| node.assigned.iter().map(|own| own.value).collect::<Vec<_>>();
        install.nodes.iter().map(|node| format!("{node} {} {:?}", node.role(), addresses(node))).collect()
    })
}

fn is_read(lab: &Lab) -> bool {
    lab.check().files.iter().any(|file| file.kind == KIND)
}

#[test]
fn a_plan_beside_an_install_config_gives_the_nodes_and_the_entrances() {
    let lab = alone().write(FILE, PLAN);
    lab.is_clean();
    assert_eq!(nodes(&lab), nodes(&Lab::dnsmasq()));
    lab.install(|install| {
        assert_eq!(install.nodes[1].macs[0].value.to_string(), "52:54:00:0a:00:10");
        assert!(install.names.iter().all(|name| name.stated.len() == 1 && !name.answer.is_found()));
    });
    lab.abstains("dns/missing-name", "no DNS files");
}

#[test]
fn any_reasonable_sheet_gives_the_same_nodes() {
    let other = |pattern: &str| lines(pattern).replace("10.10.0.", "10.11.0.");
    let sheets = [
        format!(
            "\u{FEFF}Lab, second draft;;\r\n;;\r\nRechner;Rolle;IP-Adresse\r\n{}",
            lines("NAME;ROLE;10.10.0.NN\r\n;;\r")
        ),
        format!("sep=;\nFQDN;IPv4\n{}", lines("NAME.LAB.example.test.;010.010.000.NN")),
        format!(
            "#\tNodeName\tiDRAC IP\tStorage IP\tNodeIP\tMAC\n{}",
            lines("1\tNAME\t10.9.0.NN\t10.8.0.NN\t10.10.0.NN\t5254.000A.00NN")
        ),
        format!(
            "Server,Type,Management IP,Machine network,Subnet\n{}",
            lines("NAME,OCP ROLE node,10.9.0.NN,10.10.0.NN,10.10.0.0/24")
        ),
        format!(
            "Host,Role,BMC,,Node,\n,,IP,MAC,IP,MAC\n{}",
            lines("NAME,ROLE,10.9.0.NN,52-54-00-0B-00-NN,10.10.0.NN,52-54-00-0A-00-NN")
        ),
        format!(
            "Host,Role,Network,Address\n{}",
            lines("NAME,ROLE,IPMI,10.9.0.NN\nNAME,ROLE,Data,10.10.0.NN\nNAME,ROLE,VLAN 7,10.7.0.NN")
        ),
        format!(
            "Host,Role,IP,Status\n{}worker2,worker,10.10.0.22,spare\nesx1,compute,10.10.0.3,\ndc1,domain controller,10.10.0.4,\n",
            lines("NAME,ROLE,10.10.0.NN,")
        ),
        format!("Cluster,Host,Role,IP\n{}{}", lines("dev,NAME,ROLE,10.10.0.1NN"), lines("lab,NAME,ROLE,10.10.0.NN")),
        format!(
            "Host,Role,IP\n{}{}",
            lines("NAME.dev.example.test,ROLE,10.10.0.1NN"),
            lines("NAME.lab.example.test,ROLE,10.10.0.NN")
        ),
        format!(
            "Host,Role,IP\n{}api,VIP,10.11.0.5\n{}api,VIP,10.10.0.2\n",
            other("NAME,ROLE,10.10.0.NN"),
            lines("NAME,ROLE,10.10.0.NN")
        ),
        format!(
            "Cluster dev\nHost,Role,IP\n{}\nCluster lab\nName,IP,Role\n{}",
            lines("NAME,ROLE,10.10.0.1NN"),
            lines("NAME,10.10.0.NN,ROLE")
        ),
        format!("Host,Role,IP\n{}\nHost,MAC\n{}", lines("NAME,ROLE,10.10.0.NN"), lines("NAME,5254000a00NN")),
    ];
    for sheet in sheets {
        assert_eq!(nodes(&alone().write(FILE, &*sheet)), nodes(&Lab::dnsmasq()), "{sheet}");
        let whole = Lab::dnsmasq().write(FILE, &*sheet);
        whole.is_clean();
        whole
            .replace("dnsmasq.conf", "master1,10.10.0.11", "master1,10.10.0.14")
            .remove("cluster.hosts")
            .warns("address/lease-mismatch", &["the plan says 10.10.0.11"]);
    }
}

#[test]
fn titles_and_captions_count_as_cells() {
    let sheet = "API VIP,10.10.0.5\nIngress VIP,10.10.0.6\n\nControl plane nodes\nName,IP\nash,10.10.0.10\nelm,10.10.0.11\n\
        oak,10.10.0.12\n\nWorkers\nName,IP\nfir,10.10.0.20\n\nprinter,10.10.0.90\n";
    let lab = alone().write(FILE, sheet);
    assert_eq!(nodes(&lab)[2..], ["oak control plane [10.10.0.12]", "fir worker [10.10.0.20]"]);
    let stated =
        lab.install(|install| Vec::from_iter(install.names.iter().map(|name| name.stated[0].value.to_string())));
    assert_eq!(stated, ["10.10.0.5", "10.10.0.5", "10.10.0.6"]);
}

#[test]
fn a_plan_among_the_documents_is_no_sample() {
    Lab::dnsmasq().write("docs/plan.csv", PLAN).install(|install| assert!(!install.plan.is_empty()));
}

#[test]
fn a_sheet_of_something_else_is_no_plan() {
    for sheet in [
        "Host,Role,IP\ndb1,master,10.10.0.50\ndb2,slave,10.10.0.51\n",
        "Name,IP Address,Owner\nprinter,10.10.0.50,Sales\nscanner,10.10.0.51,Sales\n",
        "Name,Type,Address\napi,A,10.10.0.2\n*.apps,A,10.10.0.2\nmaster0,A,10.10.0.10\nworker0,A,10.10.0.20\n",
        "Name,Role,Address\nA. N. Other,master,1.5 Mill Lane\nB. Other,worker,2.5 Mill Lane\n",
    ] {
        assert!(!is_read(&Lab::dnsmasq().write("sheet.csv", sheet)), "{sheet}");
    }
    assert!(is_read(&lab()));
}

#[test]
fn another_clusters_plan_is_not_held_against_this_one() {
    let other = PLAN.replace("10.10.0.", "10.77.0.").replace(":0a:", ":4d:");
    let beside = Lab::dnsmasq().write(FILE, &*other);
    beside.warns("address/lease-mismatch", &["no row of the plan plan.csv", "10.77.0.9"]);
    beside.finds_only(&["address/lease-mismatch"]);
    Lab::dnsmasq().write("docs/plan.csv", other).abstains("address/lease-mismatch", "no row of the plan");
    let moved = Lab::dnsmasq().write(FILE, PLAN.replace("10.10.0.", "10.77.0."));
    moved.warns("address/lease-mismatch", &["differ from the plan in their address", "10.77.0.11"]);
}

#[test]
fn names_are_compared_unless_the_plan_has_its_own() {
    for lab in [lab(), lab().drop_lines("dnsmasq.conf", "dhcp-")] {
        let renamed = lab.clone().replace(FILE, "master1,", "master7,");
        renamed.warns("address/lease-mismatch", &["the name master1, but the plan says master7"]);
        lab.replace_all(FILE, "master", "srv-10").replace_all(FILE, "worker", "srv-20").is_clean();
    }
}

#[test]
fn a_copied_row_is_an_error_even_where_dhcp_is_right() {
    for (old, new, rule) in [("0.21/", "0.20/", "address/duplicate"), ("00:21,", "00:20,", "address/duplicate-mac")] {
        lab().replace(FILE, old, new).errs(rule, &["worker0 and worker1"]);
        lab().replace(FILE, old, new).finds_only(&[rule]);
    }
}

#[test]
fn a_planned_vip_is_no_nodes_address() {
    let with = |old, new| alone().write(FILE, PLAN).replace(FILE, old, new);
    with("api,VIP,10.10.0.2", "api,VIP,10.10.0.11").errs("address/vip-in-use", &["10.10.0.11", "master1"]);
    with("apps,VIP,10.10.0.2", "apps,VIP,10.10.0.20").warns("address/vip-in-use", &["worker0"]);
    with("api,VIP,10.10.0.2", "api,VIP,10.10.0.3").is_clean();
}

#[test]
fn each_slip_is_one_finding_on_its_line() {
    for (old, new, rule) in [
        ("10.10.0.11/", "10.10.0.111/", "address/lease-mismatch"),
        ("10.10.0.11/", "10.1.0.11/", "address/lease-mismatch"),
        ("master1,Control Plane", "master1,Worker", "address/lease-mismatch"),
        ("00:11,", "00:1f,", "address/mac-mismatch"),
        ("00:11,10.10.0.1,", "00:11,10.10.0.254,", "address/lease-mismatch"),
        ("00:11,10.10.0.1,10.10.0.2", "00:11,10.10.0.1,10.10.0.3", "address/lease-mismatch"),
        ("api,VIP,10.10.0.2", "api,VIP,10.10.0.3", "dns/wrong-address"),
        ("*.apps,VIP,10.10.0.2", "*.apps,VIP,10.10.0.3", "dns/wrong-address"),
        ("balancer,10.10.0.2", "balancer,10.10.0.20", "address/duplicate"),
        ("10.10.0.11/", "10.10.0.311/", "syntax/suspect"),
        ("00:11,", "00:1g,", "syntax/suspect"),
    ] {
        let lab = lab().replace(FILE, old, new);
        lab.finds_only(&[rule]);
        let report = lab.check();
        let mut loud = report.findings.iter().filter(|finding| finding.severity > Severity::Note);
        assert!(loud.next().unwrap().labels.iter().any(|label| label.excerpt.line.contains(new)), "{new}");
        assert!(!format!("{:?}", report.findings).contains("tulip"));
    }
    lab().is_clean();
    lab()
        .replace(FILE, "10.10.0.11/24,52:54:00:0a:00:11", "TBD,52:54:00:xx:xx:xx")
        .append(FILE, "worker2,worker,TBD\n")
        .is_clean();
}

#[test]
fn without_dhcp_the_plan_gives_the_addresses_that_dns_and_the_pools_must_have() {
    let lab = lab().drop_lines("dnsmasq.conf", "dhcp-");
    lab.is_clean();
    let changed = |file, old, new| lab.clone().replace(file, old, new);
    changed(FILE, "10.10.0.11/", "10.10.0.14/").errs("address/dns-mismatch", &["master1 will have 10.10.0.14"]);
    changed(FILE, "10.10.0.21/", "10.10.0.20/").finds_only(&["address/duplicate"]);
    changed(FILE, "00:11,", "00:10,").errs("address/duplicate-mac", &["master0 and master1"]);
    changed(FILE, "00:09,", "00:21,").is_clean();
    changed("haproxy.cfg", "10.10.0.11:6443", "10.10.0.14:6443").errs("lb/unknown-member", &["master1 is 10.10.0.11"]);
    let swapped =
        changed(FILE, "Plane,10.10.0.10", "Plane,10.10.0.12").replace(FILE, "12/24,52:54:00:0a:00:12", "10/24,");
    swapped.errs("address/dns-mismatch", &["master0", "master2"]);
}

#[test]
fn a_stated_address_holds_the_balancer_and_the_vips() {
    let bound = lab().replace_all("haproxy.cfg", "bind :", "bind 10.10.0.2:");
    bound.is_clean();
    let record = bound.clone().replace("cluster.hosts", "10.10.0.2   api-int", "10.10.0.3 api-int");
    record.errs("dns/wrong-address", &["10.10.0.3, and should lead to 10.10.0.2"]);
    record.finds_only(&["dns/wrong-address"]);
    let without_dns = bound.remove("dnsmasq.conf").remove("cluster.hosts");
    without_dns.is_clean();
    without_dns.replace("haproxy.cfg", "10.10.0.2:443", "10.10.0.3:443").errs("lb/address-not-held", &["443"]);

    let platform = "baremetal: {apiVIPs: [10.10.0.5], ingressVIPs: [10.10.0.6]}";
    let with_vips = alone().write(FILE, PLAN.replace("api,VIP,10.10.0.2", "api,VIP,10.10.0.5")).replace(
        "install-config.yaml",
        "none: {}",
        platform,
    );
    with_vips.warns("dns/wrong-address", &["*.apps", "10.10.0.6, and should lead to 10.10.0.2"]);
    with_vips.replace(FILE, "apps,VIP,10.10.0.2", "apps,VIP,10.10.0.6").abstains("dns/wrong-address", "no DNS");
}

#[test]
fn boot_arguments_are_held_to_the_plan() {
    let rows = [("cp1", 11), ("cp2", 12), ("cp3", 13)]
        .map(|(name, n)| format!("{name},master,10.40.0.{n}/24,5254002800{n}\n"));
    let lab = Lab::example("upi-static").write(FILE, format!("Host,Role,IP,MAC\n{}", rows.concat()));
    lab.is_clean();
    lab.clone().replace(FILE, "12/24", "12/25").warns("address/lease-mismatch", &["cp2 has the prefix length 24"]);
    lab.replace(FILE, "280012", "280099").warns("address/mac-mismatch", &["cp2"]);
}

#[test]
fn an_ambiguous_sheet_names_its_columns() {
    let with = |second| {
        Lab::dnsmasq().write(FILE, format!("Host,Role,IP 1,{second}\n{}", lines("NAME,ROLE,10.10.0.NN,10.9.0.NN")))
    };
    with("IP 2").warns("syntax/unread", &["`IP 1` and `IP 2`"]);
    with("IP 2").finds_only(&["syntax/unread"]);
    with("Backup IP").is_clean();
}

#[test]
fn a_sheet_that_breaks_off_says_so() {
    let cut = &PLAN[..PLAN.find("1/24,52:54:00:0a:00:21").unwrap()];
    Lab::dnsmasq().write(FILE, cut).finds_only(&["syntax/unread"]);
    lab().replace(FILE, "worker1,", "worker1,\"").finds_only(&["syntax/unreadable"]);
    Lab::dnsmasq().write(FILE, PLAN.trim_end()).is_clean();
}

#[test]
fn a_workbook_is_read_like_its_sheets() {
    let merged = PLAN.replace("master1,Control Plane", "ash,").replace("master2,Control Plane", "elm,");
    let sheets =
        [("Cover", "Address plan\n", ""), ("Nodes", &*merged, r#"<mergeCells><mergeCell ref="B3:B5"/></mergeCells>"#)];
    let found = nodes(&alone().write("plan.xlsx", workbook::of(&sheets)));
    assert_eq!(found[2..4], ["ash control plane [10.10.0.11]", "elm control plane [10.10.0.12]"]);
    let slipped = PLAN.replace("10.10.0.11/", "10.10.0.14/");
    let book = workbook::of(&[("Cover", "Address plan\n", ""), ("Nodes", &slipped, "")]);
    Lab::dnsmasq().write("plan.xlsx", book).warns("address/lease-mismatch", &["(sheet `Nodes`, cell C4)"]);
    Lab::dnsmasq().write(FILE, slipped).warns("address/lease-mismatch", &["(cell C4)"]);
}

#[test]
fn a_bad_workbook_is_one_error_if_it_is_named_like_a_plan() {
    let with_cell = |place: &str| {
        workbook::with_xml(&[(
            "Nodes",
            format!(r#"<worksheet><sheetData><row><c r="{place}"><v>1</v></c></row></sheetData></worksheet>"#),
        )])
    };
    let whole = workbook::of(&[("Nodes", PLAN, "")]);
    let entities = workbook::with_xml(&[("Nodes", r#"<!DOCTYPE a [<!ENTITY b "c">]><worksheet/>"#.to_owned())]);
    for (bytes, rule, words) in [
        (with_cell("XFD1048576"), "syntax/over-limit", "XFD1048576"),
        (with_cell("XFD1"), "syntax/over-limit", "1000 columns"),
        (workbook::with_xml(&[("Nodes", " ".repeat(33 << 20))]), "syntax/over-limit", "32 MiB"),
        (whole[..whole.len() / 2].to_vec(), "syntax/unreadable", "its end is missing"),
        (entities, "syntax/unreadable", "entities"),
    ] {
        let lab = Lab::dnsmasq().write("plan.xlsx", bytes.clone());
        lab.errs(rule, &[words]);
        Lab::dnsmasq().write("budget.xlsx", bytes).is_clean();
    }
    Lab::dnsmasq().write("plan.xlsx", whole).write("~$plan.xlsx", "\0").is_clean();
    Lab::dnsmasq().write("plan.xls", b"\xD0\xCF\x11\xE0\0\0".to_vec()).warns("syntax/unread", &["format"]);
}

#[test]
fn damage_to_a_workbook_causes_no_panic() {
    let (whole, mut random) = (workbook::of(&[("Nodes", PLAN, "")]), fastrand::Rng::with_seed(16));
    let sheet = workbook::sheet_xml(PLAN, r#"<mergeCells><mergeCell ref="B3:B5"/></mergeCells>"#);
    let mut read = 0;
    for _ in 0..40 {
        let (mut packed, mut xml) = (whole.clone(), sheet.clone());
        packed[random.usize(..whole.len())] = random.u8(..);
        let at = random.usize(..xml.len());
        xml.replace_range(at..=at, random.choice(["", "9", "99999999999", "ZZZZZZZZ", "<", "\"", "&x;"]).unwrap());
        for bytes in [packed, workbook::with_xml(&[("Nodes", xml)])] {
            read += usize::from(is_read(&alone().write("plan.xlsx", bytes)));
        }
    }
    assert!(read > 60, "{read}");
}
