use crate::dialects::dns::fixtures::each_mistake;
use crate::testing::Lab;

const FILE: &str = "infoblox.csv";
const MISSING: &str = "dns/missing-name";
const API_INT: &str = "arecord,api-int.prod.acme.test,,10.30.0.4,False,Inside,Platform\n";

fn lab() -> Lab {
    Lab::exported(&[FILE])
}

fn changed(old: &str, new: &str) -> Lab {
    lab().replace(FILE, old, new)
}

fn with_api_int(rows: &str) -> Lab {
    lab().drop_lines(FILE, "api-int").append(FILE, rows)
}

#[test]
fn any_delimiter_and_letter_case_will_do() {
    let plain = lab().read(FILE).replace("\"Cluster, production\"", "").replace("\"10.30.0.53,\"", "10.30.0.53");
    let quoted: String = plain.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect();
    for text in
        [plain.replace(',', ";"), plain.replace(',', "\t"), plain.replace(',', " "), plain.to_uppercase(), quoted]
    {
        lab().write(FILE, &*text).is_clean();
        lab().write(FILE, text.replace("-int", "-itn").replace("-INT", "-ITN")).errs(MISSING, &["api-int"]);
    }
}

#[test]
fn each_way_to_give_a_name_counts() {
    for rows in [
        "Header-CnameRecord,canonical_name,FQDN*,view\nCnameRecord,api.prod.acme.test,api-int.prod.acme.test,Inside\n",
        "hostrecord,lb.acme.test,10.30.0.4,\"a.acme.test, api-int.prod.acme.test,\",,,Inside,\n",
        "arecord,old.prod.acme.test,api-int.prod.acme.test,10.30.0.4,,Inside,\n",
        "hostrecord,api-int.prod.acme.test,,,,,Inside,\nhostaddress,api-int.prod.acme.test,10.30.0.4,,,Inside\n",
    ] {
        with_api_int(rows).is_quiet(MISSING);
    }
    with_api_int("header-sharedarecord,name,address\nsharedarecord,api-int,10.30.0.4\n").abstains(MISSING, "shared");
    with_api_int("header-dtclbdn,name,patterns\ndtclbdn,a,api-int.prod.acme.test\n").abstains(MISSING, "not read");
}

#[test]
fn a_row_that_is_not_served_says_why() {
    for (rows, words) in [
        (API_INT.replace("False", "TRUE"), "the record is disabled"),
        (API_INT.replace("Inside", "Outside"), "in the view Outside"),
        (API_INT.replace("Inside", ""), "in the view default"),
        ("hostrecord,api-int.prod.acme.test,10.30.0.4,,False,,Inside,\n".to_owned(), "not configured for DNS"),
        (
            "header-arecord,IMPORT-ACTION,fqdn,address,view\narecord,D,api-int.prod.acme.test,10.30.0.4,Inside\n"
                .to_owned(),
            "api-int",
        ),
    ] {
        with_api_int(&rows).errs(MISSING, &[words]);
    }
    lab().append(FILE, &API_INT.replace("4,False", "99,True")).is_clean();
    lab().append(FILE, &API_INT.replace("10.30.0.4,False,Inside", "192.0.2.4,False,Outside")).is_clean();
}

#[test]
fn only_a_listed_zone_or_the_clusters_own_domain_is_taken_to_be_whole() {
    let is_absent = |lab: Lab| {
        lab.install(|install| install.dns.addresses(&crate::site::Name::new("no.acme.test")).absence().is_some())
    };
    assert!(!is_absent(lab()));
    assert!(is_absent(
        lab().append(FILE, "header-authzone,fqdn,view\nauthzone,acme.test,Inside\nauthzone,10.30.0.0/24,Inside\n")
    ));
    lab().drop_lines(FILE, "ptrrecord,").drop_lines(FILE, "hostrecord,").is_quiet("address/dns-mismatch");
    let without_pointers = lab().drop_lines(FILE, "ptrrecord,");
    without_pointers.warns("dns/missing-pointer", &["cp1"]);
    let created = without_pointers.replace(FILE, "EA-Owner", "create_ptr").replace_all(
        FILE,
        "False,Inside,\n",
        "False,Inside,True\n",
    );
    created.is_quiet("dns/missing-pointer");
}

