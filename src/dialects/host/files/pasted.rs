//! Pasted characters in a machine's settings, which spoil a name or a value without making the file invalid.

use super::folder::{Folder, Part};
use crate::finding::Defect;
use crate::source::{File, words};

/// A line that a reader has already reported is left to it.
pub(super) fn add_defects(folder: &Folder<'_>, defects: &mut Vec<Defect>) {
    for file in [Part::Ifcfg, Part::Etcd, Part::Sysctl].into_iter().flat_map(|part| folder.all(part)) {
        let is_news = |own: &Defect| defects.iter().all(|other| !other.span().overlaps(own.span()));
        let found = first_in(file).filter(is_news);
        defects.extend(found);
    }
}

fn first_in(file: &File) -> Option<Defect> {
    // A connection's name is free text.
    let mut settings = file.lines().filter(|line| line.text.contains('=') && !line.text.starts_with("NAME="));
    let line = settings.find(|line| line.text.split(['#', ';']).next().and_then(words::lookalike).is_some())?;
    let defect = Defect::of("file/pasted-character", "this setting is not what it looks like", line.span, "retype it");
    Some(defect.naming_lookalikes(file))
}
