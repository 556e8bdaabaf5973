//! What both products write alike.

use rustc_hash::FxHashMap;

use crate::dialects::firewall::element::Element;
use crate::dialects::firewall::written::{UNKNOWN, Written, as_word};
use crate::finding::Defect;
use crate::source::{Span, Spanned};

/// An ACL about which nothing is known.
pub(super) const OPAQUE: &str = "rand(2) 0";

#[derive(Default)]
pub(super) struct Text {
    pub out: Written,
    /// By their titles, the frontends that the firewall leaves out, each with the setting and a clause that say so.
    pub switched_off: FxHashMap<String, Spanned<&'static str>>,
    pub defects: Vec<Defect>,
    /// HAProxy does not run at all.
    pub is_stopped: bool,
}

impl Text {
    /// `off` is the setting that switches it off, which is the whole package's if that is stopped.
    pub fn frontend(&mut self, frontend: Element<'_>, off: Option<Span>) {
        let title = format!("frontend {}", as_word(frontend.text("name")));
        self.out.line(&title, frontend.place_of("name"));
        let reason = if self.is_stopped { "HAProxy is switched off" } else { "this frontend is switched off" };
        self.switched_off.extend(off.map(|span| (title, span.holding(reason))));
    }

    /// Begins a server's line. A finding about one that is not active begins at the setting that says so.
    pub fn server(&mut self, server: Element<'_>, address: Option<Spanned<&str>>, state: Option<Spanned<&str>>) {
        let name = server.get("name").or(address).unwrap_or(server.span().holding(""));
        let address = address.unwrap_or(name.span.holding(UNKNOWN));
        self.out.line("server", state.map_or(name.span, |state| state.span)).word(&as_word(name.value), name.span);
        self.out.word(address.value, address.span);
    }

    pub fn port(&mut self, port: Option<Spanned<&str>>) {
        if let Some(port) = port {
            self.out.glued(":", port.span).glued(port.value, port.span);
        }
    }

    /// `https` and `ssl` only say that the bytes which are passed on are TLS.
    pub fn mode(&mut self, mode: Spanned<&str>) {
        self.out.setting("mode", Some(mode.map(|mode| if matches!(mode, "https" | "ssl") { "tcp" } else { mode })));
    }

    pub fn stick_to_source(&mut self, from: Span) {
        self.out.line("stick-table type ip size 50k", from).line("stick on src", from);
    }

    /// A line that is always unknown, in place of settings that are not followed.
    pub fn gap(&mut self, from: Span) {
        self.out.line(UNKNOWN, from);
    }
}

/// The part of a test of a name that says how it is compared.
pub(super) fn comparison(method: &str, is_case_sensitive: bool) -> String {
    format!("-m {method}{}", if is_case_sensitive { "" } else { " -i" })
}
