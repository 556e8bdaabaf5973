use super::Policies;
use crate::source::Sources;
use crate::testing::Lab;
use crate::testing::certificates::leaf;

const RULE: &str = "policy/ours";
const CONFIG: &str = "install-config.yaml";

/// `that` is on line 5.
fn asserting(that: &str, more: &str) -> String {
    format!("version = 1\n[[assert]]\nid = 'ours'\nmessage = 'it is not so'\nthat = \"{that}\"\n{more}\n")
}

fn lab(that: &str) -> Lab {
    Lab::dnsmasq().policy(&asserting(that, ""))
}

fn read(text: &str) -> Result<Policies, String> {
    Policies::read(&[Sources::default().add("p.toml".into(), text.into())]).map_err(|error| error.to_string())
}

#[track_caller]
fn refuses(text: &str, words: &str) {
    let fault = read(text).unwrap_err();
    assert!(fault.starts_with("p.toml:") && fault.contains(words), "{fault}");
}

#[test]
fn an_assertion_sees_how_a_node_is_connected() {
    let with = |that: &str| {
        let policy =
            format!("version = 1\n[[assert]]\nid = 'link'\nfor-each = 'node'\nthat = \"{that}\"\nmessage = 'wrong'\n");
        Lab::example("disconnected").policy(&policy)
    };
    let all = "node.gateway == '10.70.0.1' && node.prefix_length == 24 && node.vlan == 70 && node.mtu == 9000";
    with(&format!("{all} && node.name_servers == ['10.70.0.2'] && 'time.acme.test' in site.time_sources"))
        .is_quiet("policy/link");
    assert!(with("node.vlan == 71").errs("policy/link", &[]).labels[0].excerpt.line.contains("id: 70"));
}

#[test]
fn the_built_in_needs_are_in_the_same_language() {
    read(include_str!("../../../policies/openshift-3.toml")).unwrap();
    let text = include_str!("../../../policies/openshift-4.toml");
    assert_eq!(read(text).unwrap().needs[0].services.len(), 4);
    Lab::dnsmasq().policy(text).is_clean();
}

#[test]
fn mistakes_are_found_at_load_even_where_nothing_is_evaluated() {
    for (that, words) in [
        ("site.cluster.fps", "5:22: there is no field `fps`; did you mean `fips`?"),
        ("true || site.nods.size() > 0", "did you mean `nodes`?"),
        ("site.certificates.all(c, c.is_cs)", "did you mean `is_ca`?"),
        ("false && inCdir('::1', '::/0')", "5:18: there is no function `inCdir`; did you mean `inCidr`?"),
        ("has(site.clutser)", "did you mean `cluster`?"),
        ("cluster.fips", "did you mean `site.cluster`?"),
        ("node.name == 'a'", "without `for-each = \"node\"`"),
        ("site.nodes.exists(n, n.role == 'infar')", "did you mean `infra`?"),
        ("site.nodes.exists(n, 'wroker' in n.roles)", "did you mean `worker`?"),
        ("site.method in ['upi', 'ipo']", "did you mean `ipi`?"),
        ("site.nodes.size()", "true or false, not int"),
        ("site.nodes.all(n, n.name)", "true or false, not string"),
        ("site.name == 1", "`==` cannot be applied to string and int"),
        ("size()", "`size` cannot be applied to nothing"),
        ("site.domain != null", "`has(a.b)`"),
        ("site.release >= '4.16'", "releaseIn"),
        ("releaseIn('new')", "not a range of releases"),
        ("inCidr('10.0.0.1', '10.20/16')", "`10.20/16` is not an address"),
        ("site.name.matches('(')", "unclosed group"),
        ("site.name = 'é'", "5:19: `=` is not CEL"),
        ("site.name ==", "ends too early"),
        ("", "ends too early"),
        ("lists.range(1000000000).all(i, true)", "there is no function `range`"),
    ] {
        refuses(&asserting(that, ""), words);
    }
    refuses(&asserting("true", "help = 'see {site.nmae}'"), "6:19: there is no field `nmae`; did you mean `name`?");
    refuses(&asserting("true", "help = 'see {site'"), "not closed");
    refuses(&asserting("true", "sevrity = 'note'"), "did you mean `severity`?");
    refuses(&asserting("true", "when = { releases = 'new' }"), "not a range of releases");
    refuses(
        "version = 1\n[[name]]\nname = 'a.{domian}'",
        "3:11: there is no placeholder `domian`; did you mean `domain`?",
    );
    refuses("version = 1\n[[certificate]]\nid = 'a'\nnames = ['a.{domain']", "this is not a name");
    refuses("version = 1\n[[service]]\nid = 'a'\nport = 81\nfront = 'api'\nmembers = []", "a longer list");
    refuses("[[name]]\nname = 'a'", "`version` is missing");
}

