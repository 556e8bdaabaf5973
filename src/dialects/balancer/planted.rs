//! For tests: the dnsmasq example with an appliance in place of HAProxy, and one fault in it.

use crate::finding::Severity;
use crate::testing::Lab;

pub struct Appliance {
    pub path: &'static str,
    pub text: String,
}

impl Appliance {
    pub fn lab(&self) -> Lab {
        Lab::dnsmasq().remove("haproxy.cfg").write(self.path, self.text.as_str())
    }

    /// Replaces the first `old` that follows `after`, and gives the number of that line too.
    #[track_caller]
    fn changed(&self, after: &str, old: &str, new: &str) -> (Self, usize) {
        let from = self.text.find(after).unwrap_or_else(|| panic!("there is no {after:?}"));
        let at = from + self.text[from..].find(old).unwrap_or_else(|| panic!("no {old:?} follows {after:?}"));
        let text = [&self.text[..at], new, &self.text[at + old.len()..]].concat();
        (Self { path: self.path, text }, self.text[..at].matches('\n').count() + 1)
    }

    #[track_caller]
    pub fn with(&self, after: &str, old: &str, new: &str) -> Self {
        self.changed(after, old, new).0
    }

    /// Each fault is what [`Self::with`] takes, and the rule or code that must put a label on the changed line.
    #[track_caller]
    pub fn catches(&self, faults: &[[&str; 4]]) {
        let missed = faults.iter().filter_map(|&[after, old, new, rule]| {
            let (changed, line) = self.changed(after, old, new);
            let mut findings = changed.lab().check().findings;
            findings.retain(|finding| finding.severity > Severity::Note);
            let own = findings.iter().filter(|finding| finding.rule == rule || finding.code == Some(rule));
            let mut labels = own.flat_map(|finding| &finding.labels).filter(|label| label.path == self.path);
            let is_caught = labels.any(|label| (label.line..=label.end_line).contains(&line)) && findings.len() <= 2;
            let said = findings.iter().map(|finding| {
                let lines: Vec<_> = finding.labels.iter().map(|label| label.line).collect();
                format!("{} {} {lines:?}", finding.rule, finding.message)
            });
            (!is_caught).then(|| format!("{new:?} for {old:?} in line {line}, {rule}: {:?}", said.collect::<Vec<_>>()))
        });
        let missed: Vec<String> = missed.collect();
        assert!(missed.is_empty(), "{}", missed.join("\n"));
    }
}
