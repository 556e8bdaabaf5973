use crate::dialects::dns::fixtures::{each_fault, each_mistake, served_by};
use crate::testing::Lab;

const CONF: &str = "unbound.conf";
const MISSING: &str = "dns/missing-name";
const REFUSES: &str = "dns/server-refuses-nodes";

#[test]
fn the_usual_faults_are_caught_on_their_lines() {
    let wildcard = "local-zone: \"apps.lab.example.test.\" redirect\n    local-data: \"apps";
    each_fault(
        CONF,
        &[
            ("\"api.lab", "\"apii.lab", MISSING),
            ("api-int.lab", "api_int.lab", MISSING),
            (wildcard, "local-data: \"*.apps", MISSING),
            (wildcard, "local-data: \"apps", MISSING),
            (
                "api-int.lab.example.test. IN A 10.10.0.2",
                "api-int.lab.example.test. CNAME api.lab.example.test.",
                MISSING,
            ),
            ("api.lab.example.test. IN A 10.10.0.2", "api.lab.example.test. IN A 10.10.0.10", "dns/wrong-address"),
            ("300 A 10.10.0.11", "300 A 10.10.0.111", "address/dns-mismatch"),
            ("10.10.0.11 master1", "10.10.0.11 master2", "dns/pointer-mismatch"),
            ("local-data-ptr: '10.10.0.11", "local-data: '10.10.0.11.in-addr.arpa PTR", "dns/missing-pointer"),
            (".test.\" static", ".test.\" redirect", "unbound/data-below-redirect"),
            ("interface: 10.10.0.2", "interface: 127.0.0.1", REFUSES),
            ("interface: 10.10.0.2", "interface: 10.10.0.2@5335", REFUSES),
            ("10.10.0.0/24 allow", "10.10.0.0/24 refuse_non_local", "dns/no-forwarding"),
            ("10.10.0.0/24 allow", "10.1.0.0/24 allow", REFUSES),
            ("10.10.0.0/24 allow", "10.10.0.0/24 refuse access-control: 10.0.0.0/8 allow", REFUSES),
            ("\"apps.lab.example.test. IN", "\"*.apps.lab.example.test. IN", "unbound/data-below-redirect"),
        ],
    );
}

#[test]
fn each_mistake_has_its_code() {
    let rows = [
        ("unbound/unknown-option", "«local-dat|local-data»: \"a.x A 10.0.0.1\""),
        ("unbound/unlisted-option", "«frobnicate|verbosity»: 1"),
        ("unbound/recent-option", "«log-destaddr|log-queries»: yes"),
        ("unbound/malformed-line", "local-data: «a.x A 10.0.0.1|'a.x A 10.0.0.1'»"),
        ("unbound/malformed-line", "local-data«|:» \"a.x A 10.0.0.1\""),
        ("unbound/malformed-line", "local-data: \"a.x A 10.0.0.1«|\"»"),
        ("unbound/malformed-line", "local-zone: \"x\"«| static»"),
        ("unbound/invalid-record", "local-data: \"a.x A 10.0.0.«300|30»\""),
        ("unbound/invalid-record", "local-data: \"a.x «|A» 10.0.0.1\""),
        ("unbound/invalid-value", "local-data-ptr: \"«a.x 10.0.0.1|10.0.0.1 a.x»\""),
        ("unbound/invalid-value", "local-zone: x «redirct|redirect»"),
        ("unbound/invalid-value", "access-control: «10.0.0/24|<network>» allow"),
        ("unbound/invalid-value", "do-ip6: «false|no»"),
        (
            "unbound/wrong-clause",
            "forward-zone:\nname: .\n«|server:»\nlocal-data: 'a.x A 10.0.0.1'\nlocal-zone: x static",
        ),
        (
            "unbound/data-below-redirect",
            "local-zone: x redirect\nlocal-data: 'a.x A 10.0.0.1'\n«|local-zone: a.x static»",
        ),
    ];
    each_mistake(|text| Lab::empty().write(CONF, format!("server:\nport: 53\nlocal-zone: y static\n{text}\n")), &rows);
}

