//! One reader for each format: text to syntax with spans, recovering after an error.

pub mod blocks;
pub mod boot_menu;
pub mod dhcpd;
pub mod dnsmasq;
pub mod git_index;
pub mod haproxy;
pub mod head;
pub mod hosts;
pub mod ini;
pub mod inventory;
pub mod journal;
pub mod kernel_arguments;
pub mod named;
pub mod pem;
pub mod programs;
pub mod proxmox;
pub mod resolv_conf;
pub mod schema;
pub mod shell;
pub mod sysctl;
pub mod toml;
pub mod url;
pub mod values;
pub mod xml;
pub mod yaml;
pub mod zone;
