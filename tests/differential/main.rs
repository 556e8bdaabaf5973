//! The model against the real programs, on seeded random files.

mod ansible;
mod dnsmasq;
mod haproxy;
mod live;
mod named;
mod repairs;
#[path = "../support/mod.rs"]
mod support;
