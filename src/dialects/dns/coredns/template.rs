//! The plugins that match names against patterns: `template` and `rewrite`.

use regex::{Regex, RegexBuilder};

use super::context::{Context, invalid};
use crate::dialects::dns::bind::borrowed;
use crate::dialects::dns::nearby;
use crate::dialects::dns::records::{flawed, placeholder_gap};
use crate::finding::{Defect, Repair};
use crate::formats::corefile::{Line, TEMPLATE, Word};
use crate::site::dns::{Data, Record, RecordData, RecordType, Scope, Source};
use crate::site::{Flaw, FlawKind, Gap, Name};
use crate::source::{Span, placeholder};

/// Each takes time to compile, and to try on each question.
const MOST_PATTERNS: usize = 500;
const PATTERN_BYTES: usize = 1 << 18;
const CLASSES: [&str; 6] = ["IN", "ANY", "CH", "CS", "HS", "NONE"];
const TYPES: [RecordType; 5] = [RecordType::A, RecordType::Aaaa, RecordType::Ptr, RecordType::Srv, RecordType::Cname];

/// `template CLASS TYPE [ZONE...]`.
pub(super) fn read(plugin: &Line<'_>, default: &[Name], context: &mut Context<'_, '_>) -> Result<Vec<Source>, Defect> {
    let unknown = |span| Data::Unknown(placeholder_gap(span));
    let advice = "Write `template IN A ZONE`, in capitals.";
    let [class, kind, zones @ ..] = plugin.arguments() else {
        return Err(invalid("`template` needs a class and a type", plugin.span, advice));
    };
    if [class, kind].iter().any(|word| placeholder::is_marked(word.value)) {
        return Ok(vec![Source { scope: Scope::default(), data: unknown(plugin.span) }]);
    } else if let Some(word) =
        (!CLASSES.contains(&class.value)).then_some(class).or(kind.value.contains(char::is_lowercase).then_some(kind))
    {
        return Err(invalid(format!("`{}` is no class or type of record", word.value), word.span, advice));
    }
    for line in plugin.body.iter().filter(|line| !TEMPLATE.has(line.name())) {
        match placeholder::is_unknown(line.name()) {
            true => context.gaps.push(placeholder_gap(line.span)),
            false => return Err(context.judge.unknown(&TEMPLATE, line.words[0], "setting of `template` named")),
        }
    }
    let types: Vec<RecordType> =
        TYPES.into_iter().filter(|it| [&it.to_string(), "ANY"].contains(&kind.value)).collect();
    let zones = context.zones(zones, default);
    let scope = Scope { types, ..Scope::of(zones.clone()) };
    let answers = answers(plugin, kind.value, context);
    let data = |names: Vec<(Name, bool)>, span: Span| match &answers {
        Err(gap) => Data::Unknown(gap.clone()),
        Ok(answers) if answers.is_empty() => Data::Deny(plugin.words[0].span),
        Ok(answers) => {
            let records = names.into_iter().flat_map(|(name, wildcard)| {
                let record = move |(data, at): &(RecordData, Span)| Record {
                    wildcard,
                    ..Record::written(name.clone(), data.clone(), span, *at)
                };
                answers.iter().map(record)
            });
            Data::Fixed(records.collect())
        }
    };
    let mut sources = Vec::new();
    let patterns: Vec<Word<'_>> = plugin.all("match").flat_map(Line::arguments).copied().collect();
    for &word in &patterns {
        let Some(pattern) = compile(word, word.value, context)? else {
            sources.push(Source { scope: scope.clone(), data: unknown(word.span) });
            continue;
        };
        // The name that is matched ends in a dot.
        let undotted = word.value.strip_suffix('$').filter(|rest| rest.ends_with(char::is_alphanumeric));
        let mended =
            undotted.filter(|rest| !rest.contains('|') || rest.contains(')')).map(|rest| format!("{rest}\\.$"));
        let meant = mended.as_ref().map(|text| compile(word, text, context)).transpose()?.flatten();
        let domains = zones.iter().chain(nearby::clusters(context.inputs, context.root));
        let mut data = data(names_of(meant.as_ref().unwrap_or(&pattern), domains), word.span);
        if let (Some(text), Data::Fixed(records)) = (mended, &mut data) {
            let reason = "the name that is matched ends in a dot, so this `match` never fits";
            let flaw = Flaw::new(FlawKind::MissingFinalDot, reason, "End the expression with `\\.$`.");
            let flaw = flaw.repair(Repair::Replace { span: word.span, text });
            records.iter_mut().for_each(|record| *record = flawed(record.clone(), flaw.clone()));
        }
        sources.push(Source { scope: Scope { pattern: Some(pattern), ..scope.clone() }, data });
    }
    if patterns.is_empty() {
        for zone in zones {
            let data = data(vec![(zone.clone(), zone.reversed_address().is_none())], plugin.span);
            sources.push(Source { scope: Scope { domains: vec![zone], ..scope.clone() }, data });
        }
    } else {
        let scope = Scope { except: context.fallthrough(plugin), ..scope.clone() };
        sources.push(Source { scope, data: Data::Deny(plugin.span) });
    }
    sources.retain(|_| !scope.types.is_empty() && matches!(class.value, "IN" | "ANY"));
    Ok(sources)
}

