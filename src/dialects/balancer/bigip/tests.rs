use regex::Regex;

use crate::dialects::balancer::planted::Appliance;
use crate::finding::Severity;
use crate::testing::Lab;

const AUTOMAP: &str = "    source-address-translation {\n        type automap\n    }\n";

fn saved() -> Appliance {
    Appliance { path: "bigip.conf", text: include_str!("../../../../tests/fixtures/appliances/bigip.conf").to_owned() }
}

fn as3() -> Appliance {
    Appliance { path: "f5.json", text: include_str!("../../../../tests/fixtures/appliances/as3.json").to_owned() }
}

fn rewritten(text: &str, changes: &[(&str, &str)]) -> String {
    let change =
        |text: String, &(old, new): &(&str, &str)| Regex::new(old).unwrap().replace_all(&text, new).into_owned();
    changes.iter().fold(text.to_owned(), change)
}

/// As `tmsh list` shows it in a saved session: with relative names, named ports, a route domain, status and a pager.
fn listed() -> Appliance {
    let changes = [
        ("#TMSH.*\n", "ops@(lb1)(cfg-sync In Sync)(Active)(/Works)(tmos)# list ltm\nDisplay all 12 items? (y/n) y"),
        (r"/Common/(tcp|https?|clientssl)\b", "/Builtin/$1"),
        ("/Common/", ""),
        ("/Builtin/", "/Common/"),
        (r"(10\.10\.0\.\d+)", "$1%7"),
        (":6443", ":sun-sr-https"),
        (":443", ":https"),
        (":80", ":http"),
        ("( {12}address .*\n)", "            session monitor-enabled\n            state down\n$1"),
        (
            "(    ip-protocol)",
            "\x1b[7m---(less 40%)---\x1b[m\r\x1b[K    description disabled\n    enabled\n    rules none\n$1",
        ),
    ];
    Appliance { path: "from-network-team.txt", text: rewritten(&saved().text, &changes) + "(END)\n" }
}

fn on_one_line() -> Appliance {
    Appliance {
        text: rewritten(&listed().text, &[("(?s)ltm rule.*?\n}\n}\n", ""), ("\n( +|\x1b|(}))", " $2"), (r"\[7m", "")]),
        ..listed()
    }
}

fn commands() -> Appliance {
    let changes = [
        ("#TMSH.*\n", "#!/bin/bash"),
        ("(?s)ltm rule.*?\n}\n}\n", ""),
        ("/Common/", ""),
        (r"(?m)^(ltm .*) \{$", "tmsh create $1"),
        ("\n}", ""),
        (r"(members|profiles) \{", "$1 add {"),
        ("\n ", " \\\n "),
    ];
    Appliance { path: "balancer.sh", text: rewritten(&saved().text, &changes) }
}

