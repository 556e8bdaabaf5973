//! The model against the real programs, on seeded random files.

mod ansible;
mod dnsmasq;
mod haproxy;
mod helm;
mod kustomize;
mod live;
mod named;
mod repairs;
mod resolvers;
mod servers;
mod shell;
#[path = "../support/mod.rs"]
mod support;
mod terraform;
