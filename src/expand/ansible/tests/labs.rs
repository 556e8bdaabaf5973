//! A small repository, and what it writes.

use crate::source::secrets::Hidden;
use crate::testing::Lab;

pub const TEMPLATE: &str = "templates/hosts.j2";
pub const VARIABLES: &str = "\
net: 10.1.0.0/24
zone: '{{ label }}.test'
label: lab
nodes:
  - {name: a, ip: 10.1.0.5}
  - {name: b, ip: 10.1.0.6}
ips:
  - 10.1.0.7
  - 10.1.0.7
everyone: \"{{ nodes + [{'name': 'c', 'ip': ips[1]}] }}\"
fact: '{{ ansible_default_ipv4.address }}'
partly: 'api.{{ ansible_domain }}'
mixed: {a: 1, b: '{{ fact }}', c: '{{ fact }}'}
bmc: {password: hunter2}
login: 'me/{{ bmc.password }}'
";

pub fn lab(template: &str) -> Lab {
    with_tasks("    - template: src=hosts.j2 dest=/etc/{{ label }}\n").write(TEMPLATE, template)
}

pub fn with_tasks(tasks: &str) -> Lab {
    Lab::empty().write("group_vars/all.yml", VARIABLES).write("site.yml", format!("- hosts: all\n  tasks:\n{tasks}"))
}

pub fn output(lab: &Lab) -> String {
    lab.workspace(|workspace| {
        workspace.sources.iter().filter(|file| file.origin.is_some()).map(|file| Hidden::of(file).text()).collect()
    })
}

/// The places of the variables behind the last character of the output.
pub fn places(template: &str) -> Vec<String> {
    lab(template).workspace(|workspace| {
        let sources = workspace.sources;
        let file = sources.iter().find(|file| file.origin.is_some()).unwrap();
        let behind = sources.variables_behind(file.span(file.text.len() - 1..file.text.len()));
        behind.into_iter().map(|span| sources.place(span)).collect()
    })
}
