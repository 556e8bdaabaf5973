use crate::dialects::dns::fixtures::each_mistake;
use crate::network::resolve::{self, Outcome, Resolver};
use crate::site::dns::RecordType;
use crate::site::{FlawKind, Name};
use crate::testing::Lab;

const HEAD: &str = "$TTL 1h\n@ IN SOA ns.other.test. root 1 1 1 1 1\n  IN NS ns.other.test.\n";
const ZONE: &str = "zone \"x.test\" { type master; file \"/var/named/fwd\"; };\n";
const API: &str = "api A 10.0.0.5\n";

fn lab(config: &str, records: &str) -> Lab {
    Lab::empty().write("named.conf", config.replace("ZONE", ZONE)).write("zones/fwd", format!("{HEAD}{records}"))
}

fn answer(lab: &Lab, name: &str) -> String {
    lab.install(|install| {
        let resolver = Resolver::of(&install.site);
        let answer = match name.parse() {
            Ok(address) => resolver.pointers(address),
            Err(_) => resolver.lookup(&Name::new(name), RecordType::A),
        };
        match answer.outcome {
            Outcome::Found(records) => records[0].data.to_string(),
            Outcome::Absent(_) => "absent".to_owned(),
            Outcome::Forwarded(_) => "forwarded".to_owned(),
            Outcome::Hidden(_) | Outcome::NoServer => "hidden".to_owned(),
        }
    })
}

fn meant(lab: &Lab) -> Vec<String> {
    lab.install(|install| install.site.records().filter_map(|r| Some(r.typo.as_ref()?.meant.to_string())).collect())
}

#[test]
fn a_missing_include_hides_zones_but_not_records() {
    let stock = lab("include \"/etc/named.rfc1912.zones\"; ZONE", API);
    assert_eq!(answer(&stock, "a.y.test"), "forwarded");
    let missing = stock.replace("named.conf", "named.rfc1912", "corp");
    assert_eq!([answer(&missing, "a.y.test"), answer(&missing, "a.x.test")], ["hidden", "absent"]);
}

#[test]
fn a_dead_or_unseen_zone_proves_no_absence() {
    let dead = lab("ZONE", "# nodes\napi A 10.0.0.5\n# more\n");
    assert_eq!(dead.errs("syntax/refused", &["`#`", "comment"]).labels.len(), 2);
    assert_eq!([answer(&dead, "api.x.test"), answer(&dead, "a.x.test")], ["10.0.0.5", "hidden"]);
    assert_eq!(answer(&dead.remove("zones"), "api.x.test"), "hidden");
    let secondary = lab("ZONE zone \"s.x.test\" { type slave; masters { 10.0.0.1; }; };", API);
    assert_eq!(answer(&secondary, "a.s.x.test"), "hidden");
}

#[test]
fn placeholders_are_unknown_and_no_fault() {
    let lab =
        lab("options { allow-query { <net>/<mask>; }; };\n‹more›\nZONE", "api A BASTION_IP\n‹loop›\n{{ a }} A <b>\n");
    lab.is_quiet("syntax/refused");
    assert_eq!([answer(&lab, "api.x.test"), answer(&lab, "a.x.test")], ["hidden", "hidden"]);
}

#[test]
fn a_fragment_joins_the_main_file_beside_it() {
    let lab = lab("options { recursion yes; };", API).write("named.conf.local", ZONE);
    assert_eq!(lab.install(|install| install.site.name_servers.len()), 1);
    assert_eq!(answer(&lab, "api.x.test"), "10.0.0.5");
}

#[test]
fn typos_keep_the_name_that_was_meant() {
    let records = "api.x.test A 10.0.0.5\nc CNAME lb.x.test\nm.ocp. A 10.0.0.6\n$ORIGIN o.x.test\nw A 10.0.0.7\n";
    assert_eq!(meant(&lab("ZONE", records)), ["api.x.test", "lb.x.test", "m.ocp.x.test", "w.o.x.test"]);
    let reverse = lab("ZONE zone \"10.0.0.in-addr.arpa\" { type master; file \"rev\"; };", API);
    let reverse = reverse.write("rev", format!("{HEAD}5 PTR api.x.test.\n"));
    assert_eq!(meant(&reverse), ["5.0.0.10.in-addr.arpa"]);
    assert!(meant(&reverse.replace("named.conf", "10.0.0.in", "0.0.10.in")).is_empty());
}

