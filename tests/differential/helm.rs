//! `preshift render` against `helm template`, on charts that the test writes.

use std::process::Command;

use fastrand::Rng;

use crate::support::servers::program;
use crate::support::{Run, Scratch};

const VALUES: &str = r#"
name: Mill-Race
padded: "  two words "
address: 10.20.30.40/24
blank: ""
count: 3
zero: 0
large: 1200000
ratio: 2.5
truth: yes
falsehood: false
dropped: here
text: "{{ .Values.name }}!"
words: [pear, apple, pear, fig]
none: []
hosts: [{name: a, port: 80}, {name: b, port: 443}]
tree: {left: {leaf: 1, dry: false}, right: twig, empty: ""}
global: {zone: north}
sub: {given: parent}
"#;
const LAYER: &str =
    "dropped: null\nratio: 0.25\ntree: {left: {bud: 2}}\nwords: [pear, apple, pear, plum]\nextra: {switch: false}\n";
const HELPERS: &str = r#"
{{- define "pair" }}{{ .a }}:{{ .b }}{{ end }}
{{- define "mark" }}{{ $_ := set . "marked" true }}{{ end }}
{{- define "down" }}{{ if gt . 0 }}{{ . }}{{ template "down" (sub . 1) }}{{ end }}{{ end }}
{{- define "shared" }}parent{{ end }}
"#;
const SUBCHART: &str = r#"# sub {{ .Chart.Name }} {{ .Values.given }} {{ .Values.own }} {{ .Values.global }} {{ include "shared" . }}
{{- define "shared" }}child{{ end }}
"#;
/// Makes a template one that is checked.
const RESOURCE: &str =
    "apiVersion: agent-install.openshift.io/v1beta1\nkind: InfraEnv\nmetadata: {name: a}\nspec: {}\n";

