//! The entry for `fuzz/`. Only a fuzzing build has it.

use time::OffsetDateTime;

use crate::check::{self, Request, Session};
use crate::report::{self, Format, Style};
use crate::settings;
use crate::source::files::Overlay;

/// Something for settings and policies to be about.
const SITE: &[u8] = include_bytes!("../examples/upi-dnsmasq/install-config.yaml");

pub fn check_one_file(path: &str, content: &[u8]) {
    let mut files = Overlay::default().with(path, content.to_vec());
    let mut request = Request { paths: vec![".".into()], now: Some(OffsetDateTime::UNIX_EPOCH), ..Request::default() };
    if path.ends_with(".toml") {
        files = files.with("install-config.yaml", SITE.to_vec());
        request.policies.extend((path != settings::FILE_NAME).then(|| path.into()));
    }
    if let Ok(workspace) = Session::new(&files).load_any(&request) {
        let style = Style { colour: false, width: 80, notes: true, verbose: true };
        report::write(&check::check(&workspace), Format::Human, style, &mut std::io::sink()).unwrap();
    }
}
