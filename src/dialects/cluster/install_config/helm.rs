//! Values of a Helm chart that borrow the keys of install-config. The installer never sees them.

use rustc_hash::FxHashSet;

use crate::dialects::Inputs;
use crate::formats::yaml::{self, Node};
use crate::source::File;

pub(super) struct Charts<'a> {
    folders: FxHashSet<&'a str>,
    /// The top-level values that their templates read.
    values: FxHashSet<&'a str>,
}

impl<'a> Charts<'a> {
    pub fn among(inputs: &Inputs<'a>) -> Self {
        let charts = inputs.under("").iter().filter(|file| file.name() == "Chart.yaml");
        let folders: FxHashSet<&str> = charts.map(|&file| file.folder()).collect();
        let templates = folders.iter().flat_map(|folder| inputs.under(folder).iter().copied());
        let reads = templates.flat_map(|file| file.text.split(".Values.").skip(1));
        let values = reads.filter_map(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric()).next()).collect();
        Self { folders, values }
    }

    /// Whether a file is a chart's own values, or sets one that a chart reads and the installer does not know.
    pub fn take(&self, file: &File, is_known: impl Fn(&str) -> bool) -> bool {
        if file.name().starts_with("values") && self.folders.contains(file.folder()) {
            return true;
        }
        let is_the_charts = |key: &str| self.values.contains(key) && !is_known(key);
        self.values.contains("baseDomain")
            && yaml::outline(file).iter().flat_map(Node::entries).any(|entry| is_the_charts(&entry.key.value))
    }
}
