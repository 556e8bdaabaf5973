//! Which dialects a file belongs to.

use super::saved::NOT_CHECKED;
use super::{pasted, saved};
use crate::dialects;
use crate::dialects::{Dialect, Document, Stage};
use crate::finding::Defect;
use crate::formats::head::{FileHead, Recognition};
use crate::source::obstacle::{self, Obstacle};
use crate::source::{File, Sources, Unconverted, Unread, limits};

pub(super) enum Recognised {
    /// Empty for an unrelated file.
    For(Vec<&'static Dialect>),
    /// No reader can make anything of it, so this is all that is said.
    Unreadable(Vec<Document>),
}

pub(super) fn recognise(file: &File) -> Recognised {
    // Terraform quotes configuration without being any.
    if file.origin.is_none() && file.path.ends_with(".tf") {
        return Recognised::For(Vec::new());
    }
    if let Some(obstacle) = Obstacle::of(file) {
        return obstructed(file, obstacle);
    }
    let mut found = dialects_of(file);
    let mut defect = None;
    if found.is_empty() {
        found = spread_out(file).map(|text| dialects_of_copy(file, text)).unwrap_or_default();
    }
    if let Some(text) = found.is_empty().then(|| pasted::retyped(file)).flatten() {
        found = dialects_of_copy(file, text);
        defect = Some(pasted::illegible(file));
    }
    if found.is_empty() && saved::is_spoilt(file) {
        return Recognised::Unreadable(vec![Document::faulty(file, "damaged", vec![saved::nul_bytes(file)])]);
    }
    let Some(defect) = file.unread.as_ref().map(|unread| unread_defect(file, unread)).or(defect) else {
        return Recognised::For(found);
    };
    let document = |dialect: &Dialect| Document::faulty(file, dialect.kind, vec![defect.clone()]);
    Recognised::Unreadable(found.into_iter().map(document).collect())
}

fn obstructed(file: &File, obstacle: Obstacle) -> Recognised {
    let (found, defect) = match obstacle {
        Obstacle::MergeConflict(span) => {
            (dialects_of_copy(file, obstacle::our_side(&file.text)), saved::merge_conflict(file, span))
        }
        Obstacle::Encrypted(tool) => {
            let defect = Defect::of(
                "file/encrypted",
                format!("{} is encrypted with {tool}", file.name()),
                file.first_line(),
                NOT_CHECKED,
            );
            let mut found = dialects_by_name(file);
            // Encrypting a key or a certificate is right, and hides nothing that other files must agree with.
            found.retain(|dialect| dialect.stage != Stage::Rest || !dialect.template_signs.is_empty());
            (found, defect.help("Check a decrypted copy, or exclude the file in preshift.toml."))
        }
    };
    match found.first() {
        Some(dialect) => Recognised::Unreadable(vec![Document::faulty(file, dialect.kind, vec![defect])]),
        None => Recognised::For(Vec::new()),
    }
}

/// Those that would take a file of this name even if it could not be read.
fn dialects_by_name(file: &File) -> Vec<&'static Dialect> {
    dialects_of(Sources::default().add_from_disk(
        file.deployed_path().to_owned(),
        Vec::new(),
        Some(Unread::Oversized),
        false,
    ))
}

pub(super) fn has_usual_name(file: &File) -> bool {
    !dialects_by_name(file).is_empty() || file.name() == "inventory"
}

pub(super) fn is_recognised(file: &File) -> bool {
    match recognise(file) {
        Recognised::For(dialects) => !dialects.is_empty(),
        Recognised::Unreadable(documents) => !documents.is_empty(),
    }
}

fn dialects_of(file: &File) -> Vec<&'static Dialect> {
    let head = FileHead::at(file);
    let mut found = Vec::new();
    let mut best: Option<(Recognition, &Dialect)> = None;
    for dialect in dialects::all() {
        match (dialect.recognise)(&head) {
            Recognition::No => {}
            Recognition::InPart => found.push(dialect),
            recognition if best.is_none_or(|(so_far, _)| recognition > so_far) => best = Some((recognition, dialect)),
            _ => {}
        }
    }
    found.extend(best.map(|(_, dialect)| dialect));
    found
}

fn dialects_of_copy(file: &File, text: String) -> Vec<&'static Dialect> {
    dialects_of(Sources::default().add(file.deployed_path().to_owned(), text.into_bytes()))
}

/// JSON on one line, with a key on each, since dialects look at how lines begin.
fn spread_out(file: &File) -> Option<String> {
    let text = Some(file.opening().trim()).filter(|text| text.starts_with('{') && !text.contains('\n'))?;
    serde_json::to_string_pretty(&serde_json::from_str::<serde_json::Value>(text).ok()?).ok()
}

fn unread_defect(file: &File, unread: &Unread) -> Defect {
    match unread {
        Unread::Oversized => {
            Defect::over_limit("MiB in one file", (limits::FILE_BYTES >> 20) as usize, file.first_line())
        }
        Unread::LinkedOutside => {
            let message =
                format!("{} is a link to a file outside the given paths or to none, and is not read", file.name());
            Defect::of("file/linked-outside", message, file.first_line(), NOT_CHECKED)
                .help("Name the link or its target as a path too, or check a folder that holds both.")
        }
        Unread::Unconverted(Unconverted::PastLimit(what, limit)) => Defect::over_limit(what, *limit, file.first_line())
            .help("Nothing in the workbook was checked. Delete what is not needed, or save the sheet as CSV."),
        Unread::Unconverted(Unconverted::Damaged(how)) => Defect::of(
            "file/unreadable",
            format!("{} cannot be read: {how}", file.path),
            file.first_line(),
            NOT_CHECKED,
        )
        .help("Save the workbook again, or save the sheet as CSV."),
        Unread::Unconverted(Unconverted::OtherFormat) => {
            let message = format!("{} has a password, or is in a format that is not read", file.name());
            Defect::of("file/other-workbook", message, file.first_line(), NOT_CHECKED)
                .help("Save it as .xlsx without a password, or save the sheet as CSV.")
        }
        Unread::Failed(error) => {
            let message = format!("{} cannot be read: {}", file.path, error.kind());
            Defect::of("file/unreadable", message, file.first_line(), NOT_CHECKED)
                .help("Make the file readable, or exclude it in preshift.toml.")
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Lab;

    #[test]
    fn json_on_one_line_is_recognised() {
        let json =
            r#"{"apiVersion":"v1beta1","kind":"AgentConfig","metadata":{"name":"mill"},"rendezvousIP":"10.44.0.11"}"#;
        let lab = Lab::example("agent-vip").remove("agent-config.yaml").write("a.json", json);
        assert!(lab.check().files.iter().any(|file| file.kind == "agent-config"));
    }
}
