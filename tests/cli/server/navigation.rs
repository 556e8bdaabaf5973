//! Hover and go-to-definition.

use std::fmt::Write;

use super::editor::Editor;
use crate::support::Scratch;

const HAPROXY_TEMPLATE: &str = "roles/gateway/templates/haproxy.cfg.j2";

/// For each place, what a hover says and the lines that a jump leads to.
fn tour(example: &str, places: &[(&str, &str)]) -> String {
    let scratch = Scratch::example(example);
    let (mut editor, mut told) = (Editor::on(&scratch), String::new());
    for (path, part) in places {
        let hover = editor.at("hover", path, part);
        writeln!(told, "== {path} at {part:?}\n{}", hover["contents"]["value"].as_str().unwrap_or("(no hover)"))
            .unwrap();
        for location in editor.at("definition", path, part).as_array().into_iter().flatten() {
            let path = editor.path(location["uri"].as_str().unwrap());
            let line = usize::try_from(location["range"]["start"]["line"].as_u64().unwrap()).unwrap();
            writeln!(told, "-> {path}: {}", editor.text(&path).lines().nth(line).unwrap().trim()).unwrap();
        }
    }
    told
}

#[test]
fn names_and_addresses_lead_to_machines_and_pools() {
    let told = tour(
        "upi-dnsmasq",
        &[
            ("haproxy.cfg", "master0 10"),
            ("haproxy.cfg", "10.10.0.20:443"),
            ("haproxy.cfg", "machine-config"),
            ("haproxy.cfg", "timeout"),
            ("cluster.hosts", "api.lab"),
            ("cluster.hosts", "master1"),
            ("dnsmasq.conf", "apps.lab"),
            ("dnsmasq.conf", "52:54:00:0a:00:21"),
            ("dnsmasq.conf", "10.10.0.1\n"),
        ],
    );
    insta::assert_snapshot!(told);
}

#[test]
fn a_name_in_a_zone_is_relative_to_it() {
    let places = [("named/acme.test.zone", "cp1"), ("named/acme.test.zone", "*.apps"), ("named/10.30.0.zone", "31")];
    let more = [("haproxy/haproxy.cfg", "cp1"), ("haproxy/haproxy.cfg", "api-pool"), ("dhcp/dhcpd.conf", "cp1")];
    insta::assert_snapshot!(tour("upi-bind", &[places, more].concat()));
}

#[test]
fn a_template_leads_to_its_variables() {
    let dnsmasq = "roles/gateway/templates/dnsmasq.conf.j2";
    let told = [
        tour(
            "templated",
            &[
                (dnsmasq, "domain }}"),
                (dnsmasq, "api-int"),
                (HAPROXY_TEMPLATE, "service.port"),
                (HAPROXY_TEMPLATE, "gateway_services"),
            ],
        ),
        tour(
            "templated",
            &[("templates/install-config.yaml.j2", "cluster.name"), ("inventory/hosts.ini", "10.44.0.11")],
        ),
        tour("terraform", &[("templates/haproxy.cfg.tftpl", "node.ip")]),
        tour("shell", &[("templates/install-config.yaml", "${")]),
    ];
    insta::assert_snapshot!(told.concat());
}

#[test]
fn the_answer_is_about_the_unsaved_text() {
    let scratch = Scratch::example("upi-dnsmasq");
    let mut editor = Editor::on(&scratch);
    editor.open("cluster.hosts", &format!("\n\n{}", scratch.read("cluster.hosts")));
    editor.open("haproxy.cfg", &scratch.read("haproxy.cfg").replace("10.10.0.21:80", "gone.lab.example.test:80"));
    assert_eq!(editor.at("definition", "haproxy.cfg", "10.10.0.9")[0]["range"]["start"]["line"], 5);
    assert_eq!(
        editor.at("hover", "haproxy.cfg", "gone")["contents"]["value"],
        "gone.lab.example.test does not resolve."
    );
}
