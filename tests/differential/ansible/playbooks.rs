//! `preshift render` against the files that `ansible-playbook` writes. That starts slowly, so each playbook is large.

use std::fmt::Write;
use std::process::{Command, Stdio};

use fastrand::Rng;

use crate::support::servers::program;
use crate::support::{Run, Scratch};

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "7", "-3", "nodes | length", "nodes[1].id", "'12' | int", "(N + N)", "(N * N)", "(N // 2)", "(N % 5)", "-(N)", "(L | count)",
    "([N, N] | max)", "(nodes | sum(attribute='id'))", "(N if B else N)", "((N / 2) | round(0, 'ceil') | int)",
];
#[rustfmt::skip]
const TEXTS: &[&str] = &[
    "'Ab-c'", "zone", "nodes.0.ip", "(absent.a | default('d'))", "(T ~ N)", "(T + T)", "(T | upper)", "(T | replace('.', '-'))",
    "T[1:-1]", "T[::-1]", "(L | join(','))", "('%s-%03d' % (T, nodes[0].id))", "'{}:{:>4}'.format(T, N)", "(T | capitalize)",
    r"(T | regex_replace('(\\d+)\\.(\\d+)', '\\2_\\1'))", "(L | to_json)", "(B | ternary(T, T))", "T.split('.')[-1]",
    "T.strip('A1')", "(T | b64encode | b64decode)", "(L | string)", "(7 | string).zfill(3)", "(nodes[0] | combine({'ip': T})).ip", "(T | quote)",
];
#[rustfmt::skip]
const LISTS: &[&str] = &[
    "[T, T]", "(nodes | map(attribute='ip') | list)", "(L + L)", "(L | sort)", "(L | unique | list)", "(L | reverse | list)",
    "(nodes | selectattr('role', 'defined') | map(attribute='name') | list)", "T.split('.')", "L[1:]", "groups['lb']",
    "(L | map('lower') | list)", "(L | select('match', '1') | list)", "([L, [L]] | flatten)", "(nodes[0] | dict2items | map(attribute='key') | list)",
    "(nodes | sort(attribute='id', reverse=true) | map(attribute='name') | list)", "(L | zip(L) | map('join', '=') | list)",
];
#[rustfmt::skip]
const TRUTHS: &[&str] = &[
    "true", "(N > N)", "(T == T)", "(T in L)", "(not B)", "(B and B)", "(B or B)", "(absent is defined)", "(N is odd)",
    "('yes' | bool)", "T.startswith('1')", "(T is search('b'))", "(T not in T)",
];

/// An expression of the type that a capital letter names. The first row of each table needs no other.
fn expression(rng: &mut Rng, kind: char, depth: usize) -> String {
    let table = match kind {
        'N' => NUMBERS,
        'T' => TEXTS,
        'L' => LISTS,
        _ => TRUTHS,
    };
    let shape = table[if depth > 3 { 0 } else { rng.usize(..table.len()) }];
    let fill = |c| if "NTLB".contains(c) { expression(rng, c, depth + 1) } else { c.to_string() };
    shape.chars().map(fill).collect()
}

fn template(rng: &mut Rng) -> String {
    let mut text = "{% import 'macros.j2' as m %}\n# hosts\n".to_owned();
    for _ in 0..60 {
        let [left, right] = [(); 2].map(|()| ["", "", "-", "+"][rng.usize(..4)]);
        let [number, word, list, truth] = ['N', 'T', 'L', 'B'].map(|kind| expression(rng, kind, 0));
        let block = match rng.u8(..5) {
            0 => format!(
                "  {{%{left} if {truth} {right}%}}\n a {{{{ {word} }}}}\n{{% else %}}\n{{{{ {list} }}}} {{% endif {right}%}}"
            ),
            1 => format!(
                "{{% for x in {list} if x {right}%}}\n {{{{ loop.index }}}}{{{{ x }}}}{{{{ ',' if not loop.last }}}}\n {{%{left} endfor %}}"
            ),
            2 => format!("{{% set l = [] %}}{{% set _ = l.append({word}) %}}{{{{ l }}}} {{#{left} note #}}"),
            3 => format!("{{{{ m.pair({number}, b={word}) | indent(3) }}}}"),
            _ => format!("{{% set part = {truth} %}}{{% include 'part.j2' %}}"),
        };
        writeln!(text, "{block}\n.").unwrap();
    }
    text
}

fn edits(rng: &mut Rng) -> String {
    let mut tasks = String::new();
    for _ in 0..3 {
        let [a, b] = [(); 2].map(|()| rng.u8(1..5));
        let arguments = [
            format!("lineinfile: {{line: 'new {a}', regexp: '^line {b}', PATH}}"),
            format!("lineinfile: {{line: 'line {a}{b}', insertbefore: 'line {b}', firstmatch: {}, PATH}}", rng.bool()),
            format!(r"lineinfile: {{line: '\1 and {a}', regexp: '^(\w+) {b}$', backrefs: true, PATH}}"),
            format!("lineinfile: {{regexp: '{a}{b}', state: absent, PATH}}"),
            format!(
                "blockinfile: {{block: \"{{{{ zone }}}}\\nline {a}\", insertafter: '{b}', marker: '# {{mark}} {a}', PATH}}"
            ),
            format!(r"replace: {{regexp: '^(l\w+) ({a})', replace: '\2 \1', after: 'line {b}', PATH}}"),
        ];
        for task in rng.choose_multiple(arguments, 4) {
            writeln!(tasks, "    - {}", task.replace("PATH", "path: out/edited.hosts")).unwrap();
        }
    }
    tasks
}

