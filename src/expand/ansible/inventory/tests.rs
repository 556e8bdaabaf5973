//! Inventories as a whole: recognition, groups and precedence.

use crate::testing::Lab;

const CLUSTER: &str = "[OSEv3:children]\nmasters\nnodes\n[masters]\nm\n[nodes]\nm\nn[1:2]\n";

fn lab(more: &str) -> Lab {
    Lab::empty().write("inventory", format!("{CLUSTER}{more}"))
}

fn value(lab: &Lab, host: &str, name: &str) -> Option<String> {
    lab.workspace(|workspace| {
        let inventory = workspace.loaded.documents.iter().find_map(|document| document.facts.inventories.first())?;
        inventory.variable(&inventory.hosts[host], name)?.value.text().value
    })
}

#[test]
fn each_place_beats_the_one_before() {
    let steps: [fn(Lab) -> Lab; 7] = [
        |lab| lab.append("inventory", "[OSEv3:vars]\nk=0\n"),
        |lab| lab.append("inventory", "[nodes:vars]\nk=1\n"),
        |lab| lab.append("inventory", "[masters:vars]\nk=2\nansible_group_priority=5\n"),
        |lab| lab.write("group_vars/all.yml", "k: 3"),
        |lab| lab.write("group_vars/OSEv3/a.yml", "k: 4"),
        |lab| lab.append("inventory", "[masters]\nm k=5\n"),
        |lab| lab.write("host_vars/m", "k: 6"),
    ];
    steps.into_iter().enumerate().fold(lab(""), |lab, (index, step)| {
        let lab = step(lab);
        assert_eq!(value(&lab, "m", "k"), Some(index.to_string()));
        lab
    });
}

#[test]
fn templates_are_resolved_for_each_host_where_they_can_be() {
    let lab = lab(
        "n2 d=own\n[OSEv3:vars]\nd=lab.test\nname=api.{{ d }}\nme={{ inventory_hostname }}\nfact={{ ansible_fqdn }}\n",
    );
    assert_eq!(value(&lab, "n1", "name").unwrap(), "api.lab.test");
    assert_eq!(value(&lab, "n2", "name").unwrap(), "api.own");
    assert_eq!(value(&lab, "n2", "me").unwrap(), "n2");
    assert_eq!(value(&lab, "m", "fact"), None);
}

#[test]
fn hosts_that_agree_share_their_resolved_values() {
    assert_eq!(value(&lab("x[1:3000]\n[OSEv3:vars]\na=1\nb=v{{ a }}\n"), "x3000", "b").unwrap(), "v1");
}

#[test]
fn what_ansible_refuses_is_located() {
    lab("[OSEv3:children]\nnfs\n").errs("syntax/refused", &["undefined group nfs", "inventory:10"]);
    lab("[osev3:vars]\na=1\n").errs("syntax/refused", &["[osev3:vars]", "called OSEv3"]);
    lab("[nodes:children]\nOSEv3\n").errs("syntax/refused", &["cycle", "inventory:10"]);
    lab("[OSEv3:vars]\na={{ b }}\nb={{ a }}\n").errs("syntax/refused", &["recursive"]);
    lab("").write("group_vars/nodes", "a=1\n").errs("syntax/refused", &["group_vars/nodes:1"]);
    lab("").write("group_vars/all.yml", "a: {{ b }}\n").errs("syntax/refused", &["not quoted"]);
    lab("").write("group_vars/unused", "a=1\n").is_quiet("syntax/refused");
}

#[test]
fn the_files_of_an_inventory_folder_lean_on_each_other() {
    let lab =
        Lab::empty().write("inventory/hosts", "[web]\nw\n").write("inventory/vars", "[web:vars]\nopenshift_a=1\n");
    assert_eq!(value(&lab, "w", "openshift_a").unwrap(), "1");
}

#[test]
fn an_unrelated_inventory_is_read_and_other_ini_files_are_not() {
    let lab = Lab::empty()
        .write("hosts.ini", "[web]\nw ansible_host=10.0.0.1\n")
        .write("ansible.cfg", "[defaults]\ninventory = hosts.ini\nansible_user = me\n")
        .write("notes.txt", "Put this in the inventory:\n[web:vars]\na=1\n");
    lab.workspace(|workspace| {
        let documents = &workspace.loaded.documents;
        assert_eq!((documents.len(), documents[0].facts.inventories.len()), (1, 0));
    });
}

#[test]
fn extra_variables_beat_a_hosts_own() {
    assert_eq!(value(&lab("x a=host\n").variable("a=extra"), "x", "a").as_deref(), Some("extra"));
}

#[test]
fn a_variable_file_hides_its_namesakes() {
    let lab = lab("").write("group_vars/nodes.yml", "b: 1\n");
    lab.is_quiet("syntax/suspect");
    lab.write("group_vars/nodes", "a: 1\n").warns("syntax/suspect", &["never reads", "nodes.yml:1"]);
}

#[test]
fn pasted_characters_in_variables_are_named() {
    let with = |text: &str| lab("").write("group_vars/all.yml", text);
    with("a:\n\u{a0}\u{a0}b: 1\n").errs("syntax/misread", &["non-breaking space", "all.yml:2"]);
    with("a:\n  - “10.0.0.1”\n").errs("syntax/misread", &["(smart) quote", "all.yml:2"]);
    with("a: “so they say”\nb: |\n  \u{a0}text\nc: '“x”'\n").is_quiet("syntax/misread");
}

#[test]
fn an_inventory_is_known_by_its_groups_and_settings_are_none() {
    let is_read = |path: &str, text: &str| !Lab::empty().write(path, text).check().files.is_empty();
    assert!(is_read("inventory.yml", "odd:\n  a:\nweb:\n  hosts:\n    b:\n"));
    assert!(is_read("inventory.yml", "web: {hosts: {b: {}}}\n"));
    assert!(is_read("hosts.json", r#"{"web": {"hosts": {"b": null}}}"#));
    assert!(!is_read("hosts.yml", "name: a\ningress:\n  hosts:\n    b: c\n"));
    let headers = "[inventory]\n[colors]\n[diff]\n";
    assert!(!is_read("inventory/ansible.cfg", &format!("{headers}become\nforks = 9\n")));
    assert!(!is_read("inventory/cloud.ini", &format!("{headers}forks = 9\n")));
}

#[test]
fn a_name_with_an_invisible_character_is_named() {
    let with = |line: &str| Lab::empty().write("hosts", format!("[web]\nw\n[web:vars]\n{line}\n"));
    with("\u{200B}port=1").errs("ansible/pasted-character", &["invisible"]);
    with("motto=a\u{A0}b").is_clean();
}
