use crate::formats::yaml::{self, Node, Value};
use crate::site::cluster::Role;
use crate::source::Sources;
use crate::testing::Lab;

const FILE: &str = "install-config.yaml";
const EXAMPLES: [&str; 6] = ["ipi-vsphere", "ipi-baremetal", "cloud-aws", "single-node", "dual-stack", "ipv6-only"];

fn as_json(node: &Node) -> serde_json::Value {
    match &node.value {
        Value::Map(entries) => entries.iter().map(|entry| (entry.key.value.clone(), as_json(&entry.value))).collect(),
        Value::List(items) => items.iter().map(as_json).collect(),
        Value::Scalar(scalar) => scalar.as_integer().map_or_else(|| scalar.text.as_str().into(), Into::into),
        Value::Unknown => serde_json::Value::Null,
    }
}

#[test]
fn the_schema_serves_an_editor() {
    let schema = serde_json::from_str(include_str!("../../../../schemas/install-config.schema.json")).unwrap();
    assert!(jsonschema::draft7::meta::is_valid(&schema));
    let validator = jsonschema::draft7::new(&schema).unwrap();
    let accepts = |text: String| {
        let sources = Sources::default();
        validator.is_valid(&as_json(&yaml::parse(sources.add(FILE.into(), text.into())).documents[0]))
    };
    for example in EXAMPLES.into_iter().chain(["upi-bind", "upi-dnsmasq"]) {
        let text = Lab::example(example).read(FILE);
        assert!(accepts(text.clone()), "{example}");
        assert!(!accepts(text.replace("machineNetwork", "machineNetwrok")), "{example}");
    }
}

#[test]
fn the_examples_are_clean() {
    for example in EXAMPLES {
        Lab::example(example).is_clean();
        Lab::example(example).release("4.22").is_clean();
    }
}

#[test]
fn former_keys_are_upconverted_and_defaults_applied_under_any_name() {
    let text = "apiVersion: v1beta4\nbasedomain: acme.test\nmetadata: {name: 010}\nplatform: {none: {}}\nnetworking:\n  \
                machineCIDR: 10.1.0.0/24\n  type: openshiftsdn\n  clusterNetworks:\n  - {cidr: 10.8.0.0/14, hostSubnetLength: 9}\n";
    Lab::empty().write("notes/old.txt", text).install(|install| {
        let cluster = install.cluster.unwrap();
        assert_eq!(install.name, "8.acme.test");
        assert_eq!(cluster.machine_networks[0].value.to_string(), "10.1.0.0/24");
        assert_eq!(cluster.pod_networks[0].host_prefix.unwrap().value, 23);
        assert!(cluster.service_networks[0].is_default && cluster.workers.unwrap().value == 3);
        assert_eq!(install.releases.range.last.to_string(), "4.14");
    });
}

#[test]
fn a_file_that_does_not_parse_still_names_its_cluster() {
    let lab = Lab::example("cloud-aws").replace(FILE, "  replicas", "\treplicas");
    lab.finds_only(&["syntax/refused"]);
    lab.install(|install| assert_eq!(install.name, "sky.acme.test"));
}

#[test]
fn hosts_and_their_controllers_are_read() {
    Lab::example("ipv6-only").install(|install| {
        assert_eq!(install.nodes_in(Role::ControlPlane).count(), 3);
        let bmc = &install.cluster.unwrap().endpoints[0];
        assert_eq!((bmc.host.value.to_string().as_str(), bmc.port), ("fd00:69::11", Some(443)));
    });
}

#[test]
fn the_fake_pull_secret_means_okd() {
    let lab = Lab::example("cloud-aws").drop_lines(FILE, "pullSecret");
    let lab = lab.append(FILE, "pullSecret: '{\"auths\":{\"fake\":{\"auth\":\"eDp5\"}}}'\n");
    lab.install(|install| assert!(install.releases.is_okd()));
    lab.release("4.18").warns("config/pull-secret", &["OKD"]);
}

#[test]
fn variables_that_borrow_the_keys_are_not_an_install_config() {
    let lab = Lab::empty().write("values.yaml", "baseDomain: acme.test\npullSecret: x\nsshKey: y\n");
    assert!(lab.check().files.is_empty());
}

#[test]
fn a_damaged_file_keeps_its_method() {
    let lab = Lab::example("ipi-vsphere").release("4.18").replace("install-config.yaml", "  name: ", "\tname: ");
    lab.finds_only(&["syntax/refused"]);
}

#[test]
fn a_secret_under_a_misspelt_key_is_hidden() {
    for key in ["pasword", "kennwort"] {
        let report = Lab::example("ipi-vsphere").replace("install-config.yaml", "password", key).check();
        assert!(!report.findings.is_empty() && !format!("{:?}", report.findings).contains("not-a-real-one"), "{key}");
    }
}

#[test]
fn an_empty_map_and_a_sentence_are_left_for_later() {
    let lab = Lab::bind().drop_lines("install-config.yaml", "pullSecret");
    let sentence = "the authority of the mirror goes on these lines, if that is not a public one";
    let text = format!(
        "pullSecret: {{}}\nadditionalTrustBundle: |\n  -----BEGIN CERTIFICATE-----\n  {sentence}\n  -----END CERTIFICATE-----\n"
    );
    lab.append("install-config.yaml", &text).finds_only(&["config/placeholder"]);
}

