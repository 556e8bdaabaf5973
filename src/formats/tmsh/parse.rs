//! Statements, with their words and blocks.

use super::lines::{Opening, Verb, after_debris, prompt};
use super::settings::Item;
use crate::finding::Defect;
use crate::source::{File, Span, limits};

/// A large device has some millions.
const MOST_WORDS: usize = 4 * limits::TOKENS;

#[derive(Debug)]
pub struct Statement<'a> {
    pub verb: Verb,
    /// `pool`, or `monitor` in `ltm monitor https`.
    pub kind: &'a str,
    /// `https` in `ltm monitor https`; empty if the kind has none.
    pub subtype: &'a str,
    pub name: &'a str,
    /// From the module to the name.
    pub span: Span,
    /// The folder to which its names are relative, if a prompt or a `cd` shows it.
    pub folder: Option<&'a str>,
    pub items: Vec<Item<'a>>,
    /// The whole text of an iRule.
    pub script: &'a str,
}

const KINDS: [&str; 9] = [
    "virtual",
    "virtual-address",
    "pool",
    "node",
    "snat",
    "rule",
    "traffic-matching-criteria",
    "address-list",
    "port-list",
];
const KINDS_WITH_SUBTYPES: [&str; 2] = ["monitor", "profile"];

/// The statements that have to do with balancing. All else is passed over.
pub fn parse(file: &File) -> Result<Vec<Statement<'_>>, Box<Defect>> {
    // A saved configuration holds commands only within its scripts.
    let takes_commands = !file.text.starts_with("#TMSH-VERSION");
    let mut parser = Parser { file, rest: &file.text, margin: None, takes_commands, words: 0, head: file.first_line() };
    let (mut statements, mut folder) = (Vec::new(), None);
    while !parser.rest.is_empty() {
        let line = parser.line();
        let shown = prompt(line);
        let change = line.strip_prefix("cd ").map(str::trim).filter(|path| takes_commands && path.starts_with('/'));
        folder = shown.and_then(|(folder, _)| folder).or(change).or(folder);
        if let Some(opening) = parser.opening() {
            parser.margin = parser.margin.or((opening.verb == Verb::Show).then_some(opening.indent));
            statements.extend(parser.statement(&opening, folder)?);
        } else {
            parser.next_line();
        }
    }
    Ok(statements)
}

struct Parser<'a> {
    file: &'a File,
    rest: &'a str,
    /// The indentation of the first object, for a file that was pasted with some.
    margin: Option<usize>,
    takes_commands: bool,
    words: usize,
    /// That of the statement which is being read.
    head: Span,
}

