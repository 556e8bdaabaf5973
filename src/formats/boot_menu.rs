//! The entries of a PXELINUX, GRUB or iPXE menu. The three share few words and disagree on none.

use crate::source::{File, placeholder, words};

const INVISIBLE: [char; 2] = ['\u{200B}', '\u{FEFF}'];
const KERNEL: [&str; 4] = ["kernel", "linux", "linuxefi", "linux16"];
const INITRD: [&str; 6] = ["initrd", "initrdefi", "initrd16", "imgfetch", "module", "imgload"];
const OTHER: &str = "append boot chain chainloader choose default dhcp display echo else exit fi function goto if \
    imgargs imgfree include insmod ipappend iseq isset item label load_video localboot menu \
    menuentry ontimeout prompt sanboot say search serial set submenu sysappend terminal_input \
    terminal_output text timeout ui }";

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Loader {
    Pxelinux,
    Grub,
    Ipxe,
}

/// Whose menu it is, if its words show that.
pub fn loader(text: &str) -> Option<Loader> {
    let has = |keywords: &[&str]| text.lines().filter_map(|line| line_words(line).next()).any(|it| is_in(keywords, it));
    if has(&["menuentry", "linuxefi", "linux16", "insmod"]) {
        Some(Loader::Grub)
    } else if has(&["label", "append"]) {
        Some(Loader::Pxelinux)
    } else {
        (text.trim_start().starts_with("#!ipxe") || (has(&["kernel"]) && has(&["boot"]))).then_some(Loader::Ipxe)
    }
}

/// Whether a line of a menu loads a file beside the kernel.
pub fn is_initrd_line(line: &str) -> bool {
    line_words(line).any(|word| is_in(&INITRD, word))
}

/// Every text is a slice of the file.
#[derive(Debug, Default)]
pub struct Entry<'a> {
    pub title: Option<&'a str>,
    pub is_default: bool,
    pub kernel: Option<&'a str>,
    pub initrds: Vec<&'a str>,
    /// The name under which iPXE offers each of them to the kernel.
    pub initrd_names: Vec<&'a str>,
    pub arguments: Vec<&'a str>,
    /// A line of arguments that the boot loader does not join to the one before it.
    pub stray_line: Option<&'a str>,
    /// The first of its keywords for a kernel, an image or arguments that holds a pasted character.
    pub pasted: Option<&'a str>,
    /// A template's line lies within it, so it may have other arguments.
    pub is_partial: bool,
    /// Nothing outside its own lines loads a file for it, as a jump or a function could.
    pub is_self_contained: bool,
}

/// Whether a trimmed line could be one of a menu.
pub fn is_menu_line(line: &str) -> bool {
    let word = line.split_ascii_whitespace().next().unwrap_or_default().trim_matches(INVISIBLE);
    line.starts_with([':', '{'])
        || placeholder::opens_with_hole(line)
        || is_argument(word)
        || KERNEL.into_iter().chain(INITRD).chain(OTHER.split(' ')).any(|known| known.eq_ignore_ascii_case(word))
}

pub fn is_kernel_line(line: &str) -> bool {
    line.split_ascii_whitespace().next().is_some_and(|word| is_in(&KERNEL, word.trim_matches(INVISIBLE)))
}