#[test]
fn every_spelling_of_a_correct_device_is_clean_and_read_to_the_end() {
    let declaration: serde_json::Value = serde_json::from_str(&as3().text).unwrap();
    let bare = declaration["declaration"].to_string();
    let own = declaration["declaration"]["works"]["lab"]
        .to_string()
        .replace(r#"{"use":"/Common/Shared/front"}"#, "\"10.10.0.2\"");
    let others = [
        Appliance { path: "adc.json", text: bare },
        Appliance { path: "app.json", text: format!(r#"{{"schemaVersion": "3.50.0", "lab": {own}}}"#) },
        Appliance { path: "app.yaml", text: format!("schemaVersion: 3.50.0\nlab: {own}\n") },
        Appliance { text: format!("\u{FEFF}{}", saved().text.replace('\n', "\r\n")), ..saved() },
    ];
    for device in [saved(), listed(), on_one_line(), commands(), as3()].into_iter().chain(others) {
        let lab = device.lab();
        lab.is_clean();
        lab.install(|install| {
            let members: Vec<_> = install.services.iter().map(|service| service.memberships.len()).collect();
            assert_eq!(members, [4, 4, 2, 2], "{}", device.text);
        });
        lab.is_quiet("lb/no-readiness-check");
    }
}

#[test]
fn the_usual_faults_are_caught_on_their_lines_in_each_spelling() {
    for device in [saved(), listed(), on_one_line(), commands()] {
        let (master, api) =
            if device.path == listed().path { ("master1:sun", ":sun-sr-https") } else { ("master1:6443", ":6443") };
        let tcp = if device.text.contains("/Common/tcp {") { "/Common/tcp {" } else { "tcp {" };
        device.catches(&[
            ["mcs_vs", "22623", "22632", "lb/port-not-bound"],
            ["mcs_vs", "ip-protocol", "disabled ip-protocol", "lb/port-not-bound"],
            ["mcs_vs", "10.10.0.2", "10.10.0.3", "lb/address-not-held"],
            ["mcs_vs", "mcs_pool", "msc_pool", "bigip/undefined-pool"],
            ["mcs_vs", "mcs_pool", "api_pool", "lb/wrong-port"],
            ["mcs_vs", "address enabled", "address disabled", "bigip/no-address-translation"],
            ["mcs_vs", "type automap", "type none", "bigip/no-snat"],
            ["mcs_vs", "ip-protocol", "source 10.99.0.0/16 ip-protocol", "lb/refuses-nodes"],
            ["api_vs", tcp, "house { context clientside } tcp {", "lb/tls-not-passed"],
            ["api_vs", tcp, "serverssl { context serverside } tcp {", "lb/tls-not-passed"],
            ["api_vs", tcp, "other { context clientside } tcp {", "bigip/unknown-profile"],
            ["https_vs", tcp, "http { } tcp {", "lb/http-mode"],
            ["mcs_pool", "address 10.10.0.9", "state user-down address 10.10.0.9", "lb/missing-member"],
            [master, "address", "session user-disabled address", "lb/missing-member"],
            ["ltm node", "address", "session user-disabled address", "lb/missing-member"],
            ["ltm node", "10.10.0.12", "10.10.0.112", "bigip/two-addresses"],
            [master, api, ":https", "lb/wrong-port"],
            [master, "10.10.0.11", "10.10.0.111", "lb/unknown-member"],
            [master, "10.10.0.11", "10.10.0.311", "bigip/invalid-address"],
            ["http_pool", "tcp", "https", "lb/failing-check"],
            ["ltm monitor", "/readyz", "/", "lb/failing-check"],
            ["ltm monitor", "200 OK", "204", "lb/failing-check"],
            ["ltm monitor", "*:*", "*:6433", "lb/failing-check"],
            ["timeout 16", "monitor https", "monitor http", "lb/failing-check"],
        ]);
    }
}

#[test]
fn the_usual_faults_of_a_declaration_are_caught_on_their_lines() {
    let port = "\"virtualPort\"";
    as3().catches(&[
        ["mcs_vs", "22623", "22632", "lb/port-not-bound"],
        ["mcs_vs", port, "\"enable\": false, \"virtualPort\"", "lb/port-not-bound"],
        ["mcs_vs", "10.10.0.2", "10.10.0.3", "lb/address-not-held"],
        ["mcs_vs", "mcs_pool", "other", "bigip/undefined-pool"],
        ["mcs_vs", port, "\"snat\": \"none\", \"virtualPort\"", "bigip/no-snat"],
        ["mcs_vs", port, "\"translateServerAddress\": false, \"virtualPort\"", "bigip/no-address-translation"],
        ["api_vs", port, "\"serverTLS\": \"own\", \"virtualPort\"", "lb/tls-not-passed"],
        ["api_vs", port, "\"clientTLS\": \"own\", \"virtualPort\"", "lb/tls-not-passed"],
        ["api_vs", "Service_TCP", "Service_HTTP", "lb/http-mode"],
        ["https_vs", "Service_TCP", "Service_HTTPS", "lb/bound-twice"],
        ["\"mcs_pool\": {", "\"servers\"", "\"adminState\": \"offline\", \"servers\"", "lb/missing-member"],
        ["\"mcs_pool\": {", "\"servers\"", "\"enable\": false, \"servers\"", "lb/missing-member"],
        ["\"mcs_pool\": {", "22623", "6443", "lb/wrong-port"],
        ["\"mcs_pool\": {", "10.10.0.11", "10.10.0.111", "lb/unknown-member"],
        ["api_pool", "\"ready\"", "\"redy\"", "bigip/undefined-monitor"],
        ["\"Monitor\"", "https", "http", "lb/failing-check"],
        ["\"Monitor\"", "/readyz", "/", "lb/failing-check"],
    ]);
}

#[test]
fn repairs_are_in_the_users_language() {
    let lab = saved()
        .with("mcs_pool", "        /Common/master1:22623 {\n            address 10.10.0.11\n        }\n", "")
        .lab();
    let help = |lab: &Lab| {
        let loud = lab.check().findings.into_iter().find(|finding| finding.severity > Severity::Note);
        loud.unwrap().help.unwrap()
    };
    assert!(help(&lab).ends_with("tmsh modify ltm pool /Common/mcs_pool members add { 10.10.0.11:22623 }"));
    let lab = saved().with("mcs_pool", "master1:22623", "master1:443").lab();
    assert!(help(&lab).ends_with("members delete { /Common/master1:443 } members add { /Common/master1:22623 }"));
    lab.is_only_advised("lb/wrong-port");
    let lab = as3().with("\"mcs_pool\": {", " \"10.10.0.11\",", "").lab();
    assert!(help(&lab).ends_with(r#"{ "servicePort": 22623, "serverAddresses": ["10.10.0.11"] }"#));
    as3().with("\"mcs_pool\": {", "22623", "22632").lab().repaired().is_clean();
}

#[test]
fn what_does_no_harm_gets_no_finding() {
    let bare = saved().with("mcs_vs", AUTOMAP, "");
    bare.lab().warns("bigip/no-snat", &["tmsh modify ltm virtual /Common/mcs_vs source-address-translation"]);
    let plain_monitor = saved().with("mcs_pool", "/Common/tcp", "/Common/http");
    let harmless = [
        bare.with(
            "",
            "ltm rule",
            "ltm snat all {\n    automap\n    origins {\n        10.10.0.0/24 { }\n    }\n}\nltm rule",
        ),
        saved().with("/http_vs", AUTOMAP, ""),
        saved().with(
            "api_vs",
            "/Common/tcp { }",
            "/Common/tcp-lan-optimized { context clientside } wan { context serverside }",
        ),
        saved().with("mcs_vs", "port enabled", "port disabled").with("mcs_pool", "master1:22623", "master1:any"),
        saved().with("mcs_vs", "ip-protocol", "rules { /Common/audit } ip-protocol"),
        saved().with("mcs_vs", ":22623", ":any"),
        saved().with("api_pool", "/Common/ready", "/Common/gateway_icmp and /Common/ready"),
        saved().with("/http_pool", "/Common/tcp", "min 1 of { /Common/https /Common/tcp }"),
        saved().with("api_pool", "address 10.10.0.11", "fqdn { name master1.lab.example.test }"),
        saved().with("mcs_vs", "10.10.0.2:", "front:").with(
            "",
            "virtual-address /Common/10.10.0.2",
            "virtual-address /Common/front",
        ),
        plain_monitor,
    ];
    for device in harmless {
        device.lab().is_clean();
        device.lab().is_quiet("lb/missing-member");
    }
}

#[test]
fn criteria_and_ipv6_give_addresses_and_ports() {
    let criteria = "ltm traffic-matching-criteria m {\n destination-address-inline 10.10.0.2\n destination-port-list p\n}\n\
        net port-list p {\n ports {\n  22623 { }\n }\n}\nltm rule";
    let device = saved().with("mcs_vs", "destination /Common/10.10.0.2:22623", "traffic-matching-criteria m");
    let device = device.with("", "ltm rule", criteria);
    device.lab().is_clean();
    device.catches(&[["port-list p {", "22623", "22632", "lb/port-not-bound"]]);
    saved().with("mcs_vs", "10.10.0.2:22623", "fd00::2%3.22632").lab().errs("lb/port-not-bound", &["22632"]);
}

#[test]
fn what_the_file_does_not_show_is_a_gap() {
    let steered = saved().with("", "log local0.", "pool").with("mcs_vs", "pool /Common/mcs_pool", "rules { audit }");
    let elsewhere = saved().with("mcs_vs", "/Common/mcs_pool", "/Other/mcs_pool");
    let by_policy = as3().with("mcs_vs", "\"pool\"", "\"policyEndpoint\"");
    for device in [steered, elsewhere, by_policy] {
        device.lab().is_clean();
        device.lab().abstains("lb/no-pool", "where port 22623 leads");
    }
    listed().with("mcs_vs", "mcs_pool", "unlisted").lab().warns("bigip/undefined-pool", &["unlisted"]);
}

#[test]
fn commands_change_what_came_before() {
    let then = |command: &str| Appliance { text: format!("{}{command}\n", commands().text), ..commands() }.lab();
    then("tmsh modify ltm pool mcs_pool members delete { bootstrap:22623 }").errs("lb/missing-member", &["bootstrap"]);
    then("modify ltm pool api_pool members modify { bootstrap:6443 { state user-down } }")
        .errs("lb/missing-member", &[]);
    then("tmsh delete /ltm virtual mcs_vs").errs("lb/port-not-bound", &["22623"]);
    then("tmsh modify ltm virtual api_vs disabled\ntmsh modify ltm virtual api_vs enabled").is_clean();
}

#[test]
fn pools_may_be_listed_in_a_file_of_their_own() {
    let faulty = listed().with("mcs_pool", "master1:22623", "master1:443");
    let (pools, virtuals) = faulty.text.split_at(faulty.text.find("ltm virtual").unwrap());
    let virtuals = format!("{}\n{virtuals}", pools.lines().next().unwrap());
    faulty.lab().write(faulty.path, virtuals).write("pools.txt", pools).finds_only(&["lb/wrong-port"]);
}

/// Another cluster, with a fault of every kind.
fn neighbour(address: &str) -> String {
    let changes = [
        (r"10\.10\.0\.2\b", address),
        (r"10\.10\.0\.", "10.77.0."),
        ("Common", "Dev"),
        ("automap", "none"),
        ("master1:6443", "x:1"),
    ];
    rewritten(&saved().text, &changes)
}

#[test]
fn other_clusters_on_the_device_are_left_alone() {
    for address in ["10.88.0.2", "10.10.0.2%9"] {
        let device = Appliance { text: neighbour(address) + &saved().text, ..saved() };
        device.lab().is_clean();
        device.lab().remove("dnsmasq.conf").remove("cluster.hosts").is_clean();
        let lacking = device.with("/Common/mcs_vs", "22623", "22632").lab();
        lacking.finds_only(&["lb/port-not-bound"]);
        lacking.remove("dnsmasq.conf").remove("cluster.hosts").finds_only(&["lb/port-not-bound"]);
    }
    let foreign = Lab::dnsmasq().write("bigip.conf", neighbour("10.88.0.2"));
    foreign.is_clean();
    foreign.remove("haproxy.cfg").abstains("lb/port-not-bound", "nothing on the load balancer");
    Lab::empty()
        .write("bigip.conf", saved().with("api_pool", "master1:6443", "master1:443").text)
        .finds_only(&["lb/wrong-port"]);
}

#[test]
fn an_export_that_is_cut_off_gets_one_error() {
    for (device, end) in
        [(saved(), "worker1:443"), (saved(), "log local0"), (listed(), "type automap"), (as3(), "worker")]
    {
        let cut = &device.text[..device.text.find(end).unwrap_or(device.text.len() / 2)];
        let report = device.lab().write(device.path, cut).check();
        assert_eq!(report.findings.iter().filter(|finding| finding.rule.starts_with("syntax/")).count(), 1, "{end}");
    }
    saved().with("api_pool", "\n}\n", "\n").lab().errs("bigip/cut-off", &["ltm pool /Common/api_pool"]);
    let deep = format!("ltm pool a {}", "{ a ".repeat(10_000));
    Lab::empty().write("bigip.conf", deep).errs("file/over-limit", &["nested"]);
}

#[test]
fn no_secret_is_quoted() {
    let login = "GET / HTTP/1.0\\r\\nAuthorization: Basic canary";
    let listed = on_one_line().with("", "send \"GET /readyz HTTP/1.0", &format!("password canary send \"{login}"));
    let declared = as3().with("", "GET /readyz HTTP/1.0", login);
    for device in [listed, Appliance { text: declared.text.replace('\n', ""), ..declared }] {
        device.lab().errs("lb/failing-check", &[]);
        assert!(!serde_json::to_string(&device.lab().check()).unwrap().contains("canary"));
    }
}

#[test]
fn ports_whose_addresses_are_all_left_for_later_still_belong_together() {
    let device = Appliance { text: rewritten(&as3().text, &[(r"10\.10\.0\.(\d+)", "<address-$1>")]), ..as3() };
    device.lab().remove("dnsmasq.conf").remove("cluster.hosts").is_quiet("lb/port-not-bound");
    device.lab().is_quiet("lb/port-not-bound");
}

#[test]
fn without_dns_an_ingress_is_known_by_its_ports_and_its_network() {
    let service = |(name, address, port, members): (&str, u8, u16, &[u8])| {
        let members: Vec<String> = members.iter().map(|last| format!("10.10.0.{last}")).collect();
        format!(
            r#""{name}": {{"class": "Service_L4", "virtualAddresses": ["10.10.0.{address}"], "virtualPort": {port},
              "pool": "{name}p"}}, "{name}p": {{"class": "Pool", "monitors": ["tcp"],
              "members": [{{"servicePort": {port}, "serverAddresses": {members:?}}}]}}"#
        )
    };
    let (first, last) = (&[9, 10, 11, 12][..], &[20, 21][..]);
    let services = [("a", 5, 6443, first), ("b", 5, 22623, first), ("c", 6, 443, last), ("d", 6, 80, last)];
    let services = services.map(service).join(",");
    let text =
        format!(r#"{{"class": "ADC", "t": {{"class": "Tenant", "x": {{"class": "Application", {services}}}}}}}"#);
    let lab = Appliance { text, ..as3() }.lab().remove("dnsmasq.conf").remove("cluster.hosts");
    lab.is_quiet("lb/port-not-bound");
    lab.replace_all(as3().path, "10.10.0.2", "10.77.0.2").warns("lb/port-not-bound", &["443"]);
}
