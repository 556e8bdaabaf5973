//! A file that mostly fails to parse is one finding.

use super::recognise::has_usual_name;
use crate::dialects::Document;
use crate::finding::{Defect, Effect, Merge};
use crate::source::{SortOn, Sources, liveness, spelling};

/// Fewer refused lines than this are each worth a finding.
const MANY: usize = 8;

/// Unless it has a usual name, such a file is probably not what it was taken for, and its facts go too.
pub(super) fn sum_up(sources: &Sources, document: &mut Document) {
    let file = sources.file(document.root());
    let is_own = |defect: &Defect| defect.span().file == file.id;
    let is_refused = |defect: &&Defect| {
        is_own(defect)
            && matches!(defect.effect, Effect::Refused | Effect::Misread)
            && !matches!(defect.merge, Merge::Cause(_))
    };
    let mut refused: Vec<&Defect> = document.facts.defects.iter().filter(is_refused).collect();
    refused.sort_on(|defect| defect.span());
    let (Some(first), Some(last)) = (refused.first(), refused.last()) else { return };
    let between = file.slice(first.span().to(last.span())).lines().map(str::trim);
    let lines = between.filter(|line| !line.is_empty() && !line.starts_with(['#', ';'])).count();
    let is_copied = refused.iter().all(|defect| defect.message == first.message);
    let is_mostly = refused.len() >= MANY && 2 * refused.len() > lines && !is_copied;
    let is_usual = has_usual_name(file);
    if !is_mostly && (is_usual || !liveness::is_note(file)) {
        return;
    }
    let message =
        format!("{} cannot be read as {}, on {}", file.name(), document.kind(), spelling::count(refused.len(), "line"));
    let defect = Defect::of("file/mostly-refused", message, first.span(), &first.message)
        .help("It looks like a note, or like configuration that was pasted with other text. Keep just the configuration, or exclude the file in preshift.toml.");
    let defect = refused[1..].iter().take(2).fold(defect, |defect, other| defect.label(other.span(), &other.message));
    if is_usual {
        document.facts.defects.retain(|defect| !is_own(defect));
        document.facts.defects.push(defect);
    } else {
        *document = Document::faulty(file, document.kind(), vec![defect.with_effect(Effect::Unread)]);
    }
}
