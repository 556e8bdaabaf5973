//! `preshift render` and `preshift inventory`.

use serde_json::json;

use crate::support::Scratch;

#[test]
fn render_prints_the_output_with_extra_variables_and_without_secrets() {
    let site = Scratch::example("templated");
    site.write("mine.yml", "cluster: {name: other, base_domain: x.test, network: 10.44.0.0/24}\n");
    let run = site.run(&["render", "templates/install-config.yaml.j2", "-e", "@mine.yml", "-e", "pull_secret=hunter2"]);
    assert!(run.stdout.contains("  name: other\n") && run.stdout.contains("replicas: 3"), "{run:#?}");
    assert!(!run.stdout.contains("hunter2"));
}

#[test]
fn render_prints_all_that_was_checked_in_a_folder() {
    let run = Scratch::example("templated").run(&["render"]);
    assert!(run.stdout.contains(", from templates/install-config.yaml.j2 <==\n"), "{run:#?}");
    assert!(run.stdout.contains("22623"));
}

#[test]
fn render_says_why_it_cannot() {
    let site = Scratch::example("templated");
    let run = site.run(&["render", "site.yml"]);
    assert!(run.status == 2 && run.stderr.contains("not rendered"), "{run:#?}");
    let run = site.run(&["render", "templates/install-config.yaml.j2", "-e", "word"]);
    assert!(run.status == 2 && run.stderr.contains("KEY=VALUE"), "{run:#?}");
}

#[test]
fn inventory_lists_hosts_and_masks_secrets() {
    let site = Scratch::new();
    site.write("lab/hosts", "[web]\nw[1:2] ansible_ssh_pass=hunter2\n");
    site.write("lab/group_vars/web.yml", "port: 80\n");
    let listing = site.run(&["inventory", "lab/hosts"]).json();
    assert_eq!(listing["web"], json!({ "hosts": ["w1", "w2"] }));
    assert_eq!(listing["_meta"]["hostvars"]["w2"], json!({ "ansible_ssh_pass": "********", "port": 80 }));
}

#[test]
fn inventory_locates_what_ansible_refuses() {
    let site = Scratch::new();
    site.write("hosts", "[web]\nw[1-2]\n");
    let run = site.run(&["inventory", "hosts"]);
    assert!(run.status == 2 && run.stderr.contains("hosts:2"), "{run:#?}");
}
