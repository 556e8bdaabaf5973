//! `sed`: substitutions, and the commands that add, change, print and delete lines.

use regex::Regex;

use super::machine::Machine;
use super::options::Options;
use super::{patterns, printf, text};
use crate::expand::traced::Traced;

enum Address {
    Line(usize),
    Last,
    Match(Regex),
}

enum Action {
    /// `nth` is the first match that is replaced.
    Substitute {
        old: Regex,
        new: Traced,
        nth: usize,
        is_global: bool,
        prints: bool,
    },
    Delete,
    Print,
    Insert(Traced),
    Append(Traced),
    Change(Traced),
    /// The commands up to this index are the block's.
    Block(usize),
}

struct Command {
    from: Option<Address>,
    to: Option<Address>,
    is_negated: bool,
    action: Action,
}

impl Address {
    fn fits(&self, number: usize, is_last: bool, line: &Traced) -> bool {
        match self {
            Self::Line(own) => *own == number,
            Self::Last => is_last,
            Self::Match(expression) => expression.is_match(line.as_str()),
        }
    }
}

/// The text up to a delimiter that has no backslash, which is then passed.
fn delimited<'t>(rest: &mut &'t str, delimiter: char) -> Option<&'t str> {
    let mut is_escaped = false;
    let end = rest.find(|c| {
        let is_end = c == delimiter && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        is_end
    })?;
    let text = &rest[..end];
    *rest = &rest[end + delimiter.len_utf8()..];
    Some(text)
}

/// The same for a regular expression, within whose brackets the delimiter is an ordinary letter.
fn expression<'t>(rest: &mut &'t str, delimiter: char) -> Option<&'t str> {
    let (whole, mut at) = (*rest, 0);
    loop {
        let next = &whole[at..];
        at += match next.chars().next()? {
            found if found == delimiter => {
                *rest = &next[found.len_utf8()..];
                return Some(&whole[..at]);
            }
            '\\' => next.ceil_char_boundary(2),
            '[' => patterns::bracket_length(next)?,
            other => other.len_utf8(),
        };
    }
}

fn letter(rest: &mut &str) -> Option<char> {
    rest.chars().next().inspect(|first| *rest = &rest[first.len_utf8()..])
}

fn eat(rest: &mut &str, sign: char) -> bool {
    rest.trim_start_matches(' ').strip_prefix(sign).inspect(|after| *rest = after).is_some()
}

impl Machine<'_, '_> {
    pub fn sed(&mut self, arguments: &[Traced]) -> Option<Traced> {
        // `-i` has its suffix joined to it, or on a Mac as an empty word of its own.
        let is_suffixed = |word: &Traced| word.as_str().starts_with("-i") || word.as_str().starts_with("--in-place");
        let kept: Vec<Traced> =
            arguments.iter().filter(|word| !is_suffixed(word) && !word.is_empty()).cloned().collect();
        let options = Options::read(&kept, "ef");
        let mut scripts: Vec<Traced> = options.values('e').cloned().collect();
        options.values('f').for_each(|path| scripts.push(self.read_file(path)));
        let (first, files) = options.operands.split_at_checked(usize::from(scripts.is_empty()))?;
        let script = text::unlines(scripts.iter().chain(first));
        // This opening makes one line of the whole input.
        let joining = script.as_str().strip_prefix(":a;N;$!ba;").map(|rest| script.part(rest));
        let (is_one_line, script) = (joining.is_some() || options.has('z'), joining.unwrap_or(script));
        let is_extended = options.has('E') || options.has('r');
        let commands = options.has_only("efEnriz").then(|| self.sed_commands(&script, is_extended)).flatten();
        let apply = |this: &mut Self, text: &Traced| {
            let is_ended = text.as_str().ends_with('\n') && !options.has('z');
            let whole = || vec![text.slice(0..text.len() - usize::from(is_ended))];
            let lines = if is_one_line { whole() } else { text::lines(text).collect() };
            // What a filter leaves of lines that are not known is not known either.
            (!options.has('n') || !text.is_unknown()).then_some(())?;
            let printed = this.run_sed(commands.as_ref()?, lines, options.has('n'))?;
            Some(printed.slice(0..printed.len().saturating_sub(usize::from(!is_ended))))
        };
        if options.has('i') || arguments.iter().any(is_suffixed) {
            // Taking the bootstrap machine out is a step after the install, whenever the script is run.
            let lower = script.as_str().to_ascii_lowercase();
            let removes = commands.iter().flatten().all(|command| match &command.action {
                Action::Substitute { new, .. } => new.as_str().trim_start().starts_with('#'),
                action => matches!(action, Action::Delete),
            });
            if !(removes && commands.is_some() && lower.contains("bootstrap") && !lower.contains("worker")) {
                files.iter().for_each(|file| self.rewrite(file, apply));
            }
            return Some(Traced::default());
        }
        let input = self.read_all(files);
        apply(self, &input)
    }

