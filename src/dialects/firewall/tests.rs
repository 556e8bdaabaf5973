use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use clap::ValueEnum;

use crate::dialects::balancer::planted::Appliance;
use crate::report::{self, Format, Style};
use crate::testing::Lab;

/// With an element on each line, as the firewalls write them.
fn backup(text: &str) -> Appliance {
    Appliance { path: "config-edge-20270101120000.xml", text: text.replace("><", ">\n<").replace(">\n<![", "><![") }
}

fn pfsense() -> Appliance {
    backup(include_str!("../../../tests/fixtures/appliances/pfsense.xml"))
}

fn opnsense() -> Appliance {
    backup(include_str!("../../../tests/fixtures/appliances/opnsense.xml"))
}

fn on_one_line(backup: Appliance) -> Appliance {
    Appliance { text: backup.text.lines().map(str::trim).collect(), ..backup }
}

/// All that any format says.
fn printed(lab: &Lab) -> String {
    let (report, mut out) = (lab.check(), Vec::new());
    let style = Style { colour: false, width: 10_000, notes: true, verbose: true };
    Format::value_variants().iter().for_each(|&format| report::write(&report, format, style, &mut out).unwrap());
    String::from_utf8(out).unwrap()
}

#[test]
fn a_correct_backup_is_clean_however_it_is_saved() {
    for backup in [pfsense(), opnsense()] {
        backup.lab().is_clean();
        backup.lab().is_quiet("lb/missing-member");
        backup.lab().write(backup.path, format!("\u{FEFF}{}", backup.text.replace('\n', "\r\n"))).is_clean();
        on_one_line(backup).lab().is_clean();
    }
}

#[test]
fn the_usual_faults_of_pfsense_are_caught_on_their_lines() {
    pfsense().catches(&[
        ["mcs_in", "22623", "22632", "lb/port-not-bound"],
        ["mcs_in", "active", "disabled", "lb/port-not-bound"],
        ["mcs_in", "10.10.0.2_ipv4", "lan_ipv4", "lb/address-not-held"],
        ["mcs_in", "mcs_pool", "msc_pool", "haproxy/undefined-backend"],
        ["mcs_in", "mcs_pool", "api_pool", "lb/wrong-port"],
        ["api_in", "tcp", "http", "lb/http-mode"],
        ["api_in", "</extaddr_port>", "</extaddr_port><extaddr_ssl>yes</extaddr_ssl>", "lb/tls-not-passed"],
        ["<name>mcs_pool", "active", "inactive", "lb/missing-member"],
        ["<name>mcs_pool", "22623", "6443", "lb/wrong-port"],
        ["<name>mcs_pool", "10.10.0.11", "10.10.0.111", "lb/unknown-member"],
        ["<name>mcs_pool", "</port>", "</port><ssl>yes</ssl>", "lb/tls-not-passed"],
        ["<name>mcs_pool", "Basic", "HTTP", "lb/failing-check"],
        ["<name>api_pool", "/readyz", "/", "lb/failing-check"],
        ["<name>api_pool", "</balance>", "</balance><server_timeout>50</server_timeout>", "lb/short-timeout"],
    ]);
    pfsense()
        .with("<haproxy>", "<enable>\n</enable>", "")
        .lab()
        .errs("lb/port-not-bound", &["HAProxy is switched off"]);
}

#[test]
fn the_usual_faults_of_opnsense_are_caught_on_their_lines() {
    opnsense().catches(&[
        ["f-mcs", "22623", "22632", "lb/port-not-bound"],
        ["f-mcs", "<enabled>1", "<enabled>0", "lb/port-not-bound"],
        ["f-mcs", "10.10.0.2", "10.10.0.3", "lb/address-not-held"],
        ["f-mcs", "b-mcs", "b-gone", "haproxy/undefined-backend"],
        ["f-api", "<ssl_enabled>0", "<ssl_enabled>1", "lb/tls-not-passed"],
        ["\"b-mcs", "<enabled>1", "<enabled>0", "haproxy/undefined-backend"],
        ["\"b-mcs", "tcp", "http", "lb/http-mode"],
        ["\"b-mcs", "master1-mcs,", "", "lb/missing-member"],
        ["\"bootstrap-mcs", "<enabled>1", "<enabled>0", "lb/missing-member"],
        ["\"master1-api", "active", "disabled", "lb/missing-member"],
        ["\"master1-api", "6443", "443", "lb/wrong-port"],
        ["\"master1-api", "10.10.0.11", "10.10.0.111", "lb/unknown-member"],
        ["\"ready", "<ssl>ssl", "<ssl>nopref", "lb/failing-check"],
    ]);
}

