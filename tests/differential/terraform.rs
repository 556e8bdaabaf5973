//! Terraform's expressions and templates, against OpenTofu.

use std::process::Command;

use fastrand::Rng;

use crate::support::servers::program;
use crate::support::{Run, Scratch};

const VARIABLES: &str = r#"
variable "names" { type = list(string) }
variable "numbers" { type = list(number) }
variable "tags" { type = set(string) }
variable "cidr" { default = "fd00:1::/56" }
variable "nodes" { type = map(object({ ip = string, size = optional(number, 4), note = optional(string) })) }
module "pair" {
  source = "./pair"
  count  = 2
  word   = var.names[count.index]
}
resource "terraform_data" "each" {
  for_each = var.nodes
  input    = "${each.key}=${each.value.ip}"
}
"#;

const PAIR: &str = "variable \"word\" {}\noutput \"twice\" { value = \"${var.word}${var.word}-${path.module}\" }\n";

/// Each is valid for any variables that `settings` gives.
const EXPRESSIONS: &str = r#"
[for i, name in var.names : "${i}:${name}" if i % 2 == 0]
{ for name, node in var.nodes : node.size => name... }
[for key, tag in var.tags : "${key}/${tag}"]
[values(var.nodes)[*].ip, values(var.nodes).*.size[0], keys(var.nodes), var.names.0]
[module.pair[*].twice, module.pair[1].twice, [for one in terraform_data.each : one.output]]
[var.numbers[0] / 4, -var.numbers[1] * 2 + 1, var.numbers[0] >= var.numbers[1] || false, 1 == "1", "2" + 1]
[try(var.nodes.none.ip, "other"), can(var.names[9]), lookup(var.nodes, "none", null), coalesce("", null, "x")]
[cidrhost(var.cidr, var.numbers[0]), cidrhost(var.cidr, -2), cidrsubnet(var.cidr, 4, 3), cidrsubnets(var.cidr, 3, 2, 4)]
[cidrnetmask("10.0.0.0/${var.numbers[0] % 33}"), cidrcontains(var.cidr, cidrhost(var.cidr, 1))]
format("%s|%-7s|%7s|%03d|%02x|%X|%.2f|%q|%%|%v|%[1]s", var.names[0], var.names[1], var.names[2], var.numbers[0], var.numbers[1], 255, 1.5, "a", true)
formatlist("%s-%d.%s", var.names, range(length(var.names)), "x")
[flatten([var.names, [[1], []], "x"]), concat(var.names, ["z"]), compact(["", "a"]), distinct(var.numbers), reverse(var.names)]
[zipmap(var.names, range(1, length(var.names) + 1)), merge(var.nodes, null, { z = 1 }), element(var.names, var.numbers[0])]
[sort(var.names), slice(var.names, 1, 3), chunklist(var.numbers, 2), index(var.names, var.names[1]), contains(var.names, "ab")]
[toset(var.numbers), setunion(var.tags, ["a"]), setsubtract(var.names, var.tags), setintersection(var.names, var.tags)]
[setproduct(var.names, [1, 2]), one([]), coalescelist([], var.names), alltrue([true, false]), anytrue([false, true]), range(9, 2, -3)]
[min(var.numbers...), max(var.numbers...), sum(var.numbers), abs(-2), ceil(1.2), floor(-1.2), pow(2, 5), signum(-4), parseint("ff", 16)]
[join("-", var.names), split("a", var.names[0]), upper(var.names[0]), lower("AB"), title("ab cd"), strrev(var.names[1]), length("é")]
[trimspace(" a\n"), trim(var.names[0], "ab"), trimprefix(var.names[0], "a"), trimsuffix(var.names[0], "b"), chomp("a\n\n"), indent(2, "a\nb")]
[substr(var.names[0], 1, 2), substr(var.names[0], -2, -1), startswith(var.names[0], "a"), endswith(var.names[0], "b"), strcontains("ab", "b")]
[replace(var.names[0], "a", "xx"), replace(var.cidr, "/([0-9]+)/", "<$1"), regex("(\\w+)/(\\d+)", "a/24"), regexall("[ab]", var.names[0])]
[base64encode(var.names[0]), base64decode("YWI="), jsondecode("{\"a\":[1,null]}"), yamldecode(yamlencode(var.nodes)), csvdecode("a,b\n1,2\n")]
[tostring(5), tonumber("05"), tobool("true"), basename("a/b.c"), dirname("a/b/c"), "a \n ${~ 1 ~} \n b", "$${a} \t"]
"#;

