//! From what a playbook writes to a file that any reader can take.

use super::edits::EDITED;
use super::run::{Unseen, Way, Written};
use crate::expand::draft::Draft;
use crate::expand::expander::{Output, Readers};
use crate::expand::jinja::{Work, names_yaml};
use crate::expand::traced::Traced;
use crate::finding::Defect;
use crate::formats::inventory::has_jinja;
use crate::source::{Encoding, File, FileId, Sources, placeholder};

/// Whether a text that stands in a task has to do with an install.
pub fn is_of_interest(written: &Written<'_>, readers: Readers) -> bool {
    let (scratch, text) = (Sources::default(), written.text());
    // These hold files, which another engine takes out.
    let is_holder = ["kind: Secret", "kind: ConfigMap"].iter().any(|kind| text.contains(kind));
    let is_resource = names_yaml(&written.path) && text.contains("apiVersion:") && !is_holder;
    let file = scratch.add(written.path.clone(), text.into());
    let is_fragment = written.way == Way::Fragment;
    // The name alone must not make a file of a line or two.
    let has_content = || (readers.may_want)(scratch.add(String::new(), text.into()));
    if is_resource || is_fragment {
        (readers.take)(file) && (is_resource || has_content())
    } else {
        (readers.may_want)(file)
    }
}

pub fn output<'a>(sources: &'a Sources, playbook: FileId, written: Written<'a>, work: &mut Work<'_, 'a>) -> Output<'a> {
    let Written { filled, way, path, unseen, variant, .. } = written;
    let source = filled.source;
    let mut output = filled.output(sources, work, |mut text| {
        let more = placeholder::unrendered(EDITED);
        let is_yaml = names_yaml(&path) || (way != Way::Fragment && way != Way::Inline && names_yaml(&source.path));
        let is_resource = text.as_str().lines().any(|line| line.starts_with("apiVersion:"));
        if unseen.is_some() && way != Way::Fragment && (!is_yaml || is_resource) {
            text.push(&Traced::plain(if is_yaml { format!("\n{more}: {more}\n") } else { format!("\n{more}\n") }));
        }
        let mut draft = Draft::of(source, text, path, variant);
        draft.written_by(playbook);
        if matches!(way, Way::Template | Way::Edited) {
            draft.encoding = encoding_of_output(source);
        }
        if unseen == Some(Unseen::Anywhere) && !(is_yaml && way == Way::Fragment) {
            draft.edited_anywhere();
        }
        draft
    });
    output.defects.extend(left_unfilled(source).filter(|_| way == Way::Template));
    output
}

/// Ansible copies the bytes around the tags as they are, a byte order mark among them.
fn encoding_of_output(template: &File) -> Encoding {
    match template.encoding {
        Encoding::Utf8WithMark => Encoding::Utf8WithMark,
        Encoding::Utf16 if !has_jinja(&template.text) => Encoding::Utf16,
        _ => Encoding::Utf8,
    }
}

fn left_unfilled(template: &File) -> Option<Defect> {
    (template.encoding == Encoding::Utf16 && has_jinja(&template.text)).then(|| {
        let message = "the template is saved as UTF-16, so Ansible sees no tag in it";
        Defect::of("jinja/utf-16", message, template.first_line(), "the file is copied to the server unfilled")
            .help("Save the file as UTF-8 without a byte order mark.")
    })
}
