//! What preshift works out of generated scripts, against what bash, GNU's small programs and make really write.

use std::process::Command;

use fastrand::Rng;

use crate::support::servers::program;
use crate::support::{Run, Scratch};

/// `«w»` becomes a word, `«n»` a number from 1 to 9, `«ip»` an address and `«v»` a reference to a variable.
const PIECES: &[&str] = &[
    r#"A=«w»; B="«w» «w»"; C=«v».«v»"#,
    r#"A+=«w»; export B='«w» $A'; echo "$A" $B '«v»' \$A"#,
    r#"echo ${IP%.*} ${IP%%.*} ${IP#*.} ${IP##*.} ${#IP} ${IP:«n»} ${IP:1:«n»} ${IP: -«n»} ${IP:1:-2}"#,
    r#"echo ${IP//./-} ${IP/./«w»} ${IP/#1/x} ${IP/%[0-9]/y} ${IP//[0-4]} ${A^^} ${A^} ${B,,} ${IP/.*./_}"#,
    r#"unset U; E=; echo "${U:-«w»} ${U-«v»} ${E:-«w»}${E-x} ${A:+«w»}${E:+y} ${U:=«w»} $U""#,
    r#"name=IP; echo "${!name}"; eval "D=\$$name"; echo $D; eval echo \${L[1]}"#,
    r#"echo $((«n» + «n» * «n» - (N / «n») % 4)) $((N << 2 | 1)) $((N > «n» ? N : -1)) $((2 ** «n»)) $((0x1f + 010 + 10#08))"#,
    r#"((N++)); let N+=«n»; N=$((N % 50 + 1)); echo $N $((N--)) $((--N)) $(expr $N + «n»); N=«n»"#,
    r#"echo «w»{1..«n»} {a,«w»}-{x,y} {08..11} {«n»..1} {a..e..2} "{1..2}" {«w»} x{,y}"#,
    r#"L+=(«w» "«w» «w»"); L[1]=«w»; echo "${#L[@]} ${L[0]} ${L[-1]} ${L[*]} ${!L[@]} ${L[@]:1:2} ${L[@]/a/b}""#,
    r#"for x in "${L[@]}" ${L[@]} "p${L[@]}s" $B "" "${NONE[@]}"; do echo "<$x>"; done"#,
    r#"declare -A M=([«w»]=«ip» [master0]=«ip» ["k k"]=«w»); M[«w»]=1; for k in "${!M[@]}"; do echo "$k=${M[$k]}"; done"#,
    r#"IFS=. read -r a b c <<<"$IP"; echo "$c|$b|$a"; IFS=', ' read -ra p <<<"«w», «w»,,«w» «w»"; echo "${#p[@]} ${p[3]}""#,
    r#"old=$IFS; IFS=:; s="«w»::«w»:"; set -- $s; echo "$# $1 $3 $*"; IFS=$old"#,
    "while read -r k v; do [[ -z $k || $k == \\#* ]] && continue; echo \"$v $k\"; done <<EOF\n«w» «v»\n\n# no\n  «w»  «w» «w»\nEOF",
    r#"printf '%s\n' «w» «w» «w» | while read x; do A=$x; echo $x; done; echo $A; mapfile -t p < <(seq «n»); echo ${p[@]}"#,
    r#"f() { local A=$1; shift; [ $# -gt «n» ] && return 3; echo "$A:$*:${2:-none}"; }; f «w» «w» «v»; echo $? $A"#,
    r#"g() { if (($1 <= 1)); then echo 1; else echo $(($1 * $(g $(($1 - 1))))); fi; }; g «n»"#,
    r#"for ((i = 0; i < «n»; i++)); do for j in 1 2 3; do ((j == 2)) && continue 2; ((i == «n»)) && break 2; echo $i$j; done; done"#,
    r#"i=0; until [ $i -ge «n» ]; do i=$((i + 2)); done; echo $i"#,
    r#"case «v» in m*|*[0-4]) echo one;; "«w»") echo two;; ?*.*) echo three;; *) echo four;; esac"#,
    r#"if [ "«v»" = "«v»" -o $N -lt «n» ]; then echo a; elif ! [[ $A < «w» && -n $B ]]; then echo b; else echo c; fi"#,
    r#"[[ $IP =~ ^([0-9]+)\.([0-9]{1,3})\.(.*)$ ]] && echo ${BASH_REMATCH[2]} || echo no; test -z "$A" || echo set"#,
    "cat <<EOF\n\n  «v» \"«v»\" '«v»' \\$A \\\\ \\n `echo «w»` $(echo \"«w»)\") a\\\nb\nEOF",
    "cat <<'EOF' | tr a-m A-M\n«v» it's `x` «w»\nEOF\ncat <<-EOF\n\t«w»\n\t\t «v»\n\tEOF",
    "X=$(cat <<EOF\n«w»\n  «v»\nEOF\n)\necho \"$X\" $X",
    r#"printf '%-12s|%6s|%03d|%02x|%.2s|%%\n' «w» «w» $N «n»«n» «w»; printf '%s,' "${L[@]}"; printf -v X '%s-%s' «w» «n»; echo $X"#,
    r#"echo -e "«w»\n\t«w»\\x"; echo -n «w»; echo $'a\nb\'c'"#,
    r#"seq «n»; seq -w 8 «n» 20; seq -s, «n» «n»; seq -f 'n%02g' «n»"#,
    r#"echo $IP | cut -d. -f1-3; echo $IP | cut -d . -f «n»,2; echo $IP | cut -c1-«n»; echo $IP | awk -F. '{print $4"."$3, $NF}'"#,
    r#"echo "«w»  «w»" | tr -s ' ' | tr '[:lower:]' '[:upper:]' | tr -d A; echo $IP | tr . '\n' | tac | paste -sd.; echo $A | rev"#,
    r#"basename /«w»/«w».sh .sh; dirname /«w»/«w»/x; dirname x; seq 9 | head -n «n» | tail -2; seq «n» | wc -l; echo " $B " | xargs"#,
    r#"seq 20 | grep «n» | grep -v '^1'; echo $IP | grep -oE '[0-9]+$'; echo $B | grep -q «w» && echo has"#,
    r#"sed -e "s/@A@/$A/g" -e "s|%%IP%%|$IP|; s/{{ B }}/[&]/" -e 's/<N>/«n»/2' template"#,
    r#"cp template t; sed -i "/%%IP/d; 1i «w»" t; sed -i.bak -E 's/(@)(A)/\2\1/; $a\  «w»' t; cat t"#,
    r#"sed -n '2,/B/p' template; sed '/@A@/,+0d;q' template >/dev/null; sed '2!{s/^/# /;s/ \+/ /g}' template; echo $IP | sed 's/\([0-9]*\)\..*/\1/'"#,
    r#"export A B IP; envsubst <template; envsubst '$IP' <template; A=«w» envsubst '${A}' <template"#,
    r#"{ echo «w»; echo «v»; } >t; echo «w» | tee -a t >/dev/null; (A=x; echo $A) >>t; cat t - <<<$A"#,
    r#"echo "S=«w»" >s.env; . ./s.env; source "$(dirname "$0")/library.sh"; shout $S; export S; bash child.sh «w»"#,
];

