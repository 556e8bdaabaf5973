use super::*;
use crate::source::Sources;

const NAMED: Syntax = Syntax {
    program: "named",
    c_comments: true,
    semicolon_after_block: true,
    shell_words: false,
    punctuation: b"!",
    knows: |_| true,
    braces: |_| Braces::Statements,
};
const NGINX: Syntax = Syntax {
    program: "nginx",
    c_comments: false,
    semicolon_after_block: false,
    shell_words: true,
    punctuation: b"",
    knows: |_| true,
    braces: |_| Braces::Statements,
};

#[test]
fn text_between_braces_is_passed_over() {
    let sources = Sources::default();
    let file = sources.add("a".to_owned(), "a { b \\} { c } \"}\" }; d;".into());
    let parsed = parse(file, &Syntax { braces: |_| Braces::Text, ..NAMED });
    assert!(parsed.defect.is_none());
    assert_eq!(parsed.statements.iter().map(Statement::keyword).collect::<Vec<_>>(), ["a", "d"]);
}

fn outline(statements: &[Statement]) -> String {
    let one = |statement: &Statement| {
        let words: Vec<_> = statement.words.iter().map(|word| word.text).collect();
        let blocks: String = statement.blocks.iter().map(|block| format!("[{}]", outline(&block.statements))).collect();
        format!("{}{blocks}{}", words.join("|"), if statement.is_stand_in { "?" } else { "" })
    };
    statements.iter().map(one).collect::<Vec<_>>().join(" ")
}

fn read(text: &str, syntax: &Syntax) -> (String, String) {
    let sources = Sources::default();
    let parsed = parse(sources.add("a".into(), text.into()), syntax);
    (outline(&parsed.statements), parsed.defect.map(|defect| defect.message).unwrap_or_default())
}

#[test]
fn each_language_has_its_own_words_and_comments() {
    let named = "a \"b c\" { !d; {{ e; };}; } keys { f; }; // x\n/* y; */ g#z\n;";
    assert_eq!(read(named, &NAMED), ("a|b c|keys[!|d [[e]]][f] g".into(), String::new()));
    let nginx = "a 'b;' { p http://x#y ${v}z; } # c\nd;";
    assert_eq!(read(nginx, &NGINX), ("a|b;[p|http://x#y|${v}z] d".into(), String::new()));
}

#[test]
fn placeholders_stay_whole_and_may_stand_for_statements() {
    let text = "a {{ b | c }}:80 <my host>;\n‹loop›\nd { {{ list }} }";
    assert_eq!(read(text, &NGINX), ("a|{{ b | c }}:80|<my host> ‹loop›? d[{{ list }}?]".into(), String::new()));
}

#[test]
fn reading_goes_on_after_a_fault() {
    for (text, expected, message) in [
        ("a { b }; c;", "a[b] c", "a `;` is missing after `b`"),
        ("a { b; }\nc;", "a[b] c", "a `;` is missing after `}`"),
        ("a { b;", "a[b]", "this `{` is never closed"),
        ("a; }; b;", "a b", "this `}` closes no block"),
        ("a \"b;\nc \"d\";", "a|b c|d", "this quote is never closed"),
        ("a; /* b", "a", "this comment is never closed"),
    ] {
        assert_eq!(read(text, &NAMED), (expected.into(), message.into()), "{text}");
    }
}

#[test]
fn nesting_is_limited() {
    assert!(read(&"a { ".repeat(100_000), &NGINX).1.contains("nested blocks"));
}

proptest::proptest! {
    #[test]
    fn any_text_gives_spans_within_it(text in "[a{};\"'#/*\\\\<>$é‹ \n]{0,40}") {
        for syntax in [NAMED, NGINX] {
            let sources = Sources::default();
            let parsed = parse(sources.add("a".into(), text.clone().into()), &syntax);
            proptest::prop_assert!(parsed.statements.iter().all(|statement| text.get(statement.span.range()).is_some()));
        }
    }
}
