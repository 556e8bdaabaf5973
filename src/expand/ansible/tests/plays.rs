//! Playbooks: what their tasks write, and for which site.

use super::labs::{TEMPLATE, output, with_tasks};
use crate::testing::Lab;

const HAPROXY: &str = "roles/gateway/templates/haproxy.cfg.j2";
const TASKS: &str = "roles/gateway/tasks/main.yml";
const WRITE: &str = "    - template: {src: hosts.j2, dest: /etc/hosts}\n";

fn example() -> Lab {
    Lab::example("templated").release("4.18")
}

fn after(tasks: &str, template: &str) -> String {
    output(&with_tasks(&format!("{tasks}{WRITE}")).write(TEMPLATE, template))
}

fn labels(lab: &Lab, path: &str) -> Vec<usize> {
    let labels = lab.check().findings.into_iter().flat_map(|finding| finding.labels);
    labels.filter(|label| label.path == path).map(|label| label.line).collect()
}

#[test]
fn added_hosts_have_their_groups_and_variables() {
    let add = "    - add_host: {name: '{{ item.name }}', groups: cp, ip: '{{ item.ip }}'}\n      loop: '{{ ITEMS }}'\n";
    let template = "{% for n in groups.cp %}{{ n }}={{ hostvars[n].ip }}/{{ hostvars[n].own }} {% endfor %}";
    let lab = |items| {
        with_tasks(&(add.replace("ITEMS", items) + WRITE))
            .write(TEMPLATE, template)
            .write("group_vars/cp.yml", "own: 1")
    };
    assert_eq!(output(&lab("nodes").write("host_vars/b.yml", "own: 2")), "a=10.1.0.5/1 b=10.1.0.6/2 ");
    assert_eq!(output(&lab("ansible_mounts")), "‹groups› ");
}

#[test]
fn a_fact_under_an_unknown_condition_is_known_only_where_nothing_else_could_stand() {
    let set = |name, value| format!("    - set_fact: {{{name}: {value}}}\n      when: ansible_fqdn == '{value}'\n");
    let tasks = [set("label", "x"), set("new", "x"), set("twice", "x"), set("twice", "z")].concat();
    assert_eq!(after(&tasks, "{{ label }} {{ new }} {{ twice }}"), "‹label› x ‹twice›");
    let gather = "    - set_fact: {all: '{{ all | default([]) + [item] }}'}\n      loop: '{{ ansible_mounts }}'\n";
    assert_eq!(after(gather, "{{ all | length }}"), "‹all›");
}

#[test]
fn a_fact_of_a_playbook_that_is_not_imported_is_undefined() {
    let lab = with_tasks(WRITE)
        .write("inventory", "[lb]\nserver ansible_host=10.1.0.2\n")
        .write(TEMPLATE, "{{ chosen | default('usual') }}")
        .write("first.yml", "- hosts: all\n  tasks:\n    - set_fact: {chosen: own}\n");
    assert_eq!(output(&lab), "usual");
    assert_eq!(output(&lab.write("both.yml", "- import_playbook: first.yml\n- import_playbook: site.yml\n")), "own");
}

#[test]
fn playbooks_that_import_each_other_are_refused() {
    let lab = example().write("a.yml", "- import_playbook: b.yml\n").write("b.yml", "- import_playbook: a.yml\n");
    lab.errs("syntax/over-limit", &["import one another", "b.yml:1"]);
    lab.write("b.yml", "- import_playbook: site.yml\n").is_clean();
}

#[test]
fn edits_are_made_to_the_file_that_was_written() {
    let with = |task: &str| example().append(TASKS, &format!("- {task}\n"));
    let mistyped = with("replace: {path: /etc/haproxy/haproxy.cfg, regexp: 'bind :22623', replace: 'bind :22632'}");
    mistyped.errs("lb/port-not-bound", &["22623"]);
    assert_eq!(labels(&mistyped, TASKS), [9]);
    let removal = "lineinfile: {path: /etc/haproxy/haproxy.cfg, regexp: 'server cp2', state: absent}";
    with(removal).warns("lb/missing-member", &["cp2"]);
    with(&format!("command: openshift-install wait-for bootstrap-complete\n- {removal}")).is_clean();
    with("lineinfile: {path: /etc/haproxy/haproxy.cfg, regexp: 'server boot|bootstrap', state: absent}").is_clean();
}

/// The example, with its balancer's template inside a task.
fn inline(task: &str) -> Lab {
    let lines: String = example().read(HAPROXY).lines().map(|line| format!("      {line}\n")).collect();
    example().remove(HAPROXY).drop_lines(TASKS, "haproxy.cfg").append(TASKS, &format!("{task}\n{lines}"))
}

#[test]
fn a_text_in_a_task_is_checked_where_it_stands() {
    let lab = inline("- copy:\n    dest: /etc/haproxy/haproxy.cfg\n    content: |");
    lab.is_clean();
    let lab = lab.replace(TASKS, "balance source", "balanse source");
    lab.errs("syntax/refused", &["balanse", "main.yml:21"]);
}

#[test]
fn nothing_is_proved_absent_from_a_fragment() {
    let lab = inline("- blockinfile:\n    path: /etc/haproxy/haproxy.cfg\n    block: |");
    let defaults = "roles/gateway/defaults/main.yml";
    lab.clone().drop_lines(defaults, "22623").abstains("lb/port-not-bound", "");
    lab.replace(defaults, "22623", "22632").warns("lb/port-not-bound", &["22623", "22632"]);
}