/// The data of its `answer` lines. With none, it fails the question.
fn answers(plugin: &Line<'_>, kind: &str, context: &mut Context<'_, '_>) -> Result<Vec<(RecordData, Span)>, Gap> {
    let gap = |span| Gap { span, reason: "what this `template` answers is not worked out".to_owned() };
    if let Some(line) = plugin.all("expr").next() {
        return Err(gap(line.span));
    } else if plugin.all("rcode").flat_map(Line::arguments).any(|code| code.value != "NOERROR") {
        return Ok(Vec::new());
    }
    let mut all = Vec::new();
    for word in plugin.all("answer").flat_map(Line::arguments) {
        let mut text = word.value.replace("{{ .", "{{.").replace(" }}", "}}");
        let kind = if kind == "ANY" { "A" } else { kind };
        for (action, value) in [("{{.Name}}", "a."), ("{{.Class}}", "IN"), ("{{.Type}}", kind)] {
            text = text.replace(action, value);
        }
        match borrowed::record(&text) {
            Ok(Some(read)) => {
                let at = word.value.rfind(read.written).unwrap_or_default();
                all.push((read.data, word.span.part(at..at + read.written.len())));
            }
            Err((_, message)) if !text.contains("{{") && !text.contains('\\') => {
                let defect = Defect::of("coredns/invalid-answer", message, word.span, "this gives no record");
                context.report(defect.help("CoreDNS would start, and fail each question that gets here. Correct it."));
                return Err(gap(word.span));
            }
            _ => return Err(gap(word.span)),
        }
    }
    Ok(all)
}

/// None if it cannot be known what Go makes of it.
fn compile(word: Word<'_>, text: &str, context: &mut Context<'_, '_>) -> Result<Option<Regex>, Defect> {
    context.patterns += 1;
    let is_unknown = placeholder::is_marked(&text.replace("?P<", "").replace("?<", "").replace("...", ""));
    if context.patterns > MOST_PATTERNS {
        return Err(Defect::over_limit("regular expressions", MOST_PATTERNS, word.span));
    } else if word.value.trim_start_matches(['^', '(']).starts_with(['*', '+']) && !word.value.starts_with('^') {
        let advice = "It is a regular expression, in which `.*` stands for any text.";
        return Err(invalid(format!("`{}` repeats nothing", word.value), word.span, advice));
    }
    // Go's classes, such as `\w`, are ASCII.
    let ascii = text.replace(r"\w", "[0-9A-Za-z_]").replace(r"\d", "[0-9]");
    Ok(RegexBuilder::new(&ascii).size_limit(PATTERN_BYTES).build().ok().filter(|_| !is_unknown))
}

