use crate::check::ReportedFinding;
use crate::testing::Lab;

const TFVARS: &str = "terraform.tfvars";
const HELPER: &str = "templates/helper.yaml.tftpl";
const DUPLICATE: &str = "address/duplicate";
const GATEWAY: &str = "address/unusable-gateway";
const REFUSED: &str = "syntax/refused";

fn site() -> Lab {
    Lab::example("terraform")
}

/// A root module with nothing else beside it.
fn root(text: &str) -> Lab {
    Lab::empty().write("main.tf", format!("# OpenShift\n{text}"))
}

fn sites(lab: &Lab) -> Vec<String> {
    lab.check().sites.into_iter().map(|site| site.name).collect()
}

fn is_in(finding: &ReportedFinding, path: &str) -> bool {
    finding.labels.iter().any(|label| label.path == path)
}

#[test]
fn the_example_is_clean_and_wholly_read() {
    site().is_clean();
    site().install(|install| assert_eq!((install.nodes.len(), install.site.balancers.len()), (6, 1)));
    assert!(site().check().unread.is_empty(), "{:?}", site().check().unread);
}

#[test]
fn so_it_is_with_windows_line_endings() {
    [TFVARS, "main.tf", "variables.tf"].iter().fold(site(), |lab, path| lab.replace_all(path, "\n", "\r\n")).is_clean();
}

#[test]
fn a_mistake_is_shown_where_it_is_written() {
    for (path, old, new, rule) in [
        (TFVARS, "10.58.0.13", "10.58.0.12", DUPLICATE),
        (TFVARS, "\"10.58.0.1\"", "\"10.85.0.1\"", GATEWAY),
        (TFVARS, "10.58.0.0/24", "10.128.0.0/24", "config/network-overlap"),
        (HELPER, "=api-int.", "=api-init.", "dns/missing-name"),
        ("templates/haproxy.cfg.tftpl", "bind :22623", "bind :22632", "lb/port-not-bound"),
    ] {
        assert!(is_in(&site().replace(path, old, new).errs(rule, &[]), path), "{new}");
    }
}

#[test]
fn a_copied_address_is_one_finding() {
    site().replace(TFVARS, "10.58.0.13", "10.58.0.12").finds_only(&[DUPLICATE]);
}

#[test]
fn an_expression_that_fails_for_a_variable_file_is_a_warning() {
    for (path, old, new, words) in [
        (TFVARS, ", \"10.58.0.13\"", "", "the list has 2 items"),
        (TFVARS, "0.0/24", "0.0/42", "not a network"),
        (HELPER, "${gateway}", "${router}", "no variable `router`"),
    ] {
        assert!(is_in(&site().replace(path, old, new).warns("syntax/suspect", &[words]), path));
    }
}

