//! How deep the blocks of a script lie, which must be known before brush's grammar sees them.

use brush_parser::Token;

/// Blocks within blocks. A script with more is read as a broken one is, command by command.
pub const MOST_DEPTH: usize = 32;
/// The same for `case` and parentheses, each of which may double the grammar's time.
const MOST_DOUBLING: usize = 4;

pub const SEPARATORS: [&str; 12] = ["\n", ";", "&", "&&", "||", "|", "|&", "(", ")", ";;", ";&", ";;&"];
/// Words after which another command may begin. `foreach`, `end` and `endif` are csh's.
const KEYWORDS: &str =
    "if then elif else fi endif for foreach while until do done end case esac { } [[ ! time coproc function";

pub fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == word)
}

/// The blocks, as far as the keywords show them. A block that may be open counts as open.
pub struct Nesting {
    /// For each token.
    pub is_in_block: Vec<bool>,
    pub suits_grammar: bool,
}

impl Nesting {
    pub fn of(tokens: &[Token]) -> Self {
        let mut nesting = Self { is_in_block: Vec::with_capacity(tokens.len()), suits_grammar: true };
        let (mut awaited, mut may_close) = (Vec::new(), true);
        for (at, token) in tokens.iter().enumerate() {
            let earlier = |by: usize| at.checked_sub(by).map_or("\n", |at| tokens[at].to_str());
            let may_open = SEPARATORS.contains(&earlier(1))
                || [earlier(1), earlier(2)].iter().any(|word| matches!(*word, "function" | "coproc" | "time"))
                || is_keyword(earlier(1));
            let is_pattern = awaited.last() == Some(&"esac")
                && tokens.get(at + 1).is_some_and(|next| matches!(next.to_str(), ")" | "|"));
            let (text, depth) = (token.to_str(), awaited.len());
            match (text, awaited.last().copied()) {
                ("(", _) => awaited.push(")"),
                ("{", _) => awaited.push("}"),
                ("if", _) if may_open => awaited.push("fi"),
                ("case", _) if may_open => awaited.push("esac"),
                ("[[", _) if may_open => awaited.push("]]"),
                ("for" | "foreach" | "while" | "until", _) if may_open => awaited.push("done"),
                ("endif", Some("fi")) | ("end", Some("done")) if may_close => {
                    nesting.suits_grammar = false;
                    awaited.pop();
                }
                (_, Some(end)) if end == text && (matches!(end, ")" | "]]") || may_close && !is_pattern) => {
                    _ = awaited.pop()
                }
                _ => {}
            }
            may_close = text != ")" && (SEPARATORS.contains(&text) || awaited.len() < depth);
            nesting.suits_grammar = nesting.suits_grammar
                && awaited.len() <= MOST_DEPTH
                && awaited.iter().filter(|end| matches!(**end, ")" | "esac")).count() <= MOST_DOUBLING;
            nesting.is_in_block.push(!awaited.is_empty());
        }
        nesting
    }
}
