//! The mistakes of one statement, and of the place where it stands.

use super::syntax::{HARDWARE, KEYWORDS, PERMISSIONS, POOL_PERMISSIONS, is, overrun, refused, unknown};
use super::values;
use crate::finding::Defect;
use crate::formats::blocks::{Statement, Word, is_wordy};
use crate::source::{File, placeholder, spelling};

/// The innermost block around a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Block {
    File,
    SharedNetwork,
    Subnet,
    Pool,
    Group,
    Host,
    Class,
    Condition,
}

/// The mistake of a statement that shows without knowing what stands before it.
pub fn check(file: &File, statement: &Statement<'_>, block: Block) -> Option<Defect> {
    let (first, rest) = statement.words.split_first()?;
    if statement.words.iter().any(|word| !word.quoted && placeholder::is_unknown(word.text)) {
        return None;
    }
    if first.text.starts_with("//") || first.text.starts_with("/*") {
        let message = format!("`{}` does not begin a comment in dhcpd.conf", &first.text[..2]);
        return Some(refused("dhcpd/wrong-comment-mark", message, first.span.part(0..2), "Only `#` begins a comment."));
    }
    if let Some(word) = statement.words.iter().find(|word| !word.quoted && !word.text.is_ascii()) {
        return Some(
            refused("dhcpd/non-ascii-word", format!("dhcpd cannot read `{}`", word.text), word.span, "Retype it.")
                .naming_lookalikes(file),
        );
    }
    let Some(entry) = KEYWORDS.get_in_any_case(first.text) else { return unknown_keyword(file, statement) };
    let ends_at = |length: usize| Some(overrun(file, statement.words.get(length - 1)?, statement.words.get(length)?));
    let incomplete = |example: &str| {
        let message = format!("`{}` needs one name", first.text);
        Some(refused("dhcpd/missing-value", message, statement.head(), &format!("Write `{example}`.")))
    };
    match (entry.word, rest) {
        ("authoritative", _) => ends_at(1),
        ("hardware", [kind, _, ..]) if HARDWARE.get_in_any_case(kind.text).is_none() => {
            let message = format!("dhcpd knows no hardware `{}`", kind.text);
            Some(unknown(&HARDWARE, kind.span.holding(kind.text), message, "Write `hardware ethernet MAC;`."))
        }
        ("hardware", _) => ends_at(3),
        ("allow" | "deny" | "ignore", [what, ..]) => {
            let in_pool = block == Block::Pool && entry.word != "ignore";
            permission(first, what, in_pool).or_else(|| ends_at(if in_pool { statement.line_break(file)? } else { 2 }))
        }
        ("host", [] | [_, _, ..]) if !statement.blocks.is_empty() => incomplete("host master0 { ... }"),
        ("class", [name]) if !name.quoted => values::check(file, first, "domains", rest),
        _ => values::check(file, first, entry.takes(), rest),
    }
}

/// A lone word is taken for a variable, and one before a parenthesis for a function.
fn unknown_keyword(file: &File, statement: &Statement<'_>) -> Option<Defect> {
    let first = &statement.words[0];
    let is_expression = match statement.words.get(1) {
        Some(next) => next.text.starts_with(['(', '=', '~', '!']),
        None => statement.blocks.is_empty(),
    };
    if is_expression || first.quoted || first.text.contains(['(', ':', '%']) {
        return None;
    }
    let (message, advice) = (format!("dhcpd knows no `{}`", first.text), "Correct it, or put a `#` before a comment.");
    Some(match statement.is_tidy(file) && !is_wordy(&statement.words[1..]) {
        true => unknown(&KEYWORDS, first.span.holding(first.text), message, advice),
        false => refused(KEYWORDS.code, message, first.span, advice),
    })
}

fn permission(keyword: &Word<'_>, what: &Word<'_>, in_pool: bool) -> Option<Defect> {
    let (list, place) = if in_pool { (&POOL_PERMISSIONS, "in a pool") } else { (&PERMISSIONS, "outside a pool") };
    list.get_in_any_case(what.text).is_none().then(|| {
        let message = format!("dhcpd knows no `{} {}` {place}", keyword.text, what.text);
        let advice = format!("Here it takes {}.", spelling::or_list(list.words()));
        unknown(list, what.span.holding(what.text), message, &advice)
    })
}

/// The mistake of a statement that may not stand in this block, or of a block that lacks its content.
pub fn misplaced(statement: &Statement<'_>, block: Block) -> Option<Defect> {
    let keyword = statement.keyword().to_ascii_lowercase();
    let has = |index, text| statement.word(index).is_some_and(|word| word.eq_ignore_ascii_case(text));
    let holds_declarations = !matches!(block, Block::Host | Block::Class | Block::Condition);
    let home = match keyword.as_str() {
        "option" if block != Block::File && (has(1, "space") || has(2, "code")) => {
            let (message, advice) = ("an option is defined inside a block", "Move the line above the first block.");
            return Some(refused("dhcpd/wrong-block", message, statement.span, advice));
        }
        "host" | "group" | "subnet" | "subnet6" | "shared-network"
            if !holds_declarations && !statement.blocks.is_empty() =>
        {
            let message = format!(
                "a `{keyword}` stands inside a {}",
                if block == Block::Host { "host" } else { "class or an `if`" }
            );
            return Some(refused("dhcpd/wrong-block", message, statement.head(), "Look for a lost `}`."));
        }
        "shared-network" if matches!(block, Block::Subnet | Block::SharedNetwork) => "the file, outside every network",
        "pool" if !matches!(block, Block::Subnet | Block::SharedNetwork) => "a `subnet` or a `shared-network`",
        "pool6" if block != Block::Subnet => "a `subnet6`",
        "range" | "range6" if !matches!(block, Block::Subnet | Block::Pool) => "a `subnet` or a `pool`",
        "hardware" | "fixed-address" | "fixed-address6" if block != Block::Host => "a `host`",
        "pool" if statement.body().iter().all(is_no_range) => {
            return Some(refused(
                "dhcpd/empty-pool",
                "the pool has no `range`",
                statement.head(),
                "Add one, or remove the pool.",
            ));
        }
        _ => return None,
    };
    let message = format!("`{keyword}` must stand directly in {home}");
    Some(refused("dhcpd/wrong-block", message, statement.head(), "Move it there."))
}

/// A misspelt keyword is reported where it stands.
fn is_no_range(statement: &Statement<'_>) -> bool {
    !is(statement, "range")
        && !is(statement, "include")
        && KEYWORDS.get_in_any_case(statement.keyword()).is_some()
        && statement.words.iter().all(|word| word.text != "range")
}
