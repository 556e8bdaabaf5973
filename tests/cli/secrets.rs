//! No output of any command holds a secret, however the file is damaged.
//!
//! `PRESHIFT_SECRET_ROUNDS=100 cargo test --test cli secrets::` damages each example a hundred times.

use std::fs;

use fastrand::Rng;

use crate::support::{Scratch, repository};

/// Stands for the marker in the texts below.
const SLOT: char = '§';
const MARKER: &str = "Zq9hX7wv2Kp4";

/// In any file that has the first text, the second takes its place.
#[rustfmt::skip]
const POSITIONS: &[(&str, &str)] = &[
    ("ZXhhbXBsZTpleGFtcGxl", "§"),
    ("not-a-real-one", "§"),
    ("redfish-virtualmedia://", "redfish-virtualmedia://root:§@"),
    ("server: vc.", "server: https://admin@vsphere.local:§@vc."),
    ("- registry.acme.test", "- bob:§@registry.acme.test"),
    ("\npullSecret:", "\nproxy:\n  httpProxy: http://bob@corp:§@10.10.0.3:3128\n  httpsProxy: http://bob:§@10.10.0.3:3128\n  \
        noProxy: .other.test\npullSecret:"),
    ("\n    timeout connect", "\n    stats auth admin:§\n    timeout connect"),
    ("[OSEv3:vars]\n", "[OSEv3:vars]\nansible_become_pass=§\noreg_auth_password='§'\ntsig_key=§\n\
        openshift_http_proxy=http://bob:§@proxy.test:3128\nopenshift_master_htpasswd_users={'admin': '§'}\n"),
    ("group_name=node-config-infra", "group_name=node-config-infra ansible_ssh_pass=§"),
    ("\"{{ lookup('file', '~/pull-secret.json') }}\"", "'{\"auths\":{\"quay.io\":{\"auth\":\"§\"}}}'\nipmi_pass_1: §\n\
        registry:\n  creds: bob:§"),
    ("        rtcsync\n", "        rtcsync\npasswd:\n  users:\n  - name: core\n    password_hash: §\n"),
    ("\"source\":", "\"httpHeaders\":[{\"name\":\"Authorization\",\"value\":\"Bearer §\"}],\"source\":"),
    ("    networking:\n      machineNetwork:\n      - cidr: 10.70", "    pullSecret: '{\"auths\":{\"quay.io\":{\"auth\":\"§\"}}}'\n    \
        proxy:\n      httpProxy: http://bob:§@10.70.0.3:3128\n    networking:\n      machineNetwork:\n      - cidr: 10.129"),
    ("# Three nodes that", "apiVersion: v1\nkind: Secret\nmetadata:\n  name: n1-bmc\ndata:\n  password: §\nstringData:\n  \
        kubeconfig: \"§\"\n---\n# Three nodes that"),
];

/// Added to the end of any file whose path ends so.
const ENDINGS: [(&str, &str); 2] = [
    ("named.conf", "key \"ddns\" {\n  algorithm hmac-sha256;\n  secret \"§\";\n};\n"),
    ("dhcpd.conf", "key ddns {\n  algorithm hmac-md5;\n  secret §;\n}\n"),
];

/// Written beside any file of the first name.
#[rustfmt::skip]
const NEIGHBOURS: [(&str, &str, &str); 2] = [
    ("haproxy.cfg", "keepalived.conf", "vrrp_instance api {\n  interface eth0\n  virtual_router_id 5\n  authentication {\n    \
        auth_type PASS\n    auth_pass §\n  }\n  virtual_ipaddress {\n    10.10.0.9\n  }\n}\n"),
    ("agent-config.yaml", "proxy.sh", "export http_proxy=http://bob:§@10.10.0.3:3128\nexport no_proxy=localhost\n\
        curl -u bob:§ https://mirror.test/v2/\npodman login -u bob -p § mirror.test\n"),
];

/// The files of an example that have gained a marker, by path and text.
fn plant(example: &str) -> Vec<(String, String)> {
    let root = repository().join("examples").join(example);
    let walk = ignore::WalkBuilder::new(&root).standard_filters(false).sort_by_file_path(Ord::cmp).build();
    let mut files = Vec::new();
    for entry in walk.map(Result::unwrap).filter(|entry| entry.path().is_file()) {
        let path = entry.path().strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
        let text = fs::read_to_string(entry.path()).unwrap();
        let mut text = POSITIONS.iter().fold(text, |text, (old, new)| text.replace(old, new));
        text.extend(ENDINGS.iter().filter(|(name, _)| path.ends_with(name)).map(|(_, ending)| *ending));
        let neighbours = NEIGHBOURS.iter().filter(|(name, ..)| path.ends_with(name));
        files.extend(neighbours.map(|(name, own, text)| (path.replace(name, own), (*text).to_owned())));
        files.push((path, text));
    }
    files.retain(|(_, text)| text.contains(SLOT));
    files
}

