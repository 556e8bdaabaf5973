//! A lab under `--fix`.

use super::Lab;
use crate::check::{Session, fix};

impl Lab {
    /// The lab after every proved repair is made.
    pub fn repaired(&self) -> Self {
        let (files, request) = self.inputs();
        let session = Session::new(&files);
        let rewrites = fix::rewrites(&session, &request).unwrap();
        rewrites.into_iter().fold(self.clone(), |lab, rewrite| lab.write(&rewrite.file.path, rewrite.bytes().unwrap()))
    }

    /// Asserts that the rule has something to say, and that `--fix` changes nothing.
    #[track_caller]
    pub fn is_only_advised(&self, rule: &str) {
        let report = self.check();
        assert!(report.findings.iter().any(|finding| finding.rule == rule), "{}", super::describe(&report));
        let repaired = self.repaired();
        for path in self.files.keys() {
            assert_eq!(repaired.read(path), self.read(path));
        }
    }
}
