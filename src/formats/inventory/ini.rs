//! INI inventories.

use std::ops::Range;

use super::literal::literal_or_text;
use super::{Assignment, DISCARDED, Parsed, Section};
use crate::finding::{Defect, Effect};
use crate::source::{Encoding, File, Span, limits, placeholder, words};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Hosts,
    Children,
    Variables,
    /// After a header that could not be read.
    Lost,
}

pub(super) fn parse(file: &File) -> Parsed {
    let mut reader = Reader { file, parsed: Parsed::default(), part: Part::Hosts };
    reader.parsed.defects.extend(encoding_defect(file));
    reader.parsed.sections.push(Section::new(file.first_line().holding("ungrouped".to_owned()), true));
    let (mut follows_refusal, mut entries) = (false, 0);
    for line in file.text.split(['\n', '\r']).map(str::trim) {
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        entries += 1 + line.matches(['=', ',']).count();
        if entries > limits::INVENTORY_ENTRIES {
            let what = "lines, variables and list items in one inventory";
            reader.parsed.defects.push(Defect::over_limit(what, limits::INVENTORY_ENTRIES, file.span_of(line)));
            reader.parsed.unknown_lines.push(file.span_of(line));
            break;
        }
        let refusal = reader.line(line).err();
        let is_refused = refusal.is_some();
        match refusal {
            Some(_) if is_left_for_later(line) || (reader.part == Part::Hosts && has_words_left_for_later(line)) => {
                reader.parsed.unknown_lines.push(file.span_of(line))
            }
            // The lines of one value that was broken over several are one fault.
            Some(_) if follows_refusal && reader.part == Part::Variables => {}
            Some(defect) => reader.parsed.defects.push(defect.naming_lookalikes(file)),
            None => {}
        }
        follows_refusal = is_refused;
        if reader.parsed.defects.len() >= limits::DEFECTS_PER_FILE {
            break;
        }
    }
    reader.parsed
}

/// Ansible keeps a byte order mark as text, which is fatal only before a header.
fn encoding_defect(file: &File) -> Option<Defect> {
    let mut defect = Defect::of_encoding(file, "Ansible", Effect::Refused)?;
    if file.encoding == Encoding::Utf8WithMark && !file.text.starts_with('[') {
        let is_glued = file.text.starts_with(char::is_alphanumeric);
        let read_as = if is_glued { "part of the first host's name" } else { "the name of a host" };
        defect.effect = Effect::Suspect;
        defect.message = format!("the file begins with a byte order mark (BOM), which Ansible takes for {read_as}");
    }
    Some(defect)
}

/// Whether each word of a host line that is no `key=value` is a whole `{{NAME}}`, to be replaced by one.
fn has_words_left_for_later(line: &str) -> bool {
    let words = shell_words(line).unwrap_or_default();
    let mut strays = words.iter().skip(1).map(|(word, _)| word).filter(|word| !word.contains('=')).peekable();
    strays.peek().is_some() && strays.all(|word| word.starts_with("{{") && word.ends_with("}}"))
}

/// Whether a stand-in is why the line cannot be read. `{{ }}` in a value is Ansible's own.
fn is_left_for_later(line: &str) -> bool {
    let is_enclosed = |(at, _)| placeholder::enclosed_at(line, at).is_some();
    placeholder::is_unrendered(line)
        || line.split('=').next().is_some_and(placeholder::is_marked)
        || line.match_indices(['<', '$']).any(is_enclosed)
        || line.contains("{%")
}

struct Reader<'a> {
    file: &'a File,
    parsed: Parsed,
    part: Part,
}

