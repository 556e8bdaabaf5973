//! One word of a command: its quotes and its expansions.

use brush_parser::ParserOptions;
use brush_parser::word::{Parameter, ParameterExpr, ParameterTestType, WordPiece, WordPieceWithSource};

use super::variables::is_name;

/// Expansions in one word that may hold others. brush's time is exponential in their depth.
const MOST_NESTING: usize = 4;

pub(super) enum Part {
    Text(String),
    /// `$name` or `${name}`; with a default, `${name:-default}` or `${name:=default}`.
    Variable {
        name: String,
        has_default: bool,
    },
    /// A command's output, arithmetic, an argument, or a variable that is transformed.
    Unknown,
}

pub(super) fn parts(written: &str) -> Vec<Part> {
    let word = written.replace("\\\r\n", "").replace("\\\n", "");
    if !word.contains(['$', '`', '\\', '"', '\'']) {
        return vec![Part::Text(word)];
    }
    let may_nest = |rest: &&str| !rest.trim_start_matches(|c| !"}$`\\\"'".contains(c)).starts_with('}');
    if word.contains('$')
        && word.matches('(').count() + word.split("${").skip(1).filter(may_nest).count() > MOST_NESTING
    {
        let name = word.split_inclusive('=').next().filter(|name| is_assignment(name)).unwrap_or_default();
        return vec![Part::Text(name.to_owned()), Part::Unknown];
    }
    let options = ParserOptions { tilde_expansion_at_word_start: false, ..ParserOptions::default() };
    // Without its bracket a subscript is not parsed, which would be the slowest of all. It stays unknown.
    let pieces = brush_parser::word::parse(&word.replace('[', "%"), &options);
    pieces.map_or(vec![Part::Unknown], |pieces| convert(&word, pieces))
}

fn convert(word: &str, pieces: Vec<WordPieceWithSource>) -> Vec<Part> {
    use ParameterExpr::{AssignDefaultValues, UseDefaultValues};
    use ParameterTestType::UnsetOrNull;
    let part = |WordPieceWithSource { piece, start_index: start, end_index: end }| match piece {
        WordPiece::DoubleQuotedSequence(inner) => convert(word, inner),
        WordPiece::Text(_) => vec![Part::Text(word[start..end].to_owned())],
        WordPiece::SingleQuotedText(_) => vec![Part::Text(word[start + 1..end - 1].to_owned())],
        WordPiece::EscapeSequence(_) => vec![Part::Text(word[start + 1..end].to_owned())],
        WordPiece::ParameterExpansion(ParameterExpr::Parameter {
            parameter: Parameter::Named(name),
            indirect: false,
        }) => {
            vec![Part::Variable { name, has_default: false }]
        }
        WordPiece::ParameterExpansion(
            UseDefaultValues { parameter: Parameter::Named(name), indirect: false, test_type: UnsetOrNull, .. }
            | AssignDefaultValues { parameter: Parameter::Named(name), indirect: false, test_type: UnsetOrNull, .. },
        ) => vec![Part::Variable { name, has_default: true }],
        _ => vec![Part::Unknown],
    };
    pieces.into_iter().flat_map(part).collect()
}

pub(super) fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| is_name(name.trim_end_matches('+')))
}

/// What lies between the quotes, if the word begins and ends with one.
pub(super) fn unquoted(word: &str) -> &str {
    ['"', '\''].iter().find_map(|&quote| word.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(word)
}

/// The last part of a word that is a path.
pub fn file_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word).trim_matches(['"', '\''])
}