#[test]
fn settings_that_turn_a_node_away_are_named() {
    for (options, setting) in [
        ("", None),
        ("listen-on { 127.0.0.1; };", Some("listen-on")),
        ("listen-on { 10.0.0.0/24; }; allow-query { localnets; };", None),
        ("allow-query { localhost; };", Some("allow-query")),
        ("allow-query { 10.0.0.0/24; !10.0.0.77; };", None),
        ("allow-query { !10.9.9.9; };", Some("allow-query")),
    ] {
        let refusal = lab(&format!("options {{ {options} }}; ZONE"), API).install(|install| {
            resolve::refusal(install.site.name_servers[0], None, [10, 0, 0, 77].into(), &Name::new("api.x.test"))
        });
        assert_eq!(refusal.as_ref().and_then(|refusal| refusal.reason.split(['`', ' ']).nth(1)), setting, "{options}");
    }
}

#[test]
fn without_a_client_the_view_of_the_listed_machines_answers() {
    let views = "view in { match-clients { 10/8; }; ZONE }; view out { match-clients { any; }; };";
    assert_eq!(answer(&lab(views, API), "api.x.test"), "10.0.0.5");
}

#[test]
fn zones_without_a_configuration_find_their_origins() {
    let zones = Lab::empty()
        .write("a", format!("{HEAD}api.ocp A 10.0.3.5\n"))
        .write("b", format!("{HEAD}5 PTR api.ocp.x.test.\n"));
    assert_eq!([answer(&zones, "api.ocp.x.test"), answer(&zones, "10.0.3.5")], ["10.0.3.5", "api.ocp.x.test"]);
    assert_eq!(answer(&zones, "api-int.ocp.x.test"), "absent");

    let config = "apiVersion: v1\nbaseDomain: x.test\nmetadata:\n  name: ocp\nplatform:\n  none: {}\n";
    for owner in ["api", "api.ocp"] {
        let lab = Lab::empty().write("install-config.yaml", config).write("a", format!("{HEAD}{owner} A 10.0.0.5\n"));
        assert_eq!(answer(&lab, "api.ocp.x.test"), "10.0.0.5", "{owner}");
    }
}

#[test]
fn a_transfer_is_a_zone_and_an_answer_is_only_itself() {
    let soa = "x.test. 60 IN SOA ns.x.test. root.x.test. 1 1 1 1 1\n";
    let opening = format!("; <<>> DiG 9.18 <<>> x.test AXFR\n{soa}a_b.x.test. 60 IN A 10.0.0.5\n");
    let transfer = Lab::empty().write("out", format!("{opening}{soa}"));
    transfer.is_quiet("syntax/refused");
    assert_eq!([answer(&transfer, "a_b.x.test"), answer(&transfer, "b.x.test")], ["10.0.0.5", "absent"]);
    assert_eq!(answer(&transfer.write("out", opening), "b.x.test"), "hidden");

    let reply = |status: &str, name: &str, rest: &str| {
        format!(";; ->>HEADER<<- opcode: QUERY, status: {status}, id: 1\n;; QUESTION SECTION:\n;{name}. IN A\n\n{rest}")
    };
    let found = reply("NOERROR", "a.x.test", ";; ANSWER SECTION:\na.x.test. 60 IN A 10.0.0.5\n");
    let lab =
        Lab::empty().write("out", found + &reply("NXDOMAIN", "b.x.test", &format!(";; AUTHORITY SECTION:\n{soa}")));
    assert_eq!(["a", "b", "c"].map(|label| answer(&lab, &format!("{label}.x.test"))), ["10.0.0.5", "absent", "hidden"]);
}

#[test]
fn ranges_and_circles_of_includes_are_bounded() {
    lab("ZONE", "$GENERATE 1-2000000000 a$ A 10.0.0.1\n").errs("syntax/over-limit", &["generated records"]);
    let circle = lab("ZONE", "$INCLUDE a\n").write("a", "$INCLUDE fwd\n");
    circle.errs("syntax/over-limit", &["includes"]);
    lab("include \"a\"; ZONE", API).write("a", "include \"named.conf\";").errs("syntax/refused", &["includes itself"]);
}