impl Reader<'_> {
    fn line(&mut self, line: &str) -> Result<(), Defect> {
        let span = self.file.span_of(line);
        let name = line.split(['=', '#']).next().unwrap_or(line);
        if !name.contains(char::is_whitespace) && words::lookalike(name).is_some() {
            let defect = Defect::of(
                "ansible/pasted-character",
                "this name is not read as it looks",
                self.file.span_of(name),
                "here",
            );
            self.parsed.defects.push(defect.naming_lookalikes(self.file));
            self.parsed.unknown_lines.push(span);
        }
        if line.starts_with('[') && self.header(line)? {
            return Ok(());
        }
        if placeholder::hole(line).is_some() || (line.starts_with("%{") && placeholder::has_tags(line)) {
            self.parsed.unknown_lines.push(span);
            return Ok(());
        }
        match self.part {
            Part::Hosts => self.host(line, span),
            Part::Children => self.child(line, span),
            Part::Variables => self.variable(line, span),
            Part::Lost => Ok(()),
        }
    }

    fn section(&mut self) -> &mut Section {
        self.parsed.sections.last_mut().expect("the first section is opened before any line is read")
    }

    /// False for a host line that opens with a bracket, as `[1:2]a` and `[::1]:22` do.
    fn header(&mut self, line: &str) -> Result<bool, Defect> {
        let (inside, after) = line[1..].split_once(']').unwrap_or((&line[1..], ""));
        let (name, suffix) = inside.split_once(':').map_or((inside, None), |(name, suffix)| (name, Some(suffix)));
        let is_alone = after.trim_start().is_empty() || after.trim_start().starts_with('#');
        let part = match suffix {
            None | Some("hosts") => Some(Part::Hosts),
            Some("children") => Some(Part::Children),
            Some("vars") => Some(Part::Variables),
            Some(_) if !is_alone => return Ok(false),
            Some(_) => None,
        };
        if !is_alone && after.starts_with(':') {
            return Ok(false);
        }
        self.part = part.unwrap_or(Part::Lost);
        let group = self.file.span_of(name).holding(name.trim().to_owned());
        self.parsed.sections.push(Section::new(group, self.part != Part::Variables));
        let why = if !line.contains(']') {
            "its `]` is missing"
        } else if name.is_empty() || inside.contains(char::is_whitespace) {
            "a header holds a name and no spaces"
        } else if part.is_none() {
            "only `:vars` and `:children` may follow a group's name"
        } else if !is_alone {
            "only a `#` comment may follow a header"
        } else {
            return Ok(true);
        };
        let defect = Defect::of(
            "ansible/bad-header",
            format!("Ansible cannot read the header `[{inside}]`"),
            self.file.span_of(line),
            why,
        );
        Err(defect.help(format!("{DISCARDED} Write `[group]`, `[group:vars]` or `[group:children]`.")))
    }

    fn host(&mut self, line: &str, span: Span) -> Result<(), Defect> {
        let refused = |code, message: String, span, label: &str, remedy: &str| {
            Defect::of(code, message, span, label).help(format!("{DISCARDED} {remedy}"))
        };
        let words = shell_words(line).ok_or_else(|| {
            let message = "a quote on this host line is never closed".to_owned();
            refused(
                "ansible/unclosed-quote",
                message,
                span,
                "the line is split as a shell would split it",
                "Close the quote on the same line.",
            )
        })?;
        let Some(((pattern, place), assignments)) = words.split_first() else { return Ok(()) };
        let place = span.part(place.clone());
        if pattern == "---" || (pattern.ends_with(':') && !pattern.ends_with("::")) {
            let message = format!("`{pattern}` is not a host name");
            return Err(refused(
                "ansible/yaml-in-ini",
                message,
                place,
                "this is YAML",
                "Keep the whole inventory in one of INI and YAML.",
            ));
        }
        let mut variables = Vec::new();
        for (word, range) in assignments {
            let variable = assignment(word, &line[range.clone()], span.part(range.clone()));
            variables.push(variable.ok_or_else(|| {
                refused(
                    "ansible/bad-host-variable",
                    format!("a word on the line of {pattern} is not `key=value`"),
                    span.part(range.clone()),
                    "Ansible expects a host variable here",
                    "Put no spaces around `=`, quote a value that holds spaces, and begin a comment with `#`.",
                )
            })?);
        }
        if let Some((key, _)) = pattern.split_once('=') {
            let message = format!("Ansible takes the line that sets `{key}` for a host's name");
            let defect = Defect::of("ansible/variable-as-host",  message, span.part(0..key.len()), "this section lists hosts")
                .help("The variable is not set, and the host is unreachable. Move the line under `[group:vars]`, or put a plain space between it and its host's name.");
            self.parsed.defects.push(defect.naming_lookalikes(self.file));
            self.parsed.unknown_lines.push(span);
            return Ok(());
        }
        variables.iter().for_each(|variable| self.look_for_pasted_quotes(variable));
        let hosts = self.parsed.host_line(place.holding(pattern), variables)?;
        self.section().hosts.push(hosts);
        Ok(())
    }

    fn child(&mut self, line: &str, span: Span) -> Result<(), Defect> {
        let name = line.split(char::is_whitespace).next().unwrap_or(line);
        let rest = line[name.len()..].trim_start();
        if name.contains([':', ']']) || !(rest.is_empty() || rest.starts_with('#')) {
            let defect = Defect::of(
                "ansible/bad-child",
                "a line under `:children` is not a group's name",
                span,
                "one name belongs here",
            );
            return Err(defect.help(format!("{DISCARDED} List one group on each line, and hosts under their group.")));
        }
        self.section().children.push(span.part(0..name.len()).holding(name.to_owned()));
        Ok(())
    }

    fn variable(&mut self, line: &str, span: Span) -> Result<(), Defect> {
        let Some((key, value)) = line.split_once('=') else {
            let Section { group, variables, .. } = self.section();
            let message = format!("a line under `[{}:vars]` is not `key=value`", group.value);
            let defect = Defect::of("ansible/bad-variable-line", message, span, "there is no `=` on this line")
                .help(format!("{DISCARDED} Write `key=value`, with the whole value on one line."));
            let is_open = |text: &str| text.matches(['[', '{']).count() > text.matches([']', '}']).count();
            return Err(match variables.last().filter(|(_, value)| value.as_str().is_some_and(is_open)) {
                Some((key, _)) => defect.label(key.span, format!("the value of {} ends with this line", key.value)),
                None => defect,
            });
        };
        let (key, value) = (key.trim(), value.trim());
        let variable =
            (self.file.span_of(key).holding(key.to_owned()), literal_or_text(value, self.file.span_of(value)));
        if key.contains(char::is_whitespace) && !key.contains(['\'', '"']) && !placeholder::is_marked(key) {
            let message = format!("Ansible reads `{key}` as the name of one variable");
            let defect =
                Defect::of("ansible/host-as-variable", message, variable.0.span, "this section holds variables");
            self.parsed.defects.push(defect.help("If this is a host, move the line under its group's own header."));
        }
        self.look_for_pasted_quotes(&variable);
        self.section().variables.push(variable);
        Ok(())
    }

    fn look_for_pasted_quotes(&mut self, (key, value): &Assignment) {
        let opening = value.as_str().and_then(|text| text.get(..text.ceil_char_boundary(1)));
        if opening.and_then(words::lookalike).is_some() {
            let message = format!("the value of {} is not quoted as it seems to be", key.value);
            let defect = Defect::of("ansible/pasted-quotes", message, value.span, "the marks become part of the value");
            self.parsed.defects.push(defect.naming_lookalikes(self.file));
        }
    }
}