fn filled(piece: &str, random: &mut Rng) -> String {
    let mut fill = |(at, part): (usize, &str)| match part {
        _ if at % 2 == 0 => part.to_owned(),
        "w" => random.choice(["master0", "api", "lab-a", "worker_12", "Edge", "b.example"]).unwrap().to_owned(),
        "n" => random.u8(1..=9).to_string(),
        "ip" => format!("10.{}.{}.{}", random.u8(..), random.u8(..), random.u8(1..)),
        _ => random.choice(["$A", "${C}", "${IP}", "$N", "${L[0]}"]).unwrap().to_owned(),
    };
    piece.split(['«', '»']).enumerate().map(&mut fill).collect()
}

/// The lines that preshift and the real program put into `out.txt` must be the same.
fn compare(scratch: &Scratch, source: &str, real: &mut Command) {
    let ours = scratch.run(&["render", source]);
    let run = Run::of(real.current_dir(scratch.path()).env("LC_ALL", "C"));
    let (theirs, script) = (scratch.read("out.txt"), scratch.read(source));
    assert_eq!(run.stderr, "", "{script}");
    let difference = similar::TextDiff::from_lines(&theirs, &ours.stdout).unified_diff().to_string();
    assert!(ours.stdout == theirs, "{script}\n{}\n{difference}", ours.stderr);
}

#[test]
fn scripts_write_what_bash_writes() {
    let (Some(bash), Some(_)) = (program("bash"), program("envsubst")) else { return };
    for seed in 0..12 {
        let (mut random, scratch, mut pieces) = (Rng::with_seed(seed), Scratch::new(), PIECES.to_vec());
        random.shuffle(&mut pieces);
        let opening = r#"A=«w» B="«w» «w»" C=«w» IP=«ip» N=«n» L=(«w» «w») NONE=()"#;
        let body = format!("{opening}\n{{\necho port 6443\n{}\n}} >out.txt\n", pieces.join("\n"));
        scratch.write("a.sh", filled(&body, &mut random));
        scratch.write("template", "one @A@ @A@\ntwo  %%IP%% <N> <N>\nthree {{ B }}\n$A ${IP}x $ ${B}\n");
        scratch.write("library.sh", "shout() { echo \"${1^^}\"; }\n");
        scratch.write("child.sh", "A=child\necho \"$1 $S $A\"\n");
        compare(&scratch, "a.sh", Command::new(&bash).arg("a.sh"));
    }
}

#[test]
fn recipes_write_what_make_writes() {
    let Some(make) = program("make") else { return };
    let text = "include more.mk\nA ?= «w»\nB = $(C)-«w»\nC := «w»\nD := $(B) \\\n  «w»\nC += «n»\nexport E = ${A}.«ip»\n\
        ifeq ($(A),api)\nF = «w»\nelse ifdef D\nF = $(shell echo «ip» | cut -d. -f2)\nelse\nF = none\nendif\n\
        define TEXT\nfirst $(A)\n  second\nendef\nexport TEXT\n\n\
        all: out.txt\n\t@for n in 1 «n»; do \\\n\t  echo \"$$n $$E $(word 2,$(D))\"; \\\n\tdone >>$<\n\
        out.txt:\n\t@echo port 6443 $(A) $(B) $(D) $(F) $(G) >$@\n\t@echo \"$$TEXT\" >>$@\n";
    for seed in 0..6 {
        let (mut random, scratch) = (Rng::with_seed(seed), Scratch::new());
        scratch.write("Makefile", filled(text, &mut random));
        scratch.write("more.mk", filled(if seed % 2 == 0 { "G = «w»\nA = api\n" } else { "G := «ip»\n" }, &mut random));
        compare(&scratch, "Makefile", &mut Command::new(&make));
    }
}
