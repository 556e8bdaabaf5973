//! The small programs that work out one text from another. Each gives None for what it does not understand.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::machine::Machine;
use super::options::Options;
use super::{patterns, printf, text};
use crate::expand::traced::Traced;
use crate::source::{SortOn, placeholder};

impl Machine<'_, '_> {
    pub fn filter(&mut self, program: &str, arguments: &[Traced]) -> Option<Traced> {
        let (valued, leading) = match program {
            "cut" => ("dfc", 0),
            "awk" => ("Fv", 1),
            "grep" | "egrep" => ("emABC", 1),
            "tr" => ("", 2),
            "head" | "tail" | "paste" | "base64" => ("ndwc", 0),
            "wc" | "sort" | "uniq" | "rev" | "tac" => ("", 0),
            _ => return None,
        };
        let options = Options::read(arguments, if program == "wc" { "" } else { valued });
        let input = self.read_all(options.operands.get(leading..).unwrap_or_default());
        self.spend(input.cost() + 2 * input.as_str().lines().count()).then_some(())?;
        let mut lines: Vec<Traced> = text::lines(&input).collect();
        if program.ends_with("grep") {
            return self.grep(&options, program == "egrep", lines);
        }
        self.succeed(Some(true));
        let (at, is_known) = (self.at, !input.is_unknown());
        let each = |change: &dyn Fn(&Traced) -> Option<Traced>| -> Option<Vec<Traced>> {
            let changed = |line: &Traced| {
                let new = if line.is_unknown() { None } else { Some(change(line)?) };
                Some(new.filter(|new| !breaks_placeholder(line, new)).unwrap_or_else(|| Traced::hole(program, at)))
            };
            lines.iter().map(changed).collect()
        };
        let lines = match program {
            "cut" if options.has_only("dfc") => each(&|line| cut(&options, line))?,
            "awk" if options.has_only("F") => each(&|line| awk(&options, line))?,
            "tr" if self.spend(input.len() / 8) => return translate(&options, &input),
            "rev" => each(&|line| Some(Traced::computed(line.as_str().chars().rev().collect::<String>(), at, [line])))?,
            _ if !is_known => return None,
            "head" | "tail" => {
                let short =
                    arguments.first().and_then(|word| word.as_str().strip_prefix('-')).filter(|_| !options.has('n'));
                let written = options.value('n').map(Traced::as_str).or(short)?;
                let count = written.parse::<usize>().ok()?;
                let kept = match program {
                    "head" => 0..count.min(lines.len()),
                    _ if written.starts_with('+') => count.saturating_sub(1).min(lines.len())..lines.len(),
                    _ => lines.len().saturating_sub(count)..lines.len(),
                };
                lines[kept].to_vec()
            }
            "wc" if options.has_only("lw") && options.has('l') != options.has('w') && options.operands.is_empty() => {
                let whole = input.as_str();
                let count =
                    if options.has('l') { whole.matches('\n').count() } else { whole.split_ascii_whitespace().count() };
                vec![Traced::computed(count.to_string(), at, [&input])]
            }
            "sort" | "uniq" | "tac" if options.has_only("u") => {
                match program {
                    "sort" => lines.sort_with(|a, b| a.as_str().cmp(b.as_str())),
                    "tac" => lines.reverse(),
                    _ => {}
                }
                lines.dedup_by(|a, b| a.as_str() == b.as_str() && (program == "uniq" || options.has('u')));
                lines
            }
            "paste" if options.has('s') => {
                vec![Traced::join(&lines, options.value('d').filter(|joint| joint.len() == 1)?)]
            }
            "base64" if options.has_only("w") && options.value('w').is_some_and(|width| width.as_str() == "0") => {
                return Some(Traced::computed(STANDARD.encode(input.as_str()), at, [&input]));
            }
            _ => return None,
        };
        Some(text::unlines(&lines))
    }

    fn grep(&mut self, options: &Options, is_extended: bool, lines: Vec<Traced>) -> Option<Traced> {
        self.guard.searches = true;
        let written = options.operands.first().filter(|_| options.has_only("vqEFicoxws"))?.as_str();
        let escaped = |c: char| (options.has('F') && "\\.*[^$".contains(c)).then_some('\\').into_iter().chain([c]);
        let source: String = written.chars().flat_map(escaped).collect();
        let source = match () {
            () if options.has('x') => format!("^{source}$"),
            () if options.has('w') => format!("\\b{source}\\b"),
            () => source,
        };
        // A hole may hold what is looked for.
        (!lines.iter().any(|line| line.is_unknown() && (!options.has('v') || text::is_hole(line)))).then_some(())?;
        let expression = self.expression(&source, is_extended || options.has('E'), options.has('i'))?;
        let found: Vec<Traced> =
            lines.into_iter().filter(|line| expression.is_match(line.as_str()) != options.has('v')).collect();
        self.succeed(Some(!found.is_empty()));
        let parts = |line: &Traced| {
            expression.find_iter(line.as_str()).map(|part| line.slice(part.range())).collect::<Vec<_>>()
        };
        Some(match () {
            () if options.has('q') => Traced::default(),
            () if options.has('c') => Traced::plain(format!("{}\n", found.len())),
            () if options.has('o') => {
                text::unlines(&found.iter().flat_map(parts).filter(|part| !part.is_empty()).collect::<Vec<_>>())
            }
            () => text::unlines(&found),
        })
    }
}