#[test]
fn a_resource_or_a_script_in_a_task_is_an_output() {
    let config = example().read("templates/install-config.yaml.j2").replace("{{ cluster.network }}", "172.30.5.0/24");
    let secret = "    - kubernetes.core.k8s:\n        definition:\n          apiVersion: v1\n          kind: Secret\n          \
                  metadata: {name: a}\n          stringData:\n            \
                  install-config.yaml: \"{{ lookup('template', 'install-config.yaml.j2') }}\"\n";
    let lab = example().write("templates/install-config.yaml.j2", config);
    let lab = lab.write("site.yml", format!("- hosts: gateways\n  roles: [gateway]\n  tasks:\n{secret}"));
    assert!(lab.check().findings.iter().any(|finding| finding.message.contains("172.30.5.0/24")));

    let script = "    - shell: |\n        cat > /etc/hosts <<E\n        {{ ips[0] }} api.{{ zone }}\n        E\n";
    assert!(output(&with_tasks(script)).contains("cat > /etc/hosts <<E\n10.1.0.7 api.lab.test\n"));
}

#[test]
fn each_inventory_and_each_import_with_variables_is_a_site() {
    let staging = |lab: Lab, from: &str| {
        let copy = |lab: Lab, path: &str| {
            let text = lab.read(&format!("inventory/{path}")).replace("10.44.", from).replace("edge", "stage");
            lab.write(&format!("inventory-staging/{path}"), text)
        };
        ["hosts.ini", "group_vars/all.yml"].into_iter().fold(lab, copy)
    };
    let lab = staging(example(), "10.45.");
    lab.is_clean();
    assert_eq!(lab.check().sites.len(), 2);
    let faulty = lab.replace("inventory-staging/hosts.ini", "10.45.0.13", "10.45.0.12");
    assert!(labels(&faulty, "inventory-staging/hosts.ini").contains(&10));

    let again = "- import_playbook: site.yml\n  vars:\n    cluster: {name: b, base_domain: plant.test, network: 172.30.5.0/24}\n";
    assert!(labels(&example().write("second.yml", again), "second.yml").contains(&3));
}

#[test]
fn the_files_of_one_playbook_stay_one_site_however_much_they_differ() {
    let config = "templates/install-config.yaml.j2";
    let lab = example()
        .replace(config, "{{ cluster.name }}", "other")
        .replace(config, "{{ cluster.base_domain }}", "mill.test")
        .replace(config, "{{ cluster.network }}", "10.99.0.0/24");
    assert_eq!(lab.check().sites.len(), 1);
    assert!(!labels(&lab, config).is_empty());
}

#[test]
fn tasks_that_have_nothing_to_do_with_an_install_raise_nothing() {
    let tasks = "- hosts: all\n  tasks:\n    - lineinfile: {path: /etc/motd, line: '{{ a b }}'}\n    \
                 - copy: {dest: /etc/issue, content: '{% if %}'}\n";
    Lab::dnsmasq().write("site.yml", tasks).is_clean();
}

const DECLARE: &str = "  tasks:\n    - template: {src: install-config.yaml.j2, dest: install-config.yaml}\n";

fn declaring() -> Lab {
    let text = Lab::dnsmasq().read("install-config.yaml").replace("name: lab", "name: {{ cluster }}");
    Lab::empty().write("templates/install-config.yaml.j2", text)
}

fn site_names(lab: &Lab) -> Vec<String> {
    let mut names: Vec<_> = lab.check().sites.into_iter().map(|site| site.name).collect();
    names.retain(|name| name.ends_with(".example.test"));
    names.sort();
    names
}

#[test]
fn a_play_for_the_group_that_the_user_names_runs_for_each_group_that_names_itself() {
    let lab = declaring()
        .write("site.yml", format!("- hosts: '{{{{ cluster }}}}'\n{DECLARE}"))
        .write("inventory", "[east]\na ansible_host=10.1.0.2\n[west]\nb\n[storage]\nc\n")
        .write("group_vars/east.yml", "cluster: east\n")
        .write("group_vars/west.yml", "cluster: west\n")
        .write("group_vars/storage.yml", "cluster: ceph\n");
    assert_eq!(site_names(&lab), ["east.example.test", "west.example.test"]);
}

#[test]
fn the_empty_defaults_of_a_role_wait_for_its_caller() {
    let lab = Lab::empty()
        .write("tasks/main.yml", WRITE.trim_start())
        .write("defaults/main.yml", "vip: ''\nname: api-int.lab.test\n")
        .write(TEMPLATE, "10.1.0.{{ vip }} {{ name }}");
    assert_eq!(output(&lab), "10.1.0.‹vip› api-int.lab.test");
    let lab = lab.write("deploy.yml", "- hosts: localhost\n  roles: [installer]\n");
    assert_eq!(output(&lab), "10.1.0. api-int.lab.test");
    assert_eq!(output(&lab.append("deploy.yml", "  vars: {vip: 5}\n")), "10.1.0.5 api-int.lab.test");
}

#[test]
fn a_later_file_that_cannot_be_seen_may_replace_credentials() {
    let after = |files: &str| {
        let lab = with_tasks(&format!("{WRITE}  vars_files: [{files}]\n")).write(TEMPLATE, "{{ ssh_key }} {{ site }}");
        output(&lab.write("trial.yml", "ssh_key: none\nsite: east\n"))
    };
    assert_eq!(after("trial.yml, vault.yml"), "‹ssh_key› east");
    assert!(!after("vault.yml, trial.yml").contains('‹'));
}