impl<'a> Parser<'a> {
    fn line(&self) -> &'a str {
        self.rest.split('\n').next().unwrap_or_default()
    }

    fn next_line(&mut self) {
        self.rest = &self.rest[self.rest.len().min(self.line().len() + 1)..];
    }

    /// What the next line opens.
    fn opening(&self) -> Option<Opening<'a>> {
        Opening::of(self.line()).filter(|opening| match opening.verb {
            Verb::Show => self.margin.is_none_or(|margin| opening.indent <= margin),
            _ => self.takes_commands,
        })
    }

    fn statement(
        &mut self,
        opening: &Opening<'a>,
        folder: Option<&'a str>,
    ) -> Result<Option<Statement<'a>>, Box<Defect>> {
        let start = self.file.span_of(opening.rest).start();
        self.head = self.file.span_of(opening.rest.split('{').next().unwrap_or_default().trim_end());
        self.rest = &self.file.text[start..];
        let (module, kind) = (self.word(), self.word());
        let has_subtype = KINDS_WITH_SUBTYPES.contains(&kind);
        if !(module == "ltm" || kind.ends_with("-list")) || !(has_subtype || KINDS.contains(&kind)) {
            return self.pass_over(opening.verb).map(|_| None);
        }
        let subtype = if has_subtype { self.word() } else { "" };
        let name = self.word();
        self.head = self.file.span(start..self.file.text.len() - self.rest.len());
        let (verb, span) = (opening.verb, self.head);
        let (items, script) = if kind == "rule" { (Vec::new(), self.pass_over(verb)?) } else { (self.body(verb)?, "") };
        Ok(Some(Statement { verb, kind, subtype, name, span, folder, items, script }))
    }

    /// Gives the text up to the next statement.
    fn pass_over(&mut self, verb: Verb) -> Result<&'a str, Box<Defect>> {
        let from = self.rest;
        self.next_line();
        while verb == Verb::Show && !self.rest.is_empty() && self.opening().is_none() && prompt(self.line()).is_none() {
            self.next_line();
        }
        let text = &from[..from.len() - self.rest.len()];
        let is_open = || text.matches('{').count() > text.matches('}').count() && !text.trim_end().ends_with("\n}");
        if verb == Verb::Show && self.rest.is_empty() && is_open() { Err(self.cut_off()) } else { Ok(text) }
    }

    /// A command may have its settings in braces, or on the rest of its line.
    fn body(&mut self, verb: Verb) -> Result<Vec<Item<'a>>, Box<Defect>> {
        self.skip_blanks();
        match self.rest.strip_prefix('{') {
            Some(rest) => {
                self.rest = rest;
                let items = self.items(1)?;
                self.next_line();
                Ok(items)
            }
            None if verb == Verb::Show => Ok(Vec::new()),
            None => self.items(0),
        }
    }

    /// Up to the closing brace, or at depth 0 up to the end of the line.
    fn items(&mut self, depth: usize) -> Result<Vec<Item<'a>>, Box<Defect>> {
        if depth > limits::NESTING {
            return Err(Defect::over_limit("nested blocks", limits::NESTING, self.head).into());
        }
        let (mut items, mut begins_line) = (Vec::<Item<'a>>::new(), false);
        loop {
            self.skip_blanks();
            match self.rest.as_bytes().first() {
                None | Some(b'\n' | b';' | b'#') if depth == 0 => {
                    self.next_line();
                    return Ok(items);
                }
                None => return Err(self.cut_off()),
                Some(b'\n' | b'#') => {
                    self.next_line();
                    if self.opening().is_some() || prompt(self.line()).is_some() {
                        return Err(self.cut_off());
                    }
                    begins_line = true;
                }
                Some(b'}') => {
                    self.rest = &self.rest[1..];
                    return Ok(items);
                }
                Some(b'{') if !self.rest.starts_with("{{") => {
                    self.rest = &self.rest[1..];
                    let block = self.items(depth + 1)?;
                    if let Some(owner) = items.last_mut() {
                        owner.block = Some(block);
                    }
                }
                Some(_) => {
                    let word = self.word();
                    let span = self.file.span_of(word);
                    self.words += 1;
                    if self.words > MOST_WORDS {
                        return Err(Defect::over_limit("words in one file", MOST_WORDS, span).into());
                    }
                    let is_secret = |key: &Item<'_>| matches!(key.word, "password" | "passphrase" | "secret");
                    if items.last().is_some_and(is_secret) && word != "none" {
                        self.file.mark_secret(span);
                    }
                    items.push(Item { word, span, begins_line: std::mem::take(&mut begins_line), block: None });
                }
            }
        }
    }

    fn skip_blanks(&mut self) {
        self.rest = after_debris(self.rest);
        while let Some(rest) = self.rest.strip_prefix("\\\n").or(self.rest.strip_prefix("\\\r\n")) {
            self.rest = after_debris(rest);
        }
    }

    /// Without its quotes. It is empty before a brace or the end of the line.
    fn word(&mut self) -> &'a str {
        self.skip_blanks();
        let bytes = self.rest.as_bytes();
        let quote = bytes.first().copied().filter(|byte| matches!(byte, b'"' | b'\''));
        let start = usize::from(quote.is_some());
        // The braces of `${name}` and `{{ name }}` belong to the word.
        let (mut end, mut open) = (start, 0_usize);
        while let Some(&byte) = bytes.get(end).filter(|&&byte| byte != b'\n' && Some(byte) != quote) {
            match byte {
                b'\\' if quote.is_some() && matches!(bytes.get(end + 1), Some(b'"' | b'\\')) => end += 1,
                _ if quote.is_some() => {}
                b'{' if open > 0 || bytes[..end].ends_with(b"$") || bytes[end..].starts_with(b"{{") => open += 1,
                b'}' if open > 0 => open -= 1,
                b'{' | b'}' | ..=b' ' if open == 0 => break,
                _ => {}
            }
            end += 1;
        }
        let word = &self.rest[start..end];
        self.rest = &self.rest[end + usize::from(quote.is_some() && bytes.get(end).copied() == quote)..];
        word
    }

    fn cut_off(&self) -> Box<Defect> {
        let message = format!("the export is cut off within `{}`", self.file.slice(self.head));
        let defect = Defect::of("bigip/cut-off", message, self.head, "this is never closed");
        defect.help("Nothing in the file was checked. Add the missing `}`, or ask for the whole export again.").into()
    }
}
