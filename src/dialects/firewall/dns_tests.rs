//! The DNS and DHCP settings of backups.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::dialects::dns::fixtures::{each_fault, served_by};
use crate::testing::Lab;

const PFSENSE: &str = "pfsense.xml";
const OPNSENSE: &str = "opnsense.xml";
const MISSING: &str = "dns/missing-name";
const REFUSES: &str = "dns/server-refuses-nodes";

fn with_options(text: &str) -> Lab {
    let lab = served_by(PFSENSE).drop_lines(PFSENSE, "custom_options");
    lab.replace(PFSENSE, "</unbound>", &format!("<custom_options>{}</custom_options></unbound>", STANDARD.encode(text)))
}

#[test]
fn the_usual_faults_are_caught_on_their_lines() {
    let common = [
        (">api<", ">apii<", MISSING),
        (">api-int<", ">apiint<", MISSING),
        (">10.10.0.11<", ">10.10.0.111<", "address/dns-mismatch"),
        ("0a:00:11", "0a:00:10", "address/duplicate-mac"),
    ];
    let api = ("<ip>10.10.0.2<", "<ip>10.10.0.10<", "dns/wrong-address");
    let wildcard = (">*</", "></", MISSING);
    let list = "<disable_auto_added_access_control/><acls><aclaction>allow</aclaction>\
        <row><acl_network>10.9.0.0</acl_network><mask>24</mask></row></acls><active_interface>all";
    let of_pfsense = [
        api,
        ("<active_interface>all", list, REFUSES),
        ("<active_interface>all", "<active_interface>lo0", REFUSES),
        ("<gateway>", "<dnsserver>8.8.8.8</dnsserver><gateway>", "dns/wrong-server"),
    ];
    each_fault(PFSENSE, &[&common[..], &of_pfsense].concat());
    let of_opnsense = [
        wildcard,
        (">*</hostname><domain>apps.", ">*.apps</hostname><domain>", MISSING),
        ("<server>10.10.0.2<", "<server>10.10.0.10<", "dns/wrong-address"),
        ("a0\"><enabled>1", "a0\"><enabled>0", MISSING),
        ("<host>h0<", "<host>gone<", MISSING),
        (">allow<", ">refuse<", REFUSES),
        (">bootstrap<", ">grafana.apps<", "unbound/data-below-redirect"),
    ];
    each_fault(OPNSENSE, &[&common[..], &of_opnsense].concat());
    each_fault("opnsense-dnsmasq.xml", &[common[0], common[1], common[3], api, (">apps.lab", ">app.lab", MISSING)]);
    served_by(OPNSENSE)
        .replace(OPNSENSE, "<server>10.10.0.11", "<addptr>0</addptr><server>10.10.0.11")
        .warns("dns/missing-pointer", &["master1"]);
}

#[test]
fn custom_options_are_unbounds_text_and_follow_the_forward_zones() {
    let wildcard = "local-zone: apps.lab.example.test redirect\r\nlocal-data: 'apps.lab.example.test A 10.10.0.2'";
    with_options(wildcard).is_clean();
    let forwarding = with_options(wildcard).replace(PFSENSE, "</unbound>", "<forwarding/></unbound>");
    assert!(forwarding.errs("unbound/wrong-clause", &["server:"]).labels[0].excerpt.line.contains("custom_options"));
    with_options("local-data: '*.apps.lab.example.test A 10.10.0.2'").warns(MISSING, &["literally", "redirect"]);
    with_options("").warns(MISSING, &["custom options of the DNS resolver"]);
}

#[test]
fn static_leases_are_in_dns_only_if_they_are_registered() {
    let lab = served_by(PFSENSE).drop_lines(PFSENSE, "<host>master1");
    lab.warns("dns/unresolved-node", &["master1"]);
    lab.replace(PFSENSE, "</unbound>", "<regdhcpstatic/></unbound>").is_clean();
    let none = ["bootstrap", "master", "worker"]
        .iter()
        .fold(served_by(PFSENSE), |lab, it| lab.drop_lines(PFSENSE, &format!("<host>{it}")));
    none.warns("dns/unresolved-node", &["regdhcpstatic"]);
}

#[test]
fn a_service_that_is_not_enabled_is_reported() {
    let off = |indent: &str, next: &str| {
        served_by(PFSENSE).replace(PFSENSE, &format!("<enable/>\n{indent}<{next}"), &format!("<{next}"))
    };
    off("    ", "active_interface").warns(REFUSES, &["turned off", "api.lab"]);
    off("      ", "range").warns("address/no-reservation", &["turned off", "10.10.0.9"]);
}

#[test]
fn the_resolver_listens_on_the_interface_that_the_nodes_ask() {
    let guests = "<opt1><enable/><ipaddr>10.9.0.1</ipaddr><subnet>24</subnet></opt1></interfaces>";
    let on = |list: &str| served_by(PFSENSE).replace(PFSENSE, "</interfaces>", guests).replace(PFSENSE, ">all<", list);
    on(">opt1,lo0<").errs(REFUSES, &["leaves out 10.10.0.2"]);
    on(">opt1,lan<").is_clean();
}

#[test]
fn the_forwarder_takes_overrides_and_options_of_dnsmasq() {
    let with = |text: &str| with_options(text).replace_all(PFSENSE, "unbound>", "dnsmasq>");
    with("address=/apps.lab.example.test/10.10.0.2").is_clean();
    with("local=/lab.example.test/").errs(MISSING, &["custom options of the DNS forwarder", "address=/apps"]);
}

#[test]
fn beside_unbound_the_names_of_dnsmasq_count_only_if_it_is_asked() {
    let path = "opnsense-dnsmasq.xml";
    let with = |port: &str| {
        let unbound = format!(
            "<port>53053</port></dnsmasq><OPNsense><unboundplus><general><enabled>1</enabled></general>\
             <dots><dot><enabled>1</enabled><port>{port}</port></dot></dots></unboundplus></OPNsense>"
        );
        served_by(path).replace(path, "</dnsmasq>", &unbound)
    };
    with("53053").is_quiet(MISSING);
    with("53").skips(MISSING, "no DNS files");
}