    fn address(&mut self, rest: &mut &str, is_extended: bool) -> Option<Option<Address>> {
        let digits = rest.len() - rest.trim_start_matches(|c: char| c.is_ascii_digit()).len();
        if digits > 0 {
            let number = rest[..digits].parse().ok()?;
            *rest = &rest[digits..];
            return Some(Some(Address::Line(number)));
        }
        let delimiter = match () {
            () if eat(rest, '$') => return Some(Some(Address::Last)),
            () if eat(rest, '/') => '/',
            () if eat(rest, '\\') => letter(rest)?,
            () => return Some(None),
        };
        Some(Some(Address::Match(self.expression(expression(rest, delimiter)?, is_extended, false)?)))
    }

    fn sed_commands(&mut self, script: &Traced, is_extended: bool) -> Option<Vec<Command>> {
        let (mut commands, mut open, rest) = (Vec::<Command>::new(), Vec::<usize>::new(), &mut script.as_str());
        loop {
            *rest = rest.trim_start_matches([' ', '\t', '\n', ';']);
            if rest.is_empty() {
                return open.is_empty().then_some(commands);
            } else if eat(rest, '}') {
                commands[open.pop()?].action = Action::Block(commands.len());
                continue;
            } else if eat(rest, '#') {
                delimited(rest, '\n')?;
                continue;
            }
            let from = self.address(rest, is_extended)?;
            let to = if eat(rest, ',') { self.address(rest, is_extended)? } else { None };
            let is_negated = eat(rest, '!');
            *rest = rest.trim_start();
            let action = match letter(rest)? {
                's' => self.substitute(script, rest, is_extended, to.as_ref().or(from.as_ref()))?,
                'd' => Action::Delete,
                'p' => Action::Print,
                '{' => {
                    open.push(commands.len());
                    Action::Block(0)
                }
                'r' => {
                    let lines = self.read_file(&script.part(delimited(rest, '\n')?.trim()));
                    Action::Append(lines.part(lines.as_str().strip_suffix('\n').unwrap_or(lines.as_str())))
                }
                kind @ ('a' | 'i' | 'c') => {
                    *rest = rest.trim_start_matches([' ', '\t']);
                    *rest = rest.strip_prefix("\\\n").or(rest.strip_prefix('\\')).unwrap_or(rest);
                    let text = replacement(&script.part(delimited(rest, '\n')?), None);
                    [Action::Append, Action::Insert, Action::Change]["aic".find(kind)?](text)
                }
                _ => return None,
            };
            commands.push(Command { from, to, is_negated, action });
        }
    }

    fn substitute(
        &mut self,
        script: &Traced,
        rest: &mut &str,
        is_extended: bool,
        from: Option<&Address>,
    ) -> Option<Action> {
        let delimiter = letter(rest)?;
        let (old, new) = (expression(rest, delimiter)?, script.part(delimited(rest, delimiter)?));
        let flags;
        (flags, *rest) = rest.split_at(rest.find([';', '\n', '}'])?);
        flags.chars().all(|flag| "gpiI 0123456789".contains(flag)).then_some(())?;
        let old = match from {
            Some(Address::Match(last)) if old.is_empty() => last.clone(),
            _ if old.is_empty() => return None,
            _ if delimiter == '|' && !is_extended => {
                self.expression(&old.replace("\\|", "|"), false, flags.contains(['i', 'I']))?
            }
            _ => self.expression(old, is_extended, flags.contains(['i', 'I']))?,
        };
        let nth = flags.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(1);
        Some(Action::Substitute { old, new, nth, is_global: flags.contains('g'), prints: flags.contains('p') })
    }