#[test]
fn loose_records_that_nothing_includes_hide_nothing() {
    let lab = lab("ZONE", API).write("spare", "a A 10.0.0.1\nb A 10.0.0.2\n");
    assert_eq!(answer(&lab, "a.x.test"), "absent");
}

#[test]
fn a_comment_without_its_marker_is_named_and_gets_no_semicolon() {
    for (config, words) in [
        ("zone x.test { type master;\n file \"fwd\"; the forward zone\n};", "knows no `the`"),
        ("zone x.test { type master; forward zone\n file \"fwd\"; };", "no valid `forward`"),
        ("zone x.test { type master; file \"fwd\" the zone; };", "`the` follows"),
        ("options { allow-query { any; } all clients\n recursion no; }; ZONE", "`all` follows"),
        ("options { bogus plain words; }; ZONE", "knows no `bogus`"),
        ("options { recursion no; non-recursive server\n}; ZONE", "knows no `non-recursive`"),
        ("ZONE the end", "knows no `the`"),
        ("logging { nothing yet }; ZONE", "before a comment"),
    ] {
        let lab = lab(config, API);
        lab.errs("syntax/refused", &[words]);
        assert_eq!(lab.repaired().read("named.conf"), lab.read("named.conf"));
    }
}

#[test]
fn real_options_pass_and_their_typos_are_mended() {
    let with = |options: &str| lab(&format!("options {{ {options} }}; ZONE"), API);
    with("Recursion No; version none; rate-limit { window 5; }; response-policy { zone x.test; } break-dnssec yes;")
        .is_clean();
    with("future-option yes;").warns("syntax/version-dependent", &["future-option"]);
    for typo in ["recursion no", "recursion no\n notify no;", "allow-query { any }; ", "max-cache-sise 1m;"] {
        with(typo).errs("syntax/refused", &[]);
        with(typo).repaired().is_clean();
    }
}

#[test]
fn a_pasted_space_before_an_option_or_in_a_directive_is_refused() {
    Lab::bind().replace("named/named.conf", " directory", "\u{a0}directory").errs("syntax/refused", &["non-breaking"]);
    Lab::bind().replace("named/acme.test.zone", "$TTL ", "$TTL\u{a0}").errs("syntax/refused", &["non-breaking"]);
}

#[test]
fn a_saved_transfer_may_have_a_byte_order_mark() {
    let soa = "acme.test. 60 IN SOA ns.acme.test. root.acme.test. 1 1 1 1 1\n";
    let transfer =
        format!("\u{feff}; <<>> DiG 9.18 <<>> axfr acme.test\n{soa}api.prod.acme.test. 60 IN A 10.30.0.5\n{soa}");
    Lab::bind().remove("named").write("axfr.txt", transfer).errs("dns/missing-name", &["api-int"]);
}

#[test]
fn a_configuration_of_endless_statements_is_cut_short() {
    Lab::bind().append("named/named.conf", &"a;".repeat(500_000)).errs("syntax/over-limit", &["words and signs"]);
}

