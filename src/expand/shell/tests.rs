use crate::testing::Lab;

fn example() -> Lab {
    Lab::example("shell")
}

/// Each output as its path, a colon and its text.
fn outputs(lab: &Lab) -> String {
    lab.workspace(|workspace| {
        let made =
            workspace.sources.iter().filter(|file| file.origin.as_ref().is_some_and(|own| own.deployed_as.is_some()));
        made.map(|file| format!("{}:{}", file.deployed_path(), file.text)).collect()
    })
}

/// What the commands add to a file that has a sign of an install.
fn printed(commands: &str) -> String {
    let lab = Lab::empty().write("a.sh", format!("echo 6443 >out\nsay() {{ echo \"$@\" >>out; }}\n{commands}\n"));
    outputs(&lab).replace("out:6443\n", "").trim_end().replace('\n', ";")
}

/// Some error has a label on the line of the file that holds these words.
#[track_caller]
fn blames(lab: &Lab, path: &str, words: &str) {
    let line = 1 + lab.read(path).lines().position(|line| line.contains(words)).unwrap();
    let report = lab.check();
    let errors = report.findings.iter().filter(|finding| finding.severity == crate::finding::Severity::Error);
    let mut labels = errors.flat_map(|finding| &finding.labels);
    assert!(labels.any(|label| label.path == path && label.line == line), "{:#?}", report.findings);
}

#[test]
fn the_example_is_one_clean_site_however_it_is_saved() {
    example().is_clean();
    assert_eq!(example().check().sites.len(), 1);
    let paths = ["site.env", "bastion.sh", "install.sh", "templates/dnsmasq.conf", "templates/install-config.yaml"];
    let resaved = paths.into_iter().fold(example(), |lab, path| lab.replace_all(path, "\n", "\r\n"));
    assert_eq!(outputs(&resaved), outputs(&example()));
}

#[test]
fn a_mistake_leads_back_to_the_line_that_was_edited() {
    for (path, old, new) in [
        ("site.env", "cp2|13|", "cp2|12|"),
        ("site.env", "w1|22|52:54:00:81:04:22", "w1|22|52:54:00:81:04:21"),
        ("site.env", "172.30.0.0/16", "10.81.0.0/16"),
        ("site.env", "GATEWAY=\"$SUBNET.1\"", "GATEWAY=10.18.4.1"),
        ("bastion.sh", "machine-config 22623", "machine-config 22632"),
        ("templates/install-config.yaml", "10.128.0.0/14", "172.28.0.0/14"),
    ] {
        blames(&example().replace(path, old, new), path, new);
    }
}

#[test]
fn what_cannot_be_decided_is_a_hole() {
    for (commands, wanted) in [
        ("say $(hostname) $OUTSIDE $1", "‹hostname› ‹OUTSIDE› ‹argument_1›"),
        ("a=1 b=1; if ask; then a=2; b=1; fi; say $a $b", "‹a› 1"),
        ("say a; if ask; then say b; say c; fi; say d", "a;‹branch›;d"),
        ("a=1; ask && a=2 || a=3; say $a", "‹a›"),
        ("if ask; then say 'ip: 1'; else say 'ip: 2'; fi", "ip: ‹branch›"),
        ("n=0; for x in $(ask); do say $x; n=$((n+1)); done; say $n", "‹branch›;‹n›"),
        ("for x in a b; do ask && continue; say $x; done; say c", "‹branch›;c"),
        ("f() { ask && return; a=2; }; a=1; f; say $a", "‹a›"),
        ("l=($(ask)); say ${#l[@]} ${l[1]}", "‹l› ‹l›"),
        ("IP=''; MORE=; say \"ip: $IP\"; say \"a$MORE\"", "ip: ‹IP›;a"),
        ("x=$(ask).b; say ${x#*.} $(echo $x | cut -d. -f2)", "‹x› ‹cut›"),
    ] {
        assert_eq!(printed(commands), wanted, "{commands}");
    }
}

