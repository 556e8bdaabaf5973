//! Templates, from playbook to output.

use super::labs::{TEMPLATE, lab, output, places, with_tasks};
use crate::testing::Lab;

#[test]
fn the_example_is_clean_and_a_fault_in_it_leads_to_its_variable() {
    let lab = Lab::example("templated").release("4.18");
    lab.is_clean();
    let report = lab.replace("inventory/hosts.ini", "10.44.0.13", "10.44.0.12").check();
    let mut labels = report.findings.iter().flat_map(|finding| &finding.labels);
    assert!(labels.any(|label| label.path == "inventory/hosts.ini" && label.line == 10));
}

#[test]
fn expressions_give_what_ansible_gives() {
    for (expression, wanted) in [
        ("zone", "lab.test"),
        ("absent.a.b | default(1)", "1"),
        ("none", ""),
        ("'x' if false", ""),
        ("[1, 'a', true]", "[1, 'a', True]"),
        ("nodes[0] | to_json", r#"{"name": "a", "ip": "10.1.0.5"}"#),
        ("'no' | bool | ternary('y', 'n')", "n"),
        ("'x' | int + '7' | int", "7"),
        ("'%02x-%s' % (10, label) ~ '!'", "0a-lab!"),
        ("net | ansible.utils.ipaddr('netmask')", "255.255.255.0"),
        ("net | ipaddr(-2) | ipaddr('address') | ipmath(-4)", "10.1.0.250"),
        ("'fd00::1' | ipwrap", "[fd00::1]"),
        (r"net | regex_replace('^(\d+)\.(\d+).*', '\\2.\\1')", "1.10"),
        ("net.split('.')[:2] | reverse | join('.')", "1.10"),
        ("everyone | selectattr('name', 'match', '[bc]') | map(attribute='ip') | join(' ')", "10.1.0.6 10.1.0.7"),
        ("(nodes[0] | combine({'name': 'z'})).values() | list", "['z', '10.1.0.5']"),
        ("label | b64encode | b64decode", "lab"),
        ("nodes | json_query(\"[?name=='b'].ip\") | first", "10.1.0.6"),
        ("ips[0] | ipsubnet(24) | ipaddr('last_usable')", "10.1.0.254"),
        ("net | ipsubnet(26, 1)", "10.1.0.64/26"),
        ("'4.9' is version('4.10', '<')", "True"),
    ] {
        assert_eq!(output(&lab(&format!("{{{{ {expression} }}}}"))), wanted, "{expression}");
    }
}

#[test]
fn lists_and_namespaces_change_in_place() {
    let template = "{% set l = [] %}{% set s = namespace(n=0) %}{% for n in nodes %}{{ l.append(n.name) }}\
                    {% set s.n = s.n + 1 %}{% endfor %}{{ l | join }}{{ s.n }}{% raw %}{{ x }}{% endraw %}";
    assert_eq!(output(&lab(template)), "ab2{{ x }}");
}

#[test]
fn the_unknown_leaves_a_marker_and_chooses_no_branch() {
    for (template, wanted) in [
        ("a {{ fact.split('.')[0] }} {{ label }}", "a ‹ansible_default_ipv4› lab"),
        ("{{ (mixed | combine({'b': 2})).a }}", "1"),
        ("{{ partly }}", "api.‹ansible_domain›"),
        ("{{ label | no_such_filter }} {{ label }}", "‹expression› lab"),
        ("{{ lookup('pipe', 'id') }}", "‹lookup›"),
        ("a\n{% if fact != 'x' %}\n  b\n{% else %}\n  c\n{% endif %}\nd", "a\n  ‹ansible_default_ipv4›\nd"),
        ("{% if not absent %}b{% endif %}", "‹absent›"),
        ("{% for n in absent %}\nb\n{% endfor %}\n{{ other | default(1) }}", "‹absent›\n‹other›"),
        ("{% for n in [fact, 'x'] %}{% if n == 'x' %}b{% endif %}{% endfor %}", "‹ansible_default_ipv4›b"),
        (
            "{{ (nodes + [{'ip': fact}]) | map(attribute='ip') | join(' ') }}",
            "10.1.0.5 10.1.0.6 ‹ansible_default_ipv4›",
        ),
        ("{{ [fact, 'x'] | select('eq', 'x') | length }}", "‹ansible_default_ipv4›"),
        ("{{ label ~ '.' ~ fact }}", "lab.‹ansible_default_ipv4›"),
        ("{% for n in ips %}a{% if fact %}{% break %}{% endif %}{% endfor %}", "a‹ansible_default_ipv4›"),
        (
            "{% set s = namespace(n=1) %}{% for n in fact %}{% set s.n = 2 %}{% endfor %}{{ s.n }}",
            "‹ansible_default_ipv4›",
        ),
        ("{% set l = [] %}{% if fact %}{{ l.append(1) }}{% endif %}{{ l | length }}", "‹ansible_default_ipv4›"),
        ("{% include 'other' %}\nb", "‹expression›\nb"),
    ] {
        assert_eq!(output(&lab(template)), wanted, "{template}");
    }
}

#[test]
fn a_value_leads_to_the_very_item_that_supplied_it() {
    for (template, line) in [
        ("{% for n in [nodes[0]] + nodes %}{{ n.ip }}{% endfor %}", 6),
        ("{% for ip in ips %}{{ '@' ~ ip | lower }}{% endfor %}", 9),
        ("{% for n in everyone %}{% set a = '@' ~ n.ip %}{{ a }}{% endfor %}", 9),
        ("{{ zone[:2] }}", 3),
        ("{% macro m(n) %}{{ n.ip }}{% endmacro %}{{ m(nodes[1]) }}", 6),
        ("{{ nodes | to_nice_yaml | indent(2) | trim }}", 6),
        ("{{ (nodes | to_json | from_json)[0].ip }}", 5),
        ("{{ ips[1].split('.')[3] | int + 1 }}", 9),
    ] {
        assert_eq!(places(template)[0], format!("group_vars/all.yml:{line}"), "{template}");
    }
}

#[test]
fn a_secret_stays_one_through_other_variables() {
    assert_eq!(output(&lab("{{ label }} {{ login | upper }}")), "lab ********");
}

#[test]
fn stronger_variables_win() {
    let lab = with_tasks("    - set_fact: {label: '{{ label }}2'}\n    - include_role: {name: r}\n")
        .write("roles/r/defaults/main.yml", "net: weak\nport: 1\n")
        .write("roles/r/tasks/main.yml", "- template: {src: hosts.j2, dest: /a}\n  vars: {own: x}\n")
        .write("roles/r/templates/hosts.j2", "{{ net }} {{ port }} {{ zone }} {{ own }}");
    assert_eq!(output(&lab), "10.1.0.0/24 1 lab2.test x");
    assert_eq!(output(&lab.variable("own='a b' port=2").variable("{label: z}")), "10.1.0.0/24 2 z.test a b");
}

#[test]
fn conditions_choose_the_template_and_loops_repeat_it() {
    let task = |name, when| {
        format!(
            "    - template: {{src: {name}, dest: '/{{{{ item.name }}}}'}}\n      loop: '{{{{ nodes }}}}'\n      when: {when}\n"
        )
    };
    let lab =
        with_tasks(&(task("hosts1", "label != 'lab'") + &task("hosts2", "ansible_fqdn") + &task("hosts3", "label")));
    let lab = (1..=3).fold(lab, |lab, n| lab.write(&format!("hosts{n}"), format!("{n}{{{{ item.name }}}}")));
    assert_eq!(output(&lab), "3a3b");
}

#[test]
fn missing_variables_are_named_and_hide_only_what_needs_them() {
    let lab = Lab::example("templated").release("4.18").replace(
        "templates/install-config.yaml.j2",
        "platform:",
        "{% if fips %}\nfips: true\n{% endif %}\nplatform:",
    );
    lab.is_clean();
    lab.workspace(|workspace| assert_eq!(workspace.loaded.missing_variables, ["fips"]));
    assert!(output(&lab).contains("‹fips›: ‹fips›\nplatform:"));
}

#[test]
fn bad_input_is_a_located_error() {
    let endless = "\n{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}";
    let doubling = |start: &str, step: &str| {
        format!(
            "\n{{% set s = namespace(v={start}) %}}{{% for _ in range(99) %}}{{% set s.v = {step} %}}{{% endfor %}}"
        )
    };
    for template in [
        endless,
        "\n{{ range(10 ** 9) | list }}",
        "\n{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "\n{% include 'hosts.j2' %}",
        "\n{{ lookup('template', 'hosts.j2') }}",
        &doubling("'a'", "s.v ~ s.v"),
        &doubling("[1]", "[s.v, s.v]"),
    ] {
        lab(template).errs("syntax/over-limit", &["hosts.j2:2"]);
    }
    lab("{{ a }}")
        .append("group_vars/all.yml", "a: '{{ b }}'\nb: '{{ a }}'\n")
        .errs("syntax/refused", &["recursive", "all.yml:16"]);
    let unclosed = Lab::example("templated").drop_lines("roles/gateway/templates/dnsmasq.conf.j2", "endfor");
    unclosed.errs("syntax/refused", &["`for` has no `endfor`", "dnsmasq.conf.j2:9"]);
}

#[test]
fn a_template_that_is_beyond_us_is_said_to_be_unchecked() {
    let lab = Lab::example("templated")
        .release("4.18")
        .append("templates/install-config.yaml.j2", "{{ lookup('file', 'more') }}\nfips: false\n");
    lab.warns("syntax/suspect", &["install-config.yaml.j2", "not checked"]);
}

#[test]
fn a_key_that_a_later_task_adds_is_not_missing() {
    let lab = Lab::example("templated").release("4.18").drop_lines("templates/install-config.yaml.j2", "pullSecret");
    lab.warns("config/placeholder", &["pullSecret"]);
    let task = "- lineinfile: {path: /srv/lab/install-config.yaml, line: 'pullSecret: {{ pull_secret }}'}\n";
    lab.append("roles/gateway/tasks/main.yml", task).is_clean();
}

#[test]
fn members_that_later_tasks_insert_are_not_missing() {
    let lab = Lab::example("templated")
        .release("4.18")
        .drop_lines("roles/gateway/templates/haproxy.cfg.j2", "server {{ name");
    lab.errs("lb/no-pool", &["no member"]);
    let task = "- lineinfile: {path: /etc/haproxy/haproxy.cfg, insertafter: ':6443', line: '  server a 10.0.0.1', state: '{{ ansible_x }}'}\n";
    lab.append("roles/gateway/tasks/main.yml", task).is_clean();
}

#[test]
fn inserted_lines_are_a_gap_in_any_dialect() {
    let pool = |port: u16| {
        let members = ["9", "10", "11", "12"].map(|host| format!("server 10.10.0.{host}:{port}; ")).concat();
        format!("upstream p{port} {{ {members}}}\nserver {{ listen {port}; proxy_pass p{port}; }}\n")
    };
    let nginx =
        format!("events {{}}\nstream {{\n{}{}}}\n", pool(6443).replace("server 10.10.0.9:6443; ", ""), pool(22623));
    let play = "- hosts: all\n  tasks:\n  - template: {src: nginx.conf.j2, dest: /etc/nginx/nginx.conf}\n";
    let lab = Lab::dnsmasq().remove("haproxy.cfg").write("nginx.conf.j2", nginx).write("site.yml", play);
    lab.errs("lb/missing-member", &["bootstrap", "6443"]);
    let task = "  - lineinfile: {path: /etc/nginx/nginx.conf, insertafter: p6443, line: 'server 10.10.0.9:6443;'}\n";
    let lab = lab.append("site.yml", task).append("site.yml", "    when: ansible_fqdn\n");
    lab.abstains("lb/missing-member", "is edited after it is written");
}

#[test]
fn a_template_that_is_filled_for_two_inventories_gives_two_variants() {
    let project = |name: &str| {
        Lab::empty()
            .write("site.yml", "- hosts: all\n  roles: [names]\n")
            .write("inventory", format!("[dns]\nserver\n[dns:vars]\nzone={name}.test\n"))
    };
    let one = Lab::empty()
        .write("roles/names/tasks/main.yml", "- template: {src: hosts.j2, dest: /etc/hosts}\n")
        .write("roles/names/templates/hosts.j2", "10.0.0.1 api.{{ zone }}\n")
        .with("a", project("a"));
    let variants = |lab: &Lab| {
        lab.workspace(|workspace| {
            let outputs = workspace.sources.iter().filter(|file| file.origin.is_some());
            outputs.map(|file| format!("{:?} {}", file.variant(), file.text.trim())).collect::<Vec<_>>()
        })
    };
    assert_eq!(variants(&one), ["None 10.0.0.1 api.a.test"]);
    assert_eq!(
        variants(&one.with("b", project("b"))),
        [r#"Some("a/inventory") 10.0.0.1 api.a.test"#, r#"Some("b/inventory") 10.0.0.1 api.b.test"#]
    );
}

#[test]
fn a_chain_of_variables_is_bounded() {
    let chain = |links: usize| {
        let variables: String = (0..links).map(|link| format!("v{link}: '{{{{ v{} }}}}'\n", link + 1)).collect();
        lab("{{ v0 }}").append("group_vars/all.yml", &format!("{variables}v{links}: end\n"))
    };
    assert_eq!(output(&chain(24)), "end");
    chain(25).errs("syntax/over-limit", &["24 variables defined by one another"]);
}

#[test]
fn an_encrypted_file_of_variables_may_define_anything() {
    let lab = Lab::example("okd-3.11").write("vault", "$ANSIBLE_VAULT;1.1;AES256\n00\n").variable("@vault");
    let report = lab.check();
    assert!(report.not_checked.iter().any(|skipped| skipped.reason.contains("given with -e is encrypted")));
}

const DNSMASQ: &str = "roles/gateway/templates/dnsmasq.conf.j2";

#[test]
fn a_near_miss_is_a_warning_and_a_stranger_is_unknown() {
    let with = |line: &str| {
        Lab::example("templated")
            .release("4.18")
            .append("inventory/group_vars/all.yml", "disk1: a\nracks:\n  - {id: 1, row: a}\n  - {id: 2}\n")
            .append(DNSMASQ, &format!("# {line}\n"))
    };
    for (line, words) in [
        ("{{ domian }}", "`domain`"),
        ("{{ domian.split('.')[0] }}", "`domain`"),
        ("{% if cluster.netwrok %}a{% endif %}", "`network`"),
        ("{{ domain | lowr }}", "`lower`"),
        ("{% for rack in racks %}{{ rack.row }}{% endfor %}", "no `row`"),
    ] {
        with(line).warns("syntax/suspect", &[words, "dnsmasq.conf.j2:14"]);
    }
    for line in ["{{ stranger }}", "{{ disk2 }}", "{{ domian | default(1) }}", "{{ domain | password_hash }}"] {
        with(line).is_clean();
    }
}

#[test]
fn an_endless_chain_of_operators_is_refused() {
    for link in ["|lower", ".b", " ~ 1", " or 1"] {
        let line = format!("{{{{ domain{} }}}}", link.repeat(8000));
        Lab::example("templated").append(DNSMASQ, &line).errs("syntax/over-limit", &["1000 operators"]);
    }
}

const HAPROXY: &str = "roles/gateway/templates/haproxy.cfg.j2";
const TASKS: &str = "roles/gateway/tasks/main.yml";

fn example() -> Lab {
    Lab::example("templated").release("4.18")
}

fn as_utf16(lab: Lab, path: &str) -> Lab {
    let bytes: Vec<u8> = format!("\u{FEFF}{}", lab.read(path)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    lab.write(path, bytes)
}

#[test]
fn branches_blocks_and_tags_are_bounded() {
    let chain = format!("{{% if 0 %}}{}{{% else %}}a{{% endif %}}", "{% elif 0 %}".repeat(5_000));
    assert_eq!(output(&lab(&chain)), "a");
    lab(&"{% if 1 %}".repeat(101)).errs("syntax/over-limit", &["100 nested"]);
    lab(&"{{ 1 }}".repeat(10_001)).errs("syntax/over-limit", &["10000 tags"]);
}

#[test]
fn a_width_is_paid_for_before_it_is_filled() {
    for wide in ["'%900000000d' % 1", "'{:>900000000}'.format(1)", "'{:.900000000f}'.format(1.0)"] {
        lab(&format!("{{{{ {wide} }}}}")).errs("syntax/over-limit", &["hosts.j2:1"]);
    }
    assert_eq!(output(&lab("{{ '{:>3} 900000000'.format(1) }}{{ '%(a)2d' % {'a': 1} }}")), "  1 900000000 1");
}

#[test]
fn tasks_and_the_work_of_all_renders_are_bounded() {
    let looped = |rounds: usize| {
        let task = "    - template: {src: hosts.j2, dest: '/{{ item }}/a'}\n      loop: '{{ range(N) | list }}'\n";
        with_tasks(&task.replace('N', &rounds.to_string()))
            .write(TEMPLATE, "{{ item }}".to_owned() + &"-".repeat(99_000))
    };
    looped(20_001).errs("syntax/over-limit", &["20000 tasks", "site.yml:3"]);
    looped(200).errs("syntax/over-limit", &["steps of Jinja in all", "hosts.j2:1"]);
    looped(200).finds_only(&["syntax/over-limit"]);
    assert!(looped(20).check().findings.is_empty());
}

#[test]
fn a_playbook_or_task_file_that_ansible_cannot_load_is_refused() {
    example().replace("site.yml", "  become", "\tbecome").errs("syntax/refused", &["tab", "site.yml:3"]);
    example().replace("site.yml", "  hosts", "\thosts").errs("syntax/refused", &["tab", "site.yml:2"]);
    example().append(TASKS, "- debug: msg: a\n").finds_only(&["syntax/refused"]);
    as_utf16(example(), "site.yml").errs("syntax/refused", &["UTF-16"]);
    example().write("roles/gateway/tasks/unused.yml", "- register: a: b\n").is_clean();
    example().write("other.yml", "- hosts: all\n{% if a %}\n  roles: [b]\n{% endif %}\n").is_clean();
}

#[test]
fn a_template_is_deployed_as_it_was_saved() {
    let marked = |path| example().write(path, format!("\u{FEFF}{}", example().read(path)));
    marked(HAPROXY).errs("syntax/refused", &["byte order mark", "haproxy.cfg.j2:1"]);
    marked("templates/install-config.yaml.j2").is_clean();
    as_utf16(example(), HAPROXY).errs("syntax/misread", &["UTF-16", "haproxy.cfg.j2:1"]);
}

#[test]
fn a_tag_that_jinja_cannot_compile_is_refused() {
    let with = |line: &str| example().append(DNSMASQ, &format!("# {line} .\n"));
    for (line, why) in [
        ("{{ cluster name }}", "no operator"),
        ("{{ domain | default(‘a’) }}", "smart"),
        ("{{ domain | }}", "nothing follows"),
        ("{% if domain = 'a' %}{% endif %}", "`==`"),
        ("{% if domain %}{% elsif 1 %}{% endif %}", "`elsif` is spelt"),
        ("{% if !domain %}{% endif %}", "`not`"),
        ("{% if domain || 1 %}{% endif %}", "`or`"),
        ("{% if domain && 1 %}{% endif %}", "`&`"),
        ("{% if domain %}{% else if 1 %}{% endif %}", "`elif`"),
    ] {
        with(line).errs("syntax/refused", &[why, "dnsmasq.conf.j2:14"]);
    }
    for line in ["{{ domain\u{a0}| lower }}", "{{ domain\u{a0}is sameas domain }}", "{{ '‘a b’ &'\u{a0}~ 1 }}"] {
        with(line).is_clean();
    }
    let own_marks = "    variable_start_string: '[['\n    mode:";
    with("{{ cluster name }}").replace(TASKS, "    mode:", own_marks).is_quiet("syntax/refused");
    with("{{ cluster name }}").remove("site.yml").write(TASKS, "[]").warns("syntax/suspect", &["not valid Jinja"]);
}

fn writing(files: &[(&str, &str)], more: &str) -> String {
    let task = |(from, to): &(&str, &str)| format!("  - template: {{src: {from}, dest: /work/{to}}}\n{more}");
    format!("- hosts: localhost\n  tasks:\n{}", files.iter().map(task).collect::<String>())
}

#[test]
fn a_parameter_that_reads_its_own_name_is_not_recursive() {
    let config = Lab::example("cloud-aws").read("install-config.yaml") + "# {{ note }}\n";
    let play = writing(&[("a.j2", "install-config.yaml")], "    vars: {note: \"{{ note | default('') }}\"}\n");
    let lab = Lab::empty().write("templates/a.j2", config).write("site.yml", play);
    lab.is_quiet("syntax/refused");
    lab.replace("site.yml", "{note: \"{{ note", "{b: '{{ note }}', note: \"{{ b")
        .errs("syntax/refused", &["recursive"]);
}

#[test]
fn playbooks_that_are_alternatives_keep_their_files_apart() {
    let (agent, cloud) = (Lab::example("agent-vip"), Lab::example("cloud-aws"));
    let lab = Lab::empty()
        .write("templates/cloud.j2", cloud.read("install-config.yaml"))
        .write("templates/metal.j2", agent.read("install-config.yaml"))
        .write("templates/hosts.j2", agent.read("agent-config.yaml"))
        .write("a.yml", writing(&[("cloud.j2", "install-config.yaml")], ""))
        .write("b.yml", writing(&[("metal.j2", "install-config.yaml"), ("hosts.j2", "agent-config.yaml")], ""));
    lab.is_clean();
    assert_eq!(lab.check().sites.len(), 2);
}