#[test]
fn each_mistake_in_the_configuration_has_its_code() {
    let rows = [
        ("named/acl-loop", "acl a { «a|any»; }; options { allow-query { a; }; };"),
        ("named/declared-twice", "ZONE «ZONE|»"),
        ("named/declared-twice", "options { recursion no; «recursion|notify» no; };"),
        ("named/duplicate-acl", "acl «localnets|nodes» { 10/8; }; ZONE"),
        ("named/host-bits-set", "options { allow-query { 10.0.0.«1|0»/24; }; };"),
        ("named/incomplete-zone", "zone x.test { type master; «|file \"fwd\";» };"),
        ("named/incomplete-zone", "zone x.test { «|type master;» file \"fwd\"; };"),
        ("named/invalid-forwarder", "options { forwarders { 10.0.0.1«|;» 10.0.0.2; }; };"),
        ("named/invalid-value", "options { recursion «on|yes»; };"),
        ("named/list-without-braces", "options { allow-query «any|{ any; }»; };"),
        ("named/removed-option", "options { «dnssec-enable|dnssec-validation» no; };"),
        ("named/undefined-acl", "acl nodes { 10/8; }; options { allow-query { «node|nodes»; }; };"),
        ("named/unknown-option", "options { «recursoin|recursion» no; };"),
        ("named/unlisted-option", "options { «future-option|auth-nxdomain» yes; };"),
        ("named/unquoted-path", "zone x.test { type master; file «fwd|\"fwd\"»; };"),
        ("named/zone-outside-view", "view v { «}; ZONE|ZONE };»"),
        ("named/declared-twice", "zone . { type hint; file \"a\"; }; zone . { type «hint; file \"b\"|mirror»; };"),
        ("named/forward-without-forwarders", "options { forward only; «|forwarders { 10.0.0.1; };» };"),
        ("named/forward-without-forwarders", "options { forward only; }; «ZONE|view v { ZONE };»"),
        ("named/incomplete-key", "key k { algorithm hmac-md5; secret \"bm90IGEgcmVhbCBrZXk«|=»\"; }; ZONE"),
        ("named/invalid-value", "key k { algorithm «|hmac-»sha256; secret \"YWJj\"; }; ZONE"),
        ("named/undefined-name", "zone x.test { type master; file \"fwd\"; dnssec-policy «own|default»; };"),
        ("named/incomplete-key", "key k { «|algorithm hmac-sha256;» secret \"YWJj\"; }; ZONE"),
        ("named/incomplete-zone", "zone y.test { type slave; «|masters { 10.0.0.1; };» };"),
        ("named/invalid-value", "options { querylog «on|yes»; };"),
        ("named/invalid-value", "options { tcp-clients «1k|1000»; };"),
        ("named/misplaced-option", "zone x.test { type master; file \"fwd\"; allow-«recursion|query» { any; }; };"),
        (
            "named/misplaced-option",
            "zone y.test { type slave; masters { 10.0.0.1; }; allow-«update|query» { any; }; };",
        ),
        ("named/recent-option", "options { «responselog|querylog» yes; };"),
        ("named/shared-file", "ZONE zone y.test { type slave; masters { 10.0.0.1; }; file \"/var/named/«fwd|y»\"; };"),
        (
            "named/two-update-rules",
            "zone x.test { type master; file \"fwd\"; update-policy local; «allow-update { any; };|» };",
        ),
        ("named/undefined-acl", "zone x.test { type master; file \"fwd\"; allow-transfer { «standby|none»; }; };"),
        ("named/undefined-name", "masters m { 10.0.0.1; }; zone y.test { type slave; masters { «ns.x.test|m»; }; };"),
        ("named/undefined-name", "options { response-policy { zone «y|x».test; }\n add-soa no; }; ZONE"),
        ("named/undefined-name", "logging { category default { «debug|default_debug»; }; }; ZONE"),
        ("named/undefined-name", "«|include \"/etc/rndc.key\";» controls { inet * allow { any; } keys { k; }; }; ZONE"),
        ("blocks/unended-statement", "«acl a|dyndb a \"b.so\"» { first second }; ZONE"),
        ("blocks/missing-semicolon", "options { recursion no«|;» };"),
        ("blocks/stray-semicolon", "options { recursion no;«;|» };"),
        ("blocks/unclosed-comment", "ZONE /* a note «|*/»"),
        ("blocks/unclosed-quote", "zone x.test { type master; file \"fwd«|\"»; };"),
        ("blocks/unended-statement", "options { allow-query { 10.0.0.1«|;» 10.0.0.2; }; };"),
        ("blocks/unmatched-brace", "options { recursion no; «|};»"),
        ("blocks/unmatched-brace", "ZONE «};|»"),
    ];
    each_mistake(|text| lab(text, API), &rows);
}