#[test]
fn names_choose_the_pool_through_shared_frontends_and_rules() {
    let shared = "<item><name>apps</name><status>active</status><secondary>yes</secondary>
        <primary_frontend>https_in</primary_frontend><ha_acls><item><name>apps</name>
        <expression>ssl_sni_ends_with</expression><value>.apps.lab.example.test</value></item></ha_acls>
        <a_actionitems><item><action>use_backend</action><acl>apps</acl>
        <use_backendbackend>https_pool</use_backendbackend></item></a_actionitems></item></ha_backends>";
    let pfsense = pfsense().with("https_in", "tcp", "https").with("https_in", "https_pool", "");
    let pfsense = pfsense.with("", "</ha_backends>", shared);
    let rules = "<linkedActions>wait,accept,route</linkedActions><mode>ssl";
    let opnsense = opnsense().with("f-https", "b-https", "").with("f-https", "<mode>tcp", rules);
    for backup in [&pfsense, &opnsense] {
        backup.lab().is_clean();
        backup.lab().is_quiet("lb/no-pool");
        backup.with("", ".apps.lab", ".app.lab").lab().errs("lb/no-pool", &["443"]);
    }
    opnsense.with("", "wait,accept,", "").lab().errs("lb/no-pool", &["does not wait"]);
    pfsense.with("http_in", ">80<", ">web<").lab().is_clean();
}

#[test]
fn free_text_is_read_as_haproxy_reads_it() {
    let with = |text: &str| {
        let element = format!("</balance><advanced_backend>{}</advanced_backend>", STANDARD.encode(text));
        pfsense().with("<name>mcs_pool", "</balance>", &element).lab()
    };
    with("timeout tunnel 1h\r\n").is_clean();
    with("mode http\r\n").errs("lb/http-mode", &["22623"]);
    let free = "</algorithm><customOptions>retries 2\nbalnce source</customOptions>";
    let finding = opnsense().with("\"b-mcs", "</algorithm>", free).lab().errs("syntax/refused", &["balnce"]);
    assert_eq!(finding.labels[0].excerpt.line, "balnce source</customOptions>");
}

#[test]
fn a_firewall_that_balances_other_things_leaves_the_clusters_balancer_alone() {
    for mut backup in [pfsense(), opnsense()] {
        let others = [("10.10.0.2", "10.30.0.2"), ("10.10.0.9", "10.30.0.9"), (">10.10.0.1", ">10.30.0.1")];
        backup.text =
            others.iter().fold(backup.text, |text, (old, new)| text.replace(old, new)).replace("22623", "9345");
        let lab = Lab::dnsmasq().write(backup.path, backup.text);
        lab.is_clean();
        lab.replace("haproxy.cfg", "bind :22623", "bind :22632").finds_only(&["lb/port-not-bound"]);
    }
}

#[test]
fn only_the_element_concerned_is_quoted() {
    let free = "</algorithm><customOptions>stats auth admin:canary-stats extra</customOptions>";
    for backup in [pfsense(), opnsense().with("\"b-mcs", "</algorithm>", free)] {
        let faulty =
            backup.with("<port>22623", "22623", "22632").with("<name>api_pool", ">10.10.0.11<", ">10.10.0.111<");
        for faulty in [faulty.with("", "", ""), on_one_line(faulty)] {
            let lab = faulty.lab();
            let finding = lab.errs("lb/wrong-port", &["22632"]);
            assert_eq!(finding.labels[0].excerpt.line.trim(), "<port>22632</port>");
            assert!(!printed(&lab).contains("canary"));
            lab.is_only_advised("lb/wrong-port");
        }
    }
}

#[test]
fn a_backup_that_cannot_be_read_gets_one_message() {
    for backup in [pfsense(), on_one_line(opnsense())] {
        let with = |text: &str| backup.lab().write(backup.path, text);
        let cut = with(&backup.text[..backup.text.find("-key").unwrap()]);
        let broken = backup.with("", "canary-key", "a&canary;").lab();
        for (lab, words) in [(cut, "cut off"), (broken, "not well-formed")] {
            lab.errs("firewall/damaged-backup", &[words]);
            lab.finds_only(&["syntax/unreadable"]);
            assert!(!printed(&lab).contains("canary"));
        }
        let entities = backup.with("", "?>", "?><!DOCTYPE a [<!ENTITY e 'x'>]>").lab();
        entities.finds_only(&["syntax/refused"]);
        assert!(!printed(&entities).contains("canary"));
        with("---- BEGIN config.xml ----\nU2FsdGVk\n---- END config.xml ----\n")
            .warns("file/encrypted", &["encrypted"]);
    }
}

#[test]
fn each_label_on_one_line_is_drawn_on_its_own_element() {
    let text = printed(&on_one_line(pfsense().with("api_in", "tcp", "http")).lab());
    assert!(text.contains("│ <type>http</type>") && text.contains("│ <extaddr_port>6443</extaddr_port>"), "{text}");
}
