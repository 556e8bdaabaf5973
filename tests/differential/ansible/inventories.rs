//! `preshift inventory` against `ansible-inventory --list`. That starts slowly, so each inventory is large.

use std::fmt::Write;
use std::process::{Command, Stdio};

use fastrand::Rng;
use serde_json::Value;

use crate::support::{Run, Scratch};

const GROUPS: usize = 12;

/// Valid on a host line and in a `:vars` section alike, and often different in the two.
#[rustfmt::skip]
const INI_VALUES: &[&str] = &[
    "1", "\"1\"", "'\"1\"'", "3.10", "\"3.10\"", "v3.10", "3.11.0", "-3.11", "010", "00", "0x10", "0o17", "1_000", "1e3",
    "1.", ".5", "+4", "True", "\"True\"", "None", "true", "yes", "", "1,2", "(1,)", "a,b", "a=b", "['a','b']",
    "\"['a', 'b']\"", "\"{'a': [1, None]}\"", "\"{{ x }}\"", "a#b", r"a\b", r#""a\"b""#, "'é'", "u'a'", "10.0.0.1",
];
const SECTION_VALUES: &[&str] =
    &["{'a': 'b', 'a': 2,}", "{\"a\": true}", "a b", "it's", "a # c", "\"a\" # c", "'a' 'b'", r"'a\tb\x41'", "[1, [2"];
#[rustfmt::skip]
const YAML_VALUES: &[&str] = &[
    "yes", "No", "OFF", "y", "tRue", "3.10", "1.0e+3", "1e3", "010", "08", "0o10", "0x1F", "1_0", "52:54:00:12:34:56",
    "02:00:00:12:34:56", "1:60", "~", "", "'1'", "10.0.0.1", "[1, a]", "{a: {b: on}}", "'{{ x }}'", "!!str 5",
];
const HOSTS: &[&str] =
    &["h1", "h2", "h3", "H1", "h[1:4]", "n[08:11]", "r[a:c]", "s[1:7:3]-[:1]", "h5:2222", "p[1:2]:22", "10.0.0.[8:10]"];

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Half of the keys collide, to try precedence; the others survive, to try typing.
fn key(rng: &mut Rng) -> String {
    if rng.bool() { format!("k{}", rng.u8(..6)) } else { format!("v{}", rng.u16(..)) }
}

fn mapping(rng: &mut Rng, indent: &str) -> String {
    (0..6).map(|_| format!("{indent}{}: {}\n", key(rng), pick(rng, YAML_VALUES))).collect()
}

/// A child always has a higher number, so there is no cycle.
fn children(rng: &mut Rng, group: usize) -> Vec<usize> {
    (group + 1..GROUPS).filter(|_| rng.u8(..5) == 0).collect()
}

fn ini(rng: &mut Rng) -> String {
    let mut sections = vec!["[all:vars]\nk0=all\nk1=all\n".to_owned()];
    for group in 0..GROUPS {
        let mut hosts = format!("[g{group}] # hosts\n; a comment\n");
        for _ in 0..3 {
            let variables: String =
                (0..rng.u8(..4)).map(|_| format!(" {}={}", key(rng), pick(rng, INI_VALUES))).collect();
            writeln!(hosts, "  {}{variables}", pick(rng, HOSTS)).unwrap();
        }
        let mut variables = format!("[g{group}:vars]\r\nansible_group_priority={}\r\n", rng.u8(1..3));
        for values in [INI_VALUES, INI_VALUES, SECTION_VALUES].repeat(3) {
            writeln!(variables, "{} = {}", key(rng), pick(rng, values)).unwrap();
        }
        let children: String = children(rng, group).iter().map(|child| format!("g{child}\n")).collect();
        sections.extend([hosts, variables, format!("[g{group}:children]\n{children}")]);
    }
    rng.shuffle(&mut sections);
    format!("alone\nh1\n{}", sections.concat())
}

fn yaml(rng: &mut Rng) -> String {
    let mut text = format!("all:\n  hosts: alone\n  vars:\n{}", mapping(rng, "    "));
    for group in 0..GROUPS {
        write!(text, "g{group}:\n  vars:\n{}  hosts:\n", mapping(rng, "    ")).unwrap();
        (0..2).for_each(|_| write!(text, "    {}:\n{}", pick(rng, HOSTS), mapping(rng, "      ")).unwrap());
        text.push_str("  children:\n");
        children(rng, group).iter().for_each(|child| writeln!(text, "    g{child}:").unwrap());
    }
    text
}

fn ansible(site: &Scratch) -> Run {
    let mut command = Command::new("ansible-inventory");
    command.args(["-i", "inventory", "--list"]).current_dir(site.path()).stdin(Stdio::null());
    command.env("ANSIBLE_INVENTORY_UNPARSED_FAILED", "true").env("ANSIBLE_HOME", site.path().join(".ansible"));
    Run::of(command.env("LC_ALL", "C.UTF-8"))
}

/// Releases of Ansible differ in the order of a group's members.
fn sorted(members: &Value) -> Vec<&str> {
    let mut names: Vec<_> = members.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    names.sort_unstable();
    names
}

fn compare(seed: u64, inventory: fn(&mut Rng) -> String) {
    let (site, mut rng) = (Scratch::new(), Rng::with_seed(seed));
    site.write("inventory", inventory(&mut rng));
    for path in ["all.yml", "g1", "g1.yml", "g4/a.yaml", "g4/b/c", "g4/.hidden", "g4/d.txt", "g9.yaml", "G2.yml"] {
        site.write(format!("group_vars/{path}"), mapping(&mut rng, ""));
    }
    site.write("host_vars/h2.yml", mapping(&mut rng, ""));
    let (theirs, ours) = (ansible(&site).json(), site.run(&["inventory", "inventory"]).json());
    for (host, variables) in theirs["_meta"]["hostvars"].as_object().unwrap() {
        let our_variables = &ours["_meta"]["hostvars"][host];
        for name in variables.as_object().unwrap().keys().chain(our_variables.as_object().unwrap().keys()) {
            assert_eq!(our_variables.get(name), variables.get(name), "seed {seed}: {name} of {host}");
        }
    }
    for group in theirs.as_object().unwrap().keys().chain(ours.as_object().unwrap().keys()) {
        for members in ["hosts", "children"] {
            assert_eq!(
                sorted(&ours[group][members]),
                sorted(&theirs[group][members]),
                "seed {seed}: {members} of {group}"
            );
        }
    }
}

#[test]
fn ini_inventories_are_read_alike() {
    (1..=2).for_each(|seed| compare(seed, ini));
}

#[test]
fn yaml_inventories_are_read_alike() {
    (1..=2).for_each(|seed| compare(seed, yaml));
}

#[test]
fn both_refuse_the_same_files() {
    for text in ["[a:children]\nb\n[b:vars]\nk=1\n", "[a]\nh k={'a': 1}\n"] {
        let site = Scratch::new();
        site.write("inventory", text);
        assert_eq!((ansible(&site).status, site.run(&["inventory", "inventory"]).status), (1, 2), "{text}");
    }
}
