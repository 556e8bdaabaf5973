//! The entry for `fuzz/`. Only a fuzzing build has it.

use time::OffsetDateTime;

use crate::check::{self, Options, Workspace};
use crate::policy::team::Policies;
use crate::report::{self, Format, Style};
use crate::settings::{self, Settings};
use crate::source::Sources;

/// Something for settings and policies to be about.
const SITE: &[u8] = include_bytes!("../examples/upi-dnsmasq/install-config.yaml");

pub fn check_one_file(path: &str, content: &[u8]) {
    let sources = Sources::default();
    let file = sources.add(path.to_owned(), content.to_vec());
    let mut options = Options::at(OffsetDateTime::UNIX_EPOCH);
    let mut files = vec![file];
    if path.ends_with(".toml") {
        files = vec![sources.add("install-config.yaml".to_owned(), SITE.to_vec())];
        match path {
            settings::FILE_NAME => options.settings = Settings::read(file).unwrap_or_default(),
            _ => options.policies = Policies::read(&[file]).unwrap_or_default(),
        }
    }
    if let Ok(workspace) = Workspace::load(&sources, files, options) {
        let style = Style { colour: false, width: 80, notes: true, verbose: true };
        report::write(&check::check(&workspace), Format::Human, style, &mut std::io::sink()).unwrap();
    }
}
