//! The installer's JSON files, which are full of keys and often one long line.

use serde::de::IgnoredAny;

use crate::finding::{Defect, Effect};
use crate::formats::yaml::{self, Node};
use crate::source::{File, placeholder};

/// The tree of a file, with its secrets marked. None for a template or a damaged file.
pub(super) fn parse(file: &File, program: &str, defects: &mut Vec<Defect>) -> Option<Node> {
    mark_secrets(file);
    defects.extend(Defect::of_encoding(file, program, Effect::Refused));
    // YAML is laxer than JSON, and only gives the spans.
    let Err(error) = serde_json::from_str::<IgnoredAny>(&file.text) else {
        let mut parsed = yaml::parse(file);
        defects.extend(parsed.defect.filter(|defect| defect.effect == Effect::OverLimit));
        return parsed.documents.pop();
    };
    let line = file.lines().take(error.line().max(1)).last().map_or(file.first_line(), |line| line.span);
    let at = file.clamp(line.part(error.column().saturating_sub(1)..error.column()).range());
    let nearby = &file.text[file.clamp(at.start.saturating_sub(1)..at.end + 80)];
    let is_template = !error.is_eof()
        && nearby.char_indices().take(2).any(|(index, c)| {
            c == '$'
                || placeholder::opens_with_hole(&nearby[index..])
                || placeholder::enclosed_at(nearby, index).is_some()
        });
    if !is_template {
        let reason = error.to_string();
        let reason =
            if error.is_eof() { "it ends too early" } else { reason.split(" at line ").next().unwrap_or(&reason) };
        let message = format!("{} is not valid JSON: {reason}", file.name());
        let defect = Defect::of("ignition/invalid-json", message, file.span(at), "reading stops here");
        let help = format!("{program} refuses the file. If a copy was cut short or edited by hand, make it again.");
        defects.push(defect.help(help).naming_lookalikes(file));
    }
    None
}

/// Marks data URLs, long strings and the values of telling keys. It needs no valid JSON.
fn mark_secrets(file: &File) {
    const LONGEST_SHOWN: usize = 120;
    const TELLING: [&str; 6] = ["password", "secret", "token", "key", "data", "auth"];
    let bytes = file.text.as_bytes();
    let mut quotes = memchr::memchr_iter(b'"', bytes)
        .filter(|&at| bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0);
    let mut start = 0;
    let mut after_telling_key = false;
    // What lies between strings is looked at too, since one lost quote turns the file inside out.
    for is_string in [false, true].into_iter().cycle() {
        let end = quotes.next().unwrap_or(bytes.len());
        let text = &file.text[start..end];
        let is_key = is_string && file.text[end..].get(1..).is_some_and(|rest| rest.trim_start().starts_with(':'));
        let is_long = text.trim().len() > LONGEST_SHOWN;
        if is_long || text.starts_with("data:") || (is_string && after_telling_key && !is_key) {
            file.mark_secret(file.span(start..end));
        }
        if is_string {
            after_telling_key = is_key && TELLING.iter().any(|word| text.to_ascii_lowercase().contains(word));
        }
        if end == bytes.len() {
            break;
        }
        start = end + 1;
    }
}