#[test]
fn defaults_hold_and_error_exits_end_nothing() {
    for (commands, wanted) in [
        ("say ${A:-a} ${1:-b}; [ -z \"$C\" ] && C=c; say $C", "a b;c"),
        ("read -p 'Name? ' a; say ${a:-b}; c=d; read e; [ -n \"$e\" ] && c=$e; say $c", "b;d"),
        ("a=1; while [ $# -gt 0 ]; do case $1 in -a) a=$2; shift;; -h) exit 0;; esac; shift; done; say $a", "1"),
        ("a=1; while getopts a: o; do a=$OPTARG; done; say $a", "1"),
        ("die() { exit 1; }; ask || die; a=; if [ -z \"$a\" ]; then die; fi; say x$a", "x‹a›"),
        ("a=1; if ask; then a=2; exit 1; fi; say $a", "1"),
        ("while true; do ask && break; sleep 1; done; until ask; do sleep 1; done; say a", "a"),
        ("menu() { read a; case $a in 1) menu;; esac; }; menu; say a", "a"),
        ("grep -q a /etc/x || say a; grep -q b /etc/x || say b", "a;b"),
        ("say a; openshift-install wait-for bootstrap-complete; sed -i /a/d out", "a"),
        ("main() { say ${1:-a}; }; [[ \"${BASH_SOURCE[0]}\" == \"$0\" ]] && main \"$@\"", "a"),
    ] {
        assert_eq!(printed(commands), wanted, "{commands}");
    }
}

const WRITER: &str = "envsubst <templates/install-config.yaml >install-config.yaml\n";

/// Only the template of the example, and settings with a mistake.
fn faulty(settings: &str) -> Lab {
    let text = example().read("site.env").replace("172.30.0.0/16", "10.81.0.0/16");
    example()
        .remove("bastion.sh")
        .remove("install.sh")
        .remove("site.env")
        .remove("templates/dnsmasq.conf")
        .write(settings, text)
}

#[test]
fn settings_are_found_however_a_script_gets_them() {
    for (settings, opening) in [
        ("site.env", ""),
        ("site.env.example", "source site.env\n"),
        ("sites/a.env", "CLUSTER=; source \"$1\"\n"),
        ("site.env", ". $HOME/checkout/site.env\nif [ ! -f install-config.yaml ]; then\n:\nfi\n"),
    ] {
        blames(&faulty(settings).write("a.sh", format!("{opening}{WRITER}")), settings, "10.81.0.0/16");
    }
    let guarded = format!("source site.env\nif [ ! -f install-config.yaml ]; then\n{WRITER}fi\n");
    blames(&faulty("site.env").write("a.sh", guarded), "site.env", "10.81.0.0/16");
}

#[test]
fn a_makefile_hands_its_variables_to_a_script() {
    let makefile = "MACHINE_NETWORK ?= 10.81.4.0/24\nSERVICE_NETWORK := 10.81.0.0/16\nexport\n\nconfig:\n\t@./a.sh\n";
    let lab = faulty("site.env").remove("site.env").write("Makefile", makefile).write("a.sh", WRITER);
    blames(&lab, "Makefile", "10.81.0.0/16");
    lab.variable("SERVICE_NETWORK=172.30.0.0/16").is_clean();
}

#[test]
fn each_file_of_settings_is_a_site_unless_one_is_given() {
    let other = example().read("site.env").replace("kiln", "wheel").replace("10.81.4", "10.81.5");
    let lab = example().write("other.env", other);
    lab.is_clean();
    assert_eq!(lab.check().sites.len(), 2);
    blames(&lab.clone().replace("other.env", "cp2|13|", "cp2|12|"), "other.env", "cp2|12|");
    let chosen = outputs(&lab.variable("@other.env"));
    assert!(chosen.contains("10.81.5.11") && !chosen.contains("kiln"), "{chosen}");
}

#[test]
fn independent_scripts_in_one_folder_are_sites_of_their_own() {
    let whole = |subnet: &str| {
        let parts = ["site.env", "bastion.sh", "install.sh"].map(|path| example().read(path));
        parts.concat().replace("source ", ": ").replace("10.81.4", subnet)
    };
    let lab = example().remove("site.env").write("bastion.sh", whole("10.81.4")).write("install.sh", whole("10.81.5"));
    lab.is_clean();
    assert_eq!(lab.check().sites.len(), 2);
}

#[test]
fn nothing_is_proved_absent_from_a_file_that_is_only_added_to() {
    let lacking = example().drop_lines("bastion.sh", "pool machine-config");
    assert!(lacking.check().findings.iter().any(|finding| finding.message.contains("22623")));
    lacking.replace("bastion.sh", "tee /etc/haproxy", "tee -a /etc/haproxy").is_clean();
}

