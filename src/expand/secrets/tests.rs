use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::testing::Lab;
use crate::testing::certificates::{ca, leaf};

const FILE: &str = "secret.yaml";
const OVERLAP: &str = "config/network-overlap";
const CONFIG: &str = "\
apiVersion: v1
baseDomain: acme.test
metadata:
  name: sky
networking:
  machineNetwork:
  - cidr: 10.70.0.0/16
platform:
  aws:
    region: eu-west-1
";

fn resource(kind: &str, place: &str, block: &str, entries: &[(&str, &str)]) -> String {
    let (namespace, name) = place.split_once('/').unwrap();
    let entry = |(key, text): &(&str, &str)| match (kind, block) {
        ("Secret", "data") => format!("  {key}: {}\n", STANDARD.encode(text)),
        _ => format!("  {key}: |\n    {}\n", text.trim_end().replace('\n', "\n    ")),
    };
    let entries: String = entries.iter().map(entry).collect();
    format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: {name}, namespace: {namespace}}}\n{block}:\n{entries}")
}

fn secret(block: &str, config: &str) -> String {
    resource("Secret", "sky/config", block, &[("install-config.yaml", config)])
}

fn lab(text: String) -> Lab {
    Lab::empty().release("4.18").write(FILE, text)
}

fn overlapping() -> String {
    CONFIG.replace("10.70.", "10.129.")
}

#[test]
fn an_install_config_is_judged_without_what_hive_fills_in() {
    for block in ["data", "stringData"] {
        for ending in ["", "pullSecret: ''\n"] {
            let lab = lab(secret(block, &format!("{CONFIG}{ending}")));
            lab.is_clean();
            assert!(lab.check().unread.is_empty());
        }
    }
    let line = |block| lab(secret(block, &overlapping())).errs(OVERLAP, &["10.129.0.0/16"]).labels[0].line;
    assert_eq!([line("data"), line("stringData")], [5, 12]);
}

#[test]
fn a_pool_gives_each_cluster_its_name_and_domain() {
    let lab = lab(secret("data", &CONFIG.replace("baseDomain: acme.test\n", "compute: []\n")));
    lab.errs("config/missing-key", &["baseDomain"]);
    lab.write("pool.yaml", "spec:\n  installConfigSecretTemplateRef:\n    name: config\n").is_clean();
}

#[test]
fn lists_streams_and_neighbours_give_a_site_each() {
    let other = secret("data", &overlapping()).replace("namespace: sky", "namespace: sea");
    let listed = format!("apiVersion: v1\nkind: List\nitems:\n- {}", other.trim_end().replace('\n', "\n  "));
    let clean = lab(secret("data", CONFIG));
    for lab in [clean.clone().append(FILE, &format!("---\n{listed}\n")), clean.write("secret-2.yaml", other)] {
        lab.finds_only(&[OVERLAP]);
        assert_eq!(lab.check().sites.len(), 2);
    }
}

#[test]
fn plain_text_under_data_is_refused_and_a_stand_in_is_unread() {
    let plain = secret("stringData", CONFIG);
    lab(plain.replace("stringData", "data")).errs("kubernetes/not-base64", &["install-config.yaml"]);
    for value in ["<the config>", "ENC[AES256_GCM,data:Tr7o,type:str]", "'{{ .Values.config }}'"] {
        let head = plain.split_once("stringData").unwrap().0;
        let lab = Lab::dnsmasq().write(FILE, format!("{head}data:\n  install-config.yaml: {value}\n"));
        lab.is_clean();
        assert_eq!(lab.check().unread[0].path, FILE);
    }
}

#[test]
fn a_template_keeps_its_variables() {
    let play = "- hosts: localhost\n  tasks:\n  - template: {src: secret.yaml.j2, dest: secret.yaml}\n";
    let lab = Lab::empty()
        .write("site.yml", play)
        .write("templates/secret.yaml.j2", secret("stringData", &CONFIG.replace("10.70.0.0/16", "{{ subnet }}")))
        .write("group_vars/all.yml", "subnet: 10.129.0.0/16\n");
    assert!(lab.errs(OVERLAP, &[]).labels.iter().any(|label| label.path == "group_vars/all.yml"));
}