/// One slip, on a line with a marker or next to one.
fn damage(text: &str, random: &mut Rng) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let marked: Vec<usize> = (0..lines.len()).filter(|&at| lines[at].contains(SLOT)).collect();
    let at = random.choice(marked).unwrap_or(0).saturating_add_signed([0, 0, 0, 0, -1, 1][random.usize(..6)]);
    let at = at.min(lines.len() - 1);
    let line = lines[at].clone();
    let signs: Vec<_> = line.match_indices(|c: char| c.is_ascii() && !c.is_alphanumeric()).collect();
    let (sign, _) = random.choice(signs).unwrap_or((line.len(), ""));
    let (before, after) = (&line[..sign], line.get(sign + 1..).unwrap_or_default());
    let stray = ["\"", "'", "\t", " ", "\u{A0}", ":", "{", "[", ",", "=", "#"][random.usize(..11)];
    lines[at] = match random.usize(..11) {
        0 | 1 => format!("{before}{after}"),
        2 | 3 => format!("{before}{stray}{}", &line[sign..]),
        4 => line.replace('"', "“").replace('\'', "’"),
        5 => line.replacen(&format!(" {SLOT}"), &format!("\n{}{SLOT}", " ".repeat(random.usize(..12))), 1),
        6 => format!("{}{}", " ".repeat(random.usize(..12)), line.trim_start()),
        7 => format!("{line}\n{line}"),
        8 if at + 1 < lines.len() => format!("{line} {}", lines.remove(at + 1).trim_start()),
        9 => line.replacen("ss", "s", 1).replacen("re", "er", 1),
        _ => line.split_inclusive(SLOT).next().unwrap_or_default().to_owned(),
    };
    lines.join("\n") + "\n"
}

/// Whether the text holds half of the marker or more, in any letter case.
fn leaked_line(output: &str) -> Option<&str> {
    let marker = MARKER.to_ascii_lowercase();
    let holds = |line: String| (0..=marker.len() / 2).any(|at| line.contains(&marker[at..at + marker.len() / 2]));
    output.lines().find(|line| holds(line.to_ascii_lowercase()))
}

fn leaks(site: &Scratch, example: &str, mut is_asked: impl FnMut() -> bool) -> Vec<String> {
    let out = Scratch::new();
    let file = |name: &str| out.path().join(name).to_str().unwrap().to_owned();
    let formats = ["concise", "json", "sarif", "github", "gitlab", "junit", "html"];
    let reports = formats.map(|format| format!(" -o {format}={}", file(format))).concat();
    out.write("log", format!("curl -u bob:{MARKER} https://api.lab.test:6443/version: connection refused\n"));
    let mut commands = vec![
        format!("check --notes{reports}"),
        format!("check --write-baseline {}", file("baseline")),
        "check --diff".to_owned(),
    ];
    let others = "check --live --dry-run;show;show --format json;needs;resolve api.lab.example.test;\
                  trace api.lab.example.test:6443;init";
    let others = others.split(';').map(str::to_owned).chain([format!("explain --log {}", file("log"))]);
    commands.extend(others.filter(|_| is_asked()));
    let inventories = ["inventory", "inventory/hosts.ini"].into_iter().filter(|path| site.path().join(path).is_file());
    commands.extend(inventories.map(|path| format!("inventory {path}")));
    commands.extend((example == "templated").then(|| "render templates/install-config.yaml.j2".to_owned()));
    commands.extend((example == "hive").then(|| "render secret.yaml".to_owned()));

    let mut outputs = Vec::new();
    for command in &commands {
        let run = site.run(&command.split(' ').collect::<Vec<_>>());
        assert!((0..=2).contains(&run.status), "{command}: {run:#?}");
        outputs.push((command.split(" -o").next().unwrap(), run.stdout + &run.stderr));
    }
    let written = |path| fs::read_to_string(path).unwrap_or_default();
    outputs.extend(formats.into_iter().chain(["baseline"]).map(|name| (name, written(out.path().join(name)))));
    outputs.push(("preshift.toml", written(site.path().join("preshift.toml"))));
    outputs.iter().filter_map(|(name, output)| Some(format!("  {name}: {:.300}", leaked_line(output)?))).collect()
}

