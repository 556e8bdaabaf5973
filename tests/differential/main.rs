//! The model against the real programs, on seeded random files.

mod ansible;
mod dnsmasq;
mod haproxy;
mod named;
#[path = "../support/mod.rs"]
mod support;
