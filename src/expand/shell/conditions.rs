//! `test`, `[` and `[[`.

use super::machine::Machine;
use super::patterns::either;
use super::state::Value;
use super::text;
use crate::expand::traced::Traced;

const COMPARISONS: [&str; 15] =
    ["=", "==", "!=", "=~", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"];

/// Within `[[`, the right side of a comparison is a pattern too.
struct Operand {
    text: Traced,
    pattern: Option<String>,
}

fn not(truth: Option<bool>) -> Option<bool> {
    truth.map(|truth| !truth)
}

fn eat(words: &mut &[Operand], signs: &[&str]) -> bool {
    let is_next = words.first().is_some_and(|word| signs.contains(&word.text.as_str()));
    is_next && words.split_off_first().is_some()
}

impl<'a> Machine<'_, 'a> {
    pub fn test(&mut self, words: &[Traced]) {
        self.decide(&words.iter().map(|word| Operand { text: word.clone(), pattern: None }).collect::<Vec<_>>());
    }

    pub fn extended_test(&mut self, words: &[&'a str]) {
        let mut operands = Vec::new();
        for (at, word) in words.iter().enumerate() {
            self.at = self.file.span_of(word);
            let is_pattern = at > 0 && COMPARISONS[..4].contains(&words[at - 1]);
            let pattern = is_pattern.then(|| self.pattern(word));
            operands.push(Operand { text: if is_pattern { Traced::default() } else { self.text(word) }, pattern });
        }
        self.decide(&operands);
    }

    fn decide(&mut self, mut words: &[Operand]) {
        let truth = if words.is_empty() { Some(false) } else { self.any(&mut words) };
        self.succeed(truth.filter(|_| words.is_empty()));
    }

    fn any(&mut self, words: &mut &[Operand]) -> Option<bool> {
        let mut any = Some(false);
        loop {
            let mut all = self.primary(words);
            while eat(words, &["&&", "-a"]) {
                all = not(either(not(all), not(self.primary(words))));
            }
            any = either(any, all);
            if !eat(words, &["||", "-o"]) {
                return any;
            }
        }
    }

    fn primary(&mut self, words: &mut &[Operand]) -> Option<bool> {
        if let [left, sign, right, rest @ ..] = *words
            && COMPARISONS.contains(&sign.text.as_str())
        {
            *words = rest;
            return self.compare(&left.text, sign.text.as_str(), right);
        }
        if eat(words, &["!"]) {
            return not(self.deeper(|this| this.primary(words))?);
        }
        if eat(words, &["("]) {
            return self.deeper(|this| this.any(words))?.filter(|_| eat(words, &[")"]));
        }
        let first = &words.split_off_first()?.text;
        let is_flag = first.len() == 2 && first.as_str().starts_with('-');
        let Some(operand) = is_flag.then(|| words.split_off_first()).flatten() else {
            return not(text::is_empty(first));
        };
        match first.as_str() {
            "-z" => text::is_empty(&operand.text),
            "-n" => not(text::is_empty(&operand.text)),
            "-v" => {
                self.guard.unset.push(operand.text.as_str().to_owned());
                self.variable(operand.text.as_str()).map(|variable| !matches!(variable.value, Value::Unset))
            }
            "-e" | "-f" | "-r" | "-s" | "-d" if operand.text.is_empty() => Some(false),
            "-e" | "-f" | "-r" | "-s" => self.is_file(&operand.text).then_some(true),
            "-d" => self.is_folder(&self.path(&operand.text)).then_some(true),
            _ => None,
        }
    }

    fn compare(&mut self, left: &Traced, sign: &str, right: &Operand) -> Option<bool> {
        let is_known = !left.is_unknown() && !right.text.is_unknown();
        match (sign, &right.pattern) {
            ("!=", _) => not(self.compare(left, "=", right)),
            ("=~", Some(pattern)) => {
                let expression = self.expression(pattern, true, false).filter(|_| is_known);
                let groups = expression.as_ref().map(|expression| expression.captures(left.as_str()));
                let part =
                    |group: Option<regex::Match<'_>>| group.map(|group| left.slice(group.range())).unwrap_or_default();
                let value = match &groups {
                    Some(groups) => Value::list(groups.iter().flat_map(|groups| groups.iter()).map(part)),
                    None => Value::Text(self.hole("match")),
                };
                self.set("BASH_REMATCH", value);
                groups.map(|groups| groups.is_some())
            }
            // `"${BASH_SOURCE[0]}" == "$0"` has the same hole on both sides.
            (_, Some(pattern)) if left.as_str().starts_with(text::ROOT) && pattern.starts_with(text::ROOT) => {
                Some(pattern.replace('\\', "") == left.as_str())
            }
            (_, Some(pattern)) if pattern.is_empty() => text::is_empty(left),
            (_, Some(pattern)) => self.fits(pattern, left),
            ("=" | "==", _) if right.text.is_empty() => text::is_empty(left),
            ("=" | "==", _) => {
                let are_scripts = [left, &right.text].iter().all(|side| side.as_str().starts_with(text::ROOT));
                (is_known || are_scripts).then(|| left.as_str() == right.text.as_str())
            }
            ("<", _) => is_known.then(|| left.as_str() < right.text.as_str()),
            (">", _) => is_known.then(|| left.as_str() > right.text.as_str()),
            _ => {
                let [left, right] =
                    [left, &right.text].map(|side| text::number(side).or_else(|| self.calculate(side)?.0));
                let order = left?.cmp(&right?);
                let orders =
                    [("-eq", order.is_eq()), ("-ne", order.is_ne()), ("-lt", order.is_lt()), ("-le", order.is_le())];
                let more = [("-gt", order.is_gt()), ("-ge", order.is_ge())];
                orders.into_iter().chain(more).find(|(own, _)| *own == sign).map(|(_, truth)| truth)
            }
        }
    }
}
