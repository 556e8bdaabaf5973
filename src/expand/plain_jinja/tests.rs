use crate::testing::Lab;

const CONFIG: &str = "\
apiVersion: v1
baseDomain: {{ domain }}
metadata:
  name: {{ cluster }}
controlPlane:
  name: master
  replicas: {{ masters | length }}
compute:
- name: worker
  replicas: {{ workers | length }}
networking:
  machineNetwork:
  BLOCK
platform:
  none: {}
pullSecret: '{{ environ(\"PULL_SECRET\") }}'
sshKey: '{{ environ(\"KEY\") }}'
";
const DATA: &str = "domain: plant.test\ncluster: edge\nmasters: [a, b, c]\nnetworks:\n- 10.44.0.0/24\n";

fn has_label_at(lab: &Lab, path: &str, line: usize) -> bool {
    lab.check().findings.iter().flat_map(|finding| &finding.labels).any(|it| it.path == path && it.line == line)
}

/// Its blocks give sound YAML only if they are not trimmed.
fn command() -> Lab {
    let block = "{% for network in networks %}\n  - cidr: {{ network }}\n  {% endfor %}";
    Lab::empty().release("4.18").write("templates/install-config.yaml.j2", CONFIG.replace("BLOCK", block))
}

#[test]
fn a_template_is_filled_from_each_file_of_data_near_it() {
    let lab = command().write("sites/edge.yaml", DATA).write("sites/mill.yaml", DATA.replace("edge", "mill"));
    lab.is_clean();
    assert_eq!(lab.check().sites.len(), 2);
    let faulty = lab.replace("sites/mill.yaml", "10.44.0", "172.30.5");
    assert!(has_label_at(&faulty, "sites/mill.yaml", 5));
    faulty.variable("@sites/edge.yaml").is_clean();
}

#[test]
fn a_command_claims_its_template_even_beside_ansible() {
    let lab = command()
        .write("data.yaml", DATA.replace("10.44.0", "172.30.5"))
        .write("ansible.cfg", "[defaults]\n")
        .write("make.sh", "#!/bin/sh\njinja2 templates/install-config.yaml.j2 data.yaml > install-config.yaml\n");
    assert!(has_label_at(&lab, "data.yaml", 5));
    assert!(!has_label_at(&lab.remove("make.sh"), "data.yaml", 5));
}

#[test]
fn kcli_fills_plain_files_from_defaults_and_parameters() {
    let block = "{% for network in networks %}\n  - cidr: {{ network }}\n  {% endfor %}";
    let lab = Lab::empty()
        .release("4.18")
        .write("install-config.yaml", CONFIG.replace("BLOCK", block))
        .write("kcli_plan.yml", "{{ cluster }}-installer:\n files:\n - install-config.yaml\n")
        .write("kcli_plan_default.yml", "baseplan: base.yml\nworkers: []\nnetworks:\n")
        .write("base.yml", "a:\n type: network\n")
        .write("base_default.yml", DATA);
    lab.is_clean();
    let lab = lab.write("kcli_parameters.yml", "networks:\n- 172.30.5.0/24\n");
    assert!(has_label_at(&lab, "kcli_parameters.yml", 2));
}