#[test]
fn other_kinds_and_shell_commands_are_not_install_configs() {
    let appliance = "apiVersion: v1beta1\nkind: ApplianceConfig\nmetadata: {}\npullSecret: ''\nsshKey: ''\n";
    Lab::bind().write("appliance.yaml", appliance).is_clean();
    let wrapped = format!("cat <<END > install-config.yaml\n{}END\n", Lab::bind().read("install-config.yaml"));
    Lab::bind().write("install-config.yaml", wrapped).warns("syntax/suspect", &["shell command"]);
}

#[test]
fn vsphere_names_its_static_hosts() {
    let hosts = "  vsphere:\n    hosts:\n    - {role: control-plane, networkDevice: {ipAddrs: [10.61.0.11/24]}}\n";
    let lab = Lab::example("ipi-vsphere").replace("install-config.yaml", "  vsphere:\n", hosts);
    lab.append("dnsmasq.conf", "bogus-priv\n")
        .abstains("dns/no-hostname", "the files do not show what names each node");
}

#[test]
fn the_scheme_of_a_bmc_counts_in_any_letter_case() {
    let text = Lab::example("ipi-baremetal").read(FILE);
    let written = text.split_whitespace().skip_while(|word| *word != "address:").nth(1).unwrap();
    for (scheme, port, tls) in
        [("ipmi", None, false), ("IPMI", None, false), ("Redfish+HTTP", Some(80), false), ("REDFISH", Some(443), true)]
    {
        Lab::example("ipi-baremetal").replace(FILE, written, &format!("{scheme}://10.9.0.1")).install(|install| {
            let bmc = &install.cluster.unwrap().endpoints[0];
            assert_eq!((bmc.host.value.to_string().as_str(), bmc.port, bmc.tls), ("10.9.0.1", port, tls), "{scheme}");
        });
    }
}

#[test]
fn an_empty_file_is_refused() {
    for (example, path) in [("cloud-aws", FILE), ("agent-vip", "agent-config.yaml")] {
        let finding = Lab::example(example).write(path, "# later\n").errs("syntax/refused", &["is empty"]);
        assert_eq!(finding.code, Some("openshift-install/empty-file"));
    }
}

#[test]
fn it_is_known_by_its_keys_in_any_style() {
    let flow = "{apiVersion: v1, metadata: {name: a}, baseDomain: b.test, platform: {none: {}}}";
    let quoted = "'apiVersion': v1\n'metadata': {name: a}\n'baseDomain':\tb.test\n'platform': {none: {}}\n";
    for text in [flow.to_owned(), format!("--- {flow}"), quoted.to_owned()] {
        Lab::empty().write("a.yaml", text).install(|install| assert_eq!(install.name, "a.b.test"));
    }
    let other = "apiVersion: v1beta1\nkind: ImageBasedInstallationConfig\nmetadata: {}\npullSecret: ''\nsshKey: ''\n";
    Lab::bind().write("seed.yaml", other).is_clean();
}

#[test]
fn the_values_of_a_chart_are_no_install_config() {
    let is_read = |lab: &Lab| lab.check().files.iter().any(|file| file.kind == super::KIND);
    let chart = Lab::bind()
        .write("chart/Chart.yaml", "name: hosted\n")
        .write("chart/templates/a.yaml", "a: {{ .Values.baseDomain }}\nb: {{ $.Values.hosted.image }}\n");
    assert!(is_read(&chart));
    assert!(is_read(&chart.clone().append("install-config.yaml", "other: {}\n")));
    assert!(!is_read(&chart.append("install-config.yaml", "hosted: {}\n")));
}

#[test]
fn a_blanked_value_is_left_for_later() {
    let with = |keys: &str| {
        let platform = format!("vsphere: {{{keys}}}");
        Lab::dnsmasq().release("4.10").replace("install-config.yaml", "none: {}", &platform)
    };
    let rest = "username: u, password: p, datacenter: d, defaultDatastore: s";
    with(&format!("vCenter: QQQQQQ, {rest}")).finds_only(&["config/placeholder"]);
    with("vCenter: , username: , password: , datacenter: ").finds_only(&["config/placeholder"]);
    with(&format!("vCenter: VCENTER1, {rest}")).errs("config/vsphere-topology", &["upper-case"]);
}

#[test]
fn a_hole_in_a_block_of_text_hides_no_key() {
    let with = |ending: &str| {
        let config = Lab::example("agent-vip").drop_lines("install-config.yaml", "sshKey").read("install-config.yaml");
        let outside = config.replace("10.44.0.0/24", "10.45.0.0/24") + ending;
        Lab::empty().write("install-config.yaml.j2", outside).release("4.18")
    };
    with("sshKey: |\n  {{ key }}\n").errs("config/vips", &["outside"]);
    with("{{ more }}: 1\n").is_quiet("config/vips");
}