/// `word` is `written` without its quotes.
fn assignment(word: &str, written: &str, span: Span) -> Option<Assignment> {
    let (key, value) = word.split_once('=')?;
    let equals = written.find('=')?;
    let place = match written[equals + 1..].find(value) {
        Some(at) if !value.is_empty() => equals + 1 + at..equals + 1 + at + value.len(),
        _ => equals + 1..written.len(),
    };
    Some((span.part(0..equals).holding(key.to_owned()), literal_or_text(value, span.part(place))))
}

/// Splits as Python's `shlex` does, giving each word and where it is written. None if a quote is left open.
pub fn shell_words(line: &str) -> Option<Vec<(String, Range<usize>)>> {
    let mut words = Vec::new();
    let mut characters = line.char_indices().peekable();
    while let Some(&(start, _)) = characters.peek() {
        let mut word = String::new();
        while let Some((_, c)) = characters.next_if(|(_, c)| !c.is_ascii_whitespace() && *c != '#') {
            match c {
                '\\' => word.push(characters.next()?.1),
                '\'' | '"' => loop {
                    match characters.next()?.1 {
                        inner if inner == c => break,
                        '\\' if c == '"' => {
                            word.push(characters.next_if(|(_, c)| matches!(c, '"' | '\\')).map_or('\\', |(_, c)| c));
                        }
                        inner => word.push(inner),
                    }
                },
                _ => word.push(c),
            }
        }
        let (end, separator) = characters.next().unwrap_or((line.len(), ' '));
        if end > start {
            words.push((word, start..end));
        }
        if separator == '#' {
            break;
        }
    }
    Some(words)
}