#[test]
fn each_mistake_in_a_record_has_its_code() {
    let rows = [
        ("zone/cname-conflict", "a CNAME b\n«a|c» A 10.0.0.1"),
        ("zone/cname-conflict", "a CNAME b\n«a|c» CNAME d"),
        ("zone/extra-data", "a A 10.0.0.1 «|;»note"),
        ("zone/indented-line", "« |»a1 A 10.0.0.1"),
        ("zone/invalid-address", "a A 10.0.0.«02|2»"),
        ("zone/invalid-address", "a AAAA «10.0.0.1|fd00::1»"),
        ("zone/invalid-directive", "$TTL «soon|1h»"),
        ("zone/invalid-generate", "$GENERATE «3-1|1-3» a$ A 10.0.0.$"),
        ("zone/invalid-host-name", "a«_|-»b A 10.0.0.1"),
        ("zone/invalid-name", "a«..|.»b A 10.0.0.1"),
        ("zone/invalid-number", "_s._tcp SRV 0 0 «65536|65535» a.other.test."),
        ("zone/missing-data", "_s._tcp SRV 0 «|0 »80 a.other.test."),
        ("zone/named-conf-statement", "«|; »zone \"y.test\" IN {"),
        ("zone/ns-without-address", "@ NS ns\nns «CNAME a|A 10.0.0.1»"),
        ("zone/ns-without-address", "@ NS ns.x.test«|.»\nns A 10.0.0.1"),
        ("zone/unlisted-type", "a IN «NOVELTY|BRID» AAAA"),
        ("zone/unbalanced", "a TXT ( \"b\" «|)»"),
        ("zone/unknown-type", "a «AA|A» 10.0.0.1"),
        ("zone/unknown-type", "a«| A 10.0.0.1»"),
        ("zone/wildcard-ns", "«*.|»a NS ns.other.test."),
        ("zone/wrong-class", "a «CH|IN» A 10.0.0.1"),
        ("zone/wrong-comment-mark", "«#|;» a note"),
    ];
    each_mistake(|text| lab("ZONE", &format!("{text}\n")), &rows);
}

#[test]
fn each_mistake_in_a_whole_zone_has_its_code() {
    let rows = [
        ("zone/indented-line", "«|@» SOA a.test. b.test. 1 1 1 1 1\n@ NS a.test.\n"),
        ("zone/invalid-serial", "@ SOA a.test. b.test. «202701150001|2027011501» 1 1 1 1\n@ NS a.test.\n"),
        ("zone/invalid-time", "@ SOA a.test. b.test. 1 «1y|1w» 1 1 1\n@ NS a.test.\n"),
        ("zone/misplaced-soa", "«a|@» SOA a.test. b.test. 1 1 1 1 1\n@ NS a.test.\n"),
        ("zone/no-final-newline", "@ SOA a.test. b.test. 1 1 1 1 1\n@ NS a.test.\n$GENERATE 1-3 a$ A 10.0.0.$«|\n»"),
        ("zone/no-ns", "@ SOA a.test. b.test. 1 1 1 1 1\n«|@ NS a.test.\n»"),
        ("zone/no-soa", "«y|x».test. SOA a.test. b.test. 1 1 1 1 1\n@ NS a.test.\n"),
        ("zone/second-soa", "@ SOA a.test. b.test. 1 1 1 1 1\n@ NS a.test.\n«|; »@ SOA a.test. b.test. 2 1 1 1 1\n"),
    ];
    each_mistake(|text| lab("ZONE", "").write("zones/fwd", format!("$TTL 60\n{text}")), &rows);
}

#[test]
fn lines_that_follow_from_one_open_parenthesis_are_one_finding() {
    let zone = "@ SOA a.test. b.test. ( 1\n 1h\n 1h 1h 1h\n@ NS a.test.\n";
    lab("ZONE", "").write("zones/fwd", zone).finds_only(&["syntax/refused"]);
}

#[test]
fn removed_options_are_one_finding() {
    let lab = lab("options { dnssec-enable yes;\n dnssec-lookaside auto; }; ZONE", API);
    lab.finds_only(&["syntax/version-dependent"]);
    lab.warns("syntax/version-dependent", &["named.conf:1", "named.conf:2"]);
}

