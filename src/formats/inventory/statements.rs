//! What an inventory says, whichever way it is written.

use super::Data;
use super::pattern::{self, BadPattern};
use crate::finding::Defect;
use crate::source::{Span, Spanned, limits, placeholder};

pub type Assignment = (Spanned<String>, Data);

#[derive(Debug, Default)]
pub struct Parsed {
    /// In file order.
    pub sections: Vec<Section>,
    pub defects: Vec<Defect>,
    /// Lines that were left for later, and may stand for any others.
    pub unknown_lines: Vec<Span>,
    /// Hosts that ranges have stood for so far.
    generated: usize,
}

/// What one part of the file says about one group.
#[derive(Debug)]
pub struct Section {
    pub group: Spanned<String>,
    /// False for `[g:vars]`, which needs the group to be declared elsewhere.
    pub declares: bool,
    pub hosts: Vec<HostLine>,
    pub children: Vec<Spanned<String>>,
    pub variables: Vec<Assignment>,
}

#[derive(Debug)]
pub struct HostLine {
    /// The span is that of the pattern.
    pub names: Spanned<Vec<String>>,
    pub port: Option<i64>,
    pub variables: Vec<Assignment>,
}

/// What comes of any fault that Ansible finds in an inventory.
pub const DISCARDED: &str = "Ansible warns `Unable to parse ... as an inventory source` and goes on without the file.";

impl Section {
    pub fn new(group: Spanned<String>, declares: bool) -> Self {
        Self { group, declares, hosts: Vec::new(), children: Vec::new(), variables: Vec::new() }
    }
}

impl Parsed {
    pub(super) fn host_line(&mut self, pattern: Spanned<&str>, variables: Vec<Assignment>) -> Result<HostLine, Defect> {
        let Spanned { value: written, span } = pattern;
        let (hosts, port) = pattern::split_port(written);
        let names = match pattern::expand(hosts, limits::GENERATED_ENTRIES.saturating_sub(self.generated)) {
            Ok(names) => names,
            Err(_) if placeholder::is_marked(written) => vec![written.to_owned()],
            Err(BadPattern::TooMany) => {
                self.generated = limits::GENERATED_ENTRIES;
                return Err(Defect::over_limit("hosts from ranges", limits::GENERATED_ENTRIES, span));
            }
            Err(BadPattern::Refused(why)) => {
                let defect = Defect::of(
                    "ansible/bad-range",
                    format!("Ansible cannot read the host range `{written}`"),
                    span,
                    why,
                );
                return Err(defect.help(format!("{DISCARDED} Write a range as `node[1:3]` or `node[01:10]`.")));
            }
        };
        if hosts.contains('[') {
            self.generated += names.len();
        }
        if names.is_empty() {
            let message = format!("the range `{written}` stands for no host");
            let defect = Defect::of("ansible/empty-range", message, span, "it runs backwards");
            self.defects.push(defect.help("Ansible says nothing and adds no host. Put the lower number first."));
        }
        Ok(HostLine { names: span.holding(names), port, variables })
    }
}
