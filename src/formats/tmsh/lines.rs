//! Which lines open a statement. iRules hold Tcl, whose braces cannot be followed, so statements are found by their lines.

const MODULES: [&str; 13] =
    ["ltm", "net", "sys", "analytics", "apm", "asm", "auth", "cli", "cm", "gtm", "ilx", "pem", "security"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    /// It has none: it shows an object as it is.
    Show,
    Create,
    Modify,
    Delete,
}

pub struct Opening<'a> {
    pub verb: Verb,
    /// From the module on, as in `ltm pool a {`.
    pub rest: &'a str,
    pub indent: usize,
}

impl<'a> Opening<'a> {
    pub fn of(line: &'a str) -> Option<Self> {
        let text = after_debris(line);
        let indent = Some(line.len() - text.len()).filter(|&length| line[..length].trim().is_empty()).unwrap_or(0);
        let text = prompt(text).map_or(text, |(_, command)| command);
        // The prompt of the device's other shell is `[root@lb1:Active:Standalone] config #`.
        let text = text.strip_prefix('[').and_then(|rest| rest.split_once(" # ")).map_or(text, |(_, command)| command);
        let command = text.strip_prefix("tmsh ").unwrap_or(text).trim_start();
        let (verb, rest) = match command.split_once(' ')? {
            ("create", rest) => (Verb::Create, rest),
            ("modify", rest) => (Verb::Modify, rest),
            ("delete", rest) => (Verb::Delete, rest),
            _ => (Verb::Show, text),
        };
        let rest = rest.trim_start().trim_start_matches('/');
        let is_statement = MODULES.contains(&rest.split_once(' ')?.0) && (verb != Verb::Show || rest.contains('{'));
        is_statement.then_some(Self { verb, rest, indent })
    }
}

/// The current folder and the command of `admin@(lb1)(Active)(/Common)(tmos)# list ltm`.
pub(super) fn prompt(line: &str) -> Option<(Option<&str>, &str)> {
    let (before, after) = line.split_once("(tmos")?;
    let folder = before.strip_suffix(')').and_then(|before| before.rsplit_once('(')).map(|(_, folder)| folder);
    Some((folder.filter(|folder| folder.starts_with('/')), after.split_once(")#")?.1.trim_start()))
}

/// Passes over blanks, and over what a pager and a terminal leave in a saved session.
pub(super) fn after_debris(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|c: char| c != '\n' && c != '\x1b' && (c.is_whitespace() || c.is_control()));
        let after =
            |start: &str, is_inside: fn(char) -> bool| Some(text.strip_prefix(start)?.trim_start_matches(is_inside));
        let escape = ["\x1b[", "^[["].iter().find_map(|start| after(start, |c| c.is_ascii_digit() || ";?".contains(c)));
        let rest = escape
            .and_then(|rest| rest.strip_prefix(|c: char| c.is_ascii_alphabetic()))
            .or_else(|| after("---(less", |c| c.is_ascii_digit() || " %".contains(c))?.strip_prefix(")---"))
            .or_else(|| ["(END)", "--More--", "\x1b"].iter().find_map(|mark| text.strip_prefix(mark)));
        match rest {
            Some(rest) => text = rest,
            None => return text,
        }
    }
}