#[test]
fn what_is_not_set_is_unknown_and_can_be_given() {
    let lab = site().drop_lines(TFVARS, "master_ips").drop_lines(TFVARS, "gateway");
    lab.is_clean();
    lab.workspace(|workspace| assert_eq!(workspace.loaded.missing_variables, ["gateway", "master_ips"]));
    lab.variable(r#"master_ips='["10.58.0.11","10.58.0.12","10.58.0.12"]'"#).errs(DUPLICATE, &["10.58.0.12"]);
    site().remove(TFVARS).is_clean();
    site().replace(TFVARS, "\"kiln\"", "\"\"").is_clean();
}

#[test]
fn a_line_that_does_not_parse_costs_only_its_variable() {
    let twice = site().replace(TFVARS, "10.58.0.13", "10.58.0.12");
    for line in ["ssh_key =\n", "ssh_key = <your key>\n"] {
        assert!(twice.clone().append(TFVARS, line).check().findings.iter().all(|own| own.rule != "syntax/unread"));
        twice.clone().append(TFVARS, line).errs(DUPLICATE, &[]);
    }
    let broken = twice.replace(TFVARS, "\"kiln\"", "\"kiln");
    broken.warns("syntax/unread", &["not Terraform's syntax"]);
    broken.errs(DUPLICATE, &[]);
}

#[test]
fn variable_files_are_layers_or_variants() {
    let other = "cluster_name = \"glaze\"\n";
    assert_eq!(sites(&site().write("a.auto.tfvars", other)), ["glaze.pottery.test"]);
    assert_eq!(sites(&site().write("a.auto.tfvars.json", r#"{"cluster_name": "glaze"}"#)), ["glaze.pottery.test"]);
    assert_eq!(sites(&site().write("terraform.tfvars.example", other)), ["kiln.pottery.test"]);
    assert_eq!(sites(&site().drop_lines(TFVARS, "cluster_name").write("vars/a.tfvars", other)), ["glaze.pottery.test"]);
    let both = site().write("vars/glaze.tfvars", other);
    assert_eq!(sites(&both), ["kiln.pottery.test", "glaze.pottery.test"]);
    both.is_clean();
    assert_eq!(sites(&both.variable("@vars/glaze.tfvars")), ["glaze.pottery.test"]);
    let inputs = format!("inputs = {{\n{}}}\n", site().read(TFVARS));
    assert_eq!(sites(&site().remove(TFVARS).write("live/terragrunt.hcl", inputs)), ["kiln.pottery.test"]);
}

#[test]
fn a_sample_stands_in_for_a_missing_file_and_gives_no_error() {
    let text = site().read(TFVARS).replace("10.58.0.13", "10.58.0.12");
    site().remove(TFVARS).write("terraform.tfvars.example", text).warns(DUPLICATE, &["10.58.0.12"]);
}

#[test]
fn a_default_that_a_script_replaces_is_not_judged() {
    let lab = site().drop_lines(TFVARS, "gateway").replace(
        "variables.tf",
        "\"gateway\" { type = string }",
        "\"gateway\" { default = \"192.168.9.1\" }",
    );
    lab.errs(GATEWAY, &[]);
    lab.write("apply.sh", "#!/bin/sh\nterraform apply -var \"gateway=$1\"\n").is_clean();
}

#[test]
fn a_file_that_is_joined_from_pieces_is_checked_only_as_a_whole() {
    let pieces = r#"
        data "template_file" "piece" {
          for_each = { 6443 = "10.10.0.10", 22623 = "10.10.0.10" }
          template = "listen p$${port}\n  mode tcp\n  bind :$${port}\n  server a $${ip}:$${port} check\n"
          vars     = { port = each.key, ip = each.value }
        }
        resource "local_file" "all" {
          filename = "haproxy.cfg"
          content  = join("", [for piece in data.template_file.piece : piece.rendered])
        }"#;
    root(pieces).workspace(|workspace| {
        let [only] = &workspace.loaded.documents[..] else { panic!("{:?}", workspace.loaded.documents) };
        assert_eq!(only.facts.balancers[0].listeners.len(), 2);
    });
}

#[test]
fn a_template_in_a_folder_that_is_not_known_is_still_filled() {
    let lab = site().replace("main.tf", "/templates/install-config", "/${terraform.workspace}/install-config");
    lab.replace(TFVARS, "10.58.0.0/24", "10.128.0.0/24").errs("config/network-overlap", &[]);
}

#[test]
fn a_template_that_nothing_fills_is_not_judged_as_it_stands() {
    Lab::empty().write("haproxy.cfg.tftpl", site().read("templates/haproxy.cfg.tftpl")).is_clean();
}

#[test]
fn the_machines_of_each_provider_are_nodes() {
    let providers = [
        r#""proxmox_vm_qemu" "master" {
            ipconfig0 = "ip=${each.value.ip}/24,gw=${local.gateway}"
            network { macaddr = each.value.mac }"#,
        r#""proxmox_virtual_environment_vm" "master" {
            network_device { mac_address = each.value.mac }
            initialization {
              ip_config {
                ipv4 {
                  address = "${each.value.ip}/24"
                  gateway = local.gateway
                }
              }
            }"#,
        r#""vsphere_virtual_machine" "any" {
            network_interface { mac_address = each.value.mac }
            extra_config = {
              "guestinfo.ignition.config.data" = base64encode(jsonencode({ merge = "http://10.9.0.2/master.ign" }))
              "guestinfo.metadata" = base64encode("[ipv4]\naddress1=${each.value.ip}/24,${local.gateway}\n")
            }"#,
    ];
    for provider in providers {
        let lab = root(&format!(
            r#"locals {{
              gateway = "10.9.0.1"
              all = {{ for n, last in [11, 12, 13] : "n${{n}}" => {{ ip = "10.9.0.${{last}}", mac = "52:54:00:09:00:1${{n}}" }} }}
            }}
            resource {provider}
              for_each = local.all
              name     = each.key
            }}"#
        ));
        lab.is_clean();
        lab.install(|install| assert_eq!(install.nodes.len(), 3));
        let with = |old, new| lab.clone().replace("main.tf", old, new);
        with("13]", "12]").errs(DUPLICATE, &["10.9.0.12"]);
        with("13]", "313]").errs(REFUSED, &["`10.9.0.313` is not an address"]);
        with("10.9.0.1\"", "10.8.0.1\"").errs(GATEWAY, &[]);
        with("00:1${n}", "00:10").errs("address/duplicate-mac", &[]);
        with("00:1${n}", "1${n}").errs(REFUSED, &["is not a MAC"]);
    }
}