#[test]
fn a_runaway_is_stopped() {
    for (open, close) in [("(", ")"), ("[", "]"), ("size(", ")"), ("1 + ", ""), ("true ? 1 : ", "")] {
        refuses(&asserting(&format!("{}1{}", open.repeat(300), close.repeat(300)), ""), "nested more than");
    }
    refuses(&asserting(&"(".repeat(100_000), ""), "longer than");
    let loops = format!("{}true{}", "site.nodes.all(n, ".repeat(14), ")".repeat(14));
    lab(&loops).errs(RULE, &["too many steps", "policy.toml:5"]);
    let growing = format!("['abcdefghijklmnop']{}.size() > 0", ".map(s, s + s + s + s + s + s)".repeat(16));
    lab(&growing).errs(RULE, &["too many steps"]);
    let shared = format!("[1]{} == []", ".map(a, [a, a, a, a, a, a, a, a])".repeat(20));
    lab(&shared).errs(RULE, &["too many steps"]);
    lab("site.nodes[9].name == 'a'").errs(RULE, &["a list of 6 has no item 9"]);
}

#[test]
fn functions_and_operators_give_what_cel_does() {
    let truths = [
        "site.cluster.control_plane_replicas % 2 + 1 == 2 && -7 / 2 == -3 && 2 * 3 - 1 >= 5 && 'a' < 'b'",
        "inCidr('10.0.1.0/24', '10.0.0.0/16') && !inCidr('10.0.0.0/8', '10.0.0.0/16') && !inCidr('::1', '0.0.0.0/0')",
        "cidrsOverlap('10.0.0.0/8', '10.1.0.0/16') && prefixLength('fd00::/64') == 64 && !isIPv4('::1')",
        "releaseIn('>=4.9') && !releaseIn('4.6-4.9')",
        "site.name.split('.')[0].upperAscii() == 'LAB' && site.name.matches('^l.b') && site.name.endsWith('test')",
        "site.nodes.map(n, n.role).distinct().size() == 3 && site.nodes.exists_one(n, n.role == 'bootstrap')",
        "int('12') == 12 && string(12).contains('2') && size('é') == 1 && (has(site.phase) ? false : true)",
        "site.proxy.https == '' && site.services.all(s, s.pools.all(p, p.members.exists(m, m.state == 'active')))",
        "1 / 0 == 1 || true",
    ];
    for that in truths {
        let report = lab(that).check();
        assert!(report.findings.iter().all(|finding| finding.rule != RULE), "{that}");
        assert!(report.not_checked.iter().all(|skipped| skipped.rule != RULE), "{that}");
        lab(&format!("!({that})")).errs(RULE, &["it is not so"]);
    }
}

#[test]
fn a_finding_shows_the_value_that_decided_and_then_the_assertion() {
    let finding = lab("site.nodes.all(n, n.address != '10.10.0.20')").errs(RULE, &["`address` is 10.10.0.20"]);
    let paths: Vec<_> = finding.labels.iter().map(|label| label.path.as_str()).collect();
    assert_eq!(paths, ["dnsmasq.conf", "policy.toml"]);
    let finding = lab("site.cluster.platform == 'none' && site.cluster.network_type == 'Calico'").errs(RULE, &[]);
    assert_eq!((finding.primary().path.as_str(), finding.primary().line), (CONFIG, 12));
}

