//! What keeps a file of any format from saying what it is meant to.

use super::{File, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// With this tool.
    Encrypted(&'static str),
    /// The line that opens the first one.
    MergeConflict(Span),
}

const OURS: &str = "<<<<<<<";
const THEIRS: &str = ">>>>>>>";

impl Obstacle {
    pub fn of(file: &File) -> Option<Self> {
        let line = |start: &str| {
            let found = memchr::memmem::find_iter(file.text.as_bytes(), start);
            found.into_iter().find(|&at| at == 0 || file.text[..at].ends_with('\n'))
        };
        if file.bytes.starts_with(b"\0GITCRYPT") {
            Some(Self::Encrypted("git-crypt"))
        } else if file.text.starts_with("$ANSIBLE_VAULT;") {
            Some(Self::Encrypted("Ansible Vault"))
        } else if file.holds("ENC[AES256_GCM,") && file.holds("sops") {
            Some(Self::Encrypted("SOPS"))
        } else if file.holds(OURS) {
            line(OURS).filter(|_| line(THEIRS).is_some()).map(|at| Self::MergeConflict(file.line_at(at).span))
        } else {
            None
        }
    }
}

/// The text with the first side of each merge conflict.
pub fn our_side(text: &str) -> String {
    let mut is_theirs = false;
    let is_kept = |line: &&str| {
        let was_theirs = is_theirs;
        is_theirs =
            (is_theirs || line.starts_with("=======") || line.starts_with("|||||||")) && !line.starts_with(THEIRS);
        !was_theirs && !is_theirs && !line.starts_with(OURS)
    };
    text.split_inclusive('\n').filter(is_kept).collect()
}
