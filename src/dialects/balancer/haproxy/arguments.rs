//! The words after a keyword, where HAProxy takes only a few.

use super::complaints::Complaints;
use crate::finding::{Defect, Repair};
use crate::formats::haproxy::{Line, Word, keywords};
use crate::formats::programs::{Version, WordList};
use crate::source::placeholder;

/// `stats` is what may follow that keyword in the line's section.
pub(super) fn check(line: &Line<'_>, stats: &WordList, complaints: &mut Complaints<'_>) {
    fetches(line, complaints);
    let list = match line.keyword() {
        "maxconn" | "retries" => {
            complaints.value(&line.words);
            return;
        }
        "stick-table" => return stick_table(line, complaints),
        "option" if line.text(1) == "httpchk" => return hidden_header(line, complaints),
        "log" => return log(line, complaints),
        "stats" => stats,
        "http-check" => &keywords::HTTP_CHECKS,
        "tcp-check" => &keywords::TCP_CHECKS,
        "tcp-request" => &keywords::TCP_REQUESTS,
        _ => return,
    };
    let is_known = choice(&line.words, list, complaints);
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

/// The sample fetches of an `acl` line, of a `stick` rule and between the braces of a condition.
fn fetches(line: &Line<'_>, complaints: &mut Complaints<'_>) {
    let own = line.words.get(2).filter(|_| matches!(line.keyword(), "acl" | "stick"));
    let inline = line.condition().windows(2).filter(|pair| pair[0].text.trim_start_matches('!') == "{");
    for word in own.into_iter().chain(inline.map(|pair| &pair[1])) {
        let name = word.text.split(['(', ',']).next().unwrap_or_default();
        // A repair needs the name's own place, which quotes would shift.
        if word.span.end() - word.span.start() == word.text.len()
            && !name.is_empty()
            && name != "}"
            && !word.is_marked()
        {
            let name = Word { text: name.into(), span: word.span.part(0..name.len()) };
            complaints.look_up(&keywords::FETCHES, &name, "sample fetch");
        }
    }
}

fn stick_table(line: &Line<'_>, complaints: &mut Complaints<'_>) {
    let lacks = |setting: &&str| line.words.iter().all(|word| word.text != *setting && !word.is_marked());
    if let Some(setting) = ["type", "size"].into_iter().find(lacks) {
        let (message, remedy) = (format!("`stick-table` has no `{setting}`"), "Write `stick-table type ip size 10k`.");
        complaints.refuse("haproxy/missing-value", message, line.span(), "incomplete", remedy);
    }
}

/// `option httpchk METHOD PATH VERSION`
fn hidden_header(line: &Line<'_>, complaints: &mut Complaints<'_>) {
    if let Some(version) = line.words.get(4).filter(|word| word.text.contains("\\r\\n")) {
        let message = "a header follows the version in `option httpchk`, which HAProxy refuses from 2.7 on";
        let help = "A newer HAProxy would not start. From 2.2 on, write `http-check send hdr NAME VALUE` on a line of its own.";
        let defect = Defect::of("haproxy/header-in-version", message, version.span, "only the version may stand here");
        complaints.add_from(Version(2, 7), defect.help(help));
    }
}

/// Whether the second of `words` is one that may follow the first.
fn choice(words: &[Word<'_>], list: &WordList, complaints: &mut Complaints<'_>) -> bool {
    let what = format!("`{}` setting", words[0].text);
    let keyword = complaints.value(words).and_then(|word| complaints.look_up(list, word, &what));
    if keyword.is_some_and(|keyword| keyword.takes_value()) {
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