#[test]
fn nothing_is_proved_absent_where_the_settings_are_missing() {
    let script = "source ./generated\ncat >haproxy.cfg <<EOF\nlisten api\n  mode tcp\n  bind *:6443\n  server a $A:6443\n\
        listen apps\n  mode tcp\n  bind *:443\n  server a $A:443\nEOF\n";
    let report = Lab::empty().write("a.sh", script).check();
    assert!(!report.sites.is_empty() && report.findings.iter().all(|finding| finding.rule != "lb/port-not-bound"));
}

#[test]
fn what_is_piped_to_oc_is_an_output() {
    let lab = Lab::empty().write("a.sh", "N=a\noc apply -f - <<EOF\nname: $N:6443\nEOF\n");
    assert_eq!(outputs(&lab), "applied-1.yaml:name: a:6443\n");
}

#[test]
fn a_document_that_is_only_printed_is_an_output() {
    let lab = Lab::empty().write("a.sh", "cat <<EOF\napiVersion: v1\nport: 6443\nEOF\n");
    assert_eq!(outputs(&lab), "standard-output.yaml:apiVersion: v1\nport: 6443\n");
}

#[test]
fn a_document_that_another_program_began_is_no_output() {
    let script = "render >install-config.yaml\necho 'baseDomain: a.example' >>install-config.yaml\n";
    assert_eq!(outputs(&Lab::empty().write("a.sh", script)), "");
}

#[test]
fn a_boot_command_is_read_with_its_variables() {
    let lab = Lab::empty().write("a.sh", "H=10.81.4.2\ncoreos-installer install /dev/sda -I http://$H/master.ign\n");
    assert!(outputs(&lab).ends_with("-I http://10.81.4.2/master.ign\n"));
}

#[test]
fn a_function_may_call_the_command_of_its_own_name() {
    assert_eq!(printed("echo() { command echo \"[$*]\"; }; say a"), "[a]");
}

#[test]
fn a_variable_that_envsubst_cannot_see_is_named() {
    let lab = example().replace("site.env", "export DOMAIN", "DOMAIN");
    lab.warns("syntax/suspect", &["DOMAIN is not exported"]);
    lab.replace("install.sh", "set -euo", "set -aeuo").is_clean();
}

#[test]
fn settings_may_be_looked_up_and_set_with_yq() {
    let script = "N=$(yq '.networks[] | select(.use == \"services\") | .cidr' site.yaml)\n\
        cp templates/install-config.yaml .\nyq -i \".networking.serviceNetwork[0] = \\\"$N\\\"\" install-config.yaml\n";
    let settings = "networks:\n- {use: pods, cidr: 10.0.0.0/8}\n- use: services\n  cidr: 10.128.0.0/16\n";
    let lab = faulty("site.env").remove("site.env").write("site.yaml", settings).write("a.sh", script);
    blames(&lab, "site.yaml", "10.128.0.0/16");
    let script =
        format!("export CLUSTER=$(yq .name $1) DOMAIN=$(yq .domain $1) SERVICE_NETWORK=$(yq .cidr $1)\n{WRITER}");
    let lab = lab.write("site.yaml", "name: a\ndomain: b.example\ncidr: 10.128.0.0/16\n").write("a.sh", script);
    blames(&lab, "site.yaml", "10.128.0.0/16");
}

#[test]
fn lines_that_may_be_added_leave_the_rest_of_a_yaml_file_checked() {
    for more in ["ask && printf 'proxy:\\n  httpProxy: x\\n'", "ask"] {
        let script = format!("source site.env\n{WRITER}{{ {more}; echo 'fips: false'; }} >>install-config.yaml\n");
        blames(&faulty("site.env").write("a.sh", &*script), "site.env", "10.81.0.0/16");
        faulty("site.env").write("a.sh", script).replace("site.env", "10.81.0.0/16", "172.30.0.0/16").is_clean();
    }
}

#[test]
fn a_template_that_nothing_fills_is_named_and_not_refused() {
    let lab = Lab::dnsmasq().replace("install-config.yaml", "name: lab", "name: %%NAME%%");
    lab.warns("syntax/unread", &["template"]);
    Lab::dnsmasq()
        .replace("install-config.yaml", "name: lab", "name: %lab")
        .errs("syntax/refused", &["not valid YAML"]);
}

