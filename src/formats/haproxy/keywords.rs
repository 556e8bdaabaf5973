//! HAProxy's word lists.

use std::sync::LazyLock;

use crate::formats::programs::{Codes, Program, Words};
use crate::source::{built_in, embedded};

pub static PROGRAM: LazyLock<Program> = LazyLock::new(|| built_in(embedded!("policies/programs/haproxy.toml")));

pub const CODES: Codes = Codes {
    removed: "haproxy/removed-keyword",
    recent: "haproxy/recent-keyword",
    unlisted: "haproxy/unlisted-keyword",
};

const KEYWORD: &str = "haproxy/unknown-keyword";
const OPTION: &str = "haproxy/unknown-option";
const VALUE: &str = "haproxy/unknown-value";

pub static SECTIONS: Words = Words::new(|| PROGRAM.list("sections", KEYWORD));
pub static GLOBAL: Words = Words::new(|| PROGRAM.list("global", KEYWORD));
pub static PROXY: Words = Words::new(|| PROGRAM.list("proxy", KEYWORD));
pub static OPTIONS: Words = Words::new(|| PROGRAM.list("options", OPTION));
pub static BIND: Words = Words::new(|| PROGRAM.list("bind", OPTION));
pub static SERVER: Words = Words::new(|| PROGRAM.list("server", OPTION));
pub static TIMEOUTS: Words = Words::new(|| PROGRAM.list("timeouts", VALUE));
pub static GLOBAL_STATS: Words = Words::new(|| PROGRAM.list("global-stats", VALUE));
pub static PROXY_STATS: Words = Words::new(|| PROGRAM.list("proxy-stats", VALUE));
pub static FACILITIES: Words = Words::new(|| PROGRAM.list("facilities", VALUE).closed());
pub static LEVELS: Words = Words::new(|| PROGRAM.list("levels", VALUE).closed());
pub static HTTP_CHECKS: Words = Words::new(|| PROGRAM.list("http-checks", VALUE));
pub static TCP_CHECKS: Words = Words::new(|| PROGRAM.list("tcp-checks", VALUE));
pub static EXPECTATIONS: Words = Words::new(|| PROGRAM.list("expectations", VALUE));
pub static TCP_REQUESTS: Words = Words::new(|| PROGRAM.list("tcp-requests", VALUE));
pub static MODES: Words = Words::new(|| PROGRAM.list("modes", VALUE));
pub static ALGORITHMS: Words = Words::new(|| PROGRAM.list("algorithms", VALUE));
pub static FETCHES: Words = Words::new(|| PROGRAM.list("fetches", "haproxy/unknown-fetch"));
