//! What can be told of a tag without parsing it.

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
