use crate::testing::Lab;

const MISSING: &str = "dns/missing-name";
const TABLE: &str = "records.txt";
const ZONE: &str = "forward.dns";
const COMMAND: &str = "Get-DnsServerResourceRecord -ZoneName acme.test";

fn table() -> Lab {
    Lab::exported(&[TABLE])
}

fn zone() -> Lab {
    Lab::exported(&[ZONE, "reverse.dns"])
}

#[test]
fn the_command_says_how_much_of_the_zone_is_listed() {
    let with = |command: &str| table().drop_lines(TABLE, "api-int").replace(TABLE, COMMAND, command);
    for whole in
        ["get-dnsserverresourcerecord 'ACME.test' -ComputerName dc1 | ft -AutoSize", &format!("{COMMAND} > a.txt")]
    {
        with(whole).errs(MISSING, &["api-int"]);
    }
    for (part, why) in
        [("-RRType A", "one type"), ("-Name api.prod", "only some"), ("| ? HostName -like *prod", "filtered")]
    {
        with(&format!("{COMMAND} {part}")).abstains(MISSING, why);
    }
}

#[test]
fn without_its_command_a_table_shows_its_zone_by_other_signs() {
    let bare = table().drop_lines(TABLE, "PS C:");
    for lab in [bare.clone(), bare.clone().drop_lines(TABLE, "@  ")] {
        lab.is_quiet("dns/missing-pointer");
        lab.drop_lines(TABLE, "api-int").errs(MISSING, &["api-int"]);
    }
    let unplaced = bare.drop_lines(TABLE, "@  ").remove("install-config.yaml");
    unplaced.warns("windows-dns/unknown-zone", &[]);
    let text = unplaced.read(TABLE);
    unplaced.remove(TABLE).write("dns-acme.test.txt", text).is_quiet(MISSING);
}

#[test]
fn empty_lines_do_not_end_a_table() {
    table().replace(TABLE, "api-int", "\napi-int").is_clean();
}

#[test]
fn a_cut_cell_is_unknown() {
    table().replace(TABLE, "api-int.prod   ", "api-int.pr...  ").abstains(MISSING, "");
    table().replace(TABLE, "cp2.prod.acme.test.", "cp2.prod.ac...").is_clean();
    let again = |name: &str| {
        format!("{name:26}A          1          0                    01:00:00        10.30.0.4\nbalancer ")
    };
    for name in ["api.prod.acme.test", "api.prod.acme.t..."] {
        let lab = table().replace(TABLE, "balancer ", &again(name));
        lab.is_clean();
        lab.drop_lines(TABLE, "api-int").errs(MISSING, &["api-int"]);
    }
}

#[test]
fn a_plain_csv_proves_names_and_no_addresses() {
    let row = |name: &str| {
        format!("\"DC={name},DC=acme.test,cn=MicrosoftDNS,DC=acme\",\"{name}\",\"DnsServerResourceRecordA\",\"A\"\n")
    };
    let rows = ["api.prod", "api-int.prod", "*.apps.prod"].map(row).concat();
    let top = "\"DistinguishedName\",\"HostName\",\"RecordData\",\"RecordType\"\n\"DC=@,DC=acme.test,cn=MicrosoftDNS\",\"@\",\"\",\"SOA\"\n";
    let lab = Lab::exported(&[]).remove("dhcp").remove("haproxy").write("all.csv", format!("{top}{rows}"));
    lab.warns("windows-dns/no-data", &["addresses"]);
    lab.finds_only(&["syntax/unread"]);
    lab.drop_lines("all.csv", "api-int").errs(MISSING, &["api-int"]);
}

#[test]
fn a_list_of_one_type_may_lack_the_aliases() {
    let lab = Lab::exported(&["records.csv"]).drop_lines("records.csv", "\"PTR\"");
    lab.is_quiet(MISSING);
    lab.drop_lines("records.csv", "api-int").warns(MISSING, &["api-int"]);
}

#[test]
fn what_only_bind_refuses_is_no_fault() {
    zone()
        .append(ZONE, "a_b A 10.31.0.8\nc\\040d [AGE:1] 600 A 10.31.0.9\n")
        .drop_lines(ZONE, "ns                      A")
        .is_clean();
    let headless = zone().drop_lines(ZONE, "Database file");
    headless.drop_lines(ZONE, "api-int").errs(MISSING, &["api-int"]);
    zone().append(ZONE, "a line of prose\n").warns("windows-dns/unread-line", &[]);
}

#[test]
fn a_name_that_repeats_its_zone_says_so() {
    table().replace(TABLE, "api.prod          ", "api.prod.acme.test").errs(MISSING, &["the zone's name is added"]);
    zone().replace(ZONE, "api-int.prod ", "api-int.prod.acme.test ").errs(MISSING, &["the zone's name is added"]);
    zone().replace(ZONE, "api-int.prod ", "api-int.prod.acme.test. ").is_clean();
}

#[test]
fn a_delegated_domain_is_another_servers() {
    let lab = zone().drop_lines(ZONE, ".prod ").append(ZONE, "prod NS ns.other.test.\n");
    lab.abstains(MISSING, "another name server");
}

#[test]
fn dnscmd_lists_one_level_or_a_whole_zone() {
    let listed = "C:\\> dnscmd dc1 /EnumRecords acme.test prod\nReturned records:\napi [Aging:1] 600 A\t10.30.0.30\n\nCommand completed successfully.\n";
    let lab = Lab::exported(&[]).write("listing.txt", listed);
    lab.finds_only(&["dns/wrong-address"]);
    let printed = ";\n;  Zone:    acme.test\n;  Server:  ns.acme.test\n;\n@ 3600 NS\tns.acme.test.\napi.prod 3600 A\t10.30.0.4\n\t\t 3600 TXT\ta\n";
    lab.write("listing.txt", printed).errs(MISSING, &["api-int"]);
}

#[test]
fn a_malformed_address_is_no_placeholder() {
    let with = |data: &str| zone().drop_lines(ZONE, "api-int").append(ZONE, &format!("api-int.prod A {data}\n"));
    with("10.30.0.400").errs(MISSING, &["api-int", "`10.30.0.400` is not an address"]);
    with("10.30.0.4").is_clean();
}

#[test]
fn a_script_may_choose_plain_headings() {
    let rows = ["api", "api-int", "*.apps"].map(|name| format!("prod.acme.test,{name},A,10.30.0.4\n")).concat();
    let lab = table().remove(TABLE).write("dns.csv", format!("Zone,Name,Type,Data\n{rows}"));
    lab.install(|install| assert!(install.names.iter().all(|name| name.answer.is_found())));
}
