use crate::dialects::dns::fixtures::{each_fault, served_by};
use crate::testing::Lab;

const FILE: &str = "pihole.toml";
const MISSING: &str = "dns/missing-name";
const WILDCARD: &str = "address=/apps.lab.example.test/10.10.0.2\n";

#[test]
fn the_usual_faults_are_caught_on_their_lines() {
    each_fault(
        FILE,
        &[
            (" api.lab", " apii.lab", MISSING),
            ("api-int.lab", "apiint.lab", MISSING),
            ("/apps.lab", "/app.lab", MISSING),
            ("10.10.0.2 api.", "10.10.0.10 api.", "dns/wrong-address"),
            ("10.10.0.11 ", "10.10.0.111 ", "address/dns-mismatch"),
            ("0a:00:11", "0a:00:10", "address/duplicate-mac"),
            ("active = true", "active = false", "address/no-reservation"),
            ("active = true", "active = yes", "pihole/malformed"),
        ],
    );
}

#[test]
fn what_is_missing_is_added_to_its_lists() {
    for dropped in ["api-int", "address="] {
        let lab = served_by(FILE).drop_lines(FILE, dropped);
        lab.errs(MISSING, &["Add to `"]);
        lab.repaired().is_clean();
    }
    let starred = served_by(FILE).drop_lines(FILE, "address=");
    starred.replace(FILE, " api.", " *.apps.lab.example.test api.").errs(MISSING, &["dnsmasq_lines"]);
}

#[test]
fn the_folder_of_fragments_counts_only_if_it_is_switched_on() {
    let lab = served_by(FILE).drop_lines(FILE, "address=").write("etc-dnsmasq.d/lab.conf", WILDCARD);
    lab.errs(MISSING, &["apps", "in lab.conf", "etc_dnsmasq_d = true"]);
    lab.clone().replace(FILE, "active = true", "active = yes").finds_only(&["syntax/refused"]);
    lab.warns("pihole/folder-not-read", &["lab.conf"]);
    let on = lab.replace(FILE, "etc_dnsmasq_d = false", "etc_dnsmasq_d = true");
    on.is_clean();
    on.remove("etc-dnsmasq.d").abstains(MISSING, "dnsmasq.d");
}

#[test]
fn the_domain_may_be_written_as_before_september_2025() {
    let lab = served_by(FILE).replace(FILE, "[dns.domain]\n    name", "domain");
    lab.is_clean();
    lab.drop_lines(FILE, " master1.").is_clean();
}

#[test]
fn version_5_keeps_its_names_in_a_list() {
    let lab = Lab::dnsmasq();
    let lab = lab
        .clone()
        .write("pihole/custom.list", lab.read("cluster.hosts"))
        .remove("cluster.hosts")
        .remove("dnsmasq.conf");
    lab.abstains(MISSING, "dnsmasq.d");
    let lab = lab.write("dnsmasq.d/02-lab.conf", WILDCARD);
    lab.is_clean();
    lab.drop_lines("pihole/custom.list", "api-int").warns(MISSING, &["api-int"]);
}

#[test]
fn a_file_that_is_cut_off_is_one_error_without_its_secret() {
    let lab = served_by(FILE);
    let text = lab.read(FILE);
    let cut = lab.write(FILE, &text[..text.find("-password").unwrap()]);
    cut.finds_only(&["syntax/refused"]);
    assert!(!format!("{:?}", cut.errs("pihole/malformed", &[]).labels).contains("made-up"));
}

#[test]
fn leases_that_are_switched_off_do_no_harm_beside_another_server() {
    let leases = Lab::dnsmasq().drop_lines("dnsmasq.conf", "addn-hosts").read("dnsmasq.conf");
    let off = served_by(FILE).replace(FILE, "active = true", "active = false");
    off.clone().write("dhcp/dnsmasq.conf", leases).is_quiet("address/no-reservation");
    off.replace_all(FILE, ",10.10.0.", ",10.77.0.").is_clean();
}
