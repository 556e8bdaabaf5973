use crate::testing::Lab;

const BUTANE: &str = "butane/99-worker-time.bu";
const MANIFEST: &str = "openshift/99-master-time.yaml";

fn site() -> Lab {
    Lab::example("disconnected")
}

#[test]
fn one_file_may_hold_several_kinds() {
    let text = "kind: ConfigMap\n---\napiVersion: config.openshift.io/v1\nkind: \"Scheduler\"\nspec:\n  mastersSchedulable: true\n---\n\
                apiVersion: operator.openshift.io/v1\nkind: Network\nspec:\n  defaultNetwork:\n    ovnKubernetesConfig: {mtu: 1300, ipsecConfig: {}}\n";
    Lab::empty().write("all.yaml", text.replace('\n', "\r\n")).install(|install| {
        assert!(install.site.schedulers[0].masters_schedulable.value);
        assert_eq!(install.site.network_manifests[0].overlay_mtu.unwrap().value, Some(1300));
        assert!(install.site.network_manifests[0].ipsec);
    });
}

#[test]
fn other_resources_and_helm_templates_are_passed_over() {
    let policy = "apiVersion: x.openshift.io/v1\nkind: Policy\nspec:\n  object:\n    kind: MachineConfig\n";
    let chart =
        "{{- if .Values.on }}\napiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\n{{- end }}\n";
    assert!(Lab::empty().write("policy.yaml", policy).write("chart.yaml", chart).check().files.is_empty());
}

#[test]
fn a_damaged_manifest_is_an_error() {
    site().replace(MANIFEST, "base64,", "base64,!").errs("syntax/refused", &["/etc/chrony.conf is not valid base64"]);
    site().replace(MANIFEST, "3.2.0", "3.2").errs("syntax/refused", &["three numbers"]);
    site().replace(MANIFEST, "  config:", "\tconfig:").errs("syntax/refused", &["tab"]);
}

#[test]
fn butane_refuses_what_a_machine_config_cannot_do() {
    for (old, new, words) in [
        ("version: 4.18.0\n", "", "without a `version`"),
        ("4.18.0", "4.18.9", "`version`"),
        ("  name: 99-worker-time\n", "", "metadata.name"),
        ("machineconfiguration.openshift.io/role", "role", "without a role"),
        ("storage:", "storage:\n  links: [{path: /a, target: /b}]", "`links`"),
        ("    contents:", "    append: [{inline: a}]\n    contents:", "`append`"),
        ("    contents:", "    contents:\n      local: a", "given twice"),
        ("  files:", "  files:\n  - {path: /a, contents: {source: 'https://w.test/a'}}", "`data:` URL"),
        ("storage:", "passwd:\n  users:\n  - name: admin\nstorage:", "the user `admin`"),
    ] {
        site().replace(BUTANE, old, new).errs("syntax/refused", &[words]);
    }
}

fn butane(variant: &str, version: &str, body: &str) -> Lab {
    let metadata = "metadata: {name: a, labels: {machineconfiguration.openshift.io/role: worker}}";
    let metadata = if variant == "openshift" { metadata } else { "" };
    Lab::empty().write("a.bu", format!("variant: {variant}\nversion: {version}\n{metadata}\n{body}\n"))
}

