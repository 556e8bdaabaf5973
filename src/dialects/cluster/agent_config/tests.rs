use crate::site::cluster::Method;
use crate::testing::Lab;

const FILE: &str = "agent-config.yaml";

fn is_recognised(path: &str, text: &str) -> bool {
    Lab::empty().write(path, text).check().files.iter().any(|file| file.kind == super::KIND)
}

#[test]
fn the_examples_are_clean() {
    for (name, method) in [("agent-vip", Method::AgentVip), ("agent-none", Method::AgentNone)] {
        let lab = Lab::example(name);
        lab.is_clean();
        lab.install(|install| assert_eq!((install.method, install.releases.range.first.minor >= 12), (method, true)));
        lab.release("4.18").is_clean();
    }
}

#[test]
fn hosts_become_machines_through_anchors() {
    Lab::example("agent-vip").install(|install| {
        let last = install.site.machines.last().unwrap();
        assert_eq!(last.addresses().next().unwrap().value.to_string(), "10.44.0.13/24");
        assert_eq!(last.resolver.as_ref().unwrap().servers[0].value, "10.44.0.2".parse().ok());
        assert_eq!(last.macs.len(), 2);
    });
}

#[test]
fn content_decides_and_not_the_name() {
    let without_kind = Lab::example("agent-vip").drop_lines(FILE, "kind:").read(FILE);
    assert!(is_recognised("hosts.txt", &without_kind));
    assert!(is_recognised("a.json", "{\n  \"apiVersion\": \"v1beta1\",\n  \"rendezvousIP\": \"10.0.0.1\"\n}"));
    assert!(is_recognised("a.yaml", "{apiVersion: v1beta1, kind: AgentConfig, hosts: []}"));
    assert!(is_recognised("a.yaml", "  'apiVersion': v1beta1\n  kind:\tAgentConfg\n  rendezvousIP: 10.0.0.1\n"));
    assert!(!is_recognised("make.sh", &format!("mail ops <<END\n{without_kind}END\n")));
    assert!(!is_recognised("group_vars/all.yml", "rendezvousIP: 10.0.0.1\n"));
    assert!(!is_recognised(FILE, "receivers:\n  otlp: {}\n"));
    assert!(!is_recognised("a.yaml", "apiVersion: porter.sh/v1\nkind: AgentConfig\nspec: {}\n"));
}

#[test]
fn a_file_that_does_not_parse_is_one_finding() {
    Lab::example("agent-vip").replace(FILE, "  role:", "\trole:").finds_only(&["syntax/refused"]);
}

#[test]
fn a_file_that_is_still_a_here_document_is_named_as_one() {
    let lab = Lab::example("agent-vip");
    let wrapped = format!(" cat << EOF > {FILE}\n{}EOF\n", lab.read(FILE));
    lab.write(FILE, wrapped).warns("openshift-install/wrapped-in-shell", &["agent-config is wrapped"]);
}

#[test]
fn a_dropped_address_is_one_finding() {
    let lab = Lab::example("agent-vip").drop_lines(FILE, "enabled: true");
    lab.finds_only(&["syntax/misread"]);
    lab.errs("syntax/misread", &["enabled: true", "bond0.44"]);
}