fn word(random: &mut Rng) -> String {
    (0..random.usize(3..6)).map(|_| random.char('a'..='c')).collect()
}

fn settings(random: &mut Rng) -> String {
    let names: Vec<_> = (0..random.usize(3..6)).map(|_| word(random)).collect();
    let numbers: Vec<_> = (0..4).map(|_| random.u8(..200)).collect();
    let node = |index: usize| {
        format!("{}{index} = {{ ip = \"10.0.0.{index}\"{} }}", word(random), ["", ", size = \"8\""][index % 2])
    };
    let nodes: Vec<_> = (0..3).map(node).collect();
    let (tags, cidr) = ([&names[1], &word(random)], ["", "cidr = \"10.4.7.9/20\""][random.usize(..2)]);
    format!("names = {names:?}\nnumbers = {numbers:?}\ntags = {tags:?}\nnodes = {{ {} }}\n{cidr}\n", nodes.join(", "))
}

/// Directives and interpolations, with blanks and strip marks in every position.
fn template(random: &mut Rng, depth: usize) -> String {
    let piece = |_| {
        let mut tag = |sign: char, inside: &str| {
            let [before, after] = [(); 2].map(|()| ["", "~"][random.usize(..2)]);
            format!("{sign}{{{before} {inside} {after}}}")
        };
        let tags = [
            tag('$', "names[0]"),
            tag('%', "for i, name in names"),
            tag('%', "endfor"),
            tag('%', "if names[0] < names[1]"),
            tag('%', "else"),
            tag('%', "endif"),
        ];
        match random.usize(..if depth == 0 { 5 } else { 7 }) {
            0 => tags[0].clone(),
            5 => format!("{}{}${{i}}{}", tags[1], template(random, depth - 1), tags[2]),
            6 => format!(
                "{}{}{}{}{}",
                tags[3],
                template(random, depth - 1),
                tags[4],
                template(random, depth - 1),
                tags[5]
            ),
            _ => ["\n", "\n  ", "\n    ", " ", "text", "\n\n   ", "a $${b} c"][random.usize(..7)].to_owned(),
        }
    };
    (0..5).map(piece).collect()
}

#[test]
fn expressions_and_templates_give_what_opentofu_gives() {
    let Some(tofu) = program("tofu") else { return };
    for seed in 0..4 {
        let (mut random, scratch) = (Rng::with_seed(seed), Scratch::new());
        let mut expressions: Vec<String> = EXPRESSIONS.trim().lines().map(str::to_owned).collect();
        for index in 0..15 {
            scratch.write(format!("{index}.tpl"), format!("text{}", template(&mut random, 2)));
            expressions.push(format!("templatefile(\"{index}.tpl\", {{ names = var.numbers }})"));
            expressions
                .push(format!("[for names in [var.numbers] : <<-END\n   text{}\n  END\n]", template(&mut random, 2)));
        }
        let locals: String =
            expressions.iter().enumerate().map(|(index, text)| format!("e{index} = {text}\n")).collect();
        let all: Vec<_> = (0..expressions.len()).map(|index| format!("local.e{index}")).collect();
        let output =
            format!("output \"all\" {{ value = templatefile(\"all.tpl\", {{ all = [{}] }}) }}", all.join(", "));
        scratch.write("main.tf", format!("# OpenShift{VARIABLES}locals {{\n{locals}}}\n{output}\n"));
        scratch.write("pair/main.tf", PAIR);
        scratch.write("all.tpl", "%{ for one in all }${jsonencode(one)}\n%{ endfor }");
        scratch.write("terraform.tfvars", settings(&mut random));
        scratch.write("hosts", "10.0.0.1 a.test\n");

        let ours = scratch.run(&["render", "all.tpl"]);
        let real = |arguments: &[&str]| {
            let run =
                Run::of(Command::new(&tofu).args(arguments).current_dir(scratch.path()).env("CHECKPOINT_DISABLE", "1"));
            assert_eq!(run.status, 0, "{run:#?}");
            run.stdout
        };
        real(&["init"]);
        real(&["apply", "-auto-approve"]);
        let theirs = real(&["output", "-raw", "all"]);
        let values = |text: &str| -> Vec<serde_json::Value> {
            text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
        };
        let (found, wanted) = (values(&ours.stdout), values(&theirs));
        assert_eq!((found.len(), wanted.len()), (expressions.len(), expressions.len()), "{ours:#?}");
        for ((expression, found), wanted) in expressions.iter().zip(found).zip(wanted) {
            assert_eq!(found, wanted, "seed {seed}: {expression}");
        }
    }
}
