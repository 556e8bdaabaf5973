//! Selecting, merging and repairing, over whole sites.

use crate::finding::Severity;
use crate::source::limits;
use crate::testing::Lab;

const NO_NEWLINE: &str = "haproxy/no-final-newline";

/// One defect with a code, and one with another.
fn defective(settings: &str) -> Lab {
    let haproxy = Lab::dnsmasq().read("haproxy.cfg");
    Lab::dnsmasq()
        .write("haproxy.cfg", haproxy.trim_end())
        .write("lab.zone", "\0")
        .write("preshift.toml", format!("version = 1\n{settings}"))
}

fn codes(lab: &Lab) -> Vec<(&'static str, Severity)> {
    lab.check().findings.iter().filter_map(|finding| Some((finding.code?, finding.severity))).collect()
}

#[test]
fn a_code_works_wherever_a_rule_id_does() {
    let (newline, nuls) = ((NO_NEWLINE, Severity::Warning), ("file/nul-bytes", Severity::Warning));
    assert_eq!(codes(&defective("")), [newline, nuls]);
    for (settings, left) in [
        (format!("[rules]\nignore = ['{NO_NEWLINE}']"), vec![nuls]),
        ("[rules]\nignore = ['haproxy']".to_owned(), vec![nuls]),
        (format!("[rules]\nselect = ['{NO_NEWLINE}']"), vec![newline]),
        (format!("[[waiver]]\nrule = '{NO_NEWLINE}'\nreason = 'old'"), vec![nuls]),
        (
            format!("[rules.severity]\nsyntax = 'note'\n'{NO_NEWLINE}' = 'error'"),
            vec![(NO_NEWLINE, Severity::Error), ("file/nul-bytes", Severity::Note)],
        ),
    ] {
        assert_eq!(codes(&defective(&settings)), left, "{settings}");
    }
    let commented = defective("").append("haproxy.cfg", &format!(" # preshift: ignore {NO_NEWLINE}"));
    assert_eq!(codes(&commented), [nuls]);
    commented.is_quiet("policy/stale-waiver");
}

#[test]
fn a_topic_selects_its_rules_and_no_others() {
    let lab = Lab::example("disconnected").release("4.17");
    let ignoring =
        |topic: &str| lab.clone().write("preshift.toml", format!("version = 1\n[rules]\nignore = ['{topic}']"));
    let is_found = |lab: Lab| lab.check().findings.iter().any(|finding| finding.rule == "boot/release-not-mirrored");
    assert_eq!(["mirror", "time", "boot"].map(|topic| is_found(ignoring(topic))), [false, true, false]);
}

#[test]
fn a_latin_1_file_survives_a_repair() {
    let saved = |lab: &Lab| [b"# caf\xE9 \xA9\n", lab.read("haproxy.cfg").as_bytes()].concat();
    let broken = Lab::dnsmasq().drop_lines("haproxy.cfg", "10.10.0.9:6443");
    let repaired = broken.clone().write("haproxy.cfg", saved(&broken)).repaired();
    repaired.is_clean();
    assert_eq!(repaired.bytes("haproxy.cfg"), saved(&broken.repaired()));
}

#[test]
fn a_file_that_is_not_read_says_why() {
    let hosts = "10.0.0.1 a.test\n";
    let huge = hosts.repeat(limits::FILE_BYTES as usize / hosts.len() + 1);
    Lab::dnsmasq().write("lab/hosts", huge).errs("syntax/over-limit", &["32 MiB in one file"]);
    Lab::dnsmasq().write("lab.zone", "a A 10.0.0.1\n\0\0").warns("file/nul-bytes", &["lab.zone holds NUL bytes"]);
    Lab::dnsmasq().write("lab.conf", "\0GITCRYPT\0").is_clean();
}

