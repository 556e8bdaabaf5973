use crate::dialects::dns::fixtures::each_mistake;
use crate::site::dhcp::DhcpServer;
use crate::testing::Lab;

const SUBNET: &str = "subnet 10.0.0.0 netmask 255.255.255.0";
const HOST: &str = "host m0 { hardware ethernet 52:54:0:0:0:1; fixed-address 10.0.0.011; }";

fn lab(text: &str) -> Lab {
    Lab::empty().write("dhcpd.conf", text.replace("SUBNET", SUBNET).replace("HOST", HOST))
}

fn server<R>(lab: &Lab, look: impl FnOnce(&DhcpServer) -> R) -> R {
    lab.is_quiet("syntax/refused");
    lab.install(|install| look(install.site.dhcp_servers[0]))
}

#[test]
fn a_host_is_named_only_when_asked_for() {
    for (text, name) in [
        ("SUBNET { } HOST", None),
        ("SUBNET { use-host-decl-names on; } HOST", Some("m0")),
        ("use-host-decl-names on; option host-name all; SUBNET { } HOST", Some("all")),
    ] {
        let found = server(&lab(text), |server| server.reservations[0].hostname.clone().and_then(|name| name.value));
        assert_eq!(found.as_deref(), name, "{text}");
    }
}

#[test]
fn options_come_from_the_enclosing_blocks_and_then_from_the_subnet() {
    for text in [
        "option routers 10.0.0.9; SUBNET { option routers 10.0.0.8; option routers 10.0.0.1; } HOST",
        "SUBNET { option routers 10.0.0.9; } group { HOST option routers 10.0.0.1; }",
        "option routers 10.0.0.1; SUBNET { pool { option routers 10.0.0.9; range 10.0.0.50; } } HOST",
        "SUBNET { option routers 10.0.0.9; } subnet 10.1.0.0 netmask 255.255.0.0 { option routers 10.0.0.1; HOST }",
    ] {
        let router = server(&lab(text), |server| server.reservations[0].options.routers.listed()[0].value.clone());
        assert_eq!(router.unwrap().to_string(), "10.0.0.1", "{text}");
    }
}

#[test]
fn a_range_for_known_clients_only_is_no_pool() {
    let ranges = |text| server(&lab(text), |server| server.subnets[0].ranges.len());
    assert_eq!(ranges("SUBNET { range 10.0.0.2 10.0.0.20; }"), 1);
    assert_eq!(ranges("deny unknown-clients; SUBNET { range 10.0.0.2 10.0.0.20; }"), 0);
    assert_eq!(ranges("shared-network a { SUBNET { } pool { allow known-clients; range 10.0.0.2 10.0.0.20; } }"), 0);
}

#[test]
fn a_host_that_never_matches_has_a_flaw() {
    let is_flawed = |lab: Lab| server(&lab, |server| server.reservations[0].flaw.is_some());
    let good = lab("SUBNET { include \"/etc/dhcp/nodes\"; }").write("nodes", HOST);
    assert!(!is_flawed(good.clone()));
    assert!(is_flawed(good.clone().replace("nodes", "0:0:0:1", "0:0:1")));
    assert!(is_flawed(good.clone().replace("nodes", "10.0.0.011", "10.9.0.11")));
    assert!(!is_flawed(good.replace("nodes", "10.0.0.011", "10.9.0.11, 10.0.0.11")));
}

#[test]
fn what_dhcpd_refuses_is_named() {
    for (text, words) in [
        ("SUBNET { } HOST HOST", "declared twice"),
        ("SUBNET { } host a { hardware ethernet 52-54-00-00-00-01; }", "MAC"),
        ("subnet 10.0.0.1 netmask 255.255.255.0 { }", "bits set"),
        ("SUBNET { range 10.0.0.9 10.0.1.9; }", "not within"),
        ("SUBNET { range 10.0.0.2 10.0.0.9; range 10.0.0.5 10.0.0.20; }", "two ranges"),
        ("// note\nSUBNET { }", "comment"),
        ("SUBNET { option domain-name-servers 10.0.0.1 10.0.0.2; }", "comma"),
        ("SUBNET { option router 10.0.0.1; }", "routers"),
        ("SUBNET { option domain-name a.test; }", "quotes"),
        ("default-lease-time 600\nSUBNET { }", "`;` is missing"),
    ] {
        lab(text).errs("syntax/refused", &[words]);
    }
    lab("SUBNET {\n‹hosts›\noption routers <the router>;\n} host a { hardware ethernet XX:XX:XX:XX:XX:XX; }")
        .is_quiet("syntax/refused");
}

