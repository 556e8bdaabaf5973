use crate::dialects::dns::fixtures::{each_fault, each_mistake, served_by};
use crate::testing::Lab;

const FILE: &str = "Corefile";
const MISSING: &str = "dns/missing-name";
const REFUSES: &str = "dns/server-refuses-nodes";
const PATTERN: &str = r"^.+\.apps\.lab\.example\.test\.$";

#[test]
fn the_usual_faults_are_caught_on_their_lines() {
    each_fault(
        FILE,
        &[
            (" api.lab", " apii.lab", MISSING),
            ("api-int.lab.example.test", "api-int.lab.exmaple.test", MISSING),
            (r"\.apps\.", r"\.app\.", MISSING),
            (r"test\.$", "test$", MISSING),
            ("10.10.0.2\"\n        fallthrough", "10.10.0.2\"", MISSING),
            ("10.10.0.2 api.", "10.10.0.10 api.", "dns/wrong-address"),
            ("IN A 10.10.0.2", "IN A 10.10.0.10", "dns/wrong-address"),
            ("10.10.0.11 ", "10.10.0.111 ", "address/dns-mismatch"),
            ("    hosts {", "    acl { block net 10.0.0.0/8\n}\n    hosts {", REFUSES),
            ("lab.example.test 10.10.0.0/24", "lab.example.test:5353 10.10.0.0/24:5353", REFUSES),
        ],
    );
    served_by(FILE).replace(FILE, "IN A lab.", "IN A lob.").errs(MISSING, &["its plugin leave out"]);
    served_by(FILE).append(FILE, "apps.lab.example.test {\n}\n").errs(MISSING, &["server block is not asked"]);
    served_by(FILE).replace(FILE, " 10.10.0.0/24", "").warns("dns/missing-pointer", &["server block"]);
    served_by(FILE).replace_all(FILE, "bind 10.10.0.2", "bind 127.0.0.1").errs(REFUSES, &["`bind`"]);
}

#[test]
fn a_reverse_block_of_its_own_hides_no_fault_of_the_other() {
    let with = |hosts: &str| {
        let lab = served_by(FILE).replace(FILE, " 10.10.0.0/24", "").replace(FILE, "hosts {", "hosts {\nno_reverse");
        let names = Lab::dnsmasq().read("cluster.hosts");
        lab.append(FILE, &format!("10.10.0.0/24 {{\n{hosts} {{\n{names}}}\n}}\n"))
    };
    let lab = with("hosts /dev/null .");
    lab.is_clean();
    lab.replace(FILE, "lab.example.test {", "lab.example.test:5353 {").errs(REFUSES, &["5353"]);
    with("hosts").warns("dns/missing-pointer", &["outside the zones of `hosts`"]);
}

#[test]
fn hosts_without_fallthrough_hides_the_forwarder() {
    let with = |last: &str| {
        served_by(FILE).replace(FILE, "    forward", &format!("hosts {{\n10.10.0.3 a.x\n{last}}}\nforward"))
    };
    with("").warns("dns/no-forwarding", &["`fallthrough`"]);
    with("fallthrough\n").is_clean();
}

#[test]
fn a_block_that_is_left_open_is_named() {
    let lab = served_by(FILE).replace(FILE, "10.10.0.1\n}", "10.10.0.1");
    lab.errs("coredns/unbalanced", &["`.:53` lacks its closing brace"]);
    lab.finds_only(&["syntax/refused"]);
}

#[test]
fn each_mistake_has_its_code() {
    let rows = [
        ("coredns/unknown-plugin", "«foward|forward» . 10.0.0.1"),
        ("coredns/unlisted-plugin", "«gateway|log»"),
        ("coredns/removed-plugin", "«proxy|forward» . 10.0.0.1"),
        ("coredns/recent-plugin", "«multisocket|log»"),
        ("coredns/given-twice", "hosts\n«hosts|log»"),
        ("coredns/given-twice", "}\n«x:53|x:54» {"),
        ("coredns/unbalanced", "hosts«| »{\n}"),
        ("coredns/unbalanced", "log \"a«|\"»"),
        ("coredns/invalid-setting", "forward «|.» 10.0.0.1"),
        ("coredns/invalid-setting", "hosts {\n«fallthrough|ttl 1»\n10.0.0.1 a.x\n}"),
        ("coredns/invalid-setting", "template IN A {\nmatch «|.»*.apps.x\n}"),
        ("coredns/invalid-setting", "template IN A {\n«fallthroug|fallthrough»\n}"),
        ("coredns/invalid-answer", "template IN A {\nanswer \"{{ .Name }} A 10.0.0.«300|30»\"\n}"),
        ("coredns/no-soa", "file «a|b».zone"),
    ];
    let zones = Lab::empty().write("a.zone", "a A 10.0.0.1\n").write("b.zone", "@ 1 SOA a b 1 1 1 1 1\n@ 1 NS a.y.\n");

    each_mistake(|text| zones.clone().write(FILE, format!("x {{\n{text}\n}}\n")), &rows);
}

