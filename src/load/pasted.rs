//! Text that was pasted from a web page, with spaces and quotes that only look like ASCII.

use rustc_hash::FxHashMap;

use crate::finding::{Defect, Effect, Label};
use crate::source::{File, Sources, words};

/// The opening of the file as its author saw it, if it has pasted spaces.
pub(super) fn retyped(file: &File) -> Option<String> {
    let text = file.opening();
    (!text.is_ascii() && text.contains(words::is_pasted_space)).then(|| text.replace(words::is_pasted_space, " "))
}

/// For a file that is recognised only once it is retyped.
pub(super) fn illegible(file: &File) -> Defect {
    let mut settings = file.lines().filter(|line| !line.text.trim_start().starts_with(['#', ';']));
    let line = settings.find(|line| line.text.contains(words::is_pasted_space));
    let span = line.map_or(file.first_line(), |line| line.span);
    Defect::new(Effect::Misread, "the file's words are not separated", span, "the first such line")
        .naming_lookalikes(file)
        .help("Replace each with an ordinary space, throughout the file; they come from web pages and word processors.")
}

/// Names the cause in defects that point at a pasted character, and makes one defect of those in a file.
pub(super) fn fold(sources: &Sources, defects: &mut Vec<Defect>) {
    let mut firsts = FxHashMap::<_, usize>::default();
    for defect in std::mem::take(defects) {
        let (span, file) = (defect.span(), sources.file(defect.span().file));
        let line = file.vicinity(span.start());
        let up_to_its_end = file.slice(file.span(line.start()..span.end().min(line.end())));
        let is_fatal = matches!(defect.effect, Effect::Refused | Effect::Misread);
        let Some(character) = words::lookalike(up_to_its_end).filter(|_| is_fatal) else {
            defects.push(defect);
            continue;
        };
        match firsts.get(&(span.file, character)) {
            Some(&first) => defects[first].labels.push(Label { span, text: "and here".to_owned() }),
            None => {
                firsts.insert((span.file, character), defects.len());
                defects.push(if defect.message.contains(character) { defect } else { defect.naming_lookalikes(file) });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    #[test]
    fn a_file_with_no_ordinary_space_does_not_drop_out() {
        let lab = Lab::example("upi-static").replace_all("pxelinux.cfg/01-52-54-00-28-00-12", " ", "\u{a0}");
        lab.errs("syntax/misread", &["non-breaking space", "00-12:1"]);
        Lab::dnsmasq().write("notes.txt", "ask\u{a0}the\u{a0}network team\n").is_clean();
    }

    #[test]
    fn pasted_indentation_is_one_finding_that_names_it() {
        let lab = Lab::example("disconnected").replace_all("mirror/imageset-config.yaml", "\n  ", "\n\u{a0}\u{a0}");
        lab.finds_only(&["syntax/misread"]);
        lab.errs("syntax/misread", &["non-breaking space", "imageset-config.yaml:4"]);
    }
}
