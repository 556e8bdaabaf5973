//! The BIND example, with what another team exports in place of its servers.

use std::path::Path;

use super::Lab;

impl Lab {
    /// Infoblox serves DHCP too.
    pub fn exported(files: &[&str]) -> Self {
        let lab = Self::bind().remove("named").with_exports(files);
        if files.contains(&"infoblox.csv") { lab.remove("dhcp") } else { lab }
    }

    pub fn with_exports(self, files: &[&str]) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/exports");
        files.iter().fold(self, |lab, file| lab.write(file, std::fs::read(folder.join(file)).unwrap()))
    }
}