#[test]
fn repairs_are_in_its_words() {
    let lab = served_by(FILE);
    let text = lab.read(FILE);
    for broken in [
        lab.clone().drop_lines(FILE, "api-int"),
        lab.clone().drop_lines(FILE, "fallthrough"),
        lab.clone().replace(FILE, r"test\.$", "test$"),
        lab.clone().write(FILE, format!("{}}}\n", &text[..text.find("    template").unwrap()])),
    ] {
        broken.errs(MISSING, &[]);
        broken.repaired().is_clean();
    }
}

#[test]
fn a_wildcard_may_be_written_in_many_ways() {
    for pattern in [".*.apps.lab.example.test", r"(?P<a>[\w-]+)[.]apps[.]", r#""^(.*\.)?apps\.lab\.example\.test\.?$""#]
    {
        served_by(FILE).replace(FILE, PATTERN, pattern).is_clean();
    }
    let lab = served_by(FILE).drop_lines(FILE, "match");
    lab.clone().replace(FILE, "IN A lab.", "IN ANY apps.lab.").is_clean();
    let renaming =
        "rewrite stop {\nname regex (.*)\\.apps\\.lab api.lab.example.test\nanswer auto\n}\ntemplate IN A x {";
    lab.replace(FILE, "template IN A lab.example.test {", renaming).is_clean();
}

#[test]
fn zone_files_are_found_by_file_and_by_auto() {
    let with = |plugins: &str| {
        let text = format!(". {{\n{plugins}\nforward . 10.30.0.1\n}}\n");
        Lab::bind().remove("named/named.conf").write(FILE, text)
    };
    let files = "file /etc/acme.test.zone acme.test\nfile 10.30.0.zone 10.30.0.0/24";
    with(files).is_clean();
    with(files).drop_lines("named/acme.test.zone", "*.apps").errs(MISSING, &["apps"]);
    with(&format!("{files}\nhosts {{\n10.30.0.9 nas.acme.test\n}}")).errs(MISSING, &["fallthrough"]);
    with("auto acme.test {\ndirectory /named (acme.*)\\.zone {1}\n}").is_quiet(MISSING);
    with("file gone.zone acme.test").remove("named").abstains(MISSING, "gone.zone");
}

#[test]
fn a_corefile_in_a_config_map_counts_unless_it_is_a_clusters_own() {
    let lab = served_by(FILE).drop_lines(FILE, "api-int");
    let wrapped = |text: String| {
        let map = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: dns\ndata:\n  Corefile: |\n    ";
        lab.clone().remove(FILE).write("dns.yaml", format!("{map}{}", text.replace('\n', "\n    ")))
    };
    wrapped(lab.read(FILE)).errs(MISSING, &["api-int", "dns.yaml"]);
    wrapped(lab.read(FILE).replace("errors", "kubernetes cluster.local")).skips(MISSING, "no DNS files");
}

#[test]
fn a_file_that_is_cut_off_or_imports_itself_is_one_error() {
    let lab = served_by(FILE);
    let text = lab.read(FILE);
    lab.clone().write(FILE, &text[..text.find("api-int").unwrap()]).finds_only(&["syntax/refused"]);
    lab.replace(FILE, "errors", "import common\nimport common").finds_only(&["syntax/over-limit"]);
}

#[test]
fn a_file_under_the_wrong_zone_is_shown_in_the_corefile() {
    let zone = Lab::empty().write("db.x", "$ORIGIN x.test.\n@ 1 SOA a b 1 1 1 1 1\n@ 1 NS a\na 1 A 10.0.0.1\n");
    let with = |name: &str| zone.clone().write(FILE, format!("{name} 10.0.0.0/24 {{\nfile db.x\n}}\n"));
    assert_eq!(with("y.test").warns("coredns/wrong-zone", &["zone y.test"]).labels[0].path, FILE);
    with("x.test").is_clean();
}
