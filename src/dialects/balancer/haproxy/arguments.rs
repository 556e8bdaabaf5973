//! The words after a keyword, where HAProxy takes only a few.

use super::complaints::Complaints;
use crate::finding::{Defect, Repair};
use crate::formats::haproxy::keywords::{self, Vocabulary};
use crate::formats::haproxy::{Line, Word};
use crate::source::placeholder;

/// `stats` is what may follow that keyword in the line's section.
pub(super) fn check(line: &Line<'_>, stats: &Vocabulary, complaints: &mut Complaints<'_>) {
    let vocabulary = match line.keyword() {
        "log" => return log(line, complaints),
        "stats" => stats,
        "http-check" => &keywords::HTTP_CHECKS,
        "tcp-check" => &keywords::TCP_CHECKS,
        "tcp-request" => &keywords::TCP_REQUESTS,
        _ => return,
    };
    let is_known = choice(&line.words, vocabulary, complaints);
    match (line.keyword(), line.after(0)) {
        ("http-check", [expect, status]) if expect.text == "expect" && status.text.parse::<u16>().is_ok() => {
            let repair = Repair::Replace { span: status.span, text: format!("status {}", status.text) };
            let message = "`http-check expect` lacks the word `status`";
            let defect = Defect::of("haproxy/expect-without-status", message, status.span, "only a number");
            complaints.add(defect.help("HAProxy would not start.").repair(repair));
        }
        (_, words @ [expect, _, ..]) if is_known && expect.text == "expect" => {
            choice(words, &keywords::EXPECTATIONS, complaints);
        }
        _ => {}
    }
}

/// Whether the second of `words` is one that may follow the first.
fn choice(words: &[Word<'_>], vocabulary: &Vocabulary, complaints: &mut Complaints<'_>) -> bool {
    let what = format!("`{}` setting", words[0].text);
    let keyword = complaints.value(words).and_then(|word| complaints.look_up(vocabulary, word, &what));
    if keyword.is_some_and(|keyword| keyword.takes_value) {
        complaints.value(&words[1..]);
    }
    keyword.is_some()
}

/// `log TARGET [OPTION VALUE]... FACILITY [LEVEL [LEVEL]]`
fn log(line: &Line<'_>, complaints: &mut Complaints<'_>) {
    if line.text(1) == "global" || line.words.iter().any(|word| placeholder::is_unknown(&word.text)) {
        return;
    }
    let mut rest = line.after(1);
    while let [option, _, after @ ..] = rest
        && matches!(&*option.text, "len" | "format" | "sample" | "profile")
    {
        rest = after;
    }
    let Some((facility, levels)) = rest.split_first() else {
        let remedy = "Write `log ADDRESS local0`, or `log global`.";
        let message = "`log` needs a target and a facility";
        return complaints.refuse("haproxy/missing-value", message, line.span(), "incomplete", remedy);
    };
    if complaints.look_up(&keywords::FACILITIES, facility, "log facility").is_some() {
        for level in levels.iter().take(2) {
            complaints.look_up(&keywords::LEVELS, level, "log level");
        }
    }
}