#[test]
fn a_node_s_block_must_match_and_answer_it() {
    const RULE: &str = "address/unusable-reservation";
    let with = |new: &str| Lab::bind().replace("dhcp/dhcpd.conf", "hardware ethernet 52:54:00:1e:00:31;", new);
    with("").errs(RULE, &["cp1", "no `hardware ethernet`"]);
    with("").finds_only(&[RULE]);
    with("option dhcp-client-identifier \"cp1\";").is_clean();
    with("host-identifier option agent.circuit-id \"7\";").is_clean();
    let denied = with("hardware ethernet 52:54:00:1e:00:31; deny booting;");
    denied.errs(RULE, &["cp1", "deny booting"]);
    denied.replace("dhcp/dhcpd.conf", "deny booting", "allow booting").is_clean();
    with("hardware ethernet 52:54:00:1e:00:31; if exists user-class { deny booting; }").is_clean();
}

#[test]
fn a_comment_without_its_marker_is_named_and_not_repaired() {
    for text in [
        "SUBNET { option routers 10.0.0.1; the gateway\n}",
        "SUBNET { option routers 10.0.0.1; the gateway\n range 10.0.0.5 10.0.0.9; }",
        "SUBNET { option routers 10.0.0.1 the gateway; }",
        "SUBNET { range 10.0.0.5 10.0.0.9 the pool; }",
        "SUBNET { filename \"a\" the loader; }",
    ] {
        lab(text).errs("syntax/refused", &["`the`"]);
        assert_eq!(lab(text).repaired().read("dhcpd.conf"), lab(text).read("dhcpd.conf"));
    }
    lab("authorative; not authoritative; log (info, \"a\"); % option a local; SUBNET { }").is_quiet("syntax/refused");
}

#[test]
fn values_are_written_as_dhcpd_reads_them() {
    for (typo, mended) in [
        ("default-lease-time 4h;", "default-lease-time 14400;"),
        ("max-lease-time \"600\";", "max-lease-time 600;"),
        ("use-host-decl-names yes;", "use-host-decl-names on;"),
    ] {
        let repaired = lab(&format!("{typo} SUBNET {{ }}")).repaired();
        assert!(repaired.read("dhcpd.conf").starts_with(mended), "{typo}");
        repaired.is_quiet("syntax/refused");
    }
    lab("default-lease-time -1; max-lease-time infinite; min-lease-time 0x10; SUBNET { }").is_quiet("syntax/refused");
}

