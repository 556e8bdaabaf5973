//! The syntax of single values that stand inside other files.

pub mod dns_name;
pub mod proxy_url;
pub mod pull_secret;
pub mod repository;
pub mod ssh_key;
