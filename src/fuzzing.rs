//! The entry for `fuzz/`. Only a fuzzing build has it.

use time::OffsetDateTime;

use crate::check::{self, Request, Session};
use crate::report::{self, Format, Style};
use crate::settings;
use crate::source::files::Overlay;

/// Something for settings and policies to be about.
const SITE: &[u8] = include_bytes!("../examples/upi-dnsmasq/install-config.yaml");

/// Something for a chart's template to be filled with.
const VALUES: &[u8] = include_bytes!("../examples/helm/sites/foundry.yaml");

pub fn check_one_file(path: &str, content: &[u8]) {
    let mut files = Overlay::default().with(path, content.to_vec());
    let mut request = Request { paths: vec![".".into()], now: Some(OffsetDateTime::UNIX_EPOCH), ..Request::default() };
    if path.ends_with(".toml") && !path.ends_with("pihole.toml") {
        files = files.with("install-config.yaml", SITE.to_vec());
        request.policies.extend((path != settings::FILE_NAME).then(|| path.into()));
    }
    if let Some((chart, _)) = path.split_once("templates/").filter(|_| !path.ends_with(".j2")) {
        files = files.with(&format!("{chart}Chart.yaml"), b"name: a\n".to_vec());
        files = files.with(&format!("{chart}values.yaml"), VALUES.to_vec());
    }
    if let Ok(workspace) = Session::new(&files).load_any(&request) {
        let style = Style { colour: false, width: 80, notes: true, verbose: true };
        report::write(&check::check(&workspace), Format::Human, style, &mut std::io::sink()).unwrap();
    }
}