#[test]
fn what_the_files_do_not_give_is_not_checked() {
    lab("!site.cluster.fips").append(CONFIG, "fips: <fips>\n").skips(RULE, "`fips`");
    lab("site.cluster.fips").remove(CONFIG).skips(RULE, "`cluster`");
    lab("site.phase != 'running'").skips(RULE, "`phase`");
    lab("releaseIn('>=4.16')").any_release().skips(RULE, "`release`");
    lab("site.cluster.machine_networks.all(n, isIPv4(n))")
        .replace(CONFIG, "10.10.0.0/24", "<cidr>")
        .skips(RULE, "`machine_networks`");
    lab("site.proxy.https == ''").append(CONFIG, "proxy:\n  httpsProxy: <proxy>\n").skips(RULE, "`https`");
    for (that, more) in [("site.nodes.all(n, false)", ""), ("false", "for-each = 'node'")] {
        Lab::example("cloud-aws").policy(&asserting(that, more)).skips(RULE, "`nodes`");
    }
    lab("site.phase == 'running' && site.cluster.fips").errs(RULE, &["`fips` is false"]);
}

#[test]
fn an_assertion_is_chosen_and_excused_like_any_rule() {
    let faulty = || Lab::dnsmasq().policy(&asserting("node.address != '10.10.0.21'", "for-each = 'node'"));
    let with = |settings: &str| faulty().write("preshift.toml", format!("version = 1\n{settings}"));
    faulty().finds_only(&[RULE]);
    with("[rules]\nignore = ['policy/ours']").is_clean();
    with("[rules.severity]\n'policy/ours' = 'note'").notes(RULE, &[]);
    with("[[waiver]]\nrule = 'policy/ours'\nreason = 'moving'").is_clean();
    let commented =
        |id: &str| faulty().replace("dnsmasq.conf", "10.10.0.21", &format!("10.10.0.21 # preshift: ignore {id}"));
    commented(RULE).is_clean();
    commented("policy/oura").warns("policy/stale-waiver", &["did you mean `policy/ours`"]);
    commented(RULE).remove("policy.toml").is_clean();
    Lab::dnsmasq().policy(&asserting("false", "when = { methods = ['ipi'] }")).is_clean();
}

#[test]
fn the_addressing_example() {
    let lab = || Lab::dnsmasq().policy(include_str!("../../../examples/policies/addressing.toml"));
    lab().is_clean();
    let moved = ["dnsmasq.conf", "cluster.hosts", "haproxy.cfg"]
        .iter()
        .fold(lab(), |lab, path| lab.replace_all(path, "10.10.0.21", "10.10.1.21"));
    moved.errs("policy/node-subnet", &["worker1 is at 10.10.1.21", "policy.toml:8"]);
    lab().replace(CONFIG, "172.30.", "172.21.").errs("policy/clear-of-the-vpn", &["172.21.0.0/16"]);
}

#[test]
fn the_production_example() {
    let lab = Lab::dnsmasq().policy(include_str!("../../../examples/policies/production.toml"));
    lab.is_clean();
    let lab =
        ["dnsmasq.conf", "cluster.hosts", CONFIG].iter().fold(lab, |lab, path| lab.replace_all(path, "lab", "prod"));
    lab.errs("policy/three-infra-nodes", &["has 0 of the 3"]);
    lab.errs("policy/fips", &["install-config.yaml:4"]);
    lab.clone().release("4.14").warns("policy/supported-release", &["4.14"]);
    let roles = "version = 1\n[roles]\nworker0 = 'infra'\nworker1 = 'infra'\nworker2 = 'infra'";
    let mended = lab
        .append(CONFIG, "fips: true\n")
        .append("cluster.hosts", "10.10.0.22 worker2.prod.example.test\n")
        .write("preshift.toml", roles);
    ["policy/three-infra-nodes", "policy/fips", "policy/supported-release"]
        .iter()
        .for_each(|rule| mended.is_quiet(rule));
}

