use crate::dialects::dns::fixtures::each_mistake;
use crate::network::resolve::{self, Outcome, Resolver};
use crate::site::dhcp::{Offer, Reservation};
use crate::site::dns::{Provenance, RecordType};
use crate::site::{FlawKind, Name, Site};
use crate::testing::Lab;

fn conf(text: &str) -> Lab {
    Lab::empty().write("dnsmasq.conf", text)
}

fn site<R>(lab: &Lab, look: impl FnOnce(&Site<'_>) -> R) -> R {
    lab.install(|install| look(&install.site))
}

fn ask(lab: &Lab, name: &str, record_type: RecordType) -> String {
    let name = name.parse().map_or_else(|_| Name::new(name), Name::reverse);
    site(lab, |site| match Resolver::of(site).lookup(&name, record_type).outcome {
        Outcome::Found(records) if records[0].provenance == Provenance::Leased => format!("leased {}", records[0].data),
        Outcome::Found(records) => records.iter().map(|it| it.data.to_string()).collect::<Vec<_>>().join(" "),
        Outcome::Absent(_) => "absent".to_owned(),
        Outcome::Forwarded(_) => "forwarded".to_owned(),
        Outcome::Hidden(_) => "hidden".to_owned(),
        Outcome::NoServer => "no server".to_owned(),
    })
}

fn address(lab: &Lab, name: &str) -> String {
    ask(lab, name, RecordType::A)
}

fn meant(lab: &Lab) -> Vec<String> {
    site(lab, |site| site.records().filter_map(|record| Some(record.typo.as_ref()?.meant.to_string())).collect())
}

fn reservation<R>(lines: &str, look: impl FnOnce(&Reservation) -> R) -> R {
    let lab = conf(&format!("dhcp-range=set:lan,10.0.0.100,10.0.0.200,255.255.255.0\n{lines}\n"));
    site(&lab, |site| look(site.reservations().last().unwrap()))
}

#[test]
fn the_hosts_file_beside_it_is_served_unless_switched_off() {
    let lab = conf("domain=x.test\nexpand-hosts\n").write("hosts.txt", "10.0.0.2 api lb\n");
    assert_eq!(address(&lab, "lb.x.test"), "10.0.0.2");
    assert_eq!(ask(&lab, "10.0.0.2", RecordType::Ptr), "api.x.test");
    let lab = lab.append("dnsmasq.conf", "no-hosts\n");
    assert_eq!(address(&lab, "lb.x.test"), "forwarded");
    assert_eq!(site(&lab, |site| site.private_hosts.len()), 1);
}

#[test]
fn an_ipv6_address_is_found_beside_the_other_however_it_is_given() {
    for lines in [
        "host-record=api.x.test,10.0.0.2,fd00::2",
        "address=/x.test/10.0.0.2\naddress=/x.test/fd00::2",
        "host-record=lb.x.test,10.0.0.2,fd00::2\ncname=api.x.test,lb.x.test",
    ] {
        let found = site(&conf(&format!("{lines}\n")), |site| {
            let answer = Resolver::of(site).addresses(&Name::new("api.x.test"));
            Vec::from_iter(answer.addresses().map(|address| address.value.to_string()))
        });
        assert_eq!(found, ["10.0.0.2", "fd00::2"], "{lines}");
    }
}

#[test]
fn a_missing_include_or_a_placeholder_hides_an_absence() {
    assert_eq!(address(&conf("local=/x.test/\n"), "api.x.test"), "absent");
    for line in ["conf-file=/etc/more.conf", "addn-hosts=/etc/more", "host-record=api.x.test,<api ip>", "‹records›"]
    {
        let lab = conf(&format!("local=/x.test/\n{line}\n"));
        assert_eq!(address(&lab, "api.x.test"), "hidden", "{line}");
        lab.is_quiet("syntax/refused");
    }
}

#[test]
fn fragments_join_their_main_file_or_each_other() {
    let beside = conf("conf-dir=/etc/dnsmasq.d\nlocal=/x.test/\n").write("ocp.conf", "address=/a.x.test/10.0.0.2\n");
    assert_eq!([address(&beside, "a.x.test"), address(&beside, "b.x.test")], ["10.0.0.2", "absent"]);
    let alone = Lab::empty()
        .write("dnsmasq.d/a", "cname=a.test,b.test\n")
        .write("dnsmasq.d/b", "host-record=b.test,10.0.0.2\n");
    assert_eq!(address(&alone, "a.test"), "10.0.0.2");
}

#[test]
fn a_server_for_dhcp_alone_is_no_name_server() {
    for text in ["port=0\nlocal=/x/\n", "dhcp-range=10.0.0.0,static\ndomain=x\nenable-tftp\n"] {
        assert_eq!(address(&conf(text), "a.x"), "no server");
    }
}

#[test]
fn a_lease_brings_names_under_the_servers_domain() {
    let lab =
        conf("domain=x.test\nlocal=/test/\ndhcp-range=10.0.0.0,static\ndhcp-host=52:54:0:0:0:1,m0.y.test,10.0.0.5\n");
    assert_eq!([address(&lab, "m0.x.test"), address(&lab, "m0.y.test")], ["leased 10.0.0.5", "absent"]);
    assert_eq!(ask(&lab, "10.0.0.5", RecordType::Ptr), "leased m0.x.test");
    assert_eq!(meant(&lab), ["m0.y.test"]);
}

#[test]
fn typos_keep_what_was_meant() {
    for (line, name) in [
        ("host-record=*.apps.x,10.0.0.2", "*.apps.x"),
        ("address=/lb.x/10.0.0.2\ncname=api.x,lb.x", "lb.x"),
        ("ptr-record=10.0.0.2,m0.x", "2.0.0.10.in-addr.arpa"),
        ("ptr-record=10.0.0.2.in-addr.arpa,m0.x", "2.0.0.10.in-addr.arpa"),
        ("host-record=m0.x,10.0.0.300", "m0.x"),
    ] {
        assert_eq!(meant(&conf(line)), [name], "{line}");
    }
    let doubled = Lab::dnsmasq().append("dnsmasq.conf", "host-record=lb.lab.example.test.test,10.10.0.3\n");
    assert_eq!(meant(&doubled), ["lb.lab.example.test"]);
    assert_eq!(meant(&Lab::dnsmasq()), [""; 0]);
}

#[test]
fn a_wildcard_alias_works_only_in_an_authoritative_zone() {
    let lab = conf("host-record=lb.x,10.0.0.2\ncname=*.apps.x,lb.x\naddress=/api.x/10.0.0.3\n");
    assert_eq!(address(&lab, "a.apps.x"), "forwarded");
    let lab = lab.append("dnsmasq.conf", "auth-server=ns.x\nauth-zone=x\n");
    assert_eq!([address(&lab, "a.apps.x"), address(&lab, "api.x")], ["10.0.0.2", "absent"]);
}

#[test]
fn loopback_alone_refuses_the_nodes() {
    let refuses = |lines: &str| {
        site(&conf(&format!("local=/x/\n{lines}")), |site| {
            resolve::refusal(site.name_servers[0], None, [10, 0, 0, 5].into(), &Name::new("a.x")).is_some()
        })
    };
    assert!(refuses("listen-address=127.0.0.1") && refuses("interface=lo"));
    assert!(!refuses("listen-address=127.0.0.1\ninterface=eth0") && !refuses(""));
}

#[test]
fn reservations_that_never_match_are_flawed() {
    let is_flawed = |value: &str| reservation(&format!("dhcp-host={value}"), |it| it.flaw.is_some());
    for mac in ["52-54-00-00-00-01", "5254.0000.0001", "525400000001", "41135085296", "52:54:00:00:01"] {
        assert!(is_flawed(&format!("{mac},10.0.0.5")), "{mac}");
    }
    assert!(!is_flawed("m0,10.0.0.5,4294967295"));
    assert!(is_flawed("52:54:0:0:0:1,10.0.0.300") && is_flawed("52:54:0:0:0:1,10.0.1.5"));
    assert!(!is_flawed("3d,10.0.0.5,m0,52:54:0:0:0:1") && !is_flawed("52:54:*:*:*:*,10.0.0.5"));
}

#[test]
fn a_repeated_address_is_fatal_except_in_a_hosts_file() {
    conf("dhcp-host=a,10.0.0.5\ndhcp-host=b,10.0.0.5\n").errs("syntax/refused", &["10.0.0.5 is reserved twice"]);
    let lab =
        conf("dhcp-range=10.0.0.0,static\ndhcp-hostsfile=/etc/leases\n").write("leases", "a,10.0.0.5\nb,10.0.0.5\n");
    assert_eq!(site(&lab, |site| site.reservations().map(|it| it.flaw.is_some()).collect::<Vec<_>>()), [false, true]);
}

#[test]
fn options_follow_tags_and_then_order() {
    let routers = |lines: &str| {
        reservation(&format!("dhcp-host=52:54:0:0:0:1,set:own,10.0.0.5\n{lines}"), |it| match &it.options.routers {
            Offer::Listed(hosts) => hosts[0].value.as_ref().map_or("unknown".to_owned(), ToString::to_string),
            other => format!("{other:?}"),
        })
    };
    assert_eq!(
        [routers(""), routers("dhcp-option=3,0.0.0.0"), routers("dhcp-option=3")],
        ["Itself", "Itself", "Nothing"]
    );
    assert_eq!(routers("dhcp-option=3,10.0.0.1\ndhcp-option=3,10.0.0.2"), "10.0.0.2");
    assert_eq!(routers("dhcp-option=tag:lan,3,10.0.0.1\ndhcp-option=3,10.0.0.2"), "10.0.0.1");
    assert_eq!(routers("dhcp-option=tag:own,3,10.0.0.1\ndhcp-option=lan,3,10.0.0.2"), "10.0.0.1");
    assert_eq!(routers("dhcp-option=tag:!own,3,10.0.0.1"), "Itself");
    assert_eq!(routers("dhcp-option=eth7,3,10.0.0.1"), "unknown");
}

#[test]
fn refusals_name_their_cause() {
    conf("local=/x/\nexpand-host\n").errs("syntax/refused", &["`expand-hosts`", "dnsmasq.conf:2"]);
    conf("local=/x/\naddress=/a/10.0.0.1\u{A0}\n").errs("syntax/refused", &["non-breaking space"]);
    conf("local=/x/\n").write("hosts", "\u{FEFF}10.0.0.2 a.x\n").warns("syntax/suspect", &["byte order mark"]);
}

const NETWORK: &str = "<network>
  <name>n</name>
  <forward/>
  <domain name='x.test' localOnly='yes'/>
  <dns>
    <host ip='10.0.0.2'><hostname>api</hostname></host>
    <srv service='_etcd' protocol='tcp' target='api.x.test'/>
  </dns>
  <ip address='10.0.0.1' prefix='24'>
    <dhcp><host mac='52:54:00:00:00:01' name='m0' ip='10.0.0.5'/></dhcp>
  </ip>
</network>
";

#[test]
fn a_libvirt_network_answers_as_its_dnsmasq() {
    let lab = Lab::empty().write("net.xml", NETWORK);
    assert_eq!(
        ["api.x.test", "m0.x.test", "b.x.test"].map(|name| address(&lab, name)),
        ["10.0.0.2", "leased 10.0.0.5", "absent"]
    );
    assert_eq!(meant(&lab), ["_etcd._tcp.x.test"]);
    assert_eq!(address(&lab.clone().replace("net.xml", "<dns>", "<dns enable='no'>"), "api.x.test"), "no server");
    lab.replace("net.xml", "10.0.0.5", "10.0.0.500").errs("syntax/refused", &["10.0.0.500", "net.xml:10"]);
}

#[test]
fn a_stock_libvirt_network_serves_nothing_of_the_site() {
    let stock = "<network><name>default</name><forward/><ip address='10.0.0.1' prefix='24'>\
                 <dhcp><range start='10.0.0.2' end='10.0.0.254'/></dhcp></ip></network>";
    let servers =
        site(&Lab::dnsmasq().write("net.xml", stock), |site| (site.name_servers.len(), site.dhcp_servers.len()));
    assert_eq!(servers, (1, 1));
}

#[test]
fn a_repair_in_each_dialect_makes_its_record_answer() {
    use crate::finding::{NewRecord, Repair};

    let ip = [10, 0, 0, 9].into();
    let (name, target) = ("_s._tcp.x.test".to_owned(), "t.x.test".to_owned());
    let wanted = [
        (NewRecord::Address { name: "n.x.test".into(), address: ip }, "n.x.test", RecordType::A, "10.0.0.9"),
        (NewRecord::Pointer { address: ip, name: "n.x.test".into() }, "10.0.0.9", RecordType::Ptr, "n.x.test"),
        (NewRecord::Wildcard { domain: "apps.x.test".into(), address: ip }, "a.apps.x.test", RecordType::A, "10.0.0.9"),
        (
            NewRecord::Service { name, priority: 0, weight: 5, port: 80, target },
            "_s._tcp.x.test",
            RecordType::Srv,
            "0 5 80 t.x.test",
        ),
    ];
    let served = conf("local=/x.test/\r\n").write("hosts", "10.0.0.2 api.x.test");
    let network = Lab::empty().write("net.xml", NETWORK);
    for (lab, path, kind, expressible) in [
        (&served, "dnsmasq.conf", "dnsmasq", 4),
        (&served, "hosts", "hosts", 2),
        (&network, "net.xml", "libvirt-network", 4),
    ] {
        for (index, (record, question, record_type, answer)) in wanted.iter().enumerate() {
            let (sources, mut text) = (crate::source::Sources::default(), lab.read(path));
            let file = sources.add(path.to_owned(), text.clone().into());
            let plan = (crate::dialects::of_kind(kind).unwrap().repair)(
                &Repair::AddRecord { beside: file.first_line(), record: record.clone() },
                file,
            );
            assert_eq!(plan.is_some(), index < expressible, "{kind} {record:?}");
            let Some(plan) = plan else { continue };
            plan.edits.iter().rev().for_each(|edit| text.replace_range(edit.span.range(), &edit.text));
            assert_eq!(ask(&lab.clone().write(path, text), question, *record_type), *answer, "{kind}");
        }
    }
}

#[test]
fn another_port_than_53_reaches_no_node() {
    Lab::dnsmasq().append("dnsmasq.conf", "port=5353\n").warns("syntax/suspect", &["port 5353"]);
    Lab::dnsmasq().append("dnsmasq.conf", "port=53\n").is_clean();
}

#[test]
fn a_pattern_follows_the_folder_after_a_comma() {
    let with = |folder| {
        conf(&format!("local=/x.test/\nconf-dir=/opt/{folder}\n")).write("parts/a.v4", "address=/a.x.test/10.0.0.2\n")
    };
    with("parts/*.v4").errs("syntax/refused", &["conf-dir=/opt/parts,*.v4"]);
    with("parts,*.v4").is_quiet("syntax/refused");
}

#[test]
fn a_later_line_for_a_mac_takes_the_place_of_the_first() {
    const RULE: &str = "address/unusable-reservation";
    let with = |fields: &str| Lab::dnsmasq().append("dnsmasq.conf", &format!("dhcp-host=52:54:00:0a:00:11,{fields}\n"));
    for (fields, words) in [("ignore", "says `ignore`"), ("spare", "no address"), ("set:pxe", "no address")] {
        with(fields).errs(RULE, &["master1", "dnsmasq.conf:18", words]);
        with(fields).finds_only(&[RULE]);
    }
    with("tag:other,ignore").is_quiet(RULE);
    with("master1.lab.example.test").is_quiet(RULE);
    Lab::dnsmasq().replace("dnsmasq.conf", "dhcp-host", "dhcp-host=52:54:00:0a:00:11,ignore\ndhcp-host").is_clean();
}

#[test]
fn a_hosts_line_with_its_address_last_is_turned_round() {
    let lab = Lab::dnsmasq().append("cluster.hosts", "nas.lab.example.test nas 10.10.0.7 # storage\n");
    lab.warns("syntax/suspect", &["comes after"]);
    assert!(lab.repaired().read("cluster.hosts").ends_with("10.10.0.7 nas.lab.example.test nas # storage\n"));
    lab.repaired().is_clean();
}

#[test]
fn libvirt_refuses_entries_where_dns_is_off() {
    let with = |entries: &str| {
        Lab::dnsmasq().write("net.xml", format!("<network><name>a</name><dns enable='no'>{entries}</dns></network>"))
    };
    with("<host ip='10.10.0.2'><hostname>api.lab.example.test</hostname></host>")
        .errs("syntax/refused", &["turned off"]);
    with("").is_clean();
}

#[test]
fn each_mistake_has_its_code() {
    let rows = [
        ("dnsmasq/cname-loop", "cname=a.test,b.test\ncname=b.test,«a|c».test"),
        ("dnsmasq/dropped-address", "host-record=a.test,10.0.0.1,«10.0.0.2|fd00::2»"),
        ("dnsmasq/duplicate-cname", "cname=a.test,c.test\ncname=«a|b».test,d.test"),
        ("dnsmasq/duplicate-reservation", "dhcp-host=m0,10.0.0.5\ndhcp-host=m1,10.0.0.«5|6»"),
        ("dnsmasq/inconsistent-range", "dhcp-range=10.0.0.5,10.0.«1|0».9,255.255.255.0"),
        ("dnsmasq/invalid-value", "cname=a.test«|,b.test»"),
        ("dnsmasq/invalid-value", "dhcp-host=m0,[fd00::«g|5»]"),
        ("dnsmasq/invalid-value", "dhcp-host=m«!|»0,10.0.0.5"),
        ("dnsmasq/invalid-value", "dhcp-option=option6:dns-server,«10.0.0.1|[fd00::1]»"),
        ("dnsmasq/invalid-value", "dhcp-range=10.0.0.5«|,10.0.0.9»"),
        ("dnsmasq/invalid-value", "dhcp-range=set:lan«|,10.0.0.5,10.0.0.9»"),
        ("dnsmasq/invalid-value", "domain=x.test,10.0.0.0/24,«lokal|local»"),
        ("dnsmasq/invalid-value", "srv-host=_s._tcp.test,a.test,«65536|65535»"),
        ("dnsmasq/invalid-value", "srv-host=_s._tcp.test,a.test,80,0,0«,0|»"),
        ("dnsmasq/missing-value", "domain«|=x.test»"),
        ("dnsmasq/pattern-as-folder", "conf-dir=/opt/parts«/|,»*.conf"),
        ("dnsmasq/repeated-option", "cache-size=1\n«cache-size|local-ttl»=2"),
        ("dnsmasq/unclosed-quote", "txt-record=a.test,\"b«|\"»"),
        ("dnsmasq/unexpected-value", "expand-hosts«=yes|»"),
        ("dnsmasq/unknown-dhcp-option", "dhcp-option=option:«gateway|router»,10.0.0.1"),
        ("dnsmasq/unknown-dhcp-option", "dhcp-option=«|option:»router,10.0.0.1"),
        ("dnsmasq/unknown-option", "«expand-host|expand-hosts»"),
        ("dnsmasq/unusual-port", "port=«5353|53»"),
    ];
    each_mistake(|text| conf(&format!("local=/x.test/\n{text}\n")), &rows);
}

#[test]
fn a_file_that_can_be_reloaded_only_loses_the_line() {
    let rows = [
        ("dnsmasq/not-a-server-line", "«address|server»=/a.test/10.0.0.1\n"),
        ("dnsmasq/invalid-value", "server=10.0.0.«300|30»\n"),
    ];
    conf("servers-file=/etc/more\n").write("more", "bogus\n").warns("syntax/suspect", &["go on without it"]);
    each_mistake(|text| conf("servers-file=/etc/more\n").write("more", text), &rows);
}

#[test]
fn a_file_with_another_ending_is_not_read() {
    let with = |name: &str| {
        conf("conf-dir=/etc/dnsmasq.d,*.conf\n").write(&format!("dnsmasq.d/{name}"), "address=/a.test/10.0.0.1\n")
    };
    each_mistake(with, &[("dnsmasq/file-not-read", "a.«cfg|conf»")]);
}

#[test]
fn entries_that_are_accepted_and_useless_have_a_kind_of_flaw() {
    for (text, kind) in [
        ("dhcp-host=52:54:0:0:0:1,10.0.0.5", Some(FlawKind::NoRange)),
        ("dhcp-range=10.0.0.0,static\ndhcp-host=52:54:0:0:0:1,10.0.0.5", None),
        ("dhcp-range=10.0.0.0,static\ndhcp-host=52:54:0:0:0:1,10.0.0.5,ignore", Some(FlawKind::Denied)),
        ("dhcp-range=fd00::,static\ndhcp-host=m0,fd00::5", Some(FlawKind::MalformedAddress)),
        ("dhcp-range=fd00::,static\ndhcp-host=m0,[fd00::5]", None),
        ("address=/a.test/10.0.0.1/", Some(FlawKind::TrailingSlash)),
        ("address=/a.test/10.0.0.1", None),
    ] {
        let found = site(&conf(text), |site| {
            let of_record = site.records().find_map(|record| Some(record.typo.as_ref()?.flaw.kind));
            of_record.or(site.reservations().find_map(|it| Some(it.flaw.as_ref()?.kind)))
        });
        assert_eq!(found, kind, "{text}");
    }
}

#[test]
fn reservations_may_lie_in_files_that_are_not_here() {
    let gaps = |lab: Lab| site(&lab, |site| site.dhcp_servers[0].gaps.len());
    assert_eq!(gaps(conf("dhcp-range=10.0.0.0,static\n")), 0);
    assert_eq!(gaps(conf("dhcp-range=10.0.0.0,static\nread-ethers\n")), 1);
    assert_eq!(gaps(Lab::empty().write("dnsmasq.d/a", "dhcp-host=m0,10.0.0.5\n")), 1);
}

#[test]
fn the_label_of_a_range_may_begin_with_a_digit() {
    Lab::dnsmasq().replace("dnsmasq.conf", "dhcp-range=", "dhcp-range=3rd-row,").is_clean();
    Lab::dnsmasq().replace("dnsmasq.conf", "dhcp-range=", "dhcp-range=10.0.0.1O,").errs("syntax/refused", &["1O"]);
}

#[test]
fn words_are_judged_by_the_version() {
    let rows = [
        ("dnsmasq/recent-option", "«do-0x20-encode|bogus-priv»"),
        ("dnsmasq/removed-option", "«dhcp-prefix-class|dhcp-userclass»=a,1"),
        ("dnsmasq/repeated-option", "local-service\n«local-service|»"),
        ("dnsmasq/unlisted-option", "«novelty|domain-suffix»=x.test"),
        ("dnsmasq/unlisted-option", "dhcp-option=option:«novelty|captive-portal»,https://x.test/"),
    ];
    each_mistake(|text| Lab::empty().write("dnsmasq.conf", format!("no-resolv\nexpand-hosts\n{text}\n")), &rows);
}