/// The names that a pattern seems to be written for, each with whether it is a wildcard. Never empty.
fn names_of<'n>(pattern: &Regex, domains: impl Iterator<Item = &'n Name>) -> Vec<(Name, bool)> {
    const MOST_NAMES: usize = 64;
    let plain = pattern.as_str().replace("(?i)", "").replace("[.]", ".").replace(r"\.", ".").replace(r"\-", "-");
    let plain = plain.trim_start_matches('^').trim_end_matches(['$', '?']);
    // One group of alternatives is spelt out, as in `(api|api-int)` or `api(-int)?`.
    let spelt: Vec<String> = match plain.split_once('(').and_then(|(head, rest)| Some((head, rest.split_once(')')?))) {
        Some((head, (group, tail))) => {
            let choices = group.trim_start_matches("?:").split('|').chain(tail.starts_with('?').then_some(""));
            choices.take(MOST_NAMES).map(|choice| [head, choice, tail.trim_start_matches('?')].concat()).collect()
        }
        None => vec![plain.to_owned()],
    };
    let ending = |text: &String| {
        let literal = text.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c)).next();
        Name::new(literal.unwrap_or_default().trim_start_matches('.'))
    };
    let fits = |name: &Name| pattern.is_match(&format!("{name}."));
    let endings: Vec<Name> = spelt.iter().map(ending).collect();
    let mut names: Vec<(Name, bool)> = Vec::new();
    let mut add = |name: Name, wildcard: bool| {
        let is_covered = names.iter().any(|(own, covers)| *own == name || (*covers && name.is_within(own)));
        if !is_covered && name.contains('.') && fits(&if wildcard { name.child("any-route") } else { name.clone() }) {
            names.push((name, wildcard));
        }
    };
    for (name, text) in endings.iter().zip(&spelt) {
        // A plain name without `^` also fits what ends in it, which only the routes' domain means.
        let is_whole = Name::new(text) == *name && name.first_label() != "apps";
        add(name.clone(), !is_whole);
    }
    for domain in domains.cloned().chain(endings.clone()) {
        for (label, wildcard) in [("apps", true), ("api", false), ("api-int", false)] {
            add(domain.child(label), wildcard);
        }
    }
    endings.iter().for_each(|name| add(name.clone(), false));
    if names.is_empty() {
        names.push((endings[0].clone(), Name::new(&spelt[0]) != endings[0]));
    }
    names
}

/// `rewrite [continue|stop] name [HOW] FROM TO`, on one line or in a block.
pub(super) fn rewrite(plugin: &Line<'_>, context: &mut Context<'_, '_>) -> Result<Vec<Source>, Defect> {
    let words = plugin.arguments().iter().chain(plugin.body.iter().flat_map(|line| &line.words));
    let words: Vec<&str> = words.map(|word| word.value).collect();
    let continues = words.first() == Some(&"continue");
    let rule = &words[usize::from(continues || words.first() == Some(&"stop"))..];
    let unknown = Data::Unknown(Gap { span: plugin.span, reason: "this `rewrite` is not followed".to_owned() });
    let (how, from, to) = match *rule {
        ["name", from, to] => ("exact", from, to),
        ["name", how, from, to, ..] => (how, from, to),
        ["edns0" | "ttl", ..] => return Ok(Vec::new()),
        _ => return Ok(vec![Source { scope: Scope::default(), data: unknown }]),
    };
    let (old, new) = (regex::escape(&Name::new(from)), Name::new(to));
    let (pattern, new) = match how {
        "exact" => (format!(r"^{old}\.$"), new.to_string()),
        "suffix" => (format!(r"{old}\.$"), new.to_string()),
        "regex" => (format!("^.*?(?:{from}).*$"), new.replace('{', "${")),
        _ => (old, String::new()),
    };
    let pattern = compile(plugin.span.holding(from), &pattern, context)?
        .filter(|_| !placeholder::is_unknown(from) || how == "regex");
    let is_known = pattern.is_some() && !continues && !new.is_empty() && !placeholder::is_marked(to);
    Ok(vec![Source {
        scope: Scope { pattern, ..Scope::default() },
        data: if is_known { Data::Rename(new) } else { unknown },
    }])
}