#[test]
fn the_machines_of_another_product_are_left_alone() {
    let text = "resource \"proxmox_vm_qemu\" \"k3s\" {\n count = 2\n name = \"master${count.index}\"\n ipconfig0 = \"ip=10.9.0.5/24\"\n}\n";
    Lab::dnsmasq().write("other/main.tf", text).is_clean();
}

#[test]
fn two_roots_that_each_make_a_control_plane_are_two_sites() {
    let one = || root("variable \"master_ips\" { default = [\"10.9.0.11\", \"10.9.0.12\", \"10.9.0.13\"] }");
    let both = Lab::empty().with("a", one()).with("b", one());
    both.is_clean();
    assert_eq!(sites(&both).len(), 2);
}

#[test]
fn variables_that_plainly_list_nodes_are_nodes() {
    for list in [
        r#"master_ips = ["10.9.0.11", "10.9.0.12"]"#,
        "master1_ipv4 = \"10.9.0.11\"\nmaster2_ipv4 = \"10.9.0.12\"",
        r#"nodes = { master-a = { ip = "10.9.0.11", gateway = "10.9.0.1" }, master-b = { ip = "10.9.0.12" } }"#,
        r#"vms = [{ name = "cp1", address = "10.9.0.11" }, { name = "n2", role = "worker", address = "10.9.0.12" }]"#,
        r#"vm_ips = { bootstrap = "10.9.0.11", worker1 = "10.9.0.12", master_vip = "10.9.0.11" }"#,
    ] {
        let in_module = format!("module \"m\" {{\nsource = \"example/cluster/any\"\n{list}\n}}");
        let alone = Lab::empty().write(TFVARS, format!("# OKD\n{list}\n"));
        for (lab, path) in
            [(alone, TFVARS), (root(&format!("locals {{\n{list}\n}}")), "main.tf"), (root(&in_module), "main.tf")]
        {
            lab.is_clean();
            lab.install(|install| assert_eq!(install.nodes.len(), 2, "{list}"));
            lab.replace(path, "10.9.0.12", "10.9.0.11").errs(DUPLICATE, &["10.9.0.11"]);
        }
    }
}

/// The example, with other resources in place of its dnsmasq.
fn with_other_dns(resources: &str) -> Lab {
    site().replace(HELPER, "  - path: /etc/dnsmasq.conf", "notes:\n  - path: x").append("main.tf", resources)
}

#[test]
fn record_resources_are_the_dns() {
    let lab = with_other_dns(
        r#"resource "dns_a_record_set" "all" {
          for_each  = merge({ for name in ["api", "api-int", "*.apps"] : name => { ip = var.helper_ip } }, local.nodes)
          zone      = "${local.domain}."
          name      = each.key
          addresses = [each.value.ip]
        }"#,
    );
    lab.is_clean();
    let findings = lab.replace("main.tf", "\"api-int\"", "\"api-itn\"").check().findings;
    assert!(
        findings.iter().any(|finding| finding.rule == "dns/missing-name" && is_in(finding, "main.tf")),
        "{findings:#?}"
    );
}

#[test]
fn a_libvirt_network_serves_the_names_and_leases_of_its_domains() {
    let lab = with_other_dns(
        r#"resource "libvirt_network" "own" {
          name      = "kiln"
          domain    = local.domain
          addresses = [var.machine_cidr]
          dns {
            local_only = true
            dynamic "hosts" {
              for_each = ["api", "api-int"]
              content {
                hostname = "${hosts.value}.${local.domain}"
                ip       = var.helper_ip
              }
            }
          }
          dnsmasq_options {
            options {
              option_name  = "address"
              option_value = "/apps.${local.domain}/${var.helper_ip}"
            }
          }
        }
        resource "libvirt_domain" "node" {
          for_each = merge(local.nodes, { helper = { ip = var.helper_ip } })
          name     = each.key
          network_interface {
            network_id = libvirt_network.own.id
            addresses  = [each.value.ip]
          }
        }"#,
    );
    let lab = lab.write("modules/node/main.tf", "");
    lab.is_clean();
    lab.clone().replace("main.tf", "\"api-int\"", "\"api-itn\"").errs("dns/missing-name", &["api-int.kiln"]);
    assert!(is_in(&lab.replace(TFVARS, "10.58.0.22", "10.85.0.22").errs("address/unusable-reservation", &[]), TFVARS));
}