/// Each place sets half of the variables to its own name.
fn precedence(site: &Scratch, rng: &mut Rng) {
    let mut set = |place: &str| {
        let pairs = (0..40).filter(|_| rng.u8(..4) == 0).map(|index| format!("v{index}: {place}"));
        format!("{{{}}}", pairs.chain([format!("{place}: 1")]).collect::<Vec<_>>().join(", "))
    };
    for (path, place) in [
        ("roles/r/defaults/main.yml", "role_defaults"),
        ("roles/r/vars/main.yml", "role_vars"),
        ("group_vars/late.yml", "group_file"),
        ("host_vars/added.yml", "host_file"),
        ("vars/play.yml", "vars_file"),
        ("vars/included.yml", "included"),
    ] {
        site.write(path, set(place));
    }
    let shown: String = (0..40).map(|index| format!("{{{{ v{index} | default('none') }}}}\n")).collect();
    site.write("roles/r/templates/order.j2", format!("# hosts\n{shown}"));
    let write = |name: &str, variables: String| {
        format!("- template: {{src: order.j2, dest: out/{name}.hosts}}\n  vars: {variables}\n")
    };
    site.write(
        "roles/r/tasks/main.yml",
        write("role", set("task")) + &format!("- include_tasks: inner.yml\n  vars: {}\n", set("include")),
    );
    site.write("roles/r/tasks/inner.yml", write("inner", set("inner_task")));
    let added = set("add_host").replace('{', "{name: added, groups: late, ansible_connection: local, ");
    let first = format!(
        "- hosts: lb\n  gather_facts: false\n  tasks:\n    - add_host: {added}\n\
         - hosts: late\n  gather_facts: false\n  tasks:\n    - set_fact: {}\n    - include_vars: included.yml\n\
         - import_playbook: second.yml\n  vars: {}\n",
        set("fact"),
        set("imported"),
    );
    site.write("order.yml", first);
    let role = set("parameter").replace('{', &format!("{{role: r, vars: {}, ", set("listed")));
    site.write(
        "second.yml",
        format!(
            "- hosts: late\n  gather_facts: false\n  vars: {}\n  vars_files: [play.yml]\n  roles: [{role}]\n",
            set("play")
        ),
    );
}

const VARIABLES: &str = "\
zone: '{{ label }}.test'
label: lab
ansible_connection: local
ansible_pipelining: true
ansible_python_interpreter: '{{ ansible_playbook_python }}'
nodes:
  - {name: b, ip: 10.1.0.5, id: 4, role: master}
  - {name: A, ip: 10.1.0.16, id: 9}
";

const TASKS: &str = "\
- hosts: lb
  gather_facts: false
  tasks:
    - set_fact: {own: '{{ inventory_hostname | upper }}'}
    - set_fact: {all: '{{ all | default([]) + [item] }}'}
      with_nested: ['{{ groups.lb | map(\"extract\", hostvars, \"own\") | list }}', [1, 2]]
    - set_fact: {all: '{{ all + [item] }}'}
      with_sequence: start=2 end=6 stride=2 format=n%02d
- hosts: lb[0]
  gather_facts: false
  tasks:
    - template: {src: expressions.j2, dest: out/expressions.hosts}
    - template: {src: lines.j2, dest: out/edited.hosts}
    - copy: {dest: out/inline.hosts, content: \"# hosts {{ all }}\\n{{ lookup('template', 'part.j2') }}\"}
";

#[test]
fn playbooks_write_the_same_files() {
    let Some(ansible) = program("ansible-playbook") else { return };
    let (site, mut rng) = (Scratch::new(), Rng::with_seed(1));
    site.write("inventory", "[lb]\none\ntwo\n[lb:vars]\npart=listed\n");
    site.write("group_vars/all.yml", VARIABLES);
    site.write("templates/expressions.j2", template(&mut rng));
    site.write("templates/macros.j2", "{% macro pair(a, b='x') %}\n{{ a }}:\n\n  {{ b }}\n{% endmacro %}\n");
    site.write("templates/part.j2", "part {{ part }}\n");
    site.write("templates/lines.j2", "# hosts\n{% for n in range(1, 5) %}\nline {{ n }}\n{% endfor %}\n");
    precedence(&site, &mut rng);
    site.write("site.yml", format!("{TASKS}{}- import_playbook: order.yml\n", edits(&mut rng)));
    site.write("out/.keep", "");

    let ours = ["templates/expressions.j2", "templates/lines.j2", "site.yml", "roles/r/templates/order.j2"]
        .map(|source| site.run(&["render", source]).stdout);
    let mut command = Command::new(ansible);
    command.args(["-i", "inventory", "site.yml"]).current_dir(site.path()).stdin(Stdio::null());
    command.env("ANSIBLE_HOME", site.path().join(".ansible")).env("ANSIBLE_REMOTE_TMP", site.path().join(".ansible"));
    let run = Run::of(command.env("LC_ALL", "C.UTF-8"));
    assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
    for (name, source) in [("expressions", 0), ("edited", 1), ("inline", 2), ("role", 3), ("inner", 3)] {
        let theirs = site.read(&format!("out/{name}.hosts"));
        assert!(
            ours[source].contains(&theirs),
            "{name}:\n{}",
            similar::TextDiff::from_lines(&theirs, &ours[source]).unified_diff()
        );
    }
}
