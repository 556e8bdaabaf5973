//! As much of the syntax of an expression as rewriting it needs.

/// The characters that are not in a string, each with its offset and its depth in brackets.
pub fn outside_strings(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let (mut quote, mut is_escaped, mut depth) = (None, false, 0_usize);
    text.char_indices().filter_map(move |(at, c)| {
        if let Some(open) = quote {
            quote = (is_escaped || c != open).then_some(open);
            is_escaped = !is_escaped && c == '\\';
            return None;
        }
        let before = depth;
        match c {
            '\'' | '"' => quote = Some(c),
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        Some((at, c, before))
    })
}

/// The first offset outside strings and brackets at which the rest of the text fits.
pub fn find_outside(text: &str, fits: impl Fn(&str) -> bool) -> Option<usize> {
    outside_strings(text).find(|&(at, _, depth)| depth == 0 && fits(&text[at..])).map(|(at, ..)| at)
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub fn split_at_word<'t>(text: &'t str, word: &str) -> (&'t str, Option<&'t str>) {
    let stands_alone = |rest: &str| {
        rest.strip_prefix(word).is_some_and(|after| !after.starts_with(is_in_name))
            && !text[..text.len() - rest.len()].ends_with(|c| is_in_name(c) || c == '.')
    };
    find_outside(text, stands_alone).map_or((text, None), |at| (&text[..at], Some(&text[at + word.len()..])))
}

/// The names in an expression, without those of attributes.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let starts = outside_strings(text).filter(|&(at, c, _)| {
        (c.is_ascii_alphabetic() || c == '_') && !text[..at].ends_with(|c| is_in_name(c) || c == '.')
    });
    starts.filter_map(|(at, ..)| text[at..].split(|c| !is_in_name(c)).next())
}

pub fn mentions(text: &str, name: &str) -> bool {
    text.contains(name) && names(text).any(|other| other == name)
}

/// How deep the tree of an expression may be, at most.
pub fn operators(text: &str) -> usize {
    let signs = outside_strings(text).filter(|&(_, c, _)| "|.[(+-*/%~<>".contains(c)).count();
    signs + names(text).filter(|name| matches!(*name, "and" | "or" | "not" | "if" | "is" | "in")).count()
}

/// How many undefined values an expression is ready for.
pub fn guards(text: &str) -> usize {
    let named = names(text).filter(|name| matches!(*name, "default" | "d" | "defined" | "undefined" | "in")).count();
    named + ["defined'", "defined\"", ".get("].iter().map(|sign| text.matches(sign).count()).sum::<usize>()
}

/// Spells in minijinja's terms what only Ansible's Jinja has: collections' names, and `'%d' % n`.
pub fn translated(expression: &str) -> String {
    let mut text = expression.to_owned();
    for collection in ["ansible.builtin.", "ansible.utils.", "ansible.netcommon.", "community.general."] {
        if text.contains(collection) {
            text = text.replace(collection, "");
        }
    }
    // Ansible doubles the backslashes in strings, so that `'\1'` reaches a filter as written.
    if text.contains('\\') {
        let mut characters = text.chars().peekable();
        let mut doubled = String::new();
        while let Some(c) = characters.next() {
            doubled.push(c);
            if c == '\\' {
                doubled.push(characters.next_if(|next| matches!(next, '\\' | '\'' | '"' | 'n' | 't')).unwrap_or('\\'));
            }
        }
        text = doubled;
    }
    let formats: Vec<usize> = outside_strings(&text)
        .filter(|&(at, c, _)| c == '%' && text[..at].trim_end().ends_with(['\'', '"']))
        .map(|(at, ..)| at)
        .collect();
    for at in formats.into_iter().rev() {
        let after = &text[at + 1..];
        let ends = |rest: &str| {
            rest.starts_with([')', ']', '}', ',', '+', '~', '=', '!'])
                || rest.starts_with(" if ")
                || rest.starts_with(" else ")
        };
        let (operand, rest) = after.split_at(find_outside(after, ends).unwrap_or(after.len()));
        text = format!("{}| _percent({operand}){rest}", &text[..at]);
    }
    text
}
