use super::*;
use crate::source::Sources;
use crate::testing::Lab;

/// The variables in force, with `!` before one that is not exported and `?` before a conditional one.
fn shown(syntax: Syntax, text: &str) -> String {
    let sources = Sources::default();
    let variables = read(sources.add("file".to_owned(), text.into()), syntax);
    let show = |set: &Assignment| {
        let marks = [if set.is_exported { "" } else { "!" }, if set.is_conditional { "?" } else { "" }].concat();
        format!("{marks}{}={}", set.name, set.value().value.as_deref().unwrap_or("unknown"))
    };
    variables.in_force().into_iter().map(show).collect::<Vec<_>>().join(" ")
}

#[test]
fn scripts_are_followed_without_being_run() {
    for (text, wanted) in [
        ("export a='x y' b=\"z\"#1 # c=2\r\n", "a=x y b=z#1"),
        ("a=1 b=$a; export b c=\"${a}2,\\\n${b:-9}\"", "!a=1 b=1 c=12,1"),
        ("export a=1 b=$a c=$(echo (x) y) d=`id` e=<your proxy>", "a=1 b=unknown c=unknown d=unknown e=unknown"),
        ("a=1 curl x\nexport b=2 c=3\nunset b\nc+=,4", "c=3,4"),
        ("cat <<'EOF' >>f\nexport a=it's\nEOF\nexport b=2", "b=2"),
        ("if x; then export a=1; fi\nf() { export b=2; }\nx && export c=3\nexport d=4", "?a=1 ?b=2 ?c=3 d=4"),
        ("setenv a \"1\"\nsetenv b 2\nunsetenv b", "a=1"),
        ("export {a,b}_c=1\nset -a\nd=2\nprintf -v d %s x", "a_c=1 b_c=1 d=unknown"),
        ("export a=1\nexport b=\"2\nexport c=3", "a=1"),
        (
            "export é=0 a='[é]'; export b=\"[::1],$a\" c=(1 2) d=${a[0]} e=$'x' f=\\$",
            "a=[é] b=[::1],[é] c=unknown d=unknown e=unknown f=$",
        ),
        ("export a=1,\\\r\n2 \\\r\n  b=3\r\nif x; then\r\nexport c=4\r\nfi\r\nexport d=5", "a=1,2 b=3 ?c=4 d=5"),
        ("export a={{ x | y }} b=http://<host>:1 c=‹hole› d=1", "a=unknown b=unknown c=unknown d=1"),
        ("case $x in\n a=1) export b=2;;\nesac\nfor ((c=0; c<<1; c++)); do :; done\nexport d=3", "?b=2 d=3"),
        ("cat <<E >$(dirname x)/${y}\n  E\nexport a=1\nE\nexport b=2", "b=2"),
    ] {
        assert_eq!(shown(Syntax::Script, text), wanted, "{text}");
    }
}

#[test]
fn csh_and_half_typed_scripts_are_read_as_far_as_they_go() {
    for (text, wanted) in [
        ("setenv a 1\nif ($?x) then\n setenv b 2\nendif\nsetenv c 3", "a=1 ?b=2 c=3"),
        ("export a=1\nif x; then\n export b=2", "a=1 ?b=2"),
        ("export a=1\nfi\nx && export b=2\nx >\nexport c=3", "a=1 ?b=2 c=3"),
        ("export a=1 b=$(x ${y", "a=1 b=unknown"),
        ("export a=1\ncat <<E\nexport b=2", "a=1"),
        ("export a=1\ncat <<\nexport b=2", "a=1 b=2"),
    ] {
        assert_eq!(shown(Syntax::Script, text), wanted, "{text}");
    }
}

#[test]
fn what_would_hang_or_crash_the_parser_is_read() {
    for rest in [
        "cat <<'' ".to_owned(),
        "x 99999999999>f".to_owned(),
        "x=$(cat <<E $(y)\nE\n".to_owned(),
        "(".repeat(50) + "x",
        "case x in x) ".repeat(50) + &"\nesac".repeat(50),
        "if x; then ".repeat(5000),
        "if x; then endif; ".repeat(5000),
        "x[(".repeat(50),
        format!("x {}", "$(".repeat(1900)),
        format!("[[ {}x ]]", "! ".repeat(1900)),
        format!("export {}{}", "${x[".repeat(4), "]}".repeat(4)),
        format!("export {}{}", "\"$(".repeat(50), ")\"".repeat(50)),
    ] {
        let outcome = shown(Syntax::Script, &format!("export a=1\n{rest}"));
        // With so much left open, nothing is known.
        assert_eq!(outcome, if rest.ends_with("$(") { "" } else { "a=1" }, "{rest}");
    }
}

#[test]
fn a_script_past_a_limit_is_one_located_error() {
    for (piece, times, words) in [("x", 1 << 20, "bytes"), ("x;", 50_000, "words"), ("$(", 2001, "substitutions")] {
        for start in ["export https_proxy=http://p:1", "coreos-installer install /dev/sda"] {
            let lab = Lab::empty().write("a.sh", format!("{start}\n{}", piece.repeat(times)));
            lab.errs("syntax/over-limit", &[words, "a.sh:1"]);
        }
    }
}

#[test]
fn environment_files_and_units_do_not_expand() {
    let text = "a=1, 2 # why\n#b=3\nexport c=\"4,\\\n5\"\nd=$a";
    assert_eq!(shown(Syntax::Environment, text), "a=1, 2 c=4,5 d=unknown");
    let text = "[Service]\nEnvironment=z=0\nEnvironment=\nEnvironment=\"a=1 2\" \\\n  b=%%40\nUser=c=3\n";
    assert_eq!(shown(Syntax::Unit, text), "a=1 2 b=%40");
}

#[test]
fn doubling_a_value_on_every_line_ends_in_unknown() {
    assert_eq!(shown(Syntax::Script, &format!("a=x\n{}", "a=$a$a\n".repeat(100))), "!a=unknown");
}

#[test]
fn any_jumble_of_syntax_gives_spans_inside_the_file() {
    let pieces = [
        "a", "=", "export ", "$", "{", "}", "(", ")", "\"", "'", "\\", "\n", "<", "`", "é", " ", "#", "+", "<<", "\r",
        ";", "|",
    ];
    let (mut random, sources) = (fastrand::Rng::with_seed(1), Sources::default());
    for _ in 0..2000 {
        let text: String = (0..16).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let file = sources.add("file".to_owned(), text.into());
        for syntax in [Syntax::Script, Syntax::Environment, Syntax::Unit] {
            assert!(read(file, syntax).assignments.iter().all(|set| file.text.get(set.text.span.range()).is_some()));
        }
    }
}
