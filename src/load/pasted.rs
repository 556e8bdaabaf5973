//! Text that was pasted from a web page, with spaces and quotes that only look like ASCII.

use crate::finding::{Defect, Effect, Merge};
use crate::source::{File, Sources, words};

/// Latin-1's non-breaking space is a byte that cannot be decoded.
fn may_be_space(c: char) -> bool {
    words::is_pasted_space(c) || c == char::REPLACEMENT_CHARACTER
}

/// The opening of the file as its author saw it, if it has pasted spaces.
pub(super) fn retyped(file: &File) -> Option<String> {
    let text = file.opening();
    (!text.is_ascii() && text.contains(may_be_space)).then(|| text.replace(may_be_space, " "))
}

/// For a file that is recognised only once it is retyped.
pub(super) fn illegible(file: &File) -> Defect {
    let mut settings = file.lines().filter(|line| !line.text.trim_start().starts_with(['#', ';']));
    let line = settings.find(|line| line.text.contains(may_be_space));
    let span = line.map_or(file.first_line(), |line| line.span);
    Defect::of("file/pasted-spaces", "the file's words are not separated", span, "the first such line")
        .naming_lookalikes(file)
        .help("Replace each with an ordinary space, throughout the file; they come from web pages and word processors.")
}

/// Names the cause in a defect that points at a pasted character, and lets it join the others of that cause.
pub(super) fn blame(sources: &Sources, defect: Defect) -> Defect {
    let (span, file) = (defect.span(), sources.file(defect.span().file));
    let line = file.vicinity(span.start());
    let up_to_its_end = file.slice(file.span(line.start()..span.end().min(line.end())));
    match words::lookalike(up_to_its_end).filter(|_| matches!(defect.effect, Effect::Refused | Effect::Misread)) {
        Some(character) => Defect { merge: Merge::Cause(character), ..defect.naming_lookalikes(file) },
        None => defect,
    }
}
