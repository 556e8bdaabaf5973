//! The names of dnsmasq's options, and of the DHCP options that it knows.

use std::sync::LazyLock;

use crate::formats::programs::{Codes, Entry, Program, Words};
use crate::source::{built_in, embedded};

pub static PROGRAM: LazyLock<Program> = LazyLock::new(|| built_in(embedded!("policies/programs/dnsmasq.toml")));

pub const CODES: Codes =
    Codes { removed: "dnsmasq/removed-option", recent: "dnsmasq/recent-option", unlisted: "dnsmasq/unlisted-option" };

pub static OPTIONS: Words = Words::new(|| PROGRAM.list("options", "dnsmasq/unknown-option"));
pub static DHCP4: Words = Words::new(|| PROGRAM.list("dhcp4", "dnsmasq/unknown-dhcp-option"));
pub static DHCP6: Words = Words::new(|| PROGRAM.list("dhcp6", "dnsmasq/unknown-dhcp-option"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    Number,
    Value,
    OptionalValue,
}

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub entry: Entry,
    pub takes: Takes,
    pub may_repeat: bool,
}

pub fn usage(name: &str) -> Option<Usage> {
    let entry = OPTIONS.get(name)?;
    let takes = match entry.takes() {
        "" => Takes::Nothing,
        "number" => Takes::Number,
        "value" => Takes::Value,
        _ => Takes::OptionalValue,
    };
    Some(Usage { entry, takes, may_repeat: takes == Takes::Nothing || entry.may_repeat() })
}