#[test]
fn exports_of_single_types_are_one_server() {
    let text = lab().read(FILE);
    let of = |kind: &str| {
        String::from_iter(text.split_inclusive('\n').filter(|line| line.split(',').next().unwrap().ends_with(kind)))
    };
    let kinds = ["network", "dhcprange", "fixedaddress", "arecord", "ptrrecord", "hostrecord", "hostaddress"];
    let lab = kinds.iter().fold(lab().remove(FILE), |lab, kind| lab.write(&format!("{kind}.csv"), of(kind)));
    lab.is_clean();
    lab.install(|install| assert_eq!((install.site.name_servers.len(), install.site.reservations().count()), (1, 6)));
}

#[test]
fn leases_are_checked_like_any_servers() {
    changed("\"10.30.0.53,\"", "8.8.8.8").errs("dns/wrong-server", &["8.8.8.8"]);
    changed("default,10.30.0.1", "default,10.31.0.1").errs("address/unusable-gateway", &["10.31.0.1"]);
    changed("1e:00:32", "1e:00:31").errs("address/duplicate-mac", &["1e:00:31"]);
    changed("1e:00:42", "1e:00:24").with_exports(&["plan.csv"]).warns("address/mac-mismatch", &["app2"]);
    changed("cp2,False", "cp2,True").errs("address/unusable-reservation", &["disabled"]);
    changed("52:54:00:1e:00:32", "00:00:00:00:00:00").warns("address/no-reservation", &["cp2"]);
    changed("42,True", "42,False").warns("address/no-reservation", &["app2"]);
    changed("\"10.30.0.53,\",default,10.30.0.1", ",default,").is_clean();
    lab()
        .append(FILE, "network,10.30.0.0,24,,,8.8.8.8,guests,10.30.0.254\ndhcprange,10.30.0.2,10.30.0.99,,,guests\n")
        .is_clean();
}

#[test]
fn a_network_holds_its_leases() {
    let code = "infoblox/outside-network";
    changed("network,10.30.0.0", "network,10.31.0.0").warns(code, &["10.31.0.0/24", "10.30.0.30"]);
    changed("255.255.255.0", "255.255.255.128").warns(code, &["255.255.255.128", "10.30.0.200"]);
    changed("255.255.255.0", "255.255.0.255").errs("infoblox/invalid-value", &["not a netmask"]);
    changed("255.255.255.0", "255.255.0.0").is_clean();
    changed("network,10.30.0.0", "network,10.31.0.0").replace(FILE, ",10.30.0.1\n", ",10.31.0.1\n").is_clean();
}

#[test]
fn a_range_leaves_out_fixed_and_excluded_addresses() {
    let wide = changed("10.30.0.200,10.30.0.240,", "10.30.0.2,10.30.0.240,");
    wide.warns("address/in-dynamic-range", &["10.30.0.4 lies"]);
    wide.clone().replace(FILE, "240,", "240,\"10.30.0.3-10.30.0.9/'servers',\"").is_clean();
    wide.append(FILE, "fixedaddress,10.30.0.4,00:00:00:00:00:00,,,\n").is_clean();
}

#[test]
fn credentials_are_never_shown() {
    let report =
        changed("app2.prod.acme.test,10.30.0.42,,True,False", "app2.prod.acme.test,10.30.0.420,,True,False").check();
    assert!(
        format!("{:?}", report.findings).contains("10.30.0.420") && !format!("{:?}", report.findings).contains("tulip")
    );
}

#[test]
fn each_mistake_has_its_code() {
    let rows = [
        ("infoblox/invalid-value", "arecord,a.test,10.0.0.«300|30»"),
        ("infoblox/invalid-value", "arecord,a.test,«b.test|<address>»"),
        (
            "infoblox/invalid-value",
            "header-fixedaddress,ip_address,mac_address\nfixedaddress,10.0.0.1,52:54:00:00:00«|:01»",
        ),
        ("infoblox/no-header", "«|header-ptrrecord,dname,address\n»ptrrecord,a.test,10.0.0.1"),
        ("file/cut-short", "arecord,«\"|»a.test,10.0.0.1"),
    ];
    each_mistake(|text| Lab::empty().write(FILE, format!("header-arecord,fqdn,address\n{text}\n")), &rows);
}
