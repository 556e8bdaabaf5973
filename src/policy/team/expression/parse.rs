//! From text to CEL's syntax tree, within bounds.

use cel::{Env, IdedExpr, ParseError};

use super::Mistake;

const LONGEST: usize = 4096;
pub(super) const DEEPEST: u16 = 32;
/// The generated parser takes tens of kilobytes for each level.
const STACK_BYTES: usize = 64 << 20;

pub(super) fn parse(text: &str) -> Result<IdedExpr, Mistake> {
    let whole = |message: String| Mistake { offset: 0, message };
    if text.len() > LONGEST {
        return Err(whole(format!("the expression is longer than {LONGEST} bytes")));
    }
    // This environment has no macros, so `all` and its kin stay plain calls.
    let parse = || {
        let parser = Env::default().parser().enable_optional_syntax(false).max_recursion_depth(DEEPEST);
        parser.parse(text).map_err(|errors| reword(text, &errors.errors))
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, parse);
        let thread = thread.map_err(|error| whole(format!("cannot start the parser: {error}")))?;
        thread.join().unwrap_or_else(|_| Err(whole("this is not valid CEL".to_owned())))
    })
}

pub(super) fn too_deep() -> Mistake {
    Mistake { offset: 0, message: format!("the expression is nested more than {DEEPEST} deep") }
}

/// The parser's own messages list the tokens of its grammar.
fn reword(text: &str, errors: &[ParseError]) -> Mistake {
    let is_about_depth = |error: &ParseError| {
        let cause = error.source.as_ref().map(ToString::to_string).unwrap_or_default();
        format!("{} {cause}", error.msg).to_lowercase().contains("recursion")
    };
    if errors.iter().any(is_about_depth) {
        return too_deep();
    }
    let (line, column) = errors.iter().map(|error| error.pos).find(|&(line, _)| line > 0).unwrap_or((1, 1));
    let before = |count: isize| usize::try_from(count - 1).unwrap_or_default();
    let start: usize = text.split_inclusive('\n').take(before(line)).map(str::len).sum();
    let offset = text[start..].char_indices().nth(before(column)).map_or(text.len(), |(at, _)| start + at);
    let message = match text[offset..].split_whitespace().next() {
        None => "the expression ends too early".to_owned(),
        Some("=") => "`=` is not CEL; did you mean `==`?".to_owned(),
        Some("and") => "`and` is not CEL; did you mean `&&`?".to_owned(),
        Some("or") => "`or` is not CEL; did you mean `||`?".to_owned(),
        Some(word) => format!("this is not valid CEL, from `{}` on", word.chars().take(20).collect::<String>()),
    };
    Mistake { offset, message }
}