/// A piece of a word that was left for later, such as `10.0.....0`, is no better known than the word.
fn breaks_placeholder(line: &Traced, piece: &Traced) -> bool {
    let word = line.as_str();
    !word.contains([' ', '\t']) && placeholder::is_marked(word) && !placeholder::is_marked(piece.as_str())
}

fn cut(options: &Options, line: &Traced) -> Option<Traced> {
    let range = |range: &str| {
        let (from, to) = range.split_once('-').unwrap_or((range, range));
        let end = |end: &str, open: usize| if end.is_empty() { Some(open) } else { end.parse().ok() };
        Some(end(from, 1)?..=end(to, usize::MAX)?)
    };
    let ranges: Vec<_> =
        options.value('f').or(options.value('c'))?.as_str().split(',').take(16).map(range).collect::<Option<_>>()?;
    let separator = if options.has('c') { "" } else { options.value('d').map_or("\t", Traced::as_str) };
    if !line.as_str().contains(separator) {
        return Some(line.clone());
    }
    let fields = (1..).zip(line.as_str().split(separator).skip(usize::from(separator.is_empty())));
    let kept = fields.filter(|(at, _)| ranges.iter().any(|range| range.contains(at)));
    Some(Traced::join(&kept.map(|(_, field)| line.part(field)).collect::<Vec<_>>(), &Traced::plain(separator)))
}

/// `{print $4 "." $3, $NF}`.
fn awk(options: &Options, line: &Traced) -> Option<Traced> {
    const LONGEST: usize = 200;
    let program = options.operands.first().filter(|program| program.len() < LONGEST)?;
    let body = program.as_str().trim().strip_prefix('{')?.strip_suffix('}')?;
    let mut rest = body.trim().trim_end_matches(';').strip_prefix("print")?.trim_start();
    let fields: Vec<&str> = match options.value('F').map(|separator| separator.as_str().trim_start_matches('\\')) {
        None | Some(" ") => line.as_str().split_ascii_whitespace().collect(),
        Some(one) if one.len() == 1 => line.as_str().split(one).collect(),
        Some(set) => {
            let letters = patterns::members(set.strip_prefix('[')?.strip_suffix(']')?);
            line.as_str().split(&letters[..]).collect()
        }
    };
    let mut printed = if rest.is_empty() { line.clone() } else { Traced::default() };
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix(',') {
            printed.push_str(" ");
            rest = after;
        } else if let Some(after) = rest.strip_prefix('"') {
            let quoted;
            (quoted, rest) = after.split_once('"')?;
            printed.push(&printf::unescaped(&program.part(quoted), true));
        } else {
            let (after, name) = (rest.strip_prefix('$')?, |c: char| c.is_ascii_alphanumeric());
            rest = after.trim_start_matches(name);
            let at = match &after[..after.len() - rest.len()] {
                "NF" => fields.len(),
                number => number.parse().ok()?,
            };
            printed.push(&if at == 0 { line.clone() } else { line.part(fields.get(at - 1).unwrap_or(&"")) });
        }
        rest = rest.trim_start();
    }
    Some(printed)
}

fn translate(options: &Options, input: &Traced) -> Option<Traced> {
    let set = |at: usize| {
        options
            .operands
            .get(at)
            .filter(|set| set.len() < 200)
            .map(|set| patterns::members(printf::unescaped(set, true).as_str()))
    };
    let (from, to) = (set(0).filter(|_| options.has_only("ds"))?, set(1).unwrap_or_default());
    let squeezed = if to.is_empty() { &from } else { &to };
    let (mut result, mut done, whole) = (Traced::default(), 0, input.as_str());
    for (at, letter) in whole.char_indices().filter(|(_, letter)| from.contains(letter)) {
        if text::splits_hole(whole, at) {
            continue;
        }
        result.push(&input.slice(done..at));
        done = at + letter.len_utf8();
        let new = to.get(from.iter().position(|own| *own == letter)?).or(to.last()).copied().unwrap_or(letter);
        if !(options.has('d') || options.has('s') && squeezed.contains(&new) && result.as_str().ends_with(new)) {
            let old = input.slice(at..done);
            result.push(&old.place().map_or(Traced::plain(new), |place| Traced::computed(new, place, [&old])));
        }
    }
    result.push(&input.slice(done..whole.len()));
    Some(result)
}