#[test]
fn each_refusal_of_butane_has_a_correct_neighbour() {
    for (body, old, new, code, words) in [
        ("kernel_arguments: {should_exist: [a]}", "{should_exist: [a]}", "", "unsupported-field", "`openshift."),
        ("passwd:\n  users:\n  - name: core\n    uid: 9", "uid", "password_hash", "unsupported-field", "`uid`"),
        ("storage: {filesystems: [{device: /a, format: btrfs}]}", "btrfs", "xfs", "unsupported-field", "btrfs"),
        ("storage: {files: [{path: /a, mode: 644}]}", "644", "420", "invalid-value", "Write `0644`"),
        ("storage: {files: [{path: /a, mode: '0644'}]}", "'", "", "invalid-value", "Remove the quotes"),
        ("storage: {files: [{path: etc/a}]}", "etc", "/etc", "invalid-value", "absolute"),
        ("systemd: {units: [{name: chronyd}]}", "chronyd", "a.timer", "invalid-value", "with its type"),
        ("systemd: {units: [{name: a.path, dropins: [{name: b}]}]}", "b}", "b.conf}", "invalid-value", ".conf"),
        ("openshift: {kernel_type: rt}", "rt", "realtime", "invalid-value", "realtime"),
        ("storage: {files: [{mode: 0644}]}", "mode: 0644", "path: /a", "missing-key", "`path`"),
        ("storage: {files: [{path: /a, overwrite: true}]}", "true", "false", "missing-key", "`contents`"),
        ("storage: {files: [{path: /a}, {path: /a }]}", "a }", "b}", "duplicate-entry", "file /a"),
        ("systemd: {}\nsystemd:  {}", "systemd:  ", "storage: ", "duplicate-entry", "key systemd"),
    ] {
        butane("openshift", "4.18.0", body).errs(&format!("butane/{code}"), &[words]);
        butane("openshift", "4.18.0", &body.replace(old, new)).is_quiet("syntax/refused");
    }
}

#[test]
fn butane_judges_a_key_by_the_variant_and_its_version() {
    let (arguments, mode) = ("kernel_arguments: {should_exist: [a]}", "storage: {files: [{path: /a, mode: 644}]}");
    butane("openshift", "4.12.0", arguments).warns("butane/unknown-key", &["4.14 and later"]);
    assert!(butane("fcos", "1.5.0", arguments).check().findings.is_empty());
    butane("openshift", "4.9.0", mode).warns("butane/decimal-mode", &["01204"]);
    butane("fcos", "1.5.0", mode).warns("butane/decimal-mode", &["01204"]);
    butane("openshift", "4.18.0", "storage: {file: []}").warns("butane/unknown-key", &["Write `files`"]);
    butane("fcos", "1.5.0", "systemd: {units: [{name: a}]}").errs("butane/invalid-value", &[]);
}

#[test]
fn chrony_takes_comments_only_on_their_own_lines() {
    site().replace(BUTANE, "iburst", "iburst # ours").warns("syntax/version-dependent", &["line of its own"]);
    let commented = site().replace(BUTANE, "rtcsync", "# server old.acme.test\n        rtcsync");
    commented.install(|install| {
        let hosts = install.site.time_sources().into_iter().map(|source| source.host.value.unwrap().to_string());
        assert_eq!(hosts.collect::<Vec<_>>(), ["time.acme.test"; 4]);
    });
}

#[test]
fn a_time_servers_own_sources_are_not_the_nodes() {
    let count =
        |text: &str| Lab::empty().write("chrony.conf", text).install(|install| install.site.time_sources().len());
    assert_eq!(count("server 10.0.0.1 iburst\n"), 1);
    assert_eq!(count("server 10.0.0.1 iburst\nallow 10.0.0.0/8\n"), 0);
}

#[test]
fn json_and_lists_are_read_and_a_slip_in_the_kind_is_named() {
    let item = r#"{"apiVersion":"config.openshift.io/v1","kind":"Scheduler","spec":{"mastersSchedulable":true}}"#;
    for text in [item.to_owned(), format!(r#"{{"kind":"List","items":[{item}]}}"#)] {
        Lab::empty().write("a.json", text).install(|install| assert_eq!(install.site.schedulers.len(), 1));
    }
    let of_kind = |kind: &str| site().replace(MANIFEST, "kind: MachineConfig", &format!("kind: {kind}"));
    of_kind("MachinConfig").errs("kubernetes/misspelt-kind", &["`MachineConfig`?"]);
    of_kind("MachineOSConfig").is_quiet("syntax/refused");
}
