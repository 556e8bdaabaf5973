use super::*;
use crate::source::Sources;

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
    ] {
        assert_eq!(shown(Syntax::Script, text), wanted, "{text}");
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
    let pieces = ["a", "=", "export ", "$", "{", "}", "(", ")", "\"", "'", "\\", "\n", "<", "`", "é", " ", "#", "+"];
    let (mut random, sources) = (fastrand::Rng::with_seed(1), Sources::default());
    for _ in 0..2000 {
        let text: String = (0..16).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let file = sources.add("file".to_owned(), text.into());
        for syntax in [Syntax::Script, Syntax::Environment, Syntax::Unit] {
            assert!(read(file, syntax).assignments.iter().all(|set| file.text.get(set.text.span.range()).is_some()));
        }
    }
}
