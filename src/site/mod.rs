//! The neutral model of what is declared or observed. Every fact carries where it came from.

mod address_map;
pub mod agent;
pub mod balancer;
pub mod boot;
pub mod certificate;
pub mod cluster;
pub mod dhcp;
pub mod dns;
mod facts;
mod flaw;
pub mod fleet;
pub mod hardware;
pub mod ignition;
pub mod install_config;
pub mod inventory;
pub mod machine;
pub mod manifest;
pub mod mirror;
mod names;
pub mod observed;
pub mod openshift_ansible;
pub mod plan;
pub mod proxy;
pub mod release;
pub mod request;
pub mod role_words;
pub mod system;
pub mod time_sources;

pub use address_map::AddressMap;
pub use facts::{Facts, Site};
pub use flaw::{Flaw, FlawKind, Gap};
pub use names::{Host, Mac, Name, address_text, subnet};