/// In each, `S`, `N`, `B`, `L` and `M` after a `%%` stand for a string, an integer, a boolean, a list and a map.
#[rustfmt::skip]
const STRINGS: [&[&str]; 2] = [
    &["$.Values.name", "$.Values.padded", "$.Values.address", r#""a.b-c""#, "`r\"w`", "$.Chart.Version", "$.Values.pinned"],
    &[
        "upper %%S", "lower %%S", "title %%S", "trim %%S", "nospace %%S", "quote %%S", "squote %%N", "%%S | trunc 4",
        "trunc -3 %%S", "substr 0 5 %%S", r#"trimAll " a" %%S"#, r#"trimPrefix "10." %%S"#, r#"trimSuffix "/24" %%S"#,
        r#"replace "." "-" %%S"#, "repeat 2 %%S", "cat %%S %%N %%B", "print %%N %%N %%S %%B", "toString %%L", "toString %%M",
        r#"printf "%s|%03d|%v|%q|%-6s|%t|%%" %%S %%N %%L %%S %%S %%B"#, r#"printf "%[2]s %[1]d" %%N %%S"#,
        r#"printf "%d %s %.2f %02x" $.Values.count $.Values.count $.Values.ratio (len %%L)"#, "b64enc %%S", "b64enc %%S | b64dec",
        "sha256sum %%S", r#"join "+" %%L"#, "default %%S $.Values.absent", "default %%S %%S", "coalesce $.Values.blank %%S `z`",
        "ternary %%S %%S %%B", "toJson %%M", "toJson %%L", r#"toYaml %%M | replace "\n" ";""#, r#"nindent 2 %%S | replace "\n" ";""#,
        r#"regexReplaceAll "([a-z])(\\w)" %%S "${2}${1}""#, r#"regexFind "[0-9]+" %%S"#, r#"regexReplaceAllLiteral "a" %%S "$1""#,
        r#"include "pair" (dict "a" %%S "b" %%N)"#, "tpl $.Values.text $", "kindOf %%L", "typeOf %%M", "kindOf $.Values.count",
        r#"dig "left" "leaf" "no" $.Values.tree | toString"#, r#"dig "up" "leaf" %%S $.Values.tree"#, r#"(split "." %%S)._0"#,
        r#"$.Files.Get "files/a.txt" | trim"#, "toString $.Values.large", "toString (mulf $.Values.ratio 3)", "or $.Values.blank %%S",
        "base $.Template.Name", "dir $.Template.Name", "ext $.Template.Name", r#"get $.Values.tree "right""#,
        r#"required "needed" $.Values.name"#, r#"index $.Values.hosts 1 "name""#, "default `d` ($.Values.absent).inner",
    ],
];
#[rustfmt::skip]
const INTEGERS: [&[&str]; 2] = [
    &["2", "-7", "0x10", "0", "(int $.Values.count)", "(int $.Values.level)"],
    &[
        "add %%N %%N $.Values.ratio", "sub %%N %%N", "mul %%N %%N", "div %%N 3", "mod %%N 4", "add1 %%N", "max %%N %%N",
        "min %%N 1", "len %%L", "len %%M", "len %%S", r#"atoi "010""#, r#"int "010""#, "int $.Values.large", "int (ceil $.Values.ratio)",
        r#"(semver "v4.18.2").Minor"#,
    ],
];
#[rustfmt::skip]
const BOOLEANS: [&[&str]; 2] = [
    &["true", "$.Values.truth", "$.Values.falsehood"],
    &[
        "not %%S", "empty %%L", "empty $.Values.zero", "eq %%S %%S %%S", "ne %%N %%N", "lt %%N %%N", "ge %%S %%S", "and %%B %%B",
        "or %%B %%B", r#"has "pear" %%L"#, r#"hasKey %%M "left""#, r#"hasKey $.Values "dropped""#, r#"contains "a" %%S"#,
        r#"hasPrefix "10" %%S"#, r#"hasSuffix "e" %%S"#, r#"regexMatch "^\\d+[.]" %%S"#, r#"kindIs "map" %%M"#, "deepEqual %%M %%M",
        "all %%B %%S", "any %%B %%N", r#"eq $.Values.absent "a""#, "semverCompare %%C %%V", "semverCompare %%C %%V",
        "semverCompare %%C %%V", "semverCompare %%C %%V",
    ],
];
#[rustfmt::skip]
const LISTS: [&[&str]; 2] = [
    &["$.Values.words", "$.Values.none", "(list 1 `b` true)", "(until 3)", "$.Values.listed"],
    &[
        "list %%S %%N", "append %%L %%S", "mustPrepend %%L %%N", "concat %%L (list 1) %%L", "uniq %%L", r#"without %%L "pear""#,
        "reverse %%L", "compact %%L", "sortAlpha %%L", "keys %%M | sortAlpha", r#"splitList "." %%S"#, "untilStep 9 2 -3",
        "rest $.Values.words", "initial $.Values.words", "slice $.Values.words 1 3", r#"pluck "right" %%M %%M"#, "toStrings %%L",
        r#"regexSplit "[./]" $.Values.address -1"#, r#"$.Files.Lines "files/a.txt""#, "chunk 3 $.Values.words",
        r#"list (first %%L) (last %%L) | compact"#, "fromJsonArray (toJson $.Values.hosts)",
    ],
];
#[rustfmt::skip]
const MAPS: [&[&str]; 2] = [
    &["(deepCopy $.Values.tree)", "(dict)", "(deepCopy $.Values.global)"],
    &[
        r#"dict "right" %%N "left" %%M"#, r#"dict "empty" %%S "list" $.Values.words"#, "merge %%M %%M", "mergeOverwrite %%M %%M",
        r#"set %%M "new" %%B"#, r#"unset %%M "left""#, r#"pick %%M "left" "zone""#, r#"omit %%M "right""#, "fromYaml (toYaml %%M)",
    ],
];
#[rustfmt::skip]
const CONSTRAINTS: [&str; 12] = [
    ">=4.18", "<4.18.0", ">4.18", "<=4.18", "4.18.x", "~4.18.1", "^4.2", ">= 4.17, < 4.19", "4.9 - 4.18", "<4 || >=4.19", ">=4.10.0-0", "!=4.18.2",
];
const VERSIONS: [&str; 6] = ["4.18.2", "v4.18.0", "4.19", "4.9.12", "3.11.0", "4.18.1-rc.1"];
#[rustfmt::skip]
const STATEMENTS: [&str; 17] = [
    "{{ %%S }}", "{{ %%N }}", "{{ %%B }}", "{{ %%L }} {{ %%M }}", "a {{- %%N -}} b {{- /* c */}} d {{/* e */ -}} f",
    "{{ if %%B }}%%T{{ else if %%S }}%%T{{ else }}%%T{{ end }}", "{{ with %%L }}{{ . }}{{ else with %%S }}{{ . }}{{ end }}",
    "{{ range $i, $x := %%L }}{{ $i }}={{ $x }},{{ else }}none{{ end }}", "{{ range $k, $v := %%M }}{{ $k }}={{ . }};{{ end }}",
    "{{ range $i := 5 }}{{ if eq $i 1 }}{{ continue }}{{ end }}{{ if eq $i 3 }}{{ break }}{{ end }}{{ $i }}{{ end }}",
    "{{ $x := %%N }}{{ if %%B }}{{ $x = %%S }}{{ end }}{{ if true }}{{ $x := 1 }}{{ end }}{{ $x }}",
    r#"{{ $m := %%M }}{{ $outer := dict "in" $m }}{{ include "mark" $m }}{{ $outer }}"#, r#"{{ template "down" 3 }}"#,
    "{{ $all := list }}{{ range $.Values.hosts }}{{ $all = append $all .port }}{{ end }}{{ $all }}",
    r#"{{ $_ := set $.Values.tree.left "seen" %%N }}{{ $.Values.tree }}"#,
    r#"{{ range $path, $_ := $.Files.Glob "files/*.txt" }}{{ $path }} {{ end }}"#, "{{ $.Values.sub.own }}",
];

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn fill(rng: &mut Rng, pattern: &str, depth: usize) -> String {
    let mut parts = pattern.split("%%");
    let mut text = parts.next().unwrap().to_owned();
    for part in parts {
        let mut of = |[leaves, calls]: [&[&str]; 2]| {
            let (leaf, call) = (pick(rng, leaves), pick(rng, calls));
            if depth == 0 || rng.usize(..4) == 0 {
                leaf.to_owned()
            } else {
                format!("({})", fill(rng, call, depth - 1))
            }
        };
        text += &match &part[..1] {
            "S" => of(STRINGS),
            "N" => of(INTEGERS),
            "B" => of(BOOLEANS),
            "L" => of(LISTS),
            "M" => of(MAPS),
            "C" => format!("{:?}", pick(rng, &CONSTRAINTS)),
            "V" => format!("{:?}", pick(rng, &VERSIONS)),
            "T" => fill(rng, "{{ %%S }}", 1),
            other => format!("%%{other}"),
        };
        text += &part[1..];
    }
    text
}

/// The numbered comments, in which the templates show their results.
fn results(run: &Run) -> Vec<&str> {
    assert_eq!(run.status, 0, "{}", run.stderr);
    let mut lines: Vec<&str> =
        run.stdout.lines().filter(|line| line.starts_with("# ") && !line.starts_with("# Source")).collect();
    lines.sort_unstable();
    lines
}

#[test]
fn charts_are_rendered_as_helm_renders_them() {
    let Some(helm) = program("helm") else { return };
    for seed in 0..4 {
        let (mut rng, scratch) = (Rng::with_seed(seed), Scratch::new());
        let dependencies = "- {name: sub, version: 1.0.0}\n- {name: sub, version: 1.0.0, alias: twin}\n\
                            - {name: sub, version: 1.0.0, alias: extra, condition: extra.switch}\n";
        scratch
            .write("c/Chart.yaml", format!("apiVersion: v2\nname: c\nversion: 1.2.3\ndependencies:\n{dependencies}"));
        scratch.write("c/values.yaml", VALUES);
        scratch.write("c/templates/_helpers.tpl", HELPERS);
        scratch.write("c/files/a.txt", "one line\n");
        scratch.write("c/files/deep/b.txt", "");
        scratch.write("c/charts/sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0\n");
        scratch.write("c/charts/sub/values.yaml", "given: child\nown: 1\nglobal: {zone: south, rack: 7}\n");
        scratch.write("c/charts/sub/templates/a.yaml", [SUBCHART, RESOURCE].concat());
        scratch.write("layer.yaml", LAYER);
        let mut lines = Vec::new();
        for file in ["a.yaml", "b.yaml", "deep/a.yaml"] {
            let start = lines.len();
            for number in start..start + 200 {
                let statement = pick(&mut rng, &STATEMENTS);
                lines.push(format!("# {number:04} [{}]\n", fill(&mut rng, statement, 2)));
            }
            scratch.write(format!("c/templates/{file}"), lines[start..].concat() + RESOURCE);
        }
        let settings = ["pinned=v1.2", "level=12", "listed={x,7}", "tree.left.set=true"];
        let mut real = Command::new(&helm);
        real.current_dir(scratch.path()).env("HOME", scratch.path()).args(["template", "c", "-f", "layer.yaml"]);
        let real = Run::of(real.args(settings.iter().flat_map(|setting| ["--set", setting])));
        let mut arguments = vec!["render", "c", "-e", "@layer.yaml"];
        arguments.extend(settings.iter().flat_map(|setting| ["-e", setting]));
        let ours = scratch.run(&arguments);

        let (real, ours) = (results(&real), results(&ours));
        assert_eq!((ours.len(), real.len()), (lines.len() + 2, lines.len() + 2));
        let source = |line: &str| line[2..6].parse().map_or("", |number: usize| &lines[number]);
        let differing = real.iter().zip(ours).filter(|(real, ours)| *real != ours);
        let differences: Vec<_> =
            differing.map(|(real, ours)| format!("{}helm {real}\nours {ours}", source(real))).collect();
        assert!(differences.is_empty(), "seed {seed}:\n{}", differences.join("\n\n"));
    }
}
