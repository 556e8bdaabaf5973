//! What is said of files that were not understood.

use crate::testing::Lab;

const CONFIG: &str = "install-config.yaml";

fn unread(lab: &Lab) -> Vec<String> {
    lab.check().unread.into_iter().map(|own| own.path).collect()
}

fn in_conflict(lab: Lab, path: &str) -> Lab {
    let text = lab.read(path);
    let (first, rest) = text.split_once('\n').unwrap();
    lab.write(path, format!("<<<<<<< HEAD\n{first}\n=======\nother\n>>>>>>> topic\n{rest}"))
}

#[test]
fn unrelated_files_are_not_listed() {
    let lab = Lab::dnsmasq()
        .write("shop/deployment.yaml", "apiVersion: apps/v1\nkind: Deployment\nspec: {hostAliases: [{ip: 10.0.0.1}]}\n")
        .write("shop/redis.conf", "bind 10.0.0.1\nreplicaof master 6379\n")
        .write("shop/main.tf", "# 6443 and 22623 are not ours\nresource \"null_resource\" \"a\" {}\n");
    assert_eq!(unread(&lab), [""; 0]);
    lab.is_clean();
}

#[test]
fn what_plainly_declares_part_of_an_install_is_a_warning() {
    let script = format!("#!/bin/sh\nupload <<EOF\n{}EOF\n", Lab::dnsmasq().read(CONFIG));
    for (path, text, words) in [
        ("make.sh", script.as_str(), "an install-config inside other text"),
        ("edge.toml", "[entryPoints.a]\naddress = ':6443'\n[entryPoints.b]\naddress = ':22623'\n", "load balancer"),
        ("names.csv", "a,api-int.b.test,10.0.0.2\na,*.apps.b.test,10.0.0.2\n", "the cluster's DNS"),
    ] {
        let lab = Lab::dnsmasq().write(path, text);
        lab.warns("syntax/unread", &[path, words]);
        assert_eq!(unread(&lab), [path]);
        Lab::dnsmasq().write(&format!("examples/{path}"), text).is_quiet("syntax/unread");
    }
}

#[test]
fn what_only_looks_like_part_of_one_is_listed() {
    for (path, text) in [
        ("terraform.tfvars", "master_ips = [\"10.0.0.5\"]\n"),
        ("Vagrantfile", "config.dns.patterns = [/^api-int\\.lab\\.test$/]\n"),
        ("ports.yml", "# for the backends\nbackend: {firewalld: [6443, 22623]}\n"),
        ("firewall.txt", "open 6443 and 22623\n"),
        ("group_vars/all/vault.yml", "$ANSIBLE_VAULT;1.1;AES256\n00\n"),
    ] {
        let lab = Lab::dnsmasq().write(path, text);
        assert_eq!(unread(&lab), [path]);
        lab.is_clean();
    }
}

#[test]
fn a_damaged_file_with_a_usual_name_does_not_drop_out() {
    let damaged = Lab::dnsmasq().write("dnsmasq.conf", "404 page not found\n");
    damaged.warns("syntax/unread", &["dnsmasq.conf", "no reader recognises it"]);
    let tasks = "- name: make the folder\n  file: {path: /root/ocp}\n";
    Lab::dnsmasq().write("tasks/install-config.yaml", tasks).is_clean();
    Lab::dnsmasq().write("spare/install-config.yaml", tasks).warns("syntax/unread", &["no reader recognises it"]);
    Lab::dnsmasq().write("spare/dnsmasq.conf", "# port=53\n").is_clean();
    assert_eq!(unread(&Lab::dnsmasq().write("inventory", "404 page not found\n")), ["inventory"]);
}

#[test]
fn a_template_of_another_engine_is_listed() {
    let text = Lab::dnsmasq().read("haproxy.cfg");
    let with = |text: String| unread(&Lab::dnsmasq().remove("haproxy.cfg").write("haproxy.tmpl", text));
    assert_eq!(with(text.replace("10.10.0.9", "${bootstrap}")), ["haproxy.tmpl"]);
    assert!(with(text).is_empty());
}

#[test]
fn a_template_with_a_hole_and_an_address_that_goes_nowhere_are_listed() {
    let (template, variables) = ("roles/gateway/templates/dnsmasq.conf.j2", "inventory/group_vars/all.yml");
    let lab = Lab::example("templated").release("4.18");
    let before = unread(&lab);
    assert!(!before.iter().any(|path| path == template || path == variables), "{before:?}");
    let lab =
        lab.append(template, "server={{ ansible_dns.nameservers[0] }}\n").append(variables, "api_vip: 10.9.9.9\n");
    assert!([template, variables].iter().all(|path| unread(&lab).iter().any(|own| own == path)));
}