#[test]
fn records_that_load_and_mislead_have_a_kind_of_flaw() {
    for (records, kind) in [
        ("a TXT b\nIN A 10.0.0.1\n", Some(FlawKind::NotIndented)),
        ("a TXT b\n IN A 10.0.0.1\n", None),
        ("a CNAME 10.0.0.1\n", Some(FlawKind::AddressForName)),
        ("b NS ns.other.test.\na.b A 10.0.0.1\n", Some(FlawKind::Delegated)),
        ("b NS ns.other.test.\na.c A 10.0.0.1\n", None),
    ] {
        let found = lab("ZONE", records).install(|it| it.site.records().find_map(|r| Some(r.typo.as_ref()?.flaw.kind)));
        assert_eq!(found, kind, "{records}");
    }
}

#[test]
fn a_zone_whose_name_is_a_placeholder_may_be_any() {
    assert_eq!(answer(&lab(&ZONE.replace("x.test", "<domain>"), API), "a.y.test"), "hidden");
}

#[test]
fn with_carriage_returns_a_comment_hides_the_rest() {
    let with_returns = |lab: Lab, path| lab.replace_all(path, "\n", "\r");
    with_returns(lab("ZONE", &format!("; names\n{API}")), "zones/fwd").errs("file/carriage-returns", &["comment"]);
    with_returns(lab("options {};\n// names\nZONE\n", API), "named.conf").errs("file/carriage-returns", &["comment"]);
    let lone = "$ORIGIN x.test.\n@ 60 SOA ns. me. 1 2 3 4 5\n@ NS ns.\n; the end\n";
    with_returns(Lab::empty().write("x.zone", lone), "x.zone").is_quiet("syntax/refused");
}

#[test]
fn a_file_may_not_include_itself() {
    lab("ZONE", "$INCLUDE /var/named/zones/fwd\n").errs("zone/include-loop", &["itself"]);
    lab("ZONE", "$INCLUDE /var/named/keys/fwd\n").is_quiet("syntax/refused");
    lab("ZONE include \"named.conf\";", API).errs("named/include-loop", &["itself"]);
}

#[test]
fn a_zone_of_another_server_is_not_held_to_the_rules_of_named() {
    let zone = "$ORIGIN x.test.\n@ 60 SOA ns me 1 2 3 4 5\n@ NS ns\n";
    let alone = Lab::empty().write("dns/x.zone", zone);
    alone.errs("zone/ns-without-address", &[]);
    alone.clone().write("Corefile", "y.test {\n  file /etc/y.zone\n}\n").errs("zone/ns-without-address", &[]);
    let beside = alone.clone().write("dns/Corefile", "x.test {\n  file /etc/y.zone\n}\n");
    beside.warns("zone/ns-without-address", &[]);
    let served = alone.write("Corefile", "x.test {\n  file /etc/x.zone\n}\n");
    served.clone().append("dns/x.zone", "a_b A 10.0.0.1\n").is_clean();
    served.append("dns/x.zone", "a A 10.0.0\n").errs("syntax/refused", &["CoreDNS"]);
}

#[test]
fn a_pasted_character_before_the_type_is_named() {
    lab("ZONE", "alias\u{A0} CNAME api\n").errs("zone/pasted-character", &["non-breaking"]);
    lab("ZONE", "\u{200B}$TTL 60\n").errs("syntax/refused", &["invisible"]);
    lab("ZONE", "note TXT \"a\u{A0}b\"\n").is_quiet("syntax/misread");
}

#[test]
fn a_playbook_may_rename_a_zone_file_to_the_name_of_its_zone() {
    let config = "options { directory \"/var/named\"; };\nzone \"x.test\" { type master; file \"{{ 'x.test' }}\"; };\n";
    let lab = Lab::empty().write("templates/named.conf.j2", config).write("files/db.x.test", format!("{HEAD}{API}"));
    assert_eq!(lab.workspace(|workspace| workspace.loaded.documents.len()), 1);
}

#[test]
fn an_unknown_line_may_open_the_soa_record() {
    let zone = |head: &str| format!("$TTL 1h\n{head}\n 1 ; serial\n 1h\n 1h\n 1w\n 1h )\n@ NS ns.other.test.\n");
    lab("ZONE", "").write("zones/fwd", zone("‹head›")).is_quiet("syntax/refused");
    lab("ZONE", "").write("zones/fwd", zone("; no head")).errs("syntax/refused", &[]);
}
