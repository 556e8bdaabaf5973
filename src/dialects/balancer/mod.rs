//! Load balancers, and the addresses that float between them.

pub mod applications;
pub mod bigip;
pub mod haproxy;
pub mod keepalived;
pub mod nginx;
mod other_products;
#[cfg(test)]
pub mod planted;

/// `443` or `80-81`.
fn port_range(text: &str) -> Option<std::ops::RangeInclusive<u16>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let (first, last) = (first.parse().ok()?, last.parse().ok()?);
    (0 < first && first <= last).then_some(first..=last)
}