    fn run_sed(&mut self, commands: &[Command], lines: Vec<Traced>, is_quiet: bool) -> Option<Traced> {
        let (count, mut printed) = (lines.len(), Vec::new());
        let mut in_range: Vec<bool> = commands.iter().map(|own| matches!(own.from, Some(Address::Line(0)))).collect();
        for (number, mut line) in (1..).zip(lines) {
            let (mut at, mut is_kept, mut after) = (0, !is_quiet, Vec::new());
            self.spend(1 + commands.len() * (1 + line.len() / 64) / 4).then_some(())?;
            while let Some(Command { from, to, is_negated, action }) = commands.get(at) {
                let fits = |address: &Address| address.fits(number, number == count, &line);
                let is_chosen = in_range[at] || from.as_ref().is_none_or(fits);
                in_range[at] = match to {
                    Some(Address::Line(last)) => is_chosen && number < *last,
                    Some(to) => is_chosen && !(in_range[at] && fits(to)),
                    None => false,
                };
                at += 1;
                if let Action::Insert(text) | Action::Append(text) | Action::Change(text) = action {
                    self.spend(if is_chosen == *is_negated { 0 } else { text.cost() }).then_some(())?;
                }
                match action {
                    Action::Block(end) if is_chosen == *is_negated => at = *end,
                    _ if is_chosen == *is_negated => {}
                    Action::Block(_) => {}
                    Action::Print => printed.extend(self.spend(line.cost()).then(|| line.clone())),
                    Action::Insert(text) => printed.push(text.clone()),
                    Action::Append(text) => after.push(text.clone()),
                    Action::Delete => (is_kept, at) = (false, commands.len()),
                    Action::Change(text) => {
                        printed.extend((!in_range[at - 1]).then(|| text.clone()));
                        (is_kept, at) = (false, commands.len());
                    }
                    Action::Substitute { old, new, nth, is_global, prints } => {
                        if let Some(changed) = self.substituted(&line, old, new, *nth, *is_global) {
                            line = changed;
                            printed.extend(prints.then(|| line.clone()));
                        }
                    }
                }
            }
            printed.extend(is_kept.then_some(line).into_iter().chain(after));
        }
        Some(text::unlines(&printed))
    }

    /// None if nothing matches.
    fn substituted(&mut self, line: &Traced, old: &Regex, new: &Traced, nth: usize, is_global: bool) -> Option<Traced> {
        let whole = line.as_str();
        old.is_match(whole).then_some(())?;
        let is_whole = |group: regex::Match<'_>| {
            !text::splits_hole(whole, group.start()) && !text::splits_hole(whole, group.end())
        };
        let found = old.captures_iter(whole).filter(|groups| groups.iter().flatten().all(is_whole));
        let (mut result, mut done) = (Traced::default(), None);
        for groups in found.skip(nth.saturating_sub(1)).take(if is_global { usize::MAX } else { 1 }) {
            let range = groups.get(0)?.range();
            self.spend(new.cost() + new.as_str().matches(['&', '\\']).count() * line.cost()).then_some(())?;
            let text = replacement(new, Some((line, &groups)));
            result.push(&line.slice(done.unwrap_or(0)..range.start));
            done = Some(range.end);
            let place = line.slice(range).place().filter(|_| groups.len() == 1 && !new.as_str().contains('&'));
            result.push(&place.map_or(text.clone(), |place| text.shown_by(place)));
        }
        result.push(&line.slice(done?..whole.len()));
        self.spend(result.cost()).then_some(result)
    }
}

/// With its escapes resolved, and with `&` and `\1` if there is a match.
fn replacement(text: &Traced, found: Option<(&Traced, &regex::Captures<'_>)>) -> Traced {
    let (mut result, mut rest) = (Traced::default(), text.as_str());
    let group =
        |at: usize| found.and_then(|(line, groups)| Some(line.slice(groups.get(at)?.range()))).unwrap_or_default();
    while let Some(at) = rest.find(|c| c == '\\' || (c == '&' && found.is_some())) {
        result.push(&text.part(&rest[..at]));
        let end = if rest[at..].starts_with('&') { at + 1 } else { rest.ceil_char_boundary(at + 2) };
        result.push(&match &rest[at..end] {
            "&" => group(0),
            "\\n" | "\\t" => printf::unescaped(&text.part(&rest[at..end]), false),
            escape => escape[1..].parse().map_or_else(|_| text.part(&escape[1..]), group),
        });
        rest = &rest[end..];
    }
    result.push(&text.part(rest));
    result
}