#[test]
fn an_encrypted_file_is_named_for_what_it_is() {
    for (text, tool) in [
        ("$ANSIBLE_VAULT;1.1;AES256\n3331\n", "Ansible Vault"),
        ("\0GITCRYPT\0abc", "git-crypt"),
        ("baseDomain: ENC[AES256_GCM,data:YQ==,type:str]\nsops:\n  version: 3.9.0\n", "SOPS"),
    ] {
        for path in [CONFIG, "haproxy.cfg"] {
            let lab = Lab::dnsmasq().write(path, text);
            lab.warns("file/encrypted", &[path, tool]);
            lab.finds_only(&["syntax/unread"]);
        }
    }
    let zone = Lab::bind().write("named/acme.test.zone", "\0GITCRYPT\0abc");
    assert_eq!(unread(&zone), ["named/acme.test.zone"]);
    assert!(!zone.check().fails(crate::finding::Severity::Error));
}

#[test]
fn a_merge_conflict_is_one_error_in_any_format() {
    for (lab, path) in [
        (Lab::dnsmasq(), CONFIG),
        (Lab::dnsmasq(), "haproxy.cfg"),
        (Lab::dnsmasq(), "cluster.hosts"),
        (Lab::bind(), "dhcp/dhcpd.conf"),
        (Lab::bind(), "named/acme.test.zone"),
        (Lab::example("templated"), "inventory/group_vars/all.yml"),
    ] {
        let lab = in_conflict(lab, path);
        lab.errs("file/merge-conflict", &[&format!("{path}:1")]);
        let report = lab.check();
        assert_eq!(
            report.findings.iter().filter(|own| own.severity == crate::finding::Severity::Error).count(),
            1,
            "{path}"
        );
    }
    Lab::dnsmasq().append("haproxy.cfg", "# <<<<<<< a\n# =======\n# >>>>>>> b\n").is_clean();
}

#[test]
fn a_file_that_mostly_fails_to_parse_is_one_finding() {
    let prose = |lines: usize| (0..lines).map(|line| format!("step{line} is done by hand\n")).collect::<String>();
    let lab = Lab::dnsmasq().append("dnsmasq.conf", &prose(9));
    lab.errs("file/mostly-refused", &["dnsmasq.conf cannot be read as dnsmasq, on 9 lines"]);
    lab.finds_only(&["syntax/refused"]);
    Lab::dnsmasq().append("dnsmasq.conf", &prose(2)).is_quiet("file/mostly-refused");
}

#[test]
fn a_note_that_quotes_an_inventory_gets_no_error() {
    let note = "$ cat hosts\n[nodes]\na\nthen run it again\n[nodes:vars]\nansible_user=root\n";
    assert!(!Lab::dnsmasq().write("notes/hosts.txt", note).check().fails(crate::finding::Severity::Error));
}

#[test]
fn a_dated_copy_is_passed_over() {
    let stale = Lab::dnsmasq().drop_lines("haproxy.cfg", "bootstrap").read("haproxy.cfg");
    for name in ["haproxy.cfg.2026-03-01", "haproxy.cfg-20260301_1200"] {
        Lab::dnsmasq().write(name, stale.clone()).is_clean();
    }
    assert_eq!(crate::formats::head::plain_name("db.203.0.113.200"), "db.203.0.113.200");
}

#[test]
fn an_encrypted_agent_config_still_tells_the_method() {
    let lab = Lab::example("agent-vip").release("4.18").write("agent-config.yaml", "$ANSIBLE_VAULT;1.1;AES256\n00\n");
    lab.install(|install| assert_eq!(install.method, crate::site::cluster::Method::AgentVip));
    lab.finds_only(&["syntax/unread"]);
}

#[test]
fn an_encrypted_file_that_another_refers_to_is_a_warning_and_a_secret_is_not_listed() {
    const LOCKED: &str = "\0GITCRYPT\0abc";
    Lab::example("fleet").write("clusters/dock.yaml", LOCKED).warns("syntax/unread", &["dock.yaml", "git-crypt"]);
    Lab::dnsmasq().write("cluster.hosts", LOCKED).warns("syntax/unread", &["cluster.hosts", "git-crypt"]);
    assert!(unread(&Lab::dnsmasq().write("pull-secret.json", LOCKED)).is_empty());
}

#[test]
fn a_script_that_asks_for_the_names_is_no_name_server() {
    let script = "dig api-int.lab.example.test @10.10.0.2\ndig a.apps.lab.example.test @10.10.0.2\n";
    Lab::dnsmasq().write("verify.sh", script).is_clean();
}

#[test]
fn jsonnet_is_not_held_to_the_syntax_of_yaml() {
    let text = "// A site.\n{\n  \"apiVersion\": \"ran.openshift.io/v1\",\n  \"kind\": \"SiteConfig\",\n  \"spec\": { \"a\": std.extVar(\"a\") },\n}\n";
    assert!(!Lab::dnsmasq().write("site.jsonnet", text).check().fails(crate::finding::Severity::Error));
}

#[test]
fn a_hole_without_a_name_is_called_a_value() {
    let config = Lab::dnsmasq().read(CONFIG).replace("name: lab", "name: $(cat ...)");
    let lab = Lab::empty().write("a.sh", format!("cat >{CONFIG} <<EOF\n{config}EOF\n"));
    assert_eq!(lab.check().unread[0].reason, "it uses a value, which could not be worked out");
}