fn coverage(lab: &Lab) -> String {
    serde_json::to_value(&lab.check().sites[0].coverage)
        .unwrap()
        .as_object()
        .unwrap()
        .values()
        .map(|extent| extent.as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn coverage_says_what_the_files_show() {
    for (lab, extents) in [
        (Lab::dnsmasq(), "full full full full full not-needed"),
        (Lab::dnsmasq().remove("haproxy.cfg"), "full full full none full not-needed"),
        (Lab::dnsmasq().remove("install-config.yaml"), "none full full full full not-needed"),
        (Lab::dnsmasq().append("dnsmasq.conf", "conf-file=/etc/more.conf\n"), "full full partial full full not-needed"),
        (Lab::dnsmasq().drop_lines("dnsmasq.conf", "10.10.0.11"), "full full full full partial not-needed"),
        (Lab::example("cloud-aws"), "full not-needed not-needed not-needed not-needed not-needed"),
    ] {
        assert_eq!(coverage(&lab), extents);
    }
}

#[test]
fn a_required_area_must_be_covered_in_full() {
    const RULE: &str = "policy/not-covered";
    let lab = Lab::dnsmasq().write("preshift.toml", "version = 1\nrequire = ['dns', 'lb', 'cert']");
    lab.is_quiet(RULE);
    lab.clone().remove("haproxy.cfg").errs(RULE, &["is not covered: load balancer"]);
    lab.append("dnsmasq.conf", "conf-file=/etc/more.conf\n").errs(RULE, &["only in part: DNS", "more.conf"]);
}

#[test]
fn a_lone_certificate_is_no_install() {
    let lab = Lab::empty().write("ca.crt", crate::testing::certificates::ca("Root").self_signed().pem());
    assert_eq!(lab.check().sites[0].method, None);
    lab.write("preshift.toml", "version = 1\nrequire = ['dns']").errs("policy/not-covered", &["DNS"]);
}

#[test]
fn a_fault_in_a_sample_is_a_warning() {
    let broken = Lab::dnsmasq().drop_lines("haproxy.cfg", "10.10.0.9:6443");
    Lab::empty().with("examples/lab", broken.clone()).warns("lb/missing-member", &["looks like a sample"]);
    Lab::empty().with("clusters/lab", broken.clone()).errs("lb/missing-member", &[]);
    let listed = "version = 1\n[[site]]\nfiles = ['examples/lab/']";
    Lab::empty().with("examples/lab", broken).write("preshift.toml", listed).errs("lb/missing-member", &[]);
}

#[test]
fn a_sample_gives_a_live_site_nothing() {
    let broken = Lab::dnsmasq().drop_lines("haproxy.cfg", "10.10.0.9:6443");
    let agent_config = Lab::example("agent-none").read("agent-config.yaml");
    for path in ["agent-config.yaml.sample", "examples/agent-config.yaml"] {
        broken.clone().write(path, agent_config.clone()).errs("lb/missing-member", &["bootstrap"]);
    }
    let only = broken.clone().write("haproxy.cfg.sample", broken.read("haproxy.cfg")).remove("haproxy.cfg");
    only.warns("lb/missing-member", &["looks like a sample"]);
    assert_eq!(coverage(&only), "full full full partial full not-needed");
}

#[test]
fn choosing_rules_does_not_lift_a_requirement() {
    let with = |rules: &str| {
        Lab::dnsmasq()
            .remove("haproxy.cfg")
            .write("preshift.toml", format!("version = 1\nrequire = ['lb']\n[rules]\n{rules}"))
    };
    with("select = ['dns']").errs("policy/not-covered", &["load balancer"]);
    with("ignore = ['policy/not-covered']").is_clean();
}

#[test]
fn a_file_that_was_not_read_covers_nothing_in_full() {
    let wrapped = format!("cat << EOF > install-config.yaml\n{}EOF\n", Lab::dnsmasq().read("install-config.yaml"));
    assert!(coverage(&Lab::dnsmasq().write("install-config.yaml", wrapped)).starts_with("partial"));
    assert_eq!(coverage(&Lab::dnsmasq().write("haproxy.cfg", "")), "full full full none full not-needed");
}

#[test]
fn a_line_that_a_loop_repeats_has_its_fault_once() {
    let errors = |lab: Lab| lab.check().findings.iter().filter(|own| own.message.contains("bootMACAddress")).count();
    let head = "apiVersion: v1\nbaseDomain: a.test\nmetadata: {name: lab}\nplatform:\n  baremetal:\n    hosts:\n";
    let play = "- hosts: localhost\n  tasks:\n  - template: {src: config.j2, dest: install-config.yaml}\n";
    let with = |hosts: &str| Lab::empty().write("site.yml", play).write("config.j2", format!("{head}{hosts}"));
    assert_eq!(errors(with("{% for n in range(3) %}\n    - name: m{{ n }}\n{% endfor %}\n")), 1);
    assert_eq!(errors(with("    - name: m0\n    - name: m1\n")), 2);
}