fn is_in(set: &[&str], word: &str) -> bool {
    set.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn is_argument(word: &str) -> bool {
    ["coreos.", "ignition.", "rd.", "ip=", "nameserver=", "initrd=", "console=", "bond=", "vlan="]
        .iter()
        .any(|start| word.starts_with(start))
}

/// Without a comment, or a backslash at the end. `###name` is a placeholder.
pub fn line_words(line: &str) -> impl Iterator<Item = &str> {
    let line = line.trim_ascii_start().trim_end();
    let is_comment = move |word: &&str| word.starts_with('#') && (!word.starts_with("###") || line.starts_with('#'));
    words::split(line.strip_suffix('\\').unwrap_or(line)).take_while(move |word| !is_comment(word))
}

/// The words of each command. GRUB and iPXE join a line that ends in a backslash; PXELINUX's `append` does not.
fn commands(text: &str) -> impl Iterator<Item = Vec<&str>> {
    let mut lines = text.lines();
    let joins = |first: &str| !first.eq_ignore_ascii_case("append") && !is_argument(first);
    std::iter::from_fn(move || {
        let mut command: Vec<&str> = Vec::new();
        for line in lines.by_ref() {
            command.extend(line_words(line));
            if command.first().is_some_and(|first| !line.trim_end().ends_with('\\') || !joins(first)) {
                break;
            }
        }
        (!command.is_empty()).then_some(command)
    })
}

pub fn parse(file: &File) -> Vec<Entry<'_>> {
    let mut entries = vec![Entry::default()];
    let (mut default, mut in_help) = (None, false);
    let joined = |words: &[&str]| Some(file.slice(file.span_of(words.first()?).to(file.span_of(words.last()?))));
    for mut command in commands(&file.text) {
        // The rest is read as its author saw it, so that the entry is not lost.
        let pasted = command.first().copied().filter(|word| words::lookalike(word).is_some());
        if pasted.is_some() {
            let parts = command.iter().flat_map(|word| word.split(words::is_pasted_space));
            command = parts.map(|word| word.trim_matches(INVISIBLE)).filter(|word| !word.is_empty()).collect();
        }
        if command.is_empty() {
            continue;
        }
        let (first, rest) = (command[0], &command[1..]);
        let is = |keyword: &str| first.eq_ignore_ascii_case(keyword);
        if in_help || is("text") {
            in_help = !is("endtext");
            continue;
        }
        let title = match first.strip_prefix(':') {
            _ if is("label") => joined(rest),
            _ if is("menuentry") => joined(rest).map(quoted_title),
            label => label,
        };
        if title.is_some() || (is_in(&KERNEL, first) && entries.last().is_some_and(|entry| entry.kernel.is_some())) {
            entries.push(Entry { title, is_self_contained: is("label") || is("menuentry"), ..Entry::default() });
        }
        let Some(entry) = entries.last_mut() else { break };
        let branches = is("if") || is("include") || command.iter().any(|word| word.contains(';'));
        entry.is_self_contained &= is_menu_line(first) && !branches;
        if is_in(&KERNEL, first) || is_in(&INITRD, first) || is("append") || is("imgargs") {
            entry.pasted = entry.pasted.or(pasted);
        }
        if is_in(&KERNEL, first) {
            let mut operands = operands(rest);
            entry.kernel = operands.next();
            entry.arguments.extend(operands);
        } else if is_in(&INITRD, first) {
            entry.initrds.extend(operands(rest).flat_map(|list| list.split(',')).filter(|name| !name.is_empty()));
            entry.initrd_names.extend(image_name(rest));
        } else if is("append") {
            entry.is_partial |= !entry.arguments.is_empty();
            entry.arguments.extend(rest);
        } else if is("imgargs") {
            entry.arguments.extend(rest.iter().skip(1));
        } else if is("default") {
            default = joined(rest);
        } else if is("menu") {
            entry.is_default |= rest.first().is_some_and(|word| word.eq_ignore_ascii_case("default"));
        } else if is_argument(first) {
            entry.stray_line = entry.stray_line.or(joined(&command));
            entry.arguments.extend(&command);
        } else if placeholder::is_marked(first) {
            entry.is_partial = true;
        }
    }
    // Arguments before the first label serve every label that has none.
    let shared = if entries[0].kernel.is_none() { std::mem::take(&mut entries[0].arguments) } else { Vec::new() };
    entries.retain(|entry| entry.kernel.is_some());
    for entry in &mut entries {
        entry.is_default |= default.is_some() && entry.title == default;
        if entry.arguments.is_empty() {
            entry.arguments.clone_from(&shared);
        }
    }
    entries
}

/// The words of an iPXE or GRUB command, without its options and what follows `||` or `&&`.
fn operands<'a>(words: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let mut is_value = false;
    words.iter().copied().take_while(|word| !matches!(*word, "||" | "&&" | "}")).filter(move |word| {
        let skipped = is_value || word.starts_with('-');
        is_value = matches!(*word, "--name" | "-n" | "--timeout" | "-t");
        !skipped
    })
}

fn image_name<'a>(words: &[&'a str]) -> Option<&'a str> {
    let given = words.windows(2).find(|pair| matches!(pair[0], "--name" | "-n")).map(|pair| pair[1]);
    let given = given.or_else(|| words.iter().find_map(|word| word.strip_prefix("--name=")));
    given.or_else(|| operands(words).next()?.split('?').next()?.rsplit('/').next())
}

fn quoted_title(text: &str) -> &str {
    let end = text.chars().next().filter(|quote| matches!(quote, '"' | '\''));
    let inside = if end.is_some() { &text[1..] } else { text };
    inside.split(end.unwrap_or(' ')).next().unwrap_or(inside)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    fn with_entries(text: &str, look: impl FnOnce(&[Entry<'_>])) {
        look(&parse(Sources::default().add("menu".into(), text.into())));
    }

    #[test]
    fn pxelinux_has_a_default_help_texts_and_shared_arguments() {
        let menu = "default b\r\nappend quiet\r\nlabel a\r\n kernel k\r\n text help\r\n kernel of the day\r\n endtext\r\n\
                    LABEL b\r\n KERNEL k2\r\n INITRD i,r\r\n APPEND ip=dhcp\r\nlabel disk\r\n localboot 0";
        with_entries(menu, |entries| {
            assert_eq!(entries.len(), 2);
            assert_eq!(entries[0].arguments, ["quiet"]);
            assert!(entries[1].is_default);
            assert_eq!(entries[1].initrds, ["i", "r"]);
        });
    }

    #[test]
    fn grub_and_ipxe_join_lines_and_pxelinux_does_not() {
        with_entries(
            "menuentry 'Node one' --class os {\n linuxefi k a=1 \\\n  ip=dhcp\n initrdefi i r\n}",
            |entries| {
                assert_eq!((entries[0].title, entries[0].stray_line), (Some("Node one"), None));
                assert_eq!(entries[0].arguments, ["a=1", "ip=dhcp"]);
            },
        );
        with_entries("#!ipxe\n:one\nkernel k a=1 || goto x\ninitrd --name main i\nboot", |entries| {
            assert_eq!((&entries[0].arguments[..], &entries[0].initrds[..]), (&["a=1"][..], &["i"][..]));
        });
        with_entries("label a\nkernel k\nappend a=1 \\\n ip=dhcp", |entries| {
            assert_eq!(entries[0].stray_line, Some("ip=dhcp"));
        });
    }
}
