//! Load balancers, and the addresses that float between them.

pub mod haproxy;
pub mod keepalived;
pub mod nginx;