fn round(example: &str, seed: u64) -> Option<String> {
    let mut random = Rng::with_seed(example.bytes().fold(seed, |seed, byte| seed.wrapping_mul(31) ^ u64::from(byte)));
    let (site, files) = (Scratch::example(example), plant(example));
    let (damaged, mut slip) = (random.usize(..files.len().max(1)), Vec::new());
    for (index, (path, text)) in files.iter().enumerate() {
        let written = if index == damaged { damage(text, &mut random) } else { text.clone() };
        slip.extend(
            written.lines().filter(|line| !text.lines().any(|old| old == *line)).map(|it| format!("{path}: {it}")),
        );
        site.write(path, written.replace(SLOT, MARKER));
    }
    // The first round must be quick, so it shares the rarer commands out among the examples.
    let leaks = leaks(&site, example, || seed > 0 || random.usize(..3) == 0);
    (!leaks.is_empty()).then(|| format!("{example}, round {seed}, {slip:?}\n{}", leaks.join("\n")))
}

fn examples() -> Vec<String> {
    let entries = fs::read_dir(repository().join("examples")).unwrap().map(Result::unwrap);
    let folders = entries.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name().into_string().unwrap());
    folders.filter(|name| name != "policies").collect()
}

#[test]
fn no_output_holds_a_marker_that_was_planted_in_a_damaged_example() {
    use rayon::prelude::*;
    let rounds: u64 = std::env::var("PRESHIFT_SECRET_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let cases: Vec<_> = examples().into_iter().flat_map(|name| (0..rounds).map(move |it| (name.clone(), it))).collect();
    let failures: Vec<String> = cases.par_iter().filter_map(|(example, seed)| round(example, *seed)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_position_is_planted_in_some_example() {
    let planted: String = examples().iter().flat_map(|name| plant(name)).map(|(_, text)| text).collect();
    let added = POSITIONS.iter().chain(&ENDINGS).map(|(_, text)| text).chain(NEIGHBOURS.iter().map(|(.., text)| text));
    let missing: Vec<_> = added.filter(|text| !planted.contains(**text)).collect();
    assert!(missing.is_empty(), "{missing:#?}");
}

#[test]
fn a_diff_quotes_only_the_context_that_it_can_vouch_for() {
    let site = Scratch::example("broken-missing-bootstrap");
    let context = |diff: &str| diff.lines().filter(|line| line.starts_with(' ')).count();
    assert!(context(&site.run(&["check", "--diff"]).stdout) >= 4);

    let site = Scratch::example("upi-dnsmasq");
    site.replace("install-config.yaml", "platform:", "proxy:\n  httpsProxy: http://10.10.0.3:3128\nplatform:");
    let script = "export https_proxy=http://10.10.0.3:3128\nexport no_proxy=localhost\nour-own-tool bob staple\n";
    site.write("bastion/profile.d/proxy.sh", script);
    let diff = site.run(&["check", "--diff"]).stdout;
    assert!(diff.contains("+export no_proxy=localhost,") && !diff.contains("staple"), "{diff}");
}

#[test]
fn an_inventory_masks_by_name_by_shape_and_by_neighbour() {
    let site = Scratch::new();
    site.write("hosts", "[web]\nw1 rndc_key=hunter2 tls_key=/etc/pki/a.key via=bob:hunter2,1@proxy.test\n");
    let variables = "run: [podman, login, -p, hunter2]\nenv: [{name: TOKEN, value: hunter2}, {name: A, value: b}]\n\
                     object: {kind: Secret, data: {a: hunter2}}\nscript: curl -u bob:hunter2 x\n";
    site.write("group_vars/web.yml", variables);
    let run = site.run(&["inventory", "hosts"]);
    let shown = &run.json()["_meta"]["hostvars"]["w1"];
    assert!(!run.stdout.contains("hunter2"), "{}", run.stdout);
    assert_eq!([&shown["tls_key"], &shown["run"][1], &shown["env"][1]["value"]], ["/etc/pki/a.key", "login", "b"]);
}

#[test]
fn a_login_that_has_lost_its_end_is_neither_shown_nor_probed() {
    let scratch = Scratch::example("ipi-baremetal");
    let config = scratch.read("install-config.yaml").replacen("://", "://root:Tr0ub4dor.", 1);
    scratch.write("install-config.yaml", config + "proxy:\n  httpProxy: http://corp:Tr0ub4dor\n");
    for command in [&["show", "--format", "json"][..], &["check", "--live", "--dry-run", "--dns-server", "127.0.0.1"]] {
        let run = scratch.run(command);
        assert!(!run.stdout.is_empty() && !run.stdout.to_lowercase().contains("tr0ub4dor"), "{run:#?}");
    }
}