#[test]
fn what_a_chart_encodes_leads_back_to_the_very_value() {
    let config = CONFIG.replace("10.70.0.0/16", "{{ .Values.subnet }}").replace("eu-west-1", "{{ .Values.region }}")
        + "sshKey: |-\n  {{ .Values.key }}\n";
    let entry = "data:\n  install-config.yaml: {{ include \"config\" . | b64enc }}\n";
    let lab = Lab::empty()
        .write("Chart.yaml", "apiVersion: v2\nname: sky\nversion: 1.0.0\n")
        .write("values.yaml", "region: eu-west-1\nsubnet: 10.129.0.0/16\nkey:\n")
        .write("templates/_config.tpl", format!("{{{{- define \"config\" -}}}}\n{config}{{{{- end }}}}\n"))
        .write("templates/secret.yaml", format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: config\n{entry}"));
    let labels = lab.errs(OVERLAP, &[]).labels;
    let lines: Vec<_> = labels.iter().filter(|label| label.path == "values.yaml").map(|label| label.line).collect();
    assert_eq!(lines, [2]);
}

#[test]
fn the_clusters_certificates_are_judged_and_an_applications_are_not() {
    let with = |place, name: &str, key: Option<String>| {
        let own = leaf(&[name]).self_signed();
        let entries = [("tls.crt", &*own.pem()), ("tls.key", &key.unwrap_or(own.key_pem()))];
        Lab::dnsmasq().write(FILE, resource("Secret", place, "data", &entries))
    };
    let (ingress, right, wrong) = ("openshift-ingress/custom", "*.apps.lab.example.test", "*.lab.example.test");
    with(ingress, right, None).is_clean();
    with(ingress, wrong, None).errs("cert/name-mismatch", &[right]);
    with(ingress, right, Some(ca("Other").self_signed().key_pem())).errs("cert/unusable-key", &["match"]);
    with("shop/ingress", "shop.test", None).is_clean();
    let shard = "kind: IngressController\nspec:\n  domain: shop.test\n";
    with("openshift-ingress/router", "*.shop.test", None).write("shard.yaml", shard).is_clean();
}

#[test]
fn a_key_is_matched_only_with_the_certificate_of_its_own_secret() {
    let (api, apps) = (leaf(&["api.lab.example.test"]).self_signed(), leaf(&["*.apps.lab.example.test"]).self_signed());
    let first =
        resource("Secret", "openshift-config/api", "data", &[("tls.crt", &api.pem()), ("tls.key", &api.key_pem())]);
    let second = resource("Secret", "openshift-ingress/apps", "data", &[("tls.crt", &apps.pem())]);
    Lab::dnsmasq().write(FILE, format!("{first}---\n{second}")).is_clean();
}

#[test]
fn a_config_map_gives_bundles_and_manifests_and_no_servers() {
    let with =
        |place, key, text: &str| Lab::dnsmasq().write(FILE, resource("ConfigMap", place, "data", &[(key, text)]));
    let root = ca("Root").self_signed().pem();
    with("openshift-config/user-ca", "ca-bundle.crt", &root).is_clean();
    with("openshift-config/user-ca", "ca-bundle.crt", &root.replacen("MII", "M*I", 1))
        .errs("pem/certificate-not-loaded", &[]);
    let manifest = "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfg\n";
    with("lab/extra", "99-time.yaml", manifest).errs("kubernetes/misspelt-kind", &[]);
    with("shop/web", "haproxy.cfg", "frontend web\n  bind :6443\n  default_backend none\n").is_clean();
}

#[test]
fn only_a_pull_secret_that_an_install_names_is_judged() {
    let with = |json| Lab::dnsmasq().write(FILE, resource("Secret", "a/pull", "data", &[(".dockerconfigjson", json)]));
    let named = |json| with(json).write("other.yaml", "spec:\n  pullSecretRef: {name: pull}\n");
    let cut = r#"{"auths":{"quay.io":{"auth":"Ym9iOnN0YXBsZQ=="}}"#;
    let finding = named(cut).errs("pull-secret/malformed", &["cut short"]);
    assert_eq!(finding.labels[0].excerpt.line, "  .dockerconfigjson: ********");
    with(cut).is_clean();
    named(r#"{"auths":{"quay.io":{"auth":"Ym9iOnN0YXBsZQ=="}}}"#).is_clean();
    named("<your pull secret>").is_clean();
}

#[test]
fn no_damage_panics_or_shows_a_secret() {
    const MARKER: &str = "Zq9hX7wv2Kp4";
    let config = format!("{}proxy:\n  httpProxy: http://bob:{MARKER}@10.70.0.3\npullSecret: {MARKER}\n", overlapping());
    for seed in 0..120 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (block, is_inside) = (["data", "stringData"][random.usize(..2)], random.bool());
        let mut damage = |mut text: String| {
            let at = random.usize(..text.len());
            text.replace_range(at..=at, ["", "\n", ":", " ", "\"", "{", "\t", "é"][random.usize(..8)]);
            text
        };
        let text = if is_inside { secret(block, &damage(config.clone())) } else { damage(secret(block, &config)) };
        let report = Lab::dnsmasq().write("hub/secret.yaml", &*text).check();
        let lines = report.findings.iter().flat_map(|it| &it.labels).map(|label| &*label.excerpt.line);
        let shown = serde_json::to_string(&report).unwrap() + &lines.collect::<String>();
        assert!(!shown.contains(MARKER) && !shown.contains(&STANDARD.encode(&config)[240..260]), "{text}");
    }
}