fn with_shared_services() -> Lab {
    let pool = "listen metrics\n    bind :9100\n    server worker0 10.10.0.20:9100 check\n    server worker1 10.10.0.21:9100 check\n";
    Lab::dnsmasq()
        .policy(include_str!("../../../examples/policies/shared-services.toml"))
        .append("cluster.hosts", "10.10.0.5 vault.lab.example.test\n")
        .append("haproxy.cfg", pool)
}

#[test]
fn the_shared_services_example() {
    let lab = with_shared_services;
    lab().is_clean();
    lab()
        .drop_lines("cluster.hosts", "vault")
        .errs("dns/missing-name", &["vault.lab.example.test", "policy.toml:4 requires it"]);
    lab().drop_lines("haproxy.cfg", "10.10.0.21:9100").warns("lb/missing-member", &["worker1", "9100"]);
    lab().drop_lines("haproxy.cfg", "9100").drop_lines("haproxy.cfg", "metrics").warns("lb/port-not-bound", &["9100"]);
    let lasting = |days| lab().write("vault.crt", leaf(&["vault.lab.example.test"]).days(days).self_signed().pem());
    lasting(800).warns("policy/short-lived-certificates", &["vault.crt:1"]);
    lasting(90).is_quiet("policy/short-lived-certificates");
}

#[test]
fn a_further_service_may_have_any_roles_on_either_front() {
    let lab = with_shared_services().replace("policy.toml", "\"ingress\"", "\"api\"");
    lab.is_clean();
    let lab = lab.replace("policy.toml", "[\"worker\"]", "[\"worker\", \"control-plane\"]");
    lab.warns("lb/missing-member", &["master0", "9100"]);
    lab.replace("policy.toml", "\"worker\", ", "").errs("lb/missing-member", &["master0", "9100"]);
}

#[test]
fn a_further_certificate_need_is_enforced() {
    let with = |path: &str, name: &str| with_shared_services().write(path, leaf(&[name]).self_signed().pem());
    with("vault.crt", "safe.other.test").errs("cert/name-mismatch", &["vault.lab.example.test"]);
    with("vault.crt", "vault.lab.example.test").is_quiet("cert/name-mismatch");
    let more = "[[certificate]]\nid = 'api'\nnames = ['k8s.{base-domain}']";
    with("api.crt", "api.lab.example.test")
        .append("policy.toml", more)
        .errs("cert/name-mismatch", &["k8s.example.test"]);
}

#[test]
fn further_node_records_count_the_nodes_of_their_role() {
    let need = "role = 'worker'\nname = 'cache-{index}.{domain}'\nservice = '_cache._tcp.{domain}'\nport = 11211";
    let lab = Lab::dnsmasq().policy(&format!("version = 1\n[[node-record]]\n{need}"));
    lab.errs("dns/etcd-records", &["cache-1.lab.example.test do not", "each worker node"]);
    let records = |index| {
        let name = format!("cache-{index}.lab.example.test");
        format!("address=/{name}/10.10.0.2{index}\nsrv-host=_cache._tcp.lab.example.test,{name},11211\n")
    };
    lab.append("dnsmasq.conf", &(records(0) + &records(1))).is_clean();
}

#[test]
fn a_further_name_that_is_left_to_a_forwarder_is_not_checked() {
    let lab = Lab::dnsmasq().policy("version = 1\n[[name]]\nname = 'registry.corp.test'");
    lab.is_clean();
    lab.skips("dns/missing-name", "");
}

#[test]
fn an_assertion_may_not_take_a_rules_id() {
    let sources = Sources::default();
    let check = |ids: [&str; 2]| {
        let text = ids.map(|id| format!("[[assert]]\nid = '{id}'\nthat = 'true'\nmessage = 'no'\n")).concat();
        let policies = Policies::read(&[sources.add("p.toml".into(), format!("version = 1\n{text}").into())]).unwrap();
        crate::rules::policy::assertions::require_new_ids(&sources, &policies.assertions)
            .map_err(|error| error.to_string())
    };
    assert_eq!(check(["a", "b"]), Ok(()));
    assert_eq!(check(["a", "a"]), Err("p.toml:7:6: there is a rule `policy/a` already".to_owned()));
    assert!(check(["a", "stale-waiver"]).is_err());
}