#[test]
fn what_is_missing_is_added_in_its_words() {
    for dropped in ["api-int", "apps.lab", "'10.10.0.11"] {
        let lab = served_by(CONF).drop_lines(CONF, dropped);
        assert_ne!(lab.repaired().read(CONF), lab.read(CONF), "{dropped}");
        lab.repaired().is_clean();
    }
}

#[test]
fn only_a_whole_configuration_has_defaults() {
    let lab = served_by(CONF).drop_lines(CONF, "interface");
    lab.errs(REFUSES, &["only on loopback"]);
    let fragment = lab.clone().remove(CONF).write("unbound.conf.d/lab.conf", lab.read(CONF));
    fragment.is_clean();
    fragment.clone().replace("unbound.conf.d/lab.conf", "10.10.0.0/24", "10.1.0.0/24").warns(REFUSES, &["access"]);
    let with_main = |text: &str| fragment.clone().write(CONF, text);
    with_main("include-toplevel: \"/etc/unbound/unbound.conf.d/*.conf\"\n").errs(REFUSES, &[]);
    with_main("server:\n interface: eth0\ninclude: /etc/unbound/unbound.conf.d/*.conf\n").is_clean();
    with_main("server:\n interface: eth0\n").warns("unbound/file-not-read", &["lab.conf"]);
    lab.drop_lines(CONF, "api-int").append(CONF, "include: more.conf\n").abstains(MISSING, "more.conf");
}

#[test]
fn a_server_in_front_may_relay_to_another_port() {
    let lab = served_by(CONF).replace(CONF, "interface: 10.10.0.2", "interface: 127.0.0.1@5335");
    lab.errs(REFUSES, &["5335"]);
    lab.append("dnsmasq.conf", "server=127.0.0.1#5335\n").is_quiet(REFUSES);
}

#[test]
fn a_view_hides_what_it_may_add() {
    let lab = served_by(CONF).drop_lines(CONF, "api-int");
    lab.append(CONF, "server:\naccess-control-view: 10.10.0.0/24 a\nview:\nname: a\n").abstains(MISSING, "view");
}

#[test]
fn an_authoritative_zone_is_read_from_its_file() {
    let conf = "server:\ninterface: 0.0.0.0\naccess-control: 10.0.0.0/8 allow\nunblock-lan-zones: yes\n\
        local-zone: test nodefault\nauth-zone:\nname: acme.test\nzonefile: acme.test.zone\n\
        auth-zone:\nname: 0.30.10.in-addr.arpa\nzonefile: /etc/unbound/10.30.0.zone\n";
    let lab = Lab::bind().remove("named/named.conf").write("named/unbound.conf", conf);
    lab.is_clean();
    lab.clone().drop_lines("named/acme.test.zone", "api-int").errs(MISSING, &["api-int"]);
    lab.drop_lines("named/unbound.conf", "nodefault").warns("unbound/hidden-zone", &["test"]);
}

#[test]
fn answers_from_another_server_must_get_through() {
    let conf = "server:\ninterface: 0.0.0.0\nlocal-zone: test nodefault\nprivate-address: 10.0.0.0/8\n\
        stub-zone:\nname: acme.test\nstub-addr: 10.30.0.53\n";
    let lab = Lab::bind().write(CONF, conf);
    lab.warns("unbound/private-answers-dropped", &["private-domain"]);
    lab.append(CONF, "server:\nprivate-domain: acme.test\n").is_clean();
}

#[test]
fn a_file_that_is_cut_off_is_one_error() {
    let lab = served_by(CONF);
    let text = lab.read(CONF);
    lab.write(CONF, &text[..text.find("api-int").unwrap() + 4]).finds_only(&["syntax/refused"]);
}