#[test]
fn each_mistake_has_its_code() {
    let rows = [
        ("dhcpd/duplicate-host", "HOST host «m0|m1» { }"),
        ("dhcpd/host-bits-set", "subnet 10.0.0.«1|0» netmask 255.255.255.0 { }"),
        ("dhcpd/incomplete-hardware", "host a { hardware «|ethernet »52:54:00:00:00:01; }"),
        ("dhcpd/invalid-address", "option routers 10.0.0.1«/24|»;"),
        ("dhcpd/invalid-flag", "ping-check «yes|on»;"),
        ("dhcpd/invalid-lease-time", "max-lease-time «4h|14400»;"),
        ("dhcpd/invalid-mac", "host a { hardware ethernet 52«-|:»54:00:00:00:01; }"),
        ("dhcpd/invalid-range", "SUBNET { range 10.0.0.5«-| »10.0.0.9; }"),
        ("dhcpd/invalid-subnet", "subnet 10.0.0.0«/24| netmask 255.255.255.0» { }"),
        ("dhcpd/missing-comma", "option routers 10.0.0.1«|,» 10.0.0.2;"),
        ("dhcpd/non-ascii-word", "option routers«\u{A0}| »10.0.0.1;"),
        ("dhcpd/overlapping-ranges", "SUBNET { range 10.0.0.2 10.0.0.9; range 10.0.0.«9|10» 10.0.0.20; }"),
        ("dhcpd/range-outside-subnet", "SUBNET { range 10.0.0.9 10.0.«1|0».19; }"),
        ("dhcpd/repeated-statement", "host a { fixed-address 10.0.0.5«; fixed-address|,» 10.0.0.6; }"),
        (
            "dhcpd/repeated-statement",
            "host a { hardware ethernet 2:0:0:0:0:1; «|} host b {» hardware ethernet 2:0:0:0:0:2; }",
        ),
        ("dhcpd/trailing-comma", "option routers 10.0.0.1«,|»;"),
        ("dhcpd/unknown-keyword", "option «router|routers» 10.0.0.1;"),
        ("dhcpd/unknown-keyword", "«|# »bogus words;"),
        ("dhcpd/unquoted-text", "option domain-name «a.test|\"a.test\"»;"),
        ("dhcpd/wrong-block", "«group|host a» { fixed-address 10.0.0.5; }"),
        ("dhcpd/wrong-block", "«group|SUBNET» { range 10.0.0.5 10.0.0.9; }"),
        ("dhcpd/wrong-block", "«host a|group» { HOST }"),
        ("dhcpd/wrong-block", "«subnet 10.0.0.0 netmask 255.0.0.0|shared-network a» { SUBNET { } }"),
        ("dhcpd/wrong-comment-mark", "«//|#» a note\nSUBNET { }"),
        ("dhcpd/empty-pool", "SUBNET { pool { deny unknown-clients; «|range 10.0.0.5;» } }"),
        ("dhcpd/invalid-address", "next-server «\"10.0.0.1\"|10.0.0.1»;"),
        ("dhcpd/invalid-value", "allow «known|unknown»-clients;"),
        ("dhcpd/invalid-value", "ddns-update-style «off|none»;"),
        ("dhcpd/invalid-value", "host a { hardware «ether|ethernet» 2:0:0:0:0:1; }"),
        ("dhcpd/invalid-value", "option arch code 93 = unsigned integer 16; option arch «00:07|7»;"),
        ("dhcpd/missing-value", "option routers«| 10.0.0.1»;"),
        ("dhcpd/invalid-value", "option arch code 93 = «uint16|unsigned integer 16»;"),
        ("dhcpd/missing-value", "host «|a »{ }"),
        ("dhcpd/split-netmask", "subnet 10.0.0.0 netmask 255.255.255.«160|192» { }"),
        ("dhcpd/undeclared-name", "SUBNET { option «|interface-»mtu 9000; }"),
        (
            "dhcpd/undeclared-name",
            "«|option arch code 93 = unsigned integer 16;» SUBNET { if option arch = 00:07 { } }",
        ),
        ("dhcpd/undeclared-name", "«|option space pxe;» option pxe.menu code 9 = { ip-address, text }; SUBNET { }"),
        ("dhcpd/undeclared-name", "class \"«a|b»\" { } SUBNET { pool { allow members of \"b\"; range 10.0.0.5; } }"),
        ("dhcpd/unknown-keyword", "«ddns-update-stile|ddns-update-style» none;"),
        ("dhcpd/unquoted-text", "filename «pxelinux.0|\"pxelinux.0\"»;"),
        ("dhcpd/wrong-block", "«group|SUBNET» { pool { range 10.0.0.5; } }"),
        ("dhcpd/wrong-block", "«group { option a code 200 = text; }|option a code 200 = text;»"),
        ("blocks/stray-semicolon", "«zone|key» a { };"),
        ("blocks/stray-word", "filename \"a\"«|; #» the loader;"),
    ];
    each_mistake(lab, &rows);
}

#[test]
fn a_missing_include_is_a_gap() {
    let lacking = lab("SUBNET { include \"/etc/dhcp/nodes\"; }");
    assert!(server(&lacking, |server| server.gaps[0].reason.contains("/etc/dhcp/nodes")));
    assert!(server(&lacking.write("nodes", HOST), |server| server.gaps.is_empty()));
}

#[test]
fn a_part_of_a_configuration_may_use_what_another_declares() {
    let text = format!("{SUBNET} {{\n  if option arch = 00:07 {{ filename \"a\"; }}\n}}\n");
    Lab::empty().write("dhcpd.conf", text.clone()).errs("dhcpd/undeclared-name", &["`arch`"]);
    Lab::empty().write("dhcpd.conf", format!("include \"/etc/dhcp/boot\";\n{text}")).is_quiet("syntax/refused");
    server(&Lab::empty().write("lab.conf", text), |server| assert_eq!(server.subnets.len(), 1));
}