#[test]
fn secrets_and_state_are_never_shown() {
    let lab = site()
        .replace("variables.tf", "\"gateway\" { type = string }", "\"gateway\" { sensitive = true }")
        .replace(TFVARS, "\"10.58.0.1\"", "\"10.85.77.1\"")
        .write(
            "terraform.tfstate",
            "global\ndefaults\n  mode tcp\nlisten hush\n  bind :6443\n  bind :22623\n  bakend hush\n",
        );
    let quoted = format!("{:?}", lab.errs(GATEWAY, &[]).labels);
    assert!(quoted.contains("****") && !quoted.contains("10.85.77.1"), "{quoted}");
    assert!(!format!("{:?}", lab.check().findings).contains("hush"));
}

#[test]
fn what_never_ends_is_one_error() {
    let chain = |each: &dyn Fn(usize) -> String, last: usize| {
        format!(
            "locals {{\n{}l{last} = \"ab\"\n}}",
            (0..last).map(|n| format!("l{n} = {}\n", each(n + 1))).collect::<String>()
        )
    };
    let nested = |open: &str, close: &str| format!("locals {{ a = {}1{} }}", open.repeat(5_000), close.repeat(5_000));
    for (text, words) in [
        ("locals {\n a = local.b\n b = [local.a]\n}".to_owned(), "depends on itself"),
        ("module \"m\" { source = \"./\" }".to_owned(), "calls itself"),
        ("locals { a = templatefile(\"t.tpl\", {}) }".to_owned(), "wait for each other"),
        ("resource \"a\" \"b\" { count = 1e9 }".to_owned(), "instances"),
        (chain(&|n| format!("\"${{local.l{n}}}${{local.l{n}}}\""), 60), "more than"),
        (chain(&|n| format!("[local.l{n}, local.l{n}]"), 60), "steps"),
        (chain(&|n| format!("local.l{n}"), 5_000), "wait for each other"),
        (nested("[", "]"), "nested"),
        (nested("\"${", "}\""), "nested"),
        (nested("{a=", "}"), "nested"),
    ] {
        let findings = root(&text).write("t.tpl", "a${templatefile(\"t.tpl\", {})}").check().findings;
        assert!(matches!(&findings[..], [only] if only.message.contains(words)), "{words}: {findings:#?}");
    }
}

#[test]
fn two_modules_may_use_each_others_outputs() {
    let module = "variable \"in\" {}\nvariable \"own\" {}\noutput \"own\" { value = var.own }\noutput \"in\" { value = var.in }\n";
    let call = |name, own, other| {
        format!("module \"{name}\" {{\n source = \"./m\"\n own = \"{own}\"\n in = module.{other}.own\n}}\n")
    };
    let text = call("a", "10.9.0.11", "b")
        + &call("b", "10.9.0.11", "a")
        + "locals { master_ips = [module.a.in, module.b.in] }";
    root(&text).write("m/main.tf", module).errs(DUPLICATE, &["10.9.0.11"]);
}

#[test]
fn damaged_files_cause_no_panic() {
    const PIECES: [&str; 12] = ["\"", "${", "%{", "}", "~}", "[", "\n", "é", "<<-E\n", "[*]", "-1", "null"];
    let mut random = fastrand::Rng::with_seed(13);
    let paths = [TFVARS, HELPER, "main.tf", "variables.tf", "modules/node/main.tf", "templates/haproxy.cfg.tftpl"];
    for path in paths.iter().cycle().take(120) {
        let mut text = site().read(path);
        let start = random.usize(..text.len());
        text.replace_range(start..text.len().min(start + random.usize(..6)), PIECES[random.usize(..PIECES.len())]);
        assert!(!site().write(path, text).check().files.is_empty());
    }
}