#[test]
fn a_secret_in_a_here_document_hides_only_itself() {
    let script = "before=1\ncat <<EOF >a.yaml\nkind: Secret\ndata:\n  a: aHVzaA\nEOF\nafter=2\n";
    let shown = crate::source::secrets::masked(script);
    assert!(shown.contains("before=1") && shown.contains("after=2") && !shown.contains("aHVzaA"), "{shown}");
}

#[test]
fn a_secret_variable_is_not_printed() {
    let lab = example().replace(
        "site.env",
        "export CLUSTER=kiln",
        "ADMIN_PASSWORD=Tr0ub4dor_3\nexport CLUSTER=$ADMIN_PASSWORD",
    );
    let report = serde_json::to_string(&lab.check()).unwrap();
    assert!(report.contains("\"error\"") && !report.contains("Tr0ub4dor"), "{report}");
}

#[test]
fn what_never_ends_is_one_error_and_only_in_an_install() {
    for commands in [
        "while true; do echo x >>out; done",
        "f() { f; }; f",
        "source a.sh",
        "a=x; for n in {1..99}; do a=$a$a; done",
        "echo {1..99}{1..99}{1..99}{1..99} >out",
        "for n in $(seq 999999999); do :; done",
        "a='eval $a'; eval $a",
        "a=a; echo $((a))",
    ] {
        let lab = |word: &str| Lab::empty().write("a.sh", format!("echo {word} >out\n{commands}\n"));
        lab("22623").errs("syntax/over-limit", &["a.sh:"]);
        assert!(outputs(&lab("server one")).is_empty());
    }
    example().write("other.sh", "echo server one >out\nf() { f; }; f\n").is_clean();
}

#[test]
fn a_damaged_example_causes_no_panic() {
    let signs = [
        "\"", "'", "$", "${", "$(", ")", "}", "{", "\\", "\n", "`", "é", "‹", "[", "]", "/", "%", "<<", "|", ";", "#",
        ":",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..150 {
        let path = random.choice(["site.env", "bastion.sh", "install.sh", "templates/dnsmasq.conf"]).unwrap();
        let mut text = example().read(path);
        for _ in 0..random.usize(1..4) {
            let at = text.floor_char_boundary(random.usize(..text.len()));
            text.replace_range(at..text.ceil_char_boundary(at + random.usize(..3)), random.choice(signs).unwrap());
        }
        assert!(outputs(&example().write(path, text)).len() < 100_000);
    }
}

#[test]
fn settings_that_source_their_namesake_at_home_do_not_source_themselves() {
    let with = |line: &str| {
        let script = "source ./.env\necho \"listen api 6443 22623 $NAME\" >haproxy.cfg\n";
        Lab::dnsmasq().write("lab/.env", format!("{line}\nNAME=lab\n")).write("lab/a.sh", script)
    };
    with("source \"$HOME/.env\"").is_quiet("syntax/over-limit");
    with("source ./.env").errs("syntax/over-limit", &["levels"]);
}

#[test]
fn keys_that_are_added_to_another_programs_yaml_are_no_file_of_their_own() {
    let adding = "printf 'sshKey: |\\n  %s\\n' \"$(cat key)\" >>/root/install-config.yaml\n";
    Lab::dnsmasq().write("more/a.sh", adding).is_clean();
}

#[test]
fn a_piece_of_a_placeholder_is_not_known() {
    let prefix = |octet| printed(&format!("N={octet}\nsay $(echo 10.0.$N.0 | cut -d. -f1-3).5"));
    assert_eq!(prefix("7"), "10.0.7.5");
    assert_eq!(prefix("..."), "‹cut›.5");
}

#[test]
fn a_script_whose_exports_supply_another_is_still_run_on_its_own() {
    let config = Lab::dnsmasq().read("install-config.yaml").replace("10.10.0.0/24", "10.10.0.0/99");
    let setup = format!(
        "#!/bin/sh\nexport A=a\nexport B=b\nexport C=10.0.0.1\ncat <<'EOF' > install-config.yaml\n{config}EOF\n"
    );
    let lab =
        Lab::empty().write("setup.sh", setup).write("add.sh", "#!/bin/sh\necho \"$C api-int.$A.$B\" >> /etc/hosts\n");
    blames(&lab, "setup.sh", "/99");
}
